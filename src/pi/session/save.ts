import type { ChoiceEvent } from "../../selection/reducer.ts";
import type { Scope } from "../../settings/layers/index.ts";
import { describeOutcome } from "../../settings/save/messages.ts";
import type { SaveStep } from "../../settings/save/steps.ts";
import { runSave, type SaveOutcome } from "../../settings/save/transaction.ts";
import type { ActiveSession } from "./active-session.ts";

export type Saved = SaveOutcome & { ok: true };

export interface SessionSaveOptions {
	/** Returns the first line of the message. Without it, only a failure is reported. */
	headline?(where: string, changed: boolean, saved: Saved): string;
	/** Returns the notes under the message, which replace the transaction's own. */
	notes?(saved: Saved): string[];
	/** What the save means for this session's choices. */
	event?: ChoiceEvent | ((saved: Saved) => ChoiceEvent | undefined);
	/** The scope that the user named, if they named one. Only `project` lets a file that git tracks be written. */
	scope?: Scope;
	/** The user did not ask for this save, so it stays out of the history. */
	automatic?: boolean;
}

/** Reports `outcome`, of a save or an undo, and puts its view into force. Returns it if it succeeded. */
export async function applySaveOutcome(
	session: ActiveSession,
	outcome: SaveOutcome,
	options: SessionSaveOptions,
): Promise<Saved | undefined> {
	session.throwIfEnded();
	if (!outcome.ok) {
		session.notices.warn(outcome.problem, "error");
		if (outcome.changes.length > 0) await session.applyView(outcome.view, undefined, outcome);
		return undefined;
	}
	const { headline, notes, event } = options;
	const reportedOutcome = { ...outcome, notes: notes?.(outcome) ?? outcome.notes };
	if (headline)
		session.notices.info(...describeOutcome(reportedOutcome, (where, changed) => headline(where, changed, outcome)));
	await session.applyView(outcome.view, typeof event === "function" ? event(outcome) : event, outcome);
	return outcome;
}

/** Saves `steps` through the one transaction, and applies the outcome. Returns the outcome if everything was saved. */
export async function saveSettings(
	session: ActiveSession,
	steps: SaveStep | readonly SaveStep[],
	options: SessionSaveOptions = {},
): Promise<Saved | undefined> {
	session.throwIfEnded();
	const { scope, automatic } = options;
	return applySaveOutcome(
		session,
		await runSave(session.view, steps, { mayWriteTracked: scope === "project", automatic }),
		options,
	);
}
