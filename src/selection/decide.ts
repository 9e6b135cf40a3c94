import { getValues } from "../engine/merge.ts";
import { getValueAtPath } from "../engine/types.ts";
import {
	getLayerRank,
	getOwnValue,
	isAboveScope,
	isProject,
	type Layer,
	type Value,
} from "../settings/layers/index.ts";
import {
	MODES,
	type Mode,
	PARTS,
	type Part,
	pickPart,
	pickParts,
	type Selection,
} from "../settings/schema/selection.ts";
import { resolvePreset, type View } from "../settings/view.ts";
import { type Choices, getModelKey, NO_OVERRIDES } from "./choices.ts";
import { type ActivePreset, listSelectingPresets } from "./presets.ts";

/** Within one layer, a later kind outranks an earlier one. */
const FILE_KINDS = ["pin", "memory", "preset"] as const;
export type FileKind = (typeof FILE_KINDS)[number];

/** One source that could choose a mode's model or its level. */
export interface Candidate {
	kind: "extension" | "pick" | "flag" | "resumed" | FileKind | "pi-project" | "default";
	selection: Selection;
	preset?: string;
	/** For a `flag`: true if it is the selection that a child's parent gave it. */
	isFromParent?: boolean;
	/** The value in a file that ranks it: `active`, `modeSelections.enabled` or the pin itself. */
	origin?: Value;
	/** The value in a file that names its model. */
	source?: Value;
	fallbackModels?: readonly string[];
}

export interface Decision extends Partial<Record<Part, Candidate>> {
	/** A part that no candidate sets is absent, and gets Pi's default. */
	selection: Selection;
	/** In descending order of precedence. */
	candidates: Candidate[];
}

/** Returns true if `--models` is absent or includes the model of `selection`. */
export function isInModelScope({ modelScope }: Choices, selection: Selection): boolean {
	return !modelScope || !selection.model || modelScope.includes(getModelKey(selection));
}

export function isFromProject({ kind, origin, source }: Candidate): boolean {
	return kind === "pi-project" || [origin, source].some((value) => isProject(value?.layer));
}

/** Returns the precedence of a file candidate of `kind` in `layer`. The global files count as one layer. */
export function getFileRank({ layers }: View, layer: Layer, kind: FileKind): number {
	return getLayerRank(layers, layer) * FILE_KINDS.length + FILE_KINDS.indexOf(kind);
}

/**
 * Returns the precedence of a candidate. Pi's project settings rank just above the global scope, and session choices
 * above every file.
 */
export function getCandidateRank(view: View, { kind, origin }: Candidate): number {
	if (origin) return getFileRank(view, origin.layer, kind as FileKind);
	if (kind !== "pi-project") return Number.MAX_SAFE_INTEGER;
	return view.layers.findIndex((layer) => isAboveScope(layer, "global")) * FILE_KINDS.length - 0.5;
}

function listMemoryAndPinCandidates({ settings, merged }: View, mode: Mode): Candidate[] {
	const getModelFields = (...group: string[]): Pick<Candidate, "source" | "fallbackModels"> => ({
		source: merged.getEffectiveValue([...group, "model"]),
		fallbackModels: getValueAtPath(settings, [...group, "fallbackModels"]) as string[] | undefined,
	});
	const candidates: Candidate[] = [];
	if (settings.modeSelections.enabled) {
		const origin = merged.getEffectiveValue(["modeSelections", "enabled"]);
		const selection = pickParts(settings.modeSelections[mode] ?? {}, PARTS);
		candidates.push({ kind: "memory", selection, origin, ...getModelFields("modeSelections", mode) });
	}
	for (const part of PARTS) {
		const origin = merged.getEffectiveValue([part]);
		if (origin)
			candidates.push({
				kind: "pin",
				selection: pickPart(settings, part),
				origin,
				...(part === "model" && getModelFields()),
			});
	}
	return candidates;
}

/** Returns the pins that a higher layer's pin shadows, highest first, down to the first `null`. */
export function listShadowedPins({ merged }: View): Candidate[] {
	const models = getValues(merged.tree, ["model"]);
	const shadowedValues = models.slice(models.findLastIndex(({ value }) => value === null) + 1, -1);
	return shadowedValues.reverse().map((origin) => {
		const provider = getOwnValue(origin.layer.tree, "provider")?.value;
		return { kind: "pin", selection: { provider, model: origin.value } as Selection, origin, source: origin };
	});
}

function listCandidates(view: View, mode: Mode, choices: Choices): Candidate[] {
	const presets = listSelectingPresets(view, mode, choices);
	const createPresetCandidates = (...sources: ActivePreset["source"][]): Candidate[] =>
		presets
			.filter(({ source }) => sources.includes(source))
			.map(({ name, origin }) => ({
				kind: "preset",
				preset: name,
				selection: {},
				origin,
				...resolvePreset(view, name, mode),
			}));
	const createCandidates = (kind: Candidate["kind"], selection?: Selection): Candidate[] =>
		selection ? [{ kind, selection }] : [];

	const fileCandidates = [
		...createPresetCandidates("variable", "file"),
		...listMemoryAndPinCandidates(view, mode),
		...createCandidates("pi-project", choices.piProject),
	].filter(({ selection }) => isInModelScope(choices, selection));
	return [
		...createCandidates("extension", choices.setByExtension),
		...createCandidates("pick", choices.picks?.[mode]),
		...createPresetCandidates("command"),
		...createCandidates("flag", choices.flags).map((candidate) => ({ ...candidate, isFromParent: choices.isChild })),
		...createPresetCandidates("flag"),
		...createCandidates("resumed", choices.resumed?.[mode]),
		...fileCandidates.sort((a, b) => getCandidateRank(view, b) - getCandidateRank(view, a)),
	];
}

/** Returns the model and the thinking level for `mode`. Each comes from the highest candidate that sets it. */
export function decideSelection(view: View, mode: Mode, choices: Choices = {}): Decision {
	const candidates = listCandidates(view, mode, choices);
	const [model, thinkingLevel] = PARTS.map((part) => candidates.find(({ selection }) => selection[part]));
	const selection = {
		...pickPart(model?.selection ?? {}, "model"),
		...pickPart(thinkingLevel?.selection ?? {}, "thinkingLevel"),
	};
	return { selection, model, thinkingLevel, candidates };
}

/** Returns true if a preset or per-mode memory, even an empty one, decides `part` in any mode. */
export function isPerMode(view: View, part: Part, choices: Choices): boolean {
	const choicesWithoutPicks = { ...choices, ...NO_OVERRIDES };
	return MODES.some((mode) => {
		const best = listCandidates(view, mode, choicesWithoutPicks).find(
			({ kind, selection }) => selection[part] || kind === "memory",
		);
		return best?.kind === "preset" || best?.kind === "memory";
	});
}

/** Returns the first candidate that outranks the candidate of `kind` in one of `modes`. */
export function findOutrankingCandidate(
	view: View,
	kind: FileKind,
	{ preset, flagPreset, clearedPresets, piProject }: Choices = {},
	modes: readonly Mode[] = MODES,
): Candidate | undefined {
	const higherCandidates = modes.flatMap((mode) => {
		const candidates = listCandidates(view, mode, { preset, flagPreset, clearedPresets, piProject });
		const index = candidates.findIndex((candidate) => candidate.kind === kind);
		return candidates.slice(0, Math.max(0, index));
	});
	return higherCandidates.find(({ selection }) => PARTS.some((part) => selection[part]));
}
