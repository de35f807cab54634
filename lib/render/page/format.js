// Numbers as people read them. The reader's locale is not used, so a page reads alike everywhere.

const grouped = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });

/** @param {number} value */
export const count = (value) => grouped.format(value);

/**
 * @param {number} value
 * @param {string} noun
 */
export const counted = (value, noun) => `${count(value)} ${noun}${value === 1 ? "" : "s"}`;

/** @param {number} value */
function threeDigits(value) {
	const size = Math.abs(value);
	return size >= 99.95 ? count(value) : value.toFixed(size >= 9.995 ? 1 : 2);
}

/** @type {[seconds: number, name: string][]} */
const TIME_UNITS = [
	[1, "s"],
	[1e-3, "ms"],
	[1e-6, "µs"],
];

/** @param {number} value */
export function seconds(value) {
	if (value === 0) return "0";
	if (Math.abs(value) >= 10000) return `${threeDigits(value / 3600)} h`;
	const unit = TIME_UNITS.find(([size]) => Math.abs(value) >= size * 0.9995);
	return unit ? `${threeDigits(value / unit[0])} ${unit[1]}` : `${count(value * 1e9)} ns`;
}

/** @param {number} ns */
export const duration = (ns) => seconds(ns / 1e9);

/**
 * A moment on the time axis, with the digits that tell it from one `stepNs` away.
 * @param {number} ns
 * @param {number} stepNs
 */
export function moment(ns, stepNs) {
	const digits = Math.min(9, Math.max(0, Math.ceil(9 - Math.log10(stepNs) - 1e-6)));
	return `${(ns / 1e9).toFixed(digits)} s`;
}

/** @param {number} value */
export function bytes(value) {
	const units = ["B", "kB", "MB", "GB", "TB", "PB"];
	let unit = 0;
	for (; Math.abs(value) >= 999.5 && unit < units.length - 1; unit++) value /= 1000;
	return `${unit ? threeDigits(value) : count(value)} ${units[unit]}`;
}

/** @param {number} value from 0 to 100 */
export const percent = (value) => (value > 0 && value < 0.05 ? "<0.1%" : `${value.toFixed(1)}%`);

/**
 * @param {number} part
 * @param {number} whole
 */
export const share = (part, whole) => (whole > 0 ? percent((100 * part) / whole) : "");

/**
 * @param {number} value
 * @param {string} unit of a profile's costs
 */
export const weight = (value, unit) =>
	unit === "ns" ? duration(value) : `${count(value)} ${unit}`;

/** @type {Record<string, (value: number) => string>} */
const BY_TYPE = {
	count,
	bytes,
	seconds,
	percent,
	number: (value) => (Number.isInteger(value) ? count(value) : `${Number(value.toPrecision(4))}`),
};

/**
 * @param {import("page/data").Cell} cell
 * @returns {string | number | null}
 */
export const cellValue = (cell) => (typeof cell === "object" && cell ? cell.value : cell);

/**
 * @param {import("page/data").Cell} cell
 * @param {import("page/data").CellType} columnType
 */
export function cellText(cell, columnType) {
	const value = cellValue(cell);
	const write = BY_TYPE[typeof cell === "object" && cell ? cell.type : columnType];
	return typeof value === "number" && write ? write(value) : String(value ?? "");
}

/**
 * Leaves out the arguments of the C++ names in a text, and all scopes but the innermost.
 * @param {string} text
 */
export const brief = (text) =>
	text.replace(/(?<=[\w>])\([^()]*\)( const)?/g, "").replace(/\w+::(?=\w+::)/g, "");
