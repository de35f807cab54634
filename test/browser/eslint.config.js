import js from "@eslint/js";
import globals from "globals";

const markupSinks = ["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
	property,
	message: "Names from a profile must stay text: build elements with dom.js.",
}));

export default [
	js.configs.recommended,
	{
		languageOptions: { globals: globals.browser },
		rules: {
			eqeqeq: "error",
			"no-eval": "error",
			"no-restricted-properties": ["error", ...markupSinks],
			"no-shadow": "error",
			"no-var": "error",
			"prefer-const": "error",
		},
	},
	{ files: ["test/browser/**"], languageOptions: { globals: globals.node } },
];
