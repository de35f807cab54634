// The first screen: what ran, where its time went, and what to do about it.
import { ACTIVITY_COLOURS, colourOf, css } from "page/colours.js";
import { el, notes, swatch } from "page/dom.js";
import { brief, bytes, count, counted, percent, seconds, share } from "page/format.js";
import { records } from "page/table.js";

/** @import { FrameKind, Page } from "page/data" */
/** @typedef {Record<string, any>} Figures the summary view, by name */
/** @typedef {{name: string, short: string, kind: FrameKind, share: number}} HotSpot */

const LISTED_SPOTS = 5;
const LISTED_FINDINGS = 3;

/**
 * @param {Page} page
 * @param {string} view
 */
const rowsOf = (page, view) => records(page.tables.find(({ name }) => name === view));

/**
 * The sum of a column; 0 if the page lacks some of its rows.
 * @param {Page} page
 * @param {string} view
 * @param {string} column
 */
function sumOf(page, view, column) {
	if (page.tables.find(({ name }) => name === view)?.omitted) return 0;
	return rowsOf(page, view).reduce((sum, row) => sum + row[column], 0);
}

/**
 * @param {Page} page
 * @returns {Figures}
 */
const figuresOf = (page) =>
	Object.fromEntries(rowsOf(page, "summary").map(({ name, value }) => [name, value]));

/**
 * The summary's functions, or in a run without them kinds of task, by their share of the time.
 * @param {Page} page
 * @returns {HotSpot[]}
 */
export function hotSpots(page) {
	const frames = new Map(page.flame?.frames.map((frame) => [frame.name, frame]));
	const figures = figuresOf(page);
	const taskTime = sumOf(page, "tasks", "self_s");
	const functions = Object.keys(figures)
		.filter((name) => /^top_\d+$/.test(name))
		.map((name) => [figures[name], figures[`${name}_pct`]]);
	const tasks = taskTime ? rowsOf(page, "tasks") : [];
	const shares = functions.length
		? functions
		: tasks.map((row) => [row.name, (100 * row.self_s) / taskTime]);
	return shares
		.map(([name, part]) => {
			const frame = frames.get(name);
			return { name, short: frame?.short ?? name, kind: frame?.kind ?? "code", share: part };
		})
		.sort((a, b) => b.share - a.share);
}

/** @param {string} name */
const code = (name) => el("code", { title: name }, brief(name));

/**
 * The one thing to know: a hang, or else time that is lost, or else where the time goes.
 * @param {Page} page
 * @param {Figures} figures
 * @param {HotSpot | undefined} hottest
 * @returns {import("page/dom.js").Child[]}
 */
function verdict(page, figures, hottest) {
	const suspects = rowsOf(page, "hang").filter((row) => row.verdict === "suspect");
	if (suspects.length > 0) {
		const others = suspects.length > 1 ? ` and ${counted(suspects.length - 1, "other")}` : "";
		const { rank, where } = suspects[0];
		return [
			`The job hangs on rank ${rank}${others}`,
			where && ", in ",
			where && code(where),
			".",
		];
	}
	const [finding] = rowsOf(page, "advice");
	if (finding?.seconds >= figures.wall_s / 10) {
		const sentence = finding.message.replace(/\. [A-Z].*/s, ".");
		return finding.where ? [sentence, " Seen at ", code(finding.where), "."] : [sentence];
	}
	if (figures.mpi_pct >= 10 && figures.imbalance_pct >= Math.max(10, figures.mpi_pct / 2)) {
		return [
			`The others wait for rank ${figures.slowest_rank}: it spends ` +
				`${seconds(figures.imbalance_s)} more than the mean outside MPI.`,
		];
	}
	if (figures.mpi_pct >= 40) {
		const [call] = rowsOf(page, "mpi").sort((a, b) => b.total_s - a.total_s);
		const lead = `Ranks spend ${percent(figures.mpi_pct)} of their time in MPI`;
		return call ? [`${lead}, above all in `, code(call.name), "."] : [`${lead}.`];
	}
	if (figures.omp_useful_pct <= 50) {
		return [
			`OpenMP's threads do useful work for only ${percent(figures.omp_useful_pct)} of their time.`,
		];
	}
	if (figures.blocked_pct >= 50) {
		return [`The job is blocked for ${percent(figures.blocked_pct)} of its time.`];
	}
	if (!hottest && page.flame) return ["The cost is spread thinly: no function stands out."];
	if (!hottest) return ["This run has no samples and no measured calls."];
	const what = "wall_s" in figures || page.flame?.unit === "ns" ? "time" : "cost";
	return [`${percent(hottest.share)} of the ${what} goes to `, code(hottest.short), "."];
}

/** @param {Figures} figures */
function identity(figures) {
	return [
		figures.threads > figures.ranks && counted(figures.threads, "thread"),
		figures.hosts > 1 ? counted(figures.hosts, "host") : figures.host,
		figures.date?.replace("T", " ").replace(/:\d\dZ/, " UTC"),
	].filter(Boolean);
}

/**
 * @param {Page} page
 * @param {Figures} figures
 */
