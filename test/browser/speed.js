// Prints how long a page takes to open, and to paint its timeline while it pans: speed.js PAGE
import { withPage } from "./open.js";

await withPage(process.argv[2], {}, async (page, openingMs) => {
	console.log(`open_ms ${openingMs.toFixed(0)}`);
	const rows = page.locator("#timeline .rows canvas");
	if (!(await rows.count())) return;
	await rows.focus();
	// One step in from the whole run is the most that can be in view and still move.
	await page.keyboard.press("+");
	const frameMs = await rows.evaluate(async (canvas) => {
		const frames = 40;
		const began = performance.now();
		for (let i = 0; i < frames; i++) {
			const key = i % 2 ? "ArrowLeft" : "ArrowRight";
			canvas.dispatchEvent(new KeyboardEvent("keydown", { key }));
			await new Promise(requestAnimationFrame);
		}
		return (performance.now() - began) / frames;
	});
	console.log(`frame_ms ${frameMs.toFixed(1)}`);
});
