// Estimates which fail-closed settings a value would have set, had it been valid.
import { getEditDistance } from "../../../engine/format.ts";
import { getSchemaAtPath } from "../../../engine/schema.ts";
import { hasPathPrefix } from "../../../engine/types.ts";
import { entrySchema, FAIL_CLOSED_PATHS, getPolicy } from "../../schema/settings.ts";

const MAX_TYPO_DISTANCE = 2;

function filterKeys(predicate: (path: string[], name: string) => boolean | undefined): string[] {
	return FAIL_CLOSED_PATHS.filter((path) => predicate(path, path.at(-1) as string)).map((path) => path.join("."));
}

/** Returns the dotted keys that contain `droppedPath`, are inside it, or resemble its last key if that is unknown. */
export function findKeysAtPath(droppedPath: readonly string[]): string[] {
	const lastKey = droppedPath.at(-1);
	if (lastKey === undefined) return [];
	const isUnknown = !getSchemaAtPath(entrySchema, droppedPath);
	return filterKeys((path, name) => {
		if (hasPathPrefix(droppedPath, path) || hasPathPrefix(path, droppedPath)) return true;
		if (!isUnknown) return false;
		const isTypo = getEditDistance(lastKey, name) <= MAX_TYPO_DISTANCE;
		return (
			isTypo ||
			lastKey.startsWith(`${path.join(".")}.`) ||
			lastKey === path.join(".") ||
			getPolicy(path).aliasPattern?.test(lastKey)
		);
	});
}

/** Returns the dotted keys that `text`, which need not be valid JSON, appears to set. */
export function findKeysInText(text: string): string[] {
	// UTF-16 without a byte order mark decodes with a NUL between letters.
	const searchText = text.replaceAll("\0", "");
	return filterKeys((path, name) =>
		(getPolicy(path).aliasPattern ?? new RegExp(`\\b${name}["']?\\s*[:=[{]`, "i")).test(searchText),
	);
}
