import { getFileVersion } from "../engine/filesystem.ts";
import type { MergedLayers } from "../engine/merge.ts";
import { type Diagnostic, getValueAtPath } from "../engine/types.ts";
import {
	type ConfigPaths,
	type DroppedValue,
	dropUndefinedActive,
	findForbiddingList,
	findUntrustedProviders,
	getLimits,
	getRestrictions,
	type Layer,
	type Limits,
	type LoadedLayers,
	type LoadLayersOptions,
	listNamedProviders,
	loadSettingsLayers,
	mergeLayers,
	type NamedProvider,
	promoteDroppedValue,
	type Restrictions,
	type SettingsLayerSpec,
	TRUST_RULES,
	type TrustRule,
	type Value,
} from "./layers/index.ts";
import { type Mode, pickPart, type Selection } from "./schema/selection.ts";
import type { Preset, Settings } from "./schema/settings.ts";

export type { DroppedValue, NamedProvider };

/** The merged settings of one working directory, with the source of each value. */
export interface View extends LoadedLayers {
	settings: Settings;
	/** Lowest first. */
	layers: Layer[];
	diagnostics: Diagnostic[];
	droppedValues: DroppedValue[];
	restrictions: Restrictions;
	limits: Limits;
	/** The providers that a trusted project names, and that the user's saved trust decision does not cover. */
	newProviders: NamedProvider[];
	configPaths: ConfigPaths;
	trustRule: TrustRule;
}

/** Returns the view of `configPaths.cwd`. An error in a file is a diagnostic, never an exception. */
export function loadView(configPaths: ConfigPaths, trustRule: TrustRule, options: LoadLayersOptions = {}): View {
	const loadedLayers = loadSettingsLayers(configPaths, trustRule, options);
	return { ...loadedLayers, ...deriveFromLayers(loadedLayers.merged), configPaths, trustRule };
}

/** Returns the properties of a view that depend only on the layers in `merged`. */
function deriveFromLayers(merged: MergedLayers<SettingsLayerSpec>) {
	dropUndefinedActive(merged);
	const layers = [...merged.layers];
	const restrictions = getRestrictions(merged);
	const trustedByDirectory = new Map(
		layers.flatMap(({ directory, trustedProviders }) =>
			directory && trustedProviders ? [[directory, trustedProviders] as const] : [],
		),
	);
	return {
		settings: merged.get() as Settings,
		merged,
		layers,
		diagnostics: layers.flatMap((layer) => layer.diagnostics),
		droppedValues: layers.flatMap((layer) =>
			(layer.droppedValues ?? []).map((details) => promoteDroppedValue({ ...details, layer }, layers)),
		),
		restrictions,
		limits: getLimits(restrictions),
		newProviders: [...trustedByDirectory].flatMap(([directory, trustedProviders]) =>
			findUntrustedProviders(listNamedProviders(merged, directory), trustedProviders),
		),
	};
}

/**
 * Returns a copy of `view` in which `layers`, lowest first, are merged. It reads no file and mutates no argument.
 * Diagnostics and dropped values come from each layer's own `diagnostics` and `droppedValues`.
 */
export function rebuildView(view: View, layers: readonly Layer[]): View {
	return { ...view, ...deriveFromLayers(mergeLayers(layers)) };
}

/** Returns true if a file that was consulted to load `view` has changed since. It calls `stat` and reads no content. */
export function hasChangedSources({ fileVersions }: View): boolean {
	return fileVersions.entries().some(([file, version]) => getFileVersion(file) !== version);
}

/** Returns the dropped values in `view` that may have set the fail-closed setting `key`, such as `"budget"`. */
export function findDroppedSetting({ droppedValues }: View, key: string): DroppedValue[] {
	return droppedValues.filter(({ affectedKeys }) => affectedKeys.includes(key));
}

export function reloadView({ configPaths, trustRule }: View): View {
	return loadView(configPaths, trustRule);
}

/** Returns the diagnostics of `after` that `before` lacks. Positions are ignored. */
export function findNewDiagnostics(before: View, after: View): Diagnostic[] {
	const getDiagnosticKey = ({ file, key, message }: Diagnostic): string => `${file}\0${key}\0${message}`;
	const known = new Set(before.diagnostics.map(getDiagnosticKey));
	return after.diagnostics.filter((diagnostic) => !known.has(getDiagnosticKey(diagnostic)));
}

export interface PresetChoice {
	selection: Selection;
	fallbackModels?: string[];
	/** The value that names the model. */
	source?: Value;
}

/** Returns the selection of preset `name`, refined for `mode`, with the fallbacks of its model. */
export function resolvePreset({ settings, merged }: View, name: string, mode: Mode): PresetChoice | undefined {
	const preset = getValueAtPath(settings.presets, [name]) as Preset | undefined;
	if (!preset) return undefined;
	const refined = preset[mode] ?? {};
	const [modelGroup, path] = refined.model ? [refined, [name, mode]] : [preset, [name]];
	return {
		selection: {
			...pickPart(modelGroup, "model"),
			...pickPart(preset, "thinkingLevel"),
			...pickPart(refined, "thinkingLevel"),
		},
		fallbackModels: modelGroup.fallbackModels,
		source: merged.getEffectiveValue(["presets", ...path, "model"]),
	};
}

export function hasLimits({ limits }: View): boolean {
	return limits.allowModels.length > 0 || limits.blockModels.length > 0;
}

/** Returns the list that forbids `provider`/`model`, or `undefined`. */
export function findForbiddingLimit({ limits }: View, provider: string, model: string): Value | undefined {
	return findForbiddingList(limits, provider, model);
}

/** Returns the providers that trusting the `.pi` in `directory` would cover. Disabled files are read for this. */
export function listProjectProviders(view: View, directory: string): string[] {
	const isOff = view.layers.some((layer) => layer.directory === directory && layer.state === "off");
	const { merged } = isOff ? loadView(view.configPaths, TRUST_RULES.always) : view;
	return listNamedProviders(merged, directory).map(({ provider }) => provider);
}
