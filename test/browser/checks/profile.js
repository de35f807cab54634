// The parts of the page that need no timeline. `shapes` is the profile that export.bats writes.
import assert from "node:assert/strict";
import { painted } from "../open.js";
import { click, colourAt, firstColumn, hover, picture } from "./common.js";
import { press, search, textOf, tooltip } from "./common.js";

const FLAME = "#flame canvas";
const flameRow = (depth) => 20 * depth + 10;

/** Prints the text of a part, for the caller to judge. */
export async function text(page, selector) {
	console.log(await textOf(page, selector));
}

export async function table(page) {
	assert.deepEqual(await firstColumn(page), ["dot", "solve", "output", "main"]);
	await click(page, "#tables", "name");
	assert.deepEqual(await firstColumn(page), ["dot", "main", "output", "solve"]);
	await click(page, "#tables", "name");
	assert.deepEqual(await firstColumn(page), ["solve", "output", "main", "dot"]);
	await click(page, "#tables", "total%");
	assert.deepEqual(await firstColumn(page), ["main", "solve", "dot", "output"]);
	await search(page, "#tables", "^(DOT|out)");
	assert.deepEqual(await firstColumn(page), ["dot", "output"]);
	await search(page, "#tables", "(");
	assert.match(await textOf(page, "#tables .status"), /^0 matching rows/);
}

export async function flame(page) {
	assert.match(await hover(page, FLAME, 0.1, flameRow(3)), /^dot total 50 \w+, 50.0%/);
	assert.match(await hover(page, FLAME, 0.9, flameRow(2)), /^output total 20 /);
	await page.mouse.down();
	await page.mouse.up();
	assert.match(await hover(page, FLAME, 0.1, flameRow(3)), /^dot total 10 /);
	await press(page, "Escape", "ArrowDown", "ArrowDown", "ArrowRight");
	assert.match(await tooltip(page), /^output/);
	await press(page, "ArrowLeft", "Enter");
	assert.match(await textOf(page, "#flame .status"), /^solve: 80 /);
	await search(page, "#flame", "dot|solve");
	assert.match(await textOf(page, "#flame .status"), /Matched: 90 \w+, 90.0%/);
	await click(page, "#flame", "Bottom up");
	assert.match(await hover(page, FLAME, 0.1, flameRow(1)), /^dot total 60 /);
	assert.match(await hover(page, FLAME, 0.55, flameRow(2)), /^output total 10 /);
}

export async function themes(page) {
	const brightness = () =>
		page.evaluate(() => Number(/\d+/.exec(getComputedStyle(document.body).backgroundColor)));
	assert((await brightness()) > 200);
	await page.emulateMedia({ colorScheme: "dark" });
	await painted(page);
	assert((await brightness()) < 50);
	await click(page, "nav", "Switch between light and dark");
	assert((await brightness()) > 200);
}

export async function keyboard(page) {
	const reached = new Set();
	for (let i = 0; i < 60; i++) {
		await page.keyboard.press("Tab");
		reached.add(await page.evaluate(() => document.activeElement.ariaLabel));
	}
	for (const name of ["Timeline, a row for each thread", "Communication matrix", "Flame graph"]) {
		assert(reached.has(name), `Tab does not reach ${name}`);
	}
	await page.locator(FLAME).focus();
	await press(page, "/");
	assert.equal(await page.evaluate(() => document.activeElement.ariaLabel), "Search functions");
}

export async function narrow(page) {
	await page.setViewportSize({ width: 380, height: 700 });
	await painted(page);
	assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 380);
}

/** In relay.c, rank 0 sends ten messages to rank 1, which waits for them. */
export async function ranksAndMatrix(page) {
	const sent = await hover(page, "#matrix canvas", 0.8, 100);
	assert.match(sent, /^rank 0 → rank 1 messages 10 bytes 10.0 kB/);
	assert.match(await hover(page, "#matrix canvas", 0.3, 200), /^rank 1 → rank 0 messages 0 /);
	const waiting = await hover(page, "#ranks li:last-child", 0.5, 5);
	assert.match(waiting, /^rank 1 .* in MPI [\d.]+ s, (\d\d|100)\.\d%/);
}

/** From A to B, dot under solve doubles, and output goes. */
export async function comparison(page) {
	assert((await firstColumn(page)).includes("dot"));
	assert.match(await hover(page, FLAME, 0.1, flameRow(3)), /^dot A 50 .* B 100 .*\+100.0%/);
	const [red, , blue] = await colourAt(page, FLAME, 0.5, flameRow(3));
	assert(red > blue + 100);
	const before = await picture(page, FLAME);
	await click(page, "#flame", "Widths of A");
	assert.notEqual(await picture(page, FLAME), before);
	assert.match(await hover(page, FLAME, 0.9, flameRow(2)), /^output A 20 .* B 0 .*−100.0%/);
	const gone = await colourAt(page, FLAME, 0.95, flameRow(2));
	assert(gone[2] > gone[0] + 100);
}

/** Every table, the flame graph and the timeline show the name, and nothing in it acts. */
export async function plainText(page, name) {
	const elements = () => page.locator("script, img, iframe, b[id]").count();
	assert.equal(await elements(), 3);
	assert((await firstColumn(page)).includes(name));
	for (const tab of await page.locator("#tables .choice button").all()) await tab.click();
	const title = () => page.locator("#tooltip strong").textContent();
	await page.locator(FLAME).focus();
	await press(page, "ArrowDown", "ArrowDown");
	assert.equal(await title(), name);
	if (await page.locator("#timeline").count()) {
		await search(page, "#timeline", "script");
		await press(page, "Enter");
		assert.equal(await title(), name);
	}
	assert.equal(await elements(), 3);
	assert.equal(await page.evaluate(() => window.injected), undefined);
}
