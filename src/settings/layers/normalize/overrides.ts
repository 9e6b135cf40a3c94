// A registry entry ranks below the project. A flag in it promotes its pin or its active preset above the project.
import { SELECTION_KEYS } from "../../schema/selection.ts";
import { isOverride } from "../discover/layer-kinds.ts";
import type { DroppedValue, Layer } from "../discover/layer-spec.ts";
import { getOwnValue } from "./layer-tree.ts";

/** Each flag, the keys that it promotes, and the keys that select the winning entry, in order of priority. */
const PROMOTIONS = [
	{ flag: "overrideProject", keys: [...SELECTION_KEYS, "fallbackModels"], decidedBy: ["model", "thinkingLevel"] },
	{ flag: "overrideProjectPreset", keys: ["active"], decidedBy: ["active"] },
];

const hasFlag = ({ tree }: Layer, flag: string): boolean => getOwnValue(tree, flag)?.value === true;

/** Replaces the empty override layer in `layers` with one for each entry whose winning pin or preset has its flag set. */
export function promoteOverrides(layers: Layer[]): void {
	const entries = layers.filter((layer) => layer.match ?? layer.matchedRemotes);
	const winners = PROMOTIONS.map(({ decidedBy }) =>
		decidedBy.map((key) => entries.findLast(({ tree }) => tree.has(key))).find(Boolean),
	);
	const index = layers.findIndex(isOverride);
	const overrides = entries.flatMap((entry) => {
		const promotions = PROMOTIONS.filter(
			({ flag }, promotionIndex) => winners[promotionIndex] === entry && hasFlag(entry, flag),
		);
		if (promotions.length === 0) return [];
		const { file, at, document, match, remotePattern } = entry;
		const empty = layers[index] as Layer;
		const layer: Layer = {
			...empty,
			state: "loaded",
			file,
			at,
			document,
			match,
			remotePattern,
			tree: new Map(),
			diagnostics: [],
		};
		for (const key of promotions.flatMap(({ keys }) => keys)) {
			const source = getOwnValue(entry.tree, key);
			if (source) layer.tree.set(key, [{ ...source, layer }]);
			entry.tree.delete(key);
		}
		return layer;
	});
	if (overrides.length > 0) layers.splice(index, 1, ...overrides);
}

/** Returns `droppedValue`, attributed to the override layer if its key would have been promoted. */
export function promoteDroppedValue(droppedValue: DroppedValue, layers: readonly Layer[]): DroppedValue {
	const isPromoted = PROMOTIONS.some(
		({ flag, keys }) => hasFlag(droppedValue.layer, flag) && keys.includes(droppedValue.path.join()),
	);
	return isPromoted ? { ...droppedValue, layer: layers.findLast(isOverride) ?? droppedValue.layer } : droppedValue;
}
