// A canvas that stays sharp, and repaints once a frame when asked, resized or given a new theme.
import { LABEL_COLOUR } from "page/colours.js";
import { el } from "page/dom.js";
import { brief } from "page/format.js";
import { currentTheme } from "page/theme.js";

export class Surface {
	/**
	 * @param {string} description for those who cannot see it
	 * @param {(pen: CanvasRenderingContext2D) => void} paint works in CSS pixels
	 */
	constructor(description, paint) {
		this.canvas = el("canvas", { role: "img", "aria-label": description, tabindex: 0 });
		this.paint = paint;
		this.theme = currentTheme();
		this.width = 0;
		this.height = 0;
		this.scheduled = false;
		new ResizeObserver(() => this.paintNow()).observe(this.canvas);
		addEventListener("themechange", () => {
			this.theme = currentTheme();
			this.repaint();
		});
	}

	/** @param {number} height */
	setHeight(height) {
		this.canvas.style.height = `${height}px`;
		this.repaint();
	}

	repaint() {
		if (this.scheduled) return;
		this.scheduled = true;
		requestAnimationFrame(() => {
			this.scheduled = false;
			this.paintNow();
		});
	}

	paintNow() {
		const { canvas } = this;
		this.width = canvas.clientWidth;
		this.height = canvas.clientHeight;
		const pen = canvas.getContext("2d");
		if (!pen || !this.width || !this.height) return;
		const width = Math.round(this.width * devicePixelRatio);
		const height = Math.round(this.height * devicePixelRatio);
		if (canvas.width !== width || canvas.height !== height) {
			Object.assign(canvas, { width, height });
		}
		pen.save();
		pen.scale(devicePixelRatio, devicePixelRatio);
		pen.clearRect(0, 0, this.width, this.height);
		pen.font = this.theme.font;
		pen.textBaseline = "middle";
		this.paint(pen);
		pen.restore();
	}

	/**
	 * A point of the canvas, as a pointer's event would give it.
	 * @param {number} x
	 * @param {number} y
	 */
	onScreen(x, y) {
		const { left, top } = this.canvas.getBoundingClientRect();
		return { clientX: left + x, clientY: top + y };
	}
}

/**
 * As much of a name as fits: its arguments and scopes give way first, and then its end.
 * @param {CanvasRenderingContext2D} pen
 * @param {string} name
 * @param {number} room
 */
export function fitted(pen, name, room) {
	let width = 0;
	for (name of [name, brief(name), brief(name).replace(/^\w+::(?=.)/, "")]) {
		width = pen.measureText(name).width;
		if (width <= room) return name;
	}
	const kept = Math.floor((name.length * room) / width) - 2;
	return kept > 1 ? `${name.slice(0, kept)}…` : "";
}

/**
 * Writes a name in a coloured box, if there is room.
 * @param {CanvasRenderingContext2D} pen
 * @param {string} name
 * @param {number} x
 * @param {number} middleY
 * @param {number} width
 * @param {string} colour
 */
export function labelBox(pen, name, x, middleY, width, colour = LABEL_COLOUR) {
	if (width < 32) return;
	pen.fillStyle = colour;
	pen.fillText(fitted(pen, name, width - 8), x + 4, middleY + 0.5);
}
