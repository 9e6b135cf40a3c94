import { getValues } from "../engine/merge.ts";
import { hasPathPrefix } from "../engine/types.ts";
import type { DroppedValue, Value } from "../settings/layers/index.ts";
import type { Mode } from "../settings/schema/selection.ts";
import { findForbiddingLimit, type View } from "../settings/view.ts";
import { type Choices, getModelKey, type ResolutionContext } from "./choices.ts";
import {
	type Candidate,
	type Decision,
	type FileKind,
	getCandidateRank,
	getFileRank,
	isFromProject,
} from "./decide.ts";
import { getPreset, isActiveShadowed, listDroppedPresetRestrictions } from "./presets.ts";

/** A reason to send nothing. `cause` is stable for as long as the reason lasts, so that an answer can refer to it. */
export type Hold = { cause: string } & (
	| { kind: "unreadable-limit" | "unreadable"; droppedValue: DroppedValue }
	| { kind: "no-preset"; preset: string; isFlag: boolean }
	| { kind: "missing" | "locked"; candidate: Candidate }
	| { kind: "forbidden"; candidate: Candidate; limit: Value }
	| { kind: "new-provider"; candidate: Candidate; directory: string }
);

/** Returns the `cause` of a dropped value. It has no line number, so that an edit elsewhere in the file keeps it. */
function getCause({ diagnostic: { file, code, key } }: DroppedValue): string {
	return [code, file, key].filter(Boolean).join(" ");
}

/** Returns a hold for each limit that cannot be read. No answer removes one, since the limit may forbid any model. */
export function findUnreadableLimits({ droppedValues }: View): Hold[] {
	return droppedValues
		.filter(({ mayLimit }) => mayLimit)
		.map((droppedValue) => ({ kind: "unreadable-limit", cause: getCause(droppedValue), droppedValue }));
}

/** Returns what prevents `candidate`'s model from running, or `undefined` if it can run. */
export function findCandidateHold({ view, catalog }: ResolutionContext, candidate: Candidate): Hold | undefined {
	const { provider = "", model = "" } = candidate.selection;
	const key = getModelKey(candidate.selection);
	const limit = findForbiddingLimit(view, provider, model);
	if (limit) return { kind: "forbidden", cause: `forbidden ${key}`, candidate, limit };
	const untrusted = view.newProviders.find((item) => item.provider.toLowerCase() === provider.toLowerCase());
	if (untrusted && isFromProject(candidate)) {
		return { kind: "new-provider", cause: `new-provider ${key}`, candidate, directory: untrusted.directory };
	}
	const availability = catalog.getAvailability(candidate.selection);
	return availability === "ready" ? undefined : { kind: availability, cause: `unavailable ${key}`, candidate };
}

/** Returns true if the dropped value would have chosen the model for `mode`, had it been valid. */
function wouldHaveChosen(
	view: View,
	mode: Mode,
	choices: Choices,
	decision: Decision,
	{ path, layer }: DroppedValue,
): boolean {
	const { layers, merged, settings } = view;
	const winningRank = decision.model ? getCandidateRank(view, decision.model) : Number.NEGATIVE_INFINITY;
	const wouldWin = (kind: FileKind): boolean => getFileRank(view, layer, kind) >= winningRank;
	const isHighestLayer = (key: readonly string[]): boolean =>
		getValues(merged.tree, key).every((item) => layers.indexOf(item.layer) <= layers.indexOf(layer));
	const setsModelAt = (...group: string[]): boolean =>
		["model", "provider"].some((key) => hasPathPrefix([...group, key], path)) && isHighestLayer([...group, "model"]);
	const isCompeting = (kind: FileKind): boolean =>
		decision.candidates.some(
			(candidate) => candidate.kind === kind && getCandidateRank(view, candidate) >= winningRank,
		);

	if (path[0] === "active") return !isActiveShadowed(view, mode, choices, layer) && wouldWin("preset");
	if (path[0] === "presets") {
		return decision.candidates.some((candidate) => {
			const name = candidate.preset;
			if (!name || getCandidateRank(view, candidate) < winningRank) return false;
			const hasOwnModel = merged.getEffectiveValue(["presets", name, mode, "model"]) !== undefined;
			return setsModelAt("presets", name, mode) || (!hasOwnModel && setsModelAt("presets", name));
		});
	}
	if (path[0] === "modeSelections") {
		if (path[1] !== "enabled") return isCompeting("memory") && setsModelAt("modeSelections", mode);
		return settings.modeSelections[mode]?.model !== undefined && isHighestLayer(path) && wouldWin("memory");
	}
	return setsModelAt() && wouldWin("pin");
}

/** Returns a hold if no layer defines the session's own preset, or else the one of `--preset`. */
export function findMissingPreset(view: View, choices: Choices): (Hold & { isFlag: boolean }) | undefined {
	const isFlag = choices.preset === undefined;
	const preset = isFlag ? choices.flagPreset : choices.preset;
	if (!preset || getPreset(view, preset)) return undefined;
	return { kind: "no-preset", cause: `no-preset ${preset}`, preset, isFlag };
}

/**
 * Returns the holds for invalid settings that may have changed `decision`. A pick or `--model` removes them, except
 * those for a preset's unreadable `tools` or `mode`.
 */
export function findConfigHolds(view: View, mode: Mode, choices: Choices, decision: Decision): Hold[] {
	const isExplicit = decision.model?.kind === "pick" || decision.model?.kind === "flag";
	const modelErrors = view.droppedValues.filter(
		(droppedValue) =>
			!isExplicit && (droppedValue.path.length === 0 || wouldHaveChosen(view, mode, choices, decision, droppedValue)),
	);
	const holds = [...modelErrors, ...listDroppedPresetRestrictions(view, choices)].map(
		(droppedValue): Hold => ({ kind: "unreadable", cause: getCause(droppedValue), droppedValue }),
	);
	const missingPreset = !isExplicit && findMissingPreset(view, choices);
	return missingPreset ? [...holds, missingPreset] : holds;
}
