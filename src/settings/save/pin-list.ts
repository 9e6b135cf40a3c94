import { statSync } from "node:fs";
import { getRealPath } from "../../engine/filesystem.ts";
import { escapeControlCharacters } from "../../engine/format.ts";
import { openFile } from "../../engine/read.ts";
import type { Diagnostic } from "../../engine/types.ts";
import { type ConfigPaths, FALLBACK_KEY, getKeyDirectory, isCommentKey, LIMIT_KEYS } from "../layers/index.ts";
import { describeLocation } from "../report/describe.ts";
import { formatTable, type Row, type Style } from "../report/table.ts";
import { formatSelection, PIN_KEYS, type Selection } from "../schema/selection.ts";
import type { View } from "../view.ts";
import { createRemovals, getWrittenSelection, getWrittenValue } from "./edits.ts";
import type { SaveStep } from "./steps.ts";
import { isTarget } from "./targets.ts";

/** An entry of the registry. `selection` is empty if it has only limits. */
export interface ListedPin {
	key: string;
	selection: Selection;
	overridesProject: boolean;
	/** The key's directory does not exist. */
	gone: boolean;
	allowModels?: string[];
	blockModels?: string[];
}

const GONE_NOTE = "folder is gone";

/** Returns true if `directory` is under another home directory, as in a registry shared between machines. */
function isInAnotherHome({ home, pathRules }: ConfigPaths, directory: string): boolean {
	const isInAHome = /[/\\](home|Users)[/\\].|^(\/var)?\/root(\/|$)/.test(directory);
	return isInAHome && ![home, getRealPath(home) ?? home].some((homePath) => pathRules.contains(homePath, directory));
}

/** Returns true if the directory of `key` does not exist. An inaccessible one, or another machine's, is not missing. */
function isDirectoryMissing(configPaths: ConfigPaths, key: string): boolean {
	const directory = getKeyDirectory(key, configPaths.pathRules);
	if (directory === undefined || isInAnotherHome(configPaths, directory)) return false;
	try {
		return !statSync(directory, { throwIfNoEntry: false });
	} catch {
		return false;
	}
}

/** Returns every entry of the registry that has a pin or a limit, unvalidated, or the diagnostic of an unreadable file. */
export function listPinsAndLimits(configPaths: ConfigPaths): ListedPin[] | Diagnostic {
	const opened = openFile(configPaths.registry);
	if (opened?.problem) return opened.problem;
	return Object.entries(opened?.document.value ?? {}).flatMap(([key, entry]) => {
		const selection = getWrittenSelection(entry);
		const limits = LIMIT_KEYS.flatMap((name) => {
			const list = getWrittenValue(entry, [name]) ?? undefined;
			return list === undefined ? [] : [[name, [list].flat().filter((item) => typeof item === "string")] as const];
		});
		if (isCommentKey(key) || (!formatSelection(selection) && limits.length === 0)) return [];
		const gone = [key, key.trim()].every((spelling) => isDirectoryMissing(configPaths, spelling));
		const overridesProject = getWrittenValue(entry, ["overrideProject"]) === true;
		return { key, selection, overridesProject, gone, ...Object.fromEntries(limits) };
	});
}

const hasPin = ({ selection }: ListedPin): boolean => formatSelection(selection) !== "";

/** As `listPinsAndLimits`, without the entries that have no pin. */
export function listPins(configPaths: ConfigPaths): ListedPin[] | Diagnostic {
	const entries = listPinsAndLimits(configPaths);
	return Array.isArray(entries) ? entries.filter(hasPin) : entries;
}

function createRow(name: string, value: string, appliesHere: boolean, notes: (string | false)[]): Row {
	const note = [appliesHere && "applies here", ...notes].filter(Boolean).join(", ");
	const tone = appliesHere ? "strong" : notes.includes(GONE_NOTE) ? "faint" : "plain";
	return { cells: [escapeControlCharacters(name), escapeControlCharacters(value), note], tone };
}

function formatLimit(name: (typeof LIMIT_KEYS)[number], patterns: readonly string[]): string {
	return `${name === "allowModels" ? "only" : "never"} ${patterns.join(", ") || "none"}`;
}

/**
 * Formats `entries` as a table of pins and a table of limits, which also has the limits in force from other files.
 * `effectiveKey` is the key of the pin that selects the model in the working directory. Empty tables are omitted.
 */
export function describePins(view: View, entries: readonly ListedPin[], style: Style, effectiveKey?: string): string[] {
	const { configPaths, limits } = view;
	const formatKey = (key: string): string =>
		key === FALLBACK_KEY ? "default" : configPaths.pathRules.abbreviateHome(key);
	const pinRows = entries
		.filter(hasPin)
		.map(({ key, selection, overridesProject, gone }) =>
			createRow(formatKey(key), formatSelection(selection), key === effectiveKey, [
				overridesProject && "overrides the project",
				gone && GONE_NOTE,
			]),
		);
	const registryRows = entries.flatMap((entry) =>
		LIMIT_KEYS.flatMap((name) => {
			const { key, gone, [name]: patterns } = entry;
			if (!patterns) return [];
			const appliesHere = limits[name].some(({ layer }) => isTarget(layer, { file: configPaths.registry, at: [key] }));
			return createRow(formatKey(key), formatLimit(name, patterns), appliesHere, [gone && GONE_NOTE]);
		}),
	);
	const fileRows = LIMIT_KEYS.flatMap((name) =>
		limits[name]
			.filter(({ layer }) => layer.file !== configPaths.registry)
			.map((list) =>
				createRow(describeLocation(view, list, false), formatLimit(name, list.value as string[]), true, []),
			),
	);
	const tables = Object.entries({ Pins: pinRows, Limits: [...registryRows, ...fileRows] });
	return tables
		.flatMap(([title, rows]) => (rows.length > 0 ? ["", style.paint("title", title), ...formatTable(rows, style)] : []))
		.slice(1);
}

/** Returns a step that removes the pins of the registry entries `keys`, and keeps their other settings. */
export function prunePins(keys: readonly string[]): SaveStep {
	const changes = createRemovals(PIN_KEYS.map((name) => [name]));
	return ({ configPaths }) => keys.map((key) => ({ target: { file: configPaths.registry, at: [key] }, changes }));
}
