import { join } from "node:path";
import { PI_PACKAGE } from "../support/temp-home.ts";
import { createSelection, createToolCall, describe, expect, getFixturePath, test } from "../support/test.ts";

const GLOBAL = "agent/plan-build-mode.json";
const OWN_TOOLS = ["submit_plan", "enter_plan_mode", "ask_question", "complete_step"];
const DEFAULT_TOOLS = ["bash", "edit", "read", "write"];
const presets = {
	review: { tools: ["read", "grep"], instructions: "Only point out bugs." },
	shell: { tools: ["bash", "write"], instructions: "Use the shell." },
	bare: "p/a",
};

const getToolNames = ({ body }) => (body.tools ?? []).map((tool) => tool.function.name);
/** Returns the sorted names of the tools in `request`, except those of pi-layers. */
const getOtherToolNames = (request) =>
	getToolNames(request)
		.filter((name) => !OWN_TOOLS.includes(name))
		.sort();
const getNextToolNames = async (pi) => getOtherToolNames(await pi.sendPrompt());
const getInstructions = ({ texts }) =>
	texts.filter((text) => text.startsWith("<preset")).map((text) => text.split("\n").at(-2));

describe("tools", () => {
	test("a preset sets them and leaves ours alone, and leaving it restores what was there", async ({ testEnv }) => {
		testEnv.writeFile(GLOBAL, { presets });
		const pi = await testEnv.startRpc();
		const before = getToolNames(await pi.sendPrompt()).sort();
		await pi.runCommand("/preset review");
		expect(getToolNames(await pi.sendPrompt()).sort()).toEqual(
			[...before.filter((name) => OWN_TOOLS.includes(name)), "grep", "read"].sort(),
		);
		await pi.runCommand("/preset shell");
		expect(await getNextToolNames(pi)).toEqual(["bash", "write"]);
		await pi.runCommand("/preset bare");
		expect(getToolNames(await pi.sendPrompt()).sort()).toEqual(before);
		await pi.runCommand("/preset review --session");
		await pi.sendRequest("new_session");
		expect(await getNextToolNames(pi)).toEqual(DEFAULT_TOOLS);
	});

	test("they survive a reload, a resume and /tree, and so does the way back", async ({ testEnv }) => {
		testEnv.writeFile(GLOBAL, { presets });
		testEnv.extensions.push(getFixturePath("tools"));
		const first = await testEnv.startRpc();
		const defaultTools = await getNextToolNames(first);
		await first.sendPrompt();
		await first.runCommand("/preset review --session");
		await first.reload();
		expect(await getNextToolNames(first)).toEqual(["grep", "read"]);
		await first.sendPrompt();
		const [, early, , late] = (await first.sendRequest("get_fork_messages")).messages;
		await first.runCommand(`/test-tree ${early.entryId}`);
		expect(await getNextToolNames(first)).toEqual(["grep", "read"]);
		await first.stop();

		const second = await testEnv.startRpc(["-c"]);
		expect(await getNextToolNames(second)).toEqual(["grep", "read"]);
		await second.runCommand("/preset off");
		await second.stop();
		const third = await testEnv.startRpc(["-c"]);
		expect(await getNextToolNames(third)).toEqual(defaultTools);
		await third.runCommand(`/test-tree ${late.entryId}`);
		expect(await getNextToolNames(third)).toEqual(defaultTools);
	});

	test("a session that ran under --preset gets its tools back without it", async ({ testEnv }) => {
		testEnv.writeFile(GLOBAL, { presets });
		expect(getOtherToolNames((await testEnv.runPrint(["--preset", "review"])).request)).toEqual(["grep", "read"]);
		expect(getOtherToolNames((await testEnv.runPrint(["-c"])).request)).toEqual(DEFAULT_TOOLS);
	});

	test.for([
		[["--tools", "read,bash"], ["read"]],
		[["--tools", "-read"], ["grep"]],
		[["--exclude-tools", "grep"], ["read"]],
		[["--no-builtin-tools"], []],
		[["--no-tools"], []],
	])("they never turn on what %j excludes", async ([args, tools], { testEnv }) => {
		testEnv.writeFile(GLOBAL, { active: "review", presets });
		const { request, stderr } = await testEnv.runPrint(args);
		expect([getOtherToolNames(request), stderr]).toEqual([tools, ""]);
	});

	test("a project's list only narrows", async ({ testEnv }) => {
		testEnv.writeFile(GLOBAL, { presets });
		testEnv.writeFile(".pi/plan-build-mode.json", {
			presets: { team: { tools: ["read", "find"] }, review: { tools: ["grep", "bash"] } },
		});
		testEnv.trustProject();
		const pi = await testEnv.startRpc(["--preset", "team"]);
		expect([await getNextToolNames(pi), pi.noticeText]).toEqual([
			["read"],
			`Preset "team" lists the tool "find", which is off. A project's preset cannot turn a tool on.`,
		]);
		await pi.runCommand("/preset review --session");
		expect(await getNextToolNames(pi)).toEqual(["grep"]);
	});

	test("a wildcard matches tools that register late, also within a project's list", async ({ testEnv }) => {
		const source = `export default (pi) => pi.registerCommand("connect", { handler: async (names) => names.split(" ").forEach(
			(name) => pi.registerTool({ name, label: "", description: "x", parameters: { type: "object", properties: {} }, execute() {} })) });`;
		testEnv.extensions.push(testEnv.writeFile("~/late.ts", source));
		testEnv.writeFile(GLOBAL, { active: "x", presets: { x: { tools: ["gr*", "mcp__my-docs__*", "lookup", "bash"] } } });
		testEnv.writeFile(".pi/plan-build-mode.json", { presets: { x: { tools: ["grep", "mcp__*", "lookup"] } } });
		testEnv.trustProject();
		const pi = await testEnv.startRpc();
		await pi.runCommand("/connect lookup mcp__my_docs__search mcp__mail__send");
		expect([await getNextToolNames(pi), pi.noticeText]).toEqual([["grep", "lookup", "mcp__my_docs__search"], ""]);
	});

	test("they never loosen the guard", async ({ testEnv }) => {
		testEnv.writeFile(GLOBAL, { active: "shell", presets });
		await (await testEnv.startRpc()).sendPrompt("go", createToolCall("write", { path: "made.txt", content: "" }));
		expect(testEnv.hasFile("made.txt")).toBe(false);
	});

	test("a tool that is not listed cannot be reached through codemode", async ({ testEnv }) => {
		const source = `export default (pi) => pi.registerTool({ name: "later", label: "", description: "x", exposure: "codemode",
			parameters: { type: "object", properties: {} }, execute: async () => ({ content: [{ type: "text", text: "ran" }] }) });`;
		testEnv.extensions.push(testEnv.writeFile("~/later.ts", source));
		testEnv.writeFile(GLOBAL, { active: "code", presets: { code: { tools: ["codemode"] } } });
		const pi = await testEnv.startRpc(["--build"]);
		const { texts } = await pi.sendPrompt("go", createToolCall("codemode", { code: "return await tools.later({});" }));
		expect(texts.at(-1)).toContain('Preset "code" does not allow the tool "later".');
	});

	test("a name that Pi does not have gets one warning", async ({ testEnv }) => {
		testEnv.writeFile(GLOBAL, {
			active: "x",
			presets: { x: { tools: ["raed", "bash", "teleport", "mcp__later__search"] } },
		});
		const pi = await testEnv.startRpc();
		expect([await getNextToolNames(pi), pi.noticeText]).toEqual([
			["bash"],
			'Preset "x" lists the tool "raed", which Pi does not have. Did you mean "read"?\nPreset "x" lists the tool "teleport", which Pi does not have.',
		]);
	});
});

