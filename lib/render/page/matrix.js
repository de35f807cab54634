// Who sends to whom, as a heat map. With many ranks a square stands for a block of them.
import { Surface } from "page/canvas.js";
import { blend, css } from "page/colours.js";
import { choice, el, fill, onKeys, section } from "page/dom.js";
import { bytes, count } from "page/format.js";
import { showTooltip, tooltipOn } from "page/tooltip.js";

/** @import { Details, Matrix } from "page/data" */

const MARGIN = 56;
const TOP = 34;
const AMOUNTS = [bytes, count];

/** @param {number} fraction */
const heat = (fraction) =>
	css(
		fraction < 0.5
			? blend([253, 224, 170], [247, 134, 94], 2 * fraction)
			: blend([247, 134, 94], [190, 44, 84], 2 * fraction - 1),
	);

class HeatMap {
	/** @param {Matrix} matrix */
	constructor(matrix) {
		this.matrix = matrix;
		this.size = Math.ceil(matrix.ranks / matrix.step);
		this.side = Math.max(200, Math.min(320, 60 * this.size));
		this.square = this.side / this.size;
		/** Bytes and messages, by sender's block times size plus receiver's block. */
		this.traffic = new Map(
			matrix.cells.map(([from, to, ...amounts]) => [from * this.size + to, amounts]),
		);
		this.amount = 0;
		this.range = [0, 0];
		this.cursor = [0, 0];
		this.scale = el("p", { class: "scale" });
		this.surface = new Surface("Communication matrix", (pen) => this.paint(pen));
		const { canvas } = this.surface;
		canvas.style.width = `${MARGIN + this.side}px`;
		this.surface.setHeight(TOP + this.side);
		tooltipOn(canvas, ({ offsetX, offsetY }) =>
			this.describe(
				Math.floor((offsetY - TOP) / this.square),
				Math.floor((offsetX - MARGIN) / this.square),
			),
		);
		onKeys(canvas, {
			ArrowUp: () => this.move(-1, 0),
			ArrowDown: () => this.move(1, 0),
			ArrowLeft: () => this.move(0, -1),
			ArrowRight: () => this.move(0, 1),
		});
		this.show(0);
	}

	/** @param {number} amount 0 for bytes, 1 for messages */
	show(amount) {
		const values = [...this.traffic.values()].map((amounts) => amounts[amount]);
		this.amount = amount;
		this.range = [
			values.reduce((a, b) => Math.min(a, b)),
			values.reduce((a, b) => Math.max(a, b)),
		];
		// Near-equal traffic should look so: the scale spans at least a factor of ten.
		this.range[0] = Math.floor(Math.min(this.range[0], this.range[1] / 10));
		const ramp = `linear-gradient(to right, ${[0, 0.5, 1].map(heat).join(", ")})`;
		const [least, most] = this.range.map(AMOUNTS[amount]);
		fill(this.scale, least, el("i", { style: `background: ${ramp}` }), `${most} (log scale)`);
		this.surface.repaint();
	}

	/** @param {number[]} steps down and across */
	move(...steps) {
		this.cursor = this.cursor.map((at, i) =>
			Math.max(0, Math.min(this.size - 1, at + steps[i])),
		);
		const [from, to] = this.cursor;
		const at = this.surface.onScreen(
			MARGIN + (to + 0.5) * this.square,
			TOP + (from + 0.5) * this.square,
		);
		showTooltip(at, this.describe(from, to));
	}

	/** @param {number} block */
	ranksOf(block) {
		const { ranks, step } = this.matrix;
		const first = block * step;
		const last = Math.min(first + step, ranks) - 1;
		return last > first ? `ranks ${first}–${last}` : `rank ${first}`;
	}

	/**
	 * @param {number} from
	 * @param {number} to
	 * @returns {Details | null}
	 */
	describe(from, to) {
		if (Math.min(from, to) < 0 || Math.max(from, to) >= this.size) return null;
		const [sentBytes, messages] = this.traffic.get(from * this.size + to) ?? [0, 0];
		return {
			title: `${this.ranksOf(from)} → ${this.ranksOf(to)}`,
			facts: [
				["messages", count(messages)],
				["bytes", bytes(sentBytes)],
				["mean size", messages > 0 && bytes(sentBytes / messages)],
			],
		};
	}

	/** @param {CanvasRenderingContext2D} pen */
	paint(pen) {
		const { size, square } = this;
		const [least, most] = this.range.map(Math.log1p);
		const inner = square > 6 ? square - 1 : square;
		pen.fillStyle = this.surface.theme.well;
		pen.fillRect(MARGIN, TOP, this.side, this.side);
		pen.textAlign = "center";
		for (const [key, amounts] of this.traffic) {
			const x = MARGIN + (key % size) * square;
			const y = TOP + Math.floor(key / size) * square;
			const fraction = (Math.log1p(amounts[this.amount]) - least) / (most - least || 1);
			pen.fillStyle = heat(fraction);
			pen.fillRect(x, y, inner, inner);
			if (square < 52) continue;
			pen.fillStyle = fraction > 0.7 ? "#fff" : "#000";
			pen.fillText(AMOUNTS[this.amount](amounts[this.amount]), x + inner / 2, y + inner / 2);
		}
		this.paintAxes(pen);
	}

	/** @param {CanvasRenderingContext2D} pen */
	paintAxes(pen) {
		const every = 2 ** Math.max(0, Math.ceil(Math.log2(this.size / 8)));
		pen.fillStyle = this.surface.theme.muted;
		pen.fillText("receiver", MARGIN + this.side / 2, 8);
		for (let block = 0; block < this.size; block += every) {
			const label = String(block * this.matrix.step);
			const middle = (block + 0.5) * this.square;
			pen.textAlign = "center";
			pen.fillText(label, MARGIN + middle, TOP - 9);
			pen.textAlign = "right";
			pen.fillText(label, MARGIN - 6, TOP + middle);
		}
		pen.textAlign = "center";
		pen.rotate(-Math.PI / 2);
		pen.fillText("sender", -(TOP + this.side / 2), 8);
	}
}

/** @param {Matrix} matrix */
export function matrixSection(matrix) {
	const map = new HeatMap(matrix);
	const blocks = matrix.step > 1 ? ` A square sums ${matrix.step} by ${matrix.step} ranks.` : "";
	return section(
		"matrix",
		"Communication",
		[choice(["Bytes", "Messages"], (index) => map.show(index))],
		el("p", { class: "caption" }, `Point-to-point traffic.${blocks}`),
		el("div", { class: "scrolls" }, map.surface.canvas),
		map.scale,
	);
}
