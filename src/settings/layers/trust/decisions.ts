// The user's trust decisions, as stored in the registry.
import { getEditDistance } from "../../../engine/format.ts";
import { type ConfigPaths, mapToMainCheckout } from "../discover/config-paths.ts";
import { isFallback } from "../discover/layer-kinds.ts";
import type { Layer } from "../discover/layer-spec.ts";
import { getOwnValue } from "../normalize/layer-tree.ts";
import { getMergedPath } from "../restrict/dropped-values.ts";
import type { SavedTrust, Trust, TrustRule } from "./rules.ts";

export interface TrustDecision {
	/** The directory whose entry stores the decision. */
	directory: string;
	value: boolean | "unreadable";
	/** The providers that a yes covers. Without a list it covers all. */
	providers?: readonly string[];
}

/** Returns true if an error in `entry` may have dropped `key`: in its value, its spelling, or the whole entry. */
function mayHaveDropped(entry: Layer, key: string): boolean {
	return entry.diagnostics.some((diagnostic) => {
		if (diagnostic.code !== "invalid-value" && diagnostic.code !== "unknown-key") return false;
		const [written] = getMergedPath(entry, diagnostic);
		if (written === undefined) return diagnostic.key !== "$import";
		return getEditDistance(written, key) <= 2;
	});
}

function readDecision(entry: Layer, directory: string): TrustDecision | undefined {
	const value = getOwnValue(entry.tree, "trustProject")?.value;
	if (typeof value !== "boolean")
		return mayHaveDropped(entry, "trustProject") ? { directory, value: "unreadable" } : undefined;
	const listed = getOwnValue(entry.tree, "trustedProviders")?.value as string[] | null | undefined;
	return { directory, value, providers: listed ?? (mayHaveDropped(entry, "trustedProviders") ? [] : undefined) };
}

/** Returns the decision for `directory`, else for the project root, else for their counterparts in the main checkout. */
function findTrustDecision(
	layers: readonly Layer[],
	configPaths: ConfigPaths,
	directory: string,
): TrustDecision | undefined {
	if (layers.find(isFallback)?.state === "broken") return { directory, value: "unreadable" };
	const candidates = [directory, configPaths.root];
	return [...candidates, ...candidates.flatMap((candidate) => mapToMainCheckout(configPaths, candidate) ?? [])]
		.flatMap((candidate) =>
			layers
				.filter(({ match, importedBy }) => match?.directory === candidate && !match.isRecursive && !importedBy)
				.map((entry) => readDecision(entry, candidate))
				.reverse(),
		)
		.find(Boolean);
}

export interface TrustLookup {
	/** Returns whether the project files in `directory` are enabled. */
	getTrust(directory: string): Trust;
	/** Returns the registry's own decision for `directory`. */
	getTrustDecision(directory: string): TrustDecision | undefined;
	getSavedTrust(directory: string): SavedTrust;
}

/** Returns the lookups for one load. `getLayers` must return the registry's layers by the time that one is called. */
export function createTrustLookup(
	getLayers: () => readonly Layer[],
	configPaths: ConfigPaths,
	trustRule: TrustRule,
): TrustLookup {
	const trustByDirectory = new Map<string, Trust>();
	const getTrustDecision = (directory: string): TrustDecision | undefined =>
		findTrustDecision(getLayers(), configPaths, directory);
	const getSavedTrust = (directory: string): SavedTrust => getTrustDecision(directory)?.value;
	const getTrust = (directory: string): Trust => {
		const trust = trustByDirectory.get(directory) ?? trustRule(directory, getSavedTrust(directory));
		trustByDirectory.set(directory, trust);
		return trust;
	};
	return { getTrust, getTrustDecision, getSavedTrust };
}
