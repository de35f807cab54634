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
// Equal parts of work and MPI cancel to this. Their mixture would be a brown that hides which wins.
const NEUTRAL = [226, 220, 228];

/** @param {number} value */
const clamp = (value) => Math.max(0, Math.min(1, value));

/**
 * Adds a value to one sum of the pixels from left to right, both of which may be fractions.
 * @param {Float64Array} steps
 * @param {number} sum
 * @param {number} left
 * @param {number} right
 * @param {number} value
 */
function spread(steps, sum, left, right, value) {
	const a = (left | 0) * SUMS + sum;
	const b = (right | 0) * SUMS + sum;
	const beforeLeft = value * (left - (left | 0));
	const beforeRight = value * (right - (right | 0));
	if (a === b) {
		steps[a] += beforeRight - beforeLeft;
		steps[a + SUMS] -= beforeRight - beforeLeft;
		return;
	}
	steps[a] += value - beforeLeft;
	steps[a + SUMS] += beforeLeft;
	steps[b] -= value - beforeRight;
	steps[b + SUMS] -= beforeRight;
}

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
		this.left = 0;
		this.width = 0;
	}

	/**
	 * Starts afresh, on some of the view's columns of pixels.
	 * @param {number} left
	 * @param {number} width
	 */
	begin(left, width) {
		const length = (width + 2) * SUMS;
		this.left = left;
		this.width = width;
		if (this.steps.length === length) this.steps.fill(0);
		else this.steps = new Float64Array(length);
	}

	/**
	 * @param {Track} track
	 * @param {boolean} flattened the strip holds a whole thread, and not one of its lanes
	 */
	add(track, flattened) {
		const { steps, colours, matching, view, width } = this;
		const { start, stop, density, label } = this.trace;
		const from = view.time(view.left + this.left);
		const to = view.time(view.left + this.left + width);
		const scale = 1 / view.nsPerPixel;
		const { role } = track;
		const coloured = role !== Role.ALIVE && !(flattened && role === Role.WAIT);
		const usual = role === Role.MPI && !matching ? FRONT : BACK;
		const cover = flattened ? coverOf(role) : RUNNING;

		// The sampled function says more of a moment than the regions around it.
		const vividness = flattened && role === Role.SAMPLE ? 20 : 1;

		for (let i = this.trace.seek(track, from); i < track.end && start[i] <= to; i++) {
			const left = Math.max(0, (start[i] - from) * scale);
			const right = Math.min(width, Math.max((stop[i] - from) * scale, left + 1e-6));
			if (cover >= 0) spread(steps, cover, left, right, density[i]);
			if (!coloured) continue;
			const layer = matching?.[label[i]] ? FRONT : usual;
			const weight = layer === BACK ? density[i] * vividness : density[i];
			const colour = 3 * label[i];
			spread(steps, layer, left, right, weight * colours[colour]);
			spread(steps, layer + 1, left, right, weight * colours[colour + 1]);
			spread(steps, layer + 2, left, right, weight * colours[colour + 2]);
			spread(steps, layer + 3, left, right, weight);
		}
	}

	/**
	 * Writes its columns of one line of an image.
	 * @param {ImageData} image
	 * @param {number} line
	 * @param {number} rows how many threads the strip holds; 0 for a lane
	 */
	finish(image, line, rows) {
		const { steps, sums, matching, left, width } = this;
		const { data } = image;
		const threads = rows || 1;
		// Alone in its lane, the shortest call is still to be seen.
		const faintest = matching ? 0.8 : rows ? 0 : 0.2;
		const dimmed = matching ? 0.18 : 1;
		sums.fill(0);
		for (let x = 0, out = 4 * (line * image.width + left); x < width; x++, out += 4) {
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
			const cancelled = matching ? 0 : Math.min(front, work);
			for (let part = 0; part < 3; part++) {
				const backColour =
					backWeight > 1e-6
						? sums[BACK + part] / backWeight
						: ACTIVITY_COLOURS.work[part];
				const frontColour = front && sums[FRONT + part] / frontWeight;
				const mixed =
					frontColour * (front - cancelled) +
					backColour * (work - cancelled) +
					NEUTRAL[part] * 2 * cancelled +
					ACTIVITY_COLOURS.wait[part] * idle;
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
