// Checks a trace against the rules of the Trace Event Format, and lists what it holds, a line each:
//   slice PROCESS THREAD NAME ARGS        flow NAME FROM-THREAD FROM-SLICE TO-THREAD TO-SLICE
// Fields are split by tabs, and names are JSON strings without their quotes.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";

const text = new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(process.argv[2]));
const ns = (microseconds) => Math.round(microseconds * 1000);
const print = (...fields) =>
	console.log(fields.map((field) => JSON.stringify(field).replace(/^"|"$/g, "")).join("\t"));

const processes = new Map();
const tracks = new Map();
const flows = new Map();

function take(event) {
	const { ph, pid, tid, ts, name, args } = event;
	assert(Number.isInteger(pid) && Number.isInteger(tid) && Number.isFinite(ts));
	const track = tracks.get(`${pid}/${tid}`);
	if (ph === "M") {
		if (name === "process_name") processes.set(pid, args.name);
		if (name !== "thread_name") return;
		assert(processes.has(pid) && !track);
		const names = { process: processes.get(pid), thread: args.name };
		tracks.set(`${pid}/${tid}`, { ...names, slices: [], open: [] });
	} else if (ph === "X") {
		assert(event.dur >= 0 && typeof name === "string");
		track.slices.push({ name, args, start: ns(ts), end: ns(ts) + ns(event.dur) });
	} else if (ph === "B") {
		track.open.push({ name, start: ns(ts) });
		track.slices.push(track.open.at(-1));
	} else if (ph === "E") {
		assert(ns(ts) >= track.open.at(-1).start && name === track.open.at(-1).name);
		track.open.pop().end = ns(ts);
	} else {
		assert(ph === "s" || (ph === "f" && event.bp === "e"), `unexpected phase ${ph}`);
		const key = [event.cat, name, event.id].join();
		assert(!flows.get(key)?.[ph], `flow ${key} has two ends alike`);
		flows.set(key, { ...flows.get(key), name, [ph]: { track, time: ns(ts) } });
	}
}

function checkNesting({ slices, open }) {
	assert.equal(open.length, 0, "a slice never ends");
	const ends = [];
	for (const { name, start, end } of slices.sort((a, b) => a.start - b.start || b.end - a.end)) {
		while (ends.at(-1) <= start) ends.pop();
		assert(!(ends.at(-1) < end), `${name} overlaps its parent's end`);
		ends.push(end);
	}
}

function enclosing({ track, time }) {
	const slice = track.slices.findLast(
		({ start, end }) => start <= time && (time < end || time === start),
	);
	assert(slice, "a flow ends outside every slice");
	return [`${track.process}/${track.thread}`, slice.name];
}

JSON.parse(text).traceEvents.forEach(take);
for (const track of tracks.values()) {
	checkNesting(track);
	for (const { name, args } of track.slices) {
		print("slice", track.process, track.thread, name, args ?? "");
	}
}
for (const { name, s, f } of flows.values()) {
	assert(s.time <= f.time, "a flow goes back in time");
	print("flow", name, ...enclosing(s), ...enclosing(f));
}
