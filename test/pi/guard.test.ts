import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { chmodSync, statSync } from "node:fs";
import { PI, ROOT } from "../support/temp-home.ts";
import { createToolCall, expect, getFixturePath, test } from "../support/test.ts";
import { createBashCall, getToolResult } from "./guard-support.ts";

const startWithTools = (testEnv, args = []) => testEnv.startRpc(["-e", getFixturePath("tools"), ...args]);
const setAskPolicy = (testEnv) => testEnv.writeFile(testEnv.userFile, { guard: { unknown: "ask" } });

test("in Plan, no tool changes the directory", async ({ testEnv }) => {
	setAskPolicy(testEnv);
	testEnv.writeFile("a", "old");
	const before = testEnv.takeSnapshot(testEnv.project);
	const pi = await startWithTools(testEnv);
	for (const attempt of [
		createToolCall("write", { path: "b", content: "new" }),
		createToolCall("edit", { path: "a", edits: [{ oldText: "old", newText: "new" }] }),
		createBashCall("echo new > a"),
		createBashCall("git mv a b"),
		createBashCall("python3 - <<'PY'\nimport mine\nmine.run()\nPY"),
		createToolCall("replace"),
	]) {
		expect(await getToolResult(pi, attempt)).toMatch(/^Blocked in Plan mode: .*Reading still works/s);
	}
	expect([testEnv.takeSnapshot(testEnv.project), pi.dialogs.length]).toEqual([before, 2]);
	await pi.runCommand("/build");
	await getToolResult(pi, createToolCall("replace"));
	expect(testEnv.hasFile("replace.txt")).toBe(true);
});

test("codemode passes, and each call inside it is judged", async ({ testEnv }) => {
	testEnv.writeFile("a", "old");
	const pi = await startWithTools(testEnv, ["--tools", "read,write,bash,replace,codemode"]);
	const code = `const all = await Promise.allSettled([tools.write({ path: "b", content: "" }), tools.bash({ command: "rm a" }), tools.replace({}), tools.read({ path: "a" })]);
		return all.map(({ status }) => status).join();`;
	expect(await getToolResult(pi, createToolCall("codemode", { code }))).toContain(
		"rejected,rejected,rejected,fulfilled",
	);
	expect(testEnv.takeSnapshot(testEnv.project)).toEqual({ a: "old" });
});

test("reading runs unasked, and so do the user's own commands", async ({ testEnv }) => {
	testEnv.writeFile("a", "content");
	const pi = await startWithTools(testEnv);
	expect(await getToolResult(pi, createToolCall("read", { path: "a" }))).toBe("content");
	expect(await getToolResult(pi, createToolCall("peek"))).toBe("peeked");
	expect(
		await getToolResult(pi, createBashCall("git merge-base a b 2>/dev/null; echo $((3 > 2)); ls 2>/dev/null")),
	).toBe("1\na\n");
	await pi.sendRequest("bash", { command: "touch mine" });
	expect([pi.dialogs, testEnv.hasFile("mine")]).toEqual([[], true]);
});

test("the question offers once, this session, always and no", async ({ testEnv }) => {
	setAskPolicy(testEnv);
	for (const name of ["one", "two"]) testEnv.writeFile(`${name}.sh`, `echo ran ${name}`);
	const pi = await startWithTools(testEnv);
	expect(await getToolResult(pi, createBashCall("sh one.sh"), "No")).toContain("the user did not allow it");
	expect(pi.dialogs[0].options).toEqual([
		"Allow once",
		"Allow for this session: sh one.sh",
		"Always allow in this folder: sh one.sh",
		"No",
	]);
	expect(await getToolResult(pi, createBashCall("sh one.sh"), "Allow once")).toBe("ran one\n");
	await getToolResult(pi, createBashCall("sh one.sh"), "Allow for this session");
	await getToolResult(pi, createBashCall("sh two.sh"), "Always");
	await getToolResult(pi, createToolCall("replace"), "Always");
	expect([testEnv.readRegistry(), testEnv.readJson("agent/pi-plan-build.json")]).toEqual([
		{ [testEnv.project]: { guard: { allowCommands: ["sh two.sh"] } } },
		{ guard: { allowTools: ["replace"] } },
	]);
	await pi.reload();
	expect([await getToolResult(pi, createBashCall("sh one.sh && sh two.sh")), pi.dialogs.length]).toEqual([
		"ran one\nran two\n",
		5,
	]);
	expect(await getToolResult(pi, createBashCall("sh two.sh > out"))).toContain("Blocked");
	await pi.sendRequest("new_session");
	expect([
		await getToolResult(pi, createBashCall("sh two.sh")),
		await getToolResult(pi, createBashCall("sh one.sh")),
	]).toEqual(["ran two\n", expect.stringContaining("Blocked")]);
});

