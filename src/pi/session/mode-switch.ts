import { describeLocation } from "../../settings/report/describe.ts";
import { MODE_NAMES, type Mode } from "../../settings/schema/selection.ts";
import type { ActiveSession } from "./active-session.ts";

export function toggleMode(session: ActiveSession): Promise<void> {
	session.notices.startMessage();
	return session.dispatch({ type: "switched", mode: session.mode === "plan" ? "build" : "plan" });
}

/**
 * Switches to `mode` for a command. The guard changes at once, and the model after the current run. Returns false if
 * modes are off.
 */
export async function enterMode(session: ActiveSession, mode: Mode): Promise<boolean> {
	const { view, notices } = session;
	const modesValue = view.merged.getEffectiveValue(["modes"]);
	if (modesValue?.value === false) {
		notices.warn(`Modes are off: "modes" is false in ${describeLocation(view, modesValue)}.`);
		return false;
	}
	notices.info(session.mode === mode ? `Already in ${MODE_NAMES[mode]} mode.` : `${MODE_NAMES[mode]} mode.`);
	await session.dispatch({ type: "switched", mode });
	return true;
}

/** Reports and returns the reason if requests in `mode` would be held. */
export function findSwitchRefusal({ models, notices, mode: current }: ActiveSession, mode: Mode): string | undefined {
	const [hold] = models.resolveAfter({ type: "switched", mode }).holds;
	const refusal = hold && `${models.notices.describeHold(hold)} Staying in ${MODE_NAMES[current]}.`;
	if (refusal) notices.warn(refusal);
	return refusal;
}

/** Switches to `mode` in mid-run, so that the next request uses its model. Returns the reason if that is refused. */
export async function switchModeNow(session: ActiveSession, mode: Mode): Promise<string | undefined> {
	const refusal = findSwitchRefusal(session, mode);
	if (refusal) return refusal;
	session.models.runMode &&= mode;
	await session.dispatch({ type: "switched", mode });
	return undefined;
}
