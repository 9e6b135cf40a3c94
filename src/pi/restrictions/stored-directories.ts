import { closeSync, openSync, readSync } from "node:fs";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { isObject } from "../../engine/types.ts";
import type { StoredRestriction } from "../../settings/restriction-tracker.ts";

/** A directory whose content the conversation holds, with the limits that it had. */
export interface StoredDirectory {
	path: string;
	limits: StoredRestriction[];
}

const MAX_HEADER_BYTES = 16_384;

/** Returns the valid items of `value`, which comes from a session's file or from another process. */
export function parseRestrictions(value: unknown): StoredRestriction[] {
	return [value].flat().flatMap((item) => {
		const { key, items, file, location } = isObject(item) ? item : {};
		if (typeof key !== "string" || !Array.isArray(items)) return [];
		return {
			key,
			items: items.map(String),
			file: typeof file === "string" ? file : undefined,
			location: String(location),
		};
	});
}

/** Returns the valid items of `value`, or `undefined` if it has none. */
export function parseDirectories(value: unknown): StoredDirectory[] | undefined {
	const directories = [value]
		.flat()
		.flatMap((item) =>
			isObject(item) && typeof item.path === "string"
				? { path: item.path, limits: parseRestrictions(item.limits) }
				: [],
		);
	return directories.length > 0 ? directories : undefined;
}

function readHeader(sessionFile: string): { cwd?: unknown; parentSession?: unknown } | undefined {
	try {
		const buffer = Buffer.alloc(MAX_HEADER_BYTES);
		const descriptor = openSync(sessionFile, "r");
		try {
			return JSON.parse(buffer.toString("utf8", 0, readSync(descriptor, buffer)).split("\n", 1)[0] ?? "");
		} finally {
			closeSync(descriptor);
		}
	} catch {
		// The user may have deleted the session that this one was forked from.
		return undefined;
	}
}

/**
 * Returns the working directories of the session in `ctx` and of the sessions that it was forked from. A conversation
 * has no record of a directory that got its limit later, or if an earlier release wrote it.
 */
export function listOriginDirectories({ sessionManager }: ExtensionContext): string[] {
	const directories: string[] = [];
	const visitedFiles = new Set<string>();
	let header: ReturnType<typeof readHeader> = sessionManager.getHeader() ?? undefined;
	while (header) {
		const { cwd, parentSession } = header;
		if (typeof cwd === "string") directories.push(cwd);
		if (typeof parentSession !== "string" || visitedFiles.has(parentSession)) break;
		visitedFiles.add(parentSession);
		header = readHeader(parentSession);
	}
	return directories;
}
