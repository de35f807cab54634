// The timeline.
import assert from "node:assert/strict";
import { painted } from "../open.js";
import { click, colourAt, hover, picture, press, search, textOf, tooltip } from "./common.js";

const ROWS = "#timeline .rows canvas";
const LOAD = "#timeline .utilisation";

async function range(page) {
	const [, from, to] = /([\d.]+) s to ([\d.]+) s/.exec(await textOf(page, "#timeline .status"));
	return { from: Number(from), to: Number(to), length: to - from };
}

async function drag(page, selector, from, to) {
	await hover(page, selector, from, 10);
	await page.mouse.down();
	await hover(page, selector, to, 10);
	await page.mouse.up();
	await painted(page);
}

export async function zoomAndPan(page) {
	const whole = await range(page);
	const before = await picture(page, ROWS);
	await hover(page, ROWS, 0.5, 10);
	await page.keyboard.down("Control");
	await page.mouse.wheel(0, -100);
	await page.keyboard.up("Control");
	await painted(page);
	const zoomed = await range(page);
	assert(zoomed.length < 0.7 * whole.length && zoomed.from > whole.from);
	assert.notEqual(await picture(page, ROWS), before);
	await drag(page, ROWS, 0.5, 0.4);
	const dragged = await range(page);
	assert(dragged.from > zoomed.from && Math.abs(dragged.length / zoomed.length - 1) < 0.05);
	await press(page, "ArrowLeft", "ArrowLeft");
	assert((await range(page)).from < dragged.from);
	await press(page, "+", "+");
	assert((await range(page)).length < zoomed.length / 2);
	await press(page, "Escape");
	assert.deepEqual(await range(page), whole);
	await drag(page, LOAD, 0.5, 0.6);
	assert(Math.abs((await range(page)).length / whole.length - 0.11) < 0.03);
	await click(page, "#timeline", "Show the whole run");
	assert.deepEqual(await range(page), whole);
}

/** Panning keeps most of the picture; a search that is taken back has it all worked out anew. */
export async function panningKeepsThePicture(page) {
	const changedBytes = () =>
		page.locator(ROWS).evaluate((canvas) => {
			const { data } = canvas
				.getContext("2d")
				.getImageData(0, 0, canvas.width, canvas.height);
			const { kept = data } = canvas;
			canvas.kept = data;
			return data.filter((value, i) => Math.abs(value - kept[i]) > 2).length;
		});
	await page.locator(ROWS).focus();
	await press(page, "+", "+");
	await changedBytes();
	for (const key of ["ArrowRight", "ArrowLeft"]) {
		await page.locator(ROWS).focus();
		await press(page, key, key);
		assert((await changedBytes()) > 0);
		await search(page, "#timeline", "no such name");
		await search(page, "#timeline", "");
		assert.equal(await changedBytes(), 0);
	}
}

/** In relay.c, rank 1 spends its life in ten calls of MPI_Recv. */
export async function messages(page) {
	const height = (await page.locator(ROWS).boundingBox()).height;
	const receives = height - 26;
	await search(page, "#timeline", "MPI_Send");
	await press(page, "Enter");
	assert.match(
		await tooltip(page),
		/^MPI_Send on rank 0.* relay.c:\d+ peer rank 1 tag 7 size 1.00 kB/,
	);
	const matched = await picture(page, ROWS);
	await search(page, "#timeline", "");
	assert.notEqual(await picture(page, ROWS), matched);

	assert.match(await textOf(page, "#timeline .status"), /10 arrows/);
	for (const layer of ["Arrows", "Critical path"]) {
		const shown = await picture(page, ROWS);
		await click(page, "#timeline", layer);
		assert.notEqual(await picture(page, ROWS), shown);
	}
	// How much of the run MPI_Init takes depends on the machine's load.
	const seen = [];
	for (let fraction = 0.25; fraction < 1; fraction += 0.03) {
		const [red, , blue] = await colourAt(page, ROWS, fraction, receives);
		const span = await hover(page, ROWS, fraction, receives);
		seen.push(
			`${red > blue + 50 ? "warm" : "cool"} ${span} ${await hover(page, LOAD, fraction, 10)}`,
		);
		if (
			/^warm MPI_Recv on rank 1.* peer rank 0 tag 7.* outside MPI 1.00 in MPI 1.00/.test(
				seen.at(-1),
			)
		)
			return;
	}
	assert.fail(seen.join("\n"));
}

/** Steps to the nth event that matches, and prints its details. */
export async function details(page, name, nth) {
	await search(page, "#timeline", name);
	await press(page, ...Array(Number(nth)).fill("Enter"));
	console.log(await tooltip(page));
}

/** Prints each row's name, and the number of events and the seconds of each name in it. */
export async function contents(page) {
	const lines = await page.evaluate(async () => {
		const { Trace, Flag } = await import("page/trace.js");
		const { timeline } = JSON.parse(document.getElementById("data").textContent);
		const trace = new Trace(timeline);
		return trace.rows.flatMap(({ group, thread, lanes }) => {
			const sums = new Map();
			for (const { first, end, role } of lanes.flat()) {
				for (let i = first; i < end; i++) {
					const mixed = trace.flags[i] & Flag.MIXED;
					const name = !role
						? "sample"
						: mixed
							? "mixed"
							: timeline.labels[trace.label[i]].name;
					const [count, ns] = sums.get(name) ?? [0, 0];
					const filled = (trace.stop[i] - trace.start[i]) * trace.density[i];
					sums.set(name, [count + trace.count[i], ns + filled]);
				}
			}
			return [...sums].map(([name, [count, ns]]) => [group, thread, name, count, ns / 1e9]);
		});
	});
	console.log(lines.map((fields) => fields.join("\t")).join("\n"));
}

/** All ranks are in view at first, and a double click opens one. */
export async function manyRanks(page, ranks, slowest) {
	assert.match(await textOf(page, "h1"), new RegExp(`rank ${slowest}\\b`, "i"));
	const { height } = await page.locator(ROWS).boundingBox();
	assert(height <= 600);
	const rankAt = async (y) => Number(/^rank (\d+)/.exec(await hover(page, ROWS, 0.01, y))[1]);
	assert((await rankAt(height - 1)) > 0.99 * ranks);
	const middle = await rankAt(height / 2);
	await page.locator(ROWS).dblclick({ position: { x: 300, y: height / 2 } });
	await painted(page);
	assert(Math.abs((await rankAt(5)) - middle) <= ranks / 100);
	assert((await rankAt(height - 1)) - (await rankAt(5)) < 20);
	assert((await page.locator("#ranks li").count()) <= 64);
	assert.match(await textOf(page, "#matrix .caption"), /A square sums \d+ by \d+ ranks/);
}
