// Selects and ranks the registry entries that apply in a working directory.
import type { ConfigPaths } from "./config-paths.ts";
import type { SettingsLayerSpec } from "./layer-spec.ts";
import { FALLBACK_KEY, matchRegistryKeys, type RegistryMatch } from "./registry.ts";
import { matchesRemote, parseRemoteKey, restrictsRemote } from "./remote-keys.ts";
import type { Remotes } from "./remotes.ts";

/** Returns the spec of the entry `key` in the registry `file`. */
export function createEntrySpec(file: string, key: string): SettingsLayerSpec {
	const remotePattern = parseRemoteKey(key);
	const kind = key === FALLBACK_KEY ? "fallback" : remotePattern ? "remote" : "folder";
	return { name: kind, kind, file, at: [key], remotePattern };
}

function createDirectorySpec(file: string, match: RegistryMatch): SettingsLayerSpec {
	return {
		...createEntrySpec(file, match.key),
		match,
		coveredDirectories: [match.directory],
		isRestrictionsOnly: match.limitsOnly,
	};
}

/** Returns a spec for each of `keys` that applies to one of `remotes`, or may apply if git failed. The most specific is last. */
function createRemoteSpecs(file: string, keys: readonly string[], remotes: Remotes): SettingsLayerSpec[] {
	const { ownNames, inheritedNames, error } = remotes;
	const rankedSpecs = keys.flatMap((key) => {
		const pattern = parseRemoteKey(key);
		if (!pattern) return [];
		const matchedRemotes = [...ownNames, ...inheritedNames].filter((name) => restrictsRemote(pattern, name));
		if (matchedRemotes.length === 0 && !error) return [];
		const isRestrictionsOnly = !ownNames.some((name) => matchesRemote(pattern, name));
		// An exact name outranks every wildcard, and that of `origin` outranks the others.
		const exactIndex = [...ownNames, ...inheritedNames].indexOf(pattern);
		const rank = exactIndex < 0 ? pattern.replace(/\*|\/\*\*$/g, "").length : Number.MAX_SAFE_INTEGER - exactIndex;
		return { rank, spec: { ...createEntrySpec(file, key), matchedRemotes, isRestrictionsOnly, remoteError: error } };
	});
	return rankedSpecs.sort((a, b) => a.rank - b.rank).map(({ spec }) => spec);
}

/** Returns a restrictions-only spec for each of `keys` that applies in a local repository that this one was cloned from. */
function createSourceSpecs(
	{ registry, pathRules }: ConfigPaths,
	keys: readonly string[],
	{ sources }: Remotes,
): SettingsLayerSpec[] {
	const specs = new Map<string, SettingsLayerSpec>();
	for (const source of sources) {
		for (const match of matchRegistryKeys(keys, { ...source, pathRules })) {
			const spec = createDirectorySpec(registry, { ...match, isOwnCheckout: false, limitsOnly: true });
			const matchedRemotes = [...(specs.get(match.key)?.matchedRemotes ?? []), source.root];
			specs.set(match.key, { ...spec, sourceRoot: source.root, matchedRemotes });
		}
	}
	return [...specs.values()];
}

/** Returns the entries among `keys` that apply, lowest first: parent directories, remotes, then the repository's own. */
export function createRegistrySpecs(
	configPaths: ConfigPaths,
	keys: readonly string[],
	remotes: Remotes,
): SettingsLayerSpec[] {
	const { registry, directories, mainDirectories } = configPaths;
	const matches = matchRegistryKeys(keys, configPaths);
	const matchedKeys = new Set(matches.map(({ key }) => key));
	const otherKeys = keys.filter((key) => !matchedKeys.has(key));
	const remoteSpecs = [
		...createSourceSpecs(configPaths, otherKeys, remotes),
		...createRemoteSpecs(registry, otherKeys, remotes),
	];
	const isInRepository = ({ directory }: RegistryMatch): boolean =>
		directories.includes(directory) || mainDirectories.includes(directory);
	const { parents = [], own = [] } = Object.groupBy(matches, (match) =>
		remoteSpecs.length > 0 && isInRepository(match) ? "own" : "parents",
	);
	const toSpec = (match: RegistryMatch): SettingsLayerSpec => createDirectorySpec(registry, match);
	return [...parents.map(toSpec), ...remoteSpecs, ...own.map(toSpec)];
}
