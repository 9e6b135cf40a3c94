import { createSelection, createToolCall, describe, expect, waitUntil } from "../support/test.ts";
import { createLocalSelection } from "../support/two-providers.ts";
import { createPackageTest } from "./support.ts";

const test = createPackageTest("pi-subagents");
const CHILD_PROMPT = "You are the test child.";
const isChildRequest = ({ texts }) => texts.some((text) => text.includes(CHILD_PROMPT));
const listToolNames = ({ body }) => body.tools.map((tool) => tool.function.name);

/**
 * Defines an agent with `frontMatter`, and scripts the parent to call it once with `args`. The child sends
 * `childReplies`, and then "my findings". Returns accessors for the child's requests and for its result.
 */
function scriptSubagent(testEnv, { frontMatter = "", ...args }, ...childReplies) {
	const header = `name: child\ndescription: A child\ntools: read, bash, write\n${frontMatter}`.trim();
	testEnv.writeFile("agent/agents/child.md", `---\n${header}\n---\n${CHILD_PROMPT}\n`);
	const { server } = testEnv;
	const parentReplies = [createToolCall("subagent", { agent: "child", task: "Look around.", ...args })];
	const start = server.requests.length;
	server.fallback = (request) =>
		isChildRequest(request) ? (childReplies.shift() ?? "my findings") : (parentReplies.shift() ?? "done");
	const findResult = () =>
		server.requests
			.slice(start)
			.filter((request) => !isChildRequest(request))
			.flatMap(({ texts }) => texts)
			.findLast((text) => /my findings|Nothing was sent|fail/i.test(text) && !text.includes("<tools>"));
	return {
		listRequests: () => server.requests.slice(start).filter(isChildRequest),
		waitForResult: () => waitUntil(findResult, () => JSON.stringify(server.lastRequest.texts.slice(1)), 90_000),
	};
}

describe.for([
	["in the foreground", { async: false }],
	["in the background", { async: true }],
	["in the background, with no extensions", { async: true, frontMatter: "extensions:" }],
])("a child %s", ([, launch]) => {
	test("sends nothing to a forbidden model, from another directory either", async ({ testEnv }) => {
		testEnv.updateRegistryEntry({ ...createLocalSelection("m"), allowModels: ["local"] });
		const child = scriptSubagent(testEnv, { ...launch, model: "p/b", cwd: testEnv.mkdir("~/other") });
		await (await testEnv.startRpc(["--build"])).sendPrompt();
		expect(await child.waitForResult()).toMatch(/p\/b.* is forbidden/);
		expect(new Set(testEnv.server.requestedModels)).toEqual(new Set(["local/m"]));
	});

	test("is refused under pi --approve -p by a limit that the project commits", async ({ testEnv }) => {
		testEnv.writeFile(".pi/plan-build-mode.json", { ...createLocalSelection("m"), allowModels: ["local"] });
		const child = scriptSubagent(testEnv, { ...launch, model: "p/b" });
		await testEnv.runPrint(["--approve"]);
		expect(await child.waitForResult()).toMatch(/p\/b.* is forbidden/);
		expect(new Set(testEnv.server.requestedModels)).toEqual(new Set(["local/m"]));
	});

	test("in Plan reads, changes nothing, and answers in text", async ({ testEnv }) => {
		testEnv.writeFile("keep.txt", "kept content");
		const child = scriptSubagent(testEnv, launch, [
			createToolCall("write", { path: "new.txt", content: "x" }),
			createToolCall("bash", { command: "rm keep.txt" }),
			createToolCall("read", { path: "keep.txt" }),
		]);
		const pi = await testEnv.startRpc();
		pi.answers.push("Allow once");
		await pi.sendPrompt();
		expect(await child.waitForResult()).toContain("my findings");
		expect([testEnv.hasFile("new.txt"), testEnv.hasFile("keep.txt")]).toEqual([false, true]);
		expect(child.listRequests().at(-1).texts.at(-1)).toContain("kept content");
		expect(JSON.stringify(child.listRequests())).not.toContain("submit_plan");
		expect([testEnv.hasFile("agent/plans"), pi.dialogs[0].title]).toEqual([
			false,
			expect.stringMatching(/not guarded/),
		]);
	});

	test("uses the project's account, and its usage counts towards the parent's session", async ({ testEnv }) => {
		testEnv.updateRegistryEntry({ accounts: { p: "acme" } });
		testEnv.writeFile("agent/auth.json", { "p@acme": { type: "api_key", key: "acme-key" } });
		const child = scriptSubagent(testEnv, { ...launch, model: "p/b" });
		const pi = await testEnv.startRpc(["--build"]);
		await pi.sendPrompt();
		expect(await child.waitForResult()).toContain("my findings");
		expect(new Set(testEnv.server.requests.map(({ apiKey }) => apiKey))).toEqual(new Set(["acme-key"]));
		const { sessionId } = await pi.sendRequest("get_state");
		const records = JSON.parse(testEnv.runCli("usage --requests --json").stdout);
		expect(records.filter(({ model }) => model === "b")).toMatchObject([{ session: sessionId, account: "acme" }]);
	});

	test("keeps its own model, tools and prompt under a preset", async ({ testEnv }) => {
		const work = { ...createSelection("a", "high"), instructions: "Speak French.", tools: ["read", "subagent"] };
		testEnv.updateRegistryEntry({ active: "work", presets: { work } });
		const writeCall = createToolCall("write", { path: "new.txt", content: "x" });
		const child = scriptSubagent(testEnv, { ...launch, model: "p/base:low" }, writeCall);
		await (await testEnv.startRpc(["--build"])).sendPrompt();
		expect(await child.waitForResult()).toContain("my findings");
		const [request] = child.listRequests();
		expect([request.modelAndLevel, request.texts.join().includes("French")]).toEqual(["base:low", false]);
		expect(listToolNames(request)).toEqual(expect.arrayContaining(["read", "bash", "write"]));
		expect(testEnv.hasFile("new.txt")).toBe(true);
	});
});

test("in a terminal, a forked child in Plan gets none of its parent's reminders, saves no plan, and prints nothing", async ({
	testEnv,
}) => {
	testEnv.updateRegistryEntry({ ...createSelection("a"), guard: { allowTools: ["subagent"] } });
	const launch = { async: false, context: "fork", model: "p/b" };
	// pi-subagents repeats the parent's list of tools in a fork's requests, so the child can still try this one.
	const submitCall = createToolCall("submit_plan", { title: "Do it", plan: "Do it." });
	const child = scriptSubagent(testEnv, launch, submitCall, createToolCall("write", { path: "new.txt", content: "x" }));
	const pi = await testEnv.startTerminal();
	pi.submitLine("look at the uploader");
	expect(await child.waitForResult()).toContain("my findings");
	const [{ texts, model, reminders }] = child.listRequests();
	expect([model, reminders, testEnv.hasFile("new.txt"), testEnv.hasFile("agent/plans")]).toEqual([
		"b",
		["plan"],
		false,
		false,
	]);
	expect(texts.join()).toContain("look at the uploader");
	expect(texts.join()).not.toContain("submit_plan");
	expect((await pi.waitForText("done")).match(/Using /g)).toHaveLength(1);
});
