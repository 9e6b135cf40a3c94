import { formatSuggestion, quoteValue } from "../../../engine/format.ts";
import { getNode, getValues, type MergedLayers } from "../../../engine/merge.ts";
import { readText } from "../../../engine/read.ts";
import type { LayerStack } from "../../../engine/stack.ts";
import { reportDiagnostic } from "../../../engine/validate.ts";
import { type ByMode, MODES } from "../../schema/selection.ts";
import { getCanonicalKey, KEY_ACTIONS } from "../../schema/shortcut-keys.ts";
import { type ConfigPaths, formatPath } from "../discover/config-paths.ts";
import type { SettingsLayerSpec } from "../discover/layer-spec.ts";
import { PRESET_VARIABLE, PROMPT_VARIABLES } from "../discover/layer-table.ts";

/** Reports each `active` that names no preset. A preset that a higher layer cleared counts as defined. */
export function checkActive(merged: MergedLayers<SettingsLayerSpec>): void {
	const presets = getNode(merged.tree, ["presets"]);
	const presetNames = presets instanceof Map ? [...presets.keys()] : [];
	for (const { value, layer, at } of getValues(merged.tree, ["active"])) {
		const name = (value as string | null)?.normalize();
		if (name === undefined || presetNames.includes(name)) continue;
		const message = `No such preset: ${quoteValue(name)}.${formatSuggestion(name, presetNames)}`;
		const diagnostic = reportDiagnostic(layer, layer.file ? at : [PRESET_VARIABLE], "unknown-preset", message);
		layer.droppedValues = [
			...(layer.droppedValues ?? []),
			{ diagnostic, path: ["active"], affectedKeys: [], mayLimit: false },
		];
	}
}

/** Removes from `merged` each `active` whose preset is not in force, so that a lower layer's applies. */
export function dropUndefinedActive(merged: MergedLayers<SettingsLayerSpec>): void {
	const values = getValues(merged.tree, ["active"])
		.map((active) => ({ ...active, value: (active.value as string | null)?.normalize() ?? null }))
		.filter(({ value }) => value === null || merged.get(["presets", value]) !== undefined);
	if (values.length > 0) merged.tree.set("active", values);
	else merged.tree.delete("active");
}

/** Warns when one key is given to two actions. */
export function checkSharedKeys(merged: MergedLayers<SettingsLayerSpec>): void {
	const actions = KEY_ACTIONS.flatMap((name) =>
		merged.getEffectiveValues(["shortcuts", name]).map((source) => ({ name, found: source })),
	);
	for (const [index, second] of actions.entries()) {
		for (const first of actions.slice(0, index)) {
			const { layer, at } = second.found.layer.file ? second.found : first.found;
			if (!layer.file) continue;
			const taken = (first.found.value as string[]).map(getCanonicalKey);
			const shared = (second.found.value as string[]).find((key) => taken.includes(getCanonicalKey(key)));
			const message = `${quoteValue(shared)} is in both ${first.name} and ${second.name}.`;
			if (shared) reportDiagnostic(layer, at, "shared-key", message, "warning");
		}
	}
}

/** Returns the text of each reminder file that `merged` names. An unusable file gets a warning. */
export function readReminders(
	merged: MergedLayers<SettingsLayerSpec>,
	stack: LayerStack<SettingsLayerSpec>,
	configPaths: ConfigPaths,
): ByMode<string> {
	const reminders: ByMode<string> = {};
	for (const mode of MODES) {
		const source = merged.getEffectiveValue(["prompts", mode]);
		if (!source) continue;
		stack.recordVersion(String(source.value));
		const read = readText(String(source.value));
		reminders[mode] = read?.text?.trim().replaceAll("\r\n", "\n") || undefined;
		if (reminders[mode]) continue;
		const fault = read?.problem ? `cannot be used. ${read.problem.message}` : read ? "is empty." : "does not exist.";
		const message = `${formatPath(configPaths, String(source.value))} ${fault} The bundled reminder is used.`;
		reportDiagnostic(
			source.layer,
			source.layer.file ? source.at : [PROMPT_VARIABLES[mode]],
			"reminder-file",
			message,
			"warning",
		);
	}
	return reminders;
}
