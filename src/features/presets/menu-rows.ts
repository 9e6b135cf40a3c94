import type { ActiveSession } from "../../pi/session/active-session.ts";
import { selectChoice } from "../../pi/ui/dialogs.ts";
import { createOutrankedCaveat, createResetChoice, type MenuRow, showRowChoices } from "../../pi/ui/menu-row.ts";
import { ACTIVE, getActivePresetName } from "../../selection/presets.ts";
import type { Scope } from "../../settings/layers/index.ts";
import { activatePreset, deactivatePreset } from "./activation.ts";
import { OVERRIDE } from "./activation-target.ts";
import { createPresetChoices, listPresetNames } from "./describe.ts";
import { addPreset, definePreset } from "./edit.ts";

async function chooseAndEditPreset(session: ActiveSession, scope: Scope): Promise<void> {
	const name = await selectChoice(session, `Edit a preset (saves to ${scope})`, createPresetChoices(session), {
		search: true,
	});
	if (name) await definePreset(session, name, scope);
}

const presetRow: MenuRow = {
	order: 50,
	label: "Preset",
	description: "A named way of working: a model for each mode, instructions and tools.",
	paths: [ACTIVE, OVERRIDE],
	formatValue(settings, { view, choices }) {
		const running = getActivePresetName(view, choices);
		const isSessionOverride = settings === view.settings && running !== settings.active;
		return isSessionOverride
			? `${running ?? "off"} for this session, over ${settings.active ?? "off"}`
			: (settings.active ?? "off");
	},
	getCaveat: createOutrankedCaveat("preset"),
	open: (session, scope) =>
		showRowChoices(session, scope, presetRow, [
			...createPresetChoices(session).map((choice) => ({
				...choice,
				value: () => activatePreset(session, choice.value, scope),
			})),
			{ label: "off", value: () => deactivatePreset(session, scope) },
			{ label: "Add a preset", value: () => addPreset(session, "", scope) },
			...(listPresetNames(session.view).length > 0
				? [{ label: "Edit a preset", value: () => chooseAndEditPreset(session, scope) }]
				: []),
			...createResetChoice(session, scope, presetRow),
		]),
};

export const rows: MenuRow[] = [presetRow];
