// Takes a picture of a page: screenshot.js PAGE PNG [light|dark] [WIDTH] [HEIGHT] [FROM TO]
// Without a height it takes the whole page. FROM and TO, fractions of the run, zoom the timeline.
import { painted, withPage } from "./open.js";

const [file, path, colorScheme = "light", width = 1400, height, from, to] = process.argv.slice(2);
const viewport = { width: Number(width), height: Number(height) || 900 };

await withPage(file, { colorScheme, viewport }, async (page) => {
	if (to) {
		const chart = await page.locator("#timeline > canvas").boundingBox();
		await page.mouse.move(chart.x + chart.width * from, chart.y + 20);
		await page.mouse.down();
		await page.mouse.move(chart.x + chart.width * to, chart.y + 20);
		await page.mouse.up();
		await page.mouse.move(0, 0);
		await page.evaluate(() => document.activeElement.blur());
		await painted(page);
	}
	await page.screenshot({ path, fullPage: !Number(height) });
});
