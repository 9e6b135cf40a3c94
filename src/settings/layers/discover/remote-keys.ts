// The names of remotes, such as `github.com/acme/api`, and the registry keys that match them.
import { matchesWildcard } from "../../schema/wildcard.ts";

export const REMOTE_PREFIX = "remote:";

const REMOTE_KEY = /^\s*remote\s*:\s*(.*?)\s*$/is;
const SCHEME_URL = /^[a-z][\w+.-]*:\/\/(?:[^/]*@)?(\[[^\]/]*\]|[^/:]+)(?::\d*)?(\/.*)?$/is;
/** `user@host:path`. A host has two or more characters, which excludes a Windows drive. */
const SCP_URL = /^(?:[^/]*@)?(\[[^\]/]*\]|[^/\\:]{2,}):(?!\/\/)(.*)$/s;

/** Returns the host of `url` if git reaches it through ssh. */
export function getSshHost(url: string): string | undefined {
	return (/^(?:git\+)?ssh(?:\+git)?:/i.test(url) ? SCHEME_URL : SCP_URL).exec(url)?.[1];
}

/**
 * Returns `host/path` for `url`, in lower case and without scheme, user, port, `.git`, or a `www.` or `ssh.` before the
 * host. A local path gives `undefined`.
 */
export function normalizeRemoteUrl(url: string): string | undefined {
	// A remote helper's URL is `helper::address`.
	const address = url.trim().replace(/^[\w+.-]+::/, "");
	if (/^file:\/\//i.test(address)) return undefined;
	const [, host, path = ""] = SCHEME_URL.exec(address) ?? SCP_URL.exec(address) ?? [];
	if (!host) return undefined;
	const decodedPath = path.replace(/%([0-7][\da-f])/gi, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16)));
	const segments = decodedPath.split("/").filter((segment) => segment !== "" && segment !== ".");
	return [host.replace(/^(?:www|ssh|altssh)\.(?=.+\..)|\.$/gi, ""), ...segments]
		.join("/")
		.toLowerCase()
		.replace(/\/?\.git$/, "");
}

export const hasRemotePrefix = (key: string): boolean => REMOTE_KEY.test(key);

function normalizeRemoteKey(key: string): string | undefined {
	const address = REMOTE_KEY.exec(key)?.[1];
	if (!address || /^(?:[/\\~.]|[a-z]:[/\\]|file:)/i.test(address)) return undefined;
	// A key may omit the scheme, and then `host:2222/path` has a port.
	const isUrl = SCHEME_URL.test(address) || (SCP_URL.test(address) && !/^[^/@]*:\d+\//.test(address));
	return normalizeRemoteUrl(isUrl ? address : `https://${address}`);
}

/** Each load asks for every key of the registry several times. */
const patternsByKey = new Map<string, string | undefined>();

/** Returns the normalized pattern of the registry key `key`, or `undefined` if it is not a valid remote key. */
export function parseRemoteKey(key: string): string | undefined {
	return key.includes(":") ? patternsByKey.getOrInsertComputed(key, normalizeRemoteKey) : undefined;
}

/** Returns true if `pattern` matches `remoteName`. `*` matches any text, and `name/**` also matches `name`. */
export function matchesRemote(pattern: string, remoteName: string): boolean {
	return matchesWildcard(pattern, remoteName) || matchesWildcard(pattern.replace(/\/\*\*$/, ""), remoteName);
}

/** Returns true if the restrictions under `pattern` apply to `remoteName`: they also reach every name below a match. */
export function restrictsRemote(pattern: string, remoteName: string): boolean {
	return matchesRemote(pattern, remoteName) || matchesWildcard(`${pattern}/*`, remoteName);
}
