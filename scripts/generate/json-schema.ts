import * as z from "zod/mini";
import { getDefaults, getDefinition, isGroup, type Schema } from "../../src/engine/schema.ts";
import { COMMENT_KEY } from "../../src/settings/layers/index.ts";
import { LEVELS } from "../../src/settings/schema/selection.ts";
import {
	acceptsSelectionShorthand,
	entrySchema,
	getPolicy,
	refusesBlank,
	selection,
} from "../../src/settings/schema/settings.ts";
import {
	BARE_KEYS,
	getCanonicalKey,
	getReservedKeys,
	MODIFIERS,
	NAMED_KEYS,
	SAME_KEYS,
	TEXT_KEY,
} from "../../src/settings/schema/shortcut-keys.ts";
import { isOfType, keyList, modelList, patternList } from "../../src/settings/schema/values.ts";
import { describeSetting } from "./describe.ts";

type Json = z.core.JSONSchema.BaseSchema;

/** Returns a case-insensitive pattern for `words`. JSON Schema has no flag for that. */
function createCaselessPattern(words: readonly string[]): string {
	const createCasePattern = (word: string): string =>
		word
			.replace(/[[\]\\^$.|?*()]/g, "\\$&")
			.replace(/[a-z]/g, (letter) => `[${letter}${letter.toUpperCase()}]`)
			.replaceAll("+", "\\s*\\+\\s*");
	return `(?:${words.map(createCasePattern).join("|")})`;
}

const BLANK: Json = { type: "string", pattern: "^\\s*$" };
const TEXT: Json = { type: "string", pattern: "\\S" };

/** Returns the schema of a shortcut key that is not one of `reservedKeys`. */
function createKeySchema(reservedKeys: readonly string[]): Json {
	const modifier = createCaselessPattern(MODIFIERS.map((name) => `${name}+`));
	const strong = createCaselessPattern(MODIFIERS.filter((name) => name !== "shift").map((name) => `${name}+`));
	const character = `(?:${TEXT_KEY.source
		.slice(1, -1)
		.replace("a-z", "a-zA-Z")
		.replace("space", createCaselessPattern(["space"]))})`;
	const forms = [
		createCaselessPattern(BARE_KEYS),
		`${modifier}*${createCaselessPattern(NAMED_KEYS)}`,
		`${modifier}*${strong}${modifier}*${character}`,
	];
	const twice = MODIFIERS.map(
		(name) => `${createCaselessPattern([`${name}+`])}.*${createCaselessPattern([`${name}+`])}`,
	);
	const aliases = [
		...SAME_KEYS.keys(),
		...[...SAME_KEYS.keys()].flatMap((name) => MODIFIERS.map((held) => `${held}+${name}`)),
	];
	const spellings = [...reservedKeys, ...aliases.filter((alias) => reservedKeys.includes(getCanonicalKey(alias)))];
	const reordered = spellings.map((key) => key.replace(/^(\w+)\+(\w+)\+/, "$2+$1+"));
	const refused = [...twice, `^\\s*${createCaselessPattern([...new Set([...spellings, ...reordered])])}\\s*$`];
	return { type: "string", pattern: `^\\s*(?:${forms.join("|")})?\\s*$`, not: { pattern: refused.join("|") } };
}

const createReference = (name: string): Json => ({ $ref: `#/definitions/${name}` });

const LEVEL_AT_END = `:${createCaselessPattern(LEVELS)}\\s*$`;
const MODEL: Json = {
	type: "string",
	description: "provider/model[:level]",
	pattern: "^\\s*[^/,\\s][^/,]*/\\s*[^,\\s][^,]*$",
	not: { pattern: `^[^/]*/\\s*${LEVEL_AT_END}` },
};
const MODEL_PATTERN: Json = {
	type: "string",
	pattern: "^\\s*(?:[^/,\\s][^/,]*(?:/\\s*[^,\\s][^,]*)?)?$",
	not: { pattern: `/.+${LEVEL_AT_END}` },
};

const requireProperty = (key: string, value: Json = TEXT): Json => ({ required: [key], properties: { [key]: value } });
const hasModel = (value?: Json): Json => ({
	anyOf: [requireProperty("model", value), requireProperty("modelId", value)],
});

/** The rules that span the keys of a selection: provider and model go together, and fallbacks need a model. */
const WHOLE_SELECTION: Json = {
	anyOf: [
		{ allOf: [requireProperty("provider"), hasModel()] },
		hasModel(createReference("model")),
		{ not: { anyOf: [requireProperty("provider"), hasModel(), requireProperty("fallbackModels", { type: "array" })] } },
	],
};

