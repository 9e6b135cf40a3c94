import type { ActiveSession } from "../../pi/session/active-session.ts";
import { saveSettings } from "../../pi/session/save.ts";
import { type Choice, chooseModel } from "../../pi/ui/dialogs.ts";
import { editFallbacks } from "../../pi/ui/menu-fallbacks.ts";
import {
	type Action,
	createOutrankedCaveat,
	createResetChoice,
	type MenuRow,
	showRowChoices,
} from "../../pi/ui/menu-row.ts";
import type { Scope } from "../../settings/layers/index.ts";
import { createTargetStep } from "../../settings/save/steps.ts";
import { getSaveTarget, type Target } from "../../settings/save/targets.ts";
import { formatSelection } from "../../settings/schema/selection.ts";
import type { View } from "../../settings/view.ts";
import { clearPin, FALLBACKS, getStoredPin, pinAndRun, pinDefault } from "./save-pin.ts";

/** Returns the choice that edits `fallbackModels`, if `target` has a model for them to belong to. */
function createFallbacksChoice(session: ActiveSession, scope: Scope, target: Target): Choice<Action>[] {
	const pin = getStoredPin(session.view, target);
	const editFolderPin = async (): Promise<void> => {
		const list = await editFallbacks(session, pin);
		if (!list) return;
		await saveSettings(
			session,
			createTargetStep(target, [{ path: FALLBACKS, value: list.length > 0 ? list : undefined }]),
			{
				scope,
				headline: (where) => `Saved the pin's fallback models in ${where}.`,
			},
		);
	};
	return pin.model
		? [{ label: "Fallback models", note: pin.fallbackModels?.join(", ") || "none", value: editFolderPin }]
		: [];
}

const pinRow: MenuRow = {
	order: 60,
	label: "Pin",
	description: "One model for both modes. A global pin is the default for folders without their own.",
	paths: [["model"], ["thinkingLevel"]],
	formatValue: (settings) => formatSelection(settings) || "none",
	getCaveat: createOutrankedCaveat("pin"),
	open(session, scope) {
		const getPinTarget = (view: View) => getSaveTarget(view, scope, ["model"]);
		const { running } = session.models;
		const saveScopedPin = async (selection?: typeof running): Promise<unknown> =>
			selection &&
			(scope === "global"
				? pinDefault(session, selection, getPinTarget)
				: pinAndRun(session, getPinTarget, selection, scope));
		return showRowChoices(session, scope, pinRow, [
			{
				label: "Choose a model",
				value: async () => saveScopedPin(await chooseModel(session, `Pin (saves to ${scope})`, running)),
			},
			...(running.model
				? [{ label: "Pin what is running", note: formatSelection(running), value: () => saveScopedPin(running) }]
				: []),
			...createFallbacksChoice(session, scope, getPinTarget(session.view)),
			...createResetChoice(session, scope, pinRow, () => clearPin(session, getPinTarget, `the ${scope} pin`, scope)),
		]);
	},
};

export const rows: MenuRow[] = [pinRow];
