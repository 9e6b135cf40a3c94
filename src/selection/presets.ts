// Which presets are active. The highest one applies in full. Those below it supply a model where it has none.
import { findClosestMatch } from "../engine/format.ts";
import { getValues } from "../engine/merge.ts";
import { type DroppedValue, isEnvironment, isProject, type Layer, type Value } from "../settings/layers/index.ts";
import type { Mode } from "../settings/schema/selection.ts";
import type { Preset } from "../settings/schema/settings.ts";
import { resolvePreset, type View } from "../settings/view.ts";
import type { Choices } from "./choices.ts";

export const ACTIVE = ["active"];

/** The keys of a preset that restrict the agent. If one is dropped, the agent can do more than the user intended. */
const RESTRICTING_KEYS = ["tools", "mode"];

export interface ActivePreset {
	name: string;
	source: "command" | "flag" | "variable" | "file";
	/** The `active` value, for a variable or a file. */
	origin?: Value;
}

export function getPreset({ settings }: View, name: string): Preset | undefined {
	return settings.presets && Object.hasOwn(settings.presets, name) ? settings.presets[name] : undefined;
}

/** Returns the name in the `active` of `layer` itself, whether or not that preset exists. */
export function getWrittenPresetName({ tree }: Layer): string | undefined {
	const value = getValues(tree, ACTIVE)[0]?.value;
	return typeof value === "string" ? value.normalize() : undefined;
}

function isCleared({ clearedPresets = [] }: Choices, name: unknown): boolean {
	return clearedPresets.includes(name as string);
}

/** Returns the name in `PI_PRESET`, whether or not that preset exists, unless the session has cleared it. */
export function getVariablePresetName({ layers }: View, choices: Choices): string | undefined {
	return layers
		.filter(isEnvironment)
		.map(getWrittenPresetName)
		.find((name) => name && !isCleared(choices, name));
}

/** Returns the highest name that a command, `--preset` or `PI_PRESET` gives, whether or not that preset exists. */
export function getUnsavedPresetName(view: View, choices: Choices): string | undefined {
	if (choices.preset === null) return undefined;
	return choices.preset ?? choices.flagPreset ?? getVariablePresetName(view, choices);
}

/** Returns the active presets that exist, highest first, down to the first `null`. */
export function listActivePresets(view: View, choices: Choices = {}): ActivePreset[] {
	if (choices.preset === null) return [];
	const values = getValues(view.merged.tree, ACTIVE).filter(({ value }) => !isCleared(choices, value));
	const presets = values.slice(values.findLastIndex(({ value }) => value === null) + 1).map(
		(origin): ActivePreset => ({
			name: String(origin.value),
			source: isEnvironment(origin.layer) ? "variable" : "file",
			origin,
		}),
	);
	if (choices.flagPreset) presets.push({ name: choices.flagPreset, source: "flag" });
	if (choices.preset) presets.push({ name: choices.preset, source: "command" });
	return presets.filter(({ name }) => getPreset(view, name)).reverse();
}

function hasModel(view: View, name: string, mode: Mode): boolean {
	return resolvePreset(view, name, mode)?.selection.model !== undefined;
}

/** Returns the active presets that are candidates in `mode`: highest first, down to the first that has a model. */
export function listSelectingPresets(view: View, mode: Mode, choices: Choices): ActivePreset[] {
	const presets = listActivePresets(view, choices);
	const index = presets.findIndex(({ name }) => hasModel(view, name, mode));
	return index < 0 ? presets : presets.slice(0, index + 1);
}

export function getActivePresetName(view: View, choices: Choices = {}): string | undefined {
	return listActivePresets(view, choices)[0]?.name;
}

/** Returns the preset whose tools, instructions and mode apply. In a child session, only its own `--preset` does. */
export function getAppliedPresetName(view: View, choices: Choices): string | undefined {
	return listActivePresets(view, choices).find(({ source }) => !choices.isChild || source === "flag")?.name;
}

/** Returns true if an `active` in `layer` could not select the model of `mode`, because of a higher `active`. */
export function isActiveShadowed(view: View, mode: Mode, choices: Choices, layer: Layer): boolean {
	if (choices.preset === null || isCleared(choices, getWrittenPresetName(layer))) return true;
	return getValues(view.merged.tree, ACTIVE).some(
		({ value, layer: otherLayer }) =>
			view.layers.indexOf(otherLayer) > view.layers.indexOf(layer) &&
			!isCleared(choices, value) &&
			(value === null || hasModel(view, String(value), mode)),
	);
}

/** Returns the restricting key of a preset that `droppedValue` was meant for, also if it is misspelt. */
export function getRestrictingKey({ path, diagnostic }: DroppedValue): string | undefined {
	const [group, , key = ""] = path;
	if (group !== "presets" || path.length !== 3 || diagnostic.code === "project-loosens") return undefined;
	if (diagnostic.code === "unknown-key") return findClosestMatch(key, RESTRICTING_KEYS);
	return RESTRICTING_KEYS.find((restrictingKey) => restrictingKey === key);
}

/** Returns the dropped `tools` and `mode` values of the applied preset that no valid value replaces. */
export function listDroppedPresetRestrictions(view: View, choices: Choices): DroppedValue[] {
	return view.droppedValues.filter((droppedValue) => {
		const { path, layer } = droppedValue;
		const key = getRestrictingKey(droppedValue);
		if (!key || !path[1] || path[1] !== getAppliedPresetName(view, choices)) return false;
		// A project's value narrows the user's, so neither replaces the other.
		const isReplacement = ({ layer: otherLayer }: Value): boolean =>
			otherLayer === layer || (!isProject(otherLayer) && view.layers.indexOf(otherLayer) > view.layers.indexOf(layer));
		return !getValues(view.merged.tree, ["presets", path[1], key]).some(isReplacement);
	});
}
