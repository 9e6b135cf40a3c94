// Output of a save on the command line, with the notices that a Pi session would show after it.
import { escapeControlCharacters } from "../engine/format.ts";
import { getEnabledModes } from "../selection/choices.ts";
import { describeHold } from "../selection/describe.ts";
import { ANY_MODEL, getFileChoices } from "../selection/from-files.ts";
import type { Hold } from "../selection/holds.ts";
import { resolveSelection } from "../selection/resolve.ts";
import { describeProblems } from "../settings/report/describe.ts";
import { describeOutcome, type Headline } from "../settings/save/messages.ts";
import type { SaveOutcome } from "../settings/save/transaction.ts";
import { getPolicy } from "../settings/schema/settings.ts";
import { findNewDiagnostics, type View } from "../settings/view.ts";
import { printError, printJson, printLine } from "./output.ts";
import { createPrintModeTrustRule } from "./pi-trust.ts";

const MAX_DIAGNOSTICS = 10;

function listForbiddenHolds(view: View): Hold[] {
	return getEnabledModes(view)
		.flatMap((mode) => resolveSelection({ view, catalog: ANY_MODEL }, getFileChoices(view), mode).holds)
		.filter(({ kind }) => kind === "forbidden");
}

function describeNewHolds({ before, view }: SaveOutcome): string[] {
	const previousCauses = listForbiddenHolds(before).map(({ cause }) => cause);
	const holds = listForbiddenHolds(view).filter(({ cause }) => !previousCauses.includes(cause));
	return [...new Set(holds.map((hold) => `Pi will send nothing here. ${describeHold(view, hold)}`))];
}

/** Returns a note if the save wrote a value that needs trust into a project that has no trust decision. */
function describeUndecidedProject({ view, changes }: SaveOutcome): string[] {
	if (changes.every(({ key }) => getPolicy(key.split(".")).isRestriction)) return [];
	const { directory } = view.layers.find((layer) => layer.directory && layer.file === changes[0]?.file) ?? {};
	if (
		!directory ||
		createPrintModeTrustRule(view.configPaths)(directory, view.getSavedTrust(directory)).decision !== undefined
	)
		return [];
	return ["Pi uses this project's files only once you trust it. Answer its question, or run pi-layers trust."];
}

/** Returns `outcome` with notes on the diagnostics and the holds that the save introduced. */
export function addSaveNotes(outcome: SaveOutcome): SaveOutcome {
	if (!outcome.ok || !outcome.changed) return outcome;
	const { before, view, notes } = outcome;
	const problems = describeProblems(view, findNewDiagnostics(before, view), MAX_DIAGNOSTICS);
	return {
		...outcome,
		notes: [...notes, ...problems, ...describeNewHolds(outcome), ...describeUndecidedProject(outcome)],
	};
}

/** Prints the result of a save or an undo, and returns the exit code. */
export function printOutcome(outcome: SaveOutcome, json: boolean, headline: Headline): number {
	if (!outcome.ok) return printError(outcome.problem);
	const { changed, where, changes, notes } = outcome;
	if (json) printJson({ changed, where, changes, notes });
	else printLine(escapeControlCharacters(describeOutcome(outcome, headline).join("\n"), "\n"));
	return 0;
}
