import { escapeControlCharacters, quoteValue } from "../engine/format.ts";
import { formatPath, getLayerTraits, getLimitKey, isProject, type Value } from "../settings/layers/index.ts";
import { describeLocation, describeProblem, describeUnknownPreset } from "../settings/report/describe.ts";
import { formatRestrictionNote } from "../settings/restriction-tracker.ts";
import type { SaveOutcome } from "../settings/save/transaction.ts";
import { formatModelName } from "../settings/schema/selection.ts";
import type { View } from "../settings/view.ts";
import { type Candidate, type FileKind, findOutrankingCandidate } from "./decide.ts";
import type { Hold } from "./holds.ts";
import { getPiProjectFile } from "./pi-project.ts";
import { getRestrictingKey } from "./presets.ts";

const SESSION_CANDIDATE_LABELS: Partial<Record<Candidate["kind"], string>> = {
	extension: "another extension",
	pick: "your choice in this session",
	flag: "the command line",
	resumed: "the resumed session",
	default: "Pi's default",
};

/** Returns the origin of a candidate, such as `the folder pin in …`. `withLine` adds the line number. */
export function describeCandidate(
	view: View,
	{ kind, preset, origin, isFromParent }: Candidate,
	withLine = true,
): string {
	if (isFromParent) return "the parent session";
	if (kind === "pi-project")
		return `the project's default in ${escapeControlCharacters(formatPath(view.configPaths, getPiProjectFile(view.configPaths)))}`;
	if (!origin) return SESSION_CANDIDATE_LABELS[kind] ?? `preset ${quoteValue(preset)}, active for this session`;
	const location = describeLocation(view, origin, withLine);
	if (kind === "preset") return `preset ${quoteValue(preset)}, active in ${location}`;
	if (kind === "memory") return `the per-mode memory that ${location} turns on`;
	return `the ${getLayerTraits(origin.layer).label} in ${location}`;
}

/** Returns the model of `candidate`, its origin, and the line that names it. */
function describeChoice(view: View, candidate: Candidate): string {
	const { selection, source, origin } = candidate;
	const sourceText = source && source !== origin ? ` and set in ${describeLocation(view, source)}` : "";
	return `${escapeControlCharacters(formatModelName(selection) ?? "")}, from ${describeCandidate(view, candidate)}${sourceText},`;
}

export function describeLimit(view: View, limit: Value): string {
	return `${getLimitKey(limit)} in ${describeLocation(view, limit)}`;
}

/** Returns the message for `hold`. `suggest` returns the suggestion for a model name that does not exist. */
export function describeHold(view: View, hold: Hold, suggest: (name: string) => string = () => ""): string {
	switch (hold.kind) {
		case "unreadable-limit":
			return `A limit on models cannot be read. ${describeProblem(view, hold.droppedValue.diagnostic)}`;
		case "unreadable": {
			const key = getRestrictingKey(hold.droppedValue);
			const summary = key
				? `The active preset's ${quoteValue(key)} cannot be read.`
				: "It is not clear which model you chose.";
			return `${summary} ${describeProblem(view, hold.droppedValue.diagnostic)}`;
		}
		case "no-preset":
			return `${hold.isFlag ? "--preset" : "This session's preset"} ${quoteValue(hold.preset)}: ${describeUnknownPreset(view, hold.preset)}`;
		case "missing":
			return `${describeChoice(view, hold.candidate)} does not exist.${suggest(formatModelName(hold.candidate.selection) ?? "")}`;
		case "locked":
			return `${describeChoice(view, hold.candidate)} has no credentials. Use /login ${escapeControlCharacters(hold.candidate.selection.provider ?? "")}.`;
		case "forbidden":
			return `${describeChoice(view, hold.candidate)} is forbidden by ${describeLimit(view, hold.limit)}.${formatRestrictionNote(hold.limit)}`;
		case "new-provider":
			return `${describeChoice(view, hold.candidate)} has a provider that the project did not name when you trusted it. Allow it with /plan-settings trust.`;
	}
}

/** Returns a note if a higher candidate outranks the pin, preset or memory that `kind` names. */
export function describeOutranked(view: View, kind: FileKind): string[] {
	const outranking = findOutrankingCandidate(view, kind);
	if (!outranking?.origin) return [];
	const remedies = {
		preset: "Use /preset off, or save in a higher scope.",
		memory: "Turn that off in /plan-settings, or save in a higher scope.",
		pin: "Clear that pin, or save in a higher scope.",
	};
	const isProjectCandidate = isProject(outranking.origin.layer);
	const remedy = isProjectCandidate
		? "Save with --folder to put yours above it."
		: remedies[outranking.kind as keyof typeof remedies];
	return [`New sessions here follow ${describeCandidate(view, outranking)}. ${remedy}`];
}

/** Adds the note of `describeOutranked` to `outcome`, unless it already has a note. */
export function addOutrankedNote(outcome: SaveOutcome, kind: "pin" | "preset"): SaveOutcome {
	return outcome.ok && outcome.notes.length === 0
		? { ...outcome, notes: describeOutranked(outcome.view, kind) }
		: outcome;
}
