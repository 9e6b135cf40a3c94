import type { MergedLayers } from "../../../engine/merge.ts";
import { includesModel } from "../../schema/model-patterns.ts";
import { isAdditive, RESTRICTION_PATHS } from "../../schema/settings.ts";
import type { SettingsLayerSpec, Value } from "../discover/layer-spec.ts";

export const LIMIT_KEYS = ["allowModels", "blockModels"] as const;
export type LimitKey = (typeof LIMIT_KEYS)[number];

/** The lists in force, lowest first. A model must be in every `allowModels`, and in no `blockModels`. */
export type Limits = Record<LimitKey, Value[]>;

/** For the dotted key of each restriction, its effective values, lowest layer first. All of them apply. */
export type Restrictions = ReadonlyMap<string, Value[]>;

/** Returns the restrictions in `merged`. An empty list of a setting that adds up restricts nothing, and is omitted. */
export function getRestrictions(merged: MergedLayers<SettingsLayerSpec>): Restrictions {
	return new Map(
		RESTRICTION_PATHS.map((path) => [
			path.join("."),
			merged.getEffectiveValues(path).filter(({ value }) => !isAdditive(path) || (value as unknown[]).length > 0),
		]),
	);
}

/** Returns the two entries of `restrictions` that concern models. */
export function getLimits(restrictions: Restrictions): Limits {
	return { allowModels: restrictions.get("allowModels") ?? [], blockModels: restrictions.get("blockModels") ?? [] };
}

export function findForbiddingList(limits: Limits, provider: string, model: string): Value | undefined {
	const containsModel = ({ value }: Value): boolean => includesModel(value as string[], provider, model);
	return limits.blockModels.findLast(containsModel) ?? limits.allowModels.findLast((list) => !containsModel(list));
}

export function getLimitKey({ at }: Value): LimitKey {
	return /allow/i.test(String(at.at(-1))) ? "allowModels" : "blockModels";
}
