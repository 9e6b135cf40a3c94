import { getRealPath, pathExists } from "../../engine/filesystem.ts";
import { escapeControlCharacters, formatDiagnostic } from "../../engine/format.ts";
import type { JsonObject } from "../../engine/types.ts";
import { describeLocation } from "../../settings/report/describe.ts";
import {
	addRestrictions,
	deserializeRestriction,
	listRestrictions,
	RETAINED_NOTE,
	type Restriction,
	RestrictionTracker,
	type StoredRestriction,
	serializeRestriction,
} from "../../settings/restriction-tracker.ts";
import type { IsReleased } from "../../settings/retain-choices.ts";
import { reloadView, type View } from "../../settings/view.ts";
import type { SessionContext } from "../session/context.ts";
import { hasConversation } from "../session/serialization.ts";
import type { Slice } from "../session/state.ts";
import { listDirectoryLimits, listUnreadableLimits, trackDirectory } from "./directory-limits.ts";
import {
	listOriginDirectories,
	parseDirectories,
	parseRestrictions,
	type StoredDirectory,
} from "./stored-directories.ts";

const STATE_KEY = "restrictedDirectories";

/**
 * Keeps the session's view within all of its restrictions: those that the working directory has had since the session
 * started, the limits of each other directory whose content the conversation holds, and those of a parent session.
 */
export class SessionRestrictions {
	readonly #session: SessionContext;
	readonly #setView: (view: View) => void;
	readonly #stored: Slice<StoredDirectory[]>;
	readonly #otherDirectories = new Map<string, RestrictionTracker>();
	readonly #workingDirectory: RestrictionTracker;
	/** The settings in force, before any restriction is added. */
	#baseView: View;
	#inherited: Restriction[] = [];
	#isStoredStale = true;
	/** What `importLimits` and `addDirectories` have received, as JSON. A child calls both before each request. */
	#importedJson?: string;
	readonly #addedDirectories = new Set<string>();

	/** `setView` puts a view into force in `session`. */
	constructor(session: SessionContext, setView: (view: View) => void) {
		this.#session = session;
		this.#setView = setView;
		this.#baseView = session.view;
		this.#workingDirectory = new RestrictionTracker(session.view);
		this.#stored = session.state.declareSlice(STATE_KEY, parseDirectories);
		session.state.onLoad((isReload) => {
			const origins = hasConversation(session.ctx) ? listOriginDirectories(session.ctx) : [];
			const originDirectories = origins.map((path) => ({ path: getRealPath(path) ?? path, limits: [] }));
			this.#restoreDirectories([...(this.#stored.get() ?? []), ...originDirectories], isReload);
		});
	}

