// Paints a timeline's rows: their spans, and their names at the left.
import { fitted, labelBox } from "page/canvas.js";
import { el } from "page/dom.js";
import { Strip } from "page/strip.js";
import { Flag, Role } from "page/trace.js";
import { Mode } from "page/viewport.js";

/** @import { Theme } from "page/theme.js" */
/** @import { Trace, Track } from "page/trace.js" */
/** @import { Viewport } from "page/viewport.js" */

/**
 * A band of the picture that one line of pixels fills: a lane, a thread, or several threads.
 * @typedef {{y: number, height: number, tracks: Track[], rows: number}} Band
 */

const NAME_HEIGHT = 15;

export class RowPainter {
	/**
	 * @param {Trace} trace
	 * @param {Viewport} view
	 */
	constructor(trace, view) {
		this.trace = trace;
		this.view = view;
		this.strip = new Strip(trace, view);
		this.lines = el("canvas");
		/** What `lines` holds. */
		this.held = {
			image: new ImageData(1, 1),
			from: 0,
			to: 0,
			setting: /** @type {unknown[]} */ ([]),
		};
	}

	/**
	 * @param {CanvasRenderingContext2D} pen
	 * @param {Theme} theme
	 */
	paintSpans(pen, theme) {
		const { view, lines } = this;
		const bands = view.mode === Mode.CALLS ? this.laneBands() : this.threadBands();
		if (bands.length === 0) return;
		this.updateLines(bands);

		pen.imageSmoothingEnabled = false;
		pen.fillStyle = theme.well;
		bands.forEach(({ y, height }, line) => {
			pen.fillRect(view.left, y, view.width, height);
			pen.drawImage(lines, 0, line, view.width, 1, view.left, y, view.width, height);
		});
		for (const { y, tracks, rows } of bands) {
			if (rows === 0) for (const track of tracks) this.paintLabels(pen, theme, track, y);
		}
	}

	/**
	 * Gives each band its line of pixels. After a pan, only those that came into view are new.
	 * @param {Band[]} bands
	 */
	updateLines(bands) {
		const { view, strip, lines, held } = this;
		const { width, nsPerPixel } = view;
		const setting = [width, view.mode, view.scroll, strip.matching];
		const shift = Math.round((view.from - held.from) / nsPerPixel);
		const from = held.from + shift * nsPerPixel;
		const to = held.to + shift * nsPerPixel;
		const onlyPanned =
			setting.every((value, i) => value === held.setting[i]) &&
			Math.abs(view.from - from) + Math.abs(view.to - to) < nsPerPixel / 100;
		if (onlyPanned) Object.assign(held, { from, to });
		else
			Object.assign(held, {
				image: new ImageData(width, bands.length),
				from: view.from,
				to: view.to,
				setting,
			});

		const { image } = held;
		const fresh = onlyPanned ? Math.min(Math.abs(shift), width) : width;
		if (fresh === 0) return;
		if (shift > 0) image.data.copyWithin(0, 4 * fresh);
		else image.data.copyWithin(4 * fresh, 0);
		bands.forEach(({ tracks, rows }, line) => {
			strip.begin(shift > 0 ? width - fresh : 0, fresh);
			for (const track of tracks) strip.add(track, rows > 0);
			strip.finish(image, line, rows);
		});
		Object.assign(lines, { width, height: image.height });
		lines.getContext("2d")?.putImageData(image, 0, 0);
	}

	/** @returns {Band[]} */
	laneBands() {
		const { view, trace } = this;
		const [first, last] = view.visibleRows();
		return trace.rows
			.slice(first, last + 1)
			.flatMap(({ lanes }, i) =>
				lanes.map((tracks, lane) => {
					const y = view.top(first + i) + lane * view.laneHeight;
					return { y, height: view.laneHeight - 1, tracks, rows: 0 };
				}),
			)
			.filter(({ y }) => y > -view.laneHeight && y < view.height);
	}

