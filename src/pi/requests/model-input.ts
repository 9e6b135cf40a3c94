import { formatAlternatives, quoteValue } from "../../engine/format.ts";
import { describeLimit } from "../../selection/describe.ts";
import { formatRestrictionNote } from "../../settings/restriction-tracker.ts";
import { formatModelName, LEVELS, parseSelection, type Selection } from "../../settings/schema/selection.ts";
import { findForbiddingLimit, type View } from "../../settings/view.ts";
import type { Model } from "../host.ts";
import type { ActiveSession } from "../session/active-session.ts";
import type { SessionContext } from "../session/context.ts";
import { getModelName, listUsableModels, suggestModels } from "./catalog.ts";

const MAX_LISTED_MODELS = 5;

/** The reason why an input names no usable model. */
export interface ModelInputError {
	problem: string;
	/** True if no model matches, so the input may not be a model name at all. */
	isUnknown?: boolean;
}

/** Returns an error message if a limit forbids `selection`. */
export function describeForbidden(view: View, selection: Selection): string | undefined {
	const limit = findForbiddingLimit(view, selection.provider ?? "", selection.model ?? "");
	return (
		limit &&
		`${formatModelName(selection)} is forbidden by ${describeLimit(view, limit)}.${formatRestrictionNote(limit)}`
	);
}

const toSelection = ({ provider, id }: Model): Selection => ({ provider, model: id });

/** Returns the usable models whose id equals `input`, or else those whose name or title contains it. */
function findModelsByName(session: SessionContext, input: string): Model[] {
	const query = input.toLowerCase();
	const usableModels = listUsableModels(session);
	const exactMatches = usableModels.filter(({ id }) => id.toLowerCase() === query);
	if (exactMatches.length > 0) return exactMatches;
	return usableModels.filter((model) =>
		[getModelName(model), model.name].some((text) => text.toLowerCase().includes(query)),
	);
}

/** An id with a suffix such as `:high` takes precedence over the same text parsed as a model and a level. */
function findSelection(session: ActiveSession, input: string): Selection | ModelInputError {
	const { catalog } = session.models;
	const parsed = parseSelection(input);
	const exactModel = parsed && catalog.find({ provider: parsed.provider, model: input.slice(input.indexOf("/") + 1) });
	if (exactModel) return toSelection(exactModel);
	const model = parsed && catalog.find(parsed);
	if (model) return { ...parsed, ...toSelection(model) };

	const thinkingLevel = LEVELS.find((level) => input.toLowerCase().endsWith(`:${level}`));
	const name = thinkingLevel ? input.slice(0, input.lastIndexOf(":")) : input;
	const [firstMatch, ...otherMatches] = name ? findModelsByName(session, name) : [];
	if (!firstMatch) {
		const suggestion = suggestModels(session, (parsed && formatModelName(parsed)) ?? name);
		return { problem: `No such model: ${quoteValue(input)}.${suggestion}`, isUnknown: true };
	}
	if (otherMatches.length === 0) return { ...toSelection(firstMatch), ...(thinkingLevel && { thinkingLevel }) };
	const names = [firstMatch, ...otherMatches].slice(0, MAX_LISTED_MODELS).map(getModelName);
	return {
		problem: `${quoteValue(name)} fits ${otherMatches.length + 1} models. Did you mean ${formatAlternatives(names)}?`,
	};
}

/** Parses `input` as `provider/model[:level]`, or as a substring that matches exactly one model. */
export function parseModelInput(session: ActiveSession, input: string): Selection | ModelInputError {
	const result = findSelection(session, input);
	const problem = "problem" in result ? undefined : describeForbidden(session.view, result);
	return problem ? { problem } : result;
}
