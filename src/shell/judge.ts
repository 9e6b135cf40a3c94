import { checkDialect } from "./core/dialects.ts";
import { checkProgramVariables } from "./core/environment.ts";
import { type AllowLevel, type BlockEntry, type Classification, Inspection } from "./core/inspection.ts";
import { splitNames } from "./core/text.ts";
import { findPathOperands, type PathOperand } from "./operands.ts";
import { findRule } from "./rules/index.ts";
import { classifyInvocation } from "./walk/program.ts";
import { walkText } from "./walk/script.ts";

export { isBourneShell } from "./core/dialects.ts";

/** The user's lists, and the environment in which the command would run. */
export interface ClassifyOptions {
	/** Each entry of the two lists is the leading words of a command, such as `"npm test"`. */
	allowCommands?: readonly string[];
	blockCommands?: readonly string[];
	/** The path of the shell that runs the command, if it is not bash. */
	shell?: string;
	/** Names that are aliases or functions in that shell. */
	redefinedNames?: readonly string[];
	/** Returns true if a redirect may write `path`, which is absolute, starts with `~/`, or is relative. */
	isWritable?: (path: string) => boolean;
}

export interface CommandAnalysis extends Classification {
	/** For `unknown`: the entries which, added to `allowCommands`, make the command pass. Empty if there are none. */
	suggestedEntries: string[];
	/** The redirect targets that `isWritable` accepted. */
	outputs: string[];
	/** The `outputs` that a redirect other than `>>` opens. */
	truncatedOutputs: string[];
}

/** Classifies `command` under `options`, and returns the suggested entries and the redirect targets too. */
export function analyzeCommand(command: string, options: ClassifyOptions = {}): CommandAnalysis {
	const allowEntries = splitEntries(options.allowCommands);
	const cache = new Map<string, boolean>();

	/**
	 * Returns true if `entry`, classified as a command, has only unknown effects with suggestions. Such an entry, like
	 * `make`, allows no known write, like `make install`.
	 */
	function allowsOnlyUnknown(entry: string): boolean {
		if (!cache.has(entry)) {
			const entryInspection = inspectCommand(entry, { redefinedNames: options.redefinedNames });
			const { verdict } = entryInspection.getClassification();
			const isSuggestible =
				verdict === "unknown" && entryInspection.suggestions.every((suggestion) => suggestion.length > 0);
			// Version 0.1 suggested entries such as `rtk git`, which users' files still contain.
			cache.set(entry, isSuggestible || (verdict === "read" && /^rtk \S+$/.test(entry)));
		}
		return cache.get(entry) === true;
	}

	function getAllowLevel(words: readonly string[]): AllowLevel {
		const matchingEntries = allowEntries.filter((entry) => entry.every((word, index) => word === words[index]));
		if (matchingEntries.length === 0) return "none";
		return matchingEntries.every((entry) => allowsOnlyUnknown(entry.join(" "))) ? "unknown" : "all";
	}

	const inspection = inspectCommand(command, options, getAllowLevel);
	const { verdict, reason } = inspection.getClassification();
	const entries =
		verdict === "unknown" ? inspection.suggestions.map((suggestion) => suggestion.find(allowsOnlyUnknown)) : [];
	const suggestedEntries = entries.every((entry) => entry !== undefined) ? [...new Set(entries)] : [];
	const outputs = verdict === "write" ? [] : [...inspection.redirects.keys()];
	const truncatedOutputs = outputs.filter((target) => inspection.truncatedTargets.has(target));
	return { verdict, reason, suggestedEntries, outputs, truncatedOutputs };
}

/** Returns the first of the block list `entries` that matches a command at any depth in `command`, or `undefined`. */
export function findBlockedEntry(command: string, entries: readonly string[]): string | undefined {
	return inspectCommand(command, { blockCommands: entries }).blockedEntry;
}

/** Returns the words at any depth in `command` that may be paths. */
export function listPathOperands(command: string): PathOperand[] {
	return findPathOperands(inspectCommand(command).words);
}

/** Walks `command`, and returns the findings. It never throws. */
export function inspectCommand(
	command: string,
	{ blockCommands = [], shell = "bash", redefinedNames = [], isWritable = () => false }: ClassifyOptions = {},
	getAllowLevel: (words: readonly string[]) => AllowLevel = () => "none",
): Inspection {
	const inspection = new Inspection({
		walkText,
		classifyInvocation,
		isKnownProgram: (name) => findRule(name) !== undefined,
		getAllowLevel,
		blockEntries: blockCommands.filter((entry) => entry.trim()).map(parseBlockEntry),
		redefinedNames,
		isWritable,
	});
	try {
		walkText(command, inspection);
		checkDialect(shell, command, inspection);
		checkProgramVariables(inspection);
	} catch {
		// Deep nesting exceeded either MAX_DEPTH or the parser's stack.
		inspection.reportTooComplex();
		inspection.checkBlockedInText(command);
	}
	return inspection;
}

function parseBlockEntry(text: string): BlockEntry {
	const words = splitNames(text);
	const prefixLength = Math.max(1, words.findLastIndex((word) => !word.startsWith("-")) + 1);
	return { text, prefix: words.slice(0, prefixLength), options: words.slice(prefixLength) };
}

function splitEntries(entries: readonly string[] = []): string[][] {
	return entries.map((entry) => splitNames(entry)).filter((words) => words.length > 0);
}
