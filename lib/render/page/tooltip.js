// The one box that gives details of whatever is under the pointer, or chosen by keyboard.
import { el, fill, swatch } from "page/dom.js";

const GAP = 14;
const box = el("div", { id: "tooltip", role: "status", hidden: "" });
document.body.append(box);
addEventListener("scroll", hideTooltip, { passive: true });

/**
 * @param {{clientX: number, clientY: number}} at
 * @param {import("page/data").Details | null} details
 */
export function showTooltip({ clientX, clientY }, details) {
	box.hidden = !details;
	if (!details) return;
	const { title, colour, facts } = details;
	const rows = facts.flatMap(([name, value]) =>
		value ? [el("dt", {}, name), el("dd", {}, value)] : [],
	);
	fill(box, el("strong", {}, colour ? swatch(colour, title) : title), el("dl", {}, ...rows));

	const { offsetWidth, offsetHeight } = box;
	const fitsRight = clientX + GAP + offsetWidth < document.documentElement.clientWidth;
	const fitsBelow = clientY + GAP + offsetHeight < innerHeight;
	const x = Math.max(0, fitsRight ? clientX + GAP : clientX - GAP - offsetWidth);
	const y = Math.max(0, fitsBelow ? clientY + GAP : clientY - GAP - offsetHeight);
	box.style.transform = `translate(${x}px, ${y}px)`;
}

export function hideTooltip() {
	box.hidden = true;
}

/**
 * @param {HTMLElement} element
 * @param {(event: PointerEvent) => import("page/data").Details | null} describe
 */
export function tooltipOn(element, describe) {
	element.addEventListener("pointermove", (event) => showTooltip(event, describe(event)));
	element.addEventListener("pointerleave", hideTooltip);
	element.addEventListener("blur", hideTooltip);
}
