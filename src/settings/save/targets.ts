import { basename, join, sep } from "node:path";
import { getRealPath } from "../../engine/filesystem.ts";
import { getNode, listLeaves } from "../../engine/merge.ts";
import {
	FALLBACK_KEY,
	FILES,
	getLayerScope,
	getProjectFile,
	isProject,
	isWritable,
	type Layer,
	listRemotes,
	PathRules,
	REMOTE_PREFIX,
	type Scope,
} from "../layers/index.ts";
import { isPairKey } from "../schema/key-paths.ts";
import { isMode, LEGACY_PRESET } from "../schema/selection.ts";
import { getPolicy } from "../schema/settings.ts";
import type { View } from "../view.ts";
import { isTracked } from "./git-tracking.ts";

/** The destination of a save: a file, or one entry of the registry. */
export interface Target {
	file: string;
	at?: readonly string[];
	/** For a project file, the parent directory of its `.pi`. */
	directory?: string;
	/** Set if the scope does not exist in the working directory. The transaction refuses a write with this message. */
	unavailableReason?: string;
}

/** Who a save in each scope applies to. Each completes "Save for …". */
export const SCOPE_DESCRIPTIONS: Record<Scope, string> = {
	global: "every folder",
	tree: "this folder and every repository under it",
	remote: "every clone of this repository",
	folder: "this folder",
	project: "everyone who works on this project",
};

export function isTarget(layer: Pick<Layer, "file" | "at">, { file, at }: Target): boolean {
	return layer.file === file && layer.at?.[0] === at?.[0];
}

/** Returns the layers of the registry keys for exactly `directory`, lowest first. Several keys can name it. */
function listDirectoryEntries({ layers }: View, directory: string, isRecursive: boolean): Layer[] {
	return layers.filter(
		({ match, importedBy }) =>
			match?.isOwnCheckout && match.isRecursive === isRecursive && match.directory === directory && !importedBy,
	);
}

/** Returns the key for a new entry of `directory`. Under the home directory it starts with `~`, to work on any machine. */
function createDirectoryKey({ configPaths }: View, directory: string): string {
	// `directory` is a real path, so compare it with the real path of the home directory.
	const paths = new PathRules(process.platform, getRealPath(configPaths.home) ?? configPaths.home);
	const abbreviated = paths.abbreviateHome(directory);
	return abbreviated === directory ? directory : abbreviated.replaceAll(sep, "/");
}

/** Returns the registry entry of `directory`, under its existing key if it has one. */
export function getEntryTarget(view: View, directory: string = view.configPaths.cwd): Target {
	return {
		file: view.configPaths.registry,
		at: listDirectoryEntries(view, directory, false).at(-1)?.at ?? [createDirectoryKey(view, directory)],
	};
}

/** Returns the registry entry `directory/**`, which also applies to the repositories under `directory`. */
export function getTreeTarget(view: View, directory: string = view.configPaths.cwd): Target {
	const at = listDirectoryEntries(view, directory, true).at(-1)?.at ?? [
		`${createDirectoryKey(view, directory).replace(/\/$/, "")}/**`,
	];
	return { file: view.configPaths.registry, at };
}

/** Returns the layers of the registry keys for exactly the remote `name`, lowest first. */
function listRemoteEntries({ layers }: View, name: string): Layer[] {
	return layers.filter(({ remotePattern, importedBy }) => remotePattern === name && !importedBy);
}

/** Returns the registry entry of the repository's `origin`, or else of its first remote. It is never a pattern's entry. */
export function getRemoteTarget(view: View): Target {
	const file = view.configPaths.registry;
	const remotes = listRemotes(view.configPaths);
	const name = remotes?.find((remote) => !remote.includes("*"));
	if (name) return { file, at: listRemoteEntries(view, name).at(-1)?.at ?? [REMOTE_PREFIX + name] };
	const cause = remotes ? "This directory has no git remote on a host." : "git cannot list the remotes here.";
	return { file, at: [REMOTE_PREFIX], unavailableReason: `${cause} Use the folder or the tree scope.` };
}

const ENTRY_TARGETS = { tree: getTreeTarget, remote: getRemoteTarget, folder: getEntryTarget };

/** Returns true if `scope` is one entry of the registry. */
export function isEntryScope(scope: Scope): scope is keyof typeof ENTRY_TARGETS {
	return Object.hasOwn(ENTRY_TARGETS, scope);
}

export function getFallbackTarget({ configPaths }: View): Target {
	return { file: configPaths.registry, at: [FALLBACK_KEY] };
}

export function getProjectPinTarget({ configPaths }: View): Target {
	return { file: getProjectFile(configPaths, configPaths.cwd, FILES.pin), directory: configPaths.cwd };
}

/** Returns the layer of the project's `plan-build-mode.json` that is nearest to the working directory. */
function findProjectPresetsLayer({ layers }: View): Layer | undefined {
	return layers.findLast(
		(layer) =>
			layer.directory && isWritable(layer) && layer.state !== "missing" && basename(layer.file ?? "") === FILES.presets,
	);
}

/** Returns the path that determines the file of `path`: its preset, its model, or `path` itself. */
function getAnchorPath(path: readonly string[]): readonly string[] {
	if (path[0] === "presets") return path.slice(0, 2);
	return isPairKey(path) || getPolicy(path).merge === "beside-model" ? path.with(-1, "model") : path;
}

