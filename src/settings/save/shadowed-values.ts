import { getValues } from "../../engine/merge.ts";
import type { Edit } from "../../engine/types.ts";
import { getLayerScope, isEnvironment, isProject, isWritable, type Layer, type Value } from "../layers/index.ts";
import { describeLocation } from "../report/describe.ts";
import { isSelectionKey } from "../schema/selection.ts";
import { getPolicy } from "../schema/settings.ts";
import type { View } from "../view.ts";
import { isTarget, type Target } from "./targets.ts";

/**
 * Returns advice on overriding `shadowingLayer` with the value in `savedLayer`. It never advises editing team files.
 */
function describeRemedy(shadowingLayer: Layer, savedLayer: Layer, path: readonly string[]): string {
	const [scope, savedScope] = [getLayerScope(shadowingLayer), getLayerScope(savedLayer)];
	if (isEnvironment(shadowingLayer)) return "Unset the variable to use it.";
	if (scope === savedScope && !isWritable(shadowingLayer)) return "Edit that file to use it.";
	if (scope !== "project" || savedScope === "project") return `Save with --${scope} to override that.`;
	if (isSelectionKey(path[0])) return "To put your own pin above the project's, use /fmodel in Pi.";
	if (path[0] === "active") return "To put your own preset above the project's, use /preset in Pi.";
	return savedScope === "global"
		? "It still applies in other folders."
		: "It applies once the project no longer sets it.";
}

/** Returns the highest of `higherValues` that replaces the saved value at `path`, and is not merged with it. */
function findShadowingValue(higherValues: readonly Value[], path: readonly string[]): Value | undefined {
	const { merge } = getPolicy(path);
	const isCombined = ({ value, layer }: Value): boolean =>
		value !== null && (merge === "add" || merge === "all" || (merge === "narrow" && isProject(layer)));
	return higherValues.findLast((candidate) => !isCombined(candidate));
}

/** Returns a note for each layer that shadows one of the `changes` saved to `target`. */
export function describeShadowedValues(view: View, target: Target, changes: readonly Edit[]): string[] {
	const written = changes.filter(
		({ path, value }) =>
			value !== undefined && !view.restrictions.get(path.join("."))?.some(({ layer }) => isTarget(layer, target)),
	);
	if (written.length > 0 && target.directory && !view.getTrust(target.directory).isEnabled) {
		return ["It is off until you trust this project: /plan-settings trust."];
	}
	const notesByLayer = new Map<unknown, string>();
	for (const { path } of written) {
		const values = getValues(view.merged.tree, path);
		const savedIndex = values.findLastIndex(({ layer }) => isTarget(layer, target));
		const shadowing = findShadowingValue(values.slice(savedIndex + 1), path);
		if (
			savedIndex < 0 ||
			!shadowing ||
			notesByLayer.has(shadowing.layer) ||
			String(shadowing.value) === String(values[savedIndex]?.value)
		)
			continue;
		const { layer } = shadowing;
		const remedy = describeRemedy(layer, (values[savedIndex] as Value).layer, path);
		notesByLayer.set(layer, `The ${layer.name} layer hides it here (${describeLocation(view, shadowing)}). ${remedy}`);
	}
	return [...notesByLayer.values()];
}
