import { isRelayOf } from "../../src/features/guard/tool-input.ts";
import { createToolCall, expect, getFixturePath, test } from "../support/test.ts";
import { createBashCall, getToolResult } from "./guard-support.ts";

const ACTION_TOOLS = ["-e", getFixturePath("action-tools")];

/** Returns the result of each `[toolName, input]` in `calls`, sent as one batch: "ran", "asked" or "blocked". */
async function getOutcomes(pi, calls) {
	const { texts } = await pi.sendPrompt(
		"go",
		calls.map(([name, input]) => createToolCall(name, input)),
	);
	return texts
		.slice(-calls.length)
		.map((text) => (!text.startsWith("Blocked") ? "ran" : text.includes("did not allow") ? "asked" : "blocked"));
}

async function expectOutcomes(pi, cases) {
	const outcomes = await getOutcomes(pi, cases);
	expect(cases.map(([name, input], index) => [name, input, outcomes[index]])).toEqual(cases);
}

test("an answer covers one action of a tool, also after a reload", async ({ testEnv }) => {
	const pi = await testEnv.startRpc(ACTION_TOOLS);
	const allowedCalls = [
		["process", { action: "list" }],
		["notes", { kind: "show" }],
		["subagent", { agent: "scout" }],
		["mcp", { search: "a" }],
		["mcp", { tool: "docs_*" }],
	];
	pi.answers.push(...Array(4).fill("Allow for this session"), "Always");
	await getOutcomes(pi, allowedCalls);
	expect(pi.dialogs[0].options.slice(1, 3)).toEqual([
		"Allow for this session: process:list",
		"Always allow: process:list",
	]);
	expect(pi.dialogs.map(({ title }) => title.includes("is not guarded"))).toEqual([false, false, true, false, false]);
	await pi.reload();
	await expectOutcomes(pi, [
		...allowedCalls.map((call) => [...call, "ran"]),
		["mcp", { search: "b" }, "ran"],
		["process", { action: "start", command: "rm a" }, "blocked"],
		["process", { action: "start", command: "ls" }, "asked"],
		["process", { action: "clear" }, "asked"],
		["notes", { kind: "erase" }, "asked"],
		["subagent", { action: "delete", agent: "scout" }, "asked"],
		["mcp", { tool: "docs_delete" }, "asked"],
		["mcp", { search: "a", tool: "docs_delete" }, "asked"],
		["mcp", { connect: "docs" }, "asked"],
	]);
});

test("one question covers an action and its command, and saves each in its own list", async ({ testEnv }) => {
	const pi = await testEnv.startRpc(ACTION_TOOLS);
	const call = createToolCall("process", { action: "start", command: "npm run dev" });
	expect([await getToolResult(pi, call, "Always"), await getToolResult(pi, call)]).toEqual(["ran", "ran"]);
	expect(pi.dialogs.map(({ options }) => options[2])).toEqual([
		"Always allow: process:start, and in this folder: npm run dev",
	]);
	expect([testEnv.readJson("agent/pi-plan-build.json"), testEnv.readRegistry()]).toEqual([
		{ guard: { allowTools: ["process:start"] } },
		{ [testEnv.project]: { guard: { allowCommands: ["npm run dev"] } } },
	]);
});

test("the commands of an allowed tool are classified, and the lists take actions", async ({ testEnv }) => {
	testEnv.updateRegistryEntry({
		guard: { allowTools: ["process", "subagent", "mcp"], blockTools: ["mcp:*delete*"], blockCommands: ["curl"] },
	});
	await expectOutcomes(await testEnv.startRpc(ACTION_TOOLS), [
		["process", { action: "start", command: "tail -f log" }, "ran"],
		["process", { action: "start", command: "npm test" }, "asked"],
		["process", { action: "start", command: "ls > a" }, "blocked"],
		["process", { action: "start", command: "curl --version" }, "blocked"],
		["process", { action: "start", command: ["sh", "-c", "rm a"] }, "blocked"],
		["process", { action: "start", command: "git", args: ["commit"] }, "blocked"],
		["subagent", { agent: "scout", gate: "rm a" }, "blocked"],
		["subagent", { agent: "scout", gate: { command: "rm a" } }, "blocked"],
		["mcp", { tool: "shell_run", args: '{"command": "rm a"}' }, "blocked"],
		["mcp", { tool: "docs_read" }, "ran"],
		["mcp", { tool: "docs_delete_page" }, "blocked"],
	]);
});