	threadBands() {
		const { view, trace } = this;
		const [first, last] = view.visibleRows();
		const rowHeight = view.rowHeight(0);
		const together = view.rowsPerLine;
		const gap = rowHeight > 12 ? 3 : rowHeight > 5 ? 1 : 0;
		/** @type {Band[]} */
		const bands = [];
		for (let row = first; row <= last; row += together) {
			const rows = trace.rows.slice(row, row + together);
			const y = Math.round(view.top(row));
			const height = Math.round(view.top(row + rows.length)) - y - gap;
			const tracks = rows.flatMap((each) =>
				each.tracks.filter(({ role }) => role !== Role.PATH),
			);
			bands.push({ y, height, tracks, rows: rows.length });
		}
		return bands;
	}

	/**
	 * Parts and names the spans that are wide enough. Blocks of joined events are hatched.
	 * @param {CanvasRenderingContext2D} pen
	 * @param {Theme} theme
	 * @param {Track} track
	 * @param {number} y
	 */
	paintLabels(pen, theme, track, y) {
		const { view, trace } = this;
		const { start, stop } = trace;
		const narrowest = 8 * view.nsPerPixel;
		for (let i = trace.seek(track, view.from); i < track.end && start[i] <= view.to; i++) {
			if (stop[i] - start[i] < narrowest) continue;
			const x = Math.max(view.left, view.x(start[i]));
			const right = Math.min(view.left + view.width + 1, view.x(stop[i]));
			const joined = trace.flags[i] & Flag.BLOCK && track.role !== Role.SAMPLE;
			pen.fillStyle = theme.card;
			pen.fillRect(Math.round(right) - 1, y, 1, view.laneHeight - 1);
			if (joined) {
				for (let notch = x + 2; notch < right; notch += 5) pen.fillRect(notch, y, 2, 3);
			}
			const { short } = trace.timeline.labels[trace.label[i]];
			const mixed = trace.flags[i] & Flag.MIXED;
			const text = mixed
				? `${short} and others`
				: joined
					? `${short} ×${trace.count[i]}`
					: short;
			const faint = trace.density[i] < 0.6 || this.strip.matching?.[trace.label[i]] === false;
			labelBox(
				pen,
				text,
				x,
				y + view.laneHeight / 2 - 0.5,
				right - x,
				faint ? theme.text : undefined,
			);
		}
	}

	/**
	 * Names as many rows as have room, a process at its first thread.
	 * @param {CanvasRenderingContext2D} pen
	 * @param {Theme} theme
	 */
	paintNames(pen, theme) {
		const { view, trace } = this;
		const [first, last] = view.visibleRows();
		const needed = Math.ceil(NAME_HEIGHT / view.rowHeight(first));
		const every = needed > 1 ? 10 ** Math.floor(Math.log10(2 * needed)) : 1;
		const stride = needed > 1 ? Math.ceil((2 * needed) / every) * every : 1;
		let named = "";
		for (let row = first; row <= last; row += stride) {
			const { group, thread } = trace.rows[row];
			const bottom = view.top(row + 1) - NAME_HEIGHT;
			const y =
				Math.max(view.top(row), Math.min(0, bottom)) +
				Math.min(view.laneHeight, Math.max(NAME_HEIGHT, view.rowHeight(row))) / 2;
			const groupText = fitted(pen, group, thread ? view.left * 0.6 : view.left - 8);
			pen.fillStyle = theme.text;
			pen.textAlign = "left";
			if (group !== named) pen.fillText(groupText, 0, y);
			pen.fillStyle = theme.muted;
			pen.textAlign = "right";
			const room = view.left - 16 - pen.measureText(groupText).width;
			pen.fillText(fitted(pen, thread, room), view.left - 8, y);
			if (!thread && view.mode === Mode.CALLS) this.paintLaneNames(pen, row, room);
			named = group;
		}
		pen.textAlign = "left";
	}

	/**
	 * @param {CanvasRenderingContext2D} pen
	 * @param {number} row
	 * @param {number} room beside the row's own name
	 */
	paintLaneNames(pen, row, room) {
		const { view, trace } = this;
		trace.rows[row].lanes.forEach(([{ role }], lane) => {
			const name = role === Role.SAMPLE ? "samples" : role === Role.MPI ? "MPI" : "";
			if (lane === 0 && pen.measureText(name).width > room) return;
			pen.fillText(name, view.left - 8, view.middle(row, lane));
		});
	}
}
