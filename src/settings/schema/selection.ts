export const LEVELS = ["off", "minimal", "low", "medium", "high", "xhigh", "max"] as const;
export type Level = (typeof LEVELS)[number];

export const MODES = ["plan", "build"] as const;
export type Mode = (typeof MODES)[number];

export const isMode = (name: unknown): name is Mode => MODES.some((mode) => mode === name);

export const MODE_NAMES: Record<Mode, string> = { plan: "Plan", build: "Build" };

/** `provider` and `model` are both there or both absent. */
export interface Selection {
	provider?: string;
	model?: string;
	thinkingLevel?: Level;
}

/** A selection in a layer. `fallbackModels` belongs to its `model`. */
export interface WithFallbacks extends Selection {
	fallbackModels?: string[];
}

/** The name under which `plan` and `build` at the top of a file are read. */
export const LEGACY_PRESET = "default";

export type ByMode<T> = Partial<Record<Mode, T>>;

export const PAIR_KEYS = ["provider", "model"] as const;

export const SELECTION_KEYS = [...PAIR_KEYS, "thinkingLevel"] as const;

export const isSelectionKey = (name: unknown): boolean => SELECTION_KEYS.some((key) => key === name);

export const PIN_KEYS = [...SELECTION_KEYS, "overrideProject", "fallbackModels"] as const;

/** The two parts of a selection, which are decided separately. */
export const PARTS = ["model", "thinkingLevel"] as const;
export type Part = (typeof PARTS)[number];

export function formatModelName({ provider, model }: Selection): string | undefined {
	return model && `${provider}/${model}`;
}

export function pickPart({ provider, model, thinkingLevel }: Selection, part: Part): Selection {
	if (part === "model") return model ? { provider, model } : {};
	return thinkingLevel ? { thinkingLevel } : {};
}

export function pickParts(selection: Selection, parts: readonly Part[]): Selection {
	return Object.assign({}, ...parts.map((part) => pickPart(selection, part)));
}

/** Formats `selection` as `provider/model:level`, omitting the parts that are not set. */
export function formatSelection(selection: Selection): string {
	const [name, level] = [formatModelName(selection), selection.thinkingLevel];
	if (!name) return level ? `thinking ${level}` : "";
	return level ? `${name}:${level}` : name;
}

export function isSameSelection(a: Selection, b: Selection): boolean {
	return SELECTION_KEYS.every((key) => a[key] === b[key]);
}

/** Parses `text` as `provider/model[:level]`, or returns `undefined`. A model's id may contain slashes and colons. */
export function parseSelection(text: string): Selection | undefined {
	const [, provider, rest] = /^([^/]+)\/(.+)$/.exec(text.trim())?.map((part) => part.trim()) ?? [];
	if (!provider || !rest) return undefined;
	const thinkingLevel = LEVELS.find((level) => rest.toLowerCase().endsWith(`:${level}`));
	if (!thinkingLevel) return { provider, model: rest };
	const model = rest.slice(0, rest.lastIndexOf(":")).trim();
	return model ? { provider, model, thinkingLevel } : undefined;
}
