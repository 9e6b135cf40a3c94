import { installModelCallPatch } from "../../pi/internals/model-calls.ts";
import { describeUnsupportedPi } from "../../pi/internals/patch.ts";
import type { ActiveSession } from "../../pi/session/active-session.ts";
import type { Extension } from "../../pi/session/extension.ts";
import { findOutrankingCandidate } from "../../selection/decide.ts";
import { getLayerScope, isAboveScope } from "../../settings/layers/index.ts";
import { PARTS, type Part, pickParts } from "../../settings/schema/selection.ts";

/** `canIdentifyPicks` is false if another extension's `setModel` cannot be distinguished from the user's pick. */
function attachPerModeMemory(session: ActiveSession, canIdentifyPicks: boolean): void {
	// Cycling through models emits picks in quick succession. The queue keeps their saves in order.
	let saveQueue: Promise<unknown> = Promise.resolve();
	session.models.onPick(async ({ selection, parts }) => {
		const { view, mode, choices } = session;
		const enabledValue = view.merged.getEffectiveValue(["modeSelections", "enabled"]);
		if (!enabledValue?.value || choices.isChild || findOutrankingCandidate(view, "memory", choices, [mode])) return;
		if (!canIdentifyPicks)
			return session.notices.warn(describeUnsupportedPi("ExtensionRunner.bindCore", "per-mode memory"));
		const scope = getLayerScope(enabledValue.layer);
		// If a higher scope has its own memory, a save would affect only other directories.
		const isShadowed = (part: Part): boolean =>
			isAboveScope((view.merged.getEffectiveValue(["modeSelections", mode, part]) ?? enabledValue).layer, scope);
		if (PARTS.some(isShadowed)) return;
		const defaultParts = PARTS.filter(
			(part) => !choices.flags?.[part] && !choices.setByExtension?.[part] && !choices.substituteModelKey,
		);
		const savePick = async (): Promise<void> => {
			const { saveModeSelection } = await import("./remember.ts");
			await saveModeSelection(session, scope, mode, pickParts(selection, parts), pickParts(selection, defaultParts));
		};
		saveQueue = saveQueue.then(savePick, savePick);
		await saveQueue;
	});
	// Pi does not await `thinking_level_select`, so an immediate exit could interrupt the save.
	session.pi.on("session_shutdown", async () => {
		await saveQueue.catch(() => {});
	});
}

/** Registers per-mode memory: each pick is saved for its mode, if `modeSelections` is enabled and not outranked. */
export function registerPerModeMemory(extension: Extension): void {
	// The patch also serves `ModelSwitch`. Memory is the only feature that would store a wrong value without it.
	const canIdentifyPicks = installModelCallPatch(extension.host);
	extension.menuRows.push(() => import("./menu-rows.ts"));
	extension.onSession((session) => attachPerModeMemory(session, canIdentifyPicks));
}