function tiles(page, figures) {
	// A wait that never ended is in no sum.
	const lost = figures.state === "finished" && sumOf(page, "waits", "seconds");
	// The ranks of a script's launches each live for only a part of the job.
	const life = figures.mpi_pct ? (100 * figures.mpi_s) / figures.mpi_pct : figures.wall_s;
	/** @type {[label: string, value: number | undefined, write: (value: number) => string][]} */
	const candidates = [
		["wall time", figures.wall_s, seconds],
		["CPU time", figures.cpu_s, seconds],
		[
			"parallel efficiency",
			figures.ranks > 1 ? figures.parallel_efficiency_pct : undefined,
			percent,
		],
		["imbalance", figures.imbalance_pct, percent],
		["waiting for others", lost || undefined, (sum) => share(sum, life * figures.ranks)],
		["OpenMP: useful work", figures.omp_useful_pct, percent],
		["tasks", sumOf(page, "tasks", "calls") || undefined, count],
		["time in tasks", sumOf(page, "tasks", "self_s") || undefined, seconds],
		["peak memory", figures.peak_bytes, bytes],
	];
	const known = candidates.flatMap(([label, value, write]) =>
		value === undefined ? [] : el("div", {}, el("dt", {}, label), el("dd", {}, write(value))),
	);
	return known.length > 0 && el("dl", { class: "tiles" }, ...known);
}

/** @param {Figures} figures */
function split(figures) {
	if (figures.compute_pct === undefined) return false;
	const parts = [
		{ name: "computing", part: figures.compute_pct, colour: css(ACTIVITY_COLOURS.work) },
		{ name: "in MPI", part: figures.mpi_pct, colour: css(ACTIVITY_COLOURS.mpi) },
		{ name: "blocked", part: figures.blocked_pct, colour: css(ACTIVITY_COLOURS.wait) },
	].filter(({ part }) => part >= 0.05);
	const segments = parts.map(({ part, colour }) =>
		el("i", { style: `flex: ${part}; background: ${colour}` }),
	);
	const keys = parts.map(({ name, part, colour }) => swatch(colour, `${percent(part)} ${name}`));
	return el(
		"div",
		{ class: "split" },
		el("div", { class: "bar" }, ...segments),
		el("p", { class: "legend" }, ...keys),
	);
}

/** @param {HotSpot[]} spots */
function hotSpotList(spots) {
	const items = spots.slice(0, LISTED_SPOTS).map((spot) => {
		const width = (100 * spot.share) / spots[0].share;
		const bar = el("i", { style: `width: ${width}%; background: ${css(colourOf(spot))}` });
		const name = el("code", { title: spot.name }, brief(spot.short));
		return el(
			"li",
			{},
			name,
			el("span", { class: "bar" }, bar),
			el("b", {}, percent(spot.share)),
		);
	});
	const list = el("ol", { class: "spots" }, ...items);
	return items.length > 0 && el("div", { class: "card" }, el("h2", {}, "Hot spots"), list);
}

/**
 * @param {Page} page
 * @param {Figures} figures
 */
function adviceList(page, figures) {
	const findings = rowsOf(page, "advice");
	// Other tools' files and baselines give the checks little to go by.
	if (findings.length === 0 && !["run", "record"].includes(figures.tool)) return false;
	const items = findings.slice(0, LISTED_FINDINGS).map((finding) => {
		const cost = finding.seconds > 0 && el("b", {}, seconds(finding.seconds));
		const where = finding.where && code(finding.where);
		const head = el("p", {}, el("strong", {}, finding.kind.replaceAll("-", " ")), cost, where);
		/** @type {string[]} */
		const texts = finding.message.split("`");
		const parts = texts.map((text, i) => (i % 2 ? el("kbd", {}, text) : text));
		return el("li", {}, head, ...parts);
	});
	const more = findings.length - items.length;
	const [wait] = rowsOf(page, "waits").sort((a, b) => b.seconds - a.seconds);
	const healthy = items.length === 0 && !(wait?.seconds >= figures.wall_s / 10);
	return el(
		"div",
		{ class: "card" },
		el("h2", {}, "Advice"),
		items.length > 0 && el("ol", { class: "findings" }, ...items),
		healthy && el("p", { class: "healthy" }, "No check found a problem."),
		more > 0 && el("p", { class: "status" }, `The advice table has ${more} more.`),
		wait &&
			figures.state === "finished" &&
			el(
				"p",
				{ class: "longest-wait" },
				`The most waiting: rank ${wait.rank} waits ${seconds(wait.seconds)} ` +
					`for rank ${wait.cause_rank} (${wait.kind.replace("-", " ")}). The cause: `,
				code(wait.where),
				".",
			),
	);
}

/** @param {Page} page */
export function overviewSection(page) {
	const figures = figuresOf(page);
	const compares = !page.tables.some(({ name }) => name === "summary");
	const spots = hotSpots(page);
	const wallChange = compares && page.facts.find((fact) => fact.startsWith("wall time: "));
	const facts = [...page.facts, ...identity(figures)]
		.filter((fact) => fact !== wallChange)
		.map((fact) => el("li", {}, fact));
	const state = figures.state && el("li", { "data-state": figures.state }, figures.state);
	const headline = !compares
		? verdict(page, figures, spots[0])
		: [
				wallChange
					? wallChange.replace("w", "W").replace("->", "→").replace("+-", "±")
					: "What changed from A to B",
			];
	return el(
		"section",
		{ id: "overview", "aria-label": "Overview" },
		!page.facts[0]?.startsWith(page.title) &&
			el("p", { class: "command", title: page.title }, page.title),
		el("h1", {}, ...headline),
		el("ul", { class: compares ? "facts listed" : "facts" }, state, ...facts),
		notes(page.notes),
		!compares &&
			el(
				"div",
				{ class: "panels" },
				el("div", { class: "card" }, tiles(page, figures), split(figures)),
				hotSpotList(spots),
				adviceList(page, figures),
			),
	);
}
