// Zooming and panning a timeline by mouse, touch and keyboard.
import { onKeys } from "page/dom.js";

/** @import { Viewport } from "page/viewport.js" */

const PAN_PIXELS = 120;
const SCROLL_PIXELS = 60;
export const ZOOM_STEP = 1.6;

/**
 * Calls `moved` throughout a drag with where it began and the latest step, and `ended` after it.
 * @param {HTMLElement} element
 * @param {(event: PointerEvent, startX: number, step: number[]) => void} moved
 * @param {() => void} ended
 */
export function onDrag(element, moved, ended = () => {}) {
	/** @type {{startX: number, x: number, y: number} | null} */
	let drag = null;
	element.addEventListener("pointerdown", (event) => {
		if (event.button !== 0) return;
		drag = { startX: event.offsetX, x: event.clientX, y: event.clientY };
		element.setPointerCapture(event.pointerId);
	});
	element.addEventListener("pointermove", (event) => {
		if (!drag) return;
		moved(event, drag.startX, [event.clientX - drag.x, event.clientY - drag.y]);
		drag = { ...drag, x: event.clientX, y: event.clientY };
	});
	element.addEventListener("lostpointercapture", () => {
		drag = null;
		ended();
	});
}

/**
 * A plain wheel is left to scroll, so that the timeline does not trap a reader on the way down.
 * Browsers report a pinch as a wheel with Ctrl.
 * @param {HTMLElement} element
 * @param {Viewport} view
 * @param {() => void} changed
 */
export function onWheel(element, view, changed) {
	/** @param {WheelEvent} event */
	const turned = (event) => {
		const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30;
		const [across, down] = [event.deltaX * unit, event.deltaY * unit];
		if (event.ctrlKey || event.metaKey) {
			const steps = Math.max(-1, Math.min(1, -down / 40));
			view.zoom(ZOOM_STEP ** steps, view.time(Math.max(view.left, event.offsetX)));
		} else if (event.shiftKey || Math.abs(across) > Math.abs(down)) {
			view.pan(across || down);
		} else {
			return;
		}
		event.preventDefault();
		changed();
	};
	element.addEventListener("wheel", turned, { passive: false });
}

/**
 * @param {HTMLElement} element
 * @param {HTMLElement} scroller
 * @param {Viewport} view
 * @param {() => void} changed
 */
export function onNavigationKeys(element, scroller, view, changed) {
	/** @type {[keys: string[], action: () => void][]} */
	const bindings = [
		[["ArrowLeft", "a"], () => view.pan(-PAN_PIXELS)],
		[["ArrowRight", "d"], () => view.pan(PAN_PIXELS)],
		[["+", "=", "w"], () => view.zoom(ZOOM_STEP)],
		[["-", "s"], () => view.zoom(1 / ZOOM_STEP)],
		[["ArrowUp"], () => scroller.scrollBy(0, -SCROLL_PIXELS)],
		[["ArrowDown"], () => scroller.scrollBy(0, SCROLL_PIXELS)],
		[["Escape", "Home", "0"], () => view.showAll()],
	];
	for (const [keys, action] of bindings) {
		const act = () => {
			action();
			changed();
		};
		onKeys(element, Object.fromEntries(keys.map((key) => [key, act])));
	}
}
