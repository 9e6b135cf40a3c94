// The usage records: one append-only JSON Lines file for each UTC month. Writers take no lock.
import { appendFileSync, closeSync, existsSync, mkdirSync, openSync, readdirSync, readSync, rmSync } from "node:fs";
import { join } from "node:path";
import { type ConfigPaths, getSystemDirectory, type Location } from "../settings/layers/index.ts";

/** How a request is paid for. Only a `priced` one has a cost. */
export type Billing = "priced" | "subscription" | "unpriced";

/** One request. It contains no prompt, no answer and no credential. */
export interface UsageRecord extends Location {
	version: 1;
	/** When the response ended, in ISO 8601 form. */
	time: string;
	/** The id of the top-level session, also for a child's request. It is empty if no session was running. */
	session: string;
	/** The repository's first remote, or else the project's root directory. */
	project: string;
	provider: string;
	model: string;
	/** Absent for the default login. */
	account?: string;
	/** Includes the tokens read from and written to the provider's cache. */
	inputTokens: number;
	outputTokens: number;
	/** In US dollars. */
	cost: number;
	billing: Billing;
	/** The file and line, or the pick, that chose the model. */
	chosenBy: string;
}

const RETENTION_MONTHS = 13;
const CHUNK_BYTES = 256 * 1024;
const NEWLINE = 0x0a;
export const PRIVATE_FILE = { mode: 0o600 };

export function getUsageDirectory({ home, env }: Pick<ConfigPaths, "home" | "env">): string {
	return join(getSystemDirectory("state", home, env), "usage");
}

/** Returns the UTC month of `time`, moved by `monthOffset` months, as `YYYY-MM`. */
function formatMonth(time: Date, monthOffset = 0): string {
	return new Date(Date.UTC(time.getUTCFullYear(), time.getUTCMonth() + monthOffset)).toISOString().slice(0, 7);
}

/** Returns the file in `directory` for the records of the month of `time`, moved by `monthOffset` months. */
export function getRecordFile(directory: string, time: Date, monthOffset = 0): string {
	return join(directory, `${formatMonth(time, monthOffset)}.jsonl`);
}

/** Returns the files in `directory` that can contain records from `since` to `now`, oldest first. Some may not exist. */
export function listRecordFiles(directory: string, since: Date, now: Date): string[] {
	const monthCount = 12 * (now.getUTCFullYear() - since.getUTCFullYear()) + now.getUTCMonth() - since.getUTCMonth();
	const length = Math.min(Math.max(monthCount, 0), RETENTION_MONTHS) + 1;
	return Array.from({ length }, (_, index) => getRecordFile(directory, now, index + 1 - length));
}

/** Appends `text` to the file of the month of `time`. Creating that file deletes the months that have expired. */
function appendText(directory: string, time: Date, text: string): void {
	const file = getRecordFile(directory, time);
	if (!existsSync(file)) {
		mkdirSync(directory, { recursive: true, mode: 0o700 });
		const oldestMonth = formatMonth(time, -RETENTION_MONTHS);
		const expiredNames = readdirSync(directory).filter((name) => /^\d{4}-\d\d\./.test(name) && name < oldestMonth);
		for (const name of expiredNames) rmSync(join(directory, name), { force: true });
	}
	appendFileSync(file, text, PRIVATE_FILE);
}

/** Appends `record` in one write. The leading newline separates it from a partial record that a killed process left. */
export function appendRecord(directory: string, record: UsageRecord): void {
	appendText(directory, new Date(record.time), `\n${JSON.stringify(record)}\n`);
}

/** Throws if the file for a record at `now` cannot be opened for writing. */
export function assertWritable(directory: string, now: Date): void {
	appendText(directory, now, "");
}

const isString = (value: unknown): boolean => typeof value === "string";
const isAmount = (value: unknown): boolean => Number.isFinite(value) && (value as number) >= 0;

/** Returns the record on `line`, or `undefined` for a blank, partial or invalid line. */
function parseRecord(line: string): UsageRecord | undefined {
	if (!line) return undefined;
	try {
		const record: UsageRecord = JSON.parse(line);
		const { time, project, provider, model, billing, chosenBy, account = "" } = record;
		const isValid =
			[time, project, provider, model, billing, chosenBy, account].every(isString) &&
			[record.inputTokens, record.outputTokens, record.cost].every(isAmount) &&
			record.directories.every(isString) &&
			record.remotes.every(isString) &&
			!Number.isNaN(Date.parse(time));
		return isValid ? record : undefined;
	} catch {
		return undefined;
	}
}

/** Returns the lines of `chunk` that contain `substring`. `chunk` ends with a newline. */
function findLines(chunk: Buffer, substring: string): string[] {
	const lines: string[] = [];
	for (let index = chunk.indexOf(substring); index >= 0;) {
		const end = chunk.indexOf(NEWLINE, index);
		lines.push(chunk.toString("utf8", chunk.lastIndexOf(NEWLINE, index) + 1, end));
		index = chunk.indexOf(substring, end);
	}
	return lines;
}

/** Reads `file` from byte `offset` into `buffer`, and returns the part of `buffer` that was filled. */
export function readBytes(file: string, offset: number, buffer: Buffer): Buffer {
	const descriptor = openSync(file, "r");
	try {
		return buffer.subarray(0, readSync(descriptor, buffer, 0, buffer.length, offset));
	} finally {
		closeSync(descriptor);
	}
}

/**
 * Calls `visit` for each record of `file` from byte `start`, and returns the offset after the last complete line.
 * With `substring`, it parses only the lines that contain it.
 */
export function scanRecords(
	file: string,
	start: number,
	visit: (record: UsageRecord) => void,
	substring?: string,
): number {
	const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
	for (let offset = start; ;) {
		const bytes = readBytes(file, offset, buffer);
		const chunk = bytes.subarray(0, bytes.lastIndexOf(NEWLINE) + 1);
		for (const line of substring ? findLines(chunk, substring) : chunk.toString().split("\n")) {
			const record = parseRecord(line);
			if (record) visit(record);
		}
		if (bytes.length < CHUNK_BYTES) return offset + chunk.length;
		// A full buffer without a newline is not a record.
		offset += chunk.length || CHUNK_BYTES;
	}
}

/** Returns the message for the system error `error` from reading or writing the records. It rethrows any other error. */
export function describeRecordsError(configPaths: ConfigPaths, error: unknown): string {
	const { code } = error as NodeJS.ErrnoException;
	if (!code) throw error;
	const directory = configPaths.pathRules.abbreviateHome(getUsageDirectory(configPaths));
	return `The usage records in ${directory} cannot be read or written (${code}).`;
}
