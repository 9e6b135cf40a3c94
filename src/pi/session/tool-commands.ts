import { isObject } from "../../engine/types.ts";
import { quoteShellWord } from "../../shell/quote.ts";

/** Arguments that contain shell text. `gate` is the command that pi-subagents runs after a child. */
const COMMAND_ARGUMENTS = ["command", "gate"];

/** Returns the nested arguments that `text` encodes as a JSON object, or `undefined`. */
function parseNestedArguments(text: string): unknown {
	try {
		return text.trimStart().startsWith("{") ? JSON.parse(text) : undefined;
	} catch {
		return undefined;
	}
}

function quoteWords(words: unknown): string[] {
	return Array.isArray(words) ? words.map((word) => quoteShellWord(String(word))) : [];
}

/** Returns the shell text of each command argument in `input`, at any depth. An `args` list beside one is appended. */
export function listCommands(input: unknown): string[] {
	if (Array.isArray(input)) return input.flatMap(listCommands);
	if (!isObject(input)) return [];
	return Object.entries(input).flatMap(([key, value]) => {
		if (COMMAND_ARGUMENTS.includes(key) && !isObject(value)) {
			const words = typeof value === "string" ? [value] : quoteWords(value);
			return words.length > 0 ? [...words, ...quoteWords(input.args)].join(" ") : [];
		}
		return listCommands(key === "args" && typeof value === "string" ? parseNestedArguments(value) : value);
	});
}
