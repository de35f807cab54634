// Above a timeline's rows: how many threads work, are in MPI and wait, and the time axis.
import { ACTIVITY_COLOURS, css } from "page/colours.js";
import { count, duration, moment } from "page/format.js";
import { numbersIn } from "page/trace.js";

/** @import { Activity, Details, Timeline } from "page/data" */
/** @import { Theme } from "page/theme.js" */
/** @import { Viewport } from "page/viewport.js" */

const CHART_HEIGHT = 56;
export const LOAD_HEIGHT = CHART_HEIGHT + 26;
const FULL_SCALE = 10000;

export class LoadChart {
	/**
	 * @param {Timeline["load"]} load
	 * @param {Viewport} view
	 * @param {boolean} hasRanks whose time outside MPI all counts as work, even if they sleep
	 */
	constructor(load, view, hasRanks) {
		const next = numbersIn(load.bins);
		this.load = load;
		this.view = view;
		/** @type {[Activity, string][]} In the order of enum activity. */
		this.activities = [
			["work", hasRanks ? "outside MPI" : "working"],
			["mpi", "in MPI"],
			["wait", "waiting"],
		];
		this.bins = next();
		/** For each activity, the sum of the bins before each, in threads. */
		this.sums = this.activities.map(() => {
			const sums = new Float64Array(this.bins + 2);
			for (let i = 0; i < this.bins; i++)
				sums[i + 1] = sums[i] + (next() * load.peak) / FULL_SCALE;
			sums[this.bins + 1] = sums[this.bins];
			return sums;
		});
	}

	/**
	 * The mean number of threads in an activity, over the pixel at x.
	 * @param {Float64Array} sums
	 * @param {number} x
	 */
	threadsAt(sums, x) {
		const { view, load } = this;
		/** @param {number} at */
		const sumUpTo = (at) => {
			const bin = Math.max(0, Math.min(this.bins, (view.time(at) - load.from) / load.step));
			const whole = Math.floor(bin);
			return sums[whole] + (sums[whole + 1] - sums[whole]) * (bin - whole);
		};
		return ((sumUpTo(x + 1) - sumUpTo(x)) * load.step) / view.nsPerPixel;
	}

	/**
	 * @param {number} x
	 * @returns {Details | null}
	 */
	describe(x) {
		const { view, load } = this;
		if (x < view.left) return null;
		/** @type {Details["facts"]} */
		const facts = this.activities.map(([, name], i) => {
			const threads = this.threadsAt(this.sums[i], x);
			return [name, threads >= 0.005 && threads.toFixed(load.peak > 100 ? 0 : 2)];
		});
		facts.push(["mean over", duration(Math.max(load.step, view.nsPerPixel))]);
		return { title: `Threads at ${moment(view.time(x), view.nsPerPixel)}`, facts };
	}

	/**
	 * @param {CanvasRenderingContext2D} pen
	 * @param {Theme} theme
	 */
	paint(pen, theme) {
		const { view, load } = this;
		pen.fillStyle = theme.well;
		pen.fillRect(view.left, 0, view.width, CHART_HEIGHT);
		const floors = new Float64Array(view.width).fill(CHART_HEIGHT);
		this.activities.forEach(([activity], i) => {
			pen.fillStyle = css(ACTIVITY_COLOURS[activity]);
			pen.globalAlpha = activity === "wait" ? 0.55 : 1;
			for (let x = 0; x < view.width; x++) {
				const height =
					(CHART_HEIGHT * this.threadsAt(this.sums[i], view.left + x)) / load.peak;
				floors[x] -= height;
				if (height > 0.01) pen.fillRect(view.left + x, floors[x], 1, height);
			}
		});
		pen.globalAlpha = 1;
		pen.fillStyle = theme.text;
		pen.fillText("Utilisation", 0, CHART_HEIGHT / 2 - 6);
		pen.fillStyle = theme.muted;
		pen.fillText("in threads", 0, CHART_HEIGHT / 2 + 8);
		pen.textAlign = "right";
		pen.fillText(count(load.peak), view.left - 8, 7);
		pen.fillText("0", view.left - 8, CHART_HEIGHT - 6);
		pen.textAlign = "left";

		const { step, times } = view.ticks();
		for (const time of times) {
			const x = Math.round(view.x(time));
			const label = moment(time, step);
			pen.fillRect(x, CHART_HEIGHT, 1, 16);
			if (x + 4 + pen.measureText(label).width > view.left + view.width) continue;
			pen.fillText(label, x + 4, CHART_HEIGHT + 12);
		}
	}
}
