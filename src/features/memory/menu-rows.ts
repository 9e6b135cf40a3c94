import type { ActiveSession } from "../../pi/session/active-session.ts";
import { saveSettings } from "../../pi/session/save.ts";
import {
	createOutrankedCaveat,
	createResetChoice,
	getSettingDescription,
	type MenuRow,
	showRowChoices,
} from "../../pi/ui/menu-row.ts";
import { decideSelection, findOutrankingCandidate } from "../../selection/decide.ts";
import { isAboveScope, type Scope } from "../../settings/layers/index.ts";
import { createSelectionChanges } from "../../settings/save/edits.ts";
import { createResetStep, createScopeStep, type SaveStep } from "../../settings/save/steps.ts";
import { MODES, PARTS, pickParts } from "../../settings/schema/selection.ts";

const ENABLED = ["modeSelections", "enabled"];

/** Saves `step`. Enabling memory applies the stored selections, and disabling it keeps the running model. */
function saveMemory(session: ActiveSession, scope: Scope, step: SaveStep, action: string): Promise<unknown> {
	const wasOn = session.view.settings.modeSelections.enabled;
	return saveSettings(session, step, {
		scope,
		headline: (where) => `Per-mode model/thinking: ${action} in ${where}.`,
		event({ view }) {
			const on = view.settings.modeSelections.enabled;
			return on === wasOn || findOutrankingCandidate(view, "memory", session.choices)
				? undefined
				: { type: "memoryTurned", on };
		},
	});
}

/**
 * Saves `enabled`. An empty mode is initialised from the running selection, unless that comes from a flag or a scope
 * above `scope`.
 */
function setMemoryEnabled(session: ActiveSession, scope: Scope, on: boolean): Promise<unknown> {
	const { view, mode, choices, models } = session;
	const decision = decideSelection(view, mode, choices);
	const parts = PARTS.filter((part) => {
		const { kind, origin } = decision[part] ?? {};
		return (
			on &&
			!choices.substituteModelKey &&
			kind !== "flag" &&
			kind !== "extension" &&
			!(origin && isAboveScope(origin.layer, scope))
		);
	});
	const step: SaveStep = (freshView) => {
		const initialChanges = MODES.flatMap((targetMode) => {
			const remembered = freshView.settings.modeSelections[targetMode] ?? {};
			const missing = remembered.model ? [] : parts.filter((part) => !remembered[part]);
			return createSelectionChanges(["modeSelections", targetMode], pickParts(models.running, missing));
		});
		return createScopeStep(scope, [{ path: ENABLED, value: on }, ...initialChanges])(freshView);
	};
	return saveMemory(session, scope, step, `${on ? "on" : "off"}, saved`);
}

const memoryRow: MenuRow = {
	order: 30,
	needsModes: true,
	label: "Per-mode model/thinking",
	description: getSettingDescription(ENABLED),
	paths: [ENABLED],
	formatValue: ({ modeSelections }) => (modeSelections.enabled ? "on" : "off"),
	getCaveat: createOutrankedCaveat("memory"),
	open: (session, scope) =>
		showRowChoices(session, scope, memoryRow, [
			{ label: "on", value: () => setMemoryEnabled(session, scope, true) },
			{ label: "off", value: () => setMemoryEnabled(session, scope, false) },
			...createResetChoice(session, scope, memoryRow, () =>
				saveMemory(session, scope, createResetStep(scope, [ENABLED]), "reset"),
			),
		]),
};

export const rows: MenuRow[] = [memoryRow];
