import {
	type ByMode,
	isSameSelection,
	MODES,
	type Mode,
	PARTS,
	type Part,
	pickPart,
	pickParts,
	type Selection,
} from "../settings/schema/selection.ts";
import type { View } from "../settings/view.ts";
import {
	type Choices,
	getMode,
	getModelKey,
	mergeByMode,
	NO_OVERRIDES,
	omitIfEmpty,
	type ResolutionContext,
} from "./choices.ts";
import { decideSelection, isPerMode } from "./decide.ts";
import {
	activatePreset,
	clearPreset,
	disablePresets,
	getPresetStartMode,
	removePresetParts,
} from "./preset-choices.ts";
import { getActivePresetName, getPreset } from "./presets.ts";
import { getDifferingParts, getExpectedSelection, resolveSelection } from "./resolve.ts";

export interface StartedEvent extends Pick<Choices, "flags" | "flagPreset" | "modelScope" | "piProject"> {
	type: "started";
	/** True for the session that the command line opened, and false for one that was opened from within Pi. */
	isFirst: boolean;
	flagMode?: Mode;
	/** The mode of a session that has neither a record nor a flag. */
	defaultMode: Mode;
	/** The selection that the branch records, if it has a conversation. */
	recorded?: Selection;
}

/** The events that change a session's choices. */
export type ChoiceEvent =
	| StartedEvent
	/** The files were read again. */
	| { type: "settingsRead"; piProject?: Selection }
	| { type: "switched"; mode: Mode }
	/** The user picked these parts with Pi's own controls, or in one of our questions. */
	| { type: "picked"; selection: Selection; parts: readonly Part[] }
	/** The user chose a selection for one mode alone. */
	| { type: "pickedFor"; mode: Mode; selection: Selection }
	| { type: "setByExtension"; selection: Selection }
	/** Another extension has switched back to the selection that it replaced. */
	| { type: "restoredByExtension" }
	/** Pi had no model, and selected one after a login. */
	| { type: "gotFirstModel" }
	/** A command pinned this selection. It applies at once, even if a higher layer shadows the pin. */
	| { type: "pinned"; selection: Selection }
	| { type: "pinCleared"; model: string }
	/** `mode` is the mode to switch to. */
	| { type: "presetActivated"; name: string; isSaved: boolean; mode?: Mode }
	/** The user removed their own choice of preset, so a lower one applies. `name` is the preset that must stop. */
	| { type: "presetCleared"; name?: string }
	/** No preset applies for the rest of the session. */
	| { type: "presetsDisabled" }
	| { type: "presetDeleted"; name: string }
	| { type: "memoryTurned"; on: boolean }
	| { type: "holdAnswered"; causes: readonly string[]; selection: Selection }
	| { type: "providerFailed"; selection: Selection; until: number }
	/** Expires the `retryTimes` up to `now`. */
	| { type: "timePassed"; now: number }
	/** The running model has been synchronised with the choices. */
	| { type: "applied"; substituteModelKey?: string };

/**
 * Returns `selections` with `parts` of `selection` set: for the current mode if a preset or memory decides, else for
 * both.
 */
function mergeIntoModes(
	view: View,
	choices: Choices,
	selection: Selection,
	parts: readonly Part[],
	selections: ByMode<Selection> = {},
): ByMode<Selection> {
	const result = { ...selections };
	for (const part of parts) {
		// A level that is picked together with a model applies to the same modes as the model.
		const isForOneMode = [part, ...parts.slice(0, 1)].some((decided) => isPerMode(view, decided, choices));
		for (const mode of isForOneMode ? [getMode(view, choices)] : MODES) {
			result[mode] = { ...result[mode], ...pickPart(selection, part) };
		}
	}
	return result;
}

/** Returns the parts of `selection` that differ from what `choices` select in the current mode. */
function getOverriddenParts(context: ResolutionContext, choices: Choices, selection: Selection): Part[] {
	return getDifferingParts(selection, getExpectedSelection(context, choices, getMode(context.view, choices)));
}

/** Applies `--model`, `--thinking` and `--preset`, which take precedence over the choices of a continued session. */
function applyCommandLine(view: View, choices: Choices, branchSelection: Selection | undefined): Choices {
	const { flags, flagPreset, picks } = choices;
	if (flagPreset) {
		const picksBeforePreset = branchSelection && mergeIntoModes(view, choices, branchSelection, PARTS);
		// An unknown preset must hold the request, and a pick would lift that hold.
		const remainingPicks =
			getPreset(view, flagPreset) && !flags ? removePresetParts(view, flagPreset, picks) : undefined;
		return { ...choices, picks: remainingPicks, picksBeforePreset };
	}
	if (!flags || !(picks || choices.preset)) return choices;
	return { ...choices, picks: mergeByMode(picks, { plan: flags, build: flags }) };
}

