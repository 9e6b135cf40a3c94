import { dirname } from "node:path";
import { pathExists } from "../../engine/filesystem.ts";
import { escapeControlCharacters, formatCount } from "../../engine/format.ts";
import { loadWriter } from "../../engine/load-writer.ts";
import { openFile } from "../../engine/read.ts";
import { type Edit, getValueAtPath, isObject, type JsonObject } from "../../engine/types.ts";
import { describeProblem } from "../report/describe.ts";
import { reloadView, type View } from "../view.ts";
import { type Difference, type FileChange, getPathId, isJsonEqual, listJsonLeaves } from "./file-diff.ts";
import {
	type HistoryEntry,
	readHistory,
	removeDamagedLine,
	removeHistoryEntries,
	updateHistoryEntry,
} from "./history.ts";
import { describeChanges, describeSide, formatFileNames, listKeyChanges } from "./key-changes.ts";
import { findFileRefusal } from "./rules.ts";
import type { SaveOutcome } from "./transaction.ts";

const NO_SAVE = "There is no save to undo.";
const SKIP_HINT = "To drop this save from the history and reach the earlier ones, use undo --skip.";

interface Reversal {
	/** The edits that restore the old values. */
	edits: Edit[];
	/** The first difference whose current value is neither the old nor the new one. */
	conflict?: Difference;
	/** The file already has every old value. */
	isReverted: boolean;
}

/** Compares `current`, the content of a file, with the `differences` that a save made in it. */
function computeReversal(current: JsonObject, { differences }: FileChange): Reversal {
	const leaves = listJsonLeaves(current);
	const savedIds = new Set(differences.map(({ path }) => getPathId(path)));
	const listAncestorIds = (path: readonly string[]): string[] =>
		path.map((_, depth) => getPathId(path.slice(0, depth)));
	const otherLeaves = [...leaves].filter(([id]) => !savedIds.has(id));
	const groupsWithOtherKeys = new Set(otherLeaves.flatMap(([, { path }]) => listAncestorIds(path)));
	const otherScalarIds = new Set(otherLeaves.flatMap(([id, { value }]) => (isObject(value) ? [] : id)));
	const hasValue = (path: readonly string[], value: unknown): boolean =>
		!groupsWithOtherKeys.has(getPathId(path)) &&
		!listAncestorIds(path).some((id) => otherScalarIds.has(id)) &&
		isJsonEqual(leaves.get(getPathId(path))?.value, value);

	const pending = differences.filter(({ path, old }) => !hasValue(path, old));
	const conflict = pending.find(({ path, old, new: saved }) => {
		// An empty group has no value to lose, so keys that were added to it later are no conflict.
		const isEmptyGroup = [old, saved].every((side) => side === undefined || isObject(side));
		if (isEmptyGroup) return !isObject(getValueAtPath(current, path) ?? {}) && leaves.has(getPathId(path));
		return !hasValue(path, saved);
	});
	const edits = pending
		.filter(({ path }) => !groupsWithOtherKeys.has(getPathId(path)))
		.map(({ path, old }) => ({ path, value: old }))
		// Removals come first, because an old value can replace a whole group.
		.sort((a, b) => Number(a.value !== undefined) - Number(b.value !== undefined));
	return { edits, conflict, isReverted: pending.length === 0 };
}

function describeConflict(view: View, change: FileChange, current: JsonObject, conflict: Difference): string {
	const key = escapeControlCharacters(
		conflict.path.slice(change.isRegistry ? 1 : 0).join(".") || conflict.path.join("."),
	);
	const currentValue = getValueAtPath(current, conflict.path);
	const values = `The save left it as ${describeSide(conflict.new)}, and it is now ${isObject(currentValue) ? "an object" : describeSide(currentValue)}.`;
	return `${key} in ${formatFileNames(view, [change.file])} has changed since the latest save. ${values}`;
}

/** Reads the file of `change` without writing. `failure` is set if its old values cannot be restored. */
function inspectFile(view: View, change: FileChange): { isReverted?: boolean; failure?: string } {
	const opened = openFile(change.file);
	if (opened?.problem) return { failure: describeProblem(view, opened.problem) };
	const current = opened?.document.value ?? {};
	const { conflict, isReverted } = computeReversal(current, change);
	if (isReverted) return { isReverted };
	if (!pathExists(dirname(change.file))) {
		return { failure: `The directory of ${formatFileNames(view, [change.file])} no longer exists.` };
	}
	return {
		failure: conflict
			? describeConflict(view, change, current, conflict)
			: findFileRefusal(view, { file: change.file }),
	};
}

/** Restores the old values of `change`, after comparing them again under the lock. Returns an error message on failure. */
async function restoreFile(view: View, change: FileChange): Promise<string | undefined> {
	let failure: string | undefined;
	const computeEdits = (current: JsonObject): Edit[] => {
		const { edits, conflict } = computeReversal(current, change);
		failure = conflict && describeConflict(view, change, current, conflict);
		return conflict ? [] : edits;
	};
	const saved = await (await loadWriter()).editFile(change.file, computeEdits, { deleteIfEmpty: change.created });
	return saved.ok ? failure : describeProblem(view, saved.problem);
}

