// The timeline: puts its parts together, and tells what is under the pointer.
import { Surface } from "page/canvas.js";
import { ACTIVITY_COLOURS, colourOf, css } from "page/colours.js";
import { button, choice, el, hints, notes, onKeys, searchBox, section } from "page/dom.js";
import { swatch, toggle } from "page/dom.js";
import { bytes, count, counted, duration, moment } from "page/format.js";
import { onDrag, onNavigationKeys, onWheel, ZOOM_STEP } from "page/gestures.js";
import { LinkPainter } from "page/links.js";
import { LOAD_HEIGHT, LoadChart } from "page/load.js";
import { RowPainter } from "page/rows.js";
import { hideTooltip, showTooltip, tooltipOn } from "page/tooltip.js";
import { Flag, Role, Trace } from "page/trace.js";
import { Mode, Viewport } from "page/viewport.js";

/** @import { Details, Timeline } from "page/data" */
/** @import { Pick } from "page/trace.js" */

const REACH_PIXELS = 3;

class TimelineView {
	/** @param {Timeline} timeline */
	constructor(timeline) {
		const trace = (this.trace = new Trace(timeline));
		const view = (this.view = new Viewport(trace));
		this.rows = new RowPainter(trace, view);
		this.links = new LinkPainter(trace, view);
		this.load = new LoadChart(timeline.load, view, trace.hasRanks);
		this.shows = { arrows: true, path: true };
		/** @type {Pick | null} */
		this.pick = null;
		/** @type {number[] | null} The pixels being swept out to zoom in on. */
		this.sweep = null;
		this.longestName = trace.rows.reduce(
			(most, { group, thread }) => Math.max(most, group.length + thread.length),
			0,
		);

		this.status = el("span", { class: "status" });
		this.modes = choice(
			["Calls", "Threads", "Fit all"],
			(mode) => this.setMode(mode),
			view.mode,
		);
		this.head = new Surface("Utilisation over time", (pen) => this.paintHead(pen));
		this.body = new Surface("Timeline, a row for each thread", (pen) => this.paintBody(pen));
		this.head.canvas.tabIndex = -1;
		this.head.canvas.className = "utilisation";
		this.head.setHeight(LOAD_HEIGHT);
		this.spacer = el("div", {}, this.body.canvas);
		this.scroller = el("div", { class: "rows", tabindex: -1 }, this.spacer);
		this.setMode(view.mode);
		this.listenToHead();
		this.listenToBody();
	}

	changed = () => {
		this.body.repaint();
		this.head.repaint();
	};

	/** @param {number} mode */
	setMode(mode) {
		const { view } = this;
		const row = view.rowAt(0);
		view.setMode(mode);
		this.spacer.style.height = `${view.fullHeight}px`;
		this.scroller.style.height = `${view.height}px`;
		this.body.setHeight(view.height);
		this.scrollTo(view.tops[row]);
	}

	/** @param {number} y */
	scrollTo(y) {
		this.scroller.scrollTop = y;
		this.view.scroll = Math.round(this.scroller.scrollTop);
		this.changed();
	}

	listenToHead() {
		const { view } = this;
		const { canvas } = this.head;
		tooltipOn(canvas, ({ offsetX }) => (this.sweep ? null : this.load.describe(offsetX)));
		onWheel(canvas, view, this.changed);
		onDrag(
			canvas,
			({ offsetX }, startX) => {
				this.sweep = [Math.min(startX, offsetX), Math.max(startX, offsetX)];
				this.changed();
			},
			() => {
				const [left, right] = this.sweep ?? [0, 0];
				if (right - left > REACH_PIXELS) view.show(view.time(left), view.time(right));
				this.sweep = null;
				this.changed();
			},
		);
	}

	listenToBody() {
		const { view, scroller } = this;
		const { canvas } = this.body;
		const moved = () => {
			hideTooltip();
			this.changed();
		};
		scroller.addEventListener("scroll", () => this.scrollTo(scroller.scrollTop));
		onWheel(canvas, view, moved);
		onNavigationKeys(canvas, scroller, view, moved);
		onKeys(canvas, { n: () => this.step(1), p: () => this.step(-1) });
		onDrag(canvas, (_event, _startX, [across, down]) => {
			view.pan(-across);
			this.scrollTo(scroller.scrollTop - down);
		});
		tooltipOn(canvas, (event) => {
			this.choose(event.buttons ? null : this.pickAt(event));
			return event.offsetX < view.left ? this.describeRow(event) : this.describe(this.pick);
		});
		canvas.addEventListener("pointerleave", () => this.choose(null));
		canvas.addEventListener("dblclick", (event) => this.openAt(event));
	}

	/** @param {Pick | null} pick */
	choose(pick) {
		if (pick?.span !== this.pick?.span) this.body.repaint();
		this.pick = pick;
	}

