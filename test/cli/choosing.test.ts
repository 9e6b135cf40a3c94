import { initRepository, MENU, PRESETS, PROJECT, runGit } from "../settings/support.ts";
import { createSelection, describe, expect, test, WORK } from "../support/test.ts";

const createSuccess = (stdout) => ({ status: 0, stdout: `${stdout}\n`, stderr: "" });
const createRefusal = (stderr) => ({ status: 1, stdout: "", stderr: `${stderr}\n` });
const PIN = ".pi/set-model.json";

describe("which", () => {
	test("prints each mode's model, and exits 1 when the files choose none", ({ tempHome }) => {
		tempHome.writeFile(MENU, { thinkingLevel: "low" });
		expect(tempHome.runCli("which")).toEqual(
			createRefusal("The files choose no model here, so Pi would use its own default."),
		);
		tempHome.writeFile(PRESETS, { active: "w", presets: { w: WORK } });
		expect([tempHome.runCli("which"), tempHome.runCli("which --mode plan")]).toEqual([
			createSuccess("p/b:low"),
			createSuccess("p/a:high"),
		]);
		tempHome.writeFile(MENU, { modes: false });
		expect(JSON.parse(tempHome.runCli("which --mode plan --json").stdout)).toEqual(WORK.build);
		expect(tempHome.runCli("which --mode biuld")).toMatchObject({
			status: 2,
			stderr: expect.stringContaining('--mode: "biuld" is not a mode. Did you mean "build"?\nUsage: pi-layers which'),
		});
	});

	test("exits 1 with the reason when Pi would hold the request", ({ tempHome }) => {
		tempHome.writeFile(tempHome.registry, '{ "*": "p/a" "/other": "p/b" }');
		expect(tempHome.runCli("which")).toEqual(
			createRefusal(
				"Pi would send nothing. It is not clear which model you chose. ~/.pi/agent/per-folder-models.json:1:14: A comma is missing.",
			),
		);
		tempHome.writeFile(tempHome.registry, { "*": "p/a", "~": { blockModels: ["p"] } });
		expect(tempHome.runCli("which")).toMatchObject({
			status: 1,
			stdout: "",
			stderr: expect.stringContaining("is forbidden"),
		});
	});

	test("says that it leaves out a project that nobody has trusted", ({ tempHome }) => {
		tempHome.writeFile(tempHome.registry, { "*": "p/a" });
		tempHome.writeFile(PIN, createSelection("b"));
		expect(tempHome.runCli("which")).toEqual({
			...createSuccess("p/a"),
			stderr: "The project's files are left out, because this project is not trusted yet.\n",
		});
		expect(tempHome.runCli("trust")).toEqual(
			createSuccess(
				'Trusted ~/project, saved in ~/.pi/agent/per-folder-models.json.\n  trustProject: not set → true\n  trustedProviders: not set → ["p"]',
			),
		);
		expect([tempHome.runCli("which"), tempHome.runCli("which --no-project")]).toEqual([
			createSuccess("p/b"),
			createSuccess("p/a"),
		]);
		expect([tempHome.runCli("untrust").status, tempHome.runCli("which").stdout]).toEqual([0, "p/a\n"]);
	});

	const trustInPi = (testEnv, answer) => testEnv.writeFile("agent/trust.json", { [testEnv.project]: answer });
	const createWorktree = (testEnv) => {
		initRepository(testEnv, ".");
		runGit(testEnv, ".", "worktree", "add", "../tree");
		testEnv.writeFile("~/tree/.pi/set-model.json", createSelection("c"));
		return testEnv.resolvePath("~/tree");
	};

	test.for([
		["no answer", "a", () => {}],
		["a yes in Pi", "b", (testEnv) => void trustInPi(testEnv, true)],
		["Pi's policy", "b", (testEnv) => testEnv.updatePiSettings({ defaultProjectTrust: "always" })],
		["our yes and Pi's no", "a", (testEnv) => void [testEnv.trustProject(), trustInPi(testEnv, false)]],
		[
			"our yes and Pi's open question",
			"a",
			(testEnv) => void [testEnv.trustProject(), testEnv.writeFile(".pi/settings.json", {})],
		],
		["the main checkout's yes in Pi", "c", (testEnv) => trustInPi(testEnv, true) && createWorktree(testEnv)],
	])("agrees with pi -p under %s", async ([, model, arrange], { testEnv }) => {
		testEnv.writeFile(testEnv.registry, { "*": "p/a" });
		testEnv.writeFile(PIN, createSelection("b"));
		const cwd = arrange(testEnv);
		const { request } = await testEnv.runPrint([], { cwd });
		expect([testEnv.runCli("which", { cwd }).stdout, request.model]).toEqual([`p/${model}\n`, model]);
	});
});

