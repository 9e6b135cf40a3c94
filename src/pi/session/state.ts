import type { ExtensionAPI, ExtensionContext, SessionEntry } from "@earendil-works/pi-coding-agent";
import { isObject, type JsonObject } from "../../engine/types.ts";

export const STATE_ENTRY = "pi-layers";
const VERSION = 1;

/** Returns the valid part of `recorded`, or `undefined`. A session's file can contain anything. */
export type Reader<T> = (recorded: unknown) => T | undefined;

/** One feature's part of the state. */
export interface Slice<T> {
	get(): T | undefined;
	/** Records the value in Pi's session, unless it is the same as before. */
	set(value: T | undefined): void;
}

export function* walkBranch({ sessionManager }: ExtensionContext): Generator<SessionEntry> {
	for (let entry = sessionManager.getLeafEntry(); entry; entry = sessionManager.getEntry(entry.parentId ?? "")) {
		yield entry;
	}
}

function findNewestEntry(ctx: ExtensionContext): JsonObject | undefined {
	for (const entry of walkBranch(ctx)) {
		if (entry.type === "custom" && entry.customType === STATE_ENTRY && isObject(entry.data)) return entry.data;
	}
	return undefined;
}

/** The state that is stored in Pi's sessions. Each entry has all of it, and the newest one on the branch applies. */
export class State {
	readonly #appendEntry: ExtensionAPI["appendEntry"];
	readonly #onChange: () => void;
	readonly #readers = new Map<string, { read: Reader<unknown>; followsBranch: boolean }>();
	readonly #loadListeners: ((isReload: boolean) => void)[] = [];
	#data: JsonObject = { version: VERSION };
	/** A later release wrote this session. An entry of ours would hide its record, so the state stays in memory. */
	#isUnknownVersion = false;

	constructor(appendEntry: ExtensionAPI["appendEntry"], onChange: () => void) {
		this.#appendEntry = appendEntry;
		this.#onChange = onChange;
	}

	/**
	 * Declares `key`, before the state is loaded, and returns its accessors. With `followsBranch`, `/tree` restores the
	 * value that the branch recorded; otherwise the value applies to the whole session.
	 */
	declareSlice<T>(key: string, read: Reader<T>, { followsBranch = false } = {}): Slice<T> {
		this.#readers.set(key, { read, followsBranch });
		return { get: () => this.#data[key] as T | undefined, set: (value) => this.#write({ [key]: value }) };
	}

	/** Declares the keys of `readers`, which are written together, and returns their accessors. */
	declareGroup<T extends object>(readers: { [Key in keyof T]-?: Reader<T[Key]> }): { get(): T; set(value: T): void } {
		const keys = Object.keys(readers) as (keyof T & string)[];
		for (const key of keys) this.declareSlice(key, readers[key]);
		const pickKeys = (from: object): JsonObject => Object.fromEntries(keys.map((key) => [key, (from as T)[key]]));
		return { get: () => pickKeys(this.#data) as T, set: (value) => this.#write(pickKeys(value)) };
	}

	/** The whole state, which a reload passes to the next session. */
	get snapshot(): Readonly<JsonObject> {
		return this.#data;
	}

	/** Calls `listener` once `load` has read the state, before the session's model is chosen. */
	onLoad(listener: (isReload: boolean) => void): void {
		this.#loadListeners.push(listener);
	}

	/**
	 * Reads the branch's newest entry. If this release does not know its version, it uses `reloadSnapshot` instead, and
	 * returns that version.
	 */
	load(ctx: ExtensionContext, reloadSnapshot?: Readonly<JsonObject>): { unknownVersion: unknown } | undefined {
		const newest = findNewestEntry(ctx);
		if (newest) {
			this.#isUnknownVersion = newest.version !== VERSION;
			const entry = this.#isUnknownVersion ? (reloadSnapshot ?? this.#data) : newest;
			this.#data = { ...entry };
			for (const [key, { read }] of this.#readers) this.#data[key] = read(entry[key]);
		}
		for (const listener of this.#loadListeners) listener(reloadSnapshot !== undefined);
		return this.#isUnknownVersion ? { unknownVersion: newest?.version } : undefined;
	}

	/** After `/tree`, reads the values that follow the branch, and records the others on it. Returns the branch's entry. */
	followBranch(ctx: ExtensionContext): JsonObject | undefined {
		const newest = findNewestEntry(ctx);
		const entry = newest?.version === VERSION ? newest : undefined;
		for (const [key, { read, followsBranch }] of this.#readers) {
			if (entry && followsBranch) this.#data[key] = read(entry[key]);
		}
		this.#isUnknownVersion = newest !== entry;
		if (JSON.stringify(entry) !== JSON.stringify(this.#data)) this.#record();
		return entry;
	}

	#write(patch: JsonObject): void {
		const data = { ...this.#data, ...patch };
		if (JSON.stringify(data) === JSON.stringify(this.#data)) return;
		this.#data = data;
		this.#record();
		this.#onChange();
	}

	#record(): void {
		if (!this.#isUnknownVersion) this.#appendEntry(STATE_ENTRY, { ...this.#data });
	}
}

/** Returns the data of a first entry with `values`, for a session that has not started yet. */
export function createStateEntry(values: JsonObject): JsonObject {
	return { version: VERSION, ...values };
}
