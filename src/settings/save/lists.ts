import { quoteValue } from "../../engine/format.ts";
import { getValues } from "../../engine/merge.ts";
import { getSchemaAtPath } from "../../engine/schema.ts";
import { getLayerScope, type Scope, type Value } from "../layers/index.ts";
import { describeLocation } from "../report/describe.ts";
import { entrySchema, getPolicy, isAdditive } from "../schema/settings.ts";
import { ignoresCase } from "../schema/values.ts";
import type { View } from "../view.ts";
import type { SaveStep } from "./steps.ts";
import { getSaveTarget, isTarget, listLayersUpTo, listTargetsWithKey, type Target } from "./targets.ts";

type Path = readonly string[];

/** Normalises a raw list value, which may be absent, `null` or a single item. */
const toItems = (writtenValue: unknown): unknown[] => [writtenValue ?? []].flat();

/** Returns a predicate that compares an element of the list at `path` with `item`. */
function createItemMatcher(path: Path, item: string): (candidate: unknown) => boolean {
	const schema = getSchemaAtPath(entrySchema, path);
	const normalizeItem = (text: string): string => (schema && ignoresCase(schema) ? text.toLowerCase() : text).trim();
	return (candidate) => typeof candidate === "string" && normalizeItem(candidate) === normalizeItem(item);
}

/** Returns true if the list at `path` replaces lower layers' lists, so that `[]` differs from "not set". */
const replacesLowerList = (path: Path): boolean => ["replace", "narrow"].includes(getPolicy(path).merge);

/**
 * Returns the items that an edit of the list in `target` starts from. An unset list that replaces lower ones starts
 * as a copy of the one that it shadows, so that only one item changes. A project never gets the user's own items.
 */
function getInitialItems(view: View, target: Target, path: Path, writtenValue: unknown): unknown[] {
	if (writtenValue || !replacesLowerList(path)) return toItems(writtenValue);
	const values = getValues(view.merged.tree, path);
	const defaultValue = values.find(({ layer }) => layer === view.layers[0]);
	const lowerLayers = listLayersUpTo(view, target).filter(
		(layer) => !target.directory || getLayerScope(layer) === "project",
	);
	return toItems(values.findLast(({ layer }) => lowerLayers.includes(layer))?.value ?? defaultValue?.value);
}

/** Returns a step that appends `item` to the list at `path` in `scope`. */
export function addItem(scope: Scope, path: Path, item: string): SaveStep {
	return (view) => {
		const target = getSaveTarget(view, scope, path);
		const values = getValues(view.merged.tree, path);
		const targetIndex = values.findIndex(({ layer }) => isTarget(layer, target));
		if (
			isAdditive(path) &&
			values[targetIndex]?.value === null &&
			values.slice(0, targetIndex).some(({ value }) => toItems(value).length > 0)
		) {
			const location = describeLocation(view, values[targetIndex]);
			return `${location} clears this list with null. Replacing it with a list would restore the cleared items.`;
		}
		const updateList = (writtenValue: unknown): unknown => {
			// A copy of the inherited allow list would permit the very models that the new list is meant to exclude.
			const items = getPolicy(path).isRestriction
				? toItems(writtenValue)
				: getInitialItems(view, target, path, writtenValue);
			return items.some(createItemMatcher(path, item)) ? writtenValue : [...items, item];
		};
		return [{ target, changes: [{ path, value: updateList }] }];
	};
}

/** Returns the highest effective value of the list at `path` that contains `item`. */
export function findItemSource({ merged }: View, path: Path, item: string): Value | undefined {
	return merged.getEffectiveValues(path).findLast(({ value }) => toItems(value).some(createItemMatcher(path, item)));
}

/** Returns a step that removes `item` from the list at `path`. An additive list loses only the items of `scope`. */
export function removeItem(scope: Scope, path: Path, item: string): SaveStep {
	const isItem = createItemMatcher(path, item);
	return (view) => {
		const targets = isAdditive(path) ? listTargetsWithKey(view, scope, path) : [getSaveTarget(view, scope, path)];
		const source = isAdditive(path) && findItemSource(view, path, item);
		const isInScope = getValues(view.merged.tree, path).some(
			({ layer, value }) => toItems(value).some(isItem) && targets.some((target) => isTarget(layer, target)),
		);
		if (source && !isInScope)
			return `${quoteValue(item)} comes from ${describeLocation(view, source)}. Remove it there.`;
		return targets.map((target) => {
			const updateList = (writtenValue: unknown): unknown => {
				const items = getInitialItems(view, target, path, writtenValue);
				const remainingItems = items.filter((candidate) => !isItem(candidate));
				if (remainingItems.length === items.length) return writtenValue;
				return remainingItems.length > 0 || replacesLowerList(path) ? remainingItems : undefined;
			};
			return { target, changes: [{ path, value: updateList }] };
		});
	};
}
