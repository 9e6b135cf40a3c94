import type { NamedProvider, View } from "../../settings/view.ts";

/** An undecided `.pi` directory, or one new provider in a trusted one. */
export interface PendingQuestion {
	/** Stable across reloads. */
	id: string;
	directory: string;
	newProvider?: NamedProvider;
}

export function listPendingQuestions({ layers, getTrust, newProviders }: View): PendingQuestion[] {
	const off = new Set(layers.flatMap(({ state, directory }) => (state === "off" && directory) || []));
	const undecided = [...off].filter((directory) => getTrust(directory).decision === undefined);
	return [
		...undecided.map((directory) => ({ id: directory, directory })),
		...newProviders.map((provider) => ({
			id: `${provider.directory}\0${provider.provider}`,
			directory: provider.directory,
			newProvider: provider,
		})),
	];
}
