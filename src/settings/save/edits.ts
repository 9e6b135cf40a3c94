import { getNode } from "../../engine/merge.ts";
import { getDefinition, getSchemaAtPath } from "../../engine/schema.ts";
import { type Edit, getValueAtPath, hasPathPrefix, type JsonObject } from "../../engine/types.ts";
import { isPairKey, listSpellings } from "../schema/key-paths.ts";
import {
	isSelectionKey,
	type Level,
	parseSelection,
	pickPart,
	SELECTION_KEYS,
	type Selection,
} from "../schema/selection.ts";
import { entrySchema } from "../schema/settings.ts";
import type { View } from "../view.ts";

/**
 * A change to one setting, by its path in the merged view. The value `undefined` removes the key. A function receives
 * the file's current value, read under the lock, and returns the new one.
 */
export interface Change extends Edit {
	value: unknown | ((current: unknown) => unknown);
}

/** Returns changes that write the defined fields of `selection` under the path `group`. */
export function createSelectionChanges(group: readonly string[], selection: Selection): Change[] {
	return SELECTION_KEYS.filter((key) => selection[key]).map((key) => ({
		path: [...group, key],
		value: selection[key],
	}));
}

/** Returns a change that appends `items`, without duplicates, to the file's own list at `path`. */
export function createAddition(path: readonly string[], items: readonly unknown[]): Change {
	return { path, value: (current: unknown) => [...new Set([...[current ?? []].flat(), ...items])] };
}

export function createRemovals(paths: readonly (readonly string[])[]): Change[] {
	return paths.map((path) => ({ path, value: undefined }));
}

/** Returns the value in the raw JSON `layer` at `path`, a path of the merged view. */
export function getWrittenValue(layer: unknown, path: readonly string[]): unknown {
	return getValueAtPath(layer, listSpellings(layer, path)[0] ?? []);
}

/** If `layer` sets an ancestor of `path` to `null`, returns changes that keep that group's other keys cleared. */
function preserveClearedKeys({ merged }: View, layer: unknown, { path, value }: Change): Change[] {
	const depth = path.findIndex((_, index) => getWrittenValue(layer, path.slice(0, index)) === null);
	if (depth < 1 || value === undefined) return [];
	return path.slice(depth).flatMap((segment, index) => {
		const groupPath = path.slice(0, depth + index);
		const group = getNode(merged.tree, groupPath);
		const others = group instanceof Map ? [...group.keys()].filter((key) => key !== segment) : [];
		return others.map((key) => ({ path: [...groupPath, key], value: null }));
	});
}

/** Returns the selection at `group` if it is in shorthand: one string, or a `model` that includes its provider. */
function getShorthandSelection(layer: unknown, group: readonly string[]): Selection | undefined {
	const schema = getSchemaAtPath(entrySchema, group);
	if (!schema || !getDefinition(schema).shape?.model) return undefined;
	const [groupValue, provider, model, level] = [[], ...SELECTION_KEYS].map((key) =>
		getWrittenValue(layer, group.concat(key)),
	);
	const text = typeof groupValue === "string" ? groupValue : !provider && model;
	const selection = typeof text === "string" ? parseSelection(text) : undefined;
	return selection && level !== undefined ? pickPart(selection, "model") : selection;
}

/** Returns the top-level selection of the raw JSON `layer`, in any form, without validation. */
export function getWrittenSelection(layer: unknown): Selection {
	const [provider, model, thinkingLevel] = SELECTION_KEYS.map((key) => getWrittenValue(layer, [key])).map((value) =>
		typeof value === "string" ? value.trim() : "",
	);
	const level = thinkingLevel ? { thinkingLevel: thinkingLevel as Level } : {};
	return { ...(provider && model ? { provider, model } : getShorthandSelection(layer, [])), ...level };
}

/** If `changes` modify one field of the shorthand selection at `group`, adds changes that preserve its other fields. */
function expandShorthand(layer: unknown, changes: readonly Change[], group: readonly string[]): readonly Change[] {
	const selection = getShorthandSelection(layer, group);
	if (!selection) return changes;
	const isStringForm = typeof getWrittenValue(layer, group) === "string";
	const getRelativeKey = ({ path }: Change): string => path.slice(group.length).join(".");
	const selectionChanges = changes.filter(
		(change) =>
			hasPathPrefix(change.path, group) &&
			(isStringForm ? getRelativeKey(change) : isSelectionKey(getRelativeKey(change))),
	);
	const others = changes.filter((change) => !selectionChanges.includes(change));
	const getCurrentValue = (change: Change): unknown =>
		getValueAtPath(selection, [getRelativeKey(change)]) ?? getWrittenValue(layer, change.path);
	if (selectionChanges.every((change) => change.value === getCurrentValue(change))) return others;
	const preservedChanges = createSelectionChanges(group, selection).filter(
		(part) => !selectionChanges.some((change) => getRelativeKey(change) === getRelativeKey(part)),
	);
	const isEmptied =
		isStringForm && [...preservedChanges, ...selectionChanges].every(({ value }) => value === undefined);
	return [...others, ...(isEmptied ? createRemovals([group]) : [...preservedChanges, ...selectionChanges])];
}

/** Adds the removal of `fallbackModels` beside each model that `changes` remove or clear. */
function addFallbackRemovals(changes: readonly Change[]): Change[] {
	const modelRemovals = changes.filter(({ path, value }) => isPairKey(path) && path.at(-1) === "model" && !value);
	return [...createRemovals(modelRemovals.map(({ path }) => path.with(-1, "fallbackModels"))), ...changes];
}

/** Converts `requestedChanges` to edits of the layer at the path `at` in `file`, in the file's own key spelling. */
export function toEdits(
	view: View,
	file: JsonObject,
	at: readonly string[],
	requestedChanges: readonly Change[],
): Edit[] {
	const layer = getValueAtPath(file, at);
	const resolved = addFallbackRemovals(requestedChanges).map(({ path, value }) => ({
		path,
		value: typeof value === "function" ? value(getWrittenValue(layer, path)) : value,
	}));
	const groups = resolved.flatMap(({ path }) => path.map((_, depth) => path.slice(0, depth)));
	const changes = groups.reduce((all: readonly Change[], group) => expandShorthand(layer, all, group), resolved);
	const cleared = changes.flatMap((change) => preserveClearedKeys(view, layer, change));
	const stillCleared = cleared.filter(({ path }) => !changes.some((change) => hasPathPrefix(change.path, path)));
	return [...stillCleared, ...changes].flatMap((change) => {
		const { value } = change;
		// A removal or `null` applies to every spelling of the key in the file.
		const spellings = listSpellings(layer, change.path).filter(
			(path, index) => index === 0 || ((value ?? null) === null && getValueAtPath(layer, path) !== undefined),
		);
		return spellings.map((path) => ({ path: [...at, ...path], value }));
	});
}
