// Zoom and search in the SVG flame graph. This script stands alone: it is no part of the page.

const boxes = [...document.querySelectorAll("#frames > svg")].map((element) => ({
	element: /** @type {SVGElement} */ (element),
	label: /** @type {Element} */ (element.querySelector("text")),
	name: (element.querySelector("title")?.textContent ?? "").replace(/ \([^(]*\)$/, ""),
	left: parseFloat(element.getAttribute("x") ?? ""),
	width: parseFloat(element.getAttribute("width") ?? ""),
	y: Number(element.getAttribute("y")),
}));
const firstLabels = boxes.map(({ label }) => label.textContent);
const searchLink = /** @type {Element} */ (document.getElementById("search"));
const INVITATION = "Click a frame to zoom, or here to search";
const NARROWEST_LABEL = 2.4;

/** @param {(typeof boxes)[0]} zoomed */
function zoom(zoomed) {
	boxes.forEach(({ element, label, name, left, width, y }, i) => {
		const isCaller = y > zoomed.y;
		const [inner, outer] = isCaller ? [zoomed, boxes[i]] : [boxes[i], zoomed];
		const middle = inner.left + inner.width / 2;
		const shown = middle > outer.left && middle < outer.left + outer.width;
		const newWidth = isCaller ? 100 : (100 * width) / zoomed.width;
		element.style.display = shown ? "" : "none";
		element.classList.toggle("caller", isCaller);
		element.setAttribute("x", `${isCaller ? 0 : (100 * (left - zoomed.left)) / zoomed.width}%`);
		element.setAttribute("width", `${newWidth}%`);
		const newLabel = newWidth < NARROWEST_LABEL ? "" : name;
		label.textContent = zoomed === boxes[0] ? firstLabels[i] : newLabel;
	});
}

/** @param {string} typed */
function search(typed) {
	let matched = 0;
	let countedUpTo = 0;
	// Frames come in preorder, so a match within another lies left of where the outer one ends.
	for (const { element, name, left, width } of boxes) {
		const matches = name.toLowerCase().includes(typed.toLowerCase());
		element.classList.toggle("unmatched", !matches);
		if (!matches || left + width / 2 < countedUpTo) continue;
		matched += width;
		countedUpTo = left + width;
	}
	searchLink.textContent = typed ? `Matched: ${matched.toFixed(1)}%` : INVITATION;
}

const ask = () => search(prompt("Search functions") ?? "");

for (const frame of boxes) frame.element.addEventListener("click", () => zoom(frame));
searchLink.textContent = INVITATION;
searchLink.addEventListener("click", ask);
// A few deep stacks would push the wide frames out of sight.
boxes[0].element.scrollIntoView({ block: "nearest" });
addEventListener("keydown", ({ key }) => {
	if (key === "/") ask();
	if (key !== "Escape") return;
	zoom(boxes[0]);
	search("");
});
