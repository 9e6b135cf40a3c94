import {
	type DroppedValue,
	getLayerScope,
	type Layer,
	LIMIT_KEYS,
	resolveConfigPaths,
	resolvePiTrust,
} from "../../settings/layers/index.ts";
import { isLimit, type Restriction, RestrictionTracker } from "../../settings/restriction-tracker.ts";
import { loadView, type View } from "../../settings/view.ts";

const isAttachedToDirectory = ({ layer }: { layer: Layer }): boolean => getLayerScope(layer) !== "global";

/** Returns a tracker for `directory`, with the user's files that `view` was loaded from. */
export function trackDirectory({ configPaths }: View, directory: string): RestrictionTracker {
	const paths = resolveConfigPaths({ ...configPaths, cwd: directory });
	return new RestrictionTracker(
		loadView(paths, (project, savedTrust) => resolvePiTrust(paths, project, savedTrust, { isRefused: false })),
	);
}

/** Returns the limits of the registry entries, remotes and project files of `tracker`'s directory. */
export function listDirectoryLimits(tracker: RestrictionTracker): Restriction[] {
	return tracker.restrictions.filter((restriction) => isLimit(restriction) && isAttachedToDirectory(restriction));
}

/** Returns what may be a limit in the latest reading of `tracker`, and cannot be read. */
export function listUnreadableLimits({ view }: RestrictionTracker): DroppedValue[] {
	return view.droppedValues
		.filter(({ mayLimit }) => mayLimit)
		.map((droppedValue) => ({ ...droppedValue, affectedKeys: [...LIMIT_KEYS] }));
}
