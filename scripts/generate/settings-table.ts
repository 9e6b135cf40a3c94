import { getDefaults, getDefinition, isGroup, type Schema } from "../../src/engine/schema.ts";
import { entrySchema, preset, selection } from "../../src/settings/schema/settings.ts";
import { isOfType, keyList, modelList, patternList } from "../../src/settings/schema/values.ts";
import { describeSetting } from "./describe.ts";

const formatAsCode = (value: unknown): string => `\`${value}\``;

const OWN_TYPES: [Schema, string][] = [
	[keyList, "a key, or a list of keys"],
	[modelList, "a list of `provider/model[:level]`"],
	[patternList, "a list of `provider` or `provider/model`"],
	[selection, "a selection"],
	[preset, "a selection, with the keys below"],
];

const PLAIN_TYPES: Record<string, string> = {
	string: "text",
	number: "a number",
	boolean: "`true`, `false`",
	array: "a list",
	record: "an object",
	object: "an object",
};

function describeType(schema: Schema): string {
	const { entries, type } = getDefinition(schema);
	if (entries) return Object.keys(entries).map(formatAsCode).join(", ");
	return OWN_TYPES.find(([own]) => isOfType(schema, own))?.[1] ?? PLAIN_TYPES[type] ?? "anything";
}

/** A selection's own keys are listed once, at the top. */
function listChildren(schema: Schema): [string, Schema][] {
	const { shape = {}, valueType } = getDefinition(schema);
	if (valueType) return [["<name>", valueType]];
	const ofSelection: Schema[] = Object.values(selection.shape);
	return Object.entries(shape).filter(([, child]) => schema === entrySchema || !ofSelection.includes(child));
}

function createRows(schema: Schema, path: string[]): string[] {
	const fallback = isGroup(schema) ? undefined : getDefaults(schema);
	const description = describeSetting(schema, path);
	const shown = fallback === undefined ? "" : formatAsCode(JSON.stringify(fallback));
	return [
		...(description
			? [`| ${[formatAsCode(path.join(".")), describeType(schema), shown, description].join(" | ")} |`]
			: []),
		...listChildren(schema).flatMap(([name, child]) => createRows(child, [...path, name])),
	];
}

export function createSettingsTable(): string {
	return ["| Key | Takes | Default | Meaning |", "|---|---|---|---|", ...createRows(entrySchema, [])].join("\n");
}
