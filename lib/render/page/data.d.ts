// What hpcprof puts in the page for the script to show. The C files that write it are named.

export type FrameKind = "code" | "mpi" | "region" | "parallel" | "task" | "wait" | "gap";
export type Activity = "work" | "mpi" | "wait";

/** page.c */
export interface Frame {
	name: string;
	short: string;
	module: string;
	kind: FrameKind;
}

export type CellType =
	| "text"
	| "symbol"
	| "id"
	| "count"
	| "bytes"
	| "seconds"
	| "percent"
	| "number";
/** A cell states its type where it differs from its column's. */
export type Cell = string | number | null | { type: CellType; value: string | number };

export interface Column {
	name: string;
	help: string;
	type: CellType;
	main: boolean;
	depth: boolean;
	/** Shown only on request. */
	extra: boolean;
}

/** page_table.c */
export interface Table {
	name: string;
	columns: Column[];
	rows: Cell[][];
	/** How many more rows the page had no room for. */
	omitted: number;
	headings: string[];
	notes: string[];
}

/** page_flame.c */
export interface Flame {
	caption: string;
	unit: string;
	compares: boolean;
	frames: Frame[];
	/** Parent (-1 for the root), frame, total, self, and if it compares, A's total and self. */
	boxes: number[][];
}

/** run_page.c */
export interface Matrix {
	ranks: number;
	/** The ranks in a block. */
	step: number;
	/** Sending block, receiving block, bytes, messages. */
	cells: number[][];
}

export type RankTime = [rank: number, wall: number, mpi: number | null, blocked: number | null];

/** What a span is, and where in the source it stands. */
export interface Label extends Frame {
	site: string;
}

/** page_timeline.c, which also describes the encoded parts. Times are in nanoseconds. */
export interface Timeline {
	/** What the encoded times count from. */
	origin: number;
	from: number;
	to: number;
	events: number;
	/** Short events are joined into blocks of up to this length; 0 if none are. */
	grain: number;
	/** How many there were, of which `arrows` holds some or all. */
	messages: number;
	labels: Label[];
	rows: [group: string, thread: string, host: string][];
	tracks: string;
	arrows: string;
	load: { from: number; step: number; peak: number; bins: string };
	notes: string[];
}

/** run_page.c and diff_page.c */
export interface Page {
	title: string;
	facts: string[];
	notes: string[];
	tables: Table[];
	flame?: Flame;
	rankTimes?: RankTime[];
	matrix?: Matrix;
	timeline?: Timeline;
}

/** What a tooltip shows. Facts without a value are left out. */
export interface Details {
	title: string;
	colour?: string;
	facts: [name: string, value: string | false][];
}
