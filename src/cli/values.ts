import { quoteValue } from "../engine/format.ts";
import { getDefinition, getSchemaAtPath, isGroup, type Schema } from "../engine/schema.ts";
import { isObject } from "../engine/types.ts";
import { type Change, createSelectionChanges } from "../settings/save/edits.ts";
import { describeUnknownKey, getValuePaths, isPairKey, parseKey } from "../settings/schema/key-paths.ts";
import { parseSelection } from "../settings/schema/selection.ts";
import { entrySchema } from "../settings/schema/settings.ts";
import { detectItemTypo, detectModelTypo } from "./typo-warnings.ts";

type Path = readonly string[];

/** Returns the form of input that the setting at `path` accepts, derived from its schema. */
export function getValueForm(path: Path): "model" | "selection" | "group" | "list" | "text" | "other" {
	const schema = getSchemaAtPath(entrySchema, path) as Schema;
	const { type, shape } = getDefinition(schema);
	if (isPairKey(path)) return "model";
	if (isGroup(schema)) return shape?.model ? "selection" : "group";
	if (type === "array" || type === "pipe") return "list";
	return type === "string" || type === "enum" ? "text" : "other";
}

/** Returns the path to save for `key`. A key in the legacy form keeps that form, which also activates its preset. */
export function parseSaveKey(key: string): string[] | undefined {
	const path = parseKey(key);
	return /^(plan|build)\b/i.test(key) ? path?.slice(2) : path;
}

/** Returns the path of the list setting `key`, or an error message. */
export function parseListKey(key: string): Path | string {
	const path = parseSaveKey(key);
	if (!path) return describeUnknownKey(key);
	return getValueForm(path) === "list" ? path : `${quoteValue(key)} is not a list. Use set or unset.`;
}

function parseJson(text: string): unknown {
	try {
		return JSON.parse(text);
	} catch {
		return undefined;
	}
}

/** Parses `text` as a JSON string literal. Returns `undefined` if it is not one. */
export function unquoteString(text: string): string | undefined {
	return text.startsWith('"') ? (parseJson(text) as string | undefined) : undefined;
}

const QUOTING_HINT = `To save it as it is, put it in double quotes, such as '"text"'.`;

/** Parses `text` as one item of the list at `path`, or returns an error message. */
export function parseItem(path: Path, text: string): { item: string } | string {
	const literal = unquoteString(text);
	const typoWarning = literal === undefined && detectItemTypo(path, text);
	const item = (literal ?? text).trim();
	if (!item) return "The item is empty.";
	return typoWarning ? `${typoWarning}\n${QUOTING_HINT}` : { item };
}

function listLeafChanges(path: Path, value: unknown): Change[] {
	const schema = getSchemaAtPath(entrySchema, path);
	if (!schema || !isGroup(schema) || !isObject(value) || Object.keys(value).length === 0) return [{ path, value }];
	return Object.entries(value).flatMap(([key, inner]) => listLeafChanges([...path, key], inner));
}

function parseModelChanges(group: Path, text: string): Change[] | string {
	const literal = unquoteString(text);
	const selection = parseSelection(literal ?? text);
	if (!selection || text.startsWith("{")) return `${quoteValue(text)} is not provider/model.`;
	const typoWarning = literal === undefined && detectModelTypo(text);
	return typoWarning
		? `${typoWarning}${text.startsWith("[") ? "" : `\n${QUOTING_HINT}`}`
		: createSelectionChanges(group, selection);
}

/** Returns the changes that set `path` to the argument `text`, or an error message. The save validates them. */
export function parseValue(path: Path, text: string): Change[] | string {
	const form = getValueForm(path);
	const group = path.slice(0, -1);
	if (!text) return "The value is empty. To remove a key, use unset.";
	if (form === "model" && path.at(-1) === "provider") {
		return `Provider and model are one value. Set ${[...group, "model"].join(".")} to provider/model.`;
	}
	if (text === "null") return getValuePaths(path).map((valuePath) => ({ path: valuePath, value: null }));
	if (form === "model") return parseModelChanges(group, text);
	if (form === "selection" && !text.startsWith("{")) return parseModelChanges(path, text);
	if (form === "list" && !text.startsWith("[")) {
		const parsed = parseItem(path, text);
		return typeof parsed === "string" ? parsed : [{ path, value: [parsed.item] }];
	}
	const { type } = getDefinition(getSchemaAtPath(entrySchema, path) as Schema);
	const normalizedText = type === "enum" || type === "boolean" ? text.toLowerCase() : text;
	if (form === "text") return [{ path, value: unquoteString(text) ?? normalizedText }];
	const value = parseJson(normalizedText);
	if (value === undefined && /^[[{]/.test(text))
		return `${quoteValue(text)} is not JSON. Put keys and text in double quotes.`;
	return listLeafChanges(path, value ?? text);
}

/** Returns warnings for probable typos in `changes`. A JSON value is saved verbatim, so these are not errors. */
export function detectTypos(changes: readonly Change[]): string[] {
	return changes.flatMap(({ path, value }) => {
		const form = getSchemaAtPath(entrySchema, path) && getValueForm(path);
		if (typeof value === "string" && (form === "model" || form === "selection")) return detectModelTypo(value) ?? [];
		const items = form === "list" && Array.isArray(value) ? value : [];
		return items.flatMap((item) => detectItemTypo(path, String(item)) ?? []);
	});
}
