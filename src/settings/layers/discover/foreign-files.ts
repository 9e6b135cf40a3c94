// Many unrelated extensions have a `plan-mode.json` or a `presets.json`. Only its content says whether we can read one.
import { openFile } from "../../../engine/read.ts";
import { getValueAtPath, isObject, type ParsedFile } from "../../../engine/types.ts";
import { isMode, MODES, parseSelection, SELECTION_KEYS } from "../../schema/selection.ts";
import type { ConfigPaths } from "./config-paths.ts";
import type { Layer, SettingsLayerSpec } from "./layer-spec.ts";
import { createFileSpec, getProjectFile, PROJECT_FILES } from "./layer-table.ts";
import { isCommentKey } from "./registry.ts";

const LEGACY_KEYS: readonly string[] = [...SELECTION_KEYS, "modelId", "fallbackModels"];
const PRESET_KEYS = [...SELECTION_KEYS, "tools", "instructions"];

/** A file that does not parse is told by the keys in its text. */
function isOurPlanModeFile(parsedFile: ParsedFile): boolean {
	if (!parsedFile.document) return /"(presets|active|plan|build)"\s*:/.test(parsedFile.text ?? '"plan":');
	const { value } = parsedFile.document;
	if (Object.hasOwn(value, "presets") || Object.hasOwn(value, "active")) return true;
	if (MODES.some((mode) => getValueAtPath(value, [mode, "provider"]) !== undefined)) return true;
	return Object.entries(value).every(
		([key, selection]) =>
			isMode(key) && isObject(selection) && Object.keys(selection).every((name) => LEGACY_KEYS.includes(name)),
	);
}

/** The file of Pi's `preset.ts` example has nothing but presets, each under its name. */
function isPresetsFile(parsedFile: ParsedFile): boolean {
	if (!parsedFile.document) return /"(provider|thinkingLevel|instructions)"\s*:/.test(parsedFile.text ?? "");
	const entries = Object.entries(parsedFile.document.value).filter(
		([name, entry]) => isObject(entry) || (entry !== null && !isCommentKey(name)),
	);
	const isPreset = (entry: unknown): boolean =>
		PRESET_KEYS.map((key) => getValueAtPath(entry, [key])).some((value) => value !== undefined && !isObject(value));
	const isPresetEntry = (entry: unknown): boolean =>
		isObject(entry) || (typeof entry === "string" && !!parseSelection(entry));
	return entries.every(([, entry]) => isPresetEntry(entry)) && entries.some(([, entry]) => isPreset(entry));
}

export function isSupportedFile({ format }: SettingsLayerSpec, parsedFile: ParsedFile): boolean {
	return !format || (format === "legacy" ? isOurPlanModeFile(parsedFile) : isPresetsFile(parsedFile));
}

const SURELY_OURS = /"presets"\s*:\s*\{|"active"\s*:\s*"|"(plan|build)"\s*:\s*\{[^{}]*"provider"/;

/** A file that only looks like ours gets its diagnostics, but a mistake in it must hold no request. */
export function isUnambiguousFile({ format, importedBy, state }: Layer, text: string): boolean {
	if (!format || importedBy) return true;
	return format === "legacy" ? state !== "missing" && SURELY_OURS.test(text) : state === "loaded";
}

/** The files in a folder's `.pi` that trusting it would turn on. */
export function listSettingsFiles(configPaths: ConfigPaths, directory: string): string[] {
	return PROJECT_FILES.map((name) => getProjectFile(configPaths, directory, name)).filter((file) => {
		const parsedFile = openFile(file);
		return parsedFile && isSupportedFile(createFileSpec("project", file), parsedFile);
	});
}