/** Records `branchSelection` as `resumed`, if `choices` would select something else. */
function retainResumedSelection(context: ResolutionContext, choices: Choices, branchSelection: Selection): Choices {
	const { view, catalog } = context;
	const mode = getMode(view, choices);
	// Pi falls back to its default when it cannot restore the session's model.
	const isLost =
		getModelKey(branchSelection) !== getModelKey(catalog.running) && !decideSelection(view, mode, choices).model;
	if (!isLost && getOverriddenParts(context, choices, branchSelection).length === 0) return choices;
	// The pick for this mode is older than `branchSelection`, so it is dropped.
	const unpicked = { ...choices, picks: { ...choices.picks, [mode]: undefined } };
	const parts = isLost ? PARTS : getOverriddenParts(context, unpicked, branchSelection);
	return { ...unpicked, resumed: mergeIntoModes(view, unpicked, branchSelection, parts) };
}

function reduceStarted(context: ResolutionContext, before: Choices, event: StartedEvent): Choices {
	const { view, catalog } = context;
	const { isFirst, flagMode, recorded, flags, modelScope, piProject } = event;
	// Pi passes its command line to every later session too. Only a new process activates a cleared `--preset` again.
	const clearedPresets = omitIfEmpty(
		before.clearedPresets?.filter((name) => !isFirst || name !== event.flagPreset) ?? [],
	);
	const flagPreset = clearedPresets?.some((name) => name === event.flagPreset) ? undefined : event.flagPreset;
	const defaultSelection = before.defaultSelection ?? omitIfEmpty(catalog.running);
	const isSubstitute = recorded !== undefined && getModelKey(recorded) === before.substituteModelKey;
	const branchSelection = recorded && !isSubstitute ? { ...recorded, ...flags } : undefined;
	const preset = isFirst && flagPreset ? undefined : before.preset;

	let choices: Choices = {
		...before,
		defaultSelection,
		flags,
		preset,
		flagPreset,
		clearedPresets,
		modelScope,
		piProject,
	};
	const presetMode = getPresetStartMode(view, choices);
	if (view.settings.modes) choices.mode ??= flagMode ?? presetMode.mode ?? event.defaultMode;
	if (isFirst) choices = applyCommandLine(view, choices, branchSelection);
	// Pi applies `--model` again on a fork or a resume, so a later pick must take precedence again.
	if (branchSelection && (isFirst || !flags)) choices = retainResumedSelection(context, choices, branchSelection);
	const explicitMode = flagMode ?? (presetMode.isExplicit ? presetMode.mode : undefined);
	return isFirst ? switchMode(view, choices, explicitMode) : choices;
}

/**
 * Switches to `mode`, if it is set and modes are on. Unless a preset or memory decides, the current selection carries
 * over.
 */
function switchMode(view: View, choices: Choices, mode?: Mode): Choices {
	if (!mode || !view.settings.modes) return choices;
	const from = getMode(view, choices);
	if (from === mode) return { ...choices, mode };
	if (PARTS.some((part) => isPerMode(view, part, choices))) return { ...choices, mode, setByExtension: undefined };
	const copyToMode = (selections?: ByMode<Selection>): ByMode<Selection> | undefined =>
		selections && { ...selections, [mode]: selections[from] };
	return { ...choices, mode, picks: copyToMode(choices.picks), resumed: copyToMode(choices.resumed) };
}

/** Updates `lastFileSelections`. A change in it clears `resumed` and `setByExtension`, but not `picks`. */
function trackFileSelections(view: View, choices: Choices): Choices {
	// An unreadable file does not count as a change, so the choices are intact once it is fixed.
	if (view.droppedValues.some(({ path }) => path.length === 0)) return choices;
	const fileSelections: Choices["lastFileSelections"] = { preset: getActivePresetName(view, choices) };
	let { resumed, setByExtension } = choices;
	for (const mode of MODES) {
		const selection = decideSelection(view, mode, { ...choices, ...NO_OVERRIDES }).selection;
		fileSelections[mode] = selection;
		if (isSameSelection(selection, choices.lastFileSelections?.[mode] ?? selection)) continue;
		resumed &&= { ...resumed, [mode]: undefined };
		setByExtension = undefined;
	}
	return { ...choices, lastFileSelections: fileSelections, resumed, setByExtension };
}