const formatChangedFiles = (view: View, changes: readonly FileChange[]): string =>
	formatFileNames(
		view,
		changes.map(({ file }) => file),
	);

function createFailure(view: View, ...lines: string[]): SaveOutcome {
	return { ok: false, view, before: view, changes: [], problem: lines.join("\n") };
}

/** Returns the outcome of an operation that changed the history, and no settings file. */
function createUnchangedOutcome(view: View, changes: readonly FileChange[], notes: string[]): SaveOutcome {
	return { ok: true, view, before: view, changes: [], changed: false, where: formatChangedFiles(view, changes), notes };
}

/** Restores `pendingChanges`, the files of `entry` that still have its values, and updates the history. */
async function undoEntry(before: View, entry: HistoryEntry, pendingChanges: FileChange[]): Promise<SaveOutcome> {
	const restored: FileChange[] = [];
	let failure: string | undefined;
	for (const change of pendingChanges.toReversed()) {
		failure ??= await restoreFile(before, change);
		if (!failure) restored.unshift(change);
	}
	if (restored.length === 0) return createFailure(before, `Not undone. ${failure}`, SKIP_HINT);
	const remaining = pendingChanges.filter((change) => !restored.includes(change));
	const historyProblem = await updateHistoryEntry(before.configPaths, entry, remaining);

	const changes = restored.flatMap(listKeyChanges).map((change) => ({ ...change, old: change.new, new: change.old }));
	const result = { view: reloadView(before), before, changes, isUndo: true };
	const where = formatChangedFiles(before, restored);
	if (failure) {
		const lines = [`Only a part was undone, in ${where}.`, ...describeChanges(result)];
		return { ...result, ok: false, problem: [...lines, `The rest was not undone. ${failure}`, SKIP_HINT].join("\n") };
	}
	const notes: string[] = [];
	if (restored.some(({ hasUnknownKeys }) => hasUnknownKeys)) {
		notes.push(
			"That save also changed keys that are not settings. The history does not keep those, so they were not restored.",
		);
	}
	if (historyProblem) notes.push(`The history still lists that save. ${describeProblem(before, historyProblem)}`);
	return { ...result, ok: true, changed: true, where, notes };
}

/**
 * Restores the keys of the latest save that is still in effect. Later saves that are already undone leave the history.
 * It refuses if one of the keys has changed since the save. `confirmUndo` runs before any settings file is written,
 * and returns a message to refuse.
 */
export async function undoLatestSave(
	staleView: View,
	confirmUndo?: (view: View, entry: HistoryEntry) => Promise<string | undefined>,
): Promise<SaveOutcome> {
	const view = reloadView(staleView);
	const { saves, problem } = readHistory(view.configPaths);
	const entry = saves.find(({ files }) => files.some((change) => !inspectFile(view, change).isReverted));
	const revertedSaves = saves.slice(0, entry && saves.indexOf(entry));
	const revertedChanges = revertedSaves.flatMap(({ files }) => files);
	// They go even if this undo fails, so that `undo --skip` drops the save that the failure names.
	if (revertedSaves.length > 0) await removeHistoryEntries(view.configPaths, revertedSaves);
	if (!entry) {
		if (problem) return createFailure(view, `Not undone. ${describeProblem(view, problem)}`, SKIP_HINT);
		return saves.length > 0 ? createUnchangedOutcome(view, revertedChanges, []) : createFailure(view, NO_SAVE);
	}

	const inspections = entry.files.map((change) => inspectFile(view, change));
	const failure = inspections.find((inspection) => inspection.failure)?.failure;
	if (failure) return createFailure(view, `Not undone. ${failure}`, SKIP_HINT);
	const refusal = await confirmUndo?.(view, entry);
	if (refusal) return createFailure(view, refusal);
	const pendingChanges = entry.files.filter((_, index) => !inspections[index]?.isReverted);
	const outcome = await undoEntry(view, entry, pendingChanges);
	if (outcome.ok && revertedSaves.length > 0) {
		const count = formatCount(revertedSaves.length, "later save");
		outcome.notes.push(`Passed over ${count}, already undone in ${formatChangedFiles(view, revertedChanges)}.`);
	}
	return outcome;
}

/** Drops the latest save, or a damaged last line, from the history. No settings file changes. */
export async function skipLatestSave(view: View): Promise<SaveOutcome> {
	const { configPaths } = view;
	const { saves, problem } = readHistory(configPaths);
	const [entry] = saves;
	if (!entry && !problem) return createFailure(view, NO_SAVE);
	const historyProblem = await (entry ? removeHistoryEntries(configPaths, [entry]) : removeDamagedLine(configPaths));
	if (historyProblem) return createFailure(view, `Not skipped. ${describeProblem(view, historyProblem)}`);
	const files = entry?.files ?? [];
	return createUnchangedOutcome(
		view,
		files,
		describeChanges({ view, changes: files.flatMap(listKeyChanges), isUndo: true }),
	);
}
