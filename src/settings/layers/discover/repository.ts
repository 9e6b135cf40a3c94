// Locates the repositories around a directory from the files of git and jj. No program is run.
import { basename, dirname, join, relative, resolve } from "node:path";
import { getRealPath, listDirectory, pathExists } from "../../../engine/filesystem.ts";
import { readText } from "../../../engine/read.ts";

export interface Repository {
	root: string;
	/** The directory that git takes as `--git-dir`. It may not exist. */
	gitDirectory: string;
}

export interface Checkout {
	/** The root of the innermost repository, or the working directory if there is none. */
	root: string;
	/** The directories from `root` down to the working directory. */
	directories: string[];
	/** In a linked worktree or a jj workspace, the same directories in the main checkout. */
	mainDirectories: string[];
	/** True if the main checkout lists this worktree. Any directory can claim to be one, so trust requires this. */
	isRegisteredWorktree: boolean;
	/** The directories whose non-recursive registry key applies in full. */
	plainKeyDirectories: string[];
	/** Every repository that contains the working directory or its main checkout, innermost first. */
	repositories: Repository[];
}

export interface CheckoutOptions {
	/** The real path of the home directory. */
	home: string;
	/** `GIT_DIR` and `GIT_WORK_TREE` are read from it. */
	env?: Record<string, string | undefined>;
	listAncestors(directory: string): string[];
	/** Returns directories near which to search for a main checkout that its git directory does not name. */
	listKnownDirectories?(): string[];
}

const readTrimmed = (...path: string[]): string => readText(join(...path))?.text?.trim() ?? "";

/** The names that make a directory the root of a repository. */
export const REPOSITORY_MARKERS: readonly string[] = [".git", ".jj"];

export function isRepositoryRoot(directory: string): boolean {
	return REPOSITORY_MARKERS.some((name) => pathExists(join(directory, name)));
}

/** Returns jj's repository directory for the workspace `root`. In a secondary workspace, `.jj/repo` is a pointer file. */
const getJjDirectory = (root: string): string => resolve(root, ".jj", readTrimmed(root, ".jj", "repo") || "repo");

function getGitDirectory(root: string): string {
	const dotGit = join(root, ".git");
	if (pathExists(join(dotGit, "HEAD"))) return dotGit;
	if (pathExists(dotGit)) return resolve(root, /^gitdir: *(.+)/.exec(readTrimmed(dotGit))?.[1] ?? dotGit);
	const store = join(getJjDirectory(root), "store");
	return resolve(store, readTrimmed(store, "git_target") || "git");
}

/** Returns the directory that has the `config` of `gitDirectory`. All worktrees of a repository share it. */
export function getCommonDirectory(gitDirectory: string): string {
	return resolve(gitDirectory, readTrimmed(gitDirectory, "commondir"));
}