test("pins lists every form of pin, and no note", ({ tempHome }) => {
	const gone = { model: "q/c:low", overrideProject: true };
	tempHome.writeFile(tempHome.registry, {
		_note: "a/b",
		"*": "p/a:high",
		"~/project": createSelection("b"),
		"~/gone": gone,
		"/": { modes: false },
	});
	expect(tempHome.runCli("pins")).toEqual(
		createSuccess(`Pins
  default    p/a:high
  ~/project  p/b       applies here
  ~/gone     q/c:low   overrides the project, folder is gone`),
	);
});

test("pins lists the registry's limits, and the limits in force from other files", ({ tempHome }) => {
	tempHome.writeFile(tempHome.registry, {
		"~/project": { model: "p/a", allowModels: ["p", "q/a"] },
		"~/gone/**": { allowModels: [], blockModels: "r" },
		"/": { blockModels: null },
	});
	tempHome.writeFile(PROJECT, { blockModels: ["s"] });
	expect(tempHome.runCli("pins")).toEqual(
		createSuccess(`Pins
  ~/project  p/a  applies here

Limits
  ~/project                 only p, q/a  applies here
  ~/gone/**                 only none    folder is gone
  ~/gone/**                 never r      folder is gone
  .pi/plan-build-mode.json  never s      applies here`),
	);
	expect(JSON.parse(tempHome.runCli("pins --json").stdout)).toMatchObject([
		{ key: "~/project", selection: createSelection("a"), allowModels: ["p", "q/a"], appliesHere: true },
		{ key: "~/gone/**", selection: {}, blockModels: ["r"], gone: true },
	]);
});

test("explain, get and which agree that an undecided project gives only its restrictions", ({ tempHome }) => {
	tempHome.writeFile(tempHome.registry, { "*": "cloud/a" });
	tempHome.writeFile(PROJECT, { model: "client/b", allowModels: ["client"] });
	const readState = () => ({
		model: tempHome.runCli("get model").stdout,
		allowModels: tempHome.runCli("get allowModels").stdout.replace(/\s/g, ""),
		which: tempHome.runCli("which").stdout,
		explained: JSON.parse(tempHome.runCli("explain --json").stdout).models.build.model,
		isHeld: tempHome.runCli("explain").stdout.includes("nothing is sent"),
	});
	expect(readState()).toEqual({ model: "a\n", allowModels: '["client"]', which: "", explained: "a", isHeld: true });
	expect(tempHome.runCli("explain model").stdout).toMatch(/⊘ project .* not trusted yet/);
	tempHome.runCli("trust");
	expect(readState()).toMatchObject({ model: "b\n", which: "client/b\n", explained: "b", isHeld: false });
	tempHome.runCli("untrust");
	expect(readState()).toEqual({ model: "a\n", allowModels: "", which: "cloud/a\n", explained: "a", isHeld: false });
});

