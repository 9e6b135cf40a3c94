import { createErrorReply, createSelection, expect, test, WORK, waitUntil } from "../support/test.ts";

const GLOBAL = "agent/plan-build-mode.json";
const PROJECT = ".pi/plan-build-mode.json";
const presets = { work: WORK, cheap: { plan: createSelection("c", "minimal") } };

test("off goes back to the model and level that ran before", async ({ testEnv }) => {
	testEnv.writeFile(GLOBAL, { presets });
	const pi = await testEnv.startRpc();
	await pi.pickModel("deep", "max");
	expect(await pi.runCommand("/preset work")).toBe(
		'Preset "work" is active for every folder, saved in ~/.pi/agent/plan-build-mode.json.\n  active: not set → work',
	);
	expect([await pi.getNextSelection(), testEnv.readJson(GLOBAL).active]).toEqual(["a:high", "work"]);
	await pi.runCommand("/preset", "cheap");
	expect(await pi.getNextSelection()).toBe("c:minimal");
	await pi.runCommand("/preset off");
	expect([await pi.getNextSelection(), testEnv.readJson(GLOBAL)]).toEqual(["deep:max", { presets }]);
	expect(await pi.runCommand("/preset off")).toBe("No preset is active.");
});

test("private presets stay out of the project: only active is written; and off restores the lower one", async ({
	testEnv,
}) => {
	testEnv.writeFile(GLOBAL, { active: "cheap", presets });
	testEnv.writeFile(PROJECT, "{}\n");
	testEnv.trustProject();
	const pi = await testEnv.startRpc();
	await pi.runCommand("/preset work");
	expect(testEnv.readJson(PROJECT)).toEqual({ active: "work" });
	await pi.runCommand("/preset off");
	expect([await pi.getNextSelection(), testEnv.readJson(PROJECT), testEnv.readJson(GLOBAL).active]).toEqual([
		"c:minimal",
		{},
		"cheap",
	]);
});

test("an activation that a folder's pin would hide goes to the folder", async ({ testEnv }) => {
	testEnv.writeFile(GLOBAL, { presets });
	testEnv.updateRegistryEntry(createSelection("c"));
	await (await testEnv.startRpc()).runCommand("/preset work");
	expect([testEnv.readJson(GLOBAL).active, testEnv.readRegistry()[testEnv.project].active]).toEqual([
		undefined,
		"work",
	]);
	expect((await testEnv.runPrint()).request.modelAndLevel).toBe("b:low");
});

test("an activation takes effect whatever the layers say, and says what hides it", async ({ testEnv }) => {
	testEnv.writeFile(GLOBAL, { presets });
	testEnv.writeFile(".pi/set-model.json", createSelection("c"));
	testEnv.trustProject();
	const pi = await testEnv.startRpc();
	expect(await pi.runCommand("/preset work --global")).toContain(
		"New sessions here follow the project pin in .pi/set-model.json:3.",
	);
	await pi.reload();
	await pi.runCommand("/build");
	expect(await pi.getNextSelection()).toBe("b:low");
	await pi.runCommand("/preset off");
	expect([await pi.getNextSelection(), testEnv.readJson(GLOBAL).active]).toEqual(["c:medium", undefined]);
});

test("--preset and --session save nothing, and reach no other session", async ({ testEnv }) => {
	testEnv.writeFile(GLOBAL, { presets });
	const before = testEnv.takeSnapshot();
	expect((await testEnv.runPrint(["--preset", "work"])).request.modelAndLevel).toBe("b:low");
	expect((await testEnv.runPrint(["--preset", "work", "--model", "p/c"])).request.modelAndLevel).toBe("c:low");
	expect(await testEnv.runPrint(["--preset", "wrok"])).toMatchObject({
		status: 1,
		stderr: 'Nothing was sent. --preset "wrok": No such preset. Did you mean "work"?\n',
	});
	expect(testEnv.server.requests).toHaveLength(2);
	const pi = await testEnv.startRpc(["--model", "p/c"]);
	await pi.runCommand("/preset work --session");
	expect(await pi.getNextSelection()).toBe("a:high");
	await pi.sendRequest("new_session");
	expect([await pi.getNextSelection(), testEnv.takeSnapshot()]).toEqual(["c:medium", before]);
});

test("a name that is no preset is refused", async ({ testEnv }) => {
	testEnv.writeFile(GLOBAL, { presets });
	const pi = await testEnv.startRpc();
	for (const args of ["constructor", "__proto__", "delete gone", "edit toString"])
		expect(await pi.runCommand(`/preset ${args}`)).toBe("No such preset.");
	expect(testEnv.readJson(GLOBAL)).toEqual({ presets });
});

