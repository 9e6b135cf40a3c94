// A session reads its files again on a save and on a retry. Only the user can make such a reading drop a choice.
import { getValues, listLeaves } from "../engine/merge.ts";
import { hasPathPrefix, type Tree } from "../engine/types.ts";
import { isOverride, type Layer, type SettingsLayerSpec, type Value } from "./layers/index.ts";
import { PAIR_KEYS, SELECTION_KEYS } from "./schema/selection.ts";
import { rebuildView, type View } from "./view.ts";

type Path = readonly string[];

interface PresetInUse {
	name: string;
	/** The `active` value that names it. */
	origin?: Value;
}

/** Returns true if the user's own action in this session removed `value`, which stood at `path`. */
export type IsReleased = (path: Path, value: Value) => boolean;

/** Returns true if `a` and `b`, from two readings, are the same object in the same file. */
export function isSameLayer(a: Layer, b: Layer): boolean {
	return a.kind === b.kind && a.file === b.file && a.at?.[0] === b.at?.[0];
}

/** Returns the lowest index in `newView.layers` at which a layer does not rank below `layer` of `oldView`. */
function findRankIndex(oldView: View, newView: View, layer: Layer): number {
	for (const older of oldView.layers.slice(0, oldView.layers.indexOf(layer) + 1).reverse()) {
		const index = newView.layers.findIndex((newer) => isSameLayer(newer, older));
		if (index >= 0) return isSameLayer(older, layer) ? index : index + 1;
	}
	return 0;
}

/** Returns a copy of `tree` with `values` at `path`. Without `values`, the copy lacks that key. */
function replaceLeaf(
	tree: Tree<SettingsLayerSpec>,
	[key = "", ...rest]: Path,
	values?: Value[],
): Tree<SettingsLayerSpec> {
	const copy = new Map(tree);
	const child = tree.get(key);
	if (rest.length > 0) copy.set(key, replaceLeaf(child instanceof Map ? child : new Map(), rest, values));
	else if (values) copy.set(key, values);
	else copy.delete(key);
	return copy;
}

/** Returns a copy of `layer` that has only `leaves`, each of which names the copy as its layer. */
function copyLayer(layer: Layer, leaves: readonly (readonly [Path, Value])[], overrides: Partial<Layer> = {}): Layer {
	const copy: Layer = { ...layer, ...overrides, tree: new Map() };
	for (const [path, value] of leaves) copy.tree = replaceLeaf(copy.tree, path, [{ ...value, layer: copy }]);
	return copy;
}

/** Returns the values of the pin, of memory, of the accounts and of `presets` that `newView` drops for a lower layer's. */
function findLostValues(
	oldView: View,
	newView: View,
	presets: readonly PresetInUse[],
	isReleased: IsReleased,
): [Path, Value][] {
	const roots = [
		...SELECTION_KEYS.map((key) => [key]),
		["fallbackModels"],
		["active"],
		["modeSelections"],
		["accounts"],
		...presets.map(({ name }) => ["presets", name]),
	];
	const isLost = (path: Path, value = oldView.merged.getEffectiveValue(path)): boolean => {
		if (!value?.layer.file || isReleased(path, value)) return false;
		const replacement = newView.merged.getEffectiveValue(path);
		return !replacement || newView.layers.indexOf(replacement.layer) < findRankIndex(oldView, newView, value.layer);
	};
	// A preset with no model leaves the choice to the presets below it, so their `active` values matter too.
	const newActiveValues = getValues(newView.merged.tree, ["active"]);
	const lostOrigins = presets.flatMap(({ origin }): [Path, Value][] => {
		if (
			!origin?.layer.file ||
			origin === oldView.merged.getEffectiveValue(["active"]) ||
			isReleased(["active"], origin)
		)
			return [];
		return newActiveValues.some(({ layer, value }) => value !== null && isSameLayer(layer, origin.layer))
			? []
			: [[["active"], origin]];
	});
	return roots
		.flatMap((root) => listLeaves(oldView.merged.tree, root))
		.flatMap(([path]): [Path, Value][] => {
			const value = oldView.merged.getEffectiveValue(path);
			// The provider and the fallbacks belong to the model beside them.
			const followsModel = [...PAIR_KEYS, "fallbackModels"].includes(path.at(-1) ?? "");
			return value && isLost(followsModel ? path.with(-1, "model") : path) ? [[path, value]] : [];
		})
		.concat(lostOrigins);
}

/**
 * Returns `newView` with the errors of files that were unreadable in `oldView` and are now empty or missing. An editor,
 * a checkout or a sync tool passes through that state, so it is no evidence that the file restricts or chooses nothing.
 */
export function retainErrors(oldView: View, newView: View): View {
	const errors = oldView.droppedValues.flatMap((droppedValue) => {
		const { file, path } = droppedValue.diagnostic;
		const layers = newView.layers.filter((layer) => layer.file === file);
		const isEmpty = layers.every(({ state, document }) => !["broken", "off"].includes(state) && !document?.text.trim());
		// The registry can hold an entry of any rank up to the override's.
		const layer = file === newView.configPaths.registry ? newView.layers.findLast(isOverride) : layers.at(-1);
		if (!layer || !isEmpty) return [];
		if (!path) return { ...droppedValue, layer, path: ["model"] };
		return droppedValue.affectedKeys.length > 0 ? { ...droppedValue, layer } : [];
	});
	return { ...newView, droppedValues: [...newView.droppedValues, ...errors] };
}

/**
 * Returns `newView` with each choice of `oldView` that it would drop for a lower layer or for Pi's default.
 * `presets` are the presets in use, highest first.
 */
export function retainChoices(
	oldView: View,
	newView: View,
	presets: readonly PresetInUse[],
	isReleased: IsReleased,
): View {
	if (oldView === newView) return newView;
	const lostValues = findLostValues(oldView, newView, presets, isReleased);
	let view = newView;
	if (lostValues.length > 0) {
		// A `null` that was added by hand would clear the retained value.
		const clearsLostValue = (path: Path, { value }: Value): boolean =>
			value === null && lostValues.some(([lostPath]) => hasPathPrefix(lostPath, path));
		const layerGroups = newView.layers.map((layer) => {
			const leaves = listLeaves(layer.tree).map(([path]) => [path, getValues(layer.tree, path)[0] as Value] as const);
			const keptLeaves = leaves.filter((leaf) => !clearsLostValue(...leaf));
			return [keptLeaves.length < leaves.length ? copyLayer(layer, keptLeaves) : layer];
		});
		for (const [layer, leaves] of Map.groupBy(lostValues, ([, value]) => value.layer)) {
			const copy = copyLayer(layer, leaves, { diagnostics: [], droppedValues: [], reason: "as it was, until /reload" });
			layerGroups[findRankIndex(oldView, newView, layer)]?.unshift(copy);
		}
		// A retained choice must not escape the hold on a provider that the user has not agreed to.
		const newProviders = [...newView.newProviders, ...oldView.newProviders];
		view = { ...rebuildView(newView, layerGroups.flat()), newProviders };
	}
	return retainErrors(oldView, view);
}
