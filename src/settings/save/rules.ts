import { basename, dirname, join } from "node:path";
import { getRealPath } from "../../engine/filesystem.ts";
import { escapeControlCharacters, quoteValue } from "../../engine/format.ts";
import {
	type ConfigPaths,
	FALLBACK_KEY,
	formatPath,
	isRepositoryRoot,
	listSettingsFiles,
	walkProjectDirectories,
} from "../layers/index.ts";
import type { View } from "../view.ts";
import { isTracked } from "./git-tracking.ts";
import type { Write } from "./steps.ts";
import { isLocalPreset, type Target } from "./targets.ts";

const PI_FILES = ["settings.json", "keybindings.json", "trust.json", "auth.json", "models.json"];
/** A save does not implicitly trust a project with more directories than this. */
const MAX_DIRECTORIES = 50_000;

/** Returns the reason why the target may not be written, if any. */
export function findFileRefusal(view: View, { file, directory, unavailableReason }: Target): string | undefined {
	if (unavailableReason) return unavailableReason;
	const { configPaths } = view;
	const realPath = getRealPath(file) ?? join(getRealPath(dirname(file)) ?? dirname(file), basename(file));
	const name = escapeControlCharacters(formatPath(configPaths, file));
	if (PI_FILES.some((piFile) => getRealPath(join(configPaths.agentDir, piFile)) === realPath)) {
		return `${name} is a link to one of Pi's own files.`;
	}
	if (!directory) return undefined;
	const { decision, reason } = view.getTrust(directory);
	if (decision === false) return `Project files are off: ${reason}. See /plan-settings trust.`;
	const isOutsideProject = !decision && !configPaths.pathRules.contains(configPaths.root, realPath);
	return isOutsideProject ? `${name} is a link that points outside this project, which is not trusted yet.` : undefined;
}

/** Returns the reason why the write is not allowed, if any. `mayWriteTracked` permits a file that git tracks. */
export function findWriteRefusal(view: View, { target, changes }: Write, mayWriteTracked: boolean): string | undefined {
	const active = changes?.find(({ path }) => path.join() === "active")?.value;
	const isGlobal = !target.directory && (target.at?.[0] ?? FALLBACK_KEY) === FALLBACK_KEY;
	if (isGlobal && typeof active === "string" && isLocalPreset(view, active)) {
		return `Other folders do not have ${quoteValue(active)}, so it cannot be active everywhere. Use --folder.`;
	}
	if (!mayWriteTracked && isTracked(view, target)) {
		return `Git tracks ${escapeControlCharacters(formatPath(view.configPaths, target.file))}, so a change to it would reach your team.`;
	}
	return findFileRefusal(view, target);
}

/** Returns true if trusting `directory` would enable no existing file. Trust in a root covers its whole repository. */
export function hasNoSettingsToTrust(configPaths: ConfigPaths, directory: string): boolean {
	const hasSettingsFiles = (candidate: string): boolean => listSettingsFiles(configPaths, candidate).length > 0;
	if (configPaths.directories.some(hasSettingsFiles)) return false;
	if (directory !== configPaths.root || !isRepositoryRoot(directory)) return true;
	return walkProjectDirectories(configPaths).every(
		(entry, index) => index < MAX_DIRECTORIES && !(entry.hasConfig && hasSettingsFiles(entry.directory)),
	);
}
