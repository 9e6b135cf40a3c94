import type { SessionContext } from "../../pi/session/context.ts";
import type { Scope } from "../../settings/layers/index.ts";
import { createSelectionChanges } from "../../settings/save/edits.ts";
import { createScopeStep, type SaveStep } from "../../settings/save/steps.ts";
import { getPersonalScope } from "../../settings/save/targets.ts";
import { runSave } from "../../settings/save/transaction.ts";
import { type Mode, PARTS, pickParts, type Selection } from "../../settings/schema/selection.ts";

/**
 * Saves `picked` for `mode`, and the parts of `defaults` that the memory lacks. The save completes even if the session
 * has just ended. The session keeps its view: it already runs the pick, and the file may hold another Pi's model.
 */
export async function saveModeSelection(
	session: SessionContext,
	scope: Scope,
	mode: Mode,
	picked: Selection,
	defaults: Selection,
): Promise<void> {
	const path = ["modeSelections", mode];
	const step: SaveStep = (view) => {
		const missingParts = PARTS.filter((part) => !view.settings.modeSelections[mode]?.[part]);
		const changes = createSelectionChanges(path, { ...pickParts(defaults, missingParts), ...picked });
		return createScopeStep(getPersonalScope(view, scope, path), changes)(view);
	};
	const outcome = await runSave(session.view, step, { automatic: true });
	if (!outcome.ok) session.notices.warn(outcome.problem, "error");
}
