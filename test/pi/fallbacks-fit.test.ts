import { createErrorReply, describe, expect } from "../support/test.ts";
import { createLocalSelection, test } from "../support/two-providers.ts";

const QUOTA = createErrorReply(429, "You exceeded your current quota. Check your billing details.");
const NO_WAIT = createErrorReply(429, "Rate limit reached", { "retry-after": "0" });
const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
const IMAGES = [{ type: "image", data: PIXEL, mimeType: "image/png" }];

/** Starts Pi on `local/<model>`, with the `fallbacks` of that provider. */
function startWithFallbacks(testEnv, model, fallbacks) {
	const input = ["text", "image"];
	testEnv.addProvider("local", [
		{ id: "text" },
		{ id: "text2" },
		{ id: "vision", input },
		{ id: "vision2", input },
		{ id: "small", contextWindow: 30_000, maxTokens: 2000 },
	]);
	testEnv.updatePiSettings({ compaction: { keepRecentTokens: 1, reserveTokens: 1000 } });
	testEnv.updateRegistryEntry(createLocalSelection(model, { fallbackModels: fallbacks.map((id) => `local/${id}`) }));
	return testEnv.startRpc();
}

async function sendImage(testEnv, pi, ...replies) {
	testEnv.server.script.push(...replies);
	await Promise.all([pi.waitUntilSettled(), pi.sendRequest("prompt", { message: "look", images: IMAGES })]);
}

const listModels = ({ server }) => server.requests.map(({ model }) => model);

describe("the context window", () => {
	test("a fallback stays while the conversation does not fit the first choice", async ({ testEnv }) => {
		const pi = await startWithFallbacks(testEnv, "small", ["text"]);
		testEnv.server.promptTokens = 50_000;
		await pi.sendPrompt("go", NO_WAIT);
		await pi.sendPrompt();
		await pi.sendPrompt();
		expect([listModels(testEnv), pi.footer]).toEqual([["small", "text", "text", "text"], "⏸ plan fallback:text"]);
		expect(pi.noticeText.match(/.*does not fit.*/g)).toEqual([
			"The conversation does not fit the context window of local/small. Staying on its fallback local/text.",
		]);
		await pi.sendRequest("compact");
		expect((await pi.sendPrompt()).model).toBe("small");
	});

	test("a resumed session stays on the fallback too, until the user picks the first choice", async ({ testEnv }) => {
		const pi = await startWithFallbacks(testEnv, "small", ["text"]);
		testEnv.server.promptTokens = 28_000;
		await pi.sendPrompt("go", QUOTA);
		await pi.stop();
		const resumedPi = await testEnv.startRpc(["--continue"]);
		await resumedPi.sendPrompt();
		await resumedPi.pickModel("small", undefined, "local");
		await resumedPi.sendPrompt();
		expect(listModels(testEnv)).toEqual(["small", "text", "text", "small"]);
	});

	test("the new prompt counts towards the size", async ({ testEnv }) => {
		const pi = await startWithFallbacks(testEnv, "small", ["text"]);
		await pi.sendPrompt("go", NO_WAIT);
		expect((await pi.sendPrompt("word ".repeat(30_000))).model).toBe("text");
	});
});

describe("images", () => {
	test("go to the first fallback that reads them", async ({ testEnv }) => {
		const pi = await startWithFallbacks(testEnv, "vision", ["text", "vision2"]);
		await sendImage(testEnv, pi, QUOTA);
		expect(listModels(testEnv)).toEqual(["vision", "vision2"]);
		expect(JSON.stringify(testEnv.server.lastRequest.body)).toContain("image_url");
	});

	test("stop the run, with the reason, if no fallback reads them", async ({ testEnv }) => {
		const pi = await startWithFallbacks(testEnv, "vision", ["text"]);
		await sendImage(testEnv, pi, QUOTA);
		expect(listModels(testEnv)).toEqual(["vision"]);
		expect(pi.noticeText).toMatch(/No fallback is left.*\nlocal\/text cannot read the conversation's images\./);
	});

	test("in a queued message move the run from one fallback to the next", async ({ testEnv }) => {
		const pi = await startWithFallbacks(testEnv, "vision", ["text", "vision2"]);
		await pi.sendPrompt("go", QUOTA, async () => {
			await pi.sendRequest("prompt", { message: "look", images: IMAGES, streamingBehavior: "followUp" });
			return "answer";
		});
		expect(listModels(testEnv)).toEqual(["vision", "text", "vision2"]);
		expect(pi.noticeText).toContain(
			"local/text cannot read the conversation's images.\nUsing the fallback local/vision2.",
		);
	});

	test("keep the fallback running if the first choice reads none", async ({ testEnv }) => {
		const pi = await startWithFallbacks(testEnv, "text", ["vision"]);
		await pi.sendPrompt("go", NO_WAIT);
		await sendImage(testEnv, pi);
		await pi.sendPrompt();
		expect(listModels(testEnv)).toEqual(["text", "vision", "vision", "vision"]);
	});

	test("that the first choice has already dropped prevent neither the fallback nor the return", async ({ testEnv }) => {
		const pi = await startWithFallbacks(testEnv, "text", ["text2"]);
		await sendImage(testEnv, pi, NO_WAIT);
		await pi.sendPrompt();
		expect(listModels(testEnv)).toEqual(["text", "text2", "text"]);
	});
});

describe("summaries", () => {
	test("a compaction uses the fallbacks, by the size of its own request", async ({ testEnv }) => {
		const pi = await startWithFallbacks(testEnv, "vision", ["text", "small"]);
		testEnv.server.promptTokens = 50_000;
		await sendImage(testEnv, pi);
		await pi.sendPrompt();
		testEnv.server.script.push(QUOTA, createErrorReply(402, "Pay first."));
		const { summary } = await pi.sendRequest("compact");
		expect(summary).toContain("answer from small");
		expect(listModels(testEnv).slice(2).join(" ")).toMatch(/^vision text( small)+$/);
		expect(pi.noticeText).toMatch(/local\/vision failed: 429.*\nContinuing with its fallback local\/text\./);
	});

	test("an automatic compaction uses them, and one that is a bad request does not", async ({ testEnv }) => {
		const pi = await startWithFallbacks(testEnv, "small", ["text"]);
		await pi.sendPrompt();
		await pi.sendPrompt();
		testEnv.server.script.push(createErrorReply(400, "The roles do not alternate."));
		await expect(pi.sendRequest("compact")).rejects.toThrow("The roles do not alternate.");
		testEnv.server.promptTokens = 29_500;
		await pi.sendPrompt("more", "answer", QUOTA);
		expect(pi.events.findLast(({ type }) => type === "compaction_end").result.summary).toContain("answer from text");
	});

	test("a branch summary uses them", async ({ testEnv }) => {
		const pi = await startWithFallbacks(testEnv, "text", ["text2"]);
		await pi.sendPrompt("first");
		await pi.sendPrompt("second");
		const { messages } = await pi.sendRequest("get_fork_messages");
		testEnv.server.script.push(QUOTA, "the summary");
		await pi.runCommand(`/test-summarize ${messages[1].entryId}`);
		expect(listModels(testEnv)).toEqual(["text", "text", "text", "text2"]);
		expect((await pi.sendPrompt()).texts.join()).toContain("the summary");
	});
});
