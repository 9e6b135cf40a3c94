import type { ProviderError } from "./parse.ts";

/** The wait after a failure whose provider names none. */
const DEFAULT_WAIT_MS = 5 * 60_000;
const DAY_MS = 86_400_000;

const UNITS: readonly [pattern: string, milliseconds: number][] = [
	["ms|msecs?|milliseconds?", 1],
	["s|secs?|seconds?", 1000],
	["m|mins?|minutes?", 60_000],
	["h|hrs?|hours?", 3_600_000],
	["d|days?", DAY_MS],
	["w|weeks?", 7 * DAY_MS],
];
/** A number and its unit. The group of the unit is at its index in `UNITS`, after the number's. */
const AMOUNT = `(\\d+(?:\\.\\d+)?|an? |one )\\s?(?:${UNITS.map(([pattern]) => `(${pattern})`).join("|")})(?![a-z])`;
const DURATION = `(?:${AMOUNT}(?:,? (?:and )?)?)+`;

/** The words that introduce a wait or a time in a message. */
const LEAD_IN = String.raw`\b(?:again|retry(?:ing)?|retry-after|resets?|wait|available|access|refresh(?:es|ed)?|renews?|resumes?|until|server requested)\b`;
const DURATION_IN_TEXT = new RegExp(
	`${LEAD_IN}:?(?: (?:in|after|for|about|approximately|at least):?)* ~?(${DURATION})`,
	"i",
);
const DATE_IN_TEXT = new RegExp(
	String.raw`(?:${LEAD_IN}:?(?: (?:at|on|after))?|将在) (?=\d|[a-z]{3,9},? \d)` +
		String.raw`(?:(?<isoDate>\d{4}-\d\d-\d\d)|(?:[a-z]{3}, )?(?<monthDay>[a-z]{3,9} \d\d?|\d\d? [a-z]{3,9})(?:st|nd|rd|th)?\b(?:,? (?<year>\d{4}))?)?` +
		String.raw`(?:(?:T|,? at |,? )?(?<hour>\d\d?)(?=:\d\d| ?[ap]m\b)(?::(?<minute>\d\d)(?::(?<second>\d\d(?:\.\d+)?))?)? ?(?<meridiem>[ap]m)?)?` +
		String.raw` ?\(?(?<zone>(?:UTC|GMT)?[+-]\d\d?(?::?\d\d)?|UTC|GMT|Z\b|[a-z]+(?:/[a-z_-]+)+)?`,
	"gi",
);

/** Fields of a body that hold a wait or a time: Google's, Codex's, and those of gateways. */
const WAIT_FIELD =
	/^(?:retry_(?:delay|after(?:_seconds|_ms)?)|quota_reset_(?:delay|time_stamp)|resets?_(?:at|in_seconds))$/;
const RESET_HEADER = /^(?=.*(?:rate-?limit|codex))(?!.*overage)(.*)reset(?:-after(?:-seconds)?|-at)?(.*)$/;

function parseDuration(text: string): number {
	return text
		.matchAll(new RegExp(AMOUNT, "gi"))
		.map(
			([, count = "", ...units]) =>
				(/\d/.test(count) ? Number(count) : 1) * (UNITS[units.findIndex(Boolean)]?.[1] ?? 0),
		)
		.reduce((total, milliseconds) => total + milliseconds, 0);
}

/** Returns the time that the header or field `name` gives as `value`: a count, a Unix time, a duration or a date. */
function parseTimeValue(name: string, value: string | undefined, now: number): number {
	const text = value?.trim() ?? "";
	if (/^\d+(?:\.\d+)?$/.test(text)) {
		const count = Number(text);
		if (/[-_]ms$/.test(name)) return now + count;
		if (count >= 1e12) return count;
		return count >= 1e9 ? count * 1000 : now + count * 1000;
	}
	if (new RegExp(`^${DURATION}$`, "i").test(text)) return now + parseDuration(text);
	return /\d{4}/.test(text) ? Date.parse(text) : Number.NaN;
}

