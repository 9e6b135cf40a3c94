// The keys and values that shell completion offers. Loading Pi's catalogue would take too long for a key press.
import { join } from "node:path";
import { openFile } from "../engine/read.ts";
import { getDefinition, getSchemaAtPath, type Schema } from "../engine/schema.ts";
import { getValueAtPath, isObject, type JsonObject } from "../engine/types.ts";
import { listPins } from "../settings/save/pin-list.ts";
import { listKnownKeys } from "../settings/schema/key-paths.ts";
import { formatModelName, type WithFallbacks } from "../settings/schema/selection.ts";
import { entrySchema, getPolicy } from "../settings/schema/settings.ts";
import { isOfType, modelList, patternList } from "../settings/schema/values.ts";
import type { View } from "../settings/view.ts";
import type { ArgumentKind } from "./command.ts";
import { getValueForm, parseListKey, parseSaveKey } from "./values.ts";

type Candidate = readonly [value: string, description?: string];

function readPiFile({ configPaths }: View, name: string): JsonObject {
	return openFile(join(configPaths.agentDir, name))?.document?.value ?? {};
}

/** Returns the `[provider, account]` of each login in Pi's store. The default login has no account. */
function listLogins(view: View): string[][] {
	return Object.keys(readPiFile(view, "auth.json")).map((id) => id.split("@"));
}

/** Returns each `provider/model` that the settings, the registry's pins or Pi's `models.json` name. */
function listModelNames(view: View): string[] {
	const { settings, configPaths } = view;
	const pins = listPins(configPaths);
	const selections = [settings, settings.modeSelections, ...Object.values(settings.presets ?? {})]
		.flatMap((group) => [group, getValueAtPath(group, ["plan"]), getValueAtPath(group, ["build"])])
		.concat(Array.isArray(pins) ? pins.map(({ selection }) => selection) : [])
		.filter(isObject) as WithFallbacks[];
	const { providers } = readPiFile(view, "models.json");
	const customModels = Object.entries(isObject(providers) ? providers : {}).flatMap(([provider, definition]) =>
		[getValueAtPath(definition, ["models"]) ?? []]
			.flat()
			.map((model) => `${provider}/${getValueAtPath(model, ["id"])}`),
	);
	return [
		...selections.flatMap((selection) => [formatModelName(selection) ?? [], selection.fallbackModels ?? []]),
		customModels,
	].flat();
}

function listProviders(view: View): string[] {
	return [...listLogins(view), ...listModelNames(view).map((name) => name.split("/"))].map(
		([provider = ""]) => provider,
	);
}

function listKeys(view: View): Candidate[] {
	const providers = [...listProviders(view), ...Object.keys(view.settings.accounts ?? {})];
	const keys = [...listKnownKeys(Object.keys(view.settings.presets ?? {})), ...providers.map((id) => `accounts.${id}`)];
	// The first sentence of a description fits beside the key.
	return keys.map((key) => [
		key,
		getPolicy(parseSaveKey(key) ?? [])
			.description.split(/\.(?: |$)/)[0]
			?.replaceAll("`", ""),
	]);
}

/** Returns the values of the setting at `path`, or for a list its possible items. */
function listValues(view: View, path: readonly string[]): string[] {
	const schema = getSchemaAtPath(entrySchema, path) as Schema;
	const { type, entries } = getDefinition(schema);
	if (entries) return Object.keys(entries);
	if (type === "boolean") return ["true", "false"];
	if (path[0] === "active") return Object.keys(view.settings.presets ?? {});
	if (path[0] === "accounts") {
		return listLogins(view).flatMap(([provider, account]) => (provider === path[1] && account) || []);
	}
	if (isOfType(schema, patternList)) return [...listProviders(view), ...listModelNames(view)];
	const takesModel = ["model", "selection"].includes(getValueForm(path)) || isOfType(schema, modelList);
	return takesModel ? listModelNames(view) : [];
}

/** Returns the candidates for an argument of `kind`. `key` is the command's first argument, if it is complete. */
export function listArgumentCandidates(view: View, kind: Exclude<ArgumentKind, "file">, key: string): Candidate[] {
	if (typeof kind !== "string") return kind.map((value) => [value]);
	if (kind === "key") return listKeys(view);
	if (kind === "listKey") return listKeys(view).filter(([name]) => typeof parseListKey(name) !== "string");
	const path = parseSaveKey(key);
	if (!path) return [];
	const values = kind === "value" ? listValues(view, path) : [view.merged.get(path) ?? []].flat();
	return values.map((value) => [String(value)]);
}
