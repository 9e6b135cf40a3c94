import { trackFiles } from "../save/support.ts";
import { createSelection, expect, test, WORK } from "../support/test.ts";

const GLOBAL = "agent/plan-build-mode.json";
const PROJECT = ".pi/plan-build-mode.json";
const presets = { work: WORK, quick: "p/c:low" };
const runUndo = (pi) => pi.runCommand("/plan-settings undo");

test("undo takes back the latest save and then the one before, and the model follows", async ({ testEnv }) => {
	const pi = await testEnv.startRpc();
	await pi.runCommand("/fmodel p/a");
	await pi.runCommand("/fmodel p/b");
	expect((await pi.runCommand("/plan-settings history")).replace(/[\d-]{10} [\d:]{8}/g, "TIME").split("\n")).toEqual([
		"TIME  ~/.pi/agent/per-folder-models.json",
		"  model for ~/project: p/a → p/b",
		"TIME  ~/.pi/agent/per-folder-models.json",
		"  model for ~/project: not set → p/a",
	]);
	expect((await runUndo(pi)).split("\n")).toEqual([
		"Undid the latest save in ~/.pi/agent/per-folder-models.json.",
		"  model for ~/project: p/b → p/a",
		"Using p/a:medium, from the folder pin in ~/.pi/agent/per-folder-models.json.",
	]);
	expect(await pi.getNextSelection()).toBe("a:medium");
	await runUndo(pi);
	expect([await pi.getNextSelection(), pi.footer, await runUndo(pi)]).toEqual([
		"base:medium",
		"⏸ plan",
		"There is no save to undo.",
	]);
});

test.for([
	["a pin that ran over a flag", ["--model", "p/b"], {}, ["/fmodel p/a"]],
	["a pin that ran over a preset", [], { active: "work" }, ["/fmodel p/deep"]],
	["a preset that ran over a flag", ["--model", "p/b"], {}, ["/preset work"]],
	["a preset that a pin outranks", [], createSelection("deep"), ["/preset work --global"]],
	["a change of preset", [], { active: "quick" }, ["/preset work"]],
	["a change of preset over --preset", ["--preset", "quick"], {}, ["/preset work"]],
	["/preset off", [], { active: "work" }, ["/preset off"]],
	["a deletion", [], { active: "work" }, ["/preset delete work", true]],
	["a pin that moved to the tree", [], createSelection("a"), ["/fmodel --tree p/b"]],
])("the undo of %s brings back the model that ran before", async ([, args, entry, command], { testEnv }) => {
	testEnv.writeFile(GLOBAL, { presets });
	testEnv.updateRegistryEntry({ showPlanTitle: true, ...entry });
	const readFiles = () => [testEnv.readJson(GLOBAL), testEnv.readRegistry()];
	const pi = await testEnv.startRpc(args);
	const before = [await pi.getNextSelection(), pi.footer, readFiles()];
	await pi.runCommand(...command);
	expect(await pi.getNextSelection()).not.toBe(before[0]);
	expect(await runUndo(pi)).toContain(`Using p/${before[0]}, from`);
	expect([await pi.getNextSelection(), pi.footer, readFiles()]).toEqual(before);
});

test("the undo of a preset brings back the pick that it set aside, and any other undo leaves a pick alone", async ({
	testEnv,
}) => {
	testEnv.writeFile(GLOBAL, { presets });
	const pi = await testEnv.startRpc();
	await pi.runCommand("/plan-settings", "Plan title", "on", undefined);
	await pi.pickModel("deep", "max");
	await pi.runCommand("/preset work");
	for (const key of ["active", "showPlanTitle"]) {
		expect([await runUndo(pi), await pi.getNextSelection()]).toEqual([expect.stringContaining(key), "deep:max"]);
	}
});