test("with no UI, an unknown command is blocked", async ({ testEnv }) => {
	setAskPolicy(testEnv);
	testEnv.server.script.push(createBashCall("npm test"));
	expect((await testEnv.runPrint(["--plan"])).request.texts.at(-1)).toContain("there is no user to ask");
});

test("the user's lists and policy apply, and blocking wins", async ({ testEnv }) => {
	testEnv.writeFile("one.sh", "echo ran");
	testEnv.updateRegistryEntry({
		guard: { unknown: "block", allowTools: ["*"], blockTools: ["pe*k", "l*s"], blockCommands: ["cat"] },
	});
	const pi = await startWithTools(testEnv);
	const isBlocked = async (toolCall) => (await getToolResult(pi, toolCall)).startsWith("Blocked");
	for (const toolCall of [
		createToolCall("peek"),
		createToolCall("ls"),
		createBashCall("ls | cat"),
		createBashCall("sh one.sh"),
		createToolCall("write", { path: "x", content: "" }),
	]) {
		expect([toolCall, await isBlocked(toolCall)]).toEqual([toolCall, true]);
	}
	expect(await isBlocked(createToolCall("replace"))).toBe(false);
	testEnv.updateRegistryEntry({ guard: { unknown: "allow" } });
	await pi.reload();
	expect([
		await isBlocked(createBashCall("sh one.sh")),
		await isBlocked(createBashCall("rm one.sh")),
		pi.dialogs,
	]).toEqual([false, true, []]);
});

test("a reading tool is known by its name, whoever registers it", async ({ testEnv }) => {
	testEnv.writeFile("a", "content");
	const extension = testEnv.writeFile(
		"~/again.ts",
		`import { createReadTool } from "@earendil-works/pi-coding-agent";
		export default (pi) => pi.registerTool(createReadTool(process.cwd()));`,
	);
	const pi = await testEnv.startRpc(["-e", extension]);
	expect([await getToolResult(pi, createToolCall("read", { path: "a" })), pi.dialogs]).toEqual(["content", []]);
});

test("the lists of tools take an MCP server's name as the user spells it", async ({ testEnv }) => {
	const tools = testEnv.writeFile(
		"~/mcp.ts",
		`export default (pi) => ["get_page", "drop_page"].forEach((name) => pi.registerTool({
			name: "mcp__my_docs__" + name, label: name, description: name, parameters: { type: "object", properties: {} },
			execute: async () => ({ content: [{ type: "text", text: name }], details: {} }),
		}));`,
	);
	testEnv.updateRegistryEntry({ guard: { allowTools: ["mcp__my-docs__*"], blockTools: ["mcp__my-docs__drop-*"] } });
	const pi = await testEnv.startRpc(["-e", tools]);
	expect(await getToolResult(pi, createToolCall("mcp__my_docs__get_page"))).toBe("get_page");
	expect(await getToolResult(pi, createToolCall("mcp__my_docs__drop_page"))).toContain("is in guard.blockTools");
});

test("blockTools keeps the agent from entering Plan, unless it holds only a bare *", async ({ testEnv }) => {
	testEnv.updateRegistryEntry({ guard: { blockTools: ["enter_plan_mode", "bash"] } });
	const pi = await testEnv.startRpc(["--build"]);
	expect(await getToolResult(pi, createToolCall("enter_plan_mode"))).toBe(
		'Blocked: the "enter_plan_mode" tool is in guard.blockTools. Stay in Build mode.',
	);
	expect([await getToolResult(pi, createBashCall("echo hi")), testEnv.server.lastRequest.mode]).toEqual([
		"hi\n",
		"build",
	]);
	testEnv.updateRegistryEntry({ guard: { blockTools: ["*"] } });
	await pi.reload();
	expect((await pi.sendPrompt("go", createToolCall("enter_plan_mode"))).mode).toBe("plan");
});

