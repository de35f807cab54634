// The flame graph: zoom by click or keys, search, and colours by change when two runs are compared.
import { labelBox, Surface } from "page/canvas.js";
import { changeColour, colourOf, css } from "page/colours.js";
import { choice, el, hints, onKeys, searchBox, section, swatch } from "page/dom.js";
import { bottomUp, costWithin, topDown } from "page/flame_tree.js";
import { share, weight } from "page/format.js";
import { showTooltip, tooltipOn } from "page/tooltip.js";

/** @import { Details, Flame, Frame } from "page/data" */
/** @import { Box } from "page/flame_tree.js" */
/** @typedef {{box: Box, left: number, width: number}} Placed in fractions of the graph's width */

const ROW_HEIGHT = 20;
const NARROWEST = 1 / 3000;
// A deep sliver would make the graph tall and mostly empty.
const NARROWEST_ROW = 1 / 200;
// Browsers refuse much taller canvases. Zooming in reaches deeper frames.
const MOST_ROWS = 300;
const MOST_CALLERS = 100;

class FlameGraph {
	/** @param {Flame} flame */
	constructor(flame) {
		this.flame = flame;
		this.callersFirst = topDown(flame);
		this.root = this.zoomed = this.cursor = this.callersFirst[0];
		/** Which cost gives the widths: 0 for this run's, 1 for the other's. */
		this.side = 0;
		/** @type {Set<Frame> | null} */
		this.matching = null;
		/** @type {Placed[][]} */
		this.rows = [];
		this.status = el("span", { class: "status", "aria-live": "polite" });
		this.surface = new Surface("Flame graph", (pen) => this.paint(pen));
		this.listen();
		this.zoom(this.root);
	}

	listen() {
		const { canvas } = this.surface;
		tooltipOn(canvas, (event) => this.describe(this.boxAt(event)));
		canvas.addEventListener("click", (event) => this.zoom(this.boxAt(event) ?? this.zoomed));
		canvas.addEventListener("blur", () => this.surface.repaint());
		const escape = () => this.zoom(this.root);
		onKeys(canvas, {
			ArrowUp: () => this.moveTo(this.cursor.parent),
			ArrowDown: () => this.moveTo(this.cursor.children.find((box) => this.find(box))),
			ArrowLeft: () => this.moveAlong(-1),
			ArrowRight: () => this.moveAlong(1),
			Enter: () => this.zoom(this.cursor),
			Escape: escape,
			Home: escape,
		});
	}

	/** @param {Box} box */
	zoom(box) {
		this.zoomed = this.cursor = box;
		this.rows = [];
		for (let up = box.parent; up && this.rows.length < MOST_CALLERS; up = up.parent) {
			this.rows.unshift([{ box: up, left: 0, width: 1 }]);
		}
		let row = [{ box, left: 0, width: 1 }];
		while (row.some(({ width }) => width >= NARROWEST_ROW) && this.rows.length < MOST_ROWS) {
			this.rows.push(row);
			row = row.flatMap((placed) => this.placeChildren(placed));
		}
		this.surface.setHeight(this.rows.length * ROW_HEIGHT);
		const cost = weight(box.total[this.side], this.flame.unit);
		this.status.textContent =
			(box.parent ? `${box.frame.short}: ${cost}` : `${cost} in all`) +
			(row.length > 0 ? " · zoom in for deeper calls" : "");
	}

	/** @param {Placed} parent */
	placeChildren({ box, left }) {
		const placed = [];
		for (const child of box.children) {
			const width = child.total[this.side] / (this.zoomed.total[this.side] || 1);
			if (width >= NARROWEST) placed.push({ box: child, left, width });
			left += width;
		}
		return placed;
	}

	/** @param {boolean} inverted */
	invert(inverted) {
		this.root = (inverted ? bottomUp(this.callersFirst) : this.callersFirst)[0];
		this.zoom(this.root);
	}

	/** @param {import("page/dom.js").Matcher | null} matches */
	search(matches) {
		this.matching = matches && new Set(this.flame.frames.filter(({ name }) => matches(name)));
		this.zoom(this.zoomed);
		if (!this.matching) return;
		const [root] = this.callersFirst;
		const cost = costWithin(root, this.matching, this.side);
		const amount = weight(cost, this.flame.unit);
		this.status.textContent = `Matched: ${amount}, ${share(cost, root.total[this.side])}`;
	}

	/** @param {Box} box */
	rowOf(box) {
		return box.depth - this.rows[0][0].box.depth;
	}

	/** @param {Box} box */
	find(box) {
		return this.rows[this.rowOf(box)]?.find((placed) => placed.box === box);
	}

