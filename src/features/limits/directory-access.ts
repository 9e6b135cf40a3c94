import { escapeControlCharacters } from "../../engine/format.ts";
import { listDirectoryLimits, listUnreadableLimits, trackDirectory } from "../../pi/restrictions/directory-limits.ts";
import type { ActiveSession } from "../../pi/session/active-session.ts";
import type { Slice } from "../../pi/session/state.ts";
import { describeLimit } from "../../selection/describe.ts";
import { createLayerRootFinder, isProject } from "../../settings/layers/index.ts";
import { describeProblem } from "../../settings/report/describe.ts";
import { addRestrictions, formatRestrictionNote, type RestrictionTracker } from "../../settings/restriction-tracker.ts";
import { formatModelName, type Selection } from "../../settings/schema/selection.ts";
import { findForbiddingLimit } from "../../settings/view.ts";

/** Decides whether content from a directory may enter the conversation, by the limits of that directory. */
export class DirectoryAccess {
	readonly #session: ActiveSession;
	readonly #trackers = new Map<string, RestrictionTracker>();
	/** Each directory whose content has entered the conversation, with or without a limit. */
	readonly #readDirectories: Set<string>;
	/** The directories of their trackers. Only these are stored, because one search can show thousands of others. */
	readonly #readRoots: Slice<string[]>;

	constructor(session: ActiveSession, readRoots: Slice<string[]>) {
		this.#session = session;
		this.#readRoots = readRoots;
		this.#readDirectories = new Set(readRoots.get());
	}

	/**
	 * Returns why `selection` must not receive content from one of `directories`. If it may, the restricted ones among
	 * them join the session's set.
	 */
	authorize(directories: readonly string[], selection: Selection): string | undefined {
		const trackers = this.#listTrackers(directories);
		for (const tracker of trackers) {
			const refusal = this.#findRefusal(tracker, selection);
			if (refusal) return refusal;
		}
		this.join(directories, trackers);
		return undefined;
	}

	/** Adds to the session's set each of `directories` that has a limit. Returns true if the set has changed. */
	join(
		directories: readonly string[],
		trackers: readonly RestrictionTracker[] = this.#listTrackers(directories),
	): boolean {
		const { restrictions } = this.#session;
		for (const directory of directories) this.#readDirectories.add(directory);
		const roots = trackers.map(({ view }) => view.configPaths.cwd);
		if (roots.length > 0) this.#readRoots.set([...new Set([this.#readRoots.get() ?? [], roots].flat())]);
		const newTrackers = trackers.filter(
			(tracker) =>
				(listDirectoryLimits(tracker).length > 0 || listUnreadableLimits(tracker).length > 0) &&
				!restrictions.getJoinedTracker(tracker.view.configPaths.cwd),
		);
		for (const tracker of newTrackers) restrictions.joinDirectory(tracker);
		return newTrackers.length > 0;
	}

	/** Joins each directory that has got a limit since it was read. Returns true if one has. */
	joinReadDirectories(): boolean {
		return this.#readDirectories.size > 0 && this.join([...this.#readDirectories]);
	}

	/** Returns current trackers whose limits cover `directories`, except that of the working directory. */
	#listTrackers(directories: readonly string[]): RestrictionTracker[] {
		const { view, restrictions } = this.#session;
		const { cwd, pathRules } = view.configPaths;
		restrictions.refresh();
		const findLayerRoot = createLayerRootFinder(view.configPaths);
		const paths = new Set(
			directories.map((directory) => {
				const root = findLayerRoot(directory);
				// A tracker below `root` retains the limits of a `.pi` that has disappeared.
				return pathRules.listAncestors(directory).findLast((path) => path === root || this.#trackers.has(path)) ?? root;
			}),
		);
		paths.delete(cwd);
		return Array.from(paths, (path) => restrictions.getJoinedTracker(path) ?? this.#getCachedTracker(path));
	}

	#getCachedTracker(directory: string): RestrictionTracker {
		this.#trackers.get(directory)?.refresh();
		return this.#trackers.getOrInsertComputed(directory, () => trackDirectory(this.#session.view, directory));
	}

	#findRefusal(tracker: RestrictionTracker, selection: Selection): string | undefined {
		const { view } = this.#session;
		const name = escapeControlCharacters(view.configPaths.pathRules.abbreviateHome(tracker.view.configPaths.cwd));
		// The target of a dangling `.pi` link, such as a checkout of shared settings, may hold a limit.
		const unreadable =
			listUnreadableLimits(tracker)[0] ??
			tracker.view.droppedValues.find(({ layer, diagnostic }) => isProject(layer) && diagnostic.code === "broken-link");
		if (unreadable)
			return `A limit on models for ${name} cannot be read. ${describeProblem(view, unreadable.diagnostic)}`;
		const limited = addRestrictions(
			{ ...view, restrictions: new Map(), limits: { allowModels: [], blockModels: [] } },
			listDirectoryLimits(tracker),
		);
		const limit = findForbiddingLimit(limited, selection.provider ?? "", selection.model ?? "");
		const model = escapeControlCharacters(formatModelName(selection) ?? "");
		return (
			limit &&
			`Content from ${name} must not go to ${model}, which is forbidden by ${describeLimit(view, limit)}.${formatRestrictionNote(limit)}`
		);
	}
}
