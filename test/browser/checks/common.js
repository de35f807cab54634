// What the checks share. They act as a reader does, and judge by what the page then shows.
import { painted } from "../open.js";

export const textOf = (page, selector) => page.locator(selector).innerText();

export async function press(page, ...keys) {
	for (const key of keys) await page.keyboard.press(key);
	await painted(page);
}

export async function click(page, section, name) {
	await page.locator(section).getByRole("button", { name, exact: true }).click();
	await painted(page);
}

export async function search(page, section, text) {
	await page.locator(`${section} input`).fill(text);
	await painted(page);
}

/** The tooltip on one line, or "" if there is none. */
export async function tooltip(page) {
	const box = page.locator("#tooltip");
	return (await box.isVisible()) ? (await box.innerText()).replace(/\s+/g, " ") : "";
}

/** Points at a fraction of an element's width, `y` pixels down, and returns the tooltip. */
export async function hover(page, selector, fraction, y) {
	const element = page.locator(selector);
	await element.scrollIntoViewIfNeeded();
	await painted(page);
	const box = await element.boundingBox();
	await page.mouse.move(box.x + box.width * fraction, box.y + y);
	await painted(page);
	return tooltip(page);
}

export const picture = (page, selector) =>
	page.locator(selector).evaluate((canvas) => canvas.toDataURL());

/** Red, green and blue at a fraction of a canvas's width. */
export const colourAt = (page, selector, fraction, y) =>
	page.locator(selector).evaluate(
		(canvas, at) => {
			const pixel = canvas.getContext("2d").getImageData(canvas.width * at[0], at[1], 1, 1);
			return [...pixel.data.slice(0, 3)];
		},
		[fraction, y],
	);

export const firstColumn = (page) => page.locator("#tables tbody td:first-child").allTextContents();