	/** The restricted directories whose content the session holds, the working directory among them. */
	get directories(): StoredDirectory[] {
		const trackers = [[this.#baseView.configPaths.cwd, this.#workingDirectory] as const, ...this.#otherDirectories];
		return trackers.flatMap(([path, tracker]) => {
			const limits = listDirectoryLimits(tracker).map((limit) => this.#serialize(limit));
			return limits.length > 0 || listUnreadableLimits(tracker).length > 0 ? { path, limits } : [];
		});
	}

	/** The latest reading of the working directory's files, of which only the restrictions are in force. */
	get latestView(): View {
		return this.#workingDirectory.view;
	}

	getJoinedTracker(directory: string): RestrictionTracker | undefined {
		return this.#otherDirectories.get(directory);
	}

	/** Returns the keys of the state that a fresh session needs to keep this one's directories. */
	getStateEntry(): JsonObject {
		return { [STATE_KEY]: parseDirectories(this.directories) };
	}

	/** Makes the session hold the content of `directories`, which another session's `directories` returned. */
	addDirectories(directories: unknown): void {
		const newDirectories = (parseDirectories(directories) ?? []).filter((directory) => {
			const json = JSON.stringify(directory);
			return !this.#addedDirectories.has(json) && this.#addedDirectories.add(json);
		});
		if (newDirectories.length === 0) return;
		this.#restoreDirectories(newDirectories, false);
		this.storeDirectories();
		this.#session.notifyChange();
	}

	/** Makes the session hold the content of the directory that `tracker` follows. */
	joinDirectory(tracker: RestrictionTracker): void {
		this.#otherDirectories.set(tracker.view.configPaths.cwd, tracker);
		this.#updateView();
		this.storeDirectories();
	}

	/** Returns every list that restricts this session, as JSON for `importLimits`. */
	exportLimits(): StoredRestriction[] {
		const lists = listRestrictions(this.#session.view).filter(({ value }) => Array.isArray(value));
		return lists.map((restriction) => this.#serialize(restriction));
	}

	/** Applies what a parent's `exportLimits` returned, in place of what was imported before. */
	importLimits(data: unknown): void {
		const json = JSON.stringify(data);
		if (json === this.#importedJson) return;
		this.#importedJson = json;
		this.#inherited = parseRestrictions(data).map((stored) => deserializeRestriction(stored));
		this.#updateView();
		this.#session.notifyChange();
	}

	/** Puts `view` into force. It loosens only the restrictions for which `isReleased` returns true. */
	setBaseView(view: View, isReleased: IsReleased): void {
		this.#baseView = view;
		const added = this.#workingDirectory.update(view, isReleased);
		for (const tracker of this.#otherDirectories.values()) tracker.update(reloadView(tracker.view), isReleased);
		this.#updateView();
		this.#announce(added.filter((restriction) => !isReleased(restriction.key.split("."), restriction)));
	}

	/** Applies the restrictions of each file that has changed since it was read. Returns true if one has. */
	refresh(): boolean {
		const results = this.#listTrackers().flatMap((tracker) =>
			[tracker.refresh()].filter((added) => added !== undefined),
		);
		if (results.length === 0) return false;
		this.#updateView();
		this.#announce(results.flat());
		this.#session.notifyChange();
		return true;
	}

	/** Records `directories` in the session's state. Call it before their content enters the conversation. */
	storeDirectories(): void {
		if (!this.#isStoredStale) return;
		this.#isStoredStale = false;
		this.#stored.set(parseDirectories(this.directories));
	}

	#listTrackers(): RestrictionTracker[] {
		return [this.#workingDirectory, ...this.#otherDirectories.values()];
	}

	#serialize(restriction: Restriction): StoredRestriction {
		// The record is read in other working directories, so its paths must not be relative to this one.
		const { configPaths } = this.#baseView;
		return serializeRestriction(
			{ ...this.#baseView, configPaths: { ...configPaths, root: configPaths.home } },
			restriction,
		);
	}

	/**
	 * A stored limit applies beside those that the directory's files give now, since a checkout or a rename can remove
	 * one. `/reload` drops it where the directory still exists.
	 */
	#restoreDirectories(directories: readonly StoredDirectory[], isReload: boolean): void {
		for (const { path, limits } of directories) {
			const isWorkingDirectory = path === this.#baseView.configPaths.cwd;
			const tracker = isWorkingDirectory
				? this.#workingDirectory
				: (this.#otherDirectories.get(path) ?? trackDirectory(this.#baseView, path));
			const note = pathExists(path) ? RETAINED_NOTE : undefined;
			if (!isReload || !note) tracker.retain(limits.map((limit) => deserializeRestriction(limit, note)));
			if (!isWorkingDirectory) this.#otherDirectories.set(path, tracker);
		}
		if (directories.length > 0) this.#updateView();
	}

	#updateView(): void {
		const baseView = this.#baseView;
		const conversationLimits = [...this.#otherDirectories].flatMap(([path, tracker]) => {
			const name = escapeControlCharacters(baseView.configPaths.pathRules.abbreviateHome(path));
			const note = `This conversation holds content from ${name}. /new starts one without it.`;
			return listDirectoryLimits(tracker).map((limit) => ({ ...limit, note: [limit.note, note].join(" ").trim() }));
		});
		const view = addRestrictions(baseView, [
			...this.#workingDirectory.restrictions,
			...conversationLimits,
			...this.#inherited,
		]);
		const ownDroppedValues = this.#workingDirectory.view.droppedValues.filter(
			({ affectedKeys }) => affectedKeys.length > 0,
		);
		const knownErrors = new Set(baseView.droppedValues.map(({ diagnostic }) => formatDiagnostic(diagnostic)));
		const unreadableLimits = [
			...ownDroppedValues,
			...this.#otherDirectories.values().flatMap(listUnreadableLimits),
		].filter(
			({ diagnostic }) =>
				!knownErrors.has(formatDiagnostic(diagnostic)) && knownErrors.add(formatDiagnostic(diagnostic)),
		);
		this.#isStoredStale = true;
		this.#setView({ ...view, droppedValues: [...view.droppedValues, ...unreadableLimits] });
	}

	#announce(restrictions: readonly Restriction[]): void {
		const { view, notices } = this.#session;
		const lines = restrictions.map(
			(restriction) => `${restriction.key} in ${describeLocation(view, restriction)} has changed, and applies at once.`,
		);
		notices.info(...new Set(lines));
	}
}
