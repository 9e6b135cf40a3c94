import { accessSync, constants, existsSync, type Stats, statSync } from "node:fs";
import { lstat, mkdir, open, readdir, realpath, rename, rm } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { lock } from "proper-lockfile";
import { applyEdits } from "./edit.ts";
import { parseDocument } from "./parse.ts";
import { createFileDiagnostic, describeSystemError, readText } from "./read.ts";
import type { Diagnostic, Edit, JsonObject } from "./types.ts";

export type Saved = { ok: true; changed: boolean } | { ok: false; problem: Diagnostic };

/** Maps the current `text` (empty for a new file) to the new text, to `null` to delete the file, or to an error. */
export type Rewrite = (text: string) => string | null | Diagnostic;

export interface SaveOptions {
	/** Returns a diagnostic to prevent `text` from being written. */
	validateText?(text: string): Diagnostic | undefined;
	/** Deletes the file when only `{}` is left, unless it is a link. */
	deleteIfEmpty?: boolean;
}

// A lock that is not renewed for `stale` ms is acquired by another writer.
const LOCK_OPTIONS = {
	realpath: false,
	stale: 5000,
	retries: { retries: 600, factor: 1.3, minTimeout: 5, maxTimeout: 100, randomize: true },
	// `attemptRewrite` detects a lost lock.
	onCompromised: (): void => {},
};

/** The number of attempts for a writer whose lock another process acquires. */
const MAX_ATTEMPTS = 3;

/** Windows refuses a rename while another program, such as a virus scanner, has the file open. */
const BUSY_CODES: readonly unknown[] = ["EPERM", "EACCES", "EBUSY"];
const RENAME_DELAYS_MS = [10, 30, 100, 300, 1000];

const createFailure = (file: string, code: Diagnostic["code"], message: string): Saved => ({
	ok: false,
	problem: createFileDiagnostic(file, code, message),
});

/**
 * Returns true if `path` is writable. The mode is checked too, because root passes every access check. On Windows, a
 * directory's read-only attribute appears in the mode but has no effect.
 */
function isWritable(path: string, stats: Stats): boolean {
	try {
		accessSync(path, constants.W_OK);
		return (stats.mode & 0o222) !== 0 || (process.platform === "win32" && stats.isDirectory());
	} catch {
		return false;
	}
}

async function renameWithRetry(from: string, to: string): Promise<void> {
	for (const delayMs of RENAME_DELAYS_MS) {
		try {
			return await rename(from, to);
		} catch (error) {
			if (!BUSY_CODES.includes((error as NodeJS.ErrnoException).code)) throw error;
			await setTimeout(delayMs);
		}
	}
	await rename(from, to);
}

/**
 * The atomic-write libraries take one short `write` on a full disk for success, and then replace the good file with
 * half of one. `writeFile` goes on until all is written or it fails.
 */
async function writeDraft(draft: string, text: string, old: Stats | undefined, mode = old?.mode): Promise<void> {
	const handle = await open(draft, "wx", mode);
	try {
		await handle.writeFile(text);
		// Only root can give a file away. Anyone else becomes its owner.
		if (old) await handle.chown(old.uid, old.gid).catch(() => {});
		if (mode !== undefined) await handle.chmod(mode);
		await handle.sync();
	} finally {
		await handle.close();
	}
}

const removeDirectory = (directory: string): Promise<void> =>
	rm(directory, { recursive: true, force: true, maxRetries: 3 });

/**
 * Reads, rewrites and replaces `target`, the real path of `file`. Returns `undefined` if the lock was lost.
 *
 * A writer that stalls loses its lock without notice. So each writer creates a work directory, and removes all others
 * before it reads. Its final rename needs its own directory, and so fails if another writer has read the file since.
 */
async function attemptRewrite(
	file: string,
	target: string,
	rewrite: Rewrite,
	mode?: number,
): Promise<Saved | undefined> {
	const [directory, prefix] = [dirname(target), `.${basename(target)}.saving-`];
	const ownName = prefix + crypto.randomUUID();
	const workDirectory = join(directory, ownName);
	await mkdir(workDirectory);
	try {
		const others = (await readdir(directory)).filter((name) => name.startsWith(prefix) && name !== ownName);
		await Promise.all(others.map((name) => removeDirectory(join(directory, name))));

		const read = readText(file);
		if (read?.problem) return { ok: false, problem: read.problem };
		const before = read?.text ?? "";
		const after = rewrite(before);
		if (after !== null && typeof after !== "string") return { ok: false, problem: after };
		if (after === before || (after === null && !read)) return { ok: true, changed: false };
		const old = read && statSync(target);
		if (old && !isWritable(target, old)) return createFailure(file, "read-only", "The file is read-only.");

		const draft = join(workDirectory, "draft");
		if (after === null) await renameWithRetry(target, draft);
		else {
			await writeDraft(draft, after, old, mode);
			await renameWithRetry(draft, target);
		}
		return { ok: true, changed: true };
	} catch (error) {
		if ((error as NodeJS.ErrnoException).code === "ENOENT") return undefined;
		throw error;
	} finally {
		// The next save removes a directory that is left behind.
		await removeDirectory(workDirectory).catch(() => {});
	}
}

/**
 * Replaces the text of `file` under a lock. `rewrite` may be called more than once, and its last result is written.
 * The file keeps its permissions unless `mode` is set.
 */
export async function rewriteFile(file: string, rewrite: Rewrite, mode?: number): Promise<Saved> {
	try {
		if (!existsSync(dirname(file))) {
			const first = rewrite("");
			if (!first) return { ok: true, changed: false };
			if (typeof first !== "string") return { ok: false, problem: first };
		}
		await mkdir(dirname(file), { recursive: true });
		const target = existsSync(file) ? await realpath(file) : join(await realpath(dirname(file)), basename(file));
		const directory = dirname(target);
		if (!isWritable(directory, statSync(directory)))
			return createFailure(file, "read-only", "Its directory is read-only.");

		for (let attempts = 0; attempts < MAX_ATTEMPTS; attempts++) {
			const release = await lock(target, LOCK_OPTIONS);
			const saved = await attemptRewrite(file, target, rewrite, mode).finally(() => release().catch(() => {}));
			if (saved) return saved;
		}
		return createFailure(
			file,
			"write-failed",
			"The file cannot be written: other processes keep taking over its lock.",
		);
	} catch (error) {
		return createFailure(file, "write-failed", `The file cannot be written: ${describeSystemError(error)}.`);
	}
}

/** Applies the result of `edits` to `file`. `edits` receives the content that is read under the lock. */
export async function editFile(
	file: string,
	edits: (current: JsonObject) => readonly Edit[],
	{ validateText, deleteIfEmpty }: SaveOptions = {},
): Promise<Saved> {
	const deletable = deleteIfEmpty && (await lstat(file).catch(() => undefined))?.isFile();
	return rewriteFile(file, (text) => {
		const { document, problem } = parseDocument(file, text);
		if (problem) return problem;
		const edited = applyEdits(document, edits(document.value));
		if (edited === document.text) return text;
		if (deletable && /^\s*\{\s*\}\s*$/.test(edited)) return null;
		return validateText?.(edited) ?? (text.startsWith("\ufeff") ? `\ufeff${edited}` : edited);
	});
}