/** Returns each value of a variable that matches `namePattern` in `file`, in any section of git's config format. */
export function readGitConfigValues(file: string, namePattern: string): string[] {
	const variable = new RegExp(
		`^[ \\t]*(?:\\[.*\\][ \\t]*)?(?:${namePattern})[ \\t]*=((?:"(?:\\\\.|[^"\\\\\\n])*"|\\\\.|[^"\\\\;#\\n])*)`,
		"gim",
	);
	return Array.from(readTrimmed(file).matchAll(variable), ([, value = ""]) => value.trim().replace(/\\(.)|"/g, "$1"));
}

function readWorkTree(gitDirectory: string): string | undefined {
	const workTree = readGitConfigValues(join(gitDirectory, "config"), "worktree").at(-1);
	return workTree && getRealPath(resolve(gitDirectory, workTree));
}

function isSubmodule({ root, gitDirectory }: Repository, outer: Repository): boolean {
	if (gitDirectory !== join(root, ".git") && /[/\\]modules[/\\]/.test(relative(outer.root, gitDirectory))) return true;
	// A submodule that was added from an existing clone keeps its own `.git` directory.
	return readGitConfigValues(join(outer.root, ".gitmodules"), "path").some(
		(path) => resolve(outer.root, path) === root,
	);
}

/** Returns the checkout whose `.git` file points to `commonDirectory`: a submodule, or one with `--separate-git-dir`. */
function findDetachedCheckout(
	commonDirectory: string,
	worktreeRoot: string,
	options: CheckoutOptions,
): string | undefined {
	const isOwner = (directory: string): boolean =>
		pathExists(join(directory, ".git")) && getRealPath(getGitDirectory(directory)) === commonDirectory;
	const workTree = readWorkTree(commonDirectory);
	if (workTree && isOwner(workTree)) return workTree;
	if (readGitConfigValues(join(commonDirectory, "config"), "bare").at(-1) !== "false") return undefined;
	// With `--separate-git-dir`, git records no path to the main checkout.
	const owner = [dirname(worktreeRoot), dirname(commonDirectory), ...(options.listKnownDirectories?.() ?? [])]
		.values()
		.flatMap((directory) => [
			...options.listAncestors(directory),
			...(listDirectory(directory) ?? []).map(({ name }) => join(directory, name)),
		])
		.find(isOwner);
	return owner && getRealPath(owner);
}

interface MainCheckout {
	/** For a bare repository, its git directory. */
	directory: string;
	isBare: boolean;
	listsWorktree: boolean;
}

/** Returns the main checkout of `repository`, or `undefined` if it is not a linked worktree or a secondary workspace. */
function findMainCheckout({ root, gitDirectory }: Repository, options: CheckoutOptions): MainCheckout | undefined {
	if (gitDirectory === join(root, ".git")) return undefined;
	const commonDirectory = getRealPath(getCommonDirectory(gitDirectory));
	if (!commonDirectory || commonDirectory === getRealPath(gitDirectory)) {
		const directory = getRealPath(dirname(dirname(getJjDirectory(root))));
		return directory && directory !== root ? { directory, isBare: false, listsWorktree: false } : undefined;
	}
	const listsWorktree =
		getRealPath(dirname(gitDirectory)) === join(commonDirectory, "worktrees") &&
		getRealPath(dirname(resolve(gitDirectory, readTrimmed(gitDirectory, "gitdir")))) === root;
	const directory = [".git", ".bare"].includes(basename(commonDirectory))
		? dirname(commonDirectory)
		: findDetachedCheckout(commonDirectory, root, options);
	return { directory: directory ?? commonDirectory, isBare: !directory, listsWorktree };
}

/** Returns the repository that `GIT_DIR` selects. With no work tree, it belongs to `defaultRoot`. */
function getEnvironmentRepository({ env }: CheckoutOptions, cwd: string, defaultRoot: string): Repository[] {
	if (!env?.GIT_DIR) return [];
	const gitDirectory = resolve(cwd, env.GIT_DIR);
	const root = env.GIT_WORK_TREE
		? getRealPath(resolve(cwd, env.GIT_WORK_TREE))
		: (readWorkTree(gitDirectory) ?? defaultRoot);
	return root && pathExists(gitDirectory) ? [{ root, gitDirectory }] : [];
}

/** Returns the checkout around `cwd`, a real path. With `followsWorktree` false, no main checkout is looked up. */
export function findCheckout(cwd: string, options: CheckoutOptions, followsWorktree = true): Checkout {
	const ancestors = options.listAncestors(cwd);
	// The home directory and the file system's root contain everything, so neither counts as a project.
	const projectAncestors = ancestors.slice(1).filter((directory) => directory !== options.home);
	const listDownFrom = (top: string): string[] => ancestors.slice(ancestors.indexOf(top));
	const roots = projectAncestors.filter(isRepositoryRoot);
	const repositories = [
		...roots.map((root) => ({ root, gitDirectory: getGitDirectory(root) })),
		...getEnvironmentRepository(options, cwd, roots.at(-1) ?? cwd).filter(({ root }) =>
			projectAncestors.includes(root),
		),
	].sort((a, b) => b.root.length - a.root.length);
	const [innermost, ...outerRepositories] = repositories;
	if (!innermost) {
		const plainKeyDirectories = [...new Set([...projectAncestors, cwd])];
		return {
			root: cwd,
			directories: [cwd],
			mainDirectories: [],
			isRegisteredWorktree: false,
			plainKeyDirectories,
			repositories,
		};
	}

	let superproject = innermost;
	for (const outer of outerRepositories) {
		if (!isSubmodule(superproject, outer)) break;
		superproject = outer;
	}
	const main = followsWorktree ? findMainCheckout(superproject, options) : undefined;
	const mapToMain = (directories: string[]): string[] =>
		main ? directories.map((directory) => join(main.directory, relative(superproject.root, directory))) : [];
	const aroundMain = main && !main.isBare ? findCheckout(main.directory, { ...options, env: {} }, false) : undefined;
	// A bare repository is often kept in one directory with its worktrees.
	const bareParents = main?.isBare ? projectAncestors.filter((directory) => directory === dirname(main.directory)) : [];
	const superprojectDirectories = listDownFrom(superproject.root);
	return {
		root: innermost.root,
		directories: listDownFrom(innermost.root),
		mainDirectories: mapToMain(listDownFrom(innermost.root)),
		isRegisteredWorktree: main?.listsWorktree ?? false,
		plainKeyDirectories: [
			...bareParents,
			...(aroundMain?.repositories.length ? aroundMain.plainKeyDirectories.slice(0, -1) : []),
			...mapToMain(superprojectDirectories),
			...superprojectDirectories,
		],
		repositories: [...repositories, ...(aroundMain?.repositories.filter(({ root }) => root !== main?.directory) ?? [])],
	};
}