	/** @param {MouseEvent} event */
	boxAt({ offsetX, offsetY }) {
		const x = offsetX / this.surface.width;
		const row = this.rows[Math.floor(offsetY / ROW_HEIGHT)];
		return row?.find(({ left, width }) => x >= left && x < left + width)?.box;
	}

	/** @param {Box | null | undefined} box */
	moveTo(box) {
		const placed = box && this.find(box);
		if (!placed) return;
		this.cursor = box;
		this.surface.repaint();
		const at = [placed.left * this.surface.width, (this.rowOf(box) + 0.5) * ROW_HEIGHT];
		showTooltip(this.surface.onScreen(at[0], at[1]), this.describe(box));
	}

	/** @param {number} step */
	moveAlong(step) {
		const row = this.rows[this.rowOf(this.cursor)];
		this.moveTo(row[row.findIndex(({ box }) => box === this.cursor) + step]?.box);
	}

	/** @param {Box} box */
	colour({ frame, total: [after, before] }) {
		if (!this.flame.compares) return css(colourOf(frame));
		// Full colour at half as much again, or a third less.
		const change = (after - before) / Math.max(after, before, 1);
		return css(changeColour(Math.max(-1, Math.min(1, 3 * change))));
	}

	/**
	 * @param {Box | undefined} box
	 * @returns {Details | null}
	 */
	describe(box) {
		if (!box) return null;
		const { frame, total, self } = box;
		/** @param {number} value */
		const amount = (value) => weight(value, this.flame.unit);
		/** @param {number} value */
		const ofAll = (value) => `${amount(value)}, ${share(value, this.root.total[0])}`;
		/** @param {number[]} costs */
		const change = ([after, before]) => {
			const sign = after < before ? "−" : "+";
			const size = Math.abs(after - before);
			return `${sign}${amount(size)}${before ? `, ${sign}${share(size, before)}` : ""}`;
		};
		const hasSelf = self[0] > 0 || self[1] > 0;
		/** @type {Details["facts"]} */
		const facts = this.flame.compares
			? [
					["A", amount(total[1])],
					["B", amount(total[0])],
					["change", change(total)],
					["in itself", hasSelf && change(self)],
				]
			: [
					["total", ofAll(total[0])],
					["self", hasSelf && ofAll(self[0])],
				];
		facts.push(["module", frame.module]);
		return { title: frame.name, colour: this.colour(box), facts };
	}

	/** @param {CanvasRenderingContext2D} pen */
	paint(pen) {
		const { width: fullWidth, theme, canvas } = this.surface;
		const showsCursor = canvas.matches(":focus-visible");
		this.rows.forEach((row, level) => {
			const y = level * ROW_HEIGHT;
			for (const { box, left, width } of row) {
				const x = left * fullWidth;
				const pixels = width * fullWidth;
				const unmatched = this.matching && !this.matching.has(box.frame);
				pen.globalAlpha = unmatched ? 0.25 : box.depth < this.zoomed.depth ? 0.6 : 1;
				pen.fillStyle = this.colour(box);
				pen.fillRect(x, y, pixels > 3 ? pixels - 1 : pixels, ROW_HEIGHT - 1);
				pen.globalAlpha = unmatched ? 0.6 : 1;
				labelBox(pen, box.frame.short, x, y + ROW_HEIGHT / 2, pixels);
				if (showsCursor && box === this.cursor) {
					pen.strokeStyle = theme.text;
					pen.lineWidth = 2;
					pen.strokeRect(x + 1, y + 1, Math.max(1, pixels - 3), ROW_HEIGHT - 3);
				}
			}
		});
	}
}

/** @param {Flame} flame */
export function flameSection(flame) {
	const graph = new FlameGraph(flame);
	const widths = choice(["Widths of B", "Widths of A"], (side) => {
		graph.side = side;
		graph.zoom(graph.root);
	});
	const tools = [
		graph.status,
		flame.compares && widths,
		choice(["Top down", "Bottom up"], (index) => graph.invert(index === 1)),
		searchBox("Search functions", (matches) => graph.search(matches)),
	];
	const legend = el(
		"p",
		{ class: "legend" },
		swatch(css(changeColour(1)), "costs more in B"),
		swatch(css(changeColour(0)), "unchanged"),
		swatch(css(changeColour(-1)), "costs less in B"),
	);
	return section(
		"flame",
		"Flame graph",
		tools,
		el("p", { class: "caption" }, flame.caption),
		flame.compares && legend,
		el("div", { class: "scrolls tall" }, graph.surface.canvas),
		hints([
			["click", "zoom in"],
			["← ↑ → ↓", "choose"],
			["Enter", "zoom in"],
			["Esc", "show all"],
		]),
	);
}
