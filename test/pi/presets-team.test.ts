import { trackFiles } from "../save/support.ts";
import { createSelection, expect, test, WORK } from "../support/test.ts";

const GLOBAL = "agent/plan-build-mode.json";
const PROJECT = ".pi/plan-build-mode.json";
const TEAM = { active: "team", presets: { team: WORK } };
const MINE = { presets: { mine: "p/c:low" } };

/** Creates a trusted repository in which git tracks `files`. Returns an assertion that the project is unchanged. */
function createTeamProject(testEnv, files = { [PROJECT]: TEAM }) {
	testEnv.writeFile(GLOBAL, MINE);
	for (const [name, content] of Object.entries(files)) testEnv.writeFile(name, content);
	trackFiles(testEnv, testEnv.project, ...Object.keys(files));
	testEnv.trustProject();
	const before = testEnv.takeSnapshot(testEnv.project);
	return () => expect(testEnv.takeSnapshot(testEnv.project)).toEqual(before);
}

const readProjectEntry = (testEnv) => testEnv.readRegistry()[testEnv.project];
const getStartupSelection = async (testEnv, options?) => (await testEnv.runPrint([], options)).request.modelAndLevel;

test("off removes my preset and restores the team's; a second off overrides the team's, until I select it", async ({
	testEnv,
}) => {
	const expectProjectUnchanged = createTeamProject(testEnv);
	const pi = await testEnv.startRpc();
	expect((await pi.runCommand("/preset mine")).split("\n")).toEqual([
		'Preset "mine" is active, saved in ~/.pi/agent/per-folder-models.json.',
		"  active: not set → mine",
		"  overrideProjectPreset: not set → true",
		"This overrides the project's choice, for you alone. To follow the project again, use /preset team.",
	]);
	expect([await pi.getNextSelection(), await getStartupSelection(testEnv, { cwd: testEnv.mkdir("src") })]).toEqual([
		"c:low",
		"c:low",
	]);
	expect((await pi.runCommand("/preset off")).split("\n")).toEqual([
		'Preset "mine" is off. Removed your choice from ~/.pi/agent/per-folder-models.json.',
		"  active: mine → not set",
		"  overrideProjectPreset: true → not set",
		'That leaves preset "team", active in .pi/plan-build-mode.json:2.',
		'Using p/a:high, from preset "team", active in .pi/plan-build-mode.json.',
	]);
	expect([await pi.getNextSelection(), await getStartupSelection(testEnv), readProjectEntry(testEnv)]).toEqual([
		"a:high",
		"b:low",
		{ trustProject: true },
	]);
	expect(await pi.runCommand("/preset off")).toContain("Using p/base:medium, from Pi's default.");
	expect([await pi.getNextSelection(), await getStartupSelection(testEnv), readProjectEntry(testEnv)]).toEqual([
		"base:medium",
		"base:medium",
		{ trustProject: true, active: null, overrideProjectPreset: true },
	]);
	expect(await pi.runCommand("/preset off")).toBe("No preset is active.");
	expect(await pi.runCommand("/preset team")).toContain('Preset "team" is active, as the project chooses.');
	expect([await pi.getNextSelection(), readProjectEntry(testEnv), testEnv.readJson(GLOBAL)]).toEqual([
		"a:high",
		{ trustProject: true },
		MINE,
	]);
	expectProjectUnchanged();
});

test.for([
	["a pin", { ".pi/set-model.json": createSelection("a") }],
	["memory", { [PROJECT]: { modeSelections: { enabled: true, build: createSelection("a") } } }],
	["the legacy form", { ".pi/plan-mode.json": WORK }],
	["no preset at all", { [PROJECT]: { active: null } }],
	["a preset that I do not have", { [PROJECT]: { active: "theirs" } }],
])("my preset holds in a project that chooses %s", async ([, files], { testEnv }) => {
	const expectProjectUnchanged = createTeamProject(testEnv, files);
	await (await testEnv.startRpc()).runCommand("/preset mine");
	expect([
		await getStartupSelection(testEnv),
		await getStartupSelection(testEnv, { cwd: testEnv.mkdir("~/elsewhere") }),
	]).toEqual(["c:low", "base:medium"]);
	expectProjectUnchanged();
});

test.for([
	["a preset", { [PROJECT]: TEAM }],
	["the legacy form", { ".pi/plan-mode.json": WORK }],
	["a preset that I do not have", { [PROJECT]: { active: "theirs" } }],
])("off holds in a project that chooses %s", async ([, files], { testEnv }) => {
	const expectProjectUnchanged = createTeamProject(testEnv, files);
	await (await testEnv.startRpc()).runCommand("/preset off");
	expect(await getStartupSelection(testEnv)).toBe("base:medium");
	expectProjectUnchanged();
});

