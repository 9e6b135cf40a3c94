import { join } from "node:path";
import { formatCount, quoteValue } from "../../engine/format.ts";
import { getValues } from "../../engine/merge.ts";
import { openFile } from "../../engine/read.ts";
import { getValueAtPath } from "../../engine/types.ts";
import type { ActiveSession } from "../../pi/session/active-session.ts";
import { saveSettings } from "../../pi/session/save.ts";
import { askConfirmation } from "../../pi/ui/consent.ts";
import { ACTIVE, getPreset } from "../../selection/presets.ts";
import { FILES, formatPath, getKeyDirectory, isWritable, type Layer, type Scope } from "../../settings/layers/index.ts";
import { createRemovals, getWrittenValue } from "../../settings/save/edits.ts";
import { isTracked } from "../../settings/save/git-tracking.ts";
import { createTargetStep, type SaveStep } from "../../settings/save/steps.ts";
import {
	getWritableTarget,
	isTarget,
	listLayersUpTo,
	listPresetLayers,
	type Target,
} from "../../settings/save/targets.ts";
import type { View } from "../../settings/view.ts";
import { OVERRIDE } from "./activation-target.ts";
import { getPresetTarget } from "./edit.ts";

const MAX_LISTED_DIRECTORIES = 20;

/** Returns the registry keys of the directories that activate preset `name` and inherit it from `target`. */
function listDependentKeys({ configPaths }: View, name: string, target: Target): string[] {
	const { pathRules, registry, configDirName } = configPaths;
	const isName = (written: unknown): boolean => typeof written === "string" && written.trim().normalize() === name;
	const top = target.directory ?? (target.at?.[0] && getKeyDirectory(target.at[0], pathRules));
	return Object.entries(openFile(registry)?.document?.value ?? {}).flatMap(([key, entry]) => {
		const directory = getKeyDirectory(key, pathRules);
		if (!directory || (top && !pathRules.contains(top, directory))) return [];
		const isTrusted = getValueAtPath(entry, ["trustProject"]) === true;
		const project = isTrusted ? openFile(join(directory, configDirName, FILES.presets))?.document?.value : undefined;
		const hasOwnDefinition =
			directory !== top && [entry, project].some((layer) => getWrittenValue(layer, ["presets", name]));
		return !hasOwnDefinition && [entry, project].some((layer) => isName(getWrittenValue(layer, ACTIVE))) ? key : [];
	});
}

/** Returns the confirmation's lines about dependent directories. `deactivatedLayers` lose `active` with the preset. */
function describeDependents(view: View, name: string, target: Target, deactivatedLayers: Layer[]): string[] {
	const { configPaths } = view;
	const formatKey = (key: string): string => `  ${configPaths.pathRules.abbreviateHome(key)}`;
	const currentKeys = deactivatedLayers.map(({ match, directory }) => match?.key ?? directory);
	const others = listDependentKeys(view, name, target).filter((key) => !currentKeys.includes(key));
	const omittedCount = others.splice(MAX_LISTED_DIRECTORIES).length;
	return [
		...(currentKeys.length > 0 ? ["", "It is turned off for:"] : []),
		...new Set(currentKeys.map((key) => (key ? formatKey(key) : "  every folder with no choice of its own"))),
		...(others.length > 0
			? ["", "These folders use it, and will hold their requests until you choose again there:"]
			: []),
		...others.map(formatKey),
		...(omittedCount > 0 ? [`  … and ${formatCount(omittedCount, "more folder")}`] : []),
	];
}

export async function deletePreset(session: ActiveSession, view: View, name: string, scope?: Scope): Promise<void> {
	const target = getPresetTarget(view, name, scope);
	const visibleLayers = listLayersUpTo(view, target);
	const definingLayers = listPresetLayers(view, name);
	const [top, lowerLayer] = definingLayers.filter((layer) => visibleLayers.includes(layer)).reverse();
	if (!top) return session.notices.warn(`The ${scope} scope has no preset ${quoteValue(name)}.`, "error");
	// `null` shadows a definition in a lower layer or a read-only file.
	const value = isTarget(top, target) && (!lowerLayer || isWritable(lowerLayer)) ? undefined : null;
	const isLast = definingLayers.at(-1) === top && (value === null || !lowerLayer);
	const mayChange = (layer: Layer): boolean => scope === "project" || !isTracked(view, getWritableTarget(view, layer));
	const deactivatedLayers = view.layers.filter(
		(layer) => isLast && isWritable(layer) && getValues(layer.tree, ACTIVE)[0]?.value === name && mayChange(layer),
	);

	const dependentLines =
		value === undefined && lowerLayer ? [] : describeDependents(view, name, target, deactivatedLayers);
	const body = [
		`This changes ${formatPath(view.configPaths, target.file)}. /plan-settings undo takes it back.`,
		...dependentLines,
	];
	if (!(await askConfirmation(session, `Delete preset ${quoteValue(name)}?`, body))) {
		return session.notices.info("Nothing was deleted.");
	}
	const deactivate: SaveStep = (after) =>
		listPresetLayers(after, name).length > 0
			? []
			: deactivatedLayers.map((layer) => ({
					target: getWritableTarget(view, layer),
					changes: createRemovals([ACTIVE, OVERRIDE]),
				}));
	await saveSettings(session, [createTargetStep(target, [{ path: ["presets", name], value }]), deactivate], {
		scope,
		headline: (where) => `${value === null ? "Cleared" : "Deleted"} preset ${quoteValue(name)} in ${where}.`,
		notes({ view: after }) {
			const remaining = getPreset(after, name) && listPresetLayers(after, name).at(-1);
			return remaining ? [`The ${remaining.name} layer has a preset of that name too, which now applies.`] : [];
		},
		event: { type: "presetDeleted", name },
	});
}
