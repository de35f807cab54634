// The SVG flame graph.
import assert from "node:assert/strict";

const frameNamed = (page, name) =>
	page.locator("#frames > svg").filter({ has: page.locator("title", { hasText: name }) });
const widthOf = async (frame) => (await frame.locator("rect").boundingBox()).width;

/** On the profile `shapes` of export.bats. */
export async function zoomAndSearch(page) {
	const [all, solve, output] = ["all", "solve", "output"].map((name) => frameNamed(page, name));
	const whole = await widthOf(all);
	assert(Math.abs((await widthOf(solve)) / whole - 0.8) < 0.005);
	assert.match(await output.locator("title").textContent(), /^output \(20 \w+, 20.00%\)$/);
	await output.locator("rect").click();
	assert(Math.abs((await widthOf(output)) - whole) < 3);
	assert(await solve.isHidden());
	await page.keyboard.press("Escape");
	assert(await solve.isVisible());
	page.once("dialog", (dialog) => dialog.accept("O"));
	await page.locator("#search").click();
	assert.equal(await page.locator("#search").textContent(), "Matched: 100.0%");
	page.once("dialog", (dialog) => dialog.accept("dot"));
	await page.keyboard.press("/");
	assert.equal(await page.locator("#search").textContent(), "Matched: 60.0%");
}

export async function plainText(page, name) {
	assert.equal(await page.locator("parsererror").count(), 0);
	assert.equal(await page.locator("script").count(), 1);
	assert((await page.locator("title").allTextContents()).some((title) => title.startsWith(name)));
	assert.equal(await page.evaluate(() => window.injected), undefined);
}
