// How each rank's time divides. With many ranks, a bar is the busiest of a group, so that an
// outlier is never averaged away.
import { ACTIVITY_COLOURS, css } from "page/colours.js";
import { choice, el, fill, section, swatch } from "page/dom.js";
import { count, seconds, share } from "page/format.js";
import { tooltipOn } from "page/tooltip.js";

/** @import { RankTime } from "page/data" */
/** @typedef {{rank: number, wall: number, parts: number[]}} Rank */

const MOST_BARS = 64;
const MOST_LABELS = 16;
const COLOURS = [ACTIVITY_COLOURS.work, ACTIVITY_COLOURS.wait, ACTIVITY_COLOURS.mpi].map(css);

/** @param {Rank} rank */
const outsideMpi = ({ parts }) => parts[0] + parts[1];

/**
 * @param {Rank[]} group
 * @param {number} longest
 * @param {string[]} names of the parts
 * @param {string} label
 * @param {boolean} roomy enough for figures in the bar
 */
function bar(group, longest, names, label, roomy) {
	const busiest = group.reduce((a, b) => (outsideMpi(b) > outsideMpi(a) ? b : a));
	const { rank, wall, parts } = busiest;
	const segments = parts.map((part, i) =>
		el(
			"i",
			{ style: `width: ${(100 * part) / longest}%; background: ${COLOURS[i]}` },
			roomy && part > longest / 10 && seconds(part),
		),
	);
	const row = el(
		"li",
		{ "aria-label": `rank ${rank}: ${parts.map((part, i) => `${seconds(part)} ${names[i]}`)}` },
		el("span", {}, label),
		el("span", { class: "bar" }, ...segments),
	);
	/** @type {import("page/data").Details["facts"]} */
	const facts = parts.map((part, i) => [
		names[i],
		part > 0 && `${seconds(part)}, ${share(part, wall)}`,
	]);
	const among = group.length > 1 ? `, the busiest of ${count(group.length)}` : "";
	tooltipOn(row, () => ({
		title: `rank ${rank}${among}`,
		facts: [["wall time", seconds(wall)], ...facts],
	}));
	return row;
}

/** @param {RankTime[]} times */
export function ranksSection(times) {
	const names = [times[0][3] === null ? "outside MPI" : "computing", "blocked", "in MPI"];
	const ranks = times.map(([rank, wall, mpi, blocked]) => {
		const parts = [Math.max(0, wall - (mpi ?? 0) - (blocked ?? 0)), blocked ?? 0, mpi ?? 0];
		return { rank, wall, parts };
	});
	const longest = ranks.reduce((most, { wall }) => Math.max(most, wall), 0);
	if (longest === 0) return false;
	const together = Math.ceil(ranks.length / MOST_BARS);
	const bars = Math.ceil(ranks.length / together);
	const list = el("ol", { class: "rank-bars", style: `--bars: ${bars}` });

	/** @param {number} sorted */
	const show = (sorted) => {
		const order = sorted ? [...ranks].sort((a, b) => outsideMpi(b) - outsideMpi(a)) : ranks;
		const rows = Array.from({ length: bars }, (_, i) => {
			const group = order.slice(i * together, (i + 1) * together);
			const labelled = i % Math.ceil(bars / MOST_LABELS) === 0;
			return bar(
				group,
				longest,
				names,
				labelled ? `rank ${group[0].rank}` : "",
				bars <= MOST_LABELS,
			);
		});
		fill(list, ...rows);
	};
	show(0);
	const keys = names.map(
		(name, i) =>
			ranks.some(({ parts }) => parts[i] > longest / 1000) && swatch(COLOURS[i], name),
	);
	const grouping = together > 1 ? ` A bar is the busiest of ${together} ranks.` : "";
	return section(
		"ranks",
		"Time per rank",
		[choice(["By rank", "Busiest first"], show)],
		el("p", { class: "caption" }, `The full width is ${seconds(longest)}.${grouping}`),
		list,
		el("p", { class: "legend" }, ...keys),
	);
}
