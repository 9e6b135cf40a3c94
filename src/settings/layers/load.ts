import { join } from "node:path";
import { entryExists } from "../../engine/filesystem.ts";
import type { MergedLayers } from "../../engine/merge.ts";
import { LayerStack, type StackOptions } from "../../engine/stack.ts";
import type { LayerState, ParsedFile } from "../../engine/types.ts";
import type { ByMode } from "../schema/selection.ts";
import { entrySchema } from "../schema/settings.ts";
import type { ConfigPaths } from "./discover/config-paths.ts";
import { isSupportedFile } from "./discover/foreign-files.ts";
import { isFallback, isPolicy, isProject } from "./discover/layer-kinds.ts";
import type { Layer, SettingsLayerSpec } from "./discover/layer-spec.ts";
import { createLayerTable, listOuterDirectories } from "./discover/layer-table.ts";
import { checkRegistryKeys } from "./discover/registry-keys.ts";
import { parseRemoteKey } from "./discover/remote-keys.ts";
import { findRemotes } from "./discover/remotes.ts";
import { checkActive, checkSharedKeys, readReminders } from "./normalize/cross-checks.ts";
import { isPresetsOnlyLayer } from "./normalize/legacy-forms.ts";
import { MERGE_RULES, mergeLayers } from "./normalize/merge-rules.ts";
import { normalizeLayer } from "./normalize/normalize-layer.ts";
import { promoteOverrides } from "./normalize/overrides.ts";
import { resolveLayerPath } from "./normalize/policies.ts";
import { reportConflictingEntries } from "./restrict/conflicting-entries.ts";
import { recordDroppedValues } from "./restrict/dropped-values.ts";
import { describeExcludedPin, dropUnresolvedRemote, keepOnlyRestrictions } from "./restrict/restrictions-only.ts";
import { checkLimitProviders } from "./restrict/unknown-providers.ts";
import { createTrustLookup, type TrustLookup } from "./trust/decisions.ts";
import { getPiTrustFile } from "./trust/pi-decisions.ts";
import type { TrustRule } from "./trust/rules.ts";

type Stack = LayerStack<SettingsLayerSpec>;

export interface LoadLayersOptions extends Pick<StackOptions<SettingsLayerSpec>, "lint" | "draft"> {
	/** Returns more layers to validate, above all others. */
	extra?: (stack: Stack) => SettingsLayerSpec[];
}

export interface LoadedLayers extends TrustLookup {
	merged: MergedLayers<SettingsLayerSpec>;
	/** Messages about valid settings whose effect may be unexpected. */
	notices: string[];
	/** The text of each reminder that a layer replaces. */
	reminders: ByMode<string>;
	/** The version of each file that the load consulted, by path. */
	fileVersions: ReadonlyMap<string, string>;
}

/** Loads and merges the layers of `configPaths.cwd`. `trustRule` decides which project files are enabled. */
export function loadSettingsLayers(
	configPaths: ConfigPaths,
	trustRule: TrustRule,
	options: LoadLayersOptions,
): LoadedLayers {
	const trustLookup = createTrustLookup(() => stack.layers, configPaths, trustRule);
	const stack: Stack = createStack(configPaths, trustLookup, options);

	// Each stage updates `layers` in place, and depends on the stages above it.
	const layers = readLayers(stack, discoverLayers(stack, configPaths), configPaths, options);
	normalizeLayers(layers, stack, configPaths);
	restrictLayers(layers, stack, configPaths);
	promoteOverrides(layers);
	const merged = mergeLayers(layers);
	crossCheckLayers(merged, stack, configPaths);

	return {
		...trustLookup,
		merged,
		notices: describeExcludedPin(layers, configPaths),
		reminders: readReminders(merged, stack, configPaths),
		fileVersions: stack.fileVersions,
	};
}

