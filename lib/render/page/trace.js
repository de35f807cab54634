// A timeline's spans and arrows, decoded into arrays. page_timeline.c describes the encoding.

/** @import { Timeline } from "page/data" */

/** What a track holds, in the order of enum track_role. */
export const Role = { SAMPLE: 0, RUNNER: 1, NESTED: 2, WAIT: 3, MPI: 4, ALIVE: 5, PATH: 6 };

/** As enum span_flag. */
export const Flag = { BLOCK: 1, MIXED: 2, MESSAGE: 4, SUBMITTED: 8, OPEN_ENDED: 16 };

/**
 * Spans of one kind that do not overlap, in time order: those from `first` to before `end`.
 * @typedef {{role: number, depth: number, first: number, end: number}} Track
 */

/**
 * @typedef {object} Row
 * @property {string} group
 * @property {string} thread
 * @property {string} host
 * @property {Track[]} tracks
 * @property {Track[][]} lanes the tracks that are drawn, top to bottom
 * @property {Track | undefined} path its part of the critical path
 */

/** @typedef {{row: number, lane: number, span: number}} Pick one span, and where it is drawn */
/** @typedef {{from: number, to: number, sent: number, received: number, bytes: number}} Arrow */

/** @param {string} base64 */
export function numbersIn(base64) {
	const text = atob(base64);
	let at = 0;
	return () => {
		let value = 0;
		for (let scale = 1; ; scale *= 128) {
			const byte = text.charCodeAt(at++);
			value += (byte & 127) * scale;
			if (!(byte & 128)) return value;
		}
	};
}

/**
 * Samples go on top, then calls by depth, and MPI last.
 * @param {Track[]} tracks
 */
function lanesOf(tracks) {
	/** @type {Track[][]} */
	const calls = [];
	for (const track of tracks) {
		if ([Role.RUNNER, Role.NESTED, Role.WAIT].includes(track.role)) {
			(calls[track.depth] ??= []).push(track);
		}
	}
	/** @param {number} wanted */
	const having = (wanted) => tracks.filter(({ role }) => role === wanted);
	return [having(Role.SAMPLE), ...calls, having(Role.MPI)].filter((lane) => lane?.length);
}

export class Trace {
	/** @param {Timeline} timeline */
	constructor(timeline) {
		const next = numbersIn(timeline.tracks);
		const spans = next();
		this.timeline = timeline;
		this.decoded = 0;
		this.start = new Float64Array(spans);
		this.stop = new Float64Array(spans);
		/** The part of a block that its events fill. */
		this.density = new Float32Array(spans).fill(1);
		this.count = new Float64Array(spans).fill(1);
		this.label = new Uint32Array(spans);
		this.flags = new Uint8Array(spans);
		/** A message's peer, or the row that submitted a task; -1 if unknown. */
		this.other = new Int32Array(spans);
		this.tag = new Int32Array(spans);
		/** A message's bytes, or a task's time from submit to start. */
		this.amount = new Float64Array(spans);

		/** @type {Row[]} */
		this.rows = timeline.rows.map(([group, thread, host]) => {
			const tracks = Array.from({ length: next() }, () => this.decodeTrack(next));
			const path = tracks.find(({ role }) => role === Role.PATH);
			return { group, thread, host, tracks, lanes: lanesOf(tracks), path };
		});
		this.arrows = decodeArrows(timeline);
		this.hasRanks = this.rows.some((row) => row.tracks.some(({ role }) => role === Role.ALIVE));
		this.hasPath = this.rows.some((row) => row.path);
		this.hasSubmitters = this.flags.some((_, span) => this.hasSubmitter(span));
	}

	/**
	 * @param {() => number} next
	 * @returns {Track}
	 */
	decodeTrack(next) {
		const track = {
			role: next(),
			depth: next(),
			first: this.decoded,
			end: this.decoded + next(),
		};
		let time = this.timeline.origin;
		for (let i = track.first; i < track.end; i++) {
			const flags = (this.flags[i] = next());
			this.start[i] = time += next();
			this.stop[i] = time += next();
			this.label[i] = next();
			if (flags & Flag.BLOCK) {
				this.count[i] = next();
				this.density[i] = next() / (this.stop[i] - this.start[i] || 1);
			}
			if (flags & (Flag.MESSAGE | Flag.SUBMITTED)) {
				this.other[i] = next() - 1;
				this.tag[i] = next() - 1;
				this.amount[i] = next();
			}
		}
		this.decoded = track.end;
		return track;
	}

	/** @param {number} span */
	hasSubmitter(span) {
		return (this.flags[span] & Flag.SUBMITTED) !== 0 && this.other[span] >= 0;
	}

	/**
	 * The track's first span that stops at or after the time, or its end.
	 * @param {Track} track
	 * @param {number} time
	 */
	seek({ first, end }, time) {
		while (first < end) {
			const middle = (first + end) >>> 1;
			if (this.stop[middle] < time) first = middle + 1;
			else end = middle;
		}
		return first;
	}

	/**
	 * The track's span nearest to the time, and how far away it is.
	 * @param {Track} track
	 * @param {number} time
	 */
	nearest(track, time) {
		const span = this.seek(track, time);
		const ahead = span < track.end ? Math.max(0, this.start[span] - time) : Infinity;
		const behind = span > track.first ? time - this.stop[span - 1] : Infinity;
		return ahead <= behind ? { span, distance: ahead } : { span: span - 1, distance: behind };
	}

	/**
	 * The span that starts next after another, or last before it.
	 * @param {number} after a span, or -1 to begin at `otherwise`
	 * @param {number} otherwise a time
	 * @param {number} direction 1 or -1
	 * @param {boolean[] | null} matching the labels to consider, or all
	 * @returns {Pick | null}
	 */
	following(after, otherwise, direction, matching) {
		const { start } = this;
		const time = after < 0 ? otherwise - direction / 2 : start[after];
		/** @type {(span: number, than: number, thanTime: number) => boolean} */
		const isBeyond = (span, than, thanTime) =>
			direction * (start[span] - thanTime || span - than) > 0;
		let best = null;
		for (const [row, { lanes }] of this.rows.entries()) {
			for (const [lane, tracks] of lanes.entries()) {
				for (const track of tracks) {
					let span = Math.min(this.seek(track, time - direction), track.end - 1);
					for (; span >= track.first && span < track.end; span += direction) {
						if (matching?.[this.label[span]] === false) continue;
						if (!isBeyond(span, after, time)) continue;
						if (!best || !isBeyond(span, best.span, start[best.span])) {
							best = { row, lane, span };
						}
						break;
					}
				}
			}
		}
		return best;
	}
}

/**
 * @param {Timeline} timeline
 * @returns {Arrow[]}
 */
function decodeArrows(timeline) {
	const next = numbersIn(timeline.arrows);
	let sent = timeline.origin;
	return Array.from({ length: next() }, () => {
		sent += next();
		return { from: next(), to: next(), sent, received: sent + next(), bytes: next() };
	});
}