test("the menu's reset ends my override too", async ({ testEnv }) => {
	createTeamProject(testEnv);
	testEnv.updateRegistryEntry({ active: "mine", overrideProjectPreset: true });
	const pi = await testEnv.startRpc();
	await pi.runCommand("/plan-settings", "Save to", "folder", "Preset", "Reset to inherited — team", undefined);
	expect([await pi.getNextSelection(), readProjectEntry(testEnv)]).toEqual(["a:high", { trustProject: true }]);
});

test("a choice in a subfolder holds over my own override further up", async ({ testEnv }) => {
	createTeamProject(testEnv);
	testEnv.updateRegistryEntry({ active: "mine", overrideProjectPreset: true });
	const options = { cwd: testEnv.mkdir("src") };
	const pi = await testEnv.startRpc([], options);
	await pi.runCommand("/preset team");
	expect(await getStartupSelection(testEnv, options)).toBe("b:low");
	await pi.runCommand("/preset off");
	expect(await pi.getNextSelection()).toBe("c:low");
	await pi.runCommand("/preset off");
	expect([await getStartupSelection(testEnv, options), await getStartupSelection(testEnv)]).toEqual([
		"base:medium",
		"c:low",
	]);
});

test("an entry with no override still ranks below the project, and so does a preset beside a lifted pin", async ({
	testEnv,
}) => {
	createTeamProject(testEnv);
	testEnv.updateRegistryEntry({ active: "mine", overrideProject: true });
	expect(await getStartupSelection(testEnv)).toBe("b:low");
});

test("add, edit, delete and memory leave the team's file alone", async ({ testEnv }) => {
	const expectProjectUnchanged = createTeamProject(testEnv, {
		[PROJECT]: { presets: TEAM.presets, modeSelections: { enabled: true } },
	});
	const pi = await testEnv.startRpc();
	await pi.runCommand("/preset add new", "p/a", "high", "p/b", "low");
	expect(testEnv.readJson(GLOBAL).presets.new).toEqual(WORK);
	for (const verb of ["edit", "delete"]) {
		expect(await pi.runCommand(`/preset ${verb} team`)).toBe(
			`Preset "team" is your team's: git tracks .pi/plan-build-mode.json. Make one of your own with /preset add, or edit that file to change it for everyone.`,
		);
	}
	await pi.pickModel("deep");
	await pi.stop();
	expect(readProjectEntry(testEnv).modeSelections.plan).toEqual({
		provider: "p",
		modelId: "deep",
		thinkingLevel: "medium",
	});
	expectProjectUnchanged();
});

test("--project, the menu's project scope and /set-model do write it", async ({ testEnv }) => {
	createTeamProject(testEnv, { [PROJECT]: TEAM, ".pi/set-model.json": createSelection("c") });
	const pi = await testEnv.startRpc();
	await pi.runCommand("/preset edit team --project", "p/b", "low", "p/b", "low");
	await pi.runCommand("/preset off --project");
	await pi.runCommand("/plan-settings", "Save to", "project", "Plan title", "on", undefined);
	await pi.pickModel("a", "low");
	await pi.runCommand("/set-model set");
	expect([testEnv.readJson(PROJECT), testEnv.readJson(".pi/set-model.json")]).toEqual([
		{ presets: { team: { plan: WORK.build, build: WORK.build } }, showPlanTitle: true },
		createSelection("a", "low"),
	]);
});

test.for(["tracked", "untracked"])(
	"a preset with no model keeps the team's, whose file is %s",
	async (state, { testEnv }) => {
		if (state === "tracked") createTeamProject(testEnv);
		else {
			testEnv.writeFile(PROJECT, TEAM);
			testEnv.trustProject();
		}
		testEnv.writeFile(GLOBAL, { presets: { debug: { instructions: "Find the cause." } } });
		const pi = await testEnv.startRpc();
		await pi.runCommand("/preset debug");
		for (const [request, model] of [
			[await pi.sendPrompt(), "a"],
			[(await testEnv.runPrint()).request, "b"],
		]) {
			expect([request.model, request.texts.join()]).toEqual([model, expect.stringContaining("Find the cause.")]);
		}
		await pi.runCommand("/preset off");
		expect([await pi.getNextSelection(), testEnv.readJson(PROJECT)]).toEqual(["a:high", TEAM]);
	},
);

test("off restores the team's preset after --preset, PI_PRESET and for one session", async ({ testEnv }) => {
	createTeamProject(testEnv);
	testEnv.writeFile(GLOBAL, { presets: { flag: "p/c", variable: "p/deep", saved: "p/plain" } });
	testEnv.updateRegistryEntry({ active: "saved", overrideProjectPreset: true });
	const before = testEnv.takeSnapshot();
	const pi = await testEnv.startRpc(["--preset", "flag"], { env: { PI_PRESET: "variable" } });
	const models = [];
	for (const command of ["/preset off", "/preset off", "/preset off --session"]) {
		await pi.runCommand(command);
		await pi.sendPrompt();
		await pi.sendRequest("clone");
		models.push((await pi.sendPrompt()).model);
	}
	expect([models, testEnv.takeSnapshot()]).toEqual([["deep", "plain", "a"], before]);
});
