import leven from "leven";
import type { Diagnostic } from "./types.ts";

// biome-ignore lint/suspicious/noControlCharactersInRegex: these are the characters to find
const CONTROL = /[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g;
const MAX_QUOTE_LENGTH = 80;

/** Returns `text` with control and bidirectional characters escaped for a terminal, except those in `keep`. */
export function escapeControlCharacters(text: string, keep = ""): string {
	return text.replace(CONTROL, (character) =>
		keep.includes(character) ? character : `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
	);
}

export function truncateText(text: string, length = MAX_QUOTE_LENGTH): string {
	return text.length > length ? `${text.slice(0, length - 1).toWellFormed()}…` : text;
}

/** Formats `value` for a message. The content of an object or list is omitted, since it may contain secrets. */
export function quoteValue(value: unknown): string {
	if (Array.isArray(value)) return "a list";
	if (typeof value === "object" && value !== null) return "an object";
	return escapeControlCharacters(typeof value === "string" ? JSON.stringify(truncateText(value)) : String(value));
}

export function formatCount(count: number, noun: string): string {
	return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** Joins `words` as `a, b or c`. */
export function formatAlternatives(words: readonly string[]): string {
	return words.length > 1 ? `${words.slice(0, -1).join(", ")} or ${words.at(-1)}` : words.join("");
}

/** Returns the edit distance of `word` and `option` in any letter case, or `maxDistance` if that is less. */
export function getEditDistance(word: string, option: string, maxDistance?: number): number {
	const [first = "", second = ""] = [word, option].map((text) => text.slice(0, MAX_QUOTE_LENGTH).toLowerCase());
	return leven(first, second, { maxDistance });
}

/** Returns each of `options` with its edit distance from `word`, nearest first. */
export function sortByEditDistance(word: string, options: Iterable<string>): [string, number][] {
	return Array.from(options, (option): [string, number] => [option, getEditDistance(word, option)]).sort(
		(a, b) => a[1] - b[1],
	);
}

/** Returns the first result of `sortByEditDistance`. It abandons each option that cannot be nearer. */
export function findNearest(word: string, options: Iterable<string>): [string, number] | undefined {
	let nearest: [string, number] | undefined;
	for (const option of options) {
		const distance = getEditDistance(word, option, nearest?.[1]);
		if (!nearest || distance < nearest[1]) nearest = [option, distance];
	}
	return nearest;
}

/** Returns the one of `options` that `word` is most likely a typo or a prefix of, or `undefined` if none is close. */
export function findClosestMatch(word: string, options: Iterable<string>): string | undefined {
	const limit = word.length < 4 ? 1 : Math.max(2, word.length / 3);
	const isPrefix = (option: string): boolean => word.length > 2 && option.toLowerCase().startsWith(word.toLowerCase());
	return sortByEditDistance(word, options).find(
		([option, editDistance]) => editDistance <= limit || isPrefix(option),
	)?.[0];
}

/** Returns ` Did you mean "x"?` for the one of `options` closest to `word`, or an empty string. */
export function formatSuggestion(word: unknown, options: Iterable<string>): string {
	const match = typeof word === "string" ? findClosestMatch(word, options) : undefined;
	return match === undefined ? "" : ` Did you mean ${quoteValue(match)}?`;
}

export function describeInvalidChoice(value: unknown, noun: string, options: readonly string[]): string {
	return `${quoteValue(value)} is not ${noun}.${formatSuggestion(value, options) || ` Use ${formatAlternatives(options)}.`}`;
}

/** Formats `diagnostic` as `file:line:column key: message`. `showFile` formats the path. */
export function formatDiagnostic(diagnostic: Diagnostic, showFile: (file: string) => string = String): string {
	const { file, line, column, key, message } = diagnostic;
	const location = file && (line ? `${showFile(file)}:${line}:${column}` : showFile(file));
	const subject = [location, key && truncateText(key, 2 * MAX_QUOTE_LENGTH)].filter(Boolean).join(" ");
	return escapeControlCharacters(subject ? `${subject}: ${message}` : message);
}
