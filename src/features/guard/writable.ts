import { statSync } from "node:fs";
import { dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { resolveSymlinks } from "../../engine/filesystem.ts";
import type { View } from "../../settings/view.ts";

/** Returns the real paths of `guard.writablePaths`, except those in the project that link to outside it. */
export function listWritableDirectories({ settings, configPaths: { root, pathRules } }: View): string[] {
	return settings.guard.writablePaths.flatMap((configuredPath) => {
		const directory = resolve(root, pathRules.expandHome(configuredPath.replaceAll("\\", "/")));
		const realPath = resolveSymlinks(directory);
		return pathRules.contains(root, directory) && !pathRules.contains(root, realPath) ? [] : realPath;
	});
}

/** Returns true if `file`, a real path in the writable `directory`, belongs to git or to any settings. */
function isProtected({ configPaths, layers }: View, directory: string, file: string): boolean {
	const { pathRules, root, configDirName, agentDir } = configPaths;
	const hasSegment = (path: string, name: string): boolean =>
		pathRules.normalizeForComparison(path).split(sep).includes(name);
	if (hasSegment(file, ".git") || pathRules.contains(resolveSymlinks(join(root, ".git")), file)) return true;
	const piDirectories = [agentDir, ...configPaths.directories.map((parent) => join(parent, configDirName))].map(
		resolveSymlinks,
	);
	const settingsFiles = [
		...layers.flatMap((layer) => layer.file ?? []),
		...piDirectories.map((piDirectory) => join(piDirectory, "settings.json")),
	];
	if (settingsFiles.some((settingsFile) => pathRules.contains(resolveSymlinks(settingsFile), file))) return true;
	// Pi's directories also contain its extensions. Only a subdirectory, such as `.pi/notes`, can be writable.
	return (
		hasSegment(relative(dirname(directory), file), configDirName) ||
		piDirectories.some(
			(piDirectory) =>
				dirname(file) === piDirectory ||
				(pathRules.contains(piDirectory, file) && pathRules.contains(directory, piDirectory)),
		)
	);
}

/** Returns true if `file` is missing, or is a regular file with no other hard link. */
function hasSingleLink(file: string): boolean {
	try {
		const stats = statSync(file, { throwIfNoEntry: false });
		return !stats || (stats.isFile() && stats.nlink === 1);
	} catch {
		return false;
	}
}

/** Returns the real path of `path`, resolved from `cwd`, or `undefined` if Plan may not write it. */
export function resolveWritableFile(
	view: View,
	directories: readonly string[],
	cwd: string,
	path: string,
): string | undefined {
	const { pathRules } = view.configPaths;
	const expanded = pathRules.expandHome(path);
	// `join` would drop a `..` together with the link before it.
	const file = resolveSymlinks(isAbsolute(expanded) ? expanded : cwd + sep + expanded);
	const isWritable = directories.some(
		(directory) => pathRules.contains(directory, file) && !isProtected(view, directory, file),
	);
	return isWritable && hasSingleLink(file) ? file : undefined;
}
