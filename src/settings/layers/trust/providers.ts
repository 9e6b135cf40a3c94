// Lists the providers that a project's files can send a request to.
import { getValues, type MergedLayers } from "../../../engine/merge.ts";
import { parseSelection } from "../../schema/selection.ts";
import type { SettingsLayerSpec, Value } from "../discover/layer-spec.ts";
import { getOwnValue, getPresetSelectionPaths, getSelectionPaths } from "../normalize/layer-tree.ts";

export interface NamedProvider {
	provider: string;
	/** The directory that contains the `.pi`. */
	directory: string;
	/** The first value in the project that names the provider, or that activates a preset which does. */
	source: Value;
}

const NAMING_KEYS = ["provider", "fallbackModels"];

function listProviders({ value }: Value): string[] {
	if (Array.isArray(value)) return value.flatMap((item) => parseSelection(item)?.provider ?? []);
	return typeof value === "string" ? [value] : [];
}

/** Returns each provider that the project files in `directory` and their imports name, overridden ones included. */
export function listNamedProviders(merged: MergedLayers<SettingsLayerSpec>, directory: string): NamedProvider[] {
	const named = new Map<string, NamedProvider>();
	const recordProviders = (providerValue: Value, source: Value): void => {
		for (const provider of listProviders(providerValue)) {
			if (!named.has(provider.toLowerCase())) named.set(provider.toLowerCase(), { provider, directory, source });
		}
	};
	const listProviderPaths = (selections: string[][]): string[][] =>
		selections.flatMap((path) => NAMING_KEYS.map((key) => [...path, key]));
	const layers = merged.layers.filter((layer) => layer.directory === directory).reverse();
	for (const { tree } of layers) {
		for (const providerValue of listProviderPaths(getSelectionPaths(tree)).flatMap((path) => getValues(tree, path)))
			recordProviders(providerValue, providerValue);
	}
	for (const active of layers.flatMap(({ tree }) => getOwnValue(tree, "active") ?? [])) {
		const paths =
			typeof active.value === "string" ? listProviderPaths(getPresetSelectionPaths(active.value.normalize())) : [];
		for (const providerValue of paths.flatMap((path) => merged.getEffectiveValues(path)))
			recordProviders(providerValue, active);
	}
	return [...named.values()];
}

export function findUntrustedProviders(named: NamedProvider[], trusted: readonly string[]): NamedProvider[] {
	const covered = new Set(trusted.map((provider) => provider.toLowerCase()));
	return named.filter(({ provider }) => !covered.has(provider.toLowerCase()));
}
