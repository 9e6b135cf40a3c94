// Accessors for one layer's tree, in which each key has one value.
import { getNode, getValues } from "../../../engine/merge.ts";
import type { Code, Diagnostic, Tree } from "../../../engine/types.ts";
import { reportDiagnostic } from "../../../engine/validate.ts";
import { MODES } from "../../schema/selection.ts";
import type { SettingsLayerSpec, Value } from "../discover/layer-spec.ts";

export const getOwnValue = (tree: Tree<SettingsLayerSpec>, ...path: string[]): Value | undefined =>
	getValues(tree, path)[0];

/** Removes `source`, the value at `path`, from its layer, and reports `message`. */
export function dropValue(
	source: Value,
	path: readonly string[],
	code: Code,
	message: string,
	severity?: Diagnostic["severity"],
): void {
	reportDiagnostic(source.layer, source.at, code, message, severity);
	(getNode(source.layer.tree, path.slice(0, -1)) as Tree<SettingsLayerSpec>).delete(path.at(-1) as string);
}

/** Returns the paths of the selections in preset `name`. */
export function getPresetSelectionPaths(name: string): string[][] {
	return [["presets", name], ...MODES.map((mode) => ["presets", name, mode])];
}

/** Returns the paths of the selections in `tree`: the pin, memory's, and each preset's. */
export function getSelectionPaths(tree: Tree<SettingsLayerSpec>): string[][] {
	const presets = tree.get("presets");
	const names = presets instanceof Map ? [...presets.keys()] : [];
	const paths = [[], ...MODES.map((mode) => ["modeSelections", mode]), ...names.flatMap(getPresetSelectionPaths)];
	return paths.filter((path) => getNode(tree, path) instanceof Map);
}

/** Returns a new tree with only the nodes of `tree` at `paths`. A `null` on a parent group becomes one on each path. */
export function pickPaths(
	tree: Tree<SettingsLayerSpec>,
	paths: readonly (readonly string[])[],
): Tree<SettingsLayerSpec> {
	const result: Tree<SettingsLayerSpec> = new Map();
	for (const [key, group] of Map.groupBy(paths, (path) => path[0] as string)) {
		const node = tree.get(key);
		if (!node || (node instanceof Map && node.size === 0)) continue;
		const childPaths = group.map((path) => path.slice(1));
		if (childPaths.some((path) => path.length === 0)) result.set(key, node);
		else {
			const children = node instanceof Map ? node : new Map(childPaths.map(([child]) => [child as string, node]));
			const picked = pickPaths(children, childPaths);
			if (picked.size > 0) result.set(key, picked);
		}
	}
	return result;
}
