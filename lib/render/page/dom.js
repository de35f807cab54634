// Building elements. Strings only ever become text nodes, so no name in a profile can be markup.

/** @typedef {Node | string | null | undefined | false} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number>} attributes
 * @param {Child[]} children
 */
export function el(tag, attributes = {}, ...children) {
	const element = document.createElement(tag);
	for (const [name, value] of Object.entries(attributes)) {
		element.setAttribute(name, String(value));
	}
	fill(element, ...children);
	return element;
}

/**
 * Replaces an element's children, leaving out the absent ones.
 * @param {Element} element
 * @param {Child[]} children
 */
export function fill(element, ...children) {
	element.replaceChildren(.../** @type {(Node | string)[]} */ (children.filter(Boolean)));
}

/**
 * A part of the page, which the navigation bar links to by its title.
 * @param {string} id
 * @param {string} title
 * @param {Child[]} tools
 * @param {Child[]} content
 */
export function section(id, title, tools, ...content) {
	const head = el("header", {}, el("h2", {}, title), el("div", { class: "tools" }, ...tools));
	return el("section", { id, class: "card", "aria-label": title }, head, ...content);
}

/**
 * @param {string} label
 * @param {() => void} action
 * @param {string} [purpose] for a label that is only a sign
 */
export function button(label, action, purpose) {
	const named = purpose && { "aria-label": purpose, title: purpose };
	const element = el("button", { type: "button", ...named }, label);
	element.addEventListener("click", action);
	return element;
}

/**
 * @param {string} label
 * @param {boolean} initially
 * @param {(on: boolean) => void} changed
 */
export function toggle(label, initially, changed) {
	const element = button(label, () => {
		const on = element.getAttribute("aria-pressed") !== "true";
		element.setAttribute("aria-pressed", String(on));
		changed(on);
	});
	element.setAttribute("aria-pressed", String(initially));
	return element;
}

/**
 * Buttons of which one is pressed.
 * @param {string[]} labels
 * @param {(index: number) => void} changed
 * @param {number} initially
 */
export function choice(labels, changed, initially = 0) {
	/** @param {number} chosen */
	const press = (chosen) =>
		buttons.forEach((each, index) => each.setAttribute("aria-pressed", `${index === chosen}`));
	const buttons = labels.map((label, index) =>
		button(label, () => {
			press(index);
			changed(index);
		}),
	);
	press(initially);
	return el("div", { class: "choice", role: "group" }, ...buttons);
}

/** @typedef {(text: string) => boolean} Matcher */

/**
 * Matches the typed text in any case, as it stands or as a regular expression: C++ names are full
 * of the characters that expressions give a meaning.
 * @param {string} typed
 * @returns {Matcher}
 */
function matcher(typed) {
	const lower = typed.toLowerCase();
	/** @type {Matcher} */
	const literally = (text) => text.toLowerCase().includes(lower);
	try {
		const expression = new RegExp(typed, "i");
		return (text) => literally(text) || expression.test(text);
	} catch {
		return literally;
	}
}

/**
 * @param {string} purpose
 * @param {(matches: Matcher | null) => void} changed gets null when the box is empty
 */
export function searchBox(purpose, changed) {
	const box = el("input", {
		type: "search",
		placeholder: purpose,
		"aria-label": purpose,
		spellcheck: "false",
	});
	box.addEventListener("input", () => changed(box.value ? matcher(box.value) : null));
	return box;
}

/**
 * Runs the action of a key pressed in the element, and leaves the browser its own shortcuts.
 * @param {HTMLElement} element
 * @param {Record<string, () => void>} actions
 */
export function onKeys(element, actions) {
	element.addEventListener("keydown", (event) => {
		const action = actions[event.key];
		if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
		event.preventDefault();
		action();
	});
}

/**
 * @param {string} colour
 * @param {Child} [label]
 */
export function swatch(colour, label) {
	const patch = el("i", { class: "swatch", style: `background: ${colour}` });
	return el("span", { class: "keyed" }, patch, label);
}

/** @param {string[]} lines */
export function notes(lines) {
	const items = lines.map((line) => el("li", {}, line));
	return items.length > 0 && el("ul", { class: "notes" }, ...items);
}

/** @param {[keys: string, action: string][]} pairs */
export function hints(pairs) {
	const items = pairs.map(([keys, action]) => el("span", {}, el("kbd", {}, keys), action));
	return el("p", { class: "hints" }, ...items);
}
