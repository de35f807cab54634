// Opens a file in the Chromium on PATH, and fails if it raises an error or asks for anything else.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

function findChromium() {
	const folders = (process.env.PATH ?? "").split(delimiter);
	const found = folders.map((folder) => join(folder, "chromium")).find(existsSync);
	assert(found, "chromium is not on PATH");
	return found;
}

/** Calls `use` with Playwright's page and the milliseconds that it took to be painted. */
export async function withPage(file, options, use) {
	const address = pathToFileURL(file).href;
	const browser = await chromium.launch({
		executablePath: findChromium(),
		args: ["--disable-gpu", "--disable-quic", "--disable-sync"],
	});
	try {
		const page = await browser.newPage({ viewport: { width: 1400, height: 900 }, ...options });
		const faults = [];
		page.on("pageerror", (error) => faults.push(error.stack));
		page.on("console", (line) => line.type() === "error" && faults.push(line.text()));
		page.on("request", (request) => {
			const url = request.url();
			if (url !== address && !url.startsWith("data:")) faults.push(`it asked for ${url}`);
		});
		await page.route(/^(https?|wss?):/, (route) => route.abort());

		const began = performance.now();
		await page.goto(address);
		await painted(page);
		const openingMs = performance.now() - began;
		assert.deepEqual(faults, []);
		await use(page, openingMs);
		await painted(page);
		assert.deepEqual(faults, []);
	} finally {
		await browser.close();
	}
}

export const painted = (page) =>
	page.evaluate(
		() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))),
	);
