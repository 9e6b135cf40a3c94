/** Returns true if `pattern`, in which `*` is any text, matches `text`. A regular expression could take exponential time. */
export function matchesWildcard(pattern: string, text: string): boolean {
	const [prefix = "", ...literals] = pattern.split("*");
	const suffix = literals.pop();
	if (suffix === undefined) return text === prefix;
	if (!text.startsWith(prefix)) return false;
	let offset = prefix.length;
	for (const literal of literals) {
		const index = text.indexOf(literal, offset);
		if (index < 0) return false;
		offset = index + literal.length;
	}
	return text.slice(offset).endsWith(suffix);
}

/** Returns a function that lists the `patterns` which match a text, without testing each of them. */
export function createWildcardIndex(patterns: Iterable<string>): (text: string) => string[] {
	const exactPatterns = new Set<string>();
	// A pattern is stored under one of its literals, which every text that it matches contains.
	const patternsByLiteral = new Map<string, string[]>();
	const countPatterns = (literal: string): number => patternsByLiteral.get(literal)?.length ?? 0;
	for (const pattern of patterns) {
		if (!pattern.includes("*")) {
			exactPatterns.add(pattern);
			continue;
		}
		const literals = pattern.split("*").filter(Boolean);
		const [rarest = ""] = literals.sort((a, b) => countPatterns(a) - countPatterns(b) || b.length - a.length);
		if (!patternsByLiteral.get(rarest)?.push(pattern)) patternsByLiteral.set(rarest, [pattern]);
	}
	const literalLengths = new Set(Array.from(patternsByLiteral.keys(), ({ length }) => length));
	return (text) => {
		const candidates = new Set<string[] | undefined>();
		for (const length of literalLengths) {
			for (let start = 0; start + length <= text.length; start++)
				candidates.add(patternsByLiteral.get(text.slice(start, start + length)));
		}
		const matches = [...candidates].flatMap(
			(bucket) => bucket?.filter((pattern) => matchesWildcard(pattern, text)) ?? [],
		);
		return exactPatterns.has(text) ? [text, ...matches] : matches;
	};
}

/** Returns each pair of a `lower` and an `upper` pattern of which one matches the other, with the narrower one. */
export function pairNestedPatterns(
	lower: readonly string[],
	upper: readonly string[],
): { lower: string; upper: string; narrower: string }[] {
	const [findLower, findUpper] = [createWildcardIndex(lower), createWildcardIndex(upper)];
	return [
		...upper.flatMap((narrower) =>
			findLower(narrower).map((pattern) => ({ lower: pattern, upper: narrower, narrower })),
		),
		...lower.flatMap((narrower) =>
			findUpper(narrower).map((pattern) => ({ lower: narrower, upper: pattern, narrower })),
		),
	];
}

/** Returns the items of `lower` and `upper` that a pattern in the other list matches. */
export function intersectWildcards(lower: string[], upper: string[]): string[] {
	return pairNestedPatterns(lower, upper).map(({ narrower }) => narrower);
}
