// The part of the reducer that activates and deactivates presets.
import { isProject } from "../settings/layers/index.ts";
import {
	type ByMode,
	isSameSelection,
	MODES,
	type Mode,
	PARTS,
	pickParts,
	type Selection,
} from "../settings/schema/selection.ts";
import { resolvePreset, type View } from "../settings/view.ts";
import { type Choices, mergeByMode, NO_OVERRIDES, omitIfEmpty } from "./choices.ts";
import { decideSelection } from "./decide.ts";
import {
	getActivePresetName,
	getAppliedPresetName,
	getPreset,
	getUnsavedPresetName,
	getWrittenPresetName,
	listActivePresets,
} from "./presets.ts";

/** Returns `picks` without the parts that `preset` sets. A preset with no model leaves a picked model in force. */
export function removePresetParts(view: View, preset: string, picks: ByMode<Selection> = {}): Choices["picks"] {
	const remainingPicks: ByMode<Selection> = {};
	for (const mode of MODES) {
		const presetSelection = resolvePreset(view, preset, mode)?.selection ?? {};
		const parts = PARTS.filter((part) => picks[mode]?.[part] && !presetSelection[part]);
		if (parts.length > 0) remainingPicks[mode] = pickParts(picks[mode] ?? {}, parts);
	}
	return omitIfEmpty(remainingPicks);
}

/**
 * Returns the `mode` of the active preset at the start of a session. `isExplicit` is true if `--preset` or `PI_PRESET`
 * activates it. A project cannot select Build by activating one of the user's presets.
 */
export function getPresetStartMode(view: View, choices: Choices): { mode?: Mode; isExplicit?: boolean } {
	const [preset] = listActivePresets(view, choices);
	if (!preset || preset.name !== getAppliedPresetName(view, choices)) return {};
	const mode = getPreset(view, preset.name)?.mode;
	if (mode === "build" && isProject(preset.origin?.layer)) return {};
	return { mode, isExplicit: preset.source === "flag" || preset.source === "variable" };
}

/** Returns the parts of `choices.resumed` that no flag or preset outranks. */
function getEffectiveResumed(view: View, choices: Choices): ByMode<Selection> {
	const entries = MODES.map((mode) => {
		const decision = decideSelection(view, mode, { ...choices, setByExtension: undefined });
		const parts = PARTS.filter((part) => decision[part]?.kind === "resumed");
		return [mode, pickParts(decision.selection, parts)];
	});
	return Object.fromEntries(entries);
}

/** Activates preset `name`. If `isSaved`, the session records it only where the settings alone would not apply it. */
export function activatePreset(view: View, before: Choices, name: string, isSaved: boolean): Choices {
	const currentPicks = mergeByMode(getEffectiveResumed(view, before), before.picks);
	const previousName = before.lastFileSelections?.preset;
	const lowerNames = listActivePresets(view, { ...before, preset: undefined }).map((preset) => preset.name);
	// A preset that replaces another takes over the picks which that one displaced. One above another leaves them out.
	const isReplacement = previousName !== undefined && (previousName === name || !lowerNames.includes(previousName));
	const picksBeforePreset = (isReplacement && before.picksBeforePreset) || currentPicks;
	const picks = removePresetParts(view, name, mergeByMode(picksBeforePreset, currentPicks));
	const clearedPresets = omitIfEmpty(before.clearedPresets?.filter((clearedName) => clearedName !== name) ?? []);
	const unrecorded = { ...before, ...NO_OVERRIDES, picks, preset: undefined, clearedPresets, picksBeforePreset };
	const recorded = { ...unrecorded, preset: name };
	const isSameInMode = (mode: Mode): boolean =>
		isSameSelection(decideSelection(view, mode, unrecorded).selection, decideSelection(view, mode, recorded).selection);
	return isSaved && getActivePresetName(view, unrecorded) === name && MODES.every(isSameInMode) ? unrecorded : recorded;
}

function restorePicks(choices: Choices): Choices {
	return { ...choices, ...NO_OVERRIDES, picks: choices.picksBeforePreset, picksBeforePreset: undefined };
}

/** Removes the session's own preset. If a flag, a variable or a file still activates `name`, the session ignores it. */
export function clearPreset(view: View, before: Choices, name?: string): Choices {
	const choices = { ...restorePicks(before), preset: undefined };
	const topName = getUnsavedPresetName(view, choices) ?? getActivePresetName(view, choices);
	// An `active` that names no preset holds requests, and ignoring it lifts that hold.
	const isMissing = view.layers.some((layer) => getWrittenPresetName(layer) === name) && !getPreset(view, name ?? "");
	if (!name || (name !== topName && !isMissing)) return choices;
	const flagPreset = before.flagPreset === name ? undefined : before.flagPreset;
	return { ...choices, flagPreset, clearedPresets: [...new Set(before.clearedPresets).add(name)] };
}

/** Disables every preset. The session records `null` only if a flag, a variable or a file activates one. */
export function disablePresets(view: View, before: Choices): Choices {
	const isActivated = before.flagPreset !== undefined || view.layers.some(getWrittenPresetName);
	return { ...restorePicks(before), preset: isActivated ? null : undefined };
}
