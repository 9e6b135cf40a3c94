// Most directories have the same layers as their parent, so one load can serve a whole subtree.
import { basename, join, relative } from "node:path";
import { entryExists, getRealPath } from "../../../engine/filesystem.ts";
import { openFile } from "../../../engine/read.ts";
import { type ConfigPaths, resolveConfigPaths } from "./config-paths.ts";
import { getKeyDirectory } from "./registry.ts";
import { findRemotes } from "./remotes.ts";
import { isRepositoryRoot } from "./repository.ts";

/**
 * Returns a function that maps a real directory to its highest ancestor with the same restrictions. The result is never
 * above `configPaths.cwd` unless the argument is.
 */
export function createLayerRootFinder(configPaths: ConfigPaths): (directory: string) => string {
	const { cwd, registry, configDirName, pathRules } = configPaths;
	const getName = (path: string): string => pathRules.normalizeForComparison(basename(path)).trimEnd();
	// Only the last segment is compared, because a key also names the counterpart of its directory in a worktree.
	const listKeyNames = (): string[] =>
		Object.keys(openFile(registry)?.document?.value ?? {})
			.flatMap((key) => getKeyDirectory(key.trimEnd(), pathRules) ?? [])
			.flatMap((directory) => [directory, getRealPath(directory) ?? directory].map(getName));
	let keyNames: Set<string> | undefined;
	const layerRoots = new Map<string, boolean>();
	const isLayerRoot = (directory: string): boolean =>
		layerRoots.getOrInsertComputed(directory, (path) => {
			keyNames ??= new Set(listKeyNames());
			return keyNames.has(getName(path)) || entryExists(join(path, configDirName)) || isRepositoryRoot(path);
		});
	// A main checkout or the local source of a clone can have a `.pi` where this checkout has none.
	const listCounterparts = (root: string): string[] => {
		const rootPaths = resolveConfigPaths({ ...configPaths, cwd: root });
		const { sources } = findRemotes(rootPaths, false);
		return [rootPaths.mainDirectories, ...sources.map(({ directories }) => directories)].flatMap((paths) =>
			paths.slice(-1),
		);
	};
	const counterpartsByRoot = new Map<string, string[]>();
	const outerPaths = new Set(pathRules.listAncestors(pathRules.normalizeForComparison(cwd)).slice(0, -1));

	return (directory) => {
		const candidates = pathRules
			.listAncestors(directory)
			.filter((path) => !outerPaths.has(pathRules.normalizeForComparison(path)));
		const root = candidates.findLast((path, index) => index === 0 || isLayerRoot(path)) ?? directory;
		if (root === directory) return root;
		const counterparts = counterpartsByRoot.getOrInsertComputed(root, listCounterparts);
		const hasCounterpartRoot = (path: string): boolean =>
			counterparts.some((counterpart) => isLayerRoot(join(counterpart, relative(root, path))));
		return candidates.findLast((path) => path === root || hasCounterpartRoot(path)) ?? root;
	};
}