/**
 * Records `selection` as a pick only where the settings alone would not apply it, so that a later edit of the pin
 * takes effect.
 */
function reducePinned(context: ResolutionContext, before: Choices, selection: Selection): Choices {
	const choices = {
		...before,
		...NO_OVERRIDES,
		picksBeforePreset: undefined,
		holdAnswers: undefined,
	};
	const picks: ByMode<Selection> = {};
	for (const mode of MODES) {
		const isHeld = resolveSelection(context, choices, mode).holds.length > 0;
		const parts = isHeld ? PARTS : getDifferingParts(selection, getExpectedSelection(context, choices, mode));
		if (parts.length > 0) picks[mode] = pickParts(selection, parts);
	}
	return { ...choices, picks: omitIfEmpty(picks) };
}

function applyEvent(context: ResolutionContext, choices: Choices, event: ChoiceEvent): Choices {
	const { view, catalog } = context;
	switch (event.type) {
		case "started":
			return reduceStarted(context, choices, event);
		case "settingsRead":
			return { ...choices, piProject: event.piProject };
		case "switched":
			return switchMode(view, choices, event.mode);
		case "picked": {
			const picks = mergeIntoModes(view, choices, event.selection, event.parts, choices.picks);
			const keepsModel = !event.parts.includes("model") && choices.setByExtension;
			return { ...choices, picks, setByExtension: keepsModel ? pickPart(keepsModel, "model") : undefined };
		}
		case "pickedFor":
			return { ...choices, picks: { ...choices.picks, [event.mode]: event.selection }, setByExtension: undefined };
		case "setByExtension":
			return { ...choices, setByExtension: { ...choices.setByExtension, ...event.selection } };
		case "restoredByExtension":
			return { ...choices, setByExtension: undefined };
		case "gotFirstModel":
			return { ...choices, defaultSelection: catalog.running };
		case "pinned":
			return reducePinned(context, choices, event.selection);
		case "pinCleared":
			// A pin that a preset or a flag outranked was running as a pick.
			return choices.picks?.[getMode(view, choices)]?.model === event.model ? { ...choices, ...NO_OVERRIDES } : choices;
		case "presetActivated":
			return switchMode(view, activatePreset(view, choices, event.name, event.isSaved), event.mode);
		case "presetCleared":
			return clearPreset(view, choices, event.name);
		case "presetsDisabled":
			return disablePresets(view, choices);
		case "presetDeleted": {
			const dropIfDeleted = <T>(name: T): T | undefined =>
				name === event.name && !getPreset(view, event.name) ? undefined : name;
			return { ...choices, preset: dropIfDeleted(choices.preset), flagPreset: dropIfDeleted(choices.flagPreset) };
		}
		case "memoryTurned": {
			// Enabling memory applies its selections. Disabling it keeps the running model, if the user chose that.
			if (event.on) return { ...choices, ...NO_OVERRIDES };
			const parts =
				choices.substituteModelKey || choices.setByExtension
					? []
					: getOverriddenParts(context, choices, catalog.running);
			return { ...choices, picks: mergeIntoModes(view, choices, catalog.running, parts, choices.picks) };
		}
		case "holdAnswered": {
			const answers = Object.fromEntries(event.causes.map((cause) => [cause, event.selection]));
			return { ...choices, holdAnswers: { ...choices.holdAnswers, ...answers }, setByExtension: undefined };
		}
		case "providerFailed":
			return { ...choices, retryTimes: { ...choices.retryTimes, [getModelKey(event.selection)]: event.until } };
		case "timePassed": {
			const pendingEntries = Object.entries(choices.retryTimes ?? {}).filter(([, until]) => until > event.now);
			return { ...choices, retryTimes: omitIfEmpty(Object.fromEntries(pendingEntries)) };
		}
		case "applied":
			return { ...choices, substituteModelKey: event.substituteModelKey };
	}
}

/** These events occur on every request, and cannot change what the settings select. */
const PER_REQUEST_EVENTS: readonly ChoiceEvent["type"][] = ["timePassed", "applied"];

/** Returns the choices after `event`. The function is pure. */
export function reduce(context: ResolutionContext, choices: Choices, event: ChoiceEvent): Choices {
	const next = applyEvent(context, choices, event);
	return PER_REQUEST_EVENTS.includes(event.type) ? next : trackFileSelections(context.view, next);
}
