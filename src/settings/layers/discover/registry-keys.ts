// Detects registry keys that can never match, and suggests the intended key.
import { pathExists } from "../../../engine/filesystem.ts";
import { quoteValue } from "../../../engine/format.ts";
import { getChildSchema } from "../../../engine/schema.ts";
import { reportDiagnostic } from "../../../engine/validate.ts";
import { entrySchema } from "../../schema/settings.ts";
import type { ConfigPaths } from "./config-paths.ts";
import type { Layer } from "./layer-spec.ts";
import { FALLBACK_KEY, getKeyDirectory, isCommentKey, matchRegistryKeys } from "./registry.ts";
import { hasRemotePrefix, parseRemoteKey, REMOTE_PREFIX, restrictsRemote } from "./remote-keys.ts";
import { findRemotes } from "./remotes.ts";

/** An absolute path or one from `~`, on any platform: a registry may be shared between machines. */
const ABSOLUTE_PATH = /^\s*(?:~\s*$|~?[/\\]|[a-z]:[/\\])/i;
const HOME_VARIABLE = /^(?:\$HOME|\$\{HOME\}|%USERPROFILE%|%HOME%|\$env:USERPROFILE)(?=$|[/\\])/i;
/** From the first segment that has a wildcard to the end. */
const WILDCARD_TAIL = /(?<=^|[/\\])[^/\\*]*\*.*$/s;
const VALID_WILDCARDS = /^[^*]*(?:[/\\]\*\*[/\\]?\s*)?$/;
/** A URL or `host.tld/path`, after any misspelled prefix. */
const REMOTE_ADDRESS = /^(?:\w+[: ](?!\/\/) *)?((?:[\w+]+:\/\/)?(?:[^/@]+@)?[\w-]+(?:\.[\w-]+)+[/:].*)$/s;

export const isSettingName = (key: string): boolean =>
	key === "$import" || getChildSchema(entrySchema, key) !== undefined;

/** Returns the key that was most likely intended if `key` can never match, and `undefined` if `key` is valid. */
export function suggestRegistryKey(key: string, { pathRules }: ConfigPaths): string | undefined {
	if (key === FALLBACK_KEY || (ABSOLUTE_PATH.test(key) && VALID_WILDCARDS.test(key)) || isCommentKey(key))
		return undefined;
	// A directory's name can contain an asterisk.
	if (parseRemoteKey(key) || pathExists(getKeyDirectory(key, pathRules) ?? "")) return undefined;
	const remotePattern = parseRemoteKey(REMOTE_PREFIX + (REMOTE_ADDRESS.exec(key.trim())?.[1] ?? ""));
	if (remotePattern) return REMOTE_PREFIX + remotePattern;
	const unprefixedKey = hasRemotePrefix(key) ? key.replace(/^[^:]*:\s*(?:file:\/\/)?/, "") : key;
	const path = unprefixedKey.trim().replace(HOME_VARIABLE, "~").replace(WILDCARD_TAIL, "**");
	if (isSettingName(path) || /^(?:\*\*|default|)$/.test(path)) return FALLBACK_KEY;
	return ABSOLUTE_PATH.test(path) ? path : `~/${path.replace(/^(?:~|\.{1,2}(?:[/\\]|$))+/, "")}`;
}

/** Returns true if the key that was intended by the invalid `key` would apply in `configPaths.cwd`. */
export function wouldKeyApply(key: string, configPaths: ConfigPaths): boolean {
	const suggestedKey = suggestRegistryKey(key, configPaths) ?? key;
	const remotePattern = parseRemoteKey(suggestedKey);
	if (!remotePattern) return suggestedKey === FALLBACK_KEY || matchRegistryKeys([suggestedKey], configPaths).length > 0;
	const { ownNames, inheritedNames } = findRemotes(configPaths, true);
	return [...ownNames, ...inheritedNames].some((name) => restrictsRemote(remotePattern, name));
}

function describeInvalidKey(key: string, suggestedKey: string): string {
	if (isSettingName(key.trim()))
		return `A setting goes inside an entry. Move it into ${quoteValue(suggestedKey)} or a folder's.`;
	const advice = `Write ${quoteValue(suggestedKey)}.`;
	if (hasRemotePrefix(key)) return `A remote key is ${REMOTE_PREFIX}host/path. ${advice}`;
	if (hasRemotePrefix(suggestedKey)) return `The key of a remote starts with ${REMOTE_PREFIX}. ${advice}`;
	const rule = key.includes("*")
		? "The only wildcard is /** at the end"
		: "A key is an absolute path, or starts with ~";
	return `This key matches no directory. ${rule}. ${advice}`;
}

/** Adds a warning to `registry`, a layer of the registry file, for each key in that file which can never match. */
export function checkRegistryKeys(registry: Layer, configPaths: ConfigPaths): void {
	for (const key of Object.keys(registry.document?.value ?? {})) {
		const suggestedKey = suggestRegistryKey(key, configPaths);
		if (suggestedKey)
			reportDiagnostic(registry, [key], "registry-key", describeInvalidKey(key, suggestedKey), "warning");
	}
}
