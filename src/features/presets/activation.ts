import { quoteValue } from "../../engine/format.ts";
import { getValues } from "../../engine/merge.ts";
import { describeForbidden } from "../../pi/requests/model-input.ts";
import type { ActiveSession } from "../../pi/session/active-session.ts";
import { saveSettings } from "../../pi/session/save.ts";
import { getEnabledModes } from "../../selection/choices.ts";
import { describeOutranked } from "../../selection/describe.ts";
import {
	ACTIVE,
	getActivePresetName,
	getPreset,
	getUnsavedPresetName,
	getVariablePresetName,
	getWrittenPresetName,
} from "../../selection/presets.ts";
import type { ChoiceEvent } from "../../selection/reducer.ts";
import { isOverride, isProject, PRESET_VARIABLE, type Scope } from "../../settings/layers/index.ts";
import { describeLocation } from "../../settings/report/describe.ts";
import { SCOPE_DESCRIPTIONS } from "../../settings/save/targets.ts";
import { MODE_NAMES } from "../../settings/schema/selection.ts";
import { reloadView, resolvePreset, type View } from "../../settings/view.ts";
import {
	createActivationStep,
	createDeactivationStep,
	findActivatingLayer,
	getActivationScope,
} from "./activation-target.ts";
import { listPresetNames, NO_PRESETS } from "./describe.ts";

/** Returns a note if the user's `active` overrides the project's, with the command that ends the override. */
function describeOverride({ layers, merged }: View): string[] {
	if (!layers.some((layer) => isOverride(layer) && layer.tree.has("active"))) return [];
	const name = getValues(merged.tree, ACTIVE).findLast(({ layer }) => isProject(layer))?.value;
	const hint = name ? ` To follow the project again, use /preset ${name}.` : "";
	return [`This overrides the project's choice, for you alone.${hint}`];
}

/** Returns an error message if a limit of `view` or of the session forbids a model of preset `name` in `view`. */
function describeForbiddenPreset(session: ActiveSession, view: View, name: string): string | undefined {
	for (const mode of getEnabledModes(view)) {
		const { selection = {} } = resolvePreset(view, name, mode) ?? {};
		const refusal =
			selection.model && (describeForbidden(view, selection) ?? describeForbidden(session.view, selection));
		if (refusal) return `Preset ${quoteValue(name)} was not activated: ${refusal}`;
	}
	return undefined;
}

/** Returns the event that activates preset `name`, and a note if that switches the mode. */
function createActivation(
	session: ActiveSession,
	view: View,
	name: string,
	isSaved: boolean,
): { event: ChoiceEvent; modeNotes: string[] } {
	const mode = view.settings.modes ? getPreset(view, name)?.mode : undefined;
	const modeNotes = mode && mode !== session.mode ? [`${MODE_NAMES[mode]} mode.`] : [];
	return { event: { type: "presetActivated", name, isSaved, mode }, modeNotes };
}

/** Saves preset `name` as `active`, and applies it at once, even if a higher layer shadows the saved value. */
export async function activatePreset(session: ActiveSession, name: string, scope?: Scope | "session"): Promise<void> {
	const view = reloadView(session.view);
	const refusal = describeForbiddenPreset(session, view, name);
	if (refusal) return session.notices.warn(refusal, "error");
	const summary = `Preset ${quoteValue(name)} is active`;
	const { event, modeNotes } = createActivation(session, view, name, scope !== "session");
	if (scope === "session") {
		session.notices.info(`${summary} for this session.`, ...modeNotes);
		return session.applyView(view, event);
	}
	await saveSettings(session, createActivationStep(name, scope), {
		scope,
		headline(where, changed, { before, changes }) {
			if (!changed) return `${summary}.`;
			if (changes.every((change) => change.new === undefined))
				return `${summary}, as the project chooses. Removed your own choice from ${where}.`;
			const savedScope = scope ?? getActivationScope(before, name);
			// The name of the file says which directories a project's or a folder's value applies to.
			const isLocal = savedScope === "folder" || savedScope === "project";
			return `${summary}${isLocal ? "" : ` for ${SCOPE_DESCRIPTIONS[savedScope]}`}, saved in ${where}.`;
		},
		notes(saved) {
			const shadowNotes = saved.notes.length > 0 ? saved.notes : describeOutranked(saved.view, "preset");
			return [...(shadowNotes.length > 0 ? shadowNotes : describeOverride(saved.view)), ...modeNotes];
		},
		event,
	});
}

/** Removes the `active` of `scope`, or saves `null` there if a lower layer's preset `name` is the active one. */
async function saveDeactivation(session: ActiveSession, name: string, scope?: Scope): Promise<void> {
	await saveSettings(session, createDeactivationStep(scope), {
		scope,
		headline(where, changed, { changes }) {
			const removed = changes.find((change) => change.key === "active" && change.new === undefined);
			return changed && removed
				? `Preset ${quoteValue(removed.old)} is off. Removed your choice from ${where}.`
				: `No preset is active in ${where}.`;
		},
		notes({ view }) {
			const active = view.merged.getEffectiveValue(ACTIVE);
			if (!active) return describeOverride(view);
			const location = describeLocation(view, active);
			return active.value === name
				? [`New sessions here still use ${quoteValue(name)}, active in ${location}.`]
				: [`That leaves preset ${quoteValue(active.value)}, active in ${location}.`];
		},
		event: { type: "presetCleared", name },
	});
}

/** Removes the user's highest choice of preset, so that the next one applies. */
export async function deactivatePreset(session: ActiveSession, scope?: Scope | "session"): Promise<void> {
	const { choices, notices } = session;
	const view = reloadView(session.view);
	const unsavedName = getUnsavedPresetName(view, choices);
	const isVariable = unsavedName !== undefined && unsavedName === getVariablePresetName(view, choices);
	const activatingLayer = findActivatingLayer(view);
	const savedName = activatingLayer && getWrittenPresetName(activatingLayer);
	const isSavedChoice = unsavedName === undefined || (unsavedName === savedName && !isVariable);
	if (savedName && scope !== "session" && (scope || isSavedChoice)) return saveDeactivation(session, savedName, scope);

	const name = unsavedName ?? getActivePresetName(session.view, choices) ?? savedName;
	if (!name) return notices.info("No preset is active.");
	notices.info(`Preset ${quoteValue(name)} is off for this session.`);
	if (isVariable) notices.info(`New sessions follow ${PRESET_VARIABLE} until you unset it.`);
	await session.applyView(view, { type: "presetCleared", name });
}

/** Activates the next preset that no limit forbids, or none after the last. Nothing is saved. */
export async function cyclePreset(session: ActiveSession): Promise<void> {
	const { view, choices, notices } = session;
	const names = listPresetNames(view);
	notices.startMessage();
	if (names.length === 0) return notices.info(NO_PRESETS);
	const name = names
		.slice(names.indexOf(getActivePresetName(view, choices) ?? "") + 1)
		.find((nextName) => !describeForbiddenPreset(session, view, nextName));
	if (!name) {
		notices.info("Presets are off for this session.");
		return session.dispatch({ type: "presetsDisabled" });
	}
	const { event, modeNotes } = createActivation(session, view, name, false);
	notices.info(`Preset ${quoteValue(name)} is active for this session.`, ...modeNotes);
	await session.dispatch(event);
}