test("add asks for each mode's model and only its own levels; cancelling saves nothing", async ({ testEnv }) => {
	const pi = await testEnv.startRpc();
	await pi.runCommand("/preset add half", "p/a", "high", undefined);
	expect(testEnv.hasFile(GLOBAL)).toBe(false);
	expect(pi.dialogs[1].options).toEqual(["off", "minimal", "low", "medium", "high"]);
	await pi.runCommand("/preset add", " deep work ", "p/deep", "max", "p/plain");
	expect(testEnv.readJson(GLOBAL)).toEqual({
		presets: { "deep work": { plan: createSelection("deep", "max"), build: createSelection("plain", "off") } },
	});
	expect(await pi.runCommand("/preset add deep work")).toContain("exists");
	expect(await pi.runCommand("/preset add list")).toContain("Choose another name");
	await pi.runCommand("/preset deep work");
	expect(await pi.getNextSelection()).toBe("deep:max");
	expect(await pi.runCommand("/preset list")).toBe(
		"Presets\n  deep work (active)  Plan p/deep:max\n                      Build p/plain:off  ~/.pi/agent/plan-build-mode.json",
	);
});

test("edit and delete act on the file that defines the preset", async ({ testEnv }) => {
	testEnv.writeFile(GLOBAL, { active: "work", presets });
	testEnv.writeFile(PROJECT, "{}");
	testEnv.trustProject();
	const pi = await testEnv.startRpc();
	await pi.runCommand("/preset edit work", "p/c", "low", "p/b", "low");
	expect([await pi.getNextSelection(), testEnv.readJson(GLOBAL).presets.work.plan]).toEqual([
		"c:low",
		createSelection("c", "low"),
	]);
	await pi.runCommand("/preset delete work", true);
	expect([await pi.getNextSelection(), testEnv.readJson(GLOBAL), testEnv.readFile(PROJECT)]).toEqual([
		"base:medium",
		{ presets: { cheap: presets.cheap } },
		"{}",
	]);
	expect(pi.notices.filter(({ type }) => type !== "info")).toEqual([]);
});

test("a preset in a read-only file is overridden from above", async ({ testEnv }) => {
	const legacy = JSON.stringify(WORK);
	testEnv.writeFile("agent/plan-mode.json", legacy);
	const pi = await testEnv.startRpc();
	await pi.runCommand("/preset edit default", "p/c", "low", "p/b", "low");
	expect(await pi.getNextSelection()).toBe("c:low");
	await pi.runCommand("/preset delete default", true);
	expect([await pi.getNextSelection(), testEnv.readJson(GLOBAL), testEnv.readFile("agent/plan-mode.json")]).toEqual([
		"base:medium",
		{ presets: { default: null } },
		legacy,
	]);
});

test("add and edit can set fallbacks, which take over", async ({ testEnv }) => {
	const pi = await testEnv.startRpc();
	await pi.runCommand("/preset add safe", "p/a", "high", "p/b", "low", "Plan", "p/c:low", "Build", "p/a\np/c", "Done");
	const safe = {
		plan: { ...WORK.plan, fallbackModels: ["p/c:low"] },
		build: { ...WORK.build, fallbackModels: ["p/a", "p/c"] },
	};
	expect(testEnv.readJson(GLOBAL)).toEqual({ presets: { safe } });
	await pi.runCommand("/preset edit safe", "p/a", "high", "p/b", "low", "Build", "", undefined);
	expect(testEnv.readJson(GLOBAL).presets.safe).toEqual({ plan: safe.plan, build: WORK.build });
	await pi.runCommand("/preset safe");
	expect((await pi.sendPrompt("go", createErrorReply(402, "insufficient_quota"))).modelAndLevel).toBe("c:low");
});

test("a preset's own selection serves both modes, and an edit keeps its form and its other keys", async ({
	testEnv,
}) => {
	const more = { description: "Small\njobs", tools: ["read"], instructions: "Be brief." };
	testEnv.writeFile(GLOBAL, { presets: { short: "p/c:low", quick: { model: "p/a:low", ...more } } });
	const pi = await testEnv.startRpc();
	await pi.runCommand("/preset short");
	expect([await pi.getNextSelection(), (await testEnv.runPrint()).request.modelAndLevel]).toEqual(["c:low", "c:low"]);
	await pi.runCommand("/preset edit quick", "p/b", "high", "p/b", "high");
	await pi.runCommand("/preset edit short", "p/c", "low", "p/a", "low");
	expect(testEnv.readJson(GLOBAL).presets).toEqual({
		short: { ...createSelection("c", "low"), plan: createSelection("c", "low"), build: createSelection("a", "low") },
		quick: { ...createSelection("b", "high"), ...more },
	});
	expect(await pi.runCommand("/preset list")).toMatch(
		/quick +Small jobs\n +p\/b:high\n +Tools: read\n +Instructions: Be brief\. +~/,
	);
	await pi.runCommand("/preset", undefined);
	expect(pi.dialogs.at(-1).options[1]).toBe("quick — Small jobs");
});