/** Returns the writable layers that have a valid or invalid value for `keyPath`, lowest first. */
function listLayersWithKey({ layers }: View, keyPath: readonly string[]): Layer[] {
	const path = getAnchorPath(keyPath);
	const key = path.join(".");
	const hasKey = ({ tree, diagnostics }: Layer): boolean =>
		getNode(tree, path) instanceof Map ||
		listLeaves(tree, path).length > 0 ||
		diagnostics.some((diagnostic) => diagnostic.severity === "error" && diagnostic.key === key);
	return layers.filter((layer) => isWritable(layer) && hasKey(layer));
}

/** Returns the highest writable file of `scope` that already sets `path`, else the key's default file. */
export function getSaveTarget(view: View, scope: Scope, path: readonly string[]): Target {
	const { configPaths } = view;
	if (isEntryScope(scope)) return ENTRY_TARGETS[scope](view);
	if (isMode(path[0])) return getSaveTarget(view, scope, ["presets", LEGACY_PRESET]);
	const layerWithKey = listLayersWithKey(view, path).findLast((layer) => getLayerScope(layer) === scope);
	if (layerWithKey) return getWritableTarget(view, layerWithKey);
	const { home } = getPolicy(path.slice(0, 1));
	if (scope === "project") {
		const directory = findProjectPresetsLayer(view)?.directory ?? configPaths.root;
		return home === "pin"
			? getProjectPinTarget(view)
			: { file: getProjectFile(configPaths, directory, FILES.presets), directory };
	}
	return home === "pin" ? getFallbackTarget(view) : { file: join(configPaths.agentDir, FILES[home]) };
}

/** Returns the layers of every key that is a spelling of the registry entry `target`, lowest first. */
export function listEntryLayers(view: View, target: Target): Layer[] {
	const layer = view.layers.find((candidate) => isTarget(candidate, target));
	if (layer?.match) return listDirectoryEntries(view, layer.match.directory, layer.match.isRecursive);
	return layer?.remotePattern ? listRemoteEntries(view, layer.remotePattern) : [];
}

/** Returns every target of `scope` from which a reset must remove `path`, highest first. */
export function listTargetsWithKey(view: View, scope: Scope, path: readonly string[]): Target[] {
	const primaryTarget = getSaveTarget(view, scope, path);
	const layers = isEntryScope(scope)
		? listEntryLayers(view, primaryTarget)
		: listLayersWithKey(view, path).filter(
				(layer) => getLayerScope(layer) === scope && layer.directory === primaryTarget.directory,
			);
	const others = layers.filter((layer) => !isTarget(layer, primaryTarget)).reverse();
	return [primaryTarget, ...others.map((layer) => getWritableTarget(view, layer))];
}

/** Returns `scope`, or "folder" if a save of `path` in `scope` would write a file that git tracks. */
export function getPersonalScope(view: View, scope: Scope, path: readonly string[]): Scope {
	return isTracked(view, getSaveTarget(view, scope, path)) ? "folder" : scope;
}

/** Returns the target of `layer`. For a read-only layer, it returns the nearest higher file that takes presets. */
export function getWritableTarget(view: View, layer: Layer): Target {
	const { file, at, directory, importedBy } = layer;
	if (file && isWritable(layer)) return { file, at, directory };
	if (importedBy) return getWritableTarget(view, importedBy);
	const { configPaths } = view;
	return {
		file: directory ? getProjectFile(configPaths, directory, FILES.presets) : join(configPaths.agentDir, FILES.presets),
		directory,
	};
}

/** Returns the layer of `target` and all lower layers. A registry entry need not exist yet. */
export function listLayersUpTo(view: View, target: Target): Layer[] {
	const { layers, configPaths } = view;
	const targetIndex = layers.findIndex((layer) => isTarget(layer, target));
	if (targetIndex >= 0) return layers.slice(0, targetIndex + 1);
	const isHigherEntry = ({ match }: Layer): boolean => {
		if (!match) return false;
		if (target.at?.[0]?.startsWith(REMOTE_PREFIX))
			return configPaths.pathRules.contains(configPaths.root, match.directory);
		return match.directory === configPaths.cwd && !match.isRecursive && isTarget(getTreeTarget(view), target);
	};
	return layers.slice(
		0,
		layers.findIndex((layer) => isProject(layer) || isHigherEntry(layer)),
	);
}

/** Returns the layers that define the preset `name`, lowest first. */
export function listPresetLayers({ layers }: View, name: string): Layer[] {
	return layers.filter(({ tree }) => getNode(tree, ["presets", name]) instanceof Map);
}

/** Returns true if no global layer defines the existing preset `name`. A global `active` must not name it. */
export function isLocalPreset(view: View, name: string): boolean {
	const presetLayers = listPresetLayers(view, name);
	return presetLayers.length > 0 && presetLayers.every((layer) => getLayerScope(layer) !== "global");
}

/** Returns the default scope of a new preset: "project" if it has an untracked presets file, else "global". */
export function getDefaultPresetScope(view: View): Scope {
	const layer = findProjectPresetsLayer(view);
	return layer?.state === "loaded" && !isTracked(view, getWritableTarget(view, layer)) ? "project" : "global";
}