/** Returns the offset from UTC of `zone` at `time`, in milliseconds. With no `zone`, it is the local one's. */
function getZoneOffset(zone: string | undefined, time: number): number {
	if (zone === undefined) return -new Date(time).getTimezoneOffset() * 60_000;
	let offset = zone;
	try {
		if (zone.includes("/"))
			offset = new Date(time).toLocaleString("en", { timeZone: zone, timeZoneName: "longOffset" });
	} catch {
		return Number.NaN;
	}
	const [, sign, hours = 0, minutes = 0] = /([+-])(\d\d?):?(\d\d)?$/.exec(offset) ?? [];
	return (sign === "-" ? -1 : 1) * (Number(hours) * 60 + Number(minutes)) * 60_000;
}

/** Returns the first time after `now` that the groups of a `DATE_IN_TEXT` match can mean. */
function resolveDate(groups: Record<string, string | undefined>, now: number): number {
	const { isoDate, monthDay, year, hour, minute = 0, second = 0, meridiem, zone } = groups;
	const today = new Date(now + getZoneOffset(zone, now));
	const years = year ? [year] : [today.getUTCFullYear(), today.getUTCFullYear() + 1];
	const midnight = Math.floor(today.getTime() / DAY_MS) * DAY_MS;
	let days = hour ? [midnight, midnight + DAY_MS] : [];
	if (isoDate) days = [Date.parse(isoDate)];
	if (monthDay) days = years.map((candidate) => Date.parse(`${monthDay} ${candidate} UTC`));
	const hours = meridiem ? (Number(hour) % 12) + (/p/i.test(meridiem) ? 12 : 0) : Number(hour ?? 0);
	const wallTimes = days.map((day) => day + ((hours * 60 + Number(minute)) * 60 + Number(second)) * 1000);
	return wallTimes.map((time) => time - getZoneOffset(zone, time)).find((time) => time > now) ?? Number.NaN;
}

function findTimesInText({ text, types }: ProviderError, now: number): number[] {
	const duration = DURATION_IN_TEXT.exec(text)?.[1];
	// Z.ai states Beijing time, and names no zone.
	const defaultZone = types.some((type) => /^13\d\d$/.test(type)) ? "+08:00" : undefined;
	return [
		duration ? now + parseDuration(duration) : Number.NaN,
		Number(/limit reached\|(\d{10})\b/.exec(text)?.[1]) * 1000,
		...text
			.matchAll(DATE_IN_TEXT)
			.map(({ groups }) => resolveDate({ ...groups, zone: groups?.zone ?? defaultZone }, now)),
	];
}

/** Returns the latest reset among the limits that `error` has reached. Providers also list those that it has not. */
function findResetTime({ headers, status, text }: ProviderError, now: number): number {
	const times = Object.entries(headers).flatMap(([name, value]) => {
		const [, prefix, suffix] = RESET_HEADER.exec(name) ?? [];
		if (prefix === undefined) return [];
		const [remaining, state, usedPercent] = ["remaining", "status", "used-percent"].map(
			(field) => headers[prefix + field + suffix],
		);
		const isReached =
			(remaining ?? state ?? usedPercent) === undefined
				? status === 429
				: Number(remaining) <= 0 || state === "rejected" || Number(usedPercent) >= 100;
		// A request can exceed a limit on tokens of which some remain.
		const isNamed = name.includes("tokens") && /tokens per min/i.test(text);
		return isReached || isNamed ? [parseTimeValue(name, value, now)].filter(Number.isFinite) : [];
	});
	return Math.max(...times);
}

/** Returns the time from which the model that failed with `error` at `now` may be tried again. */
export function getRetryTime(error: ProviderError, now: number): number {
	const times = [
		...["retry-after-ms", "x-ms-retry-after-ms", "retry-after"].map((name) =>
			parseTimeValue(name, error.headers[name], now),
		),
		...[...error.fields].flatMap(([name, value]) => (WAIT_FIELD.test(name) ? parseTimeValue(name, value, now) : [])),
		...findTimesInText(error, now),
		findResetTime(error, now),
	];
	return times.find(Number.isFinite) ?? now + DEFAULT_WAIT_MS;
}
