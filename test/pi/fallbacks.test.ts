import { setTimeout } from "node:timers/promises";
import { createErrorReply, createSelection, createToolCall, describe, expect } from "../support/test.ts";
import { createLocalSelection, test } from "../support/two-providers.ts";

const QUOTA = createErrorReply(429, "You exceeded your current quota, please check your plan and billing details.");
const pinWithFallbacks = (testEnv, fallbackModels = ["local/n"], overrides = {}) =>
	testEnv.updateRegistryEntry(createLocalSelection("m", { thinkingLevel: "high", fallbackModels, ...overrides }));

describe("when the provider fails, the run continues with the fallback", () => {
	test.for([
		QUOTA,
		createErrorReply(402, "Insufficient credits"),
		createErrorReply(401, "Incorrect API key provided"),
		createErrorReply(429, "Rate limit reached"),
		createErrorReply(503, "Service unavailable"),
	])("$status $message", async (error, { testEnv }) => {
		pinWithFallbacks(testEnv);
		testEnv.server.script.push(error);
		const { status, stdout, stderr, request } = await testEnv.runPrint();
		expect([status, stdout, testEnv.server.requestedModels, request.level]).toEqual([
			0,
			"answer from n\n",
			["local/m", "local/n"],
			"high",
		]);
		expect(stderr).toMatch(
			new RegExp(`\nlocal/m failed: ${error.status}.*${error.message}.*\nContinuing with its fallback local/n.\n$`),
		);
		expect(request.body.messages).toEqual(
			testEnv.server.requests[0].body.messages.map((message) => expect.objectContaining({ role: message.role })),
		);
	});

	test("a connection that the server drops", async ({ testEnv }) => {
		pinWithFallbacks(testEnv, ["local/n:low"]);
		testEnv.server.script.push(() => testEnv.server.dropConnections() ?? "never read");
		expect((await testEnv.runPrint()).request.modelAndLevel).toBe("n:low");
	});

	test("in mid-run, and no tool call runs twice", async ({ testEnv }) => {
		pinWithFallbacks(testEnv);
		testEnv.server.script.push(createToolCall("bash", { command: "echo once >> log" }), QUOTA);
		const { request } = await testEnv.runPrint();
		expect([testEnv.readFile("log"), testEnv.server.requestedModels, request.body.messages.at(-1).role]).toEqual([
			"once\n",
			["local/m", "local/m", "local/n"],
			"tool",
		]);
	});

	test("and sends a queued follow-up with it", async ({ testEnv }) => {
		pinWithFallbacks(testEnv);
		const pi = await testEnv.startRpc();
		const { texts } = await pi.sendPrompt("first", async () => {
			await pi.sendRequest("prompt", { message: "second", streamingBehavior: "followUp" });
			return QUOTA;
		});
		expect([testEnv.server.requestedModels, texts]).toEqual([
			["local/m", "local/n"],
			expect.arrayContaining(["first", "second"]),
		]);
	});

	test("skipping models that are forbidden, unavailable or too small", async ({ testEnv }) => {
		testEnv.addProvider("local", ["m", "n", { id: "tiny", contextWindow: 1000 }]);
		pinWithFallbacks(testEnv, ["p/a", "local/gone", "locked/x", "local/tiny", "local/n"], { blockModels: ["p"] });
		testEnv.server.promptTokens = 5000;
		const pi = await testEnv.startRpc();
		await pi.sendPrompt();
		await pi.sendPrompt("more", QUOTA);
		expect(testEnv.server.requestedModels).toEqual(["local/m", "local/m", "local/n"]);
	});
});

test.for([
	createErrorReply(400, "Invalid value for max_tokens: 500"),
	createErrorReply(400, "This model's maximum context length is 8192 tokens."),
])("no fallback for $message", async (error, { testEnv }) => {
	testEnv.updatePiSettings({ retry: { enabled: false }, compaction: { enabled: false } });
	pinWithFallbacks(testEnv);
	testEnv.server.script.push(error);
	expect([(await testEnv.runPrint()).status, testEnv.server.requestedModels]).toEqual([1, ["local/m"]]);
});

test("no fallback for an abort", async ({ testEnv }) => {
	pinWithFallbacks(testEnv);
	const pi = await testEnv.startRpc();
	await pi.sendPrompt("go", async () => (await pi.sendRequest("abort")) ?? "late");
	expect([testEnv.server.requestedModels, pi.footer]).toEqual([["local/m"], "⏸ plan folder:m"]);
});

test("a missing model is replaced at the start, with a notice, and restored when it appears", async ({ testEnv }) => {
	pinWithFallbacks(testEnv, ["local/n"], { model: "new" });
	const pi = await testEnv.startRpc();
	expect([pi.noticeText, pi.footer]).toEqual([
		expect.stringMatching(/local\/new.* does not exist.* Using its fallback local\/n\.$/),
		"⏸ plan fallback:n",
	]);
	await pi.sendPrompt();
	testEnv.addProvider("local", ["new", "n"]);
	await pi.sendPrompt();
	expect([testEnv.server.requestedModels, pi.footer]).toEqual([["local/n", "local/new"], "⏸ plan folder:new"]);
});

