import type { Layer as AnyLayer, Value as AnyValue, Diagnostic, LayerSpec } from "../../../engine/types.ts";
import type { LayerKind } from "./layer-kinds.ts";
import type { RegistryMatch } from "./registry.ts";

export interface SettingsLayerSpec extends LayerSpec {
	kind: LayerKind;
	/** Set for a file name that other extensions also use. Such a file is read-only, and may be in another format. */
	format?: "legacy" | "presets";
	/** For a layer of the working directory's project, the directory that contains the `.pi`. */
	directory?: string;
	/** For a directory entry, its registry key. */
	match?: RegistryMatch;
	/** For a remote entry, its normalized pattern. */
	remotePattern?: string;
	/** The names or local paths of the remotes through which the layer applies. */
	matchedRemotes?: string[];
	/** For a remote entry, why git could not list the remotes. */
	remoteError?: string;
	/** For a layer of another project, that project's root: a clone's local source, a main checkout or an enclosing one. */
	sourceRoot?: string;
	/** The directory trees that the layer is attached to. Absent for a global layer and for a remote entry. */
	coveredDirectories?: string[];
	/** True if the layer contributes only its fail-closed settings. */
	isRestrictionsOnly?: boolean;
	/** The pin or the active preset that `isRestrictionsOnly` removed from the layer. */
	excludedChoice?: AnyValue;
	/** For a project layer, the providers that the user's saved trust decision covers. Absent if it covers all. */
	trustedProviders?: readonly string[];
	/** The values that loading dropped from this layer. */
	droppedValues?: DroppedValueDetails[];
}

export type Layer = AnyLayer<SettingsLayerSpec>;
export type Value = AnyValue<SettingsLayerSpec>;

/** A value that was dropped from an enabled layer, so that the merged settings may differ from the user's intent. */
export interface DroppedValueDetails {
	diagnostic: Diagnostic;
	/** The key or group, spelled as in the merged settings. Empty for a whole file, registry entry or import. */
	path: readonly string[];
	/** The dotted keys of the fail-closed settings that it may have set, such as `budget` or `guard.blockTools`. */
	affectedKeys: string[];
	/** True if `affectedKeys` has `allowModels` or `blockModels`. */
	mayLimit: boolean;
}

export interface DroppedValue extends DroppedValueDetails {
	layer: Layer;
}
