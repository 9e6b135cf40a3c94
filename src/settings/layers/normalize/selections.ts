// The rules that make the keys of one selection agree, within one layer.
import { getNode } from "../../../engine/merge.ts";
import type { Tree } from "../../../engine/types.ts";
import { reportDiagnostic } from "../../../engine/validate.ts";
import { parseSelection } from "../../schema/selection.ts";
import { validateSelection } from "../../schema/values.ts";
import type { Layer, SettingsLayerSpec } from "../discover/layer-spec.ts";
import { getOwnValue, getSelectionPaths } from "./layer-tree.ts";

function resolveAlias(group: Tree<SettingsLayerSpec>): void {
	const [alias, model] = [getOwnValue(group, "modelId"), getOwnValue(group, "model")];
	if (!alias) return;
	group.delete("modelId");
	if (!model) group.set("model", [alias]);
	else if (alias.value !== model.value) {
		reportDiagnostic(alias.layer, alias.at, "duplicate-key", 'Ignored, since "model" is set too.', "warning");
	}
}

/** Reads a `model` with no `provider` as `provider/model[:level]`. A `thinkingLevel` beside it wins over that level. */
function splitModel(group: Tree<SettingsLayerSpec>, invalidProviderPaths: ReadonlySet<string>): void {
	const model = getOwnValue(group, "model");
	if (typeof model?.value !== "string" || getOwnValue(group, "provider")?.value || validateSelection(model.value))
		return;
	// Beside a provider that is mistyped, `org/name` is a model's id, and `org` is not where the user wants it sent.
	if (invalidProviderPaths.has(model.at.slice(0, -1).join("\0"))) return;
	for (const [key, value] of Object.entries(parseSelection(model.value) ?? {})) {
		if (key !== "thinkingLevel" || !group.has(key)) group.set(key, [{ ...model, value, input: value }]);
	}
}

/** Makes `provider` and `model` in `group` one value: both are set, both are cleared, or both are absent. */
function joinPair(group: Tree<SettingsLayerSpec>): void {
	const [provider, model] = [getOwnValue(group, "provider"), getOwnValue(group, "model")];
	const half = [provider, model].find((source) => source?.value);
	if ((provider?.value && model?.value) || !half) {
		const [first, second] = [provider ?? model, model ?? provider];
		if (first && second) group.set("provider", [first]).set("model", [second]);
		return;
	}
	// The message is about the model, and its fallbacks go with it.
	for (const key of ["provider", "model", "fallbackModels"]) group.delete(key);
	const missing = half === model ? "provider" : "model";
	reportDiagnostic(half.layer, half.at, "half-pair", `"${missing}" is missing: provider and model go together.`);
}

function dropStrayFallbacks(group: Tree<SettingsLayerSpec>): void {
	const list = getOwnValue(group, "fallbackModels");
	if (!list?.value || getOwnValue(group, "model")?.value) return;
	group.delete("fallbackModels");
	const message = 'Fallbacks belong to the model beside them, and there is none. Set "model" in the same object.';
	reportDiagnostic(list.layer, list.at, "stray-fallbacks", message);
}

/** Returns the paths of the groups that have an invalid or misspelled `provider`. */
function findInvalidProviderPaths({ diagnostics }: Layer): Set<string> {
	const providerDiagnostics = diagnostics.filter(
		({ code, path, suggestedKey }) =>
			(code === "invalid-value" && /^\s*provider\s*$/i.test(String(path?.at(-1)))) ||
			(code === "unknown-key" && suggestedKey === "provider"),
	);
	return new Set(providerDiagnostics.map(({ path = [] }) => path.slice(0, -1).join("\0")));
}

export function normalizeSelections(layer: Layer): void {
	const invalidProviderPaths = findInvalidProviderPaths(layer);
	for (const path of getSelectionPaths(layer.tree)) {
		const group = getNode(layer.tree, path) as Tree<SettingsLayerSpec>;
		resolveAlias(group);
		splitModel(group, invalidProviderPaths);
		joinPair(group);
		dropStrayFallbacks(group);
	}
}
