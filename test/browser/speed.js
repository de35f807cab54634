// Prints how long a page takes to open, and to paint its timeline while it pans or zooms: speed.js PAGE
import { withPage } from "./open.js";

await withPage(process.argv[2], {}, async (page, openingMs) => {
	console.log(`open_ms ${openingMs.toFixed(0)}`);
	const rows = page.locator("#timeline .rows canvas");
	if (!(await rows.count())) return;
	await rows.focus();
	// One step in from the whole run is the most that can be in view and still move.
	await page.keyboard.press("+");
	const frameMs = (keys) =>
		rows.evaluate(async (canvas, inTurn) => {
			const frames = 40;
			const began = performance.now();
			for (let i = 0; i < frames; i++) {
				canvas.dispatchEvent(new KeyboardEvent("keydown", { key: inTurn[i % 2] }));
				await new Promise(requestAnimationFrame);
			}
			return ((performance.now() - began) / frames).toFixed(1);
		}, keys);
	console.log(`frame_ms ${await frameMs(["ArrowRight", "ArrowLeft"])}`);
	console.log(`zoom_ms ${await frameMs(["+", "-"])}`);
});