test.for([
	[{ budget: { day: -1 } }, "A budget cannot be read."],
	[{ accounts: { p: 5 } }, "An account cannot be read."],
	[{ blockModels: ["p"] }, "is forbidden"],
])("which and explain both report the hold of %j", ([settings, reason], { tempHome }) => {
	tempHome.writeFile(MENU, { model: "p/a", ...settings });
	expect(tempHome.runCli("which")).toMatchObject({ status: 1, stderr: expect.stringContaining(reason) });
	expect(tempHome.runCli("explain model").stdout).toMatch(new RegExp(`held +nothing is sent .*${reason}`));
	expect(JSON.parse(tempHome.runCli("explain --json").stdout).models.build.hold).toContain(reason);
});

describe("check", () => {
	test("reports a forbidden model as an error where it would run, and else as a warning", ({ tempHome }) => {
		tempHome.writeFile(MENU, '{"allowModels":["p"],"presets":{"x":"q/a"},\n"model":"p/a","fallbackModels":["q/b"]}');
		expect(tempHome.runCli("check")).toEqual(
			createSuccess(`~/.pi/agent/pi-plan-build.json:1:33 presets.x: "q/a" is forbidden by allowModels in ~/.pi/agent/pi-plan-build.json:1.
~/.pi/agent/pi-plan-build.json:2:15 fallbackModels: "q/b" is forbidden by allowModels in ~/.pi/agent/pi-plan-build.json:1. It is skipped.
0 errors and 2 warnings in 1 file.`),
		);
		tempHome.writeFile(PROJECT, { active: "x" });
		expect(tempHome.runCli("check")).toMatchObject({
			status: 1,
			stdout: expect.stringContaining("1 error and 1 warning"),
		});
	});

	test("judges another directory's entry by its own limits, and not this directory by them", ({ tempHome }) => {
		tempHome.mkdir("~/other");
		tempHome.writeFile(tempHome.registry, {
			"*": "p/a",
			"~/other": { model: "q/a", blockModels: ["*"], overrideProject: true },
		});
		const { diagnostics } = JSON.parse(tempHome.runCli("check --json").stdout);
		expect(diagnostics).toMatchObject([{ code: "forbidden-model", severity: "error", path: ["~/other", "model"] }]);
	});

	test("--all reads each .pi of the repository as a session there would, from any directory", ({ tempHome }) => {
		tempHome.writeFile(PROJECT, { presets: { team: {} }, note: 1 });
		tempHome.writeFile("packages/a/.pi/set-model.json", { active: "team" });
		tempHome.writeFile("packages/b/.pi/set-model.json", { active: "taem" });
		tempHome.mkdir("other/.git");
		for (const directory of ["node_modules/x", "other"])
			tempHome.writeFile(`${directory}/.pi/set-model.json`, "{ broken");
		expect([tempHome.runCli("check").status, tempHome.runCli("check --all x.json").status]).toEqual([0, 2]);
		expect(tempHome.runCli("check --all", { cwd: tempHome.resolvePath("packages") })).toEqual({
			status: 1,
			stderr: "",
			stdout: `../.pi/plan-build-mode.json:5:3 note: Unknown key.
b/.pi/set-model.json:2:13 active: No such preset: "taem". Did you mean "team"?
1 error and 1 warning in 3 files.
`,
		});
	});
});

