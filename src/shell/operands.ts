import type { ExpandedWord } from "./core/inspection.ts";
import { ANY_MARKER } from "./core/markers.ts";

/** A word of a script that may be a path. */
export interface PathOperand {
	/** It is absolute, relative, or starts with `~`. */
	path: string;
	isGlob: boolean;
	/** True if later paths may be relative to this one. */
	isWorkingDirectory: boolean;
}

/** The words that precede a new working directory. */
const DIRECTORY_CHANGES = ["cd", "pushd", "-C"];

/** Returns the paths that `word` may name, as far as its literal parts show. */
function listPaths(word: string): string[] {
	const [literal = "", ...laterLiterals] = word.split(ANY_MARKER);
	if (laterLiterals.length === 0) return [literal];
	if (literal) return [literal.slice(0, literal.lastIndexOf("/") + 1)];
	// A leading expansion is most often `$HOME` or `$PWD`.
	const [suffix = ""] = laterLiterals;
	return /^\/./.test(suffix) ? ["~", "."].flatMap((base) => listPaths(base + word.slice(1))) : [];
}

/** Returns the operands among `words`, the words of a script in order. The value in `--option=value` is one too. */
export function findPathOperands(words: readonly ExpandedWord[]): PathOperand[] {
	return words.flatMap(({ text, isGlob }, index) => {
		const isWorkingDirectory = DIRECTORY_CHANGES.includes(words[index - 1]?.text ?? "");
		const forms = new Set([text, text.slice(text.indexOf("=") + 1)]);
		return [...forms].flatMap(listPaths).flatMap((path) => (path ? { path, isGlob, isWorkingDirectory } : []));
	});
}
