import { formatSuggestion, quoteValue } from "../../engine/format.ts";
import { getDefinition, getSchemaAtPath, isGroup, matchName, type Schema } from "../../engine/schema.ts";
import { getValueAtPath, isObject, type JsonObject } from "../../engine/types.ts";
import { getDeclaration } from "./policy.ts";
import { isMode, LEGACY_PRESET, MODES, PAIR_KEYS } from "./selection.ts";
import { entrySchema, preset } from "./settings.ts";

/** Returns every dotted key of `schema`, groups included, with the keys of each name in `presets`. */
export function listKnownKeys(presets: readonly string[], schema: Schema = entrySchema, prefix = ""): string[] {
	const { shape, valueType } = getDefinition(schema);
	const children =
		valueType === preset ? presets.map((name) => [name, valueType] as const) : Object.entries(shape ?? {});
	return children
		.filter(([, child]) => !getDeclaration(child)?.unlisted)
		.flatMap(([key, child]) => [
			prefix + key,
			...(isGroup(child) ? listKnownKeys(presets, child, `${prefix}${key}.`) : []),
		]);
}

/** Returns a pattern for a key under `presets`, which captures the preset's name and the key inside it. */
function createPresetKeyPattern(): RegExp {
	const inPreset = ["(?:plan|build)(?:\\.\\w+)?", "modelId", ...listKnownKeys([], preset)].join("|");
	return new RegExp(`^presets\\.(.+?)(\\.(?:${inPreset}))?$`, "is");
}

let presetKeyPattern: RegExp | undefined;

/** Returns the path in the merged settings for the dotted `key`. The name of a preset or a provider may contain dots. */
export function parseKey(key: string): string[] | undefined {
	if (/^presets\./i.test(key)) presetKeyPattern ??= createPresetKeyPattern();
	const [, name, rest = ""] = presetKeyPattern?.exec(key) ?? [];
	const steps = /^(accounts)\.(.+)$/is.exec(key)?.slice(1) ?? key.split(".");
	const input = name ? ["presets", name.normalize(), ...rest.split(".").slice(1)] : steps;
	const path: string[] = [];
	for (const step of input) {
		const group = getSchemaAtPath(entrySchema, path);
		const { shape, valueType } = group ? getDefinition(group) : {};
		const known = valueType ? step : matchName(step, Object.keys(shape ?? {}));
		if (known === undefined) return undefined;
		path.push(shape && known === "modelId" ? "model" : known);
	}
	return isMode(path[0]) ? ["presets", LEGACY_PRESET, ...path] : path;
}

/** Returns true if `path` ends at a selection's `provider` or `model`, and not at a preset of that name. */
export function isPairKey(path: readonly string[]): boolean {
	return PAIR_KEYS.some((key) => key === path.at(-1)) && !(path[0] === "presets" && path.length === 2);
}

/** Returns the paths that store the value at `path`. For `provider` or `model`, it returns both. */
export function getValuePaths(path: readonly string[]): (readonly string[])[] {
	return isPairKey(path) ? PAIR_KEYS.map((key) => path.with(-1, key)) : [path];
}

export function describeUnknownKey(key: string, presets: readonly string[] = []): string {
	return `${quoteValue(key)} is not a setting.${formatSuggestion(key, listKnownKeys(presets))}`;
}

/** Returns each spelling of `path` in `layer`, the effective one first. If there is none, returns the one for a save. */
export function listSpellings(layer: unknown, path: readonly string[]): string[][] {
	const resolveSpelling = (steps: readonly string[]): string[] =>
		steps.reduce<string[]>((resolvedPath, step) => {
			const group = getValueAtPath(layer, resolvedPath);
			if (getValueAtPath(group, [step]) !== undefined) return resolvedPath.concat(step);
			const keys = Object.keys(isObject(group) ? (group as JsonObject) : {});
			const isName = steps[0] === "presets" && resolvedPath.length === 1;
			const matchedKey = isName ? keys.find((key) => key.trim().normalize() === step) : matchName(step, keys);
			return resolvedPath.concat(matchedKey ?? step);
		}, []);
	const hasPath = (steps: readonly string[]): boolean => getValueAtPath(layer, resolveSpelling(steps)) !== undefined;

	let forms = [path];
	if (path[0] === "presets" && path[1] === LEGACY_PRESET && MODES.some((mode) => hasPath([mode]))) {
		const legacy = path.length > 2 ? [path.slice(2)] : MODES.map((mode) => [mode]);
		forms = hasPath(path.slice(0, 3)) ? [path, ...legacy] : [...legacy, path];
	}
	const names = path[0] === "modeSelections" ? ["modelId", "model"] : ["model", "modelId"];
	const isModel = isPairKey(path) && path.at(-1) === "model";
	const withAliases = forms.flatMap((form) => {
		if (!isModel) return [form];
		const group = form.slice(0, -1);
		const present = ["model", "modelId"].filter((name) => hasPath([...group, name]));
		return (present.length > 0 ? present : names.slice(0, 1)).map((name) => [...group, name]);
	});
	return withAliases.map(resolveSpelling);
}
