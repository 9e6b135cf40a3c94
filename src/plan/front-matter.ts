import { isMap, isNode, isScalar, parseDocument, stringify } from "yaml";

export const FIELD_KEYS = ["title", "project", "sources", "status", "created", "updated", "id", "checksum"] as const;
export type PlanFields = Partial<Record<(typeof FIELD_KEYS)[number], string>>;

/** A top-level key. `start` and `end` are the offsets of its value, or both the offset where one would go. */
interface Entry {
	key: string;
	value?: string;
	start: number;
	end: number;
}

/** The file's content is `opening + yaml + closing + body`. `opening` includes the byte order mark. */
export interface FileParts {
	opening: string;
	yaml: string;
	closing: string;
	body: string;
	entries: Entry[];
}

const DELIMITER = "---[ \\t]*(?:\\r?\\n|$)";
const KEY_LINE = "[\\w-]+[ \\t]*:.*\\r?\\n";
const OPENING = new RegExp(`^\\s*${DELIMITER}`);
const CLOSING = /^(?:---|\.\.\.)[ \t]*(?:\r?\n|$)/m;
/** Text after a blank line that is no key, comment or continuation: the body has begun. */
const BODY_START = /\n\r?\n(?![\s#]|[\w-]+[ \t]*:|$)/;
/** Front matter that has lost one delimiter is recognised by its first key. */
const UNDELIMITED = new RegExp(
	`^(\\s*${DELIMITER}|(?=(?:${KEY_LINE})+${DELIMITER}))(?=(?:${FIELD_KEYS.join("|")})[ \\t]*:)((?:${KEY_LINE})+)(${DELIMITER})?`,
);
/** Lines whose values mean the same with or without the YAML parser, which would take most of the time of a listing. */
const PLAIN_LINES = /^(?:[a-z]+: [\w~/](?:[\w,./()'+-]|[ :](?=\w))*\r?\n)+$/;

/** Returns the entries of `yaml`, whose offset is `offset`, with the rest of each key's line as its value. */
function readLiteralEntries(yaml: string, offset: number): Entry[] {
	return [...yaml.matchAll(/^([\w-]+)[ \t]*:[ \t]*(.*)/gm)].map(({ 0: line, 1: key = "", 2: value = "", index }) => {
		const end = offset + index + line.length;
		return { key, value, start: end - value.length, end };
	});
}

/** Returns the entries of `yaml`, whose offset is `offset`, or `undefined` unless it is a valid mapping. */
function parseEntries(yaml: string, offset = 0): Entry[] | undefined {
	if (PLAIN_LINES.test(yaml)) return readLiteralEntries(yaml, offset);
	const { errors, contents } = parseDocument(yaml, { schema: "failsafe", uniqueKeys: false, prettyErrors: false });
	if (errors.length > 0 || !isMap(contents)) return undefined;
	return contents.items.flatMap(({ key, value }) => {
		if (!isScalar(key) || !isNode(value)) return [];
		const [start, end] = value.range;
		return {
			key: String(key.value),
			value: isScalar(value) ? String(value.value ?? "") : undefined,
			start: offset + start,
			end: offset + start + yaml.slice(start, end).trimEnd().length,
		};
	});
}

/** Parses each top-level key of the invalid `yaml` separately, so that an error affects only its own entry. */
function recoverEntries(yaml: string): Entry[] {
	return [...yaml.matchAll(/^[\w-]+[ \t]*:.*(?:\r?\n[ \t].*)*/gm)].flatMap(
		({ 0: source, index }) => parseEntries(source, index) ?? readLiteralEntries(source, index),
	);
}

function splitDelimited(content: string): FileParts | undefined {
	const [opening] = OPENING.exec(content) ?? [];
	const match = opening && CLOSING.exec(content.slice(opening.length));
	if (!match) return undefined;
	const [yaml, closing] = [match.input.slice(0, match.index), match[0]];
	const entries = parseEntries(yaml) ?? (BODY_START.test(yaml) ? [] : recoverEntries(yaml));
	// Without a key, the delimiters are Markdown's thematic breaks.
	if (entries.length === 0 && yaml.trim()) return undefined;
	return { opening, yaml, closing, body: match.input.slice(yaml.length + closing.length), entries };
}

/** Splits `content` into its front matter, which may be absent, and its body. */
export function splitFrontMatter(content: string): FileParts {
	const delimitedParts = splitDelimited(content);
	if (delimitedParts) return delimitedParts;
	const byteOrderMark = content.startsWith("\ufeff") ? "\ufeff" : "";
	const text = content.slice(byteOrderMark.length);
	const [head = "", opening = "", yaml = "", closing = ""] = UNDELIMITED.exec(text) ?? [];
	const body = text.slice(head.length);
	return { opening: byteOrderMark + opening, yaml, closing, body, entries: recoverEntries(yaml) };
}

const findEntry = (entries: readonly Entry[], key: string): Entry | undefined =>
	entries.findLast((entry) => entry.key.toLowerCase() === key);

export function readFields({ entries }: FileParts): PlanFields {
	const fields: PlanFields = {};
	for (const key of FIELD_KEYS) {
		const value = findEntry(entries, key)?.value?.trim();
		if (value) fields[key] = value;
	}
	return fields;
}

/** Returns `yaml` with `fields` set. Only their values are replaced, so comments and all other bytes stay. */
export function writeFields({ yaml, entries }: FileParts, fields: PlanFields, newline: string): string {
	const replacements: Entry[] = [];
	let newLines = "";
	for (const key of FIELD_KEYS) {
		const entry = findEntry(entries, key);
		if (!fields[key] || fields[key] === entry?.value?.trim()) continue;
		const isDate = key === "created" || key === "updated";
		// Other readers use YAML 1.1, in which more values need quotes.
		const options = { lineWidth: 0, blockQuote: false, compat: isDate ? null : "yaml-1.1" } as const;
		const value = stringify(fields[key], options).trimEnd();
		if (entry) replacements.push({ ...entry, value });
		else newLines += `${key}: ${value}${newline}`;
	}
	let result = yaml;
	for (const { start, end, value } of replacements.sort((a, b) => b.start - a.start)) {
		const [before, after] = [result.slice(0, start), result.slice(end)];
		result = `${before}${before.endsWith(":") ? " " : ""}${value}${after.startsWith("#") ? " " : ""}${after}`;
	}
	return result + newLines;
}
