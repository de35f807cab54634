// Light and dark. The style sheet holds both; canvases ask here for the current colours.
import { button } from "page/dom.js";

const root = document.documentElement;
const prefersDark = matchMedia("(prefers-color-scheme: dark)");

/** @param {boolean} dark */
function setTheme(dark) {
	root.dataset.theme = dark ? "dark" : "light";
	dispatchEvent(new Event("themechange"));
}

setTheme(prefersDark.matches);
prefersDark.addEventListener("change", () => setTheme(prefersDark.matches));

export const themeButton = () =>
	button("◐", () => setTheme(root.dataset.theme !== "dark"), "Switch between light and dark");

export function currentTheme() {
	const style = getComputedStyle(root);
	/** @param {string} name */
	const value = (name) => style.getPropertyValue(`--${name}`).trim();
	return {
		text: value("text"),
		muted: value("muted"),
		line: value("line"),
		card: value("card"),
		well: value("well"),
		accent: value("accent"),
		path: value("path"),
		font: `12px ${value("sans")}`,
	};
}

/** @typedef {ReturnType<typeof currentTheme>} Theme */
