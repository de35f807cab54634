// Turns any number of spans into one line of pixels. Each pixel takes the colours of all that falls
// in it, in proportion, so that zooming out hides nothing and panning does not flicker.
import { ACTIVITY_COLOURS, colourOf } from "page/colours.js";
import { Role } from "page/trace.js";

/** @import { Trace, Track } from "page/trace.js" */
/** @import { Viewport } from "page/viewport.js" */

// A pixel's sums. BACK and FRONT are each red, green, blue and their weight. The front holds what
// must stand out: MPI, or what a search matched.
const BACK = 0;
const FRONT = 4;
const WAITING = 8;
const RUNNING = 9;
const SAMPLED = 10;
const SUMS = 11;

const NOTHING = 1e-9;

/** @param {number} value */
const clamp = (value) => Math.max(0, Math.min(1, value));

export class Strip {
	/**
	 * @param {Trace} trace
	 * @param {Viewport} view
	 */
	constructor(trace, view) {
		this.trace = trace;
		this.view = view;
		this.colours = Float64Array.from(trace.timeline.labels.flatMap(colourOf));
		/** @type {boolean[] | null} By label, during a search. */
		this.matching = null;
		/** Each pixel's sums less those to its left, so that a wide span costs no more. */
		this.steps = new Float64Array(0);
		this.sums = new Float64Array(SUMS);
	}

	clear() {
		const length = (this.view.width + 2) * SUMS;
		if (this.steps.length === length) this.steps.fill(0);
		else this.steps = new Float64Array(length);
	}

	/**
	 * @param {Track} track
	 * @param {boolean} flattened the strip holds a whole thread, and not one of its lanes
	 */
	add(track, flattened) {
		const { steps, colours, matching } = this;
		const { start, stop, density, label } = this.trace;
		const { from, to, width } = this.view;
		const scale = width / (to - from);
		const { role } = track;
		const coloured = role !== Role.ALIVE && !(flattened && role === Role.WAIT);
		const usual = role === Role.MPI && !matching ? FRONT : BACK;
		const cover = flattened ? coverOf(role) : RUNNING;

		for (let i = this.trace.seek(track, from); i < track.end && start[i] <= to; i++) {
			const left = Math.max(0, (start[i] - from) * scale);
			const right = Math.min(width, Math.max((stop[i] - from) * scale, left + 1e-6));
			const leftPixel = left | 0;
			const rightPixel = right | 0;
			const weight = density[i];
			const a = leftPixel * SUMS;
			const b = rightPixel * SUMS;
			const afterA = weight * (left - leftPixel);
			const afterB = weight * (right - rightPixel);
			const first = coloured ? 0 : 4;
			const last = cover < 0 ? 3 : 4;
			const layer = matching?.[label[i]] ? FRONT : usual;
			for (let part = first; part <= last; part++) {
				const sum = part === 4 ? cover : layer + part;
				const value = part < 3 ? colours[3 * label[i] + part] : 1;
				if (a === b) {
					steps[a + sum] += value * (afterB - afterA);
					steps[a + SUMS + sum] -= value * (afterB - afterA);
					continue;
				}
				steps[a + sum] += value * (weight - afterA);
				steps[a + SUMS + sum] += value * afterA;
				steps[b + sum] -= value * (weight - afterB);
				steps[b + SUMS + sum] -= value * afterB;
			}
		}
	}

	/**
	 * Writes one line of an image.
	 * @param {ImageData} image
	 * @param {number} line
	 * @param {number} rows how many threads the strip holds; 0 for a lane
	 */
	finish({ data, width }, line, rows) {
		const { steps, sums, matching } = this;
		const threads = rows || 1;
		// Alone in its lane, the shortest call is still to be seen.
		const faintest = matching ? 0.8 : rows ? 0 : 0.12;
		const dimmed = matching ? 0.18 : 1;
		sums.fill(0);
		for (let x = 0, out = 4 * line * width; x < width; x++, out += 4) {
			for (let sum = 0; sum < SUMS; sum++) sums[sum] += steps[x * SUMS + sum];
			const frontWeight = sums[FRONT + 3];
			const backWeight = sums[BACK + 3];
			const front =
				frontWeight > NOTHING ? Math.max(faintest, clamp(frontWeight / threads)) : 0;
			const waits = sums[WAITING] / threads;
			let work = Math.max(sums[RUNNING], sums[SAMPLED]) / threads - waits;
			if (!rows && !matching && backWeight > NOTHING) work = Math.max(work, faintest);
			work = clamp(Math.min(work - (rows ? 0 : front), 1 - front));
			const idle = clamp(Math.min(waits, 1 - front - work)) * 0.55 * dimmed;
			work *= dimmed;
			const alpha = front + work + idle;
			data[out + 3] = 255 * alpha;
			if (alpha <= NOTHING) continue;
			for (let part = 0; part < 3; part++) {
				const backColour =
					backWeight > 1e-6
						? sums[BACK + part] / backWeight
						: ACTIVITY_COLOURS.work[part];
				const frontColour = front && sums[FRONT + part] / frontWeight;
				const mixed =
					frontColour * front + backColour * work + ACTIVITY_COLOURS.wait[part] * idle;
				data[out + part] = mixed / alpha;
			}
		}
	}
}

/**
 * The sum in which a track of a whole thread counts, or -1. Each wait suspends one runner.
 * @param {number} role
 */
function coverOf(role) {
	if (role === Role.RUNNER || role === Role.ALIVE) return RUNNING;
	if (role === Role.SAMPLE) return SAMPLED;
	return role === Role.WAIT ? WAITING : -1;
}
