import { getRealPath, pathExists } from "../../../engine/filesystem.ts";
import type { PathRules } from "./path-rules.ts";
import type { Checkout } from "./repository.ts";

export const FALLBACK_KEY = "*";

/** A registry key that names the working directory or one of its ancestors. */
export interface RegistryMatch {
	key: string;
	directory: string;
	/** True if the key is `directory/**`. */
	isRecursive: boolean;
	/** False if `directory` is in a worktree's main checkout or in a clone's source. */
	isOwnCheckout: boolean;
	/** True for a non-recursive key above the repository, of which only the restrictions apply. */
	limitsOnly: boolean;
}

/** Matches the keys that users put comments under. */
export const COMMENT_KEY = /^(?:[_#]|\/\/$|\$schema$|\$?[Cc]omment|COMMENT)/;

export const isCommentKey = (key: string): boolean => COMMENT_KEY.test(key);

const RECURSIVE_SUFFIX = /(?<=[/\\])\*\*[/\\]?$/;

/** Returns the directory that `key` names, or `undefined` if it is not an absolute path. */
export function getKeyDirectory(key: string, pathRules: PathRules): string | undefined {
	return isCommentKey(key) ? undefined : pathRules.resolveDirectory(key.trimStart().replace(RECURSIVE_SUFFIX, ""));
}

type MatchContext = Pick<Checkout, "directories" | "mainDirectories" | "plainKeyDirectories"> & {
	pathRules: PathRules;
};

interface Ancestor extends Pick<RegistryMatch, "directory" | "isOwnCheckout"> {
	rank: number;
}

/** Returns the directories that a matching key can name, by normalized path. A main checkout's rank lowest. */
function indexAncestors({
	directories: ownDirectories,
	mainDirectories,
	pathRules,
}: MatchContext): Map<string, Ancestor> {
	const ancestors = new Map<string, Ancestor>();
	for (const directories of [mainDirectories, ownDirectories]) {
		const deepest = directories.at(-1);
		for (const directory of deepest ? pathRules.listAncestors(deepest) : []) {
			const path = pathRules.normalizeForComparison(directory);
			const ancestor = { directory, rank: ancestors.size, isOwnCheckout: directories === ownDirectories };
			if (!ancestors.has(path)) ancestors.set(path, ancestor);
		}
	}
	return ancestors;
}

/** Returns the `keys` that apply in `context`, lowest first. Of two spellings of one directory, the later ranks higher. */
export function matchRegistryKeys(keys: readonly string[], context: MatchContext): RegistryMatch[] {
	const { pathRules, plainKeyDirectories } = context;
	const ancestors = indexAncestors(context);
	const findAncestor = (key: string): Ancestor | undefined => {
		const directory = getKeyDirectory(key, pathRules);
		if (directory === undefined) return undefined;
		return (
			ancestors.get(pathRules.normalizeForComparison(directory)) ??
			ancestors.get(pathRules.normalizeForComparison((pathExists(directory) && getRealPath(directory)) || ""))
		);
	};
	const rankedMatches = keys.flatMap((key) => {
		// A directory's name can end in a space, but more often the space is a typo. Both readings are tried.
		const ancestor = findAncestor(key) ?? (key === key.trimEnd() ? undefined : findAncestor(key.trimEnd()));
		if (!ancestor) return [];
		const { directory, isOwnCheckout, rank } = ancestor;
		const isRecursive = RECURSIVE_SUFFIX.test(key.trimEnd());
		const limitsOnly = !isRecursive && !plainKeyDirectories.includes(directory);
		return {
			match: { key, directory, isRecursive, isOwnCheckout, limitsOnly },
			rank: 2 * rank + (isRecursive ? 0 : 1),
		};
	});
	return rankedMatches.sort((a, b) => a.rank - b.rank).map(({ match }) => match);
}