test("the undo of a new preset that runs for this session holds nothing", async ({ testEnv }) => {
	const pi = await testEnv.startRpc();
	await pi.runCommand("/preset add new", "p/a", "high", "p/b", "low");
	await pi.runCommand("/preset new --session");
	await runUndo(pi);
	expect([await pi.getNextSelection(), testEnv.hasFile(GLOBAL)]).toEqual(["base:medium", false]);
});

test("my choices over the team's are undone one by one", async ({ testEnv }) => {
	testEnv.writeFile(GLOBAL, { presets });
	testEnv.writeFile(PROJECT, { active: "work" });
	trackFiles(testEnv, testEnv.project, PROJECT);
	testEnv.trustProject();
	const pi = await testEnv.startRpc();
	for (const word of ["quick", "off", "off", "work"]) await pi.runCommand(`/preset ${word}`);
	for (const modelAndLevel of ["base:medium", "a:high", "c:low", "a:high"]) {
		await runUndo(pi);
		expect(await pi.getNextSelection()).toBe(modelAndLevel);
	}
	expect(testEnv.readRegistry()).toEqual({ [testEnv.project]: { trustProject: true } });
});

test("undo keeps a later hand edit, refuses a value that has changed, and shares its history with the shell", async ({
	testEnv,
}) => {
	const pi = await testEnv.startRpc();
	await pi.runCommand("/fmodel p/a");
	testEnv.runCli("set thinkingLevel low --folder");
	testEnv.updateRegistryEntry({ model: "b" });
	await runUndo(pi);
	expect([await pi.getNextSelection(), testEnv.readRegistry()[testEnv.project]]).toEqual([
		"b:medium",
		createSelection("b"),
	]);
	expect(await runUndo(pi)).toMatch(/^Not undone\. model in .* has changed since the latest save\./);
	expect([pi.notices.at(-1).type, testEnv.readRegistry()[testEnv.project]]).toEqual(["error", createSelection("b")]);
	expect(await testEnv.runPi(["-p", "/plan-settings undo"])).toMatchObject({
		status: 1,
		stderr: expect.stringContaining("Not undone."),
	});
});

test("what memory saves stays out of the history", async ({ testEnv }) => {
	testEnv.writeFile(GLOBAL, { modeSelections: { enabled: true } });
	const pi = await testEnv.startRpc();
	await pi.pickModel("a");
	await pi.stop();
	expect([testEnv.runCli("get modeSelections.plan.model").stdout, testEnv.runCli("history").stdout]).toEqual([
		expect.stringMatching(/a\n$/),
		"There are no saves in the history.\n",
	]);
});

test("undo asks before it removes another process's limit or another directory's setting, and --skip keeps it", async ({
	testEnv,
}) => {
	const client = testEnv.mkdir("~/client");
	const pi = await testEnv.startRpc();
	await pi.runCommand("/plan-settings", "Model limits", "Blocked", "p/c", undefined, undefined);
	testEnv.runCli("add blockModels p/b");
	testEnv.runCli("add allowModels q --folder", { cwd: client });
	expect(await testEnv.runPi(["-p", "/plan-settings undo"])).toMatchObject({
		status: 1,
		stderr: expect.stringContaining("run pi-layers undo"),
	});
	expect(await pi.runCommand("/plan-settings undo", false)).toContain("use undo --skip");
	expect(pi.dialogs.at(-1).message).toContain('allowModels for ~/client: not set → ["q"]');
	expect(await pi.runCommand("/plan-settings undo --skip")).toMatch(/^Skipped the latest save/);
	expect(await pi.runCommand("/plan-settings undo", true)).toContain('blockModels: ["p/c", "p/b"] → ["p/c"]');
	const dialogCount = pi.dialogs.length;
	expect(await runUndo(pi)).toContain('blockModels: ["p/c"] → not set');
	expect([pi.dialogs.length, testEnv.readRegistry()]).toEqual([dialogCount, { [client]: { allowModels: ["q"] } }]);
	expect(await pi.runCommand("/plan-settings undo --skp")).toContain("Usage: /plan-settings undo [--skip]");
});
