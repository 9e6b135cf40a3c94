import {
	isSameSelection,
	type Mode,
	PARTS,
	type Part,
	parseSelection,
	pickPart,
	type Selection,
} from "../settings/schema/selection.ts";
import { type Catalog, type Choices, getModelKey, type ResolutionContext } from "./choices.ts";
import {
	type Candidate,
	decideSelection,
	getCandidateRank,
	isFromProject,
	isInModelScope,
	listShadowedPins,
} from "./decide.ts";
import { findCandidateHold, findConfigHolds, findUnreadableLimits, type Hold } from "./holds.ts";

/** Why a model cannot take a request: its context window is too small, or it accepts no images. */
export type Mismatch = "context" | "images";

/** The result of resolving a mode's model. With no `selection`, the running model is not changed. */
export interface Resolution {
	selection?: Selection;
	/** The candidate whose model was chosen, even if a substitute runs. */
	chosen?: Candidate;
	/** No request may be sent unless this is empty. */
	holds: Hold[];
	/** The kind of substitute that runs instead of the chosen model. */
	substitution?: "fallback" | "answer";
	/** The hold on the chosen model, if a fallback runs because of it. */
	bypassedHold?: Hold;
	/** Why the chosen model cannot take the request, if a fallback keeps running only because of that. */
	mismatch?: Mismatch;
}

/** Returns true if the resolution has a hold that a login or a corrected file could remove. */
export function isRetryable({ holds, bypassedHold }: Resolution): boolean {
	return holds.length > 0 || bypassedHold !== undefined;
}

/** Returns the parts that are set in `a` and have a different value in `b`. */
export function getDifferingParts(a: Selection, b: Selection): Part[] {
	return PARTS.filter((part) => a[part] && !isSameSelection(pickPart(a, part), pickPart(b, part)));
}

/** Returns `partialSelection` with its unset parts taken from Pi's defaults. */
function applyPiDefaults(
	{ catalog }: ResolutionContext,
	{ defaultSelection = {} }: Choices,
	partialSelection: Selection,
): Selection {
	const selection = { ...pickPart(defaultSelection, "model"), ...partialSelection };
	const defaultLevel =
		getModelKey(defaultSelection) === getModelKey(selection) ? defaultSelection.thinkingLevel : undefined;
	return { ...selection, thinkingLevel: selection.thinkingLevel ?? defaultLevel ?? catalog.getDefaultLevel(selection) };
}

/** Returns the selection that `choices` specify for `mode`, whether or not it can run. */
export function getExpectedSelection(context: ResolutionContext, choices: Choices, mode: Mode): Selection {
	return applyPiDefaults(context, choices, decideSelection(context.view, mode, choices).selection);
}

/** Returns `choices` without `resumed`, if that model is missing from the catalogue and the files choose another. */
function dropMissingResumedModel({ view, catalog }: ResolutionContext, choices: Choices, mode: Mode): Choices {
	const resumed = choices.resumed?.[mode];
	if (!resumed?.model || catalog.getAvailability(resumed) !== "missing") return choices;
	const remainingChoices = { ...choices, resumed: undefined };
	return decideSelection(view, mode, remainingChoices).model ? remainingChoices : choices;
}

/** Returns the fallbacks of `chosen` that are allowed, have credentials and have not failed, in order. */
export function listAvailableFallbacks(context: ResolutionContext, choices: Choices, chosen: Candidate): Selection[] {
	return (chosen.fallbackModels ?? [])
		.flatMap((item) => parseSelection(item) ?? [])
		.filter(
			(selection) =>
				choices.retryTimes?.[getModelKey(selection)] === undefined &&
				isInModelScope(choices, selection) &&
				!findCandidateHold(context, { ...chosen, selection }),
		);
}

/** Returns why `selection` cannot take the next request, or `undefined` if it can. `scope` is as for `dropsImages`. */
export function findMismatch(catalog: Catalog, selection: Selection, scope: "all" | "new"): Mismatch | undefined {
	if (catalog.dropsImages?.(selection, scope)) return "images";
	return catalog.fitsContext(selection) ? undefined : "context";
}

/** Returns the first available fallback of `chosen` that can take the next request. */
function findFallback(context: ResolutionContext, choices: Choices, chosen: Candidate): Selection | undefined {
	const { catalog } = context;
	const available = listAvailableFallbacks(context, choices, chosen);
	const imageReaders = available.filter((selection) => !catalog.dropsImages?.(selection, "all"));
	// A fallback need not read images that the chosen model would drop as well.
	const fallbacks =
		imageReaders.length === 0 && catalog.dropsImages?.(chosen.selection, "all") ? available : imageReaders;
	return (
		fallbacks.find((selection) => catalog.fitsContext(selection)) ??
		// Pi compacts a conversation that outgrows the running model.
		fallbacks.find((selection) => getModelKey(selection) === getModelKey(catalog.running))
	);
}

