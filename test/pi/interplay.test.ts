import { createSelection, createToolCall, describe, expect, getFixturePath, test, WORK } from "../support/test.ts";

const GLOBAL = "agent/plan-build-mode.json";
const MENU = "agent/pi-plan-build.json";
const PROJECT = ".pi/plan-build-mode.json";
const presets = { work: WORK, other: { plan: createSelection("c", "low") } };
const runMenu = (pi, ...answers) => pi.runCommand("/plan-settings", ...answers, undefined);
const SUBMIT_CALL = createToolCall("submit_plan", { title: "Do it", plan: "x" });

describe("a save reaches no further than it was asked to", () => {
	test("/preset off and unset in a package leave the monorepo's file alone", async ({ testEnv }) => {
		const root = { active: "work", presets, showPlanTitle: true };
		testEnv.writeFile(PROJECT, root);
		testEnv.writeFile(`pkg/${PROJECT}`, { active: "other", showPlanTitle: false });
		testEnv.trustProject();
		await (await testEnv.startRpc([], { cwd: testEnv.resolvePath("pkg") })).runCommand("/preset off");
		expect(testEnv.runCli("unset showPlanTitle --project --cwd pkg").stdout).toContain(
			"It is now true, from ../.pi/plan-build-mode.json",
		);
		expect([testEnv.readJson(PROJECT), testEnv.readJson(`pkg/${PROJECT}`)]).toEqual([root, {}]);
	});

	test("a first save at the root does not trust a package's cloned file", async ({ testEnv }) => {
		testEnv.writeFile("libs/pkg/.pi/set-model.json", createSelection("c"));
		expect(await (await testEnv.startRpc()).runCommand("/set-model set")).toContain(
			"It is off until you trust this project",
		);
		expect((await testEnv.runPrint([], { cwd: testEnv.resolvePath("libs/pkg") })).request.model).toBe("base");
	});

	test("off in the global scope says which preset new sessions here still use", async ({ testEnv }) => {
		testEnv.writeFile(GLOBAL, { active: "work", presets });
		testEnv.updateRegistryEntry({ active: "other" });
		const pi = await testEnv.startRpc();
		expect(await pi.runCommand("/preset off --global")).toMatch(
			/^Preset "work" is off\. Removed your choice from .*plan-build-mode\.json\.\n {2}active: work → not set\nNew sessions here still use "other"/,
		);
		expect([await pi.getNextSelection(), testEnv.readJson(GLOBAL)]).toEqual(["base:medium", { presets }]);
	});

	test("emptying a guard list empties only the one that was shown", async ({ testEnv }) => {
		testEnv.writeFile(GLOBAL, { guard: { blockTools: ["x"] } });
		testEnv.writeFile(MENU, { guard: { blockTools: ["y"] } });
		await runMenu(await testEnv.startRpc(), "Guard", "Blocked tools", "", undefined);
		expect([testEnv.readJson(GLOBAL), testEnv.readJson(MENU)]).toEqual([{ guard: { blockTools: ["x"] } }, {}]);
	});

	test("add and delete go by the files as they are now, and by the scope", async ({ testEnv }) => {
		testEnv.writeFile(PROJECT, { presets: { team: WORK } });
		testEnv.trustProject();
		const pi = await testEnv.startRpc();
		testEnv.writeFile(GLOBAL, { presets });
		expect(await pi.runCommand("/preset add work")).toContain("exists");
		expect(await pi.runCommand("/preset delete team --global")).toBe('The global scope has no preset "team".');
		expect(await pi.runCommand("/preset team --global")).toContain('Other folders do not have "team"');
		await pi.runCommand("/preset delete work --folder", true);
		expect([testEnv.readJson(GLOBAL), testEnv.readRegistry()[testEnv.project].presets]).toEqual([
			{ presets },
			{ work: null },
		]);
	});

	test("a save into a cleared group leaves its other keys cleared", ({ tempHome }) => {
		tempHome.writeFile(tempHome.userFile, { presets });
		tempHome.writeFile(GLOBAL, { presets: null });
		tempHome.runCli("set presets.mine.plan p/a");
		expect(JSON.parse(tempHome.runCli("get presets").stdout)).toEqual({ mine: { plan: createSelection("a") } });
	});

	test("the legacy form is active when it is set, and cleared whole", ({ tempHome }) => {
		for (const args of ["plan p/a", "build p/b"]) tempHome.runCli(`set ${args}`);
		expect([tempHome.readJson(GLOBAL), tempHome.runCli("get active").stdout]).toEqual([
			{ plan: createSelection("a"), build: createSelection("b") },
			"default\n",
		]);
		tempHome.runCli("set presets.default null");
		expect(tempHome.runCli("get presets").status).toBe(1);
	});

	test("/preset off removes an active that names no preset", async ({ testEnv }) => {
		testEnv.updateRegistryEntry({ active: "gone" });
		await (await testEnv.startRpc()).runCommand("/preset off");
		expect(testEnv.readRegistry()).toEqual({});
	});
});