function createObjectSchema(group: Schema, path: string[]): Json {
	const { shape, valueType } = getDefinition(group);
	if (valueType) return { type: "object", additionalProperties: createSettingSchema(valueType, [...path, "*"]) };
	const children = Object.entries(shape ?? {}).map(([key, child]) => [key, createSettingSchema(child, [...path, key])]);
	return {
		type: "object",
		properties: { ...Object.fromEntries(children), $schema: { type: "string" } },
		additionalProperties: false,
		...(acceptsSelectionShorthand(group) && WHOLE_SELECTION),
	};
}

/** Returns a JSON Schema for each form in which the loader accepts the setting at `path`. */
function listValueSchemas(schema: Schema, path: string[]): Json[] {
	if (isOfType(schema, selection)) return [createReference("selection"), createReference("model")];
	if (isGroup(schema))
		return [createObjectSchema(schema, path), ...(acceptsSelectionShorthand(schema) ? [createReference("model")] : [])];
	if (isOfType(schema, modelList)) return [{ type: "array", items: { anyOf: [createReference("model"), BLANK] } }];
	if (isOfType(schema, patternList)) return [{ type: "array", items: MODEL_PATTERN }];
	if (isOfType(schema, keyList)) {
		const key = createReference(path.at(-1) === "toggleModeInEditor" ? "composerKey" : "key");
		return [key, { type: "array", items: key }];
	}
	const { $schema: _, default: __, ...plain } = z.toJSONSchema(schema, { target: "draft-7" }) as Json;
	if (!plain.enum) return [plain];
	return [plain, { type: "string", pattern: `^\\s*${createCaselessPattern(plain.enum as string[])}\\s*$` }];
}

function createSettingSchema(schema: Schema, path: string[]): Json {
	return {
		description: describeSetting(schema, path),
		default: isGroup(schema) ? undefined : getDefaults(schema),
		anyOf: [...listValueSchemas(schema, path), refusesBlank(path) ? { type: "null" } : createReference("unset")],
	};
}

/** An absolute directory or a path from `~`, whose only wildcard is a trailing `/**`. */
const DIRECTORY_KEY = "^(?!//$)\\s*(?:~\\s*$|~?(?=[/\\\\])|[A-Za-z]:(?=[/\\\\]))[^*]*(?:[/\\\\]\\*\\*[/\\\\]?\\s*)?$";

const REMOTE_KEY = `^\\s*${createCaselessPattern(["remote"])}\\s*:\\s*[^\\s/\\\\~.]`;

export function createJsonSchemas(): Record<string, Json> {
	const entry = createObjectSchema(entrySchema, []);
	const importable = `\\.${createCaselessPattern(["json", "jsonc"])}\\s*$|^\\s*$`;
	const $import: Json = {
		description: "Files to load as read-only layers just below this one, relative to it.",
		type: ["string", "array", "null"],
		pattern: importable,
		items: { type: "string", pattern: importable },
	};
	const everywhere = Object.entries(entry.properties ?? {}).filter(([key]) => !getPolicy([key]).directoryEntryOnly);
	const file: Json = { ...entry, properties: { $import, ...Object.fromEntries(everywhere) } };
	const definitions = {
		unset: {
			description: "`null` clears what lower layers set. An empty string counts as absent.",
			anyOf: [{ type: "null" }, BLANK],
		},
		model: MODEL,
		selection: createObjectSchema(selection, []),
		key: createKeySchema([...getReservedKeys().keys(), "tab"]),
		composerKey: createKeySchema(["enter"]),
	};
	const createHeader = (title: string): Json => ({ $schema: "http://json-schema.org/draft-07/schema#", title });
	const asEntry = (name: string): Json => ({
		anyOf: [createReference(name), createReference("model"), { type: "null" }],
	});
	const shared = Object.keys(file.properties ?? {}).map((key) => [key, createReference(`fallback/properties/${key}`)]);
	return {
		"settings.schema.json": { ...createHeader("pi-layers settings"), ...file, definitions } as Json,
		"registry.schema.json": {
			...createHeader("pi-layers registry"),
			type: "object",
			properties: {
				"*": { description: "The settings for every folder.", ...asEntry("fallback") },
			},
			patternProperties: {
				[DIRECTORY_KEY]: asEntry("entry"),
				[REMOTE_KEY]: asEntry("entry"),
				[COMMENT_KEY.source]: {},
			},
			additionalProperties: false,
			definitions: {
				...definitions,
				fallback: file,
				entry: { ...entry, properties: { ...entry.properties, ...Object.fromEntries(shared) } },
			},
		} as Json,
	};
}