	/**
	 * Shows a thin row's calls, or zooms in on a span.
	 * @param {MouseEvent} event
	 */
	openAt(event) {
		const { view, trace } = this;
		const row = view.rowAt(event.offsetY);
		const pick = this.pickAt(event);
		if (view.mode !== Mode.CALLS) {
			this.modes.querySelector("button")?.click();
			this.scrollTo(view.tops[row]);
		} else if (pick) {
			const margin = (trace.stop[pick.span] - trace.start[pick.span]) / 4;
			view.show(trace.start[pick.span] - margin, trace.stop[pick.span] + margin);
			this.changed();
		}
	}

	/**
	 * The span under the pointer; where a row is flattened, the innermost.
	 * @param {MouseEvent} event
	 * @returns {Pick | null}
	 */
	pickAt({ offsetX, offsetY }) {
		const { view, trace } = this;
		if (offsetX < view.left) return null;
		const row = view.rowAt(offsetY);
		const pointedLane = Math.floor((offsetY - view.top(row)) / view.laneHeight);
		let least = REACH_PIXELS * view.nsPerPixel;
		let pick = null;
		for (const [lane, tracks] of trace.rows[row].lanes.entries()) {
			if (view.mode === Mode.CALLS && lane !== pointedLane) continue;
			for (const track of tracks) {
				const { span, distance } = trace.nearest(track, view.time(offsetX));
				if (distance > least) continue;
				least = distance;
				pick = { row, lane, span };
			}
		}
		return pick;
	}

	/**
	 * Goes to the next or previous span in time, among those that the search matches.
	 * @param {number} direction
	 */
	step(direction) {
		const { view, trace } = this;
		const pick = trace.following(
			this.pick?.span ?? -1,
			direction > 0 ? view.from : view.to,
			direction,
			this.rows.strip.matching,
		);
		if (!pick) return;
		const start = trace.start[pick.span];
		if (start < view.from || start > view.to)
			view.pan(view.x(start) - view.left - view.width / 3);
		const y = view.middle(pick.row, pick.lane);
		if (y < 0 || y > view.height) this.scrollTo(view.scroll + y - view.height / 2);
		this.pick = pick;
		this.changed();
		const at = this.body.onScreen(view.x(start), view.middle(pick.row, pick.lane));
		showTooltip(at, this.describe(pick));
	}

	/** @param {import("page/dom.js").Matcher | null} matches */
	search(matches) {
		const { labels } = this.trace.timeline;
		this.rows.strip.matching = matches && labels.map(({ name }) => matches(name));
		this.pick = null;
		this.changed();
	}

	/** @param {number} row */
	rowName(row) {
		const { group, thread } = this.trace.rows[row];
		return thread ? `${group}, ${thread}` : group;
	}

	/**
	 * @param {MouseEvent} event
	 * @returns {Details}
	 */
	describeRow({ offsetY }) {
		const row = this.view.rowAt(offsetY);
		return { title: this.rowName(row), facts: [["host", this.trace.rows[row].host]] };
	}

	/**
	 * @param {Pick | null} pick
	 * @returns {Details | null}
	 */
	describe(pick) {
		if (!pick) return null;
		const { trace } = this;
		const { row, lane, span } = pick;
		const label = trace.timeline.labels[trace.label[span]];
		const flags = trace.flags[span];
		const length = trace.stop[span] - trace.start[span];
		const sampled = trace.rows[row].lanes[lane][0].role === Role.SAMPLE;
		const joined = flags & Flag.BLOCK && !sampled;
		const other = trace.other[span];
		/** @type {Details["facts"]} */
		const facts = [
			["on", this.rowName(row)],
			["start", moment(trace.start[span], Math.min(length / 10, this.view.nsPerPixel) || 1)],
			["duration", duration(length) + (flags & Flag.OPEN_ENDED ? " or more" : "")],
			["at", !(flags & Flag.MIXED) && label.site],
			["samples", sampled && count(trace.count[span])],
		];
		if (joined) {
			const filled = duration(length * trace.density[span]);
			facts.push(["joins", `${counted(trace.count[span], "event")}, ${filled} in all`]);
		}
		if (flags & Flag.MESSAGE) {
			facts.push(
				["peer", other >= 0 && `rank ${other}`],
				["tag", trace.tag[span] >= 0 && String(trace.tag[span])],
				["size", bytes(trace.amount[span])],
			);
		}
		if (flags & Flag.SUBMITTED) {
			const by = other >= 0 ? ` by ${this.rowName(other)}` : "";
			facts.push(["submitted", `${duration(trace.amount[span])} earlier${by}`]);
		}
		const title = flags & Flag.MIXED ? `${label.name} and others` : label.name;
		return { title, colour: css(colourOf(label)), facts };
	}

