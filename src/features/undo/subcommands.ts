import { hasPathPrefix } from "../../engine/types.ts";
import type { ActiveSession } from "../../pi/session/active-session.ts";
import { failRun } from "../../pi/session/ownership.ts";
import { applySaveOutcome, type Saved } from "../../pi/session/save.ts";
import { askConfirmation } from "../../pi/ui/consent.ts";
import type { Subcommand } from "../../pi/ui/slash-command.ts";
import type { Choices } from "../../selection/choices.ts";
import { findOutrankingCandidate } from "../../selection/decide.ts";
import { getPreset } from "../../selection/presets.ts";
import type { ChoiceEvent } from "../../selection/reducer.ts";
import { type HistoryEntry, isOwnEntry } from "../../settings/save/history.ts";
import { listKeyChanges } from "../../settings/save/key-changes.ts";
import {
	describeHistory,
	describeHistoryEntry,
	describeOutcome,
	formatSkipHeadline,
	formatUndoHeadline,
	UNDO_OPTIONS,
} from "../../settings/save/messages.ts";
import { skipLatestSave, undoLatestSave } from "../../settings/save/undo.ts";
import { formatModelName, type Mode } from "../../settings/schema/selection.ts";
import { FAIL_CLOSED_PATHS } from "../../settings/schema/settings.ts";
import type { View } from "../../settings/view.ts";

const MAX_LISTED_SAVES = 10;

/**
 * Returns the event that reverts the session choice which the undone command recorded beside its save. In the
 * `changes` of an undo, `old` is the value that the save had written.
 */
function createUndoEvent({ before, view, changes }: Saved, choices: Choices, mode: Mode): ChoiceEvent | undefined {
	const wasSaved = (key: string, value: unknown): boolean =>
		changes.some((change) => change.key === key && change.old === value);
	const { active, modeSelections } = view.settings;
	const { preset, picks } = choices;
	if (preset && getPreset(before, preset) && !getPreset(view, preset)) return { type: "presetDeleted", name: preset };
	if (active !== before.settings.active || (preset && wasSaved("active", preset))) {
		const name = choices.flagPreset ?? (findOutrankingCandidate(view, "preset") ? undefined : active);
		return name ? { type: "presetActivated", name, isSaved: true } : { type: "presetCleared" };
	}
	const pick = picks?.[mode];
	if (pick?.model && wasSaved("model", formatModelName(pick))) return { type: "pinCleared", model: pick.model };
	const isMemoryRestored = modeSelections.enabled && !before.settings.modeSelections.enabled;
	return isMemoryRestored && !findOutrankingCandidate(view, "memory", choices)
		? { type: "memoryTurned", on: true }
		: undefined;
}

/** Returns true if `entry` changed a restriction, an account, or a setting that does not apply in this directory. */
function isSensitiveEntry({ layers }: View, { files }: HistoryEntry): boolean {
	return files.flatMap(listKeyChanges).some(({ file, entry, key }) => {
		const path = key.split(".");
		const appliesHere = layers.some((layer) => layer.file === file && layer.at?.[0] === entry);
		return !appliesHere || FAIL_CLOSED_PATHS.some((other) => hasPathPrefix(path, other) || hasPathPrefix(other, path));
	});
}

/** All processes share the history, so the user may not know its latest `entry`. Returns a message if they decline. */
async function confirmUndo(session: ActiveSession, view: View, entry: HistoryEntry): Promise<string | undefined> {
	if (isOwnEntry(entry) || !isSensitiveEntry(view, entry)) return undefined;
	const lines = describeHistoryEntry(view, entry);
	if (!session.ctx.hasUI) {
		return ["Not undone. Another process made the latest save. To undo it, run pi-layers undo.", ...lines].join("\n");
	}
	return (await askConfirmation(session, "Undo this save, which was made outside this session?", lines))
		? undefined
		: "Not undone. To reach the earlier saves and keep this one, use undo --skip.";
}

async function skipLatest(session: ActiveSession): Promise<void> {
	const outcome = await skipLatestSave(session.view);
	if (outcome.ok) return session.notices.info(...describeOutcome(outcome, formatSkipHeadline));
	failRun(session.ctx);
	session.notices.warn(outcome.problem, "error");
}

async function undoLatest(session: ActiveSession): Promise<void> {
	const { models } = session;
	let refusal: string | undefined;
	const outcome = await undoLatestSave(session.view, async (view, entry) => {
		refusal = await confirmUndo(session, view, entry);
		return refusal;
	});
	// The user's own No is not an error.
	if (refusal && session.ctx.hasUI) return session.notices.info(refusal);
	if (!outcome.ok) failRun(session.ctx);
	const { running } = models;
	const event = outcome.ok ? createUndoEvent(outcome, session.choices, session.mode) : undefined;
	const undone = await applySaveOutcome(session, outcome, { headline: formatUndoHeadline, event });
	// `applyView` expects the caller of an event to name the model, and the undo message does not.
	if (undone && event) models.notices.reportResolution(models.resolution, running);
}

export const subcommands: Subcommand[] = [
	{
		word: "undo",
		description: "Take back the latest save",
		options: UNDO_OPTIONS,
		run: (session, { skip }) => (skip ? skipLatest(session) : undoLatest(session)),
	},
	{
		word: "history",
		description: "List the latest saves",
		run: ({ view, notices }) => notices.info(...describeHistory(view, MAX_LISTED_SAVES)),
	},
];
