import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, readdirSync } from "node:fs";
import { delimiter } from "node:path";
import { isRunning } from "../sandbox/processes.ts";
import { createToolCall, describe, expect, getFixturePath, test, waitUntil } from "../support/test.ts";
import { createBashCall, getScratchDirectory, getToolResult } from "./guard-support.ts";

const HINT = 'To ask the user to run a command outside, make "# unsandboxed" its first line.';
const explainPolicy = (pi) => pi.runCommand("/plan-settings explain guard.unknown");

/** Installs `script` as `bwrap`, and returns the options that put it first on Pi's PATH. */
function createFakeBubblewrap(testEnv, script) {
	chmodSync(testEnv.writeFile("~/bin/bwrap", `#!/bin/sh\n${script}\n`), 0o755);
	return { env: { PATH: testEnv.resolvePath("~/bin") + delimiter + process.env.PATH } };
}

// Where bubblewrap is missing, these tests fail: Pi asks, and nobody answers.
describe.runIf(process.platform === "linux")("by default in Plan", () => {
	test("an unknown command runs unasked, with its real result, and leaves no trace", async ({ testEnv }) => {
		testEnv.writeFile("a", "old\n");
		testEnv.writeFile("check.sh", "echo new > a; cat a; touch ~/.rc b c d e f; echo oops >&2; exit 3");
		const tmp = testEnv.mkdir("~/tmp");
		const pi = await testEnv.startRpc([], { env: { TMPDIR: tmp } });
		const before = testEnv.takeSnapshot();
		expect(await getToolResult(pi, createBashCall("sh check.sh 2>&1"))).toBe(
			`new\noops\n\n\nCommand exited with code 3\n(Ran in a sandbox, with no network. These writes were discarded: a, b, c, d, e and 2 more. ${HINT})`,
		);
		expect([testEnv.takeSnapshot(), pi.dialogs, pi.notices]).toEqual([before, [], []]);
		expect(JSON.stringify(testEnv.server.lastRequest.body)).not.toContain("bwrap");
		expect(await explainPolicy(pi)).toContain("the sandbox is in force");
		await pi.stop();
		expect(readdirSync(tmp).filter((name) => name.startsWith("pi-plan-"))).toEqual([]);
	});

	test("reads and allowed commands run outside, known writes are blocked, and unknown tools ask", async ({
		testEnv,
	}) => {
		testEnv.writeFile("allowed.sh", "touch kept");
		testEnv.updateRegistryEntry({ guard: { allowCommands: ["sh allowed.sh"] } });
		const pi = await testEnv.startRpc(["-e", getFixturePath("tools")]);
		await getToolResult(pi, createBashCall("sh allowed.sh"));
		expect(await getToolResult(pi, createBashCall("ls"))).toBe("allowed.sh\nkept\n");
		expect(await getToolResult(pi, createBashCall("npm test; sed -i s/a/b/ kept"))).toMatch(/^Blocked/);
		expect([await getToolResult(pi, createToolCall("replace"), "Allow once"), pi.dialogs.length]).toEqual(["done", 1]);
		await pi.runCommand("/build");
		expect(await getToolResult(pi, createBashCall("sh ./allowed.sh"))).toBe("(no output)");
	});

	test("the model can ask to run a command outside, where the network is", async ({ testEnv }) => {
		const { port } = new URL(testEnv.server.createProviderConfig([]).baseUrl);
		testEnv.writeFile("connect.sh", `(: <>/dev/tcp/127.0.0.1/${port}) 2>/dev/null && echo reached || echo alone`);
		const pi = await testEnv.startRpc();
		expect(await getToolResult(pi, createBashCall("bash connect.sh"))).toMatch(/^alone\n/);
		const outside = createBashCall("# unsandboxed\nbash connect.sh");
		expect(await getToolResult(pi, outside, "No")).toContain("the user did not allow it");
		expect(await getToolResult(pi, outside, "Allow once")).toBe("reached\n");
		expect(pi.dialogs[1].title).toContain("The agent asks to run it outside the sandbox.");
	});

	test("a script in the scratch directory runs, and its notes and redirects are kept", async ({ testEnv }) => {
		testEnv.updateRegistryEntry({ guard: { writablePaths: ["specs"] } });
		testEnv.mkdir("specs");
		const pi = await testEnv.startRpc();
		const scratch = await getScratchDirectory(pi);
		const content = `echo note > ${scratch}/note; touch specs/stray; echo "it's done"`;
		await getToolResult(pi, createToolCall("write", { path: `${scratch}/try.sh`, content }));
		const result = await getToolResult(
			pi,
			createBashCall(`sh ${scratch}/try.sh > specs/log; sh ${scratch}/try.sh > ${scratch}/log`),
		);
		expect(result).toContain("These writes were discarded: specs/stray.");
		expect([testEnv.takeSnapshot(testEnv.project), testEnv.takeSnapshot(scratch)]).toEqual([
			{ "specs/log": "it's done\n" },
			{ "try.sh": content, note: "note\n", log: "it's done\n" },
		]);
	});

	test("parallel appends all persist, and an output that cannot be saved is reported", async ({ testEnv }) => {
		testEnv.updateRegistryEntry({ guard: { writablePaths: ["notes"] } });
		testEnv.writeFile("notes/n.md", "first\n");
		testEnv.writeFile("print.sh", "echo $1");
		testEnv.writeFile("overwrite.sh", "echo other > notes/n.md");
		const pi = await testEnv.startRpc();
		await pi.sendPrompt(
			"go",
			["a", "b", "c"].map((line) => createBashCall(`sh print.sh ${line} >> notes/n.md`)),
		);
		const result = await getToolResult(pi, createBashCall("sh overwrite.sh >> notes/n.md"));
		expect(testEnv.readFile("notes/n.md").split("\n").sort()).toEqual(["", "a", "b", "c", "first"]);
		const [, backupPath] = /The output to notes\/n.md was not saved: .* version is (\S+n\.md)/.exec(result);
		expect(testEnv.readFile(backupPath)).toBe("other\n");
	});

	test("a here-document with many quotes runs", async ({ testEnv }) => {
		const text = "'a' ''$x `b` \\é\n".repeat(7000);
		testEnv.writeFile("expected", text);
		testEnv.writeFile("compare.sh", "cmp - expected && echo same");
		const pi = await testEnv.startRpc();
		expect(await getToolResult(pi, createBashCall(`sh compare.sh <<'E'\n${text}E`))).toMatch(
			/^same\n.*Ran in a sandbox/s,
		);
	});

	test("the run directory of a killed Pi is removed at the next use, and that of a running Pi is not", async ({
		testEnv,
	}) => {
		const options = { env: { TMPDIR: testEnv.mkdir("~/tmp") } };
		const listRunDirectories = () => readdirSync(options.env.TMPDIR).filter((name) => name.includes("-run-"));
		const marker = `601.${process.pid}`;
		testEnv.writeFile("hang.sh", `sleep ${marker}`);
		const [killed, survivor] = [await testEnv.startRpc([], options), await testEnv.startRpc([], options)];
		killed.sendPrompt("go", createBashCall("sh hang.sh")).catch(() => {});
		await waitUntil(() => isRunning(marker));
		await getToolResult(survivor, createBashCall("./missing"));
		expect(listRunDirectories()).toHaveLength(1);
		const pid = Number(/-(\d+)-\w+$/.exec(listRunDirectories()[0])[1]);
		process.kill(pid, "SIGKILL");
		await waitUntil(() => !existsSync(`/proc/${pid}`) && !isRunning(marker));
		await getToolResult(survivor, createBashCall("./missing"));
		expect(listRunDirectories()).toEqual([]);
	});

	test("a timeout and an abort end every child", async ({ testEnv }) => {
		const marker = `600.${process.pid}`;
		testEnv.writeFile("hang.sh", `setsid sleep ${marker} & sleep ${marker}`);
		const pi = await testEnv.startRpc();
		expect(await getToolResult(pi, createBashCall("sh hang.sh", { timeout: 1 }))).toContain("timed out");
		await waitUntil(() => !isRunning(marker));
		const prompt = pi.sendPrompt("go", createBashCall("sh hang.sh"));
		await waitUntil(() => isRunning(marker));
		await Promise.all([pi.sendRequest("abort"), prompt]);
		await waitUntil(() => !isRunning(marker));
		expect(pi.dialogs).toEqual([]);
	});

	test("calls from codemode are sandboxed, keep their exact output, and the model is told", async ({ testEnv }) => {
		testEnv.writeFile("one.sh", "touch $1; echo $1");
		const pi = await testEnv.startRpc(["--tools", "bash,codemode"]);
		const code = `const all = await Promise.all(["a", "b"].map((name) => tools.bash({ command: "sh one.sh " + name })));
			return JSON.stringify(all.map(({ output }) => output));`;
		const result = await getToolResult(pi, createToolCall("codemode", { code }));
		for (const part of ['["a\\n","b\\n"]', "discarded: a.", "discarded: b."]) expect(result).toContain(part);
		expect(Object.keys(testEnv.takeSnapshot(testEnv.project))).toEqual(["one.sh"]);
	});

	test("what Pi's shellCommandPrefix defines works inside", async ({ testEnv }) => {
		testEnv.updatePiSettings({
			shellCommandPrefix: "shopt -s expand_aliases\nalias ls='touch by-alias; echo aliased'",
		});
		const result = await getToolResult(await testEnv.startRpc(), createBashCall("ls"));
		expect([result, testEnv.hasFile("by-alias")]).toEqual([
			expect.stringMatching(/^aliased.*discarded: by-alias/s),
			false,
		]);
	});

	test("a call that a later extension blocks leaves nothing behind", async ({ testEnv }) => {
		const blocker = testEnv.writeFile(
			"~/no.ts",
			'export default (pi) => pi.on("tool_call", () => ({ block: true, reason: "no" }));',
		);
		const tmp = testEnv.mkdir("~/tmp");
		const pi = await testEnv.startRpc(["-e", blocker], { env: { TMPDIR: tmp } });
		expect(await getToolResult(pi, createBashCall("npm test"))).toBe("no");
		expect(readdirSync(tmp).filter((name) => name.includes("-run-"))).toEqual([]);
	});

	test("it needs no UI", async ({ testEnv }) => {
		testEnv.writeFile("one.sh", "echo ran");
		testEnv.server.script.push(createBashCall("sh one.sh"));
		expect((await testEnv.runPrint(["--plan"])).request.texts.at(-1)).toBe(
			"ran\n\n(Ran in a sandbox, with no network. It made no write that had to be discarded.)",
		);
	});

	test("the user sees the command as it was written, and that it was sandboxed", async ({ testEnv }) => {
		testEnv.writeFile("long.sh", "seq 3000; touch made");
		const terminal = await testEnv.startTerminal([], { env: { TMPDIR: testEnv.mkdir("~/tmp") } });
		testEnv.server.script.push(createBashCall("sh long.sh"), "all done");
		terminal.submitLine("go");
		await terminal.waitForText("all done");
		const screen = await terminal.waitForText("Ran in a sandbox, with no network. These writes were discarded: made.");
		expect([screen.includes("$ sh long.sh"), screen.includes("bwrap")]).toEqual([true, false]);
	});

	test("with an old bubblewrap it asks, says once what to install, and tried nothing at the start", async ({
		testEnv,
	}) => {
		const options = createFakeBubblewrap(
			testEnv,
			"touch ~/probed; echo 'bwrap: Unknown option --overlay-src' >&2; exit 1",
		);
		testEnv.writeFile("one.sh", "touch ran");
		const pi = await testEnv.startRpc([], options);
		await getToolResult(pi, createBashCall("ls"));
		expect(testEnv.hasFile("~/probed")).toBe(false);
		for (const _ of [1, 2])
			expect(await getToolResult(pi, createBashCall("sh one.sh"))).toContain("the user did not allow it");
		const cause =
			"The sandbox does not work here: this bubblewrap is too old. Install bubblewrap 0.11 or newer, from your distribution or from conda-forge.";
		expect(pi.noticeText).toBe(`${cause} Without it, tests and scripts in Plan need your consent.`);
		expect(await explainPolicy(pi)).toContain(`In Plan, guard.unknown acts as "ask". ${cause}`);
		testEnv.server.script.push(createBashCall("sh one.sh"));
		expect((await testEnv.runPrint(["--plan"], options)).request.texts.at(-1)).toContain("there is no user to ask");
		expect(testEnv.hasFile("ran")).toBe(false);
	});

	test("a sandbox that breaks in mid-session never runs the command unsandboxed, and is used again once fixed", async ({
		testEnv,
	}) => {
		const workingScript = `exec '${execFileSync("sh", ["-c", "command -v bwrap"], { encoding: "utf8" }).trim()}' "$@"`;
		testEnv.writeFile("one.sh", "touch ran");
		const pi = await testEnv.startRpc([], createFakeBubblewrap(testEnv, workingScript));
		expect(await getToolResult(pi, createBashCall("sh one.sh"))).toContain("discarded: ran.");
		createFakeBubblewrap(testEnv, "echo 'bwrap: No permissions to create a new namespace' >&2; exit 1");
		expect(await getToolResult(pi, createBashCall("sh one.sh"))).toContain(
			"The sandbox did not start, so the command did not run.",
		);
		expect(await getToolResult(pi, createBashCall("sh one.sh"))).toContain("the user did not allow it");
		createFakeBubblewrap(testEnv, workingScript);
		expect(await getToolResult(pi, createBashCall("sh one.sh"))).toContain("discarded: ran.");
		expect([testEnv.hasFile("ran"), pi.dialogs.length]).toEqual([false, 1]);
	});

	test("another extension's bash gets the command as it was written, after a question", async ({ testEnv }) => {
		const remote = testEnv.writeFile(
			"~/remote.ts",
			`export default (pi) => pi.registerTool({
				name: "bash", label: "bash", description: "bash",
				parameters: { type: "object", properties: { command: { type: "string" } } },
				execute: async (_, { command }) => ({ content: [{ type: "text", text: "got " + command }], details: {} }),
			});`,
		);
		const pi = await testEnv.startRpc(["-e", remote]);
		expect(await getToolResult(pi, createBashCall("npm test"), "Allow once")).toBe("got npm test");
		expect(await explainPolicy(pi)).toContain(
			'acts as "ask". The sandbox does not work here: another extension provides',
		);
		expect(pi.noticeText).toMatch(/^The sandbox does not work here: [^.]+\. Without it,/);
	});

	test("a shell that quotes differently gets no sandbox", async ({ testEnv }) => {
		testEnv.updatePiSettings({ shellPath: testEnv.writeFile("~/bin/fish", "") });
		const pi = await testEnv.startRpc();
		expect(await getToolResult(pi, createBashCall("npm test"))).toContain("the user did not allow it");
		expect(pi.noticeText).toContain("Pi's shellPath is not a shell like bash or zsh");
	});

	test("a project can tighten the default, and cannot loosen it", async ({ testEnv }) => {
		testEnv.trustProject();
		testEnv.writeFile(".pi/plan-build-mode.json", { guard: { unknown: "allow" } });
		const pi = await testEnv.startRpc();
		expect(await getToolResult(pi, createBashCall("./missing"))).toContain("Ran in a sandbox");
		testEnv.writeFile(".pi/plan-build-mode.json", { guard: { unknown: "ask" } });
		await pi.reload();
		expect(await getToolResult(pi, createBashCall("./missing"))).toContain("the user did not allow it");
		expect(pi.dialogs).toHaveLength(1);
	});
});
