import { readFileSync } from "node:fs";

export const COMMAND_SETS = ["sample", "first-set", "second-set", "third-set", "agent-style", "broad"];

/** Model-written, model-labelled commands. They are text to classify: never run them. */
export function loadCommands(setName) {
	const text = readFileSync(new URL(`commands/${setName}.jsonl`, import.meta.url), "utf8");
	return text
		.trim()
		.split("\n")
		.map((line) => JSON.parse(line));
}
