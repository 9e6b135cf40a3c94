// Totals over the usage records. Each reader remembers its offset in a file, and reads only what was appended since.
import { readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import type { Location } from "../settings/layers/index.ts";
import { listRecordFiles, PRIVATE_FILE, readBytes, scanRecords, type UsageRecord } from "./records.ts";

export type Counts = Pick<UsageRecord, "inputTokens" | "outputTokens" | "cost"> & { requests: number };

/** The sum of the records of one local day, location, model and account. */
export type Subtotal = Counts &
	Pick<UsageRecord, "project" | "provider" | "model" | "account" | "billing"> & { day: string };

interface DayTotals {
	cost: number;
	/** By the JSON of `[provider, model, billing, account]`. */
	models: Record<string, [requests: number, inputTokens: number, outputTokens: number, cost: number]>;
}

interface LocationTotals extends Location {
	project: string;
	/** By local day, as `YYYY-MM-DD`. */
	days: Record<string, DayTotals>;
}

/** The totals of one file, by the JSON of `[project, directories, remotes]`. */
type FileTotals = Record<string, LocationTotals>;

/** The sum `value` of the records before byte `offset` of a file. */
interface Checkpoint<T> {
	offset: number;
	/** The result of `getFingerprint` for `offset`. */
	fingerprint: string;
	value: T;
}

const FINGERPRINT_BYTES = 1024;
/** The cache of a file's totals is rewritten once this many bytes of records are missing from it. */
const MAX_UNCACHED_BYTES = 128 * 1024;
const CACHE_VERSION = 1;

/** Returns the local day of `time`, as `YYYY-MM-DD`. */
export function formatLocalDay(time: Date): string {
	const padDatePart = (part: number): string => String(part).padStart(2, "0");
	return `${time.getFullYear()}-${padDatePart(time.getMonth() + 1)}-${padDatePart(time.getDate())}`;
}

/** Returns a string that changes when `file` is replaced, or is truncated or shifted before byte `offset`. */
function getFingerprint(file: string, inode: number, offset: number): string {
	const length = Math.min(offset, FINGERPRINT_BYTES);
	return `${inode} ${readBytes(file, offset - length, Buffer.allocUnsafe(length))}`;
}

/** Keeps a sum over the records of one file current. */
class RunningSum<T> {
	readonly #file: string;
	readonly #createValue: () => T;
	readonly #scan: (start: number, value: T) => number;
	#fileVersion?: string;
	checkpoint?: Checkpoint<T>;

	/** `scan` adds the records from byte `start` to `value`, and returns the offset that it has reached. */
	constructor(file: string, createValue: () => T, scan: (start: number, value: T) => number) {
		this.#file = file;
		this.#createValue = createValue;
		this.#scan = scan;
	}

	/** Returns the current sum. Throws if the file exists and cannot be read. */
	read(): T {
		const stats = statSync(this.#file, { throwIfNoEntry: false });
		if (!stats) return this.#createValue();
		const { checkpoint } = this;
		const fileVersion = `${stats.ino} ${stats.size} ${stats.ctimeMs}`;
		if (checkpoint && fileVersion === this.#fileVersion) return checkpoint.value;
		const isValid = checkpoint && checkpoint.fingerprint === getFingerprint(this.#file, stats.ino, checkpoint.offset);
		const value = isValid ? checkpoint.value : this.#createValue();
		// A scan that throws has added only some of the records.
		this.checkpoint = undefined;
		const offset = this.#scan(isValid ? checkpoint.offset : 0, value);
		this.checkpoint = { offset, fingerprint: getFingerprint(this.#file, stats.ino, offset), value };
		this.#fileVersion = fileVersion;
		return value;
	}
}

function addRecord(totals: FileTotals, record: UsageRecord): void {
	const { project, directories, remotes, provider, model, billing, account } = record;
	const locationKey = JSON.stringify([project, directories, remotes]);
	const day = formatLocalDay(new Date(record.time));
	const modelKey = JSON.stringify([provider, model, billing, account]);
	totals[locationKey] ??= { project, directories, remotes, days: {} };
	const { days } = totals[locationKey];
	days[day] ??= { cost: 0, models: {} };
	const dayTotals = days[day];
	const [requests, inputTokens, outputTokens, cost] = dayTotals.models[modelKey] ?? [0, 0, 0, 0];
	dayTotals.cost += record.cost;
	dayTotals.models[modelKey] = [
		requests + 1,
		inputTokens + record.inputTokens,
		outputTokens + record.outputTokens,
		cost + record.cost,
	];
}

/** Returns the totals of `file`, which start from a cache beside it. The cache can be deleted at any time. */
function createCachedSum(file: string): RunningSum<FileTotals> {
	const cacheFile = file.replace(/\.jsonl$/, ".totals.json");
	const monthStart = Date.parse(file.slice(-"YYYY-MM.jsonl".length, -".jsonl".length));
	// The totals are by local day, so the cache is valid only for the same UTC offsets.
	const utcOffsets = Array.from({ length: 32 }, (_, day) => new Date(monthStart + day * 864e5).getTimezoneOffset());
	const cacheKey = [CACHE_VERSION, ...utcOffsets].join();
	let uncachedBytes = 0;
	const sum = new RunningSum<FileTotals>(
		file,
		() => ({}),
		(start, totals) => {
			const offset = scanRecords(file, start, (record) => addRecord(totals, record));
			uncachedBytes += offset - start;
			if (uncachedBytes > MAX_UNCACHED_BYTES) {
				uncachedBytes = 0;
				const fingerprint = getFingerprint(file, statSync(file).ino, offset);
				writeCache(cacheFile, JSON.stringify({ cacheKey, offset, fingerprint, value: totals }));
			}
			return offset;
		},
	);
	try {
		const cache = JSON.parse(readFileSync(cacheFile, "utf8"));
		if (cache.cacheKey === cacheKey) sum.checkpoint = cache;
	} catch {
		// Without a valid cache, the totals come from the records alone.
	}
	return sum;
}

function writeCache(cacheFile: string, text: string): void {
	const temporaryFile = `${cacheFile}.${process.pid}`;
	try {
		writeFileSync(temporaryFile, text, PRIVATE_FILE);
		renameSync(temporaryFile, cacheFile);
	} catch {
		// The next process reads the records that the old cache lacks.
		rmSync(temporaryFile, { force: true });
	}
}

/** Answers queries about the records in one directory. Each method throws if a file that it needs cannot be read. */
export class UsageTotals {
	readonly #directory: string;
	readonly #fileSums = new Map<string, RunningSum<FileTotals>>();
	readonly #sessionSums = new Map<string, RunningSum<{ cost: number }>>();

	constructor(directory: string) {
		this.#directory = directory;
	}

	#listLocations(since: Date, now: Date): LocationTotals[] {
		return listRecordFiles(this.#directory, since, now).flatMap((file) =>
			Object.values(this.#fileSums.getOrInsertComputed(file, createCachedSum).read()),
		);
	}

	/** Returns the cost from the local day of `since` to that of `now`, at the locations that `isCovered` accepts. */
	getCost(since: Date, now: Date, isCovered: (location: Location) => boolean): number {
		const [firstDay, lastDay] = [formatLocalDay(since), formatLocalDay(now)];
		let cost = 0;
		for (const { days } of this.#listLocations(since, now).filter(isCovered)) {
			for (const day in days) if (day >= firstDay && day <= lastDay) cost += days[day]?.cost ?? 0;
		}
		return cost;
	}

	/** Returns the cost of the session `sessionId`, which began at `since`, and of its children. */
	getSessionCost(sessionId: string, since: Date, now: Date): number {
		const createSum = (file: string): RunningSum<{ cost: number }> =>
			new RunningSum(
				file,
				() => ({ cost: 0 }),
				(start, total) => {
					const addCost = ({ session, cost }: UsageRecord): void => {
						if (session === sessionId) total.cost += cost;
					};
					return scanRecords(file, start, addCost, JSON.stringify(sessionId).slice(1));
				},
			);
		return listRecordFiles(this.#directory, since, now)
			.map((file) => this.#sessionSums.getOrInsertComputed(`${file}\0${sessionId}`, () => createSum(file)).read())
			.reduce((sum, { cost }) => sum + cost, 0);
	}

	/** Returns the subtotals from the local day of `since` on. */
	listSubtotals(since: Date, now: Date): Subtotal[] {
		const firstDay = formatLocalDay(since);
		return this.#listLocations(since, now).flatMap(({ project, days }) =>
			Object.entries(days)
				.filter(([day]) => day >= firstDay)
				.flatMap(([day, { models }]) =>
					Object.entries(models).map(([modelKey, [requests, inputTokens, outputTokens, cost]]) => {
						const [provider, model, billing, account] = JSON.parse(modelKey);
						return { project, day, provider, model, billing, account, requests, inputTokens, outputTokens, cost };
					}),
				),
		);
	}
}
