// The items of `allowModels` and `blockModels`: `provider/model` or a bare provider, with `*` as a wildcard.
import { quoteValue } from "../../engine/format.ts";
import { parseSelection } from "./selection.ts";
import { createWildcardIndex, matchesWildcard, pairNestedPatterns } from "./wildcard.ts";

/** Returns the two parts of `pattern` in lower case. A provider's name has no slash, but a model's id may have several. */
export function splitPattern(pattern: string): [provider: string, model: string] {
	const [provider = "", ...modelSegments] = pattern.toLowerCase().split("/");
	return [provider.trim(), modelSegments.length > 0 ? modelSegments.join("/").trim() : "*"];
}

/** Returns the error message if `pattern` is invalid. A pattern that matched nothing by mistake would block nothing. */
export function validatePattern(pattern: string): string | undefined {
	if (pattern.includes(",")) return `${quoteValue(pattern)} names several models. Give each its own quotes.`;
	if (/[\p{Cc}\p{Cf}]/u.test(pattern)) return `${quoteValue(pattern)} contains an invisible character. Type it again.`;
	if (splitPattern(pattern).includes("")) return `${quoteValue(pattern)} is not a provider or provider/model.`;
	const level = parseSelection(pattern)?.thinkingLevel;
	return level && `A limit takes no thinking level. Remove ":${level}".`;
}

type ModelMatcher = (provider: string, model: string) => boolean;

export function createPatternMatcher(pattern: string): ModelMatcher {
	const [providerPattern, modelPattern] = splitPattern(pattern);
	return (provider, model) =>
		matchesWildcard(providerPattern, provider.toLowerCase()) && matchesWildcard(modelPattern, model.toLowerCase());
}

/** Returns the model parts of `patterns`, by their provider part. */
function groupByProvider(patterns: readonly string[]): Map<string, string[]> {
	const groups = Map.groupBy(patterns.map(splitPattern), ([provider]) => provider);
	return new Map(
		groups.entries().map(([provider, group]) => [provider, [...new Set(group.map(([, model]) => model))]]),
	);
}

const matchersByList = new WeakMap<readonly string[], ModelMatcher>();

function createListMatcher(patterns: readonly string[]): ModelMatcher {
	const modelIndexes = new Map(
		groupByProvider(patterns)
			.entries()
			.map(([provider, models]) => [provider, createWildcardIndex(models)]),
	);
	const findProviders = createWildcardIndex(modelIndexes.keys());
	return (provider, model) => findProviders(provider).some((pattern) => modelIndexes.get(pattern)?.(model).length);
}

/** Returns true if one of `patterns` matches the model. The list is indexed on first use, and must not change. */
export function includesModel(patterns: readonly string[], provider: string, model: string): boolean {
	const matcher = matchersByList.getOrInsertComputed(patterns, createListMatcher);
	return matcher(provider.toLowerCase(), model.toLowerCase());
}

/**
 * Returns what `lower` and `upper` both allow, as one list for display. It omits the overlap of two wildcards of which
 * neither contains the other, such as `gpt-*` and `*-mini`, so a request is checked against the lists themselves.
 */
export function intersectPatterns(lower: string[], upper: string[]): string[] {
	const [lowerModels, upperModels] = [groupByProvider(lower), groupByProvider(upper)];
	const spellings = new Map([...lower, ...upper].map((pattern) => [splitPattern(pattern).join("/"), pattern]));
	const upperIndexes = new Map(upper.map((pattern, index) => [splitPattern(pattern).join("/"), index]));
	const overlaps = pairNestedPatterns([...lowerModels.keys()], [...upperModels.keys()]).flatMap((providers) =>
		pairNestedPatterns(lowerModels.get(providers.lower) ?? [], upperModels.get(providers.upper) ?? []).map(
			(models) => ({
				pattern: `${providers.narrower}/${models.narrower}`,
				index: upperIndexes.get(`${providers.upper}/${models.upper}`) ?? 0,
			}),
		),
	);
	return overlaps.sort((a, b) => a.index - b.index).map(({ pattern }) => spellings.get(pattern) ?? pattern);
}
