import type { ActiveSession } from "../../pi/session/active-session.ts";
import { addReminder } from "../../pi/session/reminders.ts";
import { getAppliedPresetName, getPreset } from "../../selection/presets.ts";

const WITHDRAWAL_MESSAGE = "<preset>\nThe instructions of earlier presets no longer apply.\n</preset>";

/** Sends the active preset's instructions as a reminder. Messages are append-only, so a later one withdraws them. */
export function attachPresetInstructions(session: ActiveSession): void {
	addReminder(session, "pi-layers-preset", (lastReminder) => {
		const name = getAppliedPresetName(session.view, session.choices);
		const instructions = name && getPreset(session.view, name)?.instructions;
		if (!instructions) return lastReminder === undefined ? undefined : WITHDRAWAL_MESSAGE;
		return `<preset name=${JSON.stringify(name)}>\nThese instructions replace those of any earlier preset.\n\n${instructions}\n</preset>`;
	});
}
