import type { OptionSpecs } from "../../command-options.ts";
import { escapeControlCharacters, formatCount } from "../../engine/format.ts";
import { getValues } from "../../engine/merge.ts";
import { describeProblem, describeValue } from "../report/describe.ts";
import { isPairKey, parseKey } from "../schema/key-paths.ts";
import type { View } from "../view.ts";
import { type HistoryEntry, readHistory } from "./history.ts";
import {
	type Changed,
	describeChange,
	describeChanges,
	describeEntry,
	formatFileNames,
	listKeyChanges,
} from "./key-changes.ts";
import type { SaveOutcome } from "./transaction.ts";

// Messages shared by the command line and the slash commands.

/** Formats the first line of a save's message. `where` is the file names, and `changed` is false for a no-op. */
export type Headline = (where: string, changed: boolean) => string;

/** Returns a note for each replaced model whose `fallbackModels` the save left unchanged. */
function describeKeptFallbacks({ view, changes, isUndo }: Changed): string[] {
	if (isUndo) return [];
	const changedKeys = new Set(changes.map(({ key }) => key));
	const replaced = changes.filter((change) => change.old !== undefined && change.new !== undefined);
	return replaced.flatMap(({ file, entry, key }) => {
		const changed = parseKey(key) ?? [];
		const path = isPairKey(changed) && changed.with(-1, "fallbackModels");
		if (!path || changedKeys.has(path.join("."))) return [];
		const fallbacks = getValues(view.merged.tree, path).find(
			({ layer }) => layer.file === file && layer.at?.[0] === entry,
		);
		return fallbacks?.value
			? `The new model keeps the fallbackModels beside it: ${describeValue(fallbacks.value)}.`
			: [];
	});
}

/** Returns the lines of a save's message: headline, changes and notes, or the problem after a failure. */
export function describeOutcome(outcome: SaveOutcome, headline: Headline): string[] {
	if (!outcome.ok) return outcome.problem.split("\n");
	const { where, changed, notes } = outcome;
	return [headline(where, changed), ...describeChanges(outcome), ...describeKeptFallbacks(outcome), ...notes];
}

export const UNDO_OPTIONS: OptionSpecs = {
	skip: { description: "Drop the latest save from the history, and change no setting" },
};

export const formatUndoHeadline: Headline = (where, changed) =>
	changed ? `Undid the latest save in ${where}.` : `Nothing to undo: the saves in ${where} are already undone.`;

/** `where` is empty for a damaged line of the history. */
export const formatSkipHeadline: Headline = (where) =>
	where
		? `Skipped the latest save in ${where}. It left the history, and was not undone.`
		: "Skipped the damaged end of the history.";

export function createTrustHeadline({ configPaths }: View, isTrusted: boolean): Headline {
	const project = escapeControlCharacters(configPaths.pathRules.abbreviateHome(configPaths.root));
	return (where) => `${isTrusted ? "Trusted" : "No longer trusting"} ${project}, saved in ${where}.`;
}

/** Formats the ISO 8601 `time` as `2027-01-04 09:30:00`, in the local time zone. */
function describeTime(time: string): string {
	const date = new Date(time);
	return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 19).replace("T", " ");
}

/** Returns the lines that show the time, files, keys and values of one save. */
export function describeHistoryEntry(view: View, { time, files }: HistoryEntry): string[] {
	const timestamp = describeTime(time);
	return files.flatMap((change, index) => [
		`${index === 0 ? timestamp : "and".padStart(timestamp.length)}  ${formatFileNames(view, [change.file])}`,
		...listKeyChanges(change).map((keyChange) => describeChange(keyChange, describeEntry(view, keyChange))),
	]);
}

/** Returns the lines that show the latest `maxSaves` saves, latest first. */
export function describeHistory(view: View, maxSaves = Number.POSITIVE_INFINITY): string[] {
	const { saves, problem } = readHistory(view.configPaths);
	const lines = saves.slice(0, maxSaves).flatMap((entry) => describeHistoryEntry(view, entry));
	if (saves.length > maxSaves)
		lines.push(`… and ${formatCount(saves.length - maxSaves, "earlier save")}. See pi-layers history.`);
	if (problem) lines.push(describeProblem(view, problem));
	return lines.length > 0 ? lines : ["There are no saves in the history."];
}