describe("memory", () => {
	test("a change of level never replaces the remembered model", async ({ testEnv }) => {
		// Build is held, so the level is picked for a substitute model.
		const build = { provider: "locked", modelId: "x" };
		testEnv.writeFile(MENU, { modeSelections: { enabled: true, plan: WORK.plan, build } });
		const pi = await testEnv.startRpc();
		await pi.runCommand("/build");
		await pi.pickModel(undefined, "minimal");
		await pi.stop();
		expect(testEnv.readJson(MENU).modeSelections.build).toEqual(build);
	});

	test("a folder's pin, or its own memory, reaches no other folder", async ({ testEnv }) => {
		testEnv.updateRegistryEntry(createSelection("c", "low"));
		await runMenu(await testEnv.startRpc(), "Per-mode", "on");
		testEnv.writeFile(testEnv.registry, { [testEnv.project]: { modeSelections: { plan: createSelection("c") } } });
		const pi = await testEnv.startRpc();
		await pi.pickModel("deep");
		await pi.stop();
		expect(testEnv.readJson(MENU)).toEqual({ modeSelections: { enabled: true } });
	});

	test.for(["print", "rpc"])("another extension's model is not remembered, in %s mode", async (mode, { testEnv }) => {
		testEnv.writeFile(MENU, { modeSelections: { enabled: true } });
		testEnv.extensions.push(getFixturePath("senders"));
		const options = { env: { TEST_SET_MODEL: "p/c" } };
		if (mode === "print") await testEnv.runPrint([], options);
		else {
			const pi = await testEnv.startRpc([], options);
			await pi.sendPrompt();
			await pi.stop();
		}
		expect([testEnv.server.requestedModels, testEnv.readJson(MENU)]).toEqual([
			["p/c"],
			{ modeSelections: { enabled: true } },
		]);
	});

	test("once it is off, a mode switch leaves the model alone", async ({ testEnv }) => {
		testEnv.writeFile(MENU, { modeSelections: { enabled: true } });
		const pi = await testEnv.startRpc();
		await pi.pickModel("a");
		await pi.runCommand("/build");
		await pi.pickModel("b");
		await runMenu(pi, "Per-mode", "off");
		await pi.runCommand("/plan");
		await pi.reload();
		expect(await pi.getNextSelection()).toBe("b:medium");
	});
});

