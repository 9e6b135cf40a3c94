import type { Tree } from "../../../engine/types.ts";
import { LEGACY_PRESET, MODES } from "../../schema/selection.ts";
import type { Layer, SettingsLayerSpec } from "../discover/layer-spec.ts";
import { isCommentKey } from "../discover/registry.ts";

/** Whether a layer is a `presets.json`, whose top-level keys are the names of presets. */
export const isPresetsOnlyLayer = ({ format }: Layer): boolean => format === "presets";

/** Moves the entries of a `presets.json` under `presets`. */
export function normalizePresetsFile(layer: Layer): void {
	if (!isPresetsOnlyLayer(layer)) return;
	// Text under a key such as `_comment` is a comment, not an error.
	layer.diagnostics = layer.diagnostics.filter(({ path = [] }) => path.length !== 1 || !isCommentKey(String(path[0])));
	for (const preset of layer.tree.values()) {
		if (!(preset instanceof Map)) continue;
		// Pi's example reads an empty list as "leave the tools alone".
		const tools = preset.get("tools");
		if (Array.isArray(tools) && String(tools[0]?.value) === "") preset.delete("tools");
	}
	layer.tree = new Map([["presets", layer.tree]]);
}

/** Reads `plan` and `build` at the top of a layer as the preset `default`, active unless the file sets `active`. */
export function normalizeLegacyPreset(layer: Layer): void {
	const getOrCreateGroup = (parent: Tree<SettingsLayerSpec>, key: string): Tree<SettingsLayerSpec> => {
		const node = parent.get(key);
		if (node instanceof Map) return node;
		parent.set(key, new Map());
		return getOrCreateGroup(parent, key);
	};
	for (const mode of MODES) {
		const node = layer.tree.get(mode);
		if (!node) continue;
		layer.tree.delete(mode);
		const preset = getOrCreateGroup(getOrCreateGroup(layer.tree, "presets"), LEGACY_PRESET);
		if (!preset.has(mode)) preset.set(mode, node);
		const setsActive = layer.tree.has("active") || layer.diagnostics.some(({ key }) => key === "active");
		if (setsActive || !(node instanceof Map)) continue;
		const at = [...(layer.at ?? []), mode];
		layer.tree.set("active", [{ value: LEGACY_PRESET, input: LEGACY_PRESET, layer, at }]);
	}
}
