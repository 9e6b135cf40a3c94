import {
	type Explanation,
	explainValues,
	getSource,
	type LayerSummary,
	type Source,
	summarizeLayer,
} from "../../engine/explain.ts";
import type { Diagnostic } from "../../engine/types.ts";
import type { Mode, Selection } from "../../settings/schema/selection.ts";
import type { View } from "../../settings/view.ts";
import type { Choices } from "../choices.ts";
import { type Candidate, decideSelection } from "../decide.ts";
import { describeCandidate } from "../describe.ts";
import { chooseFromFiles, getFileChoices } from "../from-files.ts";

export interface CandidateReport {
	kind: Candidate["kind"];
	selection: Selection;
	preset?: string;
	/** The file value that determines its rank. */
	source?: Source;
	why: string;
	/** Whether the model or the thinking level comes from it. */
	wins: boolean;
}

export interface ModeExplanation extends Selection {
	/** In descending order of precedence. */
	candidates: CandidateReport[];
	/** Set if Pi would send no request in this mode: the reason. */
	hold?: string;
}

export interface FullExplanation {
	models: Record<Mode, ModeExplanation>;
	values: Explanation[];
	layers: LayerSummary[];
	diagnostics: Diagnostic[];
}

export function explainMode(view: View, mode: Mode, choices: Choices = {}): ModeExplanation {
	const { selection, model, thinkingLevel, candidates } = decideSelection(view, mode, choices);
	const reports: (CandidateReport & { layer?: unknown })[] = [];
	for (const candidate of candidates) {
		const { kind, preset, origin } = candidate;
		const wins = candidate === model || candidate === thinkingLevel;
		const last = reports.at(-1);
		// A pin's model and level are separate candidates. Those of one layer are reported as one.
		if (kind === "pin" && last?.kind === "pin" && last.layer === origin?.layer && last.wins === wins) {
			last.selection = { ...last.selection, ...candidate.selection };
		} else if (Object.keys(candidate.selection).length > 0) {
			const [source, why] = [origin && getSource(origin), describeCandidate(view, candidate)];
			reports.push({ kind, selection: candidate.selection, preset, source, why, wins, layer: origin?.layer });
		}
	}
	return { ...selection, candidates: reports.map(({ layer: _, ...report }) => report) };
}

/** Returns the data of `explain --json` for the settings under `path`. */
export function explainView(view: View, path: readonly string[] = []): FullExplanation {
	const explainFileChoice = (mode: Mode): ModeExplanation => {
		const { hold } = chooseFromFiles(view, mode);
		return { ...explainMode(view, mode, getFileChoices(view)), ...(hold && { hold }) };
	};
	return {
		models: { plan: explainFileChoice("plan"), build: explainFileChoice("build") },
		values: explainValues(view.merged, path),
		layers: view.layers.map(summarizeLayer),
		diagnostics: view.diagnostics,
	};
}
