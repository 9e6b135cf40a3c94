// Finds the remotes of the repositories around a directory, and of the local repositories that they were cloned from.
import { basename, dirname, join, relative, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { getFileVersion, getRealPath, pathExists } from "../../../engine/filesystem.ts";
import type { ConfigPaths } from "./config-paths.ts";
import { normalizeRemoteUrl } from "./remote-keys.ts";
import { type Checkout, findCheckout, getCommonDirectory, type Repository, readGitConfigValues } from "./repository.ts";
import { expandSshAliases } from "./ssh-aliases.ts";

const GIT_TIMEOUT_MS = 5000;

export interface Remotes {
	/** The names of the remotes of the repository and its superprojects, `origin` first if git was run. */
	ownNames: string[];
	/** The names of the remotes of other enclosing repositories and of `sources`. Only their restrictions apply. */
	inheritedNames: string[];
	/** For each remote that is a local path, the checkout around the counterpart of the working directory. */
	sources: Checkout[];
	/** Why git did not answer. The other properties then come from the repositories' `config` files alone. */
	error?: string;
	/** The version of each file that the result depends on. */
	fileVersions: Map<string, string>;
}

type GitResult = { urls: string[]; error?: string };

/** By git directory: git's latest answer, and the versions of the config files at that time. */
const gitResults = new Map<string, GitResult & { configVersion: string }>();

const getSshConfigFile = (home: string): string => join(home, ".ssh", "config");

/** Returns the URLs that `git remote -v` prints, which applies `insteadOf` and includes. */
function runGitRemote(gitDirectory: string, { env, home }: ConfigPaths): GitResult {
	const { status, stdout, stderr, error } = process
		.getBuiltinModule("node:child_process")
		.spawnSync("git", [`--git-dir=${gitDirectory}`, "remote", "-v"], {
			// Windows searches the working directory for the program, so that must not be the project.
			cwd: dirname(process.execPath),
			env: { PATH: process.env.PATH, ...env, HOME: home, GIT_COMMON_DIR: undefined, GIT_WORK_TREE: undefined },
			encoding: "utf8",
			timeout: GIT_TIMEOUT_MS,
			killSignal: "SIGKILL",
			windowsHide: true,
		});
	if (status !== 0) {
		const code = (error as NodeJS.ErrnoException | undefined)?.code;
		const causes: Record<string, string> = {
			ENOENT: "git is not on the PATH",
			ETIMEDOUT: `no answer in ${GIT_TIMEOUT_MS} ms`,
		};
		return {
			urls: [],
			error: causes[code ?? ""] ?? code ?? (stderr.trim().split("\n", 1)[0] || `exit status ${status}`),
		};
	}
	const lines = [...stdout.matchAll(/^(.+?)\t(.+) \((?:fetch|push)\)/gm)];
	const sortedLines = lines.sort((a, b) => Number(b[1] === "origin") - Number(a[1] === "origin"));
	const urls = sortedLines.map(([, , url = ""]) => url);
	return { urls: expandSshAliases(urls, getSshConfigFile(home), env.PATH) };
}

/** Returns the remote URLs of `gitDirectory`, and records the files that they depend on in `fileVersions`. */
function listUrls(
	gitDirectory: string,
	configPaths: ConfigPaths,
	runsGit: boolean,
	fileVersions: Map<string, string>,
): GitResult {
	const { env, home } = configPaths;
	const configFile = join(getCommonDirectory(gitDirectory), "config");
	const recordVersion = (file: string): string => {
		if (!fileVersions.has(file)) fileVersions.set(file, getFileVersion(file));
		return `${file} ${fileVersions.get(file)}`;
	};
	recordVersion(configFile);
	if (!pathExists(configFile) && pathExists(join(gitDirectory, "HEAD"))) return { urls: [] };
	// The URL before `insteadOf` counts too, so that a mirror does not hide the host that it stands for.
	const configuredUrls = readGitConfigValues(configFile, "url|pushurl");
	if (!runsGit && !gitResults.has(gitDirectory)) return { urls: configuredUrls };

	const configFiles = [
		configFile,
		join(gitDirectory, "config.worktree"),
		env.GIT_CONFIG_GLOBAL || join(home, ".gitconfig"),
		join(env.XDG_CONFIG_HOME || join(home, ".config"), "git", "config"),
	];
	const includedFiles = configFiles.flatMap((file) =>
		readGitConfigValues(file, "path").map((path) => resolve(dirname(file), configPaths.pathRules.expandHome(path))),
	);
	const configVersion = [
		env.PATH,
		...[...configFiles, ...includedFiles, getSshConfigFile(home)].map(recordVersion),
	].join("\0");
	const cached = gitResults.get(gitDirectory);
	const isCurrent = cached?.configVersion === configVersion;
	const result = isCurrent ? cached : runsGit ? runGitRemote(gitDirectory, configPaths) : { urls: [] };
	if (runsGit && !result.error) gitResults.set(gitDirectory, { ...result, configVersion });
	return { ...result, urls: [...result.urls, ...configuredUrls] };
}

/** Returns the directory that the local `url` of `repository` names. It may no longer exist. */
function resolveLocalUrl(url: string, { root, gitDirectory }: Repository, { pathRules }: ConfigPaths): string {
	const fileUrl = /^file:\/\//i.test(url)
		? URL.parse(url.replace(/%(?![\da-f]{2})|%2f/gi, encodeURIComponent))
		: undefined;
	const localPath = fileUrl ? fileURLToPath(`file://${fileUrl.pathname}`) : pathRules.expandHome(url);
	const commonDirectory = getCommonDirectory(gitDirectory);
	const path = resolve(basename(commonDirectory) === ".git" ? dirname(commonDirectory) : root, localPath);
	const directory = basename(path) === ".git" ? dirname(path) : path;
	return getRealPath(directory) ?? getRealPath(`${directory}.git`) ?? directory;
}

/** Returns the remotes that apply in `configPaths.cwd`. With `runsGit` false, it starts no process. */
export function findRemotes(configPaths: ConfigPaths, runsGit: boolean): Remotes {
	const { cwd, root, home, pathRules, plainKeyDirectories } = configPaths;
	const remotes: Remotes = { ownNames: [], inheritedNames: [], sources: [], fileVersions: new Map() };
	const visitedDirectories = new Set([root]);
	const queue = [...configPaths.repositories];
	for (const [index, repository] of queue.entries()) {
		const { urls, error } = listUrls(repository.gitDirectory, configPaths, runsGit, remotes.fileVersions);
		remotes.error ??= error;
		const isOwn = index < configPaths.repositories.length && plainKeyDirectories.includes(repository.root);
		for (const url of new Set(urls)) {
			const name = normalizeRemoteUrl(url);
			if (name) {
				const names = isOwn ? remotes.ownNames : remotes.inheritedNames;
				if (!names.includes(name)) names.push(name);
				continue;
			}
			const directory = resolveLocalUrl(url, repository, configPaths);
			if (visitedDirectories.has(directory)) continue;
			visitedDirectories.add(directory);
			const source = findCheckout(join(directory, relative(root, cwd)), {
				home: getRealPath(home) ?? home,
				listAncestors: (path) => pathRules.listAncestors(path),
			});
			remotes.sources.push(source);
			const isBare = pathExists(join(directory, "HEAD")) && pathExists(join(directory, "config"));
			queue.push(...(isBare ? [{ root: directory, gitDirectory: directory }] : []), ...source.repositories);
		}
	}
	return remotes;
}

/** Returns the names of the repository's own remotes, `origin` first, or `undefined` if git cannot answer. */
export function listRemotes(configPaths: ConfigPaths): string[] | undefined {
	const { ownNames, error } = findRemotes(configPaths, true);
	return error ? undefined : ownNames;
}