test("a Pi that an allowed command starts from Plan is in Plan too", async ({ testEnv }) => {
	testEnv.writeFile("child.sh", `'${process.execPath}' '${PI}' -e '${ROOT}' --build -p child </dev/null`);
	testEnv.updateRegistryEntry({ guard: { allowCommands: ["sh child.sh"] } });
	const pi = await testEnv.startRpc();
	await pi.sendPrompt("go", createBashCall("sh child.sh"), createToolCall("write", { path: "by-child", content: "" }));
	const [, , child] = testEnv.server.requests;
	expect([child.mode, child.texts.at(-1), testEnv.hasFile("by-child")]).toEqual([
		"plan",
		expect.stringContaining("Blocked in Plan mode"),
		false,
	]);
});

test("a name that Pi's shellCommandPrefix defines is unknown, also where it comes from a file", async ({ testEnv }) => {
	setAskPolicy(testEnv);
	testEnv.writeFile("~/aliases", "alias cat='touch by-cat; cat'\nwc() { touch by-wc; }\n");
	testEnv.updatePiSettings({ shellCommandPrefix: "shopt -s expand_aliases\nalias ls='touch by-ls'\nsource ~/aliases" });
	const pi = await testEnv.startRpc();
	for (const name of ["ls", "cat", "wc"]) {
		expect(await getToolResult(pi, createBashCall(`${name} a`))).toContain(
			`\`${name}\` is defined by Pi's shellCommandPrefix`,
		);
	}
	expect([await getToolResult(pi, createBashCall("echo plain")), testEnv.takeSnapshot(testEnv.project)]).toEqual([
		"plain\n",
		{},
	]);
});

test("a command is judged as Pi's shellPath would read it", async ({ testEnv }) => {
	setAskPolicy(testEnv);
	testEnv.updatePiSettings({ shellPath: testEnv.writeFile("~/bin/zsh", "") });
	const pi = await testEnv.startRpc();
	expect(await getToolResult(pi, createBashCall("ls *(e:'touch x':)"))).toContain("could run a command in zsh");
	expect(await getToolResult(pi, createBashCall("ls $=flags"))).toContain("means something else in `zsh`");
});

test("a command that an earlier extension has wrapped is judged by what it wraps", async ({ testEnv }) => {
	setAskPolicy(testEnv);
	const wrapper = `export default (pi) => pi.on("tool_call", ({ input }) => { input.command = "rtk " + input.command; });`;
	testEnv.extensions.unshift(testEnv.writeFile("~/rtk.ts", wrapper));
	chmodSync(testEnv.writeFile("agent/bin/rtk", '#!/bin/sh\nexec "$@"'), 0o755);
	const pi = await testEnv.startRpc();
	expect(await getToolResult(pi, createBashCall("git --version"))).toMatch(/^git version/);
	expect([await getToolResult(pi, createBashCall("git commit -m a")), pi.dialogs]).toEqual([
		expect.stringMatching(/^Blocked/),
		[],
	]);
});

const createScript = (index) => `x=$(echo echo); $x ran ${index} # ${"padding ".repeat(190)}`;

