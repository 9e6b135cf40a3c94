import { basename, join } from "node:path";
import { getRealPath } from "../../../engine/filesystem.ts";
import type { ConfigPaths } from "./config-paths.ts";
import type { LayerKind } from "./layer-kinds.ts";
import type { SettingsLayerSpec } from "./layer-spec.ts";
import { FALLBACK_KEY } from "./registry.ts";
import { createEntrySpec, createRegistrySpecs } from "./registry-layers.ts";
import type { Remotes } from "./remotes.ts";
import { type Checkout, isRepositoryRoot } from "./repository.ts";

export const FILES = {
	legacy: "plan-mode.json",
	example: "presets.json",
	presets: "plan-build-mode.json",
	menu: "pi-plan-build.json",
	pin: "set-model.json",
} as const;

/** Lowest first. */
const GLOBAL_FILES = [FILES.legacy, FILES.example, FILES.presets, FILES.menu];
export const PROJECT_FILES = [FILES.legacy, FILES.example, FILES.presets, FILES.pin];

export const PROMPT_VARIABLES = { plan: "PI_PLAN_MODE_PROMPT", build: "PI_BUILD_MODE_PROMPT" } as const;
export const PRESET_VARIABLE = "PI_PRESET";

export function createFileSpec(kind: LayerKind, file: string): SettingsLayerSpec {
	const name = basename(file);
	if (name === FILES.legacy) return { name: `${kind}, legacy`, kind, file, format: "legacy" };
	return { name: kind, kind, file, format: name === FILES.example ? "presets" : undefined };
}

export function getProjectFile({ configDirName }: ConfigPaths, directory: string, name: string): string {
	return join(directory, configDirName, name);
}

/** Returns the project files of `checkout`. Those of a checkout other than `configPaths` contribute only restrictions. */
function createProjectSpecs(configPaths: ConfigPaths, checkout: Checkout): SettingsLayerSpec[] {
	return checkout.directories.flatMap((directory, index) =>
		PROJECT_FILES.map((name) => ({
			...createFileSpec("project", getProjectFile(configPaths, directory, name)),
			coveredDirectories: [directory, ...checkout.mainDirectories.slice(index, index + 1)],
			...(checkout === configPaths ? { directory } : { sourceRoot: checkout.root, isRestrictionsOnly: true }),
		})),
	);
}

/** Returns the directories outside the project whose `.pi` restricts it: those above it, and its main checkout's. */
export function listOuterDirectories({ root, home, mainDirectories, pathRules }: ConfigPaths): string[] {
	const ancestors = [root, ...mainDirectories.slice(-1)].flatMap((path) => pathRules.listAncestors(path).slice(1));
	// The `.pi` in the home directory is Pi's own.
	const excludedDirectories = [root, getRealPath(home)];
	return [...new Set(ancestors)].filter((directory) => !excludedDirectories.includes(directory));
}

/** Returns a restrictions-only spec for each project file in `directory`, one of `listOuterDirectories`. */
function createOuterSpecs(configPaths: ConfigPaths, directory: string): SettingsLayerSpec[] {
	const { root, directories, mainDirectories, pathRules } = configPaths;
	const outerRoot = pathRules.listAncestors(directory).slice(1).findLast(isRepositoryRoot);
	const counterpart = directories[mainDirectories.indexOf(directory)];
	return PROJECT_FILES.map((name) => ({
		...createFileSpec("project", getProjectFile(configPaths, directory, name)),
		coveredDirectories: pathRules.contains(directory, root) ? [directory] : [directory, counterpart ?? root],
		sourceRoot: outerRoot ?? directory,
		isRestrictionsOnly: true,
	}));
}

function createEnvironmentSpec({ env }: ConfigPaths): SettingsLayerSpec {
	const [plan, build, active] = [env[PROMPT_VARIABLES.plan], env[PROMPT_VARIABLES.build], env[PRESET_VARIABLE]];
	const prompts = plan || build ? { plan, build } : undefined;
	return { name: "environment", kind: "environment", data: prompts || active ? { prompts, active } : undefined };
}

/** Returns the layers to read above the defaults, lowest first. The override layer starts empty. */
export function createLayerTable(
	configPaths: ConfigPaths,
	registryKeys: readonly string[],
	remotes: Remotes,
	outerDirectories: readonly string[],
): SettingsLayerSpec[] {
	const { agentDir, registry, policyFile, userFile, root } = configPaths;
	return [
		{ name: "policy", kind: "policy", file: policyFile },
		createEntrySpec(registry, FALLBACK_KEY),
		{ name: "user", kind: "user", file: userFile },
		...GLOBAL_FILES.map((name) => createFileSpec("global", join(agentDir, name))),
		...createRegistrySpecs(configPaths, registryKeys, remotes),
		...remotes.sources
			.filter((source) => source.root !== root)
			.flatMap((source) => createProjectSpecs(configPaths, source)),
		...outerDirectories.flatMap((directory) => createOuterSpecs(configPaths, directory)),
		...createProjectSpecs(configPaths, configPaths),
		{ name: "folder override", kind: "override" },
		createEnvironmentSpec(configPaths),
	];
}
