/** Splits `list` at whitespace. */
export function splitNames(list = ""): string[] {
	return list.match(/\S+/g) ?? [];
}

/** Returns the index after the match of the sticky `pattern` at `index` in `text`, or 0 if there is none. */
export function skipMatch(pattern: RegExp, text: string, index: number): number {
	pattern.lastIndex = index;
	pattern.test(text);
	return pattern.lastIndex;
}

export function getBaseName(path: string): string {
	return path.slice(path.lastIndexOf("/") + 1);
}