/** Returns the specs of the layers that apply. git runs only if the registry has a remote key. */
function discoverLayers(stack: Stack, configPaths: ConfigPaths): SettingsLayerSpec[] {
	const registryKeys = Object.keys(stack.open(configPaths.registry)?.document?.value ?? {});
	const remotes = findRemotes(configPaths, registryKeys.some(parseRemoteKey));
	for (const [file, version] of remotes.fileVersions) stack.fileVersions.set(file, version);
	const outerDirectories = listOuterDirectories(configPaths).filter((directory) => {
		const configDirectory = join(directory, configPaths.configDirName);
		stack.recordVersion(configDirectory);
		return entryExists(configDirectory);
	});
	// Few machines have a policy and few clones have a local source, so these are listed only if their file exists.
	return createLayerTable(configPaths, registryKeys, remotes, outerDirectories).filter(
		(spec) => !(isPolicy(spec) || spec.sourceRoot) || stack.open(spec.file as string),
	);
}

/** Reads and validates the defaults, `specs` and their imports. Returns them lowest first. */
function readLayers(
	stack: Stack,
	specs: SettingsLayerSpec[],
	configPaths: ConfigPaths,
	{ extra }: LoadLayersOptions,
): Layer[] {
	stack.addDefaults({ name: "defaults", kind: "defaults" }, entrySchema);
	if (specs.some((spec) => isProject(spec) && stack.open(spec.file as string)))
		stack.recordVersion(getPiTrustFile(configPaths));
	for (const spec of [...specs, ...(extra?.(stack) ?? [])]) stack.add(spec);
	return stack.layers;
}

/** Rewrites legacy forms and shorthands, and drops each value that its layer may not set. */
function normalizeLayers(layers: Layer[], stack: Stack, configPaths: ConfigPaths): void {
	for (const layer of layers) {
		if (layer.state === "loaded" && layer !== layers[0]) normalizeLayer(layer, stack, configPaths);
	}
	checkRegistryKeys(layers.find((layer) => isFallback(layer) && !layer.importedBy) as Layer, configPaths);
}

/** Records the dropped values, and reduces each restrictions-only layer to its restrictions. */
function restrictLayers(layers: Layer[], stack: Stack, configPaths: ConfigPaths): void {
	for (const layer of layers) {
		recordDroppedValues(layer, stack, configPaths);
		dropUnresolvedRemote(layer);
		keepOnlyRestrictions(layer);
	}
	reportConflictingEntries(layers, configPaths);
}

/** Reports the errors that involve more than one file. */
function crossCheckLayers(merged: MergedLayers<SettingsLayerSpec>, stack: Stack, configPaths: ConfigPaths): void {
	checkLimitProviders(merged.layers, stack, configPaths);
	checkActive(merged);
	checkSharedKeys(merged);
}

function createStack(configPaths: ConfigPaths, trustLookup: TrustLookup, { lint, draft }: LoadLayersOptions): Stack {
	return new LayerStack<SettingsLayerSpec>({
		...MERGE_RULES,
		lint,
		draft,
		getSchema: (layer) => (isPresetsOnlyLayer(layer) ? entrySchema.shape.presets : entrySchema),
		resolveImport: (layer, path) => resolveLayerPath(layer, path, configPaths),
		isPartial: (layer) => layer.isRestrictionsOnly === true,
		admitFile: (layer, parsedFile) => admitFile(layer, parsedFile, configPaths, trustLookup),
	});
}

/** Applies the trust decision to `layer`. Returns its state and the reason if the file must not be read at all. */
function admitFile(
	layer: Layer,
	parsedFile: ParsedFile,
	{ root }: ConfigPaths,
	{ getTrust, getTrustDecision }: TrustLookup,
): { state: LayerState; reason: string } | undefined {
	if (layer.importedBy) return undefined;
	if (!isSupportedFile(layer, parsedFile)) return { state: "skipped", reason: "another extension's file" };
	if (isProject(layer) && layer.sourceRoot) {
		const refusal = [root, layer.sourceRoot].map(getTrust).find(({ isDeclined }) => isDeclined);
		return refusal && { state: "skipped", reason: refusal.reason ?? "" };
	}
	if (!layer.directory) return undefined;
	const { isEnabled, isDeclined, isSaved, reason } = getTrust(layer.directory);
	if (isDeclined) return { state: "off", reason: reason ?? "" };
	layer.reason = reason;
	layer.isRestrictionsOnly = !isEnabled;
	if (isEnabled && isSaved) layer.trustedProviders = getTrustDecision(layer.directory)?.providers;
	return undefined;
}
