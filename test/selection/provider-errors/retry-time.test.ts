import { expect, test } from "vitest";
import { parseProviderError } from "../../../src/selection/provider-errors/parse.ts";
import { getRetryTime } from "../../../src/selection/provider-errors/retry-time.ts";

const NOW = Date.parse("2030-01-10T12:00:00Z");
const [MINUTE, HOUR] = [60, 3600];

/** Returns the wait in seconds after a 429 with `body` and `headers`. */
function getWaitSeconds(body, headers = {}) {
	const errorMessage = `429 ${typeof body === "string" ? body : JSON.stringify(body)}`;
	return (getRetryTime(parseProviderError({ errorMessage }, { status: 429, headers }), NOW) - NOW) / 1000;
}

test.for([
	["Slow down. The limit is 60 requests in 1 minute.", 5 * MINUTE],
	["Please try again in 1m30s.", 90],
	["Try again in ~42 min.", 42 * MINUTE],
	["Please retry in 2.5s.", 2.5],
	["Your quota will reset after 3h19m30s.", 3 * HOUR + 19 * MINUTE + 30],
	["Retry after 500 milliseconds.", 0.5],
	["Try again in 20ms.", 0.02],
	["Try again in 2 days, 1 hour and 5 minutes.", 49 * HOUR + 5 * MINUTE],
	["Please wait 30 seconds before you retry.", 30],
	["Try again in an hour.", HOUR],
	["Server requested 90s retry delay (max: 60s).", 90],
	["You will regain access on 2030-01-11 at 00:00 UTC.", 12 * HOUR],
	["The limit resets at 2030-01-10T15:00:00.000+02:00", HOUR],
	["Try again after Thu, 10 Jan 2030 13:00:00 GMT", HOUR],
	["You've hit your limit · resets 9am (Europe/Paris)", 20 * HOUR],
	["You've hit your limit · resets Jan 11 at 4:30pm (America/New_York)", 33.5 * HOUR],
	["Try again at Jan 12th, 2030 1:00 PM UTC.", 49 * HOUR],
	["It resets at 2020-01-01 00:00 UTC.", 5 * MINUTE],
	[`Usage limit reached|${NOW / 1000 + 70}`, 70],
	[{ error: { code: "1308", message: "Your limit will reset at 2030-01-10 22:00:00" } }, 2 * HOUR],
	[{ error: { details: [{ "@type": "google.rpc.RetryInfo", retryDelay: "34s" }] } }, 34],
	[
		{ error: { message: JSON.stringify({ error: { details: [{ metadata: { quotaResetDelay: "2h1s" } }] } }) } },
		2 * HOUR + 1,
	],
	[{ error: { resets_at: NOW / 1000 + 99 } }, 99],
	[{ metadata: { headers: { "X-RateLimit-Remaining": "0", "X-RateLimit-Reset": String(NOW + 8000) } } }, 8],
])("the wait in %j is %d seconds", ([body, expectedSeconds]) => {
	expect(getWaitSeconds(body)).toBe(expectedSeconds);
});

test("a time of day with no zone is local", () => {
	const retryTime = new Date(NOW + getWaitSeconds("Try again at 3:45 PM.") * 1000);
	expect([retryTime.getHours(), retryTime.getMinutes()]).toEqual([15, 45]);
});

test.for([
	[{ "retry-after": "7" }, 7],
	[{ "retry-after": "soon" }, 5 * MINUTE],
	[{ "retry-after": "Thu, 10 Jan 2030 12:01:00 GMT" }, MINUTE],
	[{ "retry-after": "7", "retry-after-ms": "250" }, 0.25],
	[{ "x-ratelimit-reset": "12" }, 12],
	[{ "x-ratelimit-reset-requests": "6m0s", "x-ratelimit-remaining-requests": "99" }, 5 * MINUTE],
	[
		{
			"x-ratelimit-reset-requests": "9h",
			"x-ratelimit-remaining-requests": "99",
			"x-ratelimit-reset-tokens": "7.5s",
			"x-ratelimit-remaining-tokens": "0",
		},
		7.5,
	],
	[{ "anthropic-ratelimit-tokens-reset": "2030-01-10T12:00:40Z", "anthropic-ratelimit-tokens-remaining": "0" }, 40],
	[
		{
			"anthropic-ratelimit-unified-5h-reset": String(NOW / 1000 + HOUR),
			"anthropic-ratelimit-unified-5h-status": "rejected",
			"anthropic-ratelimit-unified-7d-reset": String(NOW / 1000 + 99 * HOUR),
			"anthropic-ratelimit-unified-7d-status": "allowed",
		},
		HOUR,
	],
	[{ "x-codex-primary-reset-after-seconds": "900", "x-codex-primary-used-percent": "100" }, 900],
])("the wait in the headers %j is %d seconds", ([headers, expectedSeconds]) => {
	expect(getWaitSeconds("Slow down.", headers)).toBe(expectedSeconds);
});
