/** Queries about the Linux host. They are repeated for each command, since the results can change. */
import { readFileSync, realpathSync, type Stats, statSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, isAbsolute, join, sep } from "node:path";

const CACHE_NAMES = [".cache", ".local", ".npm", ".cargo", ".gradle", ".m2", "go"];

/** Returns true if `path` is `directory` or is below it. Both must be absolute and normalised. */
export function isWithin(path: string, directory: string): boolean {
	return path === directory || path.startsWith(directory.endsWith(sep) ? directory : directory + sep);
}

/** Returns the distinct real paths of the accessible `paths` whose stats satisfy `predicate`. */
export function filterRealPaths(paths: readonly string[], predicate: (stats: Stats) => boolean): string[] {
	const realPaths = [...new Set(paths)].flatMap((path) => {
		try {
			return predicate(statSync(path)) ? [realpathSync.native(path)] : [];
		} catch {
			return [];
		}
	});
	return [...new Set(realPaths)];
}

export function listSearchPath(): string[] {
	return (process.env.PATH ?? "").split(delimiter).filter((directory) => isAbsolute(directory));
}

/** Returns the directories in which tools keep their caches. Users often link them to another disk. */
export function listCacheDirectories(): string[] {
	return [...CACHE_NAMES.map((name) => join(homedir(), name)), process.env.XDG_CACHE_HOME ?? ""].filter(isAbsolute);
}

export function listMountPoints(): string[] {
	const unescapePath = (path: string): string =>
		path.replace(/\\([0-7]{3})/g, (_, code: string) => String.fromCharCode(Number.parseInt(code, 8)));
	const lines = readFileSync("/proc/self/mountinfo", "utf8").split("\n");
	return lines.map((line) => unescapePath(line.split(" ")[4] ?? ""));
}

/** Returns the Unix sockets that are bound to an absolute path. */
export function listBoundSockets(): string[] {
	const paths = readFileSync("/proc/net/unix", "utf8").match(/(?<=\d )\/.*/g) ?? [];
	return filterRealPaths(paths, (stats) => stats.isSocket());
}
