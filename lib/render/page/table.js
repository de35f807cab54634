// A view's table, sortable and searchable, and the section that switches between views.
import { button, choice, el, fill, notes, searchBox, section } from "page/dom.js";
import { cellText, cellValue, count, counted } from "page/format.js";

/** @import { Cell, Column, Table } from "page/data" */

const FIRST_ROWS = 15;
const MORE_ROWS = 200;

/** @param {Column} column */
const isText = (column) => column.type === "text" || column.type === "symbol";

/**
 * A table's rows as objects, for the parts of the page that know its columns.
 * @param {Table | undefined} table
 * @returns {Record<string, any>[]}
 */
export function records(table) {
	if (!table) return [];
	return table.rows.map((row) =>
		Object.fromEntries(table.columns.map(({ name }, i) => [name, cellValue(row[i])])),
	);
}

/**
 * Empty cells go last in either direction.
 * @param {number} column
 * @param {number} direction
 * @returns {(a: Cell[], b: Cell[]) => number}
 */
const byColumn = (column, direction) => (rowA, rowB) => {
	const a = cellValue(rowA[column]);
	const b = cellValue(rowB[column]);
	if (a === null || b === null) return Number(a === null) - Number(b === null);
	return direction * (Number(a > b) - Number(a < b));
};

/** @param {Table} table */
const omission = ({ rows, omitted }) =>
	`The page holds the first ${count(rows.length)} of ${count(rows.length + omitted)} rows. ` +
	"For all of them, ask hpcprof for tsv.";

class TableView {
	/** @param {Table} table */
	constructor(table) {
		this.table = table;
		/** @type {import("page/dom.js").Matcher | null} */
		this.matches = null;
		this.limit = FIRST_ROWS;
		this.sortColumn = -1;
		this.direction = 1;
		this.depthColumn = table.columns.findIndex((column) => column.depth);
		this.filled = [...table.columns.keys()].filter(
			(i) => i !== this.depthColumn && table.rows.some((row) => (row[i] ?? "") !== ""),
		);
		this.shown = this.filled.filter((i) => !table.columns[i].extra);
		this.mainColumn = table.columns.findIndex((column) => column.main);
		this.largest = table.rows.reduce((most, row) => Math.max(most, this.cost(row)), 0);
		this.headings = table.columns.map((_, i) => this.heading(i));
		this.head = el("tr");
		this.body = el("tbody");
		this.footer = el("p", { class: "status", "aria-live": "polite" });
		const grid = el("table", {}, el("thead", {}, this.head), this.body);
		this.element = el(
			"div",
			{},
			...table.headings.map((line) => el("p", { class: "caption" }, line)),
			el("div", { class: "scrolls" }, grid),
			this.footer,
			notes([...table.notes, ...(table.omitted ? [omission(table)] : [])]),
		);
	}

	/** @param {Cell[]} row */
	cost(row) {
		return Math.abs(Number(cellValue(row[this.mainColumn] ?? null))) || 0;
	}

	/** @param {number} index */
	heading(index) {
		const column = this.table.columns[index];
		// As in text, the cells carry their units.
		const name = column.name.replace(/_s$/, "").replace(/_pct$/, "%");
		const sorter = button(name, () => this.sortBy(index));
		sorter.className = "sorts";
		// The order of a tree's rows is its shape.
		const label = this.depthColumn < 0 ? sorter : name;
		const style = isText(column) ? "text" : "amount";
		return el("th", { scope: "col", class: style, title: column.help }, label);
	}

	/** @param {number} index */
	sortBy(index) {
		const column = this.table.columns[index];
		const natural = isText(column) || column.type === "id" ? 1 : -1;
		this.direction = index === this.sortColumn ? -this.direction : natural;
		this.sortColumn = index;
		const order = this.direction > 0 ? "ascending" : "descending";
		this.headings.forEach((heading, i) =>
			heading.setAttribute("aria-sort", i === index ? order : "none"),
		);
		this.update();
	}

	/**
	 * @param {Cell[]} row
	 * @param {number} index
	 */
	cell(row, index) {
		const column = this.table.columns[index];
		const text = cellText(row[index], column.type);
		const cell = el("td", { class: isText(column) ? column.type : "amount" }, text);
		if (column.type === "symbol") cell.title = text;
		if (column.type === "text" && text.length > 48) cell.className = "prose";
		if (column.name === "verdict") cell.dataset.verdict = text;
		if (index === this.shown[0] && this.depthColumn >= 0) {
			cell.style.textIndent = `${Math.min(Number(row[this.depthColumn]), 30)}em`;
		}
		if (index === this.mainColumn && this.largest > 0) {
			cell.classList.add("barred");
			cell.style.setProperty("--share", `${(100 * this.cost(row)) / this.largest}%`);
		}
		return cell;
	}

	update() {
		const { table, matches } = this;
		const rows = table.rows.filter(
			(row) => !matches || row.some((cell) => matches(String(textOrId(cell)))),
		);
		if (this.sortColumn >= 0) rows.sort(byColumn(this.sortColumn, this.direction));
		const listed = rows.slice(0, this.limit);
		if (this.head.childElementCount !== this.shown.length) {
			fill(this.head, ...this.shown.map((i) => this.headings[i]));
		}
		fill(
			this.body,
			...listed.map((row) => el("tr", {}, ...this.shown.map((i) => this.cell(row, i)))),
		);
		const showMore = () => {
			this.limit += MORE_ROWS;
			this.update();
			this.footer.querySelector("button")?.focus({ preventScroll: true });
		};
		const showColumns = () => {
			this.shown = this.filled;
			this.update();
		};
		const whole = counted(rows.length, matches ? "matching row" : "row");
		fill(
			this.footer,
			listed.length < rows.length ? `${count(listed.length)} of ${whole}` : whole,
			listed.length < rows.length && button("More rows", showMore),
			this.shown.length < this.filled.length && button("More columns", showColumns),
		);
	}
}

/**
 * What a search looks at: the digits of a time would match nearly any rank that was typed.
 * @param {Cell} cell
 */
function textOrId(cell) {
	const value = cellValue(cell);
	return typeof value === "string" || Number.isInteger(value) ? value : "";
}

/** @param {Table[]} tables */
export function tablesSection(tables) {
	const holder = el("div");
	/** @type {TableView[]} */
	const views = [];
	/** @type {import("page/dom.js").Matcher | null} */
	let matches = null;
	let chosen = 0;

	const show = () => {
		const view = (views[chosen] ??= new TableView(tables[chosen]));
		view.matches = matches;
		view.update();
		fill(holder, view.element);
	};
	const tabs = choice(
		tables.map((table) => table.name),
		(index) => {
			chosen = index;
			show();
		},
	);
	const search = searchBox("Search rows", (typed) => {
		matches = typed;
		show();
	});
	show();
	const several = tables.length > 1;
	return section("tables", several ? "Tables" : "Table", [several && tabs, search], holder);
}
