// Finds the directories whose content a tool's argument, a shell command or a result reaches.
import { globSync } from "node:fs";
import { join, parse, resolve, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { isDirectory, listDirectory, pathExists, resolveSymlinks } from "../../engine/filesystem.ts";
import type { ConfigPaths } from "../../settings/layers/index.ts";

type PathRules = ConfigPaths["pathRules"];

/** The directories that a shell command names. */
export interface CommandDirectories {
	directories: string[];
	/** The directories to which a path in its output may be relative. */
	workingDirectories: string[];
}

/** A `cd` may be conditional or in a subshell, so each path is resolved from the start and from the latest targets. */
const MAX_WORKING_DIRECTORIES = 8;

/** The start of a line, up to a slash, if it may be a path. */
const PATH_PREFIX = /^(?:[^/\n]{0,255}\/){1,64}/gm;

/** Returns `path` and the other spellings that Pi's tools try for it. */
function listSpellings(path: string): string[] {
	const forms = [path, path.replace(/[\u00a0\u2000-\u200a\u202f\u205f\u3000]/g, " ")].flatMap((form) => [
		form,
		form.normalize("NFD"),
		form.replace(/ (?=[AP]M\.)/gi, "\u202f"),
	]);
	return [...new Set(forms.flatMap((form) => [form, form.replaceAll("'", "\u2019")]))];
}

/** Returns the real directory that is or holds the absolute `path`. For a missing path, it is the nearest ancestor. */
function findRealDirectory(path: string, pathRules: PathRules): string[] {
	const directory = pathRules.listAncestors(resolveSymlinks(path)).findLast(isDirectory);
	return directory ? [directory] : [];
}

/** Returns the real directories that `path`, a tool's argument, can name from `cwd`. */
export function listArgumentDirectories(path: string, cwd: string, pathRules: PathRules): string[] {
	const plainPath = path.startsWith("file://") ? fileURLToPath(path) : pathRules.expandHome(path);
	return listSpellings(plainPath).flatMap((spelling) => findRealDirectory(resolve(cwd, spelling), pathRules));
}

/** Returns the existing absolute paths that the shell word `pattern` names from `cwd`. */
function expandOperand(pattern: string, isGlob: boolean, cwd: string): string[] {
	// bash reads `**` as `*`. A bracket expression becomes `?`, because `globSync` throws on some that have a class.
	const simplifyGlob = (): string => pattern.replace(/\*+/g, "*").replace(/\[(?:\[:\w+:\]|[^\]/]){1,64}\]/g, "?");
	const matches = isGlob ? globSync(simplifyGlob(), { cwd }) : [];
	return [pattern, ...matches].map((path) => resolve(cwd, path)).filter((path) => pathExists(path));
}

/** Returns the real directories of the existing paths in `commands`, which start in `cwd`. */
export async function listCommandDirectories(
	commands: readonly string[],
	cwd: string,
	pathRules: PathRules,
): Promise<CommandDirectories> {
	const operands = commands.length > 0 ? commands.flatMap((await import("../../shell/judge.ts")).listPathOperands) : [];
	let workingDirectories = [cwd];
	const directories = new Set<string>();
	for (const { path, isGlob, isWorkingDirectory } of operands) {
		const paths = workingDirectories.flatMap((base) => expandOperand(pathRules.expandHome(path), isGlob, base));
		const realDirectories = [...new Set(paths)].flatMap((match) => findRealDirectory(match, pathRules));
		for (const directory of realDirectories) directories.add(directory);
		if (!isWorkingDirectory) continue;
		const latestFirst = new Set([cwd, ...realDirectories, ...workingDirectories]);
		workingDirectories = [...latestFirst].slice(0, MAX_WORKING_DIRECTORIES);
	}
	return { directories: [...directories], workingDirectories };
}

/** Returns the real directories of the paths with which the lines of `text` start. Each is tried from all `roots`. */
export function listResultDirectories(text: string, roots: readonly string[], pathRules: PathRules): string[] {
	const backslashNames = new Map<string, string[]>();
	const listBackslashNames = (directory: string): string[] =>
		(listDirectory(directory) ?? []).map(({ name }) => name).filter((name) => name.includes("\\"));
	// The text after the path can contain slashes too, so the path ends at the first name that is no directory.
	const followPath = (directory: string, path: string): string[] => {
		if (!path) return [directory];
		// Pi's `grep` prints a backslash in a name as a slash.
		const names = [path.split("/", 1)[0] ?? "", ...backslashNames.getOrInsertComputed(directory, listBackslashNames)];
		const children = names.filter(
			(name) =>
				[name, name.replaceAll("\\", "/")].some((form) => path.startsWith(`${form}/`)) &&
				isDirectory(join(directory, name)),
		);
		return children.length > 0
			? children.flatMap((name) => followPath(join(directory, name), path.slice(name.length + 1)))
			: [directory];
	};
	const prefixes = new Set(text.replaceAll(sep, "/").match(PATH_PREFIX));
	const directories = roots.flatMap((root) =>
		[...prefixes].flatMap((prefix) => {
			const { root: prefixRoot } = parse(prefix);
			return followPath(resolve(root, prefixRoot), prefix.slice(prefixRoot.length));
		}),
	);
	// A line such as that of `pwd` passes through the ancestors of a root, and shows nothing of them.
	const ancestors = new Set(roots.flatMap((root) => pathRules.listAncestors(root)));
	return [...new Set(directories)]
		.filter((directory) => !ancestors.has(directory))
		.flatMap((directory) => findRealDirectory(directory, pathRules));
}
