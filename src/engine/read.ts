import { isUtf8 } from "node:buffer";
import { lstatSync, readFileSync, statSync } from "node:fs";
import { basename, dirname } from "node:path";
import { decodeFile } from "./cosmiconfig.ts";
import { findDanglingLink, pathExists } from "./filesystem.ts";
import { quoteValue } from "./format.ts";
import { parseDocument } from "./parse.ts";
import { createPositionLookup } from "./positions.ts";
import type { Code, Diagnostic, ParsedFile } from "./types.ts";

const MAX_BYTES = 16 * 1024 * 1024;

const CAUSES: Record<string, string> = {
	EACCES: "permission is denied",
	EPERM: "permission is denied",
	EROFS: "the file system is read-only",
	ENOSPC: "the disk is full",
	EDQUOT: "the disk quota is used up",
	EFBIG: "the system allows no file that large",
	ENOTDIR: "a component of its path is not a directory",
	EEXIST: "a component of its path is not a directory",
	ENOENT: "its directory is missing, or is a dangling link",
	ELOOP: "its path contains a link loop",
	ELOCKED: "another process holds its lock",
};

/** Returns the cause of the system error `error`, as a clause for a message. */
export function describeSystemError(error: unknown): string {
	const { code, message } = error as NodeJS.ErrnoException;
	return CAUSES[code ?? ""] ?? message;
}

export function createFileDiagnostic(file: string, code: Code, message: string): Diagnostic {
	return { code, severity: "error", message, file };
}

/** `identity` is equal for every path to one file. `damaged` is the lossy decoding of an invalid encoding. */
export type ReadResult = { identity?: string; damaged?: string } & (
	| { text: string; problem?: never }
	| { text?: never; problem: Diagnostic }
);

/** Returns the text of `file`, a diagnostic if it cannot be used, or `undefined` if it does not exist. */
export function readText(file: string): ReadResult | undefined {
	const createFailure = (code: Code, message: string): ReadResult => ({
		problem: createFileDiagnostic(file, code, message),
	});
	try {
		let stats = lstatSync(file, { throwIfNoEntry: false });
		if (!stats) {
			const link = findDanglingLink(dirname(file));
			return link === undefined
				? undefined
				: createFailure("broken-link", `Its directory ${quoteValue(basename(link))} is a dangling link.`);
		}
		if (stats.isSymbolicLink()) {
			if (!pathExists(file)) return createFailure("broken-link", "This is a dangling or circular link.");
			stats = statSync(file);
		}
		if (!stats.isFile()) {
			const fileType = stats.isDirectory() ? "a directory" : "a pipe or device";
			return createFailure("not-a-file", `This is ${fileType}, not a regular file.`);
		}
		if (stats.size > MAX_BYTES) return createFailure("too-large", "The file is larger than 16 MiB.");
		// Windows has file numbers too large for a double to tell apart.
		const identity = `${stats.dev} ${stats.ino} ${stats.birthtimeMs} ${stats.ctimeMs} ${stats.size}`;
		const text = decodeFile(file);
		// Decoding replaces bytes that it does not know, and a save would make that loss permanent.
		const invalidIndex = text.indexOf("\ufffd");
		if (invalidIndex < 0 || isUtf8(readFileSync(file))) return { text, identity };
		const problem = createFileDiagnostic(file, "encoding", "The file is not UTF-8 or UTF-16. Save it as UTF-8.");
		return { problem: { ...problem, ...createPositionLookup(text)(invalidIndex) }, damaged: text };
	} catch (error) {
		if ((error as NodeJS.ErrnoException).code === "ENOTDIR") return undefined;
		return createFailure("unreadable", `The file cannot be read: ${describeSystemError(error)}.`);
	}
}

export function openFile(file: string): ParsedFile | undefined {
	const read = readText(file);
	if (read?.problem) return { problem: read.problem, text: read.damaged };
	return read && { ...parseDocument(file, read.text), identity: read.identity };
}
