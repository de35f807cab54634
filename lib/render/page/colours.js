// One colour for each function, the same all over the page: cool for work, warm for MPI, and grey
// for waiting. All are light enough for dark labels, on either theme.

/** @typedef {[red: number, green: number, blue: number]} Rgb */

export const LABEL_COLOUR = "#101622";

/** @type {Record<import("page/data").Activity, Rgb>} */
export const ACTIVITY_COLOURS = {
	work: [96, 165, 245],
	mpi: [247, 134, 94],
	wait: [168, 174, 188],
};

/** @type {Rgb[]} The costliest functions get these, which are easy to tell apart. */
const FOREMOST = [
	ACTIVITY_COLOURS.work,
	[72, 201, 176],
	[170, 146, 244],
	[150, 206, 104],
	[108, 212, 238],
	[206, 160, 232],
];

/** @type {Map<string, Rgb>} */
const assigned = new Map();

/** @param {string[]} names costliest first */
export function assignColours(names) {
	[...new Set(names)]
		.slice(0, FOREMOST.length)
		.forEach((name, index) => assigned.set(name, FOREMOST[index]));
}

/**
 * @param {Rgb} from
 * @param {Rgb} to
 * @param {number} fraction
 */
export const blend = (from, to, fraction) =>
	/** @type {Rgb} */ (from.map((value, i) => Math.round(value + (to[i] - value) * fraction)));

/**
 * Two fractions that depend only on the name.
 * @param {string} name
 */
function scatter(name) {
	let hash = 0x811c9dc5;
	for (let i = 0; i < name.length; i++) hash = Math.imul(hash ^ name.charCodeAt(i), 0x01000193);
	return [(hash >>> 24) / 255, ((hash >>> 12) & 255) / 255];
}

/**
 * @param {{name: string, kind: import("page/data").FrameKind}} frame
 * @returns {Rgb}
 */
export function colourOf({ name, kind }) {
	const [hue, shade] = scatter(name);
	if (kind === "mpi") return blend([246, 112, 104], [250, 176, 84], hue);
	if (kind === "wait" || kind === "gap") return ACTIVITY_COLOURS.wait;
	const cool =
		hue < 0.5
			? blend([124, 208, 186], [132, 184, 238], 2 * hue)
			: blend([132, 184, 238], [182, 170, 238], 2 * hue - 1);
	return assigned.get(name) ?? blend(cool, [226, 234, 244], 0.4 * shade);
}

/**
 * @param {number} change from -1, much faster, to 1, much slower
 * @returns {Rgb}
 */
export const changeColour = (change) =>
	blend([214, 218, 226], change > 0 ? [246, 98, 88] : [74, 152, 244], Math.abs(change));

/** @param {Rgb} rgb */
export const css = (rgb) => `rgb(${rgb.join(" ")})`;
