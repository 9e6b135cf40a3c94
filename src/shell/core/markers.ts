/*
 * Rules receive each word as a string. A part that is computed at run time is replaced by one of these Unicode
 * noncharacters. A marker with a higher code point represents a larger set of values.
 */

/** Digits, from arithmetic or a count. */
export const NUMBER_MARKER = "\uFDD0";
/** A file name that `find`, `fd` or `xargs` substitutes. */
export const FILE_MARKER = "\uFDD1";
/** A quoted variable or a list of names. It is an operand, unless the script has an option-like literal. */
export const VALUE_MARKER = "\uFDD2";
/** Any number of words, options included. */
export const WORDS_MARKER = "\uFDD3";

export const ANY_MARKER = /[\uFDD0-\uFDD3]/;

export function isComputed(word: string): boolean {
	return ANY_MARKER.test(word);
}

const MAX_QUOTE_LENGTH = 48;

function truncateText(text: string): string {
	return text.length > MAX_QUOTE_LENGTH ? `${text.slice(0, MAX_QUOTE_LENGTH - 1).toWellFormed()}…` : text;
}

/** Returns `text` truncated, with markers and control characters replaced, for display in a terminal. */
export function sanitizeText(text: string): string {
	return truncateText(text)
		.replace(/[\uFDD0-\uFDD3]+/g, "…")
		.replace(/[\t\n\r]+/g, " ")
		.replace(/[\p{C}\p{Zl}\p{Zp}]/gu, "\uFFFD")
		.replaceAll("`", "'");
}

export function quoteSanitized(text: string): string {
	return `\`${truncateText(text)}\``;
}

export function quoteText(text: string): string {
	return quoteSanitized(sanitizeText(text));
}

const SINK_PATH = /^\/dev\/(?:null|stdout|stderr|tty|fd\/[12\uFDD0])$/;

/** Returns true if a write to `path` creates no file. */
export function isSink(path: string): boolean {
	return SINK_PATH.test(path);
}
