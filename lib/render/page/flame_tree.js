// The call tree behind a flame graph, from the callers down or from the hot spots up.

/** @import { Flame, Frame } from "page/data" */

/**
 * Costs are pairs: those of the run shown, and of the one that it is compared with.
 * @typedef {object} Box
 * @property {Frame} frame
 * @property {Box | null} parent
 * @property {Box[]} children
 * @property {number} depth
 * @property {number[]} total
 * @property {number[]} self
 */

/**
 * @param {Frame} frame
 * @param {Box | null} parent
 * @returns {Box}
 */
function addBox(frame, parent) {
	const depth = parent ? parent.depth + 1 : 0;
	const box = { frame, parent, children: [], depth, total: [0, 0], self: [0, 0] };
	parent?.children.push(box);
	return box;
}

/**
 * All boxes, the root first and each parent before its children.
 * @param {Flame} flame
 */
export function topDown(flame) {
	/** @type {Box[]} */
	const boxes = [];
	for (const [parent, frame, total, self, otherTotal = 0, otherSelf = 0] of flame.boxes) {
		const box = addBox(flame.frames[frame], boxes[parent] ?? null);
		box.total = [total, otherTotal];
		box.self = [self, otherSelf];
		boxes.push(box);
	}
	return boxes;
}

/**
 * Each function's own cost, with its callers beneath it. Callers that account for too little to be
 * seen are left out, which bounds the work for deep trees.
 * @param {Box[]} boxes from topDown()
 */
export function bottomUp(boxes) {
	const root = addBox(boxes[0].frame, null);
	root.total = boxes[0].total;
	const least = (root.total[0] + root.total[1]) / 20000;
	const inverted = [root];
	const pending = [{ box: root, paths: boxes.slice(1).map((leaf) => ({ leaf, at: leaf })) }];
	for (let next; (next = pending.pop()); ) {
		/** @type {Map<Frame, typeof next.paths>} */
		const groups = new Map();
		for (const path of next.paths) {
			if (!path.at.parent) continue;
			if (!groups.has(path.at.frame)) groups.set(path.at.frame, []);
			groups.get(path.at.frame)?.push({ leaf: path.leaf, at: path.at.parent });
		}
		for (const [frame, paths] of groups) {
			const total = [0, 1].map((i) => paths.reduce((sum, { leaf }) => sum + leaf.self[i], 0));
			if (total[0] + total[1] <= least) continue;
			const box = addBox(frame, next.box);
			box.total = total;
			inverted.push(box);
			pending.push({ box, paths });
		}
		next.box.children.sort((a, b) => b.total[0] - a.total[0]);
	}
	return inverted;
}

/**
 * The cost within frames that match. One below another counts once.
 * @param {Box} root
 * @param {Set<Frame>} matching
 * @param {number} side
 */
export function costWithin(root, matching, side) {
	let cost = 0;
	const pending = [...root.children];
	for (let box; (box = pending.pop()); ) {
		if (matching.has(box.frame)) cost += box.total[side];
		else for (const child of box.children) pending.push(child);
	}
	return cost;
}
