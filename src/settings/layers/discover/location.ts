import type { ConfigPaths } from "./config-paths.ts";
import type { SettingsLayerSpec } from "./layer-spec.ts";
import type { PathRules } from "./path-rules.ts";
import { restrictsRemote } from "./remote-keys.ts";
import { findRemotes } from "./remotes.ts";

/** Identifies a working directory as JSON, so that a layer can be matched against it later. */
export interface Location {
	/** The working directory, then its counterparts in the main checkout and in each remote that is a local path. */
	directories: string[];
	/** The names of its remotes, the repository's own first. */
	remotes: string[];
}

/** Returns the location of `configPaths.cwd`. It starts no process, but uses git's answer if a load has asked. */
export function getLocation(configPaths: ConfigPaths): Location {
	const { ownNames, inheritedNames, sources } = findRemotes(configPaths, false);
	return {
		directories: [configPaths, ...sources].flatMap(({ directories, mainDirectories }) => [
			...directories.slice(-1),
			...mainDirectories.slice(-1),
		]),
		remotes: [...ownNames, ...inheritedNames],
	};
}

/** Returns true if the restrictions of `layer` apply at `location`. A global layer covers every location. */
export function coversLocation(layer: SettingsLayerSpec, location: Location, pathRules: PathRules): boolean {
	const { remotePattern, coveredDirectories } = layer;
	if (remotePattern) return location.remotes.some((name) => restrictsRemote(remotePattern, name));
	return (
		coveredDirectories?.some((covered) =>
			location.directories.some((directory) => pathRules.contains(covered, directory)),
		) ?? true
	);
}