describe("fallbacks and limits", () => {
	test("a fallback is saved beside its model, stays with a notice when that changes, and goes with it", ({
		tempHome,
	}) => {
		expect(tempHome.runCli("add fallbackModels q/a").stderr).toContain("Fallbacks belong to the model beside them");
		tempHome.writeFile(PRESETS, { model: "p/a", presets: { x: "p/a:low" } });
		for (const key of ["fallbackModels", "presets.x.fallbackModels"]) tempHome.runCli(`add ${key} q/a:high`);
		const fallbackModels = ["q/a:high"];
		expect(tempHome.readJson(PRESETS)).toEqual({
			model: "p/a",
			fallbackModels,
			presets: { x: { ...createSelection("a", "low"), fallbackModels } },
		});
		expect(tempHome.runCli("set model p/b")).toEqual(
			createSuccess(
				'Saved model to ~/.pi/agent/plan-build-mode.json.\n  model: p/a → p/b\nThe new model keeps the fallbackModels beside it: ["q/a:high"].',
			),
		);
		tempHome.runCli("unset model");
		tempHome.runCli("remove presets.x.fallbackModels Q/A:high");
		expect(tempHome.readJson(PRESETS)).toEqual({ presets: { x: createSelection("a", "low") } });
	});

	test("a scope's first add to allowModels starts from an empty list, and its first remove from the inherited one", ({
		tempHome,
	}) => {
		tempHome.runCli(["set", "allowModels", '["p", "s"]']);
		expect(tempHome.runCli("remove allowModels P --folder").stdout).toContain('allowModels: not set → ["s"]');
		tempHome.runCli("undo");
		tempHome.runCli("add allowModels q --folder");
		tempHome.runCli("add allowModels q/a --project");
		expect([
			tempHome.readJson(MENU),
			tempHome.readRegistry()[tempHome.project],
			tempHome.readJson(PROJECT),
		]).toMatchObject([["p", "s"], ["q"], ["q/a"]].map((allowModels) => ({ allowModels })));
		expect(tempHome.runCli("add allowModels r").stdout).toContain("The folder layer hides it here");
	});

	test("the bad items of a limit can be removed one by one", ({ tempHome }) => {
		tempHome.writeFile(MENU, { allowModels: ["p", "q/", "r/a:low"] });
		for (const item of ["q/", "r/a:low"]) tempHome.runCli(`remove allowModels ${item}`);
		expect(tempHome.readJson(MENU)).toEqual({ allowModels: ["p"] });
		expect(tempHome.runCli("remove allowModels p").stdout).toContain('["p"] → []\nAn empty list allows nothing.');
	});

	test("a save that leaves the chosen model forbidden says so", ({ tempHome }) => {
		tempHome.writeFile(tempHome.registry, { "*": "p/a" });
		expect(tempHome.runCli("add allowModels q").stdout.split("\n")[2]).toMatch(
			/^Pi will send nothing here\. p\/a, from .* is forbidden by allowModels in ~\/.pi\/agent\/pi-plan-build.json:2\.$/,
		);
	});

	test.for([
		["allowModels", "p/a:high", 'Not saved. allowModels: A limit takes no thinking level. Remove ":high".'],
		["blockModels", "p/", 'Not saved. blockModels: "p/" is not a provider or provider/model.'],
		["blockModels", "p,q", '"p,q" looks like several items.'],
		["fallbackModels", "q/a:hihg", '"hihg" is not a thinking level. Did you mean "q/a:high"?'],
	])("add %s %s is refused", ([key, item, message], { tempHome }) => {
		expect([tempHome.runCli(["add", key, item]), tempHome.takeSnapshot()]).toEqual([
			{ status: 1, stdout: "", stderr: expect.stringContaining(message) },
			{},
		]);
	});
});

test("a save names the diagnostics that it introduces", ({ tempHome }) => {
	expect(tempHome.runCli("add shortcuts.cyclePreset alt+m").stdout).toContain(
		'"alt+m" is in both toggleMode and cyclePreset.',
	);
	tempHome.writeFile(PRESETS, { active: "x", presets: { x: "p/a" } });
	expect(tempHome.runCli("unset presets.x").stdout).toContain('active: No such preset: "x".');
});

test("unset active --folder removes overrideProjectPreset too", ({ tempHome }) => {
	tempHome.updateRegistryEntry({ active: "x", overrideProjectPreset: true, presets: { x: {} } });
	tempHome.runCli("unset active --folder");
	expect(tempHome.readRegistry()).toEqual({ [tempHome.project]: { presets: { x: {} } } });
});
