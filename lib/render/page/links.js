// Paints what joins a timeline's rows: messages, tasks' ways from submit to start, the critical path.
import { Flag } from "page/trace.js";
import { Mode } from "page/viewport.js";

/** @import { Theme } from "page/theme.js" */
/** @import { Arrow, Pick, Trace } from "page/trace.js" */
/** @import { Viewport } from "page/viewport.js" */

/** @typedef {[x0: number, y0: number, x1: number, y1: number]} Line */

// More arrows than these would hide the spans, and tell nothing.
const MOST_ARROWS = 300;
const MOST_HANDOVERS = 150;

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Line[]} lines
 */
function strokeArrows(pen, lines) {
	// As one path, so that a burst of messages is no darker than one.
	pen.beginPath();
	for (const [x0, y0, x1, y1] of lines) {
		const angle = Math.atan2(y1 - y0, x1 - x0);
		pen.moveTo(x0, y0);
		pen.lineTo(x1, y1);
		for (const barb of [-0.45, 0.45]) {
			pen.moveTo(x1 - 6 * Math.cos(angle + barb), y1 - 6 * Math.sin(angle + barb));
			pen.lineTo(x1, y1);
		}
	}
	pen.stroke();
}

export class LinkPainter {
	/**
	 * @param {Trace} trace
	 * @param {Viewport} view
	 */
	constructor(trace, view) {
		this.trace = trace;
		this.view = view;
	}

	/**
	 * @param {Arrow} arrow
	 * @returns {Line}
	 */
	messageLine({ from, to, sent, received }) {
		const { view } = this;
		return [view.x(sent), view.middle(from, -1), view.x(received), view.middle(to, -1)];
	}

	/**
	 * @param {Pick} pick
	 * @returns {Line}
	 */
	submitLine({ row, lane, span }) {
		const { view, trace } = this;
		const y = view.middle(row, lane);
		const submitter = trace.other[span];
		const x = view.x(trace.start[span] - trace.amount[span]);
		return [x, submitter < 0 ? y : view.middle(submitter, 0), view.x(trace.start[span]), y];
	}

	/**
	 * The messages that the span sent or received.
	 * @param {Pick} pick
	 */
	messagesOf({ row, lane, span }) {
		const { trace } = this;
		if (lane !== trace.rows[row].lanes.length - 1 || trace.flags[span] & Flag.BLOCK) return [];
		return trace.arrows.filter(
			({ from, to, sent, received }) =>
				(from === row && sent === trace.start[span]) ||
				(to === row && received === trace.stop[span]),
		);
	}

	/** The arrows in view, or somewhat more than MOST_ARROWS of them. */
	visibleLines() {
		const { view, trace } = this;
		const [first, last] = view.visibleRows();
		/** @type {Line[]} */
		const lines = [];
		/** @param {number} row */
		const shown = (row) => row >= first && row <= last;
		for (const arrow of trace.arrows) {
			if (arrow.sent > view.to || lines.length > MOST_ARROWS) break;
			if (arrow.received >= view.from && (shown(arrow.from) || shown(arrow.to))) {
				lines.push(this.messageLine(arrow));
			}
		}
		for (let row = first; trace.hasSubmitters && row <= last; row++) {
			trace.rows[row].lanes.forEach((tracks, lane) => {
				for (const track of tracks) {
					const end = trace.seek(track, view.to);
					for (let span = trace.seek(track, view.from); span <= end; span++) {
						if (span === track.end || lines.length > MOST_ARROWS) break;
						if (trace.hasSubmitter(span) && trace.start[span] <= view.to) {
							lines.push(this.submitLine({ row, lane, span }));
						}
					}
				}
			});
		}
		return lines;
	}

	/**
	 * Returns how many it drew, or -1 if there are too many to draw.
	 * @param {CanvasRenderingContext2D} pen
	 * @param {Theme} theme
	 */
	paintArrows(pen, theme) {
		const lines = this.visibleLines();
		if (lines.length > MOST_ARROWS) return -1;
		pen.strokeStyle = pen.fillStyle = theme.text;
		pen.globalAlpha = lines.length > MOST_ARROWS / 3 ? 0.5 : 0.7;
		strokeArrows(pen, lines);
		pen.globalAlpha = 1;
		return lines.length;
	}

	/**
	 * Outlines a span, and draws its own arrows.
	 * @param {CanvasRenderingContext2D} pen
	 * @param {Theme} theme
	 * @param {Pick} pick
	 */
	paintPick(pen, theme, pick) {
		const { view, trace } = this;
		const { row, lane, span } = pick;
		const lines = this.messagesOf(pick).map((arrow) => this.messageLine(arrow));
		if (trace.flags[span] & Flag.SUBMITTED) lines.push(this.submitLine(pick));
		const x = Math.max(view.left - 2, view.x(trace.start[span]));
		const right = Math.min(view.left + view.width + 2, view.x(trace.stop[span]));
		const height = view.mode === Mode.CALLS ? view.laneHeight - 2 : view.rowHeight(row);
		pen.strokeStyle = pen.fillStyle = theme.text;
		pen.lineWidth = 1.5;
		pen.strokeRect(x, view.middle(row, lane) - height / 2 - 0.5, right - x, height);
		strokeArrows(pen, lines);
		pen.lineWidth = 1;
	}

	/** @param {number} row */
	pathY(row) {
		const { view } = this;
		return view.top(row + 1) - (view.mode === Mode.CALLS ? view.rowGap - 3 : 2);
	}

	/**
	 * A line under whichever row holds the path, joined up where the handovers can be told apart.
	 * @param {CanvasRenderingContext2D} pen
	 * @param {Theme} theme
	 */
	paintPath(pen, theme) {
		const { view, trace } = this;
		const stretches = [];
		pen.fillStyle = pen.strokeStyle = theme.path;
		for (const [row, { path }] of trace.rows.entries()) {
			if (!path) continue;
			const y = this.pathY(row);
			let painted = -Infinity;
			for (
				let i = trace.seek(path, view.from);
				i < path.end && trace.start[i] <= view.to;
				i++
			) {
				const x = Math.max(view.left, view.x(trace.start[i]));
				const right = Math.min(view.left + view.width, view.x(trace.stop[i]));
				if (stretches.length <= MOST_HANDOVERS) stretches.push({ x, right, y, i });
				// Gather stretches narrower than a pixel, or there could be 100,000 to fill.
				painted = Math.max(painted, 0) + (right - x) * trace.density[i];
				if (painted < 0.5) continue;
				pen.globalAlpha = Math.min(1, painted / Math.max(right - x, 1e-9));
				pen.fillRect(
					Math.min(x, right - painted),
					y - 1.5,
					Math.max(right - x, painted),
					3,
				);
				painted = 0;
			}
		}
		pen.globalAlpha = 1;
		if (stretches.length > MOST_HANDOVERS) return;
		if (stretches.some(({ i }) => trace.flags[i] & Flag.BLOCK)) return;
		stretches.sort((a, b) => trace.start[a.i] - trace.start[b.i]);
		pen.beginPath();
		for (const { x, right, y } of stretches) {
			pen.lineTo(x, y);
			pen.lineTo(right, y);
		}
		pen.stroke();
	}
}