/** Returns true if one of the fallbacks of `chosen` is running as its substitute. */
function isFallbackRunning(
	{ catalog }: ResolutionContext,
	{ substituteModelKey }: Choices,
	chosen: Candidate,
): boolean {
	const isSubstitute = (item: string): boolean => getModelKey(parseSelection(item) ?? {}) === substituteModelKey;
	return Boolean(chosen.fallbackModels?.some(isSubstitute)) && substituteModelKey === getModelKey(catalog.running);
}

/** Resolves Pi's default `selection`, for when no candidate has a model. Only a limit can hold it. */
function resolveDefault(context: ResolutionContext, selection: Selection): Resolution {
	const isReady = context.catalog.getAvailability(selection) === "ready";
	const effectiveSelection = isReady ? selection : { ...selection, ...pickPart(context.catalog.running, "model") };
	const hold = effectiveSelection.model
		? findCandidateHold(context, { kind: "default", selection: effectiveSelection })
		: undefined;
	return hold?.kind === "forbidden" ? { holds: [hold] } : { selection: effectiveSelection, holds: [] };
}

function resolveUnanswered(context: ResolutionContext, choices: Choices, mode: Mode): Resolution {
	const decision = decideSelection(context.view, mode, choices);
	const chosen = decision.model;
	const configHolds = findConfigHolds(context.view, mode, choices, decision);
	if (configHolds.length > 0) return { chosen, holds: configHolds };
	const selection = applyPiDefaults(context, choices, decision.selection);
	if (!chosen) return resolveDefault(context, selection);

	const hold = findCandidateHold(context, chosen);
	const isUnavailable = hold?.kind === "missing" || hold?.kind === "locked";
	const hasFailed = choices.retryTimes?.[getModelKey(selection)] !== undefined;
	const isReturning = !hold && !hasFailed && isFallbackRunning(context, choices, chosen);
	const mismatch = isReturning ? findMismatch(context.catalog, selection, "new") : undefined;
	const fallback = (hold ? isUnavailable : hasFailed || mismatch) && findFallback(context, choices, chosen);
	if (fallback) {
		return {
			selection: { ...selection, ...fallback },
			chosen,
			holds: [],
			substitution: "fallback",
			bypassedHold: hold,
			mismatch,
		};
	}
	// Pi refuses by itself to send to a running model that has no credentials.
	const isLeftToPi = hold?.kind === "locked" && getModelKey(selection) === getModelKey(context.catalog.running);
	return hold && !isLeftToPi ? { chosen, holds: [hold] } : { selection, chosen, holds: [] };
}

/** Removes the answered holds from `heldResolution`. If none is left, the answer's model runs, unless it is held too. */
function applyHoldAnswers(
	context: ResolutionContext,
	choices: Choices,
	mode: Mode,
	heldResolution: Resolution,
): Resolution {
	const unansweredHolds = heldResolution.holds.filter(({ cause }) => !choices.holdAnswers?.[cause]);
	if (unansweredHolds.length > 0) return { ...heldResolution, holds: unansweredHolds };
	const answer = choices.holdAnswers?.[heldResolution.holds[0]?.cause ?? ""];
	if (!answer || findCandidateHold(context, { kind: "pick", selection: answer })) return heldResolution;
	const selection = applyPiDefaults(context, choices, {
		...answer,
		...pickPart(choices.picks?.[mode] ?? {}, "thinkingLevel"),
	});
	return { selection, chosen: heldResolution.chosen, holds: [], substitution: "answer" };
}

/** Returns the selection that `mode` may run now, or the holds that stop its requests. */
export function resolveSelection(context: ResolutionContext, allChoices: Choices, mode: Mode): Resolution {
	const limitHolds = findUnreadableLimits(context.view);
	if (limitHolds.length > 0) return { holds: limitHolds };
	const { setByExtension, ...choices } = dropMissingResumedModel(context, allChoices, mode);
	const resolution = applyHoldAnswers(context, choices, mode, resolveUnanswered(context, choices, mode));
	if (!resolution.selection || !setByExtension) return resolution;
	const selection = { ...resolution.selection, ...setByExtension };
	if (getModelKey(selection) === getModelKey(resolution.selection)) return { ...resolution, selection };
	const chosen: Candidate = { kind: "extension", selection };
	const hold = findCandidateHold(context, chosen);
	return hold?.kind === "forbidden" ? { chosen, holds: [hold] } : { selection, chosen, holds: [] };
}

/** Returns the candidates for `mode` that have no hold of their own, highest rank first. */
export function listUsableCandidates(context: ResolutionContext, choices: Choices, mode: Mode): Candidate[] {
	const { view } = context;
	const { candidates } = decideSelection(view, mode, { ...choices, setByExtension: undefined });
	return [...candidates, ...listShadowedPins(view).filter(({ selection }) => isInModelScope(choices, selection))]
		.filter((candidate) => candidate.selection.model && !findCandidateHold(context, candidate))
		.sort((a, b) => getCandidateRank(view, b) - getCandidateRank(view, a));
}

/** Returns the candidate to offer instead of a held one. It is never a project's. */
export function findAlternativeCandidate(
	context: ResolutionContext,
	choices: Choices,
	mode: Mode,
): Candidate | undefined {
	return listUsableCandidates(context, choices, mode).find((candidate) => !isFromProject(candidate));
}
