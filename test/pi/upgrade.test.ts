// test/samples/format-1 holds what commit c46acd5 wrote, and format-2 what 0da4186 wrote. In both, "/HOME" replaces the
// home directory, and Pi's system prompt is removed.
import { createHash } from "node:crypto";
import { join } from "node:path";
import { ROOT } from "../support/temp-home.ts";
import { createToolCall, expect, test } from "../support/test.ts";

function restoreSamples(testEnv, format) {
	const hash = createHash("sha256").update(testEnv.agentDir).digest("hex").slice(0, 16);
	for (const [name, text] of Object.entries(testEnv.takeSnapshot(join(ROOT, `test/samples/format-${format}`)))) {
		const path = name
			.replace(/^project/, ".pi")
			.replace(/^session/, "~/session")
			.replace(/^history/, `~/.local/state/pi-layers/history-${hash}`);
		testEnv.writeFile(path, Buffer.from(text.replaceAll("/HOME", testEnv.home), "latin1"));
	}
}

test("settings and a registry of format 1 open whole, and are not rewritten", async ({ testEnv }) => {
	restoreSamples(testEnv, 1);
	const before = testEnv.takeSnapshot();
	expect(testEnv.runCli("check --strict").status).toBe(0);
	expect(JSON.parse(testEnv.runCli("show").stdout)).toMatchObject({
		model: "deep",
		showPlanTitle: true,
		modeSelections: { enabled: true },
		guard: { allowCommands: ["make test"], blockCommands: ["git log"] },
		presets: { work: { plan: { model: "a" }, build: { model: "b" } }, cheap: { plan: { thinkingLevel: "minimal" } } },
	});
	for (const cwd of [testEnv.project, testEnv.mkdir("~/other"), testEnv.mkdir("~/elsewhere")])
		await testEnv.runPrint([], { cwd });
	await testEnv.runPrint(["--preset", "work", "--plan"]);
	expect(testEnv.server.requests.map(({ modelAndLevel }) => modelAndLevel)).toEqual([
		"deep:max",
		"b:low",
		"c:low",
		"a:high",
	]);
	expect(testEnv.takeSnapshot()).toEqual(before);
});

test("a session of format 1 keeps its mode, preset, pick, plan and permissions", async ({ testEnv }) => {
	restoreSamples(testEnv, 1);
	const recorded = testEnv.readFile("~/session.jsonl");
	const pi = await testEnv.startRpc(["--session", testEnv.resolvePath("~/session.jsonl")]);
	expect([pi.footer, pi.noticeText]).toEqual(["⏸ plan Add retries to the uploader", ""]);
	expect(await pi.runCommand("/plan show")).toContain("1. Wrap the call in a loop.\n2. Test it.");

	const { modelAndLevel, mode, texts, body } = await pi.sendPrompt(
		"go on",
		createToolCall("bash", { command: 'eval "$(echo touch ran-again)"' }),
	);
	expect([modelAndLevel, mode, texts]).toEqual([
		"org/id:8b:low",
		"plan",
		expect.arrayContaining(["Plan the upload retries."]),
	]);
	expect([testEnv.hasFile("ran-again"), pi.dialogs]).toEqual([true, []]);
	const fresh = await (await testEnv.startRpc()).sendPrompt();
	const listToolNames = ({ tools }) => tools.map((tool) => tool.function.name).sort();
	expect(listToolNames(body)).toEqual(listToolNames(fresh.body));

	await pi.runCommand("/build");
	expect(await pi.getNextSelection()).toBe("b:low");
	expect(testEnv.readFile("~/session.jsonl").startsWith(recorded)).toBe(true);
});

test("settings and a registry of format 2 open whole, and are not rewritten", async ({ testEnv }) => {
	restoreSamples(testEnv, 2);
	const before = testEnv.takeSnapshot();
	expect(testEnv.runCli("check --strict").status).toBe(0);
	expect(JSON.parse(testEnv.runCli("show").stdout)).toMatchObject({
		model: "deep",
		fallbackModels: ["p/c"],
		blockModels: ["locked"],
		trustProject: true,
		showPlanTitle: true,
		guard: { blockCommands: ["git log"] },
		presets: { work: { plan: { model: "a" }, instructions: "Keep changes small.", tools: ["read", "bash", "edit"] } },
	});
	for (const cwd of [testEnv.project, testEnv.mkdir("~/other")]) await testEnv.runPrint([], { cwd });
	expect(testEnv.server.requests.map(({ modelAndLevel }) => modelAndLevel)).toEqual(["deep:max", "c:low"]);
	expect(testEnv.takeSnapshot()).toEqual(before);
});

test("every save in a history of format 2 is listed, and can be undone", ({ testEnv }) => {
	restoreSamples(testEnv, 2);
	expect(JSON.parse(testEnv.runCli("history --json").stdout).map(({ changes }) => changes[0].key)).toEqual([
		"showPlanTitle",
		"guard.blockCommands",
		"blockModels",
		"fallbackModels",
		"model",
		expect.stringMatching(/^presets\.work/),
		"model",
	]);
	expect(Array.from({ length: 7 }, () => testEnv.runCli("undo").status)).toEqual(Array(7).fill(0));
	expect(
		[testEnv.registry, "agent/plan-build-mode.json", ".pi/plan-build-mode.json"].filter((file) =>
			testEnv.hasFile(file),
		),
	).toEqual([]);
});

test("a session of format 2 continues its half-built plan, with its preset, plan model and permissions", async ({
	testEnv,
}) => {
	restoreSamples(testEnv, 2);
	const recorded = testEnv.readFile("~/session.jsonl");
	const pi = await testEnv.startRpc(["--session", testEnv.resolvePath("~/session.jsonl")]);
	expect([pi.footer, pi.noticeText]).toEqual(["⏵⏵ build preset:work limited Add retries", ""]);
	expect(pi.widgets["pi-layers-plan"]).toEqual(["1/3 done · next: 2. Log it."]);

	const { modelAndLevel, body } = await pi.sendPrompt("go on", createToolCall("complete_step", { step: 2 }));
	expect(modelAndLevel).toBe("org/id:8b:minimal");
	expect(body.tools.map((tool) => tool.function.name)).not.toContain("write");
	await pi.sendPrompt("finish", createToolCall("complete_step", { step: 3 }));
	const plan = testEnv.readFile("agent/plans/add-retries.md");
	expect(plan).toMatch(/^status: done$/m);
	expect(plan).toContain("Uploads fail.\n\n## Steps\n\n1. [x] Retry.\n2. [x] Log it.\n3. [x] Test.\n");
	expect(await pi.getNextSelection()).toBe("b:low");

	await pi.runCommand("/plan");
	await pi.sendPrompt("check", createToolCall("bash", { command: 'eval "$(echo touch ran-again)"' }));
	expect([testEnv.hasFile("ran-again"), pi.dialogs]).toEqual([true, []]);
	expect(testEnv.readFile("~/session.jsonl").startsWith(recorded)).toBe(true);
});

test("a half-built plan of format 2 opens in a new session", async ({ testEnv }) => {
	restoreSamples(testEnv, 2);
	const pi = await testEnv.startRpc();
	expect(await pi.runCommand("/plan list")).toMatch(/approved 1\/3 +Add retries/);
	expect(await pi.runCommand("/plan open add-retries")).toContain("1. [x] Retry.\n2. Log it.");
});
