import { type ByMode, type Level, MODES, type Mode, type Selection } from "../settings/schema/selection.ts";
import type { View } from "../settings/view.ts";

/** The choices that are persisted in Pi's session file. serialization.ts maps them to the stored keys. */
export interface RecordedChoices {
	mode?: Mode;
	/** The selection that Pi made at the start of the session, before any setting applied. */
	defaultSelection?: Selection;
	/** The user's manual selections, and the selections of commands that the settings alone would not apply. */
	picks?: ByMode<Selection>;
	/** The preset activated for this session. `null` disables all presets. */
	preset?: string | null;
	/** The presets that `/preset off` has removed from this session, although a flag, a variable or a file activates them. */
	clearedPresets?: string[];
	/** The value of `picks` before a preset was activated. Deactivation restores it. */
	picksBeforePreset?: ByMode<Selection>;
	/** The user's answer to each hold, by `Hold.cause`. It applies while that cause exists. */
	holdAnswers?: Record<string, Selection>;
	/** The key of the running model, if it is a substitute for the chosen one. A resumed session must not keep it. */
	substituteModelKey?: string;
}

/** All session state that affects the model. It is immutable: `reduce` returns a new value. */
export interface Choices extends RecordedChoices {
	/** True in a session that an agent or an extension has started. */
	isChild?: boolean;
	/** `--model` and `--thinking`, or the selection that a child's parent gave it. */
	flags?: Selection;
	/** `--preset`. */
	flagPreset?: string;
	/** The keys of the models in `--models`. File candidates outside this list are ignored. */
	modelScope?: readonly string[];
	/** The default in a trusted project's own `.pi/settings.json`. */
	piProject?: Selection;
	/** The selection of a resumed session, where it differs from the settings. */
	resumed?: ByMode<Selection>;
	/** The parts that another extension has set. They override the resolved selection, but lift no hold. */
	setByExtension?: Selection;
	/** The earliest retry time of each failed model, in epoch milliseconds, by model key. */
	retryTimes?: Record<string, number>;
	/** The selections from the last complete read of the settings. A change clears `resumed`. */
	lastFileSelections?: ByMode<Selection> & { preset?: string };
}

/** Spread over `Choices`, this removes every selection of the session that overrides the settings. */
export const NO_OVERRIDES: Choices = { picks: undefined, resumed: undefined, setByExtension: undefined };

export function omitIfEmpty<T extends object>(record: T): T | undefined {
	return Object.keys(record).length > 0 ? record : undefined;
}

/** Returns, for each mode, the parts of `upper` and the remaining parts of `lower`. */
export function mergeByMode(lower: ByMode<Selection> = {}, upper: ByMode<Selection> = {}): ByMode<Selection> {
	return {
		plan: omitIfEmpty({ ...lower.plan, ...upper.plan }),
		build: omitIfEmpty({ ...lower.build, ...upper.build }),
	};
}

/** What Pi knows about models. */
export interface Catalog {
	/** The running selection, or `{}` if Pi has no model. */
	readonly running: Selection;
	getAvailability(selection: Selection): "ready" | "missing" | "locked";
	/** Returns true if the conversation fits the context window of `selection`. */
	fitsContext(selection: Selection): boolean;
	/**
	 * Returns true if the request has images that `selection` cannot read. With `scope` "new", the images that it has
	 * already been sent do not count. Absent where there is no conversation.
	 */
	dropsImages?(selection: Selection, scope: "all" | "new"): boolean;
	/** Returns Pi's default thinking level for `selection`. */
	getDefaultLevel(selection: Selection): Level;
}

/** The inputs, other than `Choices`, of the reducer and the resolver. */
export interface ResolutionContext {
	view: View;
	catalog: Catalog;
}

export function getMode({ settings }: View, { mode }: Choices): Mode {
	return (settings.modes && mode) || "build";
}

/** Returns the modes that a session can be in. With `modes: false` that is Build only. */
export function getEnabledModes({ settings }: View): readonly Mode[] {
	return settings.modes ? MODES : ["build"];
}

/** Returns the lower-case `provider/model`, or `""` if there is no model. */
export function getModelKey({ provider, model }: Selection): string {
	return model ? `${provider}/${model}`.toLowerCase() : "";
}

/** Returns the choices with which a fresh session gets the same Build selection as this one. */
export function getFreshBuildChoices({
	picks,
	resumed,
	preset,
	clearedPresets,
	holdAnswers,
}: Choices): RecordedChoices {
	return {
		mode: "build",
		preset,
		clearedPresets,
		holdAnswers,
		picks: { build: mergeByMode(resumed, picks).build },
	};
}
