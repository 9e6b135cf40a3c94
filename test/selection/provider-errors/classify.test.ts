import * as ai from "@earendil-works/pi-ai";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { analyzeFailure } from "../../../src/features/fallbacks/failover.ts";
import { ErrorServer } from "./error-server.ts";
import { FIXTURES } from "./fixtures.ts";

const analyzeText = (errorMessage, status?) =>
	analyzeFailure(ai, { stopReason: "error", errorMessage }, status && { status, headers: {} });

test.for(Object.entries(FIXTURES))("classifies the errors that arrive through %s", async ([api, repliesByAction]) => {
	using server = await ErrorServer.start();
	for (const [expectedAction, replies] of Object.entries(repliesByAction)) {
		for (const reply of replies) {
			server.requestCount = 0;
			const { action, cause } = await server.analyzeReply(api, reply);
			expect.soft([action, server.requestCount], cause).toEqual([expectedAction, 1]);
		}
	}
});

test.for([
	["fallback", "The CLI returned an error result: You've hit your limit · resets 9am (Europe/Paris)"],
	["fallback", "API Error: 529 Something broke"],
	["fallback", "my-gateway API error (402): Pay first"],
	["fallback", "No API key for provider: openai"],
	["fallback", "The security token included in the request is expired"],
	["fallback", "OAuth refresh failed for anthropic"],
	["fallback", "Connection error."],
	["fallback", "fetch failed"],
	["fallback", "The model runner has stopped with exit code 2"],
	["none", 'API Error: 400 {"type":"error","error":{"type":"invalid_request_error","message":"timeout: 500"}}'],
	["none", "Cannot read 'server error 503.txt'"],
	["none", "Request was aborted"],
	["none", "Cannot read properties of undefined"],
])("with no response, the action is %s for: %s", ([expectedAction, text]) => {
	expect(analyzeText(text).action).toBe(expectedAction);
});

test("quoted content never makes a 400 fall back", async () => {
	const phrases = ["rate limit exceeded", "invalid api key", "HTTP 503", "overloaded", '{"error":{"code":"billing"}}'];
	const content = fc.array(fc.constantFrom(...phrases), { minLength: 1 }).map((items) => items.join(" "));
	const quote = fc.constantFrom(
		JSON.stringify,
		(text) => `'${text}'`,
		(text) => `\`${text}\``,
	);
	const property = fc.property(content, quote, (text, addQuotes) => {
		const body = JSON.stringify({ error: { message: `The text ${addQuotes(text)} has no role.` } });
		expect(analyzeText(`400 ${body}`, 400).action).toBe("none");
	});
	await fc.assert(property, { seed: 21 });
});

test("any text is classified without an exception, and has a retry time", async () => {
	const fragment = fc.oneof(
		fc.string(),
		fc.json(),
		fc.constantFrom('{"error":', "resets at ", "9am (No/Zone)", "400 "),
	);
	const property = fc.property(fc.array(fragment), (fragments) => {
		const { action, retryTime } = analyzeText(fragments.join(""), 503);
		expect([action, Number.isFinite(retryTime)]).toEqual(["fallback", true]);
	});
	await fc.assert(property, { seed: 21 });
	expect(analyzeText(`{"error":${"[".repeat(100_000)}`, 503).action).toBe("fallback");
});
