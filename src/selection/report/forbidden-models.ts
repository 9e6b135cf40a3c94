// What `check` says about the models that a limit forbids.

import { quoteValue } from "../../engine/format.ts";
import type { MergedLayers } from "../../engine/merge.ts";
import { reportDiagnostic } from "../../engine/validate.ts";
import {
	findForbiddingList,
	getLimits,
	getRestrictions,
	getSelectionPaths,
	type Layer,
	LIMIT_KEYS,
	mergeLayers,
	type SettingsLayerSpec,
	type Value,
} from "../../settings/layers/index.ts";
import { parseSelection } from "../../settings/schema/selection.ts";
import type { View } from "../../settings/view.ts";
import { getEnabledModes } from "../choices.ts";
import { decideSelection } from "../decide.ts";
import { describeLimit } from "../describe.ts";
import { getFileChoices } from "../from-files.ts";

/** Reports each model and fallback in `merged` that its limits forbid. The `chosen` ones are errors. */
function reportForbidden(
	view: View,
	merged: MergedLayers<SettingsLayerSpec>,
	chosen: readonly (Value | undefined)[],
): void {
	const limits = getLimits(getRestrictions(merged));
	const describeViolation = (provider: string, model: string): string | undefined => {
		const list = findForbiddingList(limits, provider, model);
		return list && `${quoteValue(`${provider}/${model}`)} is forbidden by ${describeLimit(view, list)}.`;
	};
	for (const path of getSelectionPaths(merged.tree)) {
		const [provider, model, fallbacks] = ["provider", "model", "fallbackModels"].map((key) =>
			merged.getEffectiveValue([...path, key]),
		);
		const message = provider && model && describeViolation(String(provider.value), String(model.value));
		if (message)
			reportDiagnostic(model.layer, model.at, "forbidden-model", message, chosen.includes(model) ? "error" : "warning");
		if (!fallbacks) continue;
		for (const item of fallbacks.value as string[]) {
			const { provider = "", model = "" } = parseSelection(item) ?? {};
			const skipped = describeViolation(provider, model);
			if (skipped)
				reportDiagnostic(fallbacks.layer, fallbacks.at, "forbidden-model", `${skipped} It is skipped.`, "warning");
		}
	}
}

/** Reports each selection in `view` that a limit forbids: as an error if a new session would run it, else as a warning. */
export function checkLimits(view: View): void {
	const chosen = getEnabledModes(view).map((mode) => decideSelection(view, mode, getFileChoices(view)).model?.source);
	reportForbidden(view, view.merged, chosen);
}

/** Reports the selections of the registry `entry` that its own limits forbid. */
export function checkOwnLimits(view: View, entry: Layer): void {
	if (!LIMIT_KEYS.some((key) => entry.tree.has(key))) return;
	const merged = mergeLayers([entry]);
	reportForbidden(view, merged, [merged.getEffectiveValue(["model"])]);
}
