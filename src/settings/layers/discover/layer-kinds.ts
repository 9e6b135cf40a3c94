/** The scopes of a save, lowest first. */
export const SCOPES = ["global", "tree", "remote", "folder", "project"] as const;

export type Scope = (typeof SCOPES)[number];

interface LayerTraits {
	/** The scope that saves to the layer, or just above it. */
	scope: Scope;
	writable: boolean;
	/** The name of a pin in this layer, for messages. */
	label: string;
	/** True if all layers of the kind have one rank when a preset, memory and a pin compete. */
	sharesRank?: boolean;
	/** True if the layer outranks every scope. */
	isAboveSaves?: boolean;
}

/** Every kind of layer. `createLayerTable` defines their order. */
const KINDS = {
	/** Built in. */
	defaults: { scope: "global", writable: false, label: "default" },
	/** The administrator's file for the whole machine. */
	policy: { scope: "global", writable: false, label: "policy pin" },
	/** `"*"` in the registry. */
	fallback: { scope: "global", writable: true, label: "fallback" },
	/** One file for all of the user's agent directories. */
	user: { scope: "global", writable: false, label: "user pin" },
	/** The files in the agent directory. */
	global: { scope: "global", writable: true, label: "global pin", sharesRank: true },
	/** The registry's entries for the repository's remotes. */
	remote: { scope: "remote", writable: true, label: "remote pin" },
	/** The registry's entries for the working directory and its ancestors. */
	folder: { scope: "folder", writable: true, label: "folder pin" },
	/** The files in `.pi`, from the project root down. They require trust. */
	project: { scope: "project", writable: true, label: "project pin" },
	/** The pin or the active preset of a registry entry with `overrideProject` or `overrideProjectPreset`. */
	override: { scope: "folder", writable: true, label: "folder override" },
	/** Environment variables. */
	environment: { scope: "global", writable: false, label: "environment", isAboveSaves: true },
} satisfies Record<string, LayerTraits>;

export type LayerKind = keyof typeof KINDS;

interface HasKind {
	kind: LayerKind;
}

export const getLayerTraits = ({ kind }: HasKind): LayerTraits => KINDS[kind];

const createKindPredicate =
	(kind: LayerKind) =>
	(layer: HasKind | undefined): boolean =>
		layer?.kind === kind;

export const isDefaults = createKindPredicate("defaults");
export const isPolicy = createKindPredicate("policy");
export const isFallback = createKindPredicate("fallback");
export const isRemoteEntry = createKindPredicate("remote");
export const isDirectoryEntry = createKindPredicate("folder");
export const isProject = createKindPredicate("project");
export const isOverride = createKindPredicate("override");
export const isEnvironment = createKindPredicate("environment");

export const getLayerScope = (layer: HasKind): Scope => getLayerTraits(layer).scope;

export function isAboveScope(layer: HasKind, scope: Scope): boolean {
	return getLayerTraits(layer).isAboveSaves ?? SCOPES.indexOf(getLayerScope(layer)) > SCOPES.indexOf(scope);
}

/** Imports, files in another extension's format and layers of a clone's source are read-only, whatever their kind. */
export function isWritable(
	layer: HasKind & { file?: string; format?: string; importedBy?: unknown; sourceRoot?: string },
): boolean {
	return (
		getLayerTraits(layer).writable &&
		layer.file !== undefined &&
		!layer.format &&
		!layer.importedBy &&
		!layer.sourceRoot
	);
}

/** Returns the rank of `layer` among `layers`, for when a preset, memory and a pin compete. */
export function getLayerRank(layers: readonly HasKind[], layer: HasKind): number {
	return getLayerTraits(layer).sharesRank ? layers.findIndex(createKindPredicate(layer.kind)) : layers.indexOf(layer);
}
