// What part of a timeline is in view: a range of time across, and rows down.

/** @import { Trace } from "page/trace.js" */

export const Mode = { CALLS: 0, COMPACT: 1, FIT: 2 };
const FEW_LANES = 12;
const TALLEST = 540;
const SHORTEST_NS = 50;

export class Viewport {
	/** @param {Trace} trace */
	constructor(trace) {
		this.trace = trace;
		this.from = trace.timeline.from;
		this.to = trace.timeline.to;
		/** Where the rows' labels end and time begins. */
		this.left = 0;
		this.width = 1;
		this.scroll = 0;
		/** The part of a pixel that panning has yet to move. */
		this.unpanned = 0;
		const roomy = trace.rows.reduce((sum, { lanes }) => sum + lanes.length, 0) <= FEW_LANES;
		this.laneHeight = roomy ? 24 : 18;
		this.rowGap = roomy ? 18 : 10;
		this.mode = Mode.CALLS;
		/** Where each row begins, and where the last ends. */
		this.tops = new Float64Array(trace.rows.length + 1);
		this.setMode(Mode.CALLS);
		if (this.fullHeight > 1.5 * TALLEST) this.setMode(Mode.COMPACT);
		if (this.fullHeight > 1.5 * TALLEST) this.setMode(Mode.FIT);
	}

	/** @param {number} mode */
	setMode(mode) {
		const { rows } = this.trace;
		const compact = Math.round(Math.max(18, Math.min(36, 240 / rows.length)));
		const even = mode === Mode.FIT ? Math.min(compact, TALLEST / rows.length) : compact;
		this.mode = mode;
		rows.forEach(({ lanes }, i) => {
			const height =
				mode === Mode.CALLS
					? Math.max(1, lanes.length) * this.laneHeight + this.rowGap
					: even;
			this.tops[i + 1] = this.tops[i] + height;
		});
	}

	get fullHeight() {
		return Math.round(this.tops[this.tops.length - 1]);
	}

	get height() {
		return Math.min(this.fullHeight, TALLEST);
	}

	/** Threads too thin for two pixels share a line. */
	get rowsPerLine() {
		return Math.ceil(2 / this.rowHeight(0));
	}

	get nsPerPixel() {
		return (this.to - this.from) / this.width;
	}

	/** @param {number} time */
	x(time) {
		return this.left + (time - this.from) / this.nsPerPixel;
	}

	/** @param {number} x */
	time(x) {
		return this.from + (x - this.left) * this.nsPerPixel;
	}

	/** @param {number} row */
	top(row) {
		return this.tops[row] - this.scroll;
	}

	/** @param {number} row */
	rowHeight(row) {
		return this.tops[row + 1] - this.tops[row];
	}

	/**
	 * @param {number} row
	 * @param {number} lane counted from the last if it is negative
	 */
	middle(row, lane) {
		if (this.mode !== Mode.CALLS) return this.top(row) + this.rowHeight(row) / 2;
		const index = lane < 0 ? Math.max(0, this.trace.rows[row].lanes.length + lane) : lane;
		return this.top(row) + (index + 0.5) * this.laneHeight;
	}

	/** @param {number} y */
	rowAt(y) {
		let low = 0;
		let high = this.trace.rows.length - 1;
		while (low < high) {
			const middle = (low + high + 1) >>> 1;
			if (this.top(middle) <= y) low = middle;
			else high = middle - 1;
		}
		return low;
	}

	/** The first and the last. */
	visibleRows() {
		return [this.rowAt(0), this.rowAt(this.height)];
	}

	/**
	 * Shows as nearly this range as the timeline allows.
	 * @param {number} from
	 * @param {number} to
	 */
	show(from, to) {
		const whole = this.trace.timeline;
		const length = Math.min(Math.max(to - from, SHORTEST_NS), whole.to - whole.from);
		this.from = Math.max(whole.from, Math.min(from, whole.to - length));
		this.to = this.from + length;
	}

	showAll() {
		this.show(this.trace.timeline.from, this.trace.timeline.to);
	}

	/**
	 * Moves by whole pixels, so that most of the picture can be kept.
	 * @param {number} pixels
	 */
	pan(pixels) {
		const whole = Math.round(this.unpanned + pixels);
		const shift = whole * this.nsPerPixel;
		this.unpanned += pixels - whole;
		this.show(this.from + shift, this.to + shift);
	}

	/**
	 * @param {number} factor above 1 zooms in
	 * @param {number} pivot the time that stays where it is
	 */
	zoom(factor, pivot = (this.from + this.to) / 2) {
		factor = Math.min(factor, (this.to - this.from) / SHORTEST_NS);
		this.show(pivot - (pivot - this.from) / factor, pivot + (this.to - pivot) / factor);
	}

	/** Round times within view, about 110 pixels apart. */
	ticks() {
		const least = Math.max(1, 110 * this.nsPerPixel);
		const power = 10 ** Math.floor(Math.log10(least));
		const step = power * ([1, 2, 5].find((multiple) => multiple * power >= least) ?? 10);
		const times = [];
		for (let i = Math.ceil(this.from / step); i * step <= this.to; i++) times.push(i * step);
		return { step, times };
	}
}