	/** Both canvases take their time axis from the rows, which a scroll bar may narrow. */
	measure() {
		const { view } = this;
		const width = this.body.canvas.clientWidth;
		view.left = Math.round(Math.min(Math.max(116, 7 * this.longestName + 24), 200, width / 3));
		view.width = Math.max(1, width - view.left);
	}

	/** @param {CanvasRenderingContext2D} pen */
	paintHead(pen) {
		this.measure();
		this.load.paint(pen, this.head.theme);
		this.paintSweep(pen, LOAD_HEIGHT);
	}

	/** @param {CanvasRenderingContext2D} pen */
	paintBody(pen) {
		const { view, links } = this;
		const { theme } = this.body;
		this.measure();
		this.rows.paintNames(pen, theme);
		pen.beginPath();
		pen.rect(view.left, 0, view.width, view.height);
		pen.clip();
		this.rows.paintSpans(pen, theme);
		if (this.shows.path) links.paintPath(pen, theme);
		const arrows = this.shows.arrows ? links.paintArrows(pen, theme) : 0;
		if (this.pick) links.paintPick(pen, theme, this.pick);
		this.paintSweep(pen, view.height);

		const step = (view.to - view.from) / 100;
		const range = `${moment(view.from, step)} to ${moment(view.to, step)}`;
		const drawn = arrows < 0 ? "zoom in for arrows" : arrows > 0 && counted(arrows, "arrow");
		const none = this.rows.strip.matching?.includes(true) === false && "nothing matches";
		const together = view.rowsPerLine > 1 && `${view.rowsPerLine} threads to a line`;
		this.status.textContent = [range, together, drawn, none].filter(Boolean).join(" · ");
	}

	/**
	 * @param {CanvasRenderingContext2D} pen
	 * @param {number} height
	 */
	paintSweep(pen, height) {
		if (!this.sweep) return;
		pen.globalAlpha = 0.25;
		pen.fillStyle = this.head.theme.text;
		pen.fillRect(this.sweep[0], 0, this.sweep[1] - this.sweep[0], height);
	}
}

/**
 * Says how much of the recording the page holds.
 * @param {Trace} trace
 */
function completeness({ timeline, arrows }) {
	const { events, grain, messages } = timeline;
	const spans = grain
		? `Not all ${count(events)} events are shown apart: short ones are joined into notched ` +
			`blocks of up to ${duration(grain)}. To see each, export a part with --from and --to.`
		: `${counted(events, "event")}.`;
	const thinned = ` Arrows are drawn for ${count(arrows.length)} of ${count(messages)} messages.`;
	return spans + (arrows.length < messages ? thinned : "");
}

/** @param {Timeline} timeline */
export function timelineSection(timeline) {
	const shown = new TimelineView(timeline);
	const { trace, view } = shown;
	/** @param {string} label @param {keyof typeof shown.shows} layer */
	const layerToggle = (label, layer) =>
		toggle(label, true, (on) => {
			shown.shows[layer] = on;
			shown.changed();
		});
	/** @param {() => void} move */
	const moving = (move) => () => {
		move();
		shown.changed();
	};
	const search = searchBox("Search events", (matches) => shown.search(matches));
	onKeys(search, { Enter: () => shown.step(1) });
	const tools = [
		shown.status,
		el(
			"div",
			{ class: "choice" },
			button(
				"−",
				moving(() => view.zoom(1 / ZOOM_STEP)),
				"Zoom out",
			),
			button(
				"+",
				moving(() => view.zoom(ZOOM_STEP)),
				"Zoom in",
			),
			button(
				"All",
				moving(() => view.showAll()),
				"Show the whole run",
			),
		),
		shown.modes,
		(trace.arrows.length > 0 || trace.hasSubmitters) && layerToggle("Arrows", "arrows"),
		trace.hasPath && layerToggle("Critical path", "path"),
		search,
	];
	const legend = el(
		"p",
		{ class: "legend" },
		...shown.load.activities.map(
			([activity, name], i) =>
				shown.load.sums[i].at(-1) !== 0 && swatch(css(ACTIVITY_COLOURS[activity]), name),
		),
		trace.hasPath && swatch("var(--path)", "critical path"),
		el("span", { class: "completeness" }, completeness(trace)),
	);
	const keys = hints([
		["Ctrl + wheel", "zoom"],
		["drag", "pan"],
		["drag the top chart", "choose a range"],
		["double click", "open"],
		["W A S D", "zoom and pan"],
		["N P", "next and previous event"],
		["Esc", "show all"],
	]);
	const parts = [legend, shown.head.canvas, shown.scroller, keys, notes(timeline.notes)];
	return section("timeline", "Timeline", tools, ...parts);
}
