import { type Dirent, existsSync, lstatSync, readdirSync, readlinkSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";

/** Linux's limit, above which it reports `ELOOP`. */
const MAX_LINK_COUNT = 40;

function ignoreErrors<T>(call: () => T): T | undefined {
	try {
		return call();
	} catch {
		return undefined;
	}
}

export const pathExists: (path: string) => boolean = existsSync;

/** Like `pathExists`, but a dangling link exists too. */
export function entryExists(path: string): boolean {
	return ignoreErrors(() => lstatSync(path, { throwIfNoEntry: false })) !== undefined;
}

/** Returns true if `path` is a directory, or a link to one. */
export function isDirectory(path: string): boolean {
	return ignoreErrors(() => statSync(path, { throwIfNoEntry: false }))?.isDirectory() === true;
}

/** Returns `path` with symbolic links resolved, or `undefined` if it does not exist. */
export function getRealPath(path: string): string | undefined {
	return ignoreErrors(() => realpathSync.native(path));
}

/** Returns the real path that the absolute `path` will have once it is created. Dangling links are followed too. */
export function resolveSymlinks(path: string): string {
	let linkCount = 0;
	const resolvePath = (current: string): string => {
		const real = getRealPath(current);
		if (real || dirname(current) === current) return real ?? current;
		const parent = resolvePath(dirname(current));
		const target = linkCount < MAX_LINK_COUNT && ignoreErrors(() => readlinkSync(current));
		if (!target) return join(parent, basename(current));
		linkCount++;
		return resolvePath(resolve(parent, target));
	};
	return resolvePath(path);
}

export function listDirectory(directory: string): Dirent[] | undefined {
	return ignoreErrors(() => readdirSync(directory, { withFileTypes: true }));
}

/** Returns a string that changes when the file at `path` is created, deleted, replaced, written or made unreadable. */
export function getFileVersion(path: string): string {
	try {
		const stats = statSync(path, { throwIfNoEntry: false });
		return stats
			? `${stats.ino} ${stats.ctimeMs} ${stats.mtimeMs} ${stats.size}`
			: `missing ${findDanglingLink(path) ?? ""}`;
	} catch (error) {
		return String((error as NodeJS.ErrnoException).code);
	}
}

/** Returns `path` or the ancestor of it that is a link whose target does not exist, or `undefined` if none is. */
export function findDanglingLink(path: string): string | undefined {
	const stats = lstatSync(path, { throwIfNoEntry: false });
	if (stats) return stats.isSymbolicLink() && !existsSync(path) ? path : undefined;
	return dirname(path) === path ? undefined : findDanglingLink(dirname(path));
}