test.for([["-p"], ["--mode", "json"]])(
	"when all fail, each cause is reported once, and %s exits 1",
	async (args, { testEnv }) => {
		pinWithFallbacks(testEnv, ["local/n", "p/a"]);
		testEnv.server.script.push(
			createErrorReply(401, "first cause"),
			createErrorReply(503, "second cause"),
			createErrorReply(402, "third cause"),
		);
		const { status, stdout, stderr } = await testEnv.runPi([...args, "hello"]);
		expect([status, testEnv.server.requestedModels]).toEqual([1, ["local/m", "local/n", "p/a"]]);
		expect(stderr.match(/\w+ cause/g)?.sort()).toEqual(["first cause", "second cause", "third cause"]);
		expect([stderr.includes("No fallback is left, and p/a failed"), stdout.includes("answer from")]).toEqual([
			true,
			false,
		]);
	},
);

test("the first choice is tried again at the first prompt after the provider's wait", async ({ testEnv }) => {
	pinWithFallbacks(testEnv, ["local/n:low"]);
	const pi = await testEnv.startRpc();
	await pi.sendPrompt("go", createErrorReply(429, "Rate limit reached", { "retry-after-ms": "1" }));
	expect(pi.footer).toBe("⏸ plan fallback:n");
	await setTimeout(2);
	await pi.sendPrompt("again", QUOTA);
	await pi.sendPrompt("within five minutes");
	expect(testEnv.server.requests.map(({ modelAndLevel }) => modelAndLevel)).toEqual([
		"m:high",
		"n:low",
		"m:high",
		"n:low",
		"n:low",
	]);
});

test("a fallback is never saved or remembered, and a continued session starts on the first choice", async ({
	testEnv,
}) => {
	const plan = createLocalSelection("m", { thinkingLevel: "high", fallbackModels: ["local/n"] });
	testEnv.writeFile("agent/pi-plan-build.json", { modeSelections: { enabled: true, plan } });
	const before = testEnv.takeSnapshot(testEnv.agentDir);
	const pi = await testEnv.startRpc();
	await pi.sendPrompt("go", QUOTA);
	await pi.stop();
	await testEnv.runPrint(["-c"]);
	expect([testEnv.server.requestedModels, testEnv.takeSnapshot(testEnv.agentDir)]).toEqual([
		["local/m", "local/n", "local/m"],
		before,
	]);
});

test("the list belongs to the model beside it", async ({ testEnv }) => {
	testEnv.writeFile(testEnv.registry, { "*": createLocalSelection("m", { fallbackModels: ["local/n"] }) });
	const pi = await testEnv.startRpc();
	await pi.pickModel("a");
	await pi.sendPrompt("a pick", QUOTA);
	testEnv.server.script.push(QUOTA, QUOTA);
	await testEnv.runPrint(["--model", "p/b"]);
	testEnv.updateRegistryEntry(createSelection("c"));
	await testEnv.runPrint();
	expect(testEnv.server.requestedModels).toEqual(["p/a", "p/b", "p/c"]);
});

test("a retired model and a retired fallback are both passed, and a limit on tokens is not compacted", async ({
	testEnv,
}) => {
	pinWithFallbacks(testEnv, ["local/n", "p/a", "p/b"]);
	const pi = await testEnv.startRpc();
	await pi.sendPrompt(
		"go",
		createErrorReply(404, "The model m is retired."),
		createErrorReply(400, "The model n is not available on your plan."),
		createErrorReply(413, "Request too large on tokens per minute (TPM): reduce the length of the messages."),
	);
	expect(testEnv.server.requestedModels).toEqual(["local/m", "local/n", "p/a", "p/b"]);
	expect(pi.events.filter(({ type }) => type === "compaction_start")).toEqual([]);
});

test("Pi's retries come first for a tool call that the server cannot parse, and then the fallback", async ({
	testEnv,
}) => {
	const parseError = createErrorReply(500, "error parsing tool call: raw='{', err=unexpected end of JSON input");
	testEnv.updatePiSettings({ retry: { enabled: true, maxRetries: 2, baseDelayMs: 1 } });
	pinWithFallbacks(testEnv);
	const pi = await testEnv.startRpc();
	await pi.sendPrompt("one bad answer", parseError);
	expect([testEnv.server.requestedModels, pi.footer]).toEqual([["local/m", "local/m"], "⏸ plan folder:m"]);
	await pi.sendPrompt("only bad answers", parseError, parseError, parseError);
	expect(testEnv.server.requestedModels.slice(2)).toEqual(["local/m", "local/m", "local/m", "local/n"]);
});
