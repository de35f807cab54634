// Builds the page from the data that hpcprof wrote into it.
import { assignColours } from "page/colours.js";
import { el } from "page/dom.js";
import { flameSection } from "page/flame.js";
import { matrixSection } from "page/matrix.js";
import { hotSpots, overviewSection } from "page/overview.js";
import { ranksSection } from "page/ranks.js";
import { tablesSection } from "page/table.js";
import { themeButton } from "page/theme.js";
import { timelineSection } from "page/timeline.js";

/** The tables that lead; any others follow. */
const TABLE_ORDER = "flat tasks regions lines mpi sites waits critical-path ranks".split(" ");

/** @param {import("page/data").Table} table */
const placeOf = ({ name }) => TABLE_ORDER.indexOf(name) + 1 || TABLE_ORDER.length + 1;

/** @param {import("page/data").Page} page */
function sectionsOf(page) {
	const tables = page.tables.filter(({ name, rows }) => rows.length > 0 || name === "diff");
	const tablesPart =
		tables.length > 0 && tablesSection(tables.sort((a, b) => placeOf(a) - placeOf(b)));
	const flame = page.flame && flameSection(page.flame);
	const compares = tables[0]?.name === "diff";
	const parts = [
		overviewSection(page),
		page.timeline && timelineSection(page.timeline),
		!compares && flame,
		page.rankTimes && page.rankTimes.length > 1 && ranksSection(page.rankTimes),
		page.matrix && page.matrix.cells.length > 0 && matrixSection(page.matrix),
		tablesPart,
		compares && flame,
	];
	return /** @type {HTMLElement[]} */ (parts.filter(Boolean));
}

/** Goes to the search box of the part that has the focus, or else of the first one in view. */
function focusSearch() {
	const focused = document.activeElement?.closest("section")?.querySelector("input");
	const boxes = [...document.querySelectorAll("input")];
	(focused ?? boxes.find((box) => box.getBoundingClientRect().top > 0) ?? boxes.at(-1))?.focus();
}

const dataElement = /** @type {Element} */ (document.getElementById("data"));
/** @type {import("page/data").Page} */
const page = JSON.parse(dataElement.textContent ?? "");
assignColours(
	hotSpots(page)
		.filter(({ kind }) => !["mpi", "wait", "gap"].includes(kind))
		.map(({ name }) => name),
);

const sections = sectionsOf(page);
const links = sections.map((part) =>
	el("a", { href: `#${part.id}` }, part.getAttribute("aria-label")),
);
const brand = el("span", { class: "brand" }, el("i"), "hpcprof");
document.getElementById("fallback")?.remove();
document.body.prepend(
	el("nav", {}, brand, el("div", {}, ...links), themeButton()),
	el("main", {}, ...sections),
);
document.body.addEventListener("keydown", (event) => {
	if (event.key !== "/" || event.target instanceof HTMLInputElement) return;
	event.preventDefault();
	focusSearch();
});
