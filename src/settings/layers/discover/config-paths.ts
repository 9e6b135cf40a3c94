import { isAbsolute, join, relative, resolve } from "node:path";
import { getRealPath, listDirectory } from "../../../engine/filesystem.ts";
import { openFile } from "../../../engine/read.ts";
import { PathRules } from "./path-rules.ts";
import { getKeyDirectory } from "./registry.ts";
import { type Checkout, findCheckout, isRepositoryRoot, REPOSITORY_MARKERS } from "./repository.ts";

export interface ConfigPathOptions {
	/** The working directory. Default: the process's. */
	cwd?: string;
	/** Pi's agent directory. Default: `$PI_CODING_AGENT_DIR`, else `~/.pi/agent`. */
	agentDir?: string;
	/** Default: the user's home directory. */
	home?: string;
	/** The user layer. Default: `config.json` in the user's configuration directory for pi-layers. */
	userFile?: string;
	/** The machine's policy. Default: `policy.json` in the system's directory for pi-layers, such as `/etc/pi-layers`. */
	policyFile?: string;
	/** Pi's `CONFIG_DIR_NAME`. Default: `.pi`. */
	configDirName?: string;
	/** Default: `process.env`. */
	env?: Record<string, string | undefined>;
}

export interface ConfigPaths extends Required<ConfigPathOptions>, Checkout {
	registry: string;
	pathRules: PathRules;
}

export const REGISTRY_NAME = "per-folder-models.json";

/** These are constants, because a user could move `%ProgramData%` with an environment variable. */
const POLICY_FILES: Partial<Record<NodeJS.Platform, string>> = {
	darwin: "/Library/Application Support/pi-layers/policy.json",
	win32: "C:\\ProgramData\\pi-layers\\policy.json",
};

/** Returns `options` with every default filled in, and the checkout around `options.cwd`. */
export function resolveConfigPaths(options: ConfigPathOptions): ConfigPaths {
	const { configDirName = ".pi", env = process.env } = options;
	const home =
		options.home ??
		(env[process.platform === "win32" ? "USERPROFILE" : "HOME"] || process.getBuiltinModule("node:os").homedir());
	const pathRules = new PathRules(process.platform, home);
	const absoluteCwd = resolve(options.cwd ?? ".");
	const cwd = getRealPath(absoluteCwd) ?? absoluteCwd;
	const agentDir = resolve(
		pathRules.expandHome(options.agentDir || env.PI_CODING_AGENT_DIR || join(home, configDirName, "agent")),
	);
	const registry = join(agentDir, REGISTRY_NAME);
	return {
		...findCheckout(cwd, {
			home: getRealPath(home) ?? home,
			env,
			listAncestors: (directory) => pathRules.listAncestors(directory),
			listKnownDirectories: () =>
				Object.keys(openFile(registry)?.document?.value ?? {}).flatMap((key) => getKeyDirectory(key, pathRules) ?? []),
		}),
		cwd,
		home,
		configDirName,
		env,
		agentDir,
		userFile: options.userFile ?? join(getSystemDirectory("config", home, env), "config.json"),
		policyFile: resolve(options.policyFile ?? POLICY_FILES[process.platform] ?? "/etc/pi-layers/policy.json"),
		registry,
		pathRules,
	};
}

/** Returns true if `git init` or a clone has put a repository around `cwd` since `resolveConfigPaths` ran. */
export function hasNewRepository({ cwd, home, repositories, pathRules }: ConfigPaths): boolean {
	const isUnknown = (directory: string): boolean => !repositories.some(({ root }) => root === directory);
	return pathRules
		.listAncestors(cwd)
		.slice(1)
		.some((directory) => isUnknown(directory) && isRepositoryRoot(directory) && directory !== getRealPath(home));
}

/** In a registered worktree, returns the counterpart of `directory` in the main checkout, whose trust it inherits. */
export function mapToMainCheckout(
	{ directories, mainDirectories, isRegisteredWorktree }: ConfigPaths,
	directory: string,
): string | undefined {
	return isRegisteredWorktree ? mainDirectories[directories.indexOf(directory)] : undefined;
}

/** Returns `file` for display: relative if it is inside the project, else abbreviated with `~`. */
export function formatPath({ cwd, root, home, pathRules }: ConfigPaths, file: string): string {
	const isInProject = pathRules.contains(root, file) && !pathRules.contains(root, home);
	return (isInProject && relative(cwd, file)) || pathRules.abbreviateHome(file);
}

// These are the directories of the env-paths package. It reads only the process's own home and environment, and accepts
// relative paths, so it cannot serve the `home` and `env` options.

type Environment = Record<string, string | undefined>;

type DirectoryRule = [variable: string | undefined, defaultInHome: string, subdirectory: string];

const DIRECTORY_RULES: Record<"darwin" | "win32" | "other", Record<"config" | "state", DirectoryRule>> = {
	darwin: {
		config: [undefined, "Library/Preferences", "pi-layers"],
		state: [undefined, "Library/Logs", "pi-layers"],
	},
	win32: {
		config: ["APPDATA", "AppData/Roaming", "pi-layers/Config"],
		state: ["LOCALAPPDATA", "AppData/Local", "pi-layers/Log"],
	},
	other: {
		config: ["XDG_CONFIG_HOME", ".config", "pi-layers"],
		state: ["XDG_STATE_HOME", ".local/state", "pi-layers"],
	},
};

/** Returns the user's pi-layers directory for `purpose`. A relative path in `env` is ignored, as XDG specifies. */
export function getSystemDirectory(purpose: "config" | "state", home: string, env: Environment): string {
	const { platform } = process;
	const [variable, defaultInHome, subdirectory] =
		DIRECTORY_RULES[platform === "darwin" || platform === "win32" ? platform : "other"][purpose];
	const baseDirectory = variable && env[variable];
	return join(baseDirectory && isAbsolute(baseDirectory) ? baseDirectory : join(home, defaultInHome), subdirectory);
}

/**
 * Yields every directory of the project, breadth first, and whether it has a `.pi`. It skips symbolic links,
 * `node_modules` and nested repositories.
 */
export function* walkProjectDirectories({
	root,
	configDirName,
}: ConfigPaths): Generator<{ directory: string; hasConfig: boolean }> {
	const skippedNames = [...REPOSITORY_MARKERS, "node_modules", configDirName];
	const queue = [root];
	for (const directory of queue) {
		const entries = listDirectory(directory) ?? [];
		if (directory !== root && entries.some(({ name }) => REPOSITORY_MARKERS.includes(name))) continue;
		yield { directory, hasConfig: entries.some(({ name }) => name === configDirName) };
		for (const entry of entries) {
			if (entry.isDirectory() && !skippedNames.includes(entry.name)) queue.push(join(directory, entry.name));
		}
	}
}
