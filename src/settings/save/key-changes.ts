import { escapeControlCharacters, formatCount, truncateText } from "../../engine/format.ts";
import { isGroup } from "../../engine/schema.ts";
import { isObject } from "../../engine/types.ts";
import { formatPath, parseRemoteKey } from "../layers/index.ts";
import { describeValue } from "../report/describe.ts";
import { isPairKey } from "../schema/key-paths.ts";
import { formatModelName, parseSelection } from "../schema/selection.ts";
import type { View } from "../view.ts";
import { type FileChange, getPathId, isJsonEqual, resolveSettingPath } from "./file-diff.ts";

/** One setting that a save changed in one file. A model is `provider/model`. An absent side means "not set". */
export interface KeyChange {
	file: string;
	/** In the registry, the key of the entry. */
	entry?: string;
	/** The dotted key, as `get` and `set` take it. */
	key: string;
	old?: unknown;
	new?: unknown;
}

/** The result of a save or an undo. */
export interface Changed {
	/** The view after the operation. */
	view: View;
	/** Each key's old and new value. After a failure, what was saved before it. */
	changes: KeyChange[];
	isUndo?: boolean;
}

const MAX_LINES = 12;

interface SettingValue {
	entry?: string;
	path: readonly string[];
	value: unknown;
}

/** Returns the settings on one `side` of the differences. Shorthand is expanded, and provider and model are joined. */
function collectSettings(side: "old" | "new", { differences, isRegistry }: FileChange): Map<string, SettingValue> {
	const settings = new Map<string, SettingValue>();
	const getSettingId = (entry: string | undefined, path: readonly string[]): string =>
		getPathId([entry ?? "", ...path]);
	const addSetting = (entry: string | undefined, path: readonly string[], value: unknown): void => {
		if (value !== undefined) settings.set(getSettingId(entry, path), { entry, path, value });
	};
	for (const { path: writtenPath, [side]: value } of differences) {
		const entry = isRegistry ? writtenPath[0] : undefined;
		const { path = [], schema } = resolveSettingPath(writtenPath.slice(isRegistry ? 1 : 0)) ?? {};
		const shorthand = schema && isGroup(schema) && typeof value === "string" && parseSelection(value);
		if (shorthand) {
			addSetting(entry, [...path, "model"], formatModelName(shorthand));
			addSetting(entry, [...path, "thinkingLevel"], shorthand.thinkingLevel);
			// An empty group sets nothing, except that a preset exists.
		} else if (!isObject(value) || (path[0] === "presets" && path.length === 2)) addSetting(entry, path, value);
	}
	for (const [providerId, { entry, path, value }] of settings) {
		const model =
			isPairKey(path) && path.at(-1) === "provider" && settings.get(getSettingId(entry, path.with(-1, "model")));
		if (!model) continue;
		if (value && model.value) model.value = `${value}/${model.value}`;
		settings.delete(providerId);
	}
	return settings;
}

export function listKeyChanges(change: FileChange): KeyChange[] {
	const [oldSettings, newSettings] = [collectSettings("old", change), collectSettings("new", change)];
	const all = Array.from(new Map([...newSettings, ...oldSettings]), ([id, { entry, path }]) => ({
		file: change.file,
		entry,
		key: path.join("."),
		old: oldSettings.get(id)?.value,
		new: newSettings.get(id)?.value,
	}));
	return all.filter((keyChange) => !isJsonEqual(keyChange.old, keyChange.new));
}

export function describeSide(value: unknown): string {
	if (value === undefined) return "not set";
	return isObject(value) ? "empty" : describeValue(value);
}

export function formatFileNames({ configPaths }: View, files: Iterable<string>): string {
	return Array.from(new Set(files), (file) => escapeControlCharacters(formatPath(configPaths, file))).join(" and ");
}

/** Returns a suffix such as ` for ~/project` if `entry` is set, else the empty string. */
export function describeEntry({ configPaths }: View, { entry }: Pick<KeyChange, "entry">): string {
	return entry === undefined ? "" : ` for ${escapeControlCharacters(configPaths.pathRules.abbreviateHome(entry))}`;
}

/** Returns an indented line such as `model: a/b → c/d`. `location` follows the key. */
export function describeChange(change: KeyChange, location: string): string {
	return `  ${escapeControlCharacters(truncateText(change.key))}${location}: ${describeSide(change.old)} → ${describeSide(change.new)}`;
}

/** Returns one line for each of `changes`, with its entry or file where that would be ambiguous. */
export function describeChanges({ view, changes, isUndo }: Changed): string[] {
	// A save's entry follows from its scope, except which of the remotes it is. An undo has no scope.
	const isEntryImplied =
		!isUndo && changes.every(({ entry }) => entry === changes[0]?.entry && !parseRemoteKey(entry ?? ""));
	const lines = changes.slice(0, MAX_LINES).map((change) => {
		const isInTwoFiles = changes.some(({ key, file }) => key === change.key && file !== change.file);
		const entry = isEntryImplied ? "" : describeEntry(view, change);
		return describeChange(change, entry || (isInTwoFiles ? ` in ${formatFileNames(view, [change.file])}` : ""));
	});
	const omittedCount = changes.length - lines.length;
	return omittedCount > 0 ? [...lines, `  … and ${formatCount(omittedCount, "more key")}`] : lines;
}
