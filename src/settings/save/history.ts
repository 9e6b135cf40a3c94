import { mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { getRealPath } from "../../engine/filesystem.ts";
import { loadWriter } from "../../engine/load-writer.ts";
import { createFileDiagnostic, describeSystemError, type ReadResult, readText } from "../../engine/read.ts";
import { type Diagnostic, isObject } from "../../engine/types.ts";
import { type ConfigPaths, getSystemDirectory } from "../layers/index.ts";
import type { FileChange } from "./file-diff.ts";

/** One save, which `undo` reverts as a whole. The history file has one entry per line, oldest first. */
export interface HistoryEntry {
	version: 1;
	id: string;
	/** In ISO 8601 form. */
	time: string;
	files: FileChange[];
}

const MAX_SAVES = 200;
/** The size limit of `readText`. */
const MAX_BYTES = 16 * 1024 * 1024;

/** Returns the path of the history. Each agent directory has its own. */
export function getHistoryFile({ agentDir, home, env }: ConfigPaths): string {
	// `node:crypto` is slow to load, so it is loaded on first use.
	const hash = process.getBuiltinModule("node:crypto").createHash("sha256");
	const name = hash.update(getRealPath(agentDir) ?? agentDir).digest("hex");
	return join(getSystemDirectory("state", home, env), `history-${name.slice(0, 16)}.jsonl`);
}

function isNonEmptyArrayOf(list: unknown, predicate: (item: unknown) => boolean): boolean {
	return Array.isArray(list) && list.length > 0 && list.every(predicate);
}

function parseHistoryEntry(line: string): HistoryEntry | undefined {
	const isString = (value: unknown): boolean => typeof value === "string";
	const isDifference = (value: unknown): boolean => isObject(value) && isNonEmptyArrayOf(value.path, isString);
	const isFileChange = (value: unknown): boolean =>
		isObject(value) && isString(value.file) && isNonEmptyArrayOf(value.differences, isDifference);
	try {
		const entry = JSON.parse(line);
		const hasTime = !Number.isNaN(Date.parse(entry.time));
		return entry.version === 1 && isString(entry.id) && hasTime && isNonEmptyArrayOf(entry.files, isFileChange)
			? entry
			: undefined;
	} catch {
		return undefined;
	}
}

const splitLines = (text: string): string[] => text.split("\n").filter((line) => line.trim());

const joinLines = (lines: readonly string[]): string => lines.map((line) => `${line}\n`).join("");

/** Returns the latest of `lines` that fit in `MAX_SAVES` and `MAX_BYTES`. */
function dropOldestLines(lines: readonly string[]): string[] {
	let byteCount = 0;
	const latest = lines.slice(-MAX_SAVES);
	const overflowIndex = latest.findLastIndex((line) => {
		byteCount += Buffer.byteLength(line) + 1;
		return byteCount > MAX_BYTES;
	});
	return latest.slice(overflowIndex + 1);
}

/** Reads the history `file`. Of a file above the size limit, it returns the latest lines that fit. */
function readHistoryText(file: string): (ReadResult & { isTruncated?: boolean }) | undefined {
	const result = readText(file);
	if (result?.problem?.code !== "too-large") return result;
	try {
		return { text: joinLines(dropOldestLines(splitLines(readFileSync(file, "utf8")))), isTruncated: true };
	} catch {
		return result;
	}
}

export interface History {
	/** Latest first. The list ends at a damaged line, because an undo across a gap could restore the wrong values. */
	saves: HistoryEntry[];
	/** Set if the file is damaged or unreadable, so that `saves` may be incomplete. */
	problem?: Diagnostic;
}

export function readHistory(configPaths: ConfigPaths): History {
	const file = getHistoryFile(configPaths);
	const result = readHistoryText(file);
	const entries = splitLines(result?.text ?? "").map(parseHistoryEntry);
	const lastInvalidIndex = entries.lastIndexOf(undefined);
	const saves = (entries.slice(lastInvalidIndex + 1) as HistoryEntry[]).reverse();
	const damage = createFileDiagnostic(file, "syntax", "The history is damaged. The next save starts a new one.");
	return { saves, problem: result?.problem ?? (lastInvalidIndex < 0 ? undefined : damage) };
}

/** Replaces the lines of the history with the result of `updateLines`, under the lock. Returns a diagnostic on failure. */
async function rewriteHistory(
	configPaths: ConfigPaths,
	updateLines: (lines: string[]) => string[],
): Promise<Diagnostic | undefined> {
	const file = getHistoryFile(configPaths);
	try {
		mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
		// The writer refuses a file that it cannot decode, and one above the size limit.
		const result = readHistoryText(file);
		if (result?.isTruncated) {
			const draft = `${file}.${process.pid}`;
			writeFileSync(draft, result.text ?? "", { mode: 0o600 });
			renameSync(draft, file);
		} else if (result?.problem?.code === "encoding" || result?.problem?.code === "too-large") rmSync(file);
	} catch (error) {
		return createFileDiagnostic(file, "write-failed", `The file cannot be written: ${describeSystemError(error)}.`);
	}
	const rewriteText = (text: string): string => joinLines(dropOldestLines(updateLines(splitLines(text))));
	const saved = await (await loadWriter()).rewriteFile(file, rewriteText, 0o600);
	return saved.ok ? undefined : saved.problem;
}

const ownEntryIds = new Set<string>();

/** Returns true if this instance of pi-layers recorded `entry`. */
export const isOwnEntry = ({ id }: HistoryEntry): boolean => ownEntryIds.has(id);

/** Appends a save with the changes `files` to the history. Returns a diagnostic on failure. */
export async function recordSave(configPaths: ConfigPaths, files: FileChange[]): Promise<Diagnostic | undefined> {
	const entry: HistoryEntry = { version: 1, id: crypto.randomUUID(), time: new Date().toISOString(), files };
	const newLine = JSON.stringify(entry);
	if (dropOldestLines([newLine]).length === 0) {
		return createFileDiagnostic(getHistoryFile(configPaths), "too-large", "The save is larger than 16 MiB.");
	}
	ownEntryIds.add(entry.id);
	return rewriteHistory(configPaths, (lines) => [
		...lines.slice(lines.findLastIndex((line) => !parseHistoryEntry(line)) + 1),
		newLine,
	]);
}

export function removeHistoryEntries(
	configPaths: ConfigPaths,
	entries: readonly HistoryEntry[],
): Promise<Diagnostic | undefined> {
	const ids = new Set<string | undefined>(entries.map(({ id }) => id));
	return rewriteHistory(configPaths, (lines) => lines.filter((line) => !ids.has(parseHistoryEntry(line)?.id)));
}

/** Removes the last line of the history if it is not a valid entry. */
export function removeDamagedLine(configPaths: ConfigPaths): Promise<Diagnostic | undefined> {
	return rewriteHistory(configPaths, (lines) => (parseHistoryEntry(lines.at(-1) ?? "") ? lines : lines.slice(0, -1)));
}

/** Replaces the changes of `entry` with `files`. If `files` is empty, it removes the entry. */
export function updateHistoryEntry(
	configPaths: ConfigPaths,
	entry: HistoryEntry,
	files: FileChange[],
): Promise<Diagnostic | undefined> {
	const replacement = files.length > 0 ? [JSON.stringify({ ...entry, files })] : [];
	return rewriteHistory(configPaths, (lines) =>
		lines.flatMap((line) => (parseHistoryEntry(line)?.id === entry.id ? replacement : line)),
	);
}
