// pi-ai's adapters flatten an error into one string. This module recovers the provider's own fields from it.

import { parse as parseJson } from "jsonc-parser";

/** The status line and headers of a provider's response. Header names are in lower case. */
export interface ProviderResponse {
	status: number;
	headers: Record<string, string>;
}

/** The fields of a failed assistant message that describe its error. */
export interface FailedMessage {
	errorMessage?: string;
	rawStopReason?: string;
	diagnostics?: readonly { details?: Record<string, unknown> }[];
}

export interface ProviderError {
	/** The HTTP status, or else one that the error states. Absent for most network and mid-stream errors. */
	status?: number;
	/** True if the provider accepted the request, and failed in mid-stream. */
	isMidStream: boolean;
	/** The provider's error types and codes, in snake case. */
	types: string[];
	/** The provider's messages, one a line. Quoted content, paths and URLs are each replaced with `…`. */
	text: string;
	/** The headers of an error response, with those that a gateway relays in the body. */
	headers: Record<string, string>;
	/** The scalar fields of the body, by their names in snake case. */
	fields: Map<string, string>;
}

/** Bounds the time that the patterns take. A provider states its error before it quotes anything long. */
const MAX_MESSAGE_LENGTH = 8000;
const MAX_NESTING_DEPTH = 12;

/** Fields that hold a message or another error. Others, such as `input` and `failed_generation`, quote the request. */
const NESTED_FIELD =
	/^(?:errors?|(?:error_|status_)?(?:message|msg)|details?|title|metadata|raw|inner_?error|base_resp|response)$/;
const TYPE_FIELD = /^(?:(?:error_)?(?:type|code)|status(?:_code)?|reason)$/;

