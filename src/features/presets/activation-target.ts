// Chooses the target in which `active` takes effect for this directory without changing a file of the team's.
import { join } from "node:path";
import { getValues } from "../../engine/merge.ts";
import { getValueAtPath } from "../../engine/types.ts";
import { decideSelection } from "../../selection/decide.ts";
import { ACTIVE, getWrittenPresetName } from "../../selection/presets.ts";
import {
	FILES,
	getLayerScope,
	isDirectoryEntry,
	isEnvironment,
	isFallback,
	isOverride,
	isProject,
	isRemoteEntry,
	type Layer,
	SCOPES,
	type Scope,
} from "../../settings/layers/index.ts";
import { createRemovals, getWrittenValue } from "../../settings/save/edits.ts";
import type { SaveStep } from "../../settings/save/steps.ts";
import {
	getDefaultPresetScope,
	getEntryTarget,
	getFallbackTarget,
	getPersonalScope,
	getSaveTarget,
	isEntryScope,
	isLocalPreset,
	isTarget,
	listLayersUpTo,
	type Target,
} from "../../settings/save/targets.ts";
import { MODES } from "../../settings/schema/selection.ts";
import type { View } from "../../settings/view.ts";

export const OVERRIDE = ["overrideProjectPreset"];

/** Returns the highest file that activates a preset, even one that does not exist, unless a higher one sets `null`. */
export function findActivatingLayer({ layers }: View): Layer | undefined {
	const topLayer = layers.findLast((layer) => !isEnvironment(layer) && layer.tree.has("active"));
	return topLayer && getWrittenPresetName(topLayer) ? topLayer : undefined;
}

/** Returns the file layers that set `active` or supply a model candidate, lowest first. */
function listSelectingLayers(view: View): Layer[] {
	const origins = MODES.flatMap((mode) => decideSelection(view, mode).candidates.map(({ origin }) => origin?.layer));
	const isSelecting = (layer: Layer): boolean => origins.includes(layer) || layer.tree.has("active");
	return view.layers.filter((layer) => !isEnvironment(layer) && isSelecting(layer));
}

/** Returns true if the project has a presets file that git does not track and that no other layer outranks. */
function hasPrivateProjectFile(view: View): boolean {
	if (getDefaultPresetScope(view) !== "project" || getPersonalScope(view, "project", ACTIVE) !== "project")
		return false;
	// A project that activates a preset of its own has made a choice, which a save must not overwrite.
	const activatingLayer = findActivatingLayer(view);
	if (isProject(activatingLayer) && isLocalPreset(view, getWrittenPresetName(activatingLayer as Layer) ?? ""))
		return false;
	const visibleLayers = listLayersUpTo(view, getSaveTarget(view, "project", ACTIVE));
	return listSelectingLayers(view).every((layer) => visibleLayers.includes(layer));
}

/** Returns the scope in which `/preset name` is saved if the user names none. */
export function getActivationScope(view: View, name: string): Scope {
	if (hasPrivateProjectFile(view)) return "project";
	const isChosenHere = listSelectingLayers(view).some((layer) => getLayerScope(layer) !== "global");
	return isChosenHere || isLocalPreset(view, name) ? "folder" : "global";
}

/**
 * Returns the target of `active` in `scope`. The registry's `"*"` entry is used only if no global layer outranks it.
 */
function getActivationTarget(view: View, scope: Scope): Target {
	const target = getSaveTarget(view, scope, ACTIVE);
	if (!isTarget(getFallbackTarget(view), target)) return target;
	const isOutranked = listSelectingLayers(view).some(
		(layer) => getLayerScope(layer) === "global" && !isFallback(layer),
	);
	return isOutranked ? { file: join(view.configPaths.agentDir, FILES.presets) } : target;
}

/** Returns true if the project would activate preset `name` once the directory's entry has no `active`. */
function isProjectChoice(view: View, name: string): boolean {
	const isOwn = (layer: Layer): boolean => isTarget(layer, getEntryTarget(view));
	const top = listSelectingLayers(view).findLast((layer) => !isOwn(layer) || layer.tree.has("model"));
	const hasParentOverride = view.layers.some(
		(layer) =>
			(isDirectoryEntry(layer) || isRemoteEntry(layer)) && !isOwn(layer) && getValues(layer.tree, OVERRIDE).length > 0,
	);
	if (!top || !isProject(top) || hasParentOverride) return false;
	return getValues(top.tree, ACTIVE)[0]?.value === name;
}

/**
 * Returns the step that activates preset `name`. For the project's own preset it removes the user's override instead.
 */
export function createActivationStep(name: string, explicitScope?: Scope): SaveStep {
	return (view) => {
		const scope = explicitScope ?? getActivationScope(view, name);
		const target = getActivationTarget(view, scope);
		if (!explicitScope && scope === "folder" && isProjectChoice(view, name)) {
			return [{ target, changes: createRemovals([ACTIVE, OVERRIDE]) }];
		}
		const needsOverride =
			isEntryScope(scope) && listSelectingLayers(view).some((layer) => isProject(layer) || isOverride(layer));
		const overrideChanges = needsOverride ? [{ path: OVERRIDE, value: true }] : [];
		return [{ target, changes: [{ path: ACTIVE, value: name }, ...overrideChanges] }];
	};
}

/** Returns the scope of the user's own `active`, or else the scope in which `null` affects nobody else. */
function getDeactivationScope(view: View): Scope {
	const layer = findActivatingLayer(view);
	if (!layer) return "global";
	if (isProject(layer))
		return getDefaultPresetScope(view) === "project" ? getPersonalScope(view, "project", ACTIVE) : "folder";
	const scope = getLayerScope(layer);
	if (scope === "global") return scope;
	return SCOPES.find((other) => isEntryScope(other) && isTarget(layer, getSaveTarget(view, other, ACTIVE))) ?? "folder";
}

/** Returns true if `active` is written in `layer`. A top-level `plan` or `build` sets it implicitly. */
function hasExplicitActive({ document, at = [] }: Layer): boolean {
	return typeof getWrittenValue(getValueAtPath(document?.value, at), ACTIVE) === "string";
}

/** Returns the step that removes the target's own `active`, or that saves `null` over the `active` of another layer. */
export function createDeactivationStep(explicitScope?: Scope): SaveStep {
	return (view) => {
		const scope = explicitScope ?? getDeactivationScope(view);
		const target = getSaveTarget(view, scope, ACTIVE);
		const visibleLayers = isEntryScope(scope) ? listSelectingLayers(view) : listLayersUpTo(view, target);
		const activatingLayers = visibleLayers.filter(getWrittenPresetName);
		// The project can shadow the directory's entry, and then removing that entry's value would have no effect.
		const isOwnChoice = activatingLayers
			.slice(scope === "folder" ? -1 : 0)
			.some((layer) => isTarget(layer, target) && hasExplicitActive(layer));
		const needsNull = !isOwnChoice && activatingLayers.length > 0;
		const changes = [{ path: ACTIVE, value: needsNull ? null : undefined }];
		if (!isEntryScope(scope)) return [{ target, changes }];
		const needsOverride = needsNull && activatingLayers.some(isProject);
		return [{ target, changes: [...changes, { path: OVERRIDE, value: needsOverride || undefined }] }];
	};
}
