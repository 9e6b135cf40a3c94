/** The scratch directory, and the directories beside it that belong to one process: run directories and leases. */
import { createHash } from "node:crypto";
import { lstatSync, mkdirSync } from "node:fs";
import { chmod, readdir, rm } from "node:fs/promises";
import { hostname } from "node:os";
import { basename, dirname, join } from "node:path";

/** Containers can share a temporary directory but not their process ids, so an owner's id includes its host. */
const HOST_ID = createHash("sha256").update(hostname()).digest("hex").slice(0, 6);
const OWNER_ID = `${HOST_ID}-${process.pid}`;
const OWNED_NAME = new RegExp(`-(?:run|lease)-${HOST_ID}-(\\d+)(?:-\\w{6})?$`);

/**
 * Returns the files, links and empty directories under `root`, relative to it, without following links. It sets each
 * directory's mode to 0700, since the kernel and some tools create directories that their owner cannot read.
 */
export async function listAndUnlock(root: string, subpath = ""): Promise<string[]> {
	const directory = join(root, subpath);
	const entries = await chmod(directory, 0o700)
		.then(() => readdir(directory, { withFileTypes: true }))
		.catch(() => []);
	if (entries.length === 0) return subpath === "" ? [] : [subpath];
	const childLists = entries.map((entry) => {
		const path = join(subpath, entry.name);
		return entry.isDirectory() ? listAndUnlock(root, path) : [path];
	});
	return (await Promise.all(childLists)).flat();
}

/** Removes `directory` recursively. It retries, because a killed process can still be writing. */
async function removeDirectory(directory: string): Promise<void> {
	await listAndUnlock(directory);
	await rm(directory, { recursive: true, force: true, maxRetries: 3 });
}

/** Returns true if `path` is a directory of this user's, and not a link. Other users can write in its parent. */
function isOwnDirectory(path: string): boolean {
	const stats = lstatSync(path, { throwIfNoEntry: false });
	return stats?.isDirectory() === true && stats.uid === (process.getuid?.() ?? stats.uid);
}

/** Returns true if `name` is a run directory or a lease whose process has ended. */
function isOrphaned(name: string): boolean {
	const pid = OWNED_NAME.exec(name)?.[1];
	try {
		return pid !== undefined && !process.kill(Number(pid), 0);
	} catch (error) {
		return (error as NodeJS.ErrnoException).code === "ESRCH";
	}
}

/** Removes the run directories and leases that killed processes left in `parent`. Returns the other entries' names. */
export async function removeOrphanedDirectories(parent: string): Promise<string[]> {
	const { true: orphans = [], false: others = [] } = Object.groupBy(await readdir(parent).catch(() => []), (name) =>
		String(isOrphaned(name)),
	);
	// Another process may be removing the same directories.
	await Promise.allSettled(
		orphans
			.map((name) => join(parent, name))
			.filter(isOwnDirectory)
			.map(removeDirectory),
	);
	return others;
}

/** Returns the `mkdtemp` prefix for this process's run directories beside `scratch`. */
export function getRunDirectoryPrefix(scratch: string): string {
	return `${scratch}-run-${OWNER_ID}-`;
}

/** Creates `scratch` if it is missing, and takes this process's lease on it. Returns false if it cannot be used. */
export function acquireScratchDirectory(scratch: string): boolean {
	try {
		for (const path of [`${scratch}-lease-${OWNER_ID}`, scratch]) mkdirSync(path, { recursive: true, mode: 0o700 });
		return isOwnDirectory(scratch);
	} catch {
		return false;
	}
}

/** Drops this process's lease on `scratch`, and removes `scratch` unless another running process has one. */
export async function releaseScratchDirectory(scratch: string): Promise<void> {
	await rm(`${scratch}-lease-${OWNER_ID}`, { recursive: true, force: true });
	const names = await removeOrphanedDirectories(dirname(scratch));
	const isLeased = names.some((name) => name.startsWith(`${basename(scratch)}-lease-`));
	if (!isLeased && isOwnDirectory(scratch)) await removeDirectory(scratch);
}