test("PI_PRESET outranks the files, and /preset off leaves them alone", async ({ testEnv }) => {
	testEnv.writeFile(GLOBAL, { active: "cheap", presets });
	testEnv.updateRegistryEntry(createSelection("deep"));
	const [env, before] = [{ PI_PRESET: "work" }, testEnv.takeSnapshot()];
	expect((await testEnv.runPrint([], { env })).request.modelAndLevel).toBe("b:low");
	const pi = await testEnv.startRpc([], { env });
	expect([await pi.getNextSelection(), pi.footer]).toEqual(["a:high", "⏸ plan preset:work"]);
	await pi.runCommand("/plan-settings", undefined);
	expect(pi.dialogs[0].options).toContain("Preset — work  (environment)");
	expect((await pi.runCommand("/preset off")).split("\n")).toEqual([
		'Preset "work" is off for this session.',
		"New sessions follow PI_PRESET until you unset it.",
		"Using p/deep:minimal, from the folder pin in ~/.pi/agent/per-folder-models.json.",
	]);
	expect([await pi.getNextSelection(), testEnv.takeSnapshot()]).toEqual(["deep:minimal", before]);
	expect(await pi.runCommand("/preset cheap")).toContain("Unset the variable to use it.");
	expect(await pi.getNextSelection()).toBe("c:minimal");
});

test.for([
	["/preset work --session", "preset:work"],
	["/fmodel p/a", "folder:a"],
])("the status of %s clears in a new session that it does not reach", async ([command, status], { testEnv }) => {
	testEnv.writeFile(GLOBAL, { presets });
	const pi = await testEnv.startRpc();
	await pi.runCommand(command);
	expect(pi.footer).toBe(`⏸ plan ${status}`);
	testEnv.writeFile(testEnv.registry, {});
	await pi.sendRequest("new_session");
	expect([pi.footer, await pi.getNextSelection()]).toEqual(["⏸ plan", "base:medium"]);
});

test("delete asks first, and names the folders that use the preset", async ({ testEnv }) => {
	const registry = {
		"~/uses": { active: "work" },
		"~/own": { active: "work", presets: { work: "p/c" } },
		"~/other": { active: "cheap" },
		"~/team": { trustProject: true },
	};
	testEnv.writeFile(`~/team/${PROJECT}`, { active: "work" });
	testEnv.writeFile(testEnv.registry, { ...registry, [testEnv.project]: { active: "work" } });
	testEnv.writeFile(GLOBAL, { presets });
	const before = testEnv.takeSnapshot();
	expect((await testEnv.runPi(["-p", "/preset delete work"])).stderr).toContain("Without a UI, use pi-layers unset.");
	const pi = await testEnv.startRpc();
	expect([await pi.runCommand("/preset delete work", false), testEnv.takeSnapshot()]).toEqual([
		"Nothing was deleted.",
		before,
	]);
	expect(pi.dialogs[0].message.split("\n").slice(2)).toEqual([
		"It is turned off for:",
		"  ~/project",
		"",
		"These folders use it, and will hold their requests until you choose again there:",
		"  ~/uses",
		"  ~/team",
	]);
	await pi.runCommand("/preset delete work", true);
	expect([testEnv.readJson(GLOBAL), testEnv.readJson(testEnv.registry)]).toEqual([
		{ presets: { cheap: presets.cheap } },
		registry,
	]);
	expect((await testEnv.runPrint([], { cwd: testEnv.mkdir("~/uses") })).status).toBe(1);
});

test("/preset off lifts the hold of a PI_PRESET that names no preset", async ({ testEnv }) => {
	const pi = await testEnv.startRpc([], { env: { PI_PRESET: "gone" } });
	expect(await pi.runCommand("/preset off")).toContain('Preset "gone" is off for this session.');
	expect(await pi.getNextSelection()).toBe("base:medium");
});

test("a preset with no model leaves my pick running, and the footer still names it", async ({ testEnv }) => {
	testEnv.writeFile(GLOBAL, { presets: { review: { tools: ["read"] }, hard: { thinkingLevel: "high" } } });
	const pi = await testEnv.startRpc();
	await pi.pickModel("c", "low");
	await pi.runCommand("/preset review");
	expect([await pi.getNextSelection(), pi.footer]).toEqual(["c:low", "⏸ plan preset:review"]);
	await pi.runCommand("/preset hard --session");
	expect(await pi.getNextSelection()).toBe("c:high");
	await pi.runCommand("/preset off");
	expect(await pi.getNextSelection()).toBe("c:low");
	await pi.stop();
	expect((await testEnv.runPrint(["-c", "--preset", "review"])).request.modelAndLevel).toBe("c:low");
});

test("per-mode memory: saving a level keeps this Pi's models, although another Pi has saved its own", async ({
	testEnv,
}) => {
	const memory = { enabled: true, plan: createSelection("a", "low"), build: createSelection("b", "low") };
	testEnv.writeFile("agent/pi-plan-build.json", { modeSelections: memory });
	const [pi, otherPi] = [await testEnv.startRpc(), await testEnv.startRpc()];
	await otherPi.pickModel("c");
	await otherPi.runCommand("/build");
	await otherPi.pickModel("deep");
	await otherPi.stop();
	await pi.pickModel(undefined, "high");
	await waitUntil(() => testEnv.readJson("agent/pi-plan-build.json").modeSelections.plan.thinkingLevel === "high");
	expect(await pi.getNextSelection()).toBe("a:high");
	await pi.runCommand("/build");
	expect(await pi.getNextSelection()).toBe("b:low");
});