/** `429 …`, `429: …`, `my-gateway API error (429): …`, `API Error: 429 …` and `upstream returned HTTP 429`. */
const STATUS_IN_TEXT =
	/^([45]\d\d)(?=[\s:]|$)|\b(?:error(?: code)?|status(?: ?code)?|http|upstream(?: \w+)?)[ :=(]{1,3}([45]\d\d)(?![\w.,]\d|\w| ?(?:ms|s|tokens)\b)/im;
const ADAPTER_PREFIX = /^(?:[45]\d\d\b:?|[^\n:]{1,80} API error \([45]\d\d\):)\s*/;
/** `server_error: …`, `Error Code server_error: …`, `litellm.RateLimitError: …` and `ThrottlingException: …`. */
const TYPE_PREFIX =
	/^(?:Error Code |Codex error: |\w+\.)?([a-z]+(?:_[a-z]+)+|(?:[A-Z][a-z]*)+(?:Error|Exception))(?::|$)/;
/** The start of a body: the whole message, or an error object that a gateway relays. */
const BODY_START = /^(?:\[\s*)?\{\s*"|(?:\[\s*)?\{\s*"(?:error"\s*:|type"\s*:\s*"error")/;
const QUOTED_CONTENT = new RegExp(
	[
		/```[\s\S]*/,
		/`[^`]*`?/,
		/"(?:[^"\\]|\\.)*"?/,
		/“[^”]*”?/,
		/(?<![\p{L}\d])['‘](?:[^'’]|['’](?=\p{L}))*['’]?/u,
		/[{<][\s\S]*[}>]/,
		// A path or a URL, but no time zone.
		/(?<![^\s(=])(?!(?:Africa|America|Asia|Atlantic|Australia|Europe|Pacific)\/)[^\s(=/\\]*[/\\]\S*[^\s.,:;)]/,
	]
		.map(({ source }) => source)
		.join("|"),
	"gu",
);

function toSnakeCase(name: string): string {
	return name
		.replace(/(?<=[a-z])(?=[A-Z])|[^a-zA-Z\d]+/g, "_")
		.replace(/^_+/, "")
		.toLowerCase();
}

/** Parses the JSON at the start of `text`, even if the adapter has truncated it or has appended a hint. */
function parseBody(text: string): unknown {
	try {
		return parseJson(text);
	} catch {
		// Only nesting that overflows the stack throws.
		return undefined;
	}
}

/** Returns the index at which `text` embeds an error's body, or -1 if it has none outside quotes. */
function findBodyIndex(text: string): number {
	const bodyIndex = text.search(BODY_START);
	const quotations = text.matchAll(QUOTED_CONTENT);
	return quotations.some(({ index, 0: quotation }) => index < bodyIndex && bodyIndex < index + quotation.length)
		? -1
		: bodyIndex;
}

/** Adds the message `text` to `error`, with the body that it embeds, if any. */
function readMessage(error: ProviderError, text: string, depth: number): void {
	// A proxy's HTML page is boilerplate, which says nothing about this request.
	if (/^\s*<(?:!doctype|html|head)/i.test(text)) return;
	const bodyIndex = findBodyIndex(text);
	const prose = bodyIndex < 0 ? text : text.slice(0, bodyIndex).replace(/b'$/, "");
	const unquoted = prose.replace(QUOTED_CONTENT, "…").trim();
	const [, leadingStatus, statedStatus] = STATUS_IN_TEXT.exec(unquoted) ?? [];
	error.status ??= Number(leadingStatus ?? statedStatus) || undefined;
	const type = TYPE_PREFIX.exec(unquoted)?.[1];
	if (type) error.types.push(toSnakeCase(type));
	if (unquoted) error.text += `${unquoted}\n`;
	if (bodyIndex >= 0) readValue(error, parseBody(text.slice(bodyIndex)), depth + 1);
}

/** Adds `value`, a part of an error's body, to `error`. */
function readValue(error: ProviderError, value: unknown, depth: number): void {
	if (depth > MAX_NESTING_DEPTH) return;
	if (typeof value === "string") readMessage(error, value.trim(), depth);
	if (typeof value !== "object" || value === null) return;
	for (const [key, child] of Object.entries(value)) {
		const name = toSnakeCase(key);
		const isScalar = typeof child === "string" || typeof child === "number";
		if (isScalar) error.fields.set(name, String(child));
		if (Array.isArray(value) || NESTED_FIELD.test(name)) readValue(error, child, depth + 1);
		else if (name === "headers") {
			for (const [header, text] of Object.entries(child ?? {})) error.headers[header.toLowerCase()] ??= String(text);
		} else if (isScalar && TYPE_FIELD.test(name)) {
			if (/^[45]\d\d$/.test(String(child))) error.status ??= Number(child);
			else error.types.push(toSnakeCase(String(child)));
		}
	}
}

/** Returns the fields of the error in `message`. `response` is the response to its request, if Pi reported one. */
export function parseProviderError(message: FailedMessage, response?: ProviderResponse): ProviderError {
	// Bedrock reports no failed response. Its status and exception name are in a diagnostic.
	const details = message.diagnostics?.findLast(({ details }) => details?.status || details?.errorCode)?.details;
	const text = (message.errorMessage ?? "").slice(0, MAX_MESSAGE_LENGTH);
	const prefix = ADAPTER_PREFIX.exec(text)?.[0] ?? "";
	const statuses = [response?.status, details?.status, prefix.match(/[45]\d\d(?=\D*$)/)?.[0]].map(Number);
	const isMidStream = response !== undefined && response.status < 400;
	const error: ProviderError = {
		status: statuses.find((status) => status >= 400),
		isMidStream,
		types: [message.rawStopReason, details?.errorCode].filter((type) => typeof type === "string").map(toSnakeCase),
		text: "",
		headers: isMidStream ? {} : { ...response?.headers },
		fields: new Map(),
	};
	const body = text.slice(prefix.length);
	// The OpenAI adapters serialize an `error` field that is a plain string.
	readValue(error, body.startsWith('"') ? parseBody(body) : body, 0);
	return error;
}
