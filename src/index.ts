import type { LayerSummary } from "./engine/explain.ts";
import { type Explanation, getSource, type Source } from "./engine/explain.ts";
import type { Diagnostic } from "./engine/types.ts";
import { explainView, type FullExplanation, type ModeExplanation } from "./selection/report/explanation.ts";
import { type ConfigPathOptions, resolveConfigPaths, TRUST_RULES } from "./settings/layers/index.ts";
import type { Mode } from "./settings/schema/selection.ts";
import type { Settings } from "./settings/schema/settings.ts";
import { findForbiddingLimit, loadView } from "./settings/view.ts";

export type { Code } from "./engine/codes.ts";
export { formatDiagnostic } from "./engine/format.ts";
export type { Level, Selection } from "./settings/schema/selection.ts";
export type { Diagnostic, Explanation, LayerSummary, Mode, ModeExplanation, Settings, Source };

export interface LoadOptions extends ConfigPathOptions {
	/** When the project's files count, by the registry's `trustProject`. Default: `"unless-untrusted"`. */
	project?: keyof typeof TRUST_RULES;
}

export interface LoadedSettings {
	readonly settings: Settings;
	readonly diagnostics: readonly Diagnostic[];
	/** By dotted key: where each value comes from, and what it hides. */
	readonly sources: Readonly<Record<string, Explanation>>;
	/** Lowest first, each with its state. */
	readonly layers: readonly LayerSummary[];
	/** What the files choose for each mode, and why. */
	readonly models: Readonly<Record<Mode, ModeExplanation>>;
	/** The list in `allowModels` or `blockModels` that forbids a model, if one does. */
	forbiddenBy(provider: string, model: string): Source | undefined;
}

/** Reads, validates and merges every layer of `cwd`. An error in a file is a diagnostic, never an exception. */
export function loadSettings({ project = "unless-untrusted", ...options }: LoadOptions = {}): LoadedSettings {
	const view = loadView(resolveConfigPaths(options), TRUST_RULES[project]);
	// Finding each value's line parses the files again, so it is done on first access.
	let explained: FullExplanation | undefined;
	let sources: LoadedSettings["sources"] | undefined;
	const getExplanation = (): FullExplanation => (explained ??= explainView(view));
	return {
		settings: view.settings,
		diagnostics: view.diagnostics,
		get sources() {
			sources ??= Object.fromEntries(getExplanation().values.map((entry) => [entry.key, entry]));
			return sources;
		},
		get layers() {
			return getExplanation().layers;
		},
		get models() {
			return getExplanation().models;
		},
		forbiddenBy(provider, model) {
			const list = findForbiddingLimit(view, provider, model);
			return list && getSource(list);
		},
	};
}
