import { join } from "node:path";
import type { LayerStack } from "../../../engine/stack.ts";
import { reportDiagnostic } from "../../../engine/validate.ts";
import { findKeyConflict, getReservedKeys, KEY_ACTIONS } from "../../schema/shortcut-keys.ts";
import type { ConfigPaths } from "../discover/config-paths.ts";
import type { Layer, SettingsLayerSpec } from "../discover/layer-spec.ts";
import { dropValue, getOwnValue } from "./layer-tree.ts";
import { normalizeLegacyPreset, normalizePresetsFile } from "./legacy-forms.ts";
import { applyPolicies } from "./policies.ts";
import { normalizeSelections } from "./selections.ts";

function dropIgnoredKeys({ tree }: Layer): void {
	tree.delete("smallCapsPlanTitle");
	tree.delete("stableToolCatalog");
}

/** Drops trust from a recursive or remote key, because trust is granted to one project at a time. */
function dropTrustOfPatternKey(layer: Layer): void {
	if (!layer.match?.isRecursive && !layer.remotePattern) return;
	const trust = getOwnValue(layer.tree, "trustProject");
	if (trust) {
		const message = `Trust is for one project, so it has no effect under a ${layer.remotePattern ? "remote" : "/**"} key. Put it under the project's folder.`;
		reportDiagnostic(layer, trust.at, "unknown-key", message, "warning");
	}
	layer.tree.delete("trustProject");
	layer.tree.delete("trustedProviders");
}

function dropReservedKeys({ tree }: Layer, stack: LayerStack<SettingsLayerSpec>, { agentDir }: ConfigPaths): void {
	for (const action of KEY_ACTIONS) {
		const source = getOwnValue(tree, "shortcuts", action);
		if (!source?.value) continue;
		const reserved = getReservedKeys(stack.open(join(agentDir, "keybindings.json"))?.document?.value);
		const conflict = (source.value as string[]).map((key) => findKeyConflict(action, key, reserved)).find(Boolean);
		if (conflict) dropValue(source, ["shortcuts", action], "reserved-key", conflict);
	}
}

/** Prepares the validated `layer` for merging. The layers below it in `stack` must be normalized. */
export function normalizeLayer(layer: Layer, stack: LayerStack<SettingsLayerSpec>, configPaths: ConfigPaths): void {
	normalizePresetsFile(layer);
	normalizeLegacyPreset(layer);
	dropIgnoredKeys(layer);
	normalizeSelections(layer);
	dropReservedKeys(layer, stack, configPaths);
	dropTrustOfPatternKey(layer);
	applyPolicies(layer, stack.layers, configPaths);
}