describe("the model that runs", () => {
	test("is kept by a session that is resumed or cloned right after /tree", async ({ testEnv }) => {
		testEnv.updateRegistryEntry(createSelection("a"));
		const pi = await testEnv.startRpc();
		await pi.sendPrompt();
		await pi.sendPrompt();
		await pi.runCommand("/fmodel p/c:high");
		await pi.sendPrompt();
		await pi.runCommand(`/test-tree ${(await pi.sendRequest("get_fork_messages")).messages[1].entryId}`);
		expect((await testEnv.runPrint(["-c"])).request.modelAndLevel).toBe("c:high");
		await pi.sendRequest("clone");
		expect(await pi.getNextSelection()).toBe("c:high");
	});

	test("follows a hand edit that a save brings into effect, and says so", async ({ testEnv }) => {
		testEnv.writeFile(GLOBAL, { active: "work", presets });
		const pi = await testEnv.startRpc();
		testEnv.writeFile(GLOBAL, { active: "other", presets });
		expect(await pi.getNextSelection()).toBe("a:high");
		expect(await runMenu(pi, "Plan title", "on")).toContain('Using p/c:low, from preset "other"');
		expect(await pi.getNextSelection()).toBe("c:low");
	});

	test("/preset off holds against --preset, also in a fresh session", async ({ testEnv }) => {
		testEnv.writeFile(GLOBAL, { presets });
		const pi = await testEnv.startRpc(["--preset", "work"]);
		await pi.runCommand("/preset off");
		await pi.pickModel("c");
		pi.answers.push("Build in a fresh");
		await Promise.all([pi.waitUntilSettled(2), pi.sendPrompt("go", SUBMIT_CALL)]);
		expect(testEnv.server.lastRequest.modelAndLevel).toBe("c:medium");
		await pi.runCommand("/plan");
		expect(await pi.getNextSelection()).toBe("c:medium");
	});

	test("flags on a resumed session overrule only their own part of it", async ({ testEnv }) => {
		testEnv.writeFile(GLOBAL, { presets });
		const first = await testEnv.startRpc();
		await first.runCommand("/preset work --session");
		await first.sendPrompt();
		await first.stop();
		const second = await testEnv.startRpc(["-c", "--thinking", "minimal"]);
		await second.runCommand("/build");
		expect(await second.getNextSelection()).toBe("b:minimal");
		await second.stop();
		const third = await testEnv.startRpc(["-c", "--preset", "other"]);
		await third.runCommand("/preset off");
		expect(await third.getNextSelection()).toBe("b:minimal");
	});

	test("/fmodel clear ends a pin that was running over a preset", async ({ testEnv }) => {
		testEnv.updateRegistryEntry({ active: "work", presets });
		const pi = await testEnv.startRpc();
		await pi.runCommand("/fmodel p/c");
		expect(await pi.getNextSelection()).toBe("c:high");
		await pi.runCommand("/fmodel clear");
		expect(await pi.getNextSelection()).toBe("a:high");
	});

	test("an approval applies a switch that the user made while it was open", async ({ testEnv }) => {
		testEnv.writeFile(GLOBAL, { active: "work", presets });
		const pi = await testEnv.startRpc();
		pi.answers.push(() => pi.runCommand("/build").then(() => "Build here"));
		expect(await pi.sendPrompt("go", SUBMIT_CALL)).toMatchObject({ modelAndLevel: "b:low", mode: "build" });
	});
});

test("an abort does not wait for the plan's editor", async ({ testEnv }) => {
	const pi = await testEnv.startRpc();
	pi.answers.push("Edit the plan", () => pi.sendRequest("abort").then(() => undefined));
	await pi.sendPrompt("go", SUBMIT_CALL);
	expect([testEnv.server.requests.length, pi.footer]).toEqual([1, "⏸ plan"]);
});

test.for([
	["/fmodel", [], "p/a"],
	["/fmodel default", [], "p/a"],
	["/fmodel prune", [], true],
	["/preset", [], "work"],
	["/preset add", [], "mine"],
	["/preset add mine", ["p/a", "high", "p/b", "low"], "Done"],
	["/preset delete work", [], true],
	["/plan-settings", ["Plan title"], "on"],
	["/plan-settings", ["Model limits", "Allowed"], "p/a"],
])("a new session cancels %s at its question after %j", async ([command, first, last], { testEnv }) => {
	testEnv.writeFile(GLOBAL, { presets });
	testEnv.writeFile(testEnv.registry, { "~/gone": createSelection("a") });
	const initialSnapshot = testEnv.takeSnapshot();
	const pi = await testEnv.startRpc();
	let pendingAnswer;
	await pi.runCommand(command, ...first, () => (pendingAnswer = pi.sendRequest("new_session").then(() => last)));
	await pendingAnswer;
	expect([await pi.getNextSelection(), pi.noticeText, testEnv.takeSnapshot()]).toEqual([
		"base:medium",
		"",
		initialSnapshot,
	]);
});
