import { MergedLayers } from "../../../engine/merge.ts";
import type { Combiner } from "../../../engine/types.ts";
import type { Rules } from "../../../engine/validate.ts";
import { parseSelection } from "../../schema/selection.ts";
import { acceptsSelectionShorthand, getPolicy, refusesBlank } from "../../schema/settings.ts";
import { validateSelection } from "../../schema/values.ts";
import { isPolicy, isProject } from "../discover/layer-kinds.ts";
import type { Layer, SettingsLayerSpec, Value } from "../discover/layer-spec.ts";
import { isPresetsOnlyLayer } from "./legacy-forms.ts";

function intersectLists(lower: string[], upper: string[]): string[] {
	const lowerItems = new Set(lower);
	return upper.filter((item) => lowerItems.has(item));
}

/**
 * Splits the `values` of a restriction so that the policy's stand alone, and each remote's are resolved as if the
 * repository had no other remote. No layer can then replace or clear the policy's value, or one remote another's.
 */
function partitionRestriction(values: Value[]): Value[][] {
	const { policy = [], others = [] } = Object.groupBy(values, ({ layer }) => (isPolicy(layer) ? "policy" : "others"));
	const remotes = [...new Set(others.flatMap(({ layer }) => layer.matchedRemotes ?? []))];
	const sequences = remotes.map((remote) =>
		others.filter(({ layer }) => layer.matchedRemotes?.includes(remote) ?? true),
	);
	return [policy, ...(sequences.length > 0 ? sequences : [others])];
}

/** Returns the combiner that implements the `merge` of the setting at `path`. */
function getCombiner(path: readonly string[]): Combiner<SettingsLayerSpec> | undefined {
	const { merge, isRestriction, intersect = intersectLists } = getPolicy(path);
	const partition = isRestriction ? partitionRestriction : undefined;
	switch (merge) {
		case "replace":
			return undefined;
		case "add":
			return { partition, pick: (values) => values };
		case "all":
			return { partition, pick: (values) => values, join: intersect };
		case "narrow":
			return {
				partition,
				pick(values) {
					const userValue = values.findLast(({ layer }) => !isProject(layer));
					return values.filter((value) => value === userValue || isProject(value.layer));
				},
				join: intersect,
			};
		case "beside-model":
			return { pick: (values, getSibling) => values.filter(({ layer }) => layer === getSibling("model")?.layer) };
	}
}

/** The engine's rules for the settings schema. */
export const MERGE_RULES: Rules<SettingsLayerSpec> = {
	getCombiner: (path, layer) => getCombiner(layer && isPresetsOnlyLayer(layer) ? ["presets", ...path] : path),
	refusesBlank,
	expandShorthand: (group, text) =>
		acceptsSelectionShorthand(group) ? (validateSelection(text) ?? { ...parseSelection(text) }) : undefined,
};

export function mergeLayers(layers: readonly Layer[]): MergedLayers<SettingsLayerSpec> {
	return new MergedLayers(layers, MERGE_RULES);
}
