import { createToolCall, expect, test } from "../support/test.ts";

const GLOBAL = "agent/plan-build-mode.json";
const PROJECT = ".pi/plan-build-mode.json";
const presets = { review: { mode: "plan" }, ship: { mode: "build", model: "p/b" }, cheap: "p/c" };

const getStartMode = async (testEnv, args, env = {}) => (await testEnv.runPrint(args, { env })).request.mode ?? "build";

test("the command switches to the preset's mode, and a saved preset sets the mode of new sessions", async ({
	testEnv,
}) => {
	testEnv.writeFile(GLOBAL, { presets });
	const pi = await testEnv.startRpc(["--build"]);
	expect(await pi.runCommand("/preset review --session")).toBe(
		'Preset "review" is active for this session.\nPlan mode.',
	);
	await pi.sendPrompt("go", createToolCall("write", { path: "made.txt", content: "" }));
	expect(testEnv.hasFile("made.txt")).toBe(false);
	expect(await pi.runCommand("/preset list")).toContain("Mode: Plan");
	await pi.runCommand("/preset ship");
	expect(await pi.sendPrompt()).toMatchObject({ mode: "build", model: "b" });
	await pi.runCommand("/plan");
	await pi.reload();
	expect(pi.footer).toBe("⏸ plan preset:ship");
	expect([(await testEnv.startRpc()).footer, (await testEnv.startRpc(["-c"])).footer]).toEqual([
		"⏵⏵ build preset:ship",
		"⏸ plan preset:ship",
	]);
});

test("the flag and the variable switch the mode, in a continued session too, and --plan and --build win", async ({
	testEnv,
}) => {
	testEnv.writeFile(GLOBAL, { presets });
	expect([
		await getStartMode(testEnv, ["--preset", "review"]),
		await getStartMode(testEnv, ["-c", "--preset", "ship"]),
		await getStartMode(testEnv, ["-c"], { PI_PRESET: "review" }),
		await getStartMode(testEnv, ["--build"], { PI_PRESET: "review" }),
		await getStartMode(testEnv, ["--plan", "--preset", "ship"]),
	]).toEqual(["plan", "build", "plan", "build", "plan"]);
});

test.for([
	["its own preset", { active: "team", presets: { team: { mode: "build" } } }],
	["the user's preset", { active: "ship" }],
])("a project cannot select Build through %s", async ([, content], { testEnv }) => {
	testEnv.writeFile(GLOBAL, { presets });
	testEnv.writeFile(PROJECT, content);
	testEnv.trustProject();
	expect((await (await testEnv.startRpc()).sendPrompt()).mode).toBe("plan");
});

test("with modes off, a preset's Plan mode gets a warning", async ({ testEnv }) => {
	testEnv.writeFile(GLOBAL, { modes: false, presets });
	expect((await testEnv.runPrint(["--preset", "review"])).stderr).toBe(
		'Preset "review" cannot enter Plan: modes are off.\n',
	);
});

test("an unreadable tools list holds requests, under --model too", async ({ testEnv }) => {
	testEnv.writeFile(GLOBAL, { presets: { review: { tools: "read, grep" } } });
	const { status, stderr } = await testEnv.runPrint(["--preset", "review", "--model", "p/a"]);
	expect([status, testEnv.server.requests]).toEqual([1, []]);
	expect(stderr).toContain(`Nothing was sent. The active preset's "tools" cannot be read.`);
});

test("a preset with a forbidden model in any mode is refused, and nothing is saved", async ({ testEnv }) => {
	testEnv.writeFile(GLOBAL, { presets: { ...presets, split: { plan: "p/a", build: "p/c" } } });
	testEnv.updateRegistryEntry({ blockModels: ["p/c"] });
	const before = testEnv.takeSnapshot();
	const pi = await testEnv.startRpc();
	for (const argument of ["cheap", "cheap --session", "split --global"]) {
		expect(await pi.runCommand(`/preset ${argument}`)).toMatch(
			/^Preset "\w+" was not activated: p\/c is forbidden by blockModels in /,
		);
	}
	expect([await pi.getNextSelection(), testEnv.takeSnapshot()]).toEqual(["base:medium", before]);
});
