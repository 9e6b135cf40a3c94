import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";

export interface CatalogModel {
	provider: string;
	id: string;
	/** True if Pi has a credential for the model, from any source. */
	hasLogin: boolean;
}

/** What a started Pi knows about this machine, as JSON. */
export interface PiStatus {
	models: CatalogModel[];
	/** The model that Pi started on. */
	runningModel?: { provider: string; id: string };
	/** The extensions that have a command, and the packages in Pi's settings, which may have failed to load. */
	extensions: { source: string; path: string; origin: string; scope?: string }[];
	shellPath?: string;
	/** Why Pi could not load its `models.json`. */
	modelsError?: string;
}

/** Returns the status of the running Pi. The CLI sends this function's source to Pi, so it uses only its parameters. */
export function getPiStatus(pi: ExtensionAPI, { modelRegistry, model }: ExtensionContext): PiStatus {
	const { packages = [], shellPath } = pi.getSettings();
	return {
		models: modelRegistry
			.getAll()
			.map((entry) => ({ provider: entry.provider, id: entry.id, hasLogin: modelRegistry.hasConfiguredAuth(entry) })),
		runningModel: model && { provider: model.provider, id: model.id },
		extensions: [
			...pi.getCommands().flatMap(({ source, sourceInfo }) => (source === "extension" ? sourceInfo : [])),
			...packages.flatMap((source) => (typeof source === "string" ? { source, path: source, origin: "package" } : [])),
		],
		shellPath,
		modelsError: modelRegistry.getError(),
	};
}