test.each([
	["mcp__my_docs__run", { command: "make" }, true],
	["mcp__my_docs__run", { command: "make check" }, false],
	["mcp__my_docs__run_all", {}, false],
	["mcp__dummy_docs__run", {}, false],
])("a gateway's call covers the nested call %s %j: %s", (toolName, input, expected) => {
	const outerCall = { toolName: "mcp", input: { tool: "my-docs_run", args: { command: "make" } } };
	expect(isRelayOf(outerCall, { toolName, input })).toBe(expected);
});

test("alwaysBlockCommands adds up across layers, and applies at once, in both modes and to any tool", async ({
	testEnv,
}) => {
	testEnv.writeFile(testEnv.userFile, { guard: { alwaysBlockCommands: ["touch"], allowCommands: ["touch"] } });
	const pi = await testEnv.startRpc(ACTION_TOOLS);
	expect(await getToolResult(pi, createBashCall("touch a"))).toMatch(
		/^Blocked: "touch" is in guard.alwaysBlockCommands in \S+json:\d+\./,
	);
	await pi.runCommand("/build");
	await expectOutcomes(pi, [["bash", { command: "mkdir early" }, "ran"]]);
	testEnv.updateRegistryEntry({ guard: { alwaysBlockCommands: ["mkdir"] } });
	await expectOutcomes(pi, [
		["bash", { command: "echo > b; sh -c 'touch a'" }, "blocked"],
		["bash", { command: "mkdir late" }, "blocked"],
		["process", { action: "start", command: "touch a" }, "blocked"],
		["bash", { command: "echo touch > c" }, "ran"],
	]);
	await pi.sendRequest("bash", { command: "touch own" });
	expect(["early", "late", "a", "b", "c", "own"].filter((name) => testEnv.hasFile(name))).toEqual([
		"early",
		"c",
		"own",
	]);
});

test("an untrusted project's alwaysBlockCommands applies in print mode, with modes off", async ({ testEnv }) => {
	testEnv.writeFile(testEnv.userFile, { modes: false });
	testEnv.writeFile(".pi/plan-build-mode.json", { guard: { alwaysBlockCommands: ["touch"] } });
	testEnv.server.script.push(createBashCall("touch a"));
	const { request } = await testEnv.runPrint();
	expect([request.texts.at(-1), testEnv.hasFile("a")]).toEqual([
		expect.stringContaining(".pi/plan-build-mode.json"),
		false,
	]);
});

test("an unreadable block list blocks the calls that it applies to", async ({ testEnv }) => {
	testEnv.writeFile(testEnv.userFile, { guard: { alwaysBlockCommands: "touch" } });
	const pi = await testEnv.startRpc(["--build"]);
	expect(await getToolResult(pi, createBashCall("touch a"))).toMatch(
		/^Blocked: guard.alwaysBlockCommands cannot be read.*json:\d/,
	);
	await expectOutcomes(pi, [["write", { path: "b", content: "" }, "ran"]]);
	await pi.runCommand("/plan");
	for (const [key, readOutcome] of [
		["blockCommands", "ran"],
		["blockTools", "blocked"],
	]) {
		testEnv.writeFile(testEnv.userFile, { guard: { [key]: 7 } });
		await pi.reload();
		await expectOutcomes(pi, [
			["bash", { command: "ls" }, "blocked"],
			["read", { path: "b" }, readOutcome],
		]);
	}
});
