import { quoteValue, sortByEditDistance } from "../engine/format.ts";
import { getSchemaAtPath } from "../engine/schema.ts";
import { LEVELS } from "../settings/schema/selection.ts";
import { entrySchema } from "../settings/schema/settings.ts";
import { isOfType, modelList } from "../settings/schema/values.ts";

// Detects values that pass validation but are probably typos. Each detector returns a message with the correction.

const sortLetters = (word: string): string => [...word].sort().join("");

/**
 * Returns the thinking level that `word` equals or misspells. Model tags such as `8b`, `free` and `mini` match none.
 */
function findClosestLevel(word: string): string | undefined {
	const isTypo = ([level, distance]: [string, number]): boolean =>
		distance <= (level.length > 5 ? 2 : 1) || sortLetters(level) === sortLetters(word.toLowerCase());
	return sortByEditDistance(word, LEVELS).find(isTypo)?.[0];
}

/** Checks `text`, which must be one `provider/model[:level]`. */
export function detectModelTypo(text: string): string | undefined {
	if (/^\[|[\s,;][^\s,;/]+\//.test(text)) {
		return `${quoteValue(text)} looks like several models. Give one, and put the others in fallbackModels.`;
	}
	const [, model, separator, word = ""] = /^(.+?)([:\s]\s*|:\s+)([\w-]*)$/.exec(text) ?? [];
	const level = model && findClosestLevel(word);
	const suggestion = `${model}:${level}`;
	if (model && !word)
		return `${quoteValue(text)} has no thinking level after its colon. Did you mean ${quoteValue(model)}?`;
	if (!level || text.toLowerCase() === suggestion.toLowerCase()) return undefined;
	const cause =
		separator === ":" ? `${quoteValue(word)} is not a thinking level.` : "A thinking level comes right after a colon.";
	return `${cause} Did you mean ${quoteValue(suggestion)}?`;
}

/** Checks `text`, which must be one item of the list at `path`. A command may contain spaces, and a name may not. */
export function detectItemTypo(path: readonly string[], text: string): string | undefined {
	const isNameList = /(tools|models|providers)$/i.test(path.join());
	const items = text.split(isNameList ? /[\s,;]+/ : /\s*(?<!\+),\s*/).filter(Boolean);
	if (items.length > 1) {
		return `${quoteValue(text)} looks like several items. Did you mean the list ${JSON.stringify(items)}?`;
	}
	const schema = getSchemaAtPath(entrySchema, path);
	return schema && isOfType(schema, modelList) ? detectModelTypo(text) : undefined;
}
