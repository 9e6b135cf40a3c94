import { getNodeValue, type ParseErrorCode, printParseErrorCode, visit } from "jsonc-parser";
import { createPositionLookup, getSyntaxTree, JSONC } from "./positions.ts";
import { type Code, type Document, isObject, type ParsedFile } from "./types.ts";

const MAX_DEPTH = 64;

/** Returns the offset of the quote that closes the string at `start`. */
function findStringEnd(text: string, start: number): number {
	for (let end = text.indexOf('"', start + 1); end > 0; end = text.indexOf('"', end + 1)) {
		let backslashes = 0;
		while (text[end - backslashes - 1] === "\\") backslashes++;
		if (backslashes % 2 === 0) return end;
	}
	return text.length;
}

function findCommentEnd(text: string, start: number): number {
	if (text[start + 1] === "*") return text.indexOf("*/", start + 2) + 1 || text.length;
	let end = start;
	while (end < text.length && text[end] !== "\n" && text[end] !== "\r") end++;
	return end;
}

/**
 * Counts the keys in `text`, and finds the offset at which nesting exceeds `MAX_DEPTH`. It runs before any parser,
 * because they spend stack or memory on each level.
 */
function scanStructure(text: string): { keyCount: number; tooDeepOffset?: number } {
	let [depth, keyCount] = [0, 0];
	const delimiter = /[{}[\]:"/]/g;
	while (delimiter.test(text)) {
		const offset = delimiter.lastIndex - 1;
		const character = text[offset];
		if (character === '"') delimiter.lastIndex = findStringEnd(text, offset) + 1;
		else if (character === ":") keyCount++;
		else if (character === "/") delimiter.lastIndex = findCommentEnd(text, offset) + 1;
		else if (character === "}" || character === "]") depth--;
		else if (++depth > MAX_DEPTH) return { keyCount, tooDeepOffset: offset };
	}
	return { keyCount };
}

const SYNTAX_MESSAGES: Record<string, string> = {
	InvalidSymbol: "This is not JSON. Put keys and text in double quotes, or write true, false or null.",
	InvalidNumberFormat: "This is not a number.",
	UnexpectedEndOfNumber: "This is not a number.",
	PropertyNameExpected: "A key in double quotes is expected here.",
	ValueExpected: "A value is expected here.",
	ColonExpected: "A colon is missing.",
	CommaExpected: "A comma is missing.",
	CloseBraceExpected: "A closing brace is missing.",
	CloseBracketExpected: "A closing bracket is missing.",
	EndOfFileExpected: "There is more text after the closing brace.",
	UnexpectedEndOfComment: "A comment is not closed.",
	UnexpectedEndOfString: "A closing quote is missing.",
	InvalidCharacter: "A string contains a tab or another control character.",
	InvalidEscapeCharacter: "A backslash in a string must be doubled.",
	InvalidUnicode: "A backslash in a string must be doubled.",
};

/** Messages for errors that are hard to see, selected by the first character of the invalid token. */
const INVALID_TOKEN_MESSAGES: [RegExp, string][] = [
	[/^\0/, "The file looks like UTF-16 without a byte order mark. Save it as UTF-8."],
	[/^[“”„‘’«»]/, "Curly quotes are not JSON. Use straight double quotes."],
	[/^[\s\u200b]/, "This is a non-breaking or invisible space. Use a plain one."],
	[/^[：，｛｝]/, "This is full-width punctuation. Use the plain character."],
	[/^`/, "A Markdown code fence is not JSON. Remove it."],
	[/^#/, "A comment starts with //."],
];

interface ParseError {
	offset: number;
	message: string;
}

function findSyntaxError(text: string): ParseError | undefined {
	let parseError: ParseError | undefined;
	const onError = (code: ParseErrorCode, offset: number): never => {
		const tokenMessage = INVALID_TOKEN_MESSAGES.find(([pattern]) => pattern.test(text.charAt(offset)));
		parseError = {
			offset,
			message: tokenMessage?.[1] ?? SYNTAX_MESSAGES[printParseErrorCode(code)] ?? "This is not JSON.",
		};
		// The parser would go on to the end, and later errors only echo the first.
		throw parseError;
	};
	try {
		visit(text, { onError }, JSONC);
	} catch (error) {
		if (error !== parseError) throw error;
	}
	return parseError;
}

/** Parses `source`, the text of `file`, as JSONC. No message quotes the text, which may contain a secret. */
export function parseDocument(file: string, source: string): ParsedFile {
	const text = source.startsWith("\ufeff") ? source.slice(1) : source;
	const createFailure = (code: Code, { offset, message }: ParseError): ParsedFile => ({
		text,
		problem: { code, severity: "error", message, file, ...createPositionLookup(text)(offset) },
	});
	const { keyCount, tooDeepOffset } = scanStructure(text);
	if (tooDeepOffset !== undefined) {
		return createFailure("too-deep", {
			offset: tooDeepOffset,
			message: `The file is nested more than ${MAX_DEPTH} levels deep.`,
		});
	}
	const document: Document = { file, text, value: {}, keyCount };
	let value: unknown;
	try {
		value = JSON.parse(text);
	} catch {
		const parseError = findSyntaxError(text);
		if (parseError) return createFailure("syntax", parseError);
		const root = getSyntaxTree(document);
		value = root ? getNodeValue(root) : {};
	}
	if (!isObject(value))
		return createFailure("not-an-object", { offset: 0, message: "The file must contain one object: { … }." });
	document.value = value;
	return { document };
}
