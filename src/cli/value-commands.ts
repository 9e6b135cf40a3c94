// `get` and `show`. Scripts call them in loops, so this module imports nothing but the loader.
import { escapeControlCharacters } from "../engine/format.ts";
import { describeUnknownKey, parseKey } from "../settings/schema/key-paths.ts";
import type { Command } from "./command.ts";
import { printDiagnostics, printError, printJson, printLine } from "./output.ts";

export const getCommand: Command = {
	usage: "<key>",
	summary: "Print one value; exit 1 if it is not set",
	description: "A string is printed bare, and any other value as JSON.",
	examples: ["get guard.unknown", "get allowModels --cwd ~/clients/acme"],
	arity: [1, 1],
	argumentKinds: ["key"],
	run({ args: [key = ""], json, loadView }) {
		const path = parseKey(key);
		if (!path) return printError(describeUnknownKey(key));
		const view = loadView();
		printDiagnostics(view);
		const value = view.merged.get(path);
		if (value === undefined) return 1;
		if (typeof value === "string" && !json) printLine(escapeControlCharacters(value));
		else printJson(value);
		return 0;
	},
};

export const showCommand: Command = {
	usage: "",
	summary: "Print the merged settings as JSON",
	examples: ["show", "show --no-project"],
	arity: [0, 0],
	run({ loadView }) {
		const view = loadView();
		printDiagnostics(view);
		printJson(view.settings);
		return 0;
	},
};
