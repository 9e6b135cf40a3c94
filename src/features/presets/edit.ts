import { escapeControlCharacters, quoteValue } from "../../engine/format.ts";
import type { ActiveSession } from "../../pi/session/active-session.ts";
import { saveSettings } from "../../pi/session/save.ts";
import { chooseLevel, chooseModel, selectChoice } from "../../pi/ui/dialogs.ts";
import { editFallbacks } from "../../pi/ui/menu-fallbacks.ts";
import { getActivePresetName, getPreset } from "../../selection/presets.ts";
import { formatPath, type Scope } from "../../settings/layers/index.ts";
import { type Change, createSelectionChanges } from "../../settings/save/edits.ts";
import { isTracked } from "../../settings/save/git-tracking.ts";
import { createTargetStep } from "../../settings/save/steps.ts";
import {
	getDefaultPresetScope,
	getSaveTarget,
	getWritableTarget,
	isTarget,
	listPresetLayers,
	type Target,
} from "../../settings/save/targets.ts";
import { MODE_NAMES, MODES, type Mode, type WithFallbacks } from "../../settings/schema/selection.ts";
import { reloadView, resolvePreset, type View } from "../../settings/view.ts";

type ModeSelections = Record<Mode, WithFallbacks>;

/** Returns the target for preset `name`. Without `scope`, that is the file which defines it. */
export function getPresetTarget(view: View, name: string, scope?: Scope): Target {
	const definingLayer = listPresetLayers(view, name).at(-1);
	return definingLayer && !scope
		? getWritableTarget(view, definingLayer)
		: getSaveTarget(view, scope ?? getDefaultPresetScope(view), ["presets", name]);
}

/** Returns a refusal if git tracks the definition of preset `name`. It would shadow a change in the user's files. */
export function describeTrackedPreset(view: View, name: string): string | undefined {
	const definingLayer = listPresetLayers(view, name).at(-1);
	if (!definingLayer?.file) return undefined;
	const tracked = [{ ...definingLayer, file: definingLayer.file }, getWritableTarget(view, definingLayer)].find(
		(target) => isTracked(view, target),
	);
	if (!tracked) return undefined;
	const file = escapeControlCharacters(formatPath(view.configPaths, tracked.file));
	return `Preset ${quoteValue(name)} is your team's: git tracks ${file}. Make one of your own with /preset add, or edit that file to change it for everyone.`;
}

async function askSelection(session: ActiveSession, name: string, mode: Mode): Promise<WithFallbacks | undefined> {
	const current = resolvePreset(session.view, name, mode);
	const before = { ...session.models.running, ...current?.selection };
	const title = `Preset ${quoteValue(name)}: ${MODE_NAMES[mode]}`;
	const model = await chooseModel(session, `${title} model`, before);
	const thinkingLevel = model && (await chooseLevel(session, `${title} thinking level`, { ...before, ...model }));
	return thinkingLevel && { ...model, thinkingLevel, fallbackModels: current?.fallbackModels };
}

/** Edits the `fallbackModels` of `selections` in place. Cancelling keeps the earlier answers. */
async function askFallbacks(session: ActiveSession, name: string, selections: ModeSelections): Promise<void> {
	const title = `Preset ${quoteValue(name)}: fallback models, if you want any`;
	for (;;) {
		const lists = MODES.map((mode) => ({
			value: mode,
			label: `${MODE_NAMES[mode]} fallbacks`,
			note: selections[mode].fallbackModels?.join(", ") || "none",
		}));
		const mode = await selectChoice<Mode | undefined>(session, title, [{ value: undefined, label: "Done" }, ...lists]);
		if (!mode) return;
		const edited = await editFallbacks(session, selections[mode]);
		if (edited) selections[mode].fallbackModels = edited.length > 0 ? edited : undefined;
	}
}

/** Returns the changes that save `selections`. A single selection for both modes keeps that form if both are equal. */
function createPresetChanges(view: View, name: string, selections: ModeSelections): Change[] {
	const createGroupChanges = (group: string[], answer: WithFallbacks): Change[] => [
		...createSelectionChanges(group, answer),
		{ path: [...group, "fallbackModels"], value: answer.fallbackModels },
	];
	const { model, plan, build } = getPreset(view, name) ?? {};
	const isSharedSelection =
		model && !plan && !build && JSON.stringify(selections.plan) === JSON.stringify(selections.build);
	if (isSharedSelection) return createGroupChanges(["presets", name], selections.plan);
	return MODES.flatMap((mode) => createGroupChanges(["presets", name, mode], selections[mode]));
}

/** Prompts for a model and a level for each mode, and saves preset `name` if all four are answered. */
export async function definePreset(session: ActiveSession, name: string, scope?: Scope): Promise<void> {
	const plan = await askSelection(session, name, "plan");
	const build = plan && (await askSelection(session, name, "build"));
	if (!plan || !build) return;
	const selections = { plan, build };
	await askFallbacks(session, name, selections);
	const saved = await saveSettings(
		session,
		(view) => createTargetStep(getPresetTarget(view, name, scope), createPresetChanges(view, name, selections))(view),
		{ scope, headline: (where) => `Saved preset ${quoteValue(name)} in ${where}.` },
	);
	if (saved && getActivePresetName(session.view, session.choices) !== name) {
		session.notices.info(`Activate it with /preset ${name}.`);
	}
}

export async function addPreset(session: ActiveSession, nameArgument: string, scope?: Scope): Promise<void> {
	const input =
		nameArgument || (await session.ctx.ui.input("Name of the new preset", "such as work", { signal: session.signal }));
	const name = input?.trim().replace(/\s+/g, " ").normalize();
	if (!name) return;
	const view = reloadView(session.view);
	const target = getPresetTarget(view, name, scope);
	if (/^(list$|off$|(add|edit|delete)( |$))|(^| )--/.test(name)) {
		session.notices.warn(`${quoteValue(name)} reads as a part of the /preset command. Choose another name.`, "error");
	} else if (scope ? listPresetLayers(view, name).some((layer) => isTarget(layer, target)) : getPreset(view, name)) {
		session.notices.warn(`Preset ${quoteValue(name)} exists. Change it with /preset edit ${name}.`, "error");
	} else await definePreset(session, name, scope);
}
