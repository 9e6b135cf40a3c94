import { type PlanFields, readFields, splitFrontMatter, writeFields } from "./front-matter.ts";

export type PlanStatus = "draft" | "approved" | "done" | "abandoned";

/** The values of `status`, with those that other tools write. Any other value is a draft. */
const STATUS_PATTERNS: [PlanStatus, RegExp][] = [
	["approved", /^\W*approved\b/i],
	["done", /^\W*(done|completed?|finished|implemented|executed|shipped|merged|closed|archived)\b/i],
	["abandoned", /^\W*(abandoned|cancell?ed|rejected|superseded|obsolete|dropped|discarded)\b/i],
];

export interface PlanDocument {
	fields: PlanFields;
	/** Every top-level key of the front matter. */
	keys: string[];
	status: PlanStatus;
	/** The body, after `normalizeText`. */
	text: string;
}

/** Returns `text` with LF line ends, and without leading blank lines or trailing white space. */
export function normalizeText(text: string): string {
	return text
		.replace(/\r\n?/g, "\n")
		.replace(/^\s*\n/, "")
		.trimEnd();
}

/** Parses `content`, the Markdown of a plan's file under optional YAML front matter. */
export function parseDocument(content: string): PlanDocument {
	const parts = splitFrontMatter(content.replace(/\r(?!\n)/g, "\n"));
	const fields = readFields(parts);
	const [status = "draft"] = STATUS_PATTERNS.find(([, pattern]) => pattern.test(fields.status ?? "")) ?? [];
	return { fields, keys: parts.entries.map(({ key }) => key), status, text: normalizeText(parts.body) };
}

const detectNewline = (text: string): string => /\r?\n/.exec(text)?.[0] ?? "\n";

/** Returns `content` with `fields` set and `editBody` applied. The byte order mark and CRLF line ends stay. */
export function editDocument(content: string, fields: PlanFields, editBody = (body: string): string => body): string {
	const newline = detectNewline(content);
	const delimiter = `---${newline}`;
	const parts = splitFrontMatter(content.replace(/\r(?!\n)/g, newline));
	const opening = parts.opening.includes("---") ? parts.opening : parts.opening + delimiter;
	const closing = parts.closing.endsWith("\n") ? parts.closing : delimiter;
	const body = editBody(parts.body);
	const blankLine = !parts.yaml && !/^\r?\n/.test(body) ? newline : "";
	return opening + writeFields(parts, fields, newline) + closing + blankLine + body;
}

/** Returns a body with `text` in place of `body`, whose line ends it takes. */
export function replaceText(body: string, text: string): string {
	return `\n${text}\n`.replaceAll("\n", detectNewline(body));
}
