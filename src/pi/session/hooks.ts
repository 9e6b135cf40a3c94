import type { Hold } from "../../selection/holds.ts";
import type { Selection } from "../../settings/schema/selection.ts";
import type { View } from "../../settings/view.ts";

/** A feature's own reason to hold requests. */
export interface RequestGuard {
	/** Awaited before `findRefusal`, for the requests of the session itself. */
	prepare?(): Promise<void>;
	/**
	 * Returns why no request may go to `selection` now. It is called before each of the session's own requests, with
	 * `isOwnRequest`, and by the gate for every request in the process.
	 */
	findRefusal?(selection: Selection, isOwnRequest: boolean): string | undefined;
	/** With a UI, asks the user about the refusal. Returns true if the answer may have removed it. */
	ask?(selection: Selection): Promise<boolean>;
}

/** The extension points through which features cooperate without importing each other. */
export class Hooks {
	/** Our slash commands, with their descriptions. */
	readonly commands = new Map<string, string>();
	/** The names of our tools. */
	readonly tools = new Set<string>();
	/** Lines to add to `/plan-settings explain`, for the key that was asked about. */
	readonly explainNotes: ((path: readonly string[]) => Promise<string[]>)[] = [];
	/** Sentences to add to the reminder of Plan mode. Each must stay the same for the whole session. */
	readonly planNotes: (() => string | undefined)[] = [];
	/** Each receives a view before it comes into force, at a start or after a save, and may return a replacement. */
	readonly viewChecks: ((view: View) => Promise<View>)[] = [];
	/** Each is awaited after a view has come into force, before the model is chosen by it. */
	readonly viewListeners: ((savedPaths: readonly string[][]) => Promise<void>)[] = [];
	/** Each returns true if something that was registered with Pi no longer matches the settings. */
	readonly reloadChecks: (() => boolean)[] = [];
	readonly requestGuards: RequestGuard[] = [];
	/**
	 * Each returns why the prompt `text` must not be sent. `entersConversation` is true if the text will be in the
	 * conversation even when it is refused.
	 */
	readonly promptChecks: ((text: string, entersConversation: boolean) => Promise<string | undefined>)[] = [];
	/**
	 * Returns why content from `paths` must not go to the running model. If it may, their restricted directories join
	 * the session.
	 */
	authorizePaths?: (paths: readonly string[]) => Promise<string | undefined>;
	/** Returns, as JSON, the budget that child sessions inherit. An unchanged budget is the same object. */
	exportBudget?: () => unknown;
	/** Asks the user what to do about `holds`. Returns true if the user chose an action. */
	askAboutHolds?: (holds: readonly Hold[]) => Promise<boolean>;
	/** The title of the current plan, for the composer or the footer. */
	getPlanTitle?: () => string | undefined;
}