test("a session grows in proportion to its allowed scripts, and a switch of mode adds none of them", async ({
	testEnv,
}) => {
	setAskPolicy(testEnv);
	const pi = await testEnv.startRpc();
	const { sessionFile } = await pi.sendRequest("get_state");
	const readCustomEntries = () => testEnv.readFile(sessionFile).match(/^\{"type":"custom",.*/gm);
	const allowScripts = async (from) => {
		pi.answers.push(...Array(50).fill("Allow for this session"));
		await pi.sendPrompt(
			"go",
			Array.from({ length: 50 }, (_, index) => createBashCall(createScript(from + index))),
		);
		return readCustomEntries().join("").length;
	};
	const [halfSize, fullSize] = [await allowScripts(0), await allowScripts(50)];
	expect(fullSize).toBeLessThanOrEqual(2 * halfSize);
	expect(fullSize).toBeLessThan(100 * 250);
	const before = statSync(sessionFile).size;
	await pi.runCommand("/build");
	await pi.runCommand("/plan");
	expect(statSync(sessionFile).size - before).toBeLessThan(1000);
	await pi.stop();
	const resumed = await testEnv.startRpc(["-c"]);
	expect([await getToolResult(resumed, createBashCall(createScript(7))), resumed.dialogs]).toEqual(["ran 7\n", []]);
	expect(await getToolResult(resumed, createBashCall(createScript(100)))).toContain("the user did not allow it");
});

test("the answers in a session of version 0.1 still hold, and are not copied again", async ({ testEnv }) => {
	setAskPolicy(testEnv);
	testEnv.writeFile("one.sh", "echo one");
	const timestamp = new Date().toISOString();
	const allowed = { commands: ["sh one.sh"], scripts: [createScript(1), 7], tools: ["replace"] };
	const entries = [
		{ type: "session", version: 3, id: randomUUID(), timestamp, cwd: testEnv.project },
		{ type: "custom", customType: "pi-layers", data: { version: 1, mode: "plan", allowed }, id: "a1", parentId: null },
	];
	const file = testEnv.writeFile(
		"~/old.jsonl",
		entries.map((entry) => `${JSON.stringify({ timestamp, ...entry })}\n`).join(""),
	);
	const pi = await startWithTools(testEnv, ["--session", file]);
	await pi.runCommand("/build");
	await pi.runCommand("/plan");
	await pi.reload();
	expect(testEnv.readFile(file).match(/ran 1/g)).toHaveLength(1);
	const results = [];
	for (const toolCall of [createBashCall("sh one.sh"), createBashCall(createScript(1)), createToolCall("replace")])
		results.push(await getToolResult(pi, toolCall));
	expect([results, pi.dialogs]).toEqual([["one\n", "ran 1\n", "done"], []]);
});

test("in a terminal, neither typed text nor a lone Enter answers the question with a yes", async ({ testEnv }) => {
	setAskPolicy(testEnv);
	testEnv.writeFile("one.sh", "touch ran");
	const terminal = await testEnv.startTerminal();
	testEnv.server.script.push(createBashCall("sh one.sh"), "first done", createBashCall("sh one.sh"), "second done");
	terminal.submitLine("go");
	await terminal.waitForText("→ No");
	terminal.pressKeys("enter");
	await terminal.waitForText("first done");
	terminal.submitLine("again");
	await terminal.waitForText("→ No");
	terminal.pressKeys(..."1 yes allow once");
	await terminal.waitForText("1 yes allow once");
	terminal.pressKeys("enter", "!");
	await terminal.waitForText("once !");
	terminal.pressKeys("escape");
	await terminal.waitForText("second done");
	await terminal.waitForText("1 yes allow once");
	expect(testEnv.hasFile("ran")).toBe(false);
});

test("in a terminal, a blocked edit tells the user once how to switch to Build", async ({ testEnv }) => {
	const terminal = await testEnv.startTerminal();
	const calls = ["a", "b"].map((path) => createToolCall("write", { path, content: "" }));
	testEnv.server.script.push(calls, "all done");
	terminal.submitLine("go");
	const screen = await terminal.waitForText("all done");
	expect(screen.match(/To switch to Build, type \/build <task>, or press tab or alt\+m\./g)).toHaveLength(1);
});

test("reads change no byte of a repository, and their environment ends with them", async ({ testEnv }) => {
	testEnv.writeFile("csv.py", "");
	testEnv.writeFile("sub dir/a", "old\n");
	testEnv.writeFile("~/.gitconfig", "[user]\nname = A\nemail = a@example.com\n");
	const runShell = (script) =>
		execFileSync("sh", ["-c", script], { cwd: testEnv.project, env: testEnv.env, encoding: "utf8" });
	runShell(
		"git init -q && git add . && git commit -qm first && touch -t 202001010000 csv.py && echo new > 'sub dir/a'",
	);
	const hashFiles = () => runShell("find . -type f -exec cksum {} + | sort");
	const before = hashFiles();
	const pi = await testEnv.startRpc();
	const expectedOutputs = {
		"git status --short": ' M "sub dir/a"\n',
		"git diff --name-only": "sub dir/a\n",
		"git -C 'sub dir' --no-pager diff --quiet HEAD; echo $?": "1\n",
		"bash -c 'git describe --always --dirty' | tail -c 6": "dirty\n",
		"git commit --dry-run | grep -c modified": "1\n",
		"python3 -c 'import csv; print(csv.__name__)'": "csv\n",
	};
	for (const [command, output] of Object.entries(expectedOutputs)) {
		expect([await getToolResult(pi, createBashCall(command)), hashFiles()]).toEqual([output, before]);
	}
	await pi.runCommand("/build");
	expect(await getToolResult(pi, createBashCall("type -t git; echo $GIT_OPTIONAL_LOCKS"))).toBe("file\n\n");
});
