import { execFile } from "node:child_process";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { PI_PACKAGE, ROOT } from "../support/temp-home.ts";
import { createSelection, createToolCall, describe, expect } from "../support/test.ts";
import { createLocalSelection, test } from "../support/two-providers.ts";

test("after two new sessions that overlap, the pin and the guard both hold", async ({ testEnv }) => {
	testEnv.updateRegistryEntry(createLocalSelection("m"));
	const pi = await testEnv.startRpc();
	await Promise.all([pi.sendRequest("new_session"), pi.sendRequest("new_session")]);
	await pi.sendPrompt("write it", createToolCall("write", { path: "x", content: "" }));
	expect([testEnv.server.requestedModels, testEnv.hasFile("x"), pi.footer]).toEqual([
		["local/m", "local/m"],
		false,
		"⏸ plan folder:m",
	]);
});

describe("in a program that embeds Pi", () => {
	async function runHost(testEnv, args = [], agentDir = testEnv.agentDir) {
		const env = { ...testEnv.env, TEST_PI: PI_PACKAGE, TEST_PACKAGE: ROOT, TEST_AGENT_DIR: agentDir };
		const program = join(ROOT, "test/extensions/sdk-host.mjs");
		return (await promisify(execFile)(process.execPath, [program, ...args], { cwd: testEnv.project, env })).stdout;
	}

	test("a second session gets what the first got, after it or beside it", async ({ testEnv }) => {
		testEnv.updateRegistryEntry(createLocalSelection("m"));
		await runHost(testEnv);
		await runHost(testEnv, ["--concurrent"]);
		expect(testEnv.server.requestedModels).toEqual(Array(4).fill("local/m"));
	});

	test("our files come from the program's agent directory", async ({ testEnv }) => {
		testEnv.updateRegistryEntry(createLocalSelection("n"));
		cpSync(testEnv.agentDir, testEnv.resolvePath("~/elsewhere"), { recursive: true });
		testEnv.updateRegistryEntry(createSelection("a"));
		await runHost(testEnv, [], testEnv.resolvePath("~/elsewhere"));
		expect(testEnv.server.requestedModels).toEqual(["local/n", "local/n"]);
	});

	test("its arguments mean nothing to us", async ({ testEnv }) => {
		testEnv.updateRegistryEntry(createLocalSelection("m"));
		testEnv.writeFile(".pi/set-model.json", createSelection("a"));
		await runHost(testEnv, ["-a", "--plan", "--preset", "gone", "--model", "p/b"]);
		expect(testEnv.server.requests.map(({ to, mode }) => [to, mode])).toEqual(Array(2).fill(["local/m", undefined]));
	});

	test("a session that is never bound keeps its model, but not against a limit", async ({ testEnv }) => {
		testEnv.updateRegistryEntry(createLocalSelection("m"));
		await runHost(testEnv, ["--unbound"]);
		testEnv.updateRegistryEntry({ allowModels: ["local"] });
		await runHost(testEnv, ["--unbound"]);
		expect(testEnv.server.requestedModels).toEqual(["p/base", "p/base"]);
	});

	test("a task that never starts leaves the exit status alone", async ({ testEnv }) => {
		testEnv.writeFile(
			"agent/extensions/swallow.js",
			'export default (pi) => pi.on("input", () => ({ action: "handled" }));',
		);
		await expect(runHost(testEnv, ["--as-task"])).resolves.toBe("undefined\nundefined\n");
		expect(testEnv.server.requestedModels).toEqual([]);
	});

	test("a held prompt ends in an error, and the exit status stays the program's", async ({ testEnv }) => {
		testEnv.updateRegistryEntry(createLocalSelection("mm"));
		expect((await runHost(testEnv)).match(/^Nothing was sent\. local\/mm/gm)).toHaveLength(2);
		expect(testEnv.server.requestedModels).toEqual([]);
	});
});

describe("a session's record", () => {
	/** Makes a session in Build on p/c, and then changes our newest entry in its file. */
	async function createSessionFile(testEnv, change) {
		const pi = await testEnv.startRpc();
		await pi.runCommand("/build");
		await pi.pickModel("c");
		await pi.sendPrompt();
		const { sessionFile } = await pi.sendRequest("get_state");
		await pi.stop();
		const entries = readFileSync(sessionFile, "utf8")
			.trim()
			.split("\n")
			.map((line) => JSON.parse(line));
		const stateEntry = entries.findLast(({ customType }) => customType === "pi-layers");
		stateEntry.data = { ...stateEntry.data, ...change };
		const text = entries.map((entry) => `${JSON.stringify(entry)}\n`).join("");
		writeFileSync(sessionFile, text);
		return { sessionFile, text };
	}

	test("of an unknown version is left alone, with a notice", async ({ testEnv }) => {
		const { sessionFile, text } = await createSessionFile(testEnv, { version: 2 });
		const pi = await testEnv.startRpc(["-c"]);
		expect(pi.noticeText).toContain("This session's pi-layers record has version 2, which this release cannot read.");
		await pi.sendPrompt();
		await pi.runCommand("/build");
		await pi.reload();
		expect(pi.footer).toBe("⏵⏵ build");
		await pi.stop();
		const appendedText = readFileSync(sessionFile, "utf8").replace(text, "");
		expect([testEnv.server.lastRequest.model, appendedText.includes('"customType":"pi-layers",')]).toEqual([
			"c",
			false,
		]);
	});

	test("is validated as it is read", async ({ testEnv }) => {
		const invalidState = {
			mode: "fly",
			picks: { plan: 5, build: { model: {} } },
			preset: 7,
			plan: [],
			allowed: { commands: "rm" },
		};
		await createSessionFile(testEnv, invalidState);
		const pi = await testEnv.startRpc(["-c"]);
		await pi.sendPrompt("go", createToolCall("bash", { command: "touch x" }));
		expect([testEnv.server.lastRequest.model, pi.footer, testEnv.hasFile("x")]).toEqual(["c", "⏸ plan", false]);
	});
});