describe("instructions", () => {
	test("are appended once, replaced by the next preset's, and withdrawn on leaving", async ({ testEnv }) => {
		testEnv.writeFile(GLOBAL, { presets: { a: { instructions: "First." }, b: { instructions: "Second." } } });
		const pi = await testEnv.startRpc();
		const plain = await pi.sendPrompt();
		await pi.runCommand("/preset a");
		await pi.sendPrompt();
		await pi.reload();
		await pi.sendPrompt();
		await pi.runCommand("/preset b");
		await pi.sendPrompt();
		await pi.runCommand("/preset off");
		await pi.sendPrompt();
		const last = await pi.sendPrompt();
		expect(getInstructions(last)).toEqual([
			"First.",
			"Second.",
			"The instructions of earlier presets no longer apply.",
		]);
		expect(last.texts.slice(0, plain.texts.length)).toEqual(plain.texts);
	});

	test("come back after a compaction", async ({ testEnv }) => {
		testEnv.writeFile(GLOBAL, { active: "review", presets });
		testEnv.updatePiSettings({ compaction: { keepRecentTokens: 1 } });
		const pi = await testEnv.startRpc();
		await pi.sendPrompt();
		await pi.sendPrompt();
		await pi.sendRequest("compact");
		expect(getInstructions(await pi.sendPrompt())).toEqual(["Only point out bugs."]);
	});
});

describe("Pi's preset.ts example", () => {
	const file = { plan: { ...createSelection("a", "high"), ...presets.review }, implement: createSelection("b") };

	test("its presets.json works as it is, and no preset is active by being there", async ({ testEnv }) => {
		testEnv.writeFile("agent/presets.json", file);
		expect((await testEnv.runPrint()).request.modelAndLevel).toBe("base:medium");
		const { request } = await testEnv.runPrint(["--preset", "plan"]);
		expect([request.modelAndLevel, getOtherToolNames(request), getInstructions(request)]).toEqual([
			"a:high",
			["grep", "read"],
			["Only point out bugs."],
		]);
	});

	test.for([
		["push", []],
		["push", ["--preset", "implement"]],
		["unshift", ["--preset", "implement"]],
	])(
		"Pi still starts with the example loaded (%s, %j), and a notice says to remove it",
		async ([order, args], { testEnv }) => {
			testEnv.writeFile("agent/presets.json", file);
			testEnv.extensions[order](join(PI_PACKAGE, "examples/extensions/preset.ts"));
			const pi = await testEnv.startRpc(args);
			expect(pi.noticeText).toMatch(/it replaces Pi's preset\.ts example\. Remove .*preset\.ts; your presets stay\./);
			expect((await pi.sendPrompt()).model).toBe(args.length > 0 ? "b" : "base");
		},
	);
});
