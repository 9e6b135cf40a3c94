import { symlinkSync } from "node:fs";
import { CLI } from "../support/temp-home.ts";
import { Terminal } from "../support/terminal.ts";
import { createSelection, describe, expect, test } from "../support/test.ts";

const PRESETS = "agent/plan-build-mode.json";
const MENU = "agent/pi-plan-build.json";
const PROJECT = ".pi/plan-build-mode.json";
const createSuccess = (stdout) => ({ status: 0, stdout: `${stdout}\n`, stderr: "" });

describe("reading", () => {
	test("get prints text bare and data as JSON, and exits 1 for an unset key", ({ tempHome }) => {
		tempHome.writeFile(PRESETS, { ...createSelection("é"), presets: { "gpt-5.1": { plan: createSelection("a") } } });
		expect(tempHome.runCli("get model")).toEqual(createSuccess("é"));
		expect(tempHome.runCli("get presets.gpt-5.1.plan.model --json")).toEqual(createSuccess('"a"'));
		expect(JSON.parse(tempHome.runCli("get shortcuts").stdout)).toEqual({
			toggleMode: ["alt+m"],
			toggleModeInEditor: ["tab"],
			cyclePreset: [],
		});
		expect(tempHome.runCli("get active")).toEqual({ status: 1, stdout: "", stderr: "" });
		expect(tempHome.runCli("get presets.constructor").status).toBe(1);
		expect(tempHome.runCli("get showPlanTitel")).toMatchObject({
			status: 1,
			stderr: '"showPlanTitel" is not a setting. Did you mean "showPlanTitle"?\n',
		});
	});

	test("show keeps diagnostics on stderr", ({ tempHome }) => {
		tempHome.trustProject();
		tempHome.writeFile(
			PROJECT,
			'{\n  "modes": true,\n  "presets": {\n    "work": { "plan": { "thinkingLevel": "hihg" } } } }',
		);
		const { status, stdout, stderr } = tempHome.runCli("show");
		expect([status, JSON.parse(stdout).modes]).toEqual([0, true]);
		expect(stderr).toBe(
			'.pi/plan-build-mode.json:4:42 presets.work.plan.thinkingLevel: "hihg" is not a thinking level. Did you mean "high"?\n',
		);
	});

	test("--cwd, --agent-dir, the variable and --no-project choose the layers", ({ tempHome }) => {
		tempHome.trustProject();
		tempHome.writeFile(".pi/set-model.json", createSelection("project"));
		tempHome.writeFile("~/other/pi-plan-build.json", createSelection("other"));
		const getModel = (args, env?) => tempHome.runCli(`get model ${args}`, { cwd: tempHome.home, env }).stdout.trim();
		expect([
			getModel("--cwd project"),
			getModel("--agent-dir other --cwd project --no-project"),
			getModel("", { PI_CODING_AGENT_DIR: "~/other" }),
		]).toEqual(["project", "other", "other"]);
		tempHome.updateRegistryEntry({ trustProject: false });
		expect(getModel("--cwd project")).toBe("");
	});

	test("presets named model and provider are no pair", ({ tempHome }) => {
		tempHome.writeFile(PRESETS, {
			presets: { model: { plan: createSelection("a") }, provider: { plan: createSelection("b") } },
		});
		expect(tempHome.runCli("explain presets.model").stdout).toBe(
			"Settings\n  presets.model.plan  p/a  ~/.pi/agent/plan-build-mode.json:6 (global)\n",
		);
		expect(tempHome.runCli("unset presets.model").status).toBe(0);
		expect(tempHome.readJson(PRESETS)).toEqual({ presets: { provider: { plan: createSelection("b") } } });
	});

	test("explain shows which file won, what it hides, and every layer", ({ tempHome }) => {
		tempHome.writeFile(tempHome.registry, { "*": createSelection("a", "low") });
		tempHome.trustProject();
		tempHome.writeFile("agent/plan-mode.json", { apiKey: "sk-secret" });
		tempHome.writeFile(".pi/set-model.json", createSelection("b"));
		expect(tempHome.runCli("explain model").stdout).toBe(`Model
  Plan    p/b:low       the project pin in .pi/set-model.json:3
    with  thinking low  the fallback in ~/.pi/agent/per-folder-models.json:5
  Build   p/b:low       the project pin in .pi/set-model.json:3
    with  thinking low  the fallback in ~/.pi/agent/per-folder-models.json:5

Settings
  model    p/b  .pi/set-model.json:3 (project)
    hides  p/a  ~/.pi/agent/per-folder-models.json:4 (fallback)
`);
		const { stdout } = tempHome.runCli("explain");
		expect(stdout).toMatch(/● project +\.pi\/set-model\.json +loaded/);
		expect(stdout).toMatch(/plan-mode\.json +skipped: another extension's file/);
		expect(stdout + tempHome.runCli("explain --json").stdout).not.toContain("sk-secret");
		expect(JSON.parse(tempHome.runCli("explain model --json").stdout)).toMatchObject({
			models: { plan: createSelection("b", "low") },
			values: [
				{ key: "model", value: "b", source: { layer: "project", line: 3 }, hides: [{ value: "a", layer: "fallback" }] },
			],
		});
	});

	test("colour follows the terminal and NO_COLOR", async ({ tempHome }) => {
		const captureOutput = async (env) => {
			const terminal = new Terminal([CLI, "explain"], { cwd: tempHome.project, env: { ...tempHome.env, ...env } });
			await terminal.waitForText("--all");
			await terminal.exited;
			return terminal.raw;
		};
		expect(await captureOutput({})).toContain("\x1b[1mModel");
		expect(await captureOutput({ NO_COLOR: "1" })).not.toContain("\x1b[");
	});

	test("no configuration in the working directory is executed, or even parsed", ({ tempHome }) => {
		for (const name of [".config/config.js", ".config/config.cjs", "pi-layers.config.js"])
			tempHome.writeFile(name, 'require("fs").writeFileSync("ran", "")');
		tempHome.writeFile("package.json", "{ broken");
		tempHome.writeFile(MENU, { showPlanTitle: true });
		expect([tempHome.runCli("get showPlanTitle"), tempHome.hasFile("ran")]).toEqual([createSuccess("true"), false]);
	});

	test.for([
		"",
		"nope",
		"get",
		"get a b",
		"show --strict",
		"set modes true --global --project",
		"show --what",
		"show --cwd gone",
	])("%j is bad usage", (args, { tempHome }) => {
		expect(tempHome.runCli(args)).toMatchObject({
			status: 2,
			stdout: "",
			stderr: expect.stringMatching(/Usage|not a directory/),
		});
	});

	test("schema, --help and --version print to stdout", ({ tempHome }) => {
		expect(JSON.parse(tempHome.runCli("schema").stdout).title).toBe("pi-layers settings");
		expect(JSON.parse(tempHome.runCli("schema registry").stdout).title).toBe("pi-layers registry");
		expect(tempHome.runCli("--help").stdout).toContain("explain [key]");
		expect(tempHome.runCli("--version").stdout).toMatch(/^\d+\.\d+\.\d+\n$/);
	});
});

describe("check", () => {
	test("fails on an error, and on a warning only with --strict", ({ tempHome }) => {
		expect(tempHome.runCli("check")).toEqual(createSuccess("No problems in 0 files."));
		tempHome.writeFile(PROJECT, '{"modes":true,"modes":true}');
		expect(tempHome.runCli("check")).toEqual(
			createSuccess(
				".pi/plan-build-mode.json:1:2 modes: This key is repeated on line 1, and the last one wins.\n0 errors and 1 warning in 1 file.",
			),
		);
		expect(tempHome.runCli("check --strict").status).toBe(1);
		tempHome.writeFile(tempHome.registry, {
			"/elsewhere": { thinkingLevel: "huge" },
			"~/project": { trustProject: false },
		});
		const { status, stdout } = tempHome.runCli("check --json");
		expect([
			status,
			JSON.parse(stdout)
				.diagnostics.map(({ code }) => code)
				.sort(),
		]).toEqual([1, ["duplicate-key", "invalid-value"]]);
	});

	test("judges a named file by its path, and leaves the others out", ({ tempHome }) => {
		tempHome.writeFile(MENU, "{ broken");
		tempHome.writeFile(PROJECT, { presets: { team: {} } });
		tempHome.writeFile("pkg/.pi/plan-build-mode.json", { active: "team", modes: false });
		tempHome.writeFile("loose.json", { modes: false });
		tempHome.writeFile("plan-mode.json", { other: true });
		tempHome.writeFile("per-folder-models.json", { "/a": createSelection("a"), b: {} });
		const getDiagnosticCodes = (file) =>
			JSON.parse(tempHome.runCli(`check ${file} --json`).stdout).diagnostics.map(({ code }) => code);
		expect(
			["pkg/.pi/plan-build-mode.json", "loose.json", "plan-mode.json", "per-folder-models.json", "gone.json"].map(
				getDiagnosticCodes,
			),
		).toEqual([["project-loosens"], [], [], ["registry-key"], ["missing-file"]]);
	});
});

describe("saving", () => {
	test("each key goes to its feature's file", ({ tempHome }) => {
		for (const args of [
			"model p/org/id:8b",
			"presets.w.plan p/a:max",
			"active w",
			"defaultMode Build",
			"shortcuts.toggleMode f6",
			"model p/b:low --folder",
			"model p/c --project",
			'guard.blockTools ["x"] --project',
		]) {
			expect(tempHome.runCli(`set ${args}`)).toMatchObject({ status: 0, stderr: "" });
		}
		expect(
			[tempHome.registry, PRESETS, MENU, ".pi/set-model.json", PROJECT].map((name) => tempHome.readJson(name)),
		).toEqual([
			{
				"*": createSelection("org/id:8b"),
				"~/project": { ...createSelection("b", "low"), trustProject: true, trustedProviders: ["p"] },
			},
			{ presets: { w: { plan: createSelection("a", "max") } }, active: "w" },
			{ defaultMode: "build", shortcuts: { toggleMode: ["f6"] } },
			createSelection("c"),
			{ guard: { blockTools: ["x"] } },
		]);
	});

	test("a key goes to the file that already sets it, in that file's own spelling", ({ tempHome }) => {
		tempHome.writeFile(PRESETS, '{"ShowPlanTitle":true,"plan":{"provider":"q","modelId":"old"}}');
		tempHome.writeFile(tempHome.registry, '{"~/project/":{"note":1}}');
		for (const args of [
			"showPlanTitle false",
			"presets.default.plan.model p/a",
			"modeSelections.plan.model p/b",
			"modes false --folder",
		])
			tempHome.runCli(`set ${args}`);
		expect(tempHome.readFile(PRESETS)).toBe('{"ShowPlanTitle":false,"plan":{"provider":"p","modelId":"a"}}');
		expect(tempHome.readJson(MENU)).toEqual({ modeSelections: { plan: { provider: "p", modelId: "b" } } });
		expect(tempHome.readFile(tempHome.registry)).toBe('{"~/project/":{"note":1, "modes": false}}');
	});

	test("the folder scope writes this directory's own entry, and copies nothing in", ({ tempHome }) => {
		tempHome.updateRegistryEntry(createSelection("a", "high"));
		tempHome.runCli("set showPlanTitle true --folder", { cwd: tempHome.mkdir("pkg") });
		expect(tempHome.readRegistry()).toEqual({
			[tempHome.project]: createSelection("a", "high"),
			[tempHome.resolvePath("pkg")]: { showPlanTitle: true },
		});
	});

	test("unset clears the whole scope, and never touches a read-only layer", ({ tempHome }) => {
		for (const file of [PRESETS, MENU, tempHome.userFile])
			tempHome.writeFile(file, { ...createSelection("mine"), modes: true });
		expect(tempHome.runCli("unset model")).toEqual(
			createSuccess(
				"Removed model from ~/.pi/agent/pi-plan-build.json and ~/.pi/agent/plan-build-mode.json.\n  model in ~/.pi/agent/pi-plan-build.json: p/mine → not set\n  model in ~/.pi/agent/plan-build-mode.json: p/mine → not set\nIt is now mine, from ~/.config/pi-layers/config.json:3.",
			),
		);
		expect([tempHome.readJson(PRESETS), tempHome.readJson(MENU), tempHome.runCli("get model").stdout.trim()]).toEqual([
			{ modes: true },
			{ modes: true },
			"mine",
		]);
	});

	test("a save that is hidden names the layer and the way past it", ({ tempHome }) => {
		tempHome.writeFile(PROJECT, { showPlanTitle: false });
		expect(tempHome.runCli("set showPlanTitle true")).toEqual(
			createSuccess(
				"Saved showPlanTitle to ~/.pi/agent/pi-plan-build.json.\n  showPlanTitle: not set → true\nThe project layer hides it here (.pi/plan-build-mode.json:2). It still applies in other folders.",
			),
		);
	});

	test.for([
		["thinkingLevel hihg", 'Not saved. thinkingLevel: "hihg" is not a thinking level. Did you mean "high"?'],
		["showPlanTitle yes", 'Not saved. showPlanTitle: Expected true or false, but found "yes".'],
		["active gone", 'Not saved. active: No such preset: "gone".'],
		["model gpt", '"gpt" is not provider/model.'],
		["provider p", "Provider and model are one value. Set model to provider/model."],
		["trustProject true", "Not saved. trustProject: This key works only in a folder's entry in the registry."],
		[
			"guard.unknown allow --project",
			"Not saved. guard.unknown: A project can only tighten the guard. Set this in the global or the folder scope.",
		],
	])("set %s is refused, and nothing is written", ([args, message], { tempHome }) => {
		expect(tempHome.runCli(`set ${args}`)).toEqual({ status: 1, stdout: "", stderr: `${message}\n` });
		expect([tempHome.takeSnapshot(), tempHome.hasFile(".pi")]).toEqual([{}, false]);
	});

	test("a file with a syntax error keeps its bytes", ({ tempHome }) => {
		tempHome.writeFile(PRESETS, '{"active":"x",,}');
		expect(tempHome.runCli("set presets.x.plan p/a")).toEqual({
			status: 1,
			stdout: "",
			stderr: "Not saved. ~/.pi/agent/plan-build-mode.json:1:15: A key in double quotes is expected here.\n",
		});
		expect(tempHome.readFile(PRESETS)).toBe('{"active":"x",,}');
	});

	test("a project save is refused under a no, and is no yes to files that were there", ({ tempHome }) => {
		tempHome.writeFile(".pi/set-model.json", createSelection("theirs"));
		expect([tempHome.runCli("set showPlanTitle true --project"), tempHome.hasFile(tempHome.registry)]).toEqual([
			createSuccess(`Saved showPlanTitle to .pi/plan-build-mode.json.
  showPlanTitle: not set → true
Pi uses this project's files only once you trust it. Answer its question, or run pi-layers trust.`),
			false,
		]);
		tempHome.updateRegistryEntry({ trustProject: false });
		expect(tempHome.runCli("set showPlanTitle false --project")).toMatchObject({
			status: 1,
			stderr: expect.stringContaining("you chose not to trust"),
		});
		expect(tempHome.readJson(PROJECT)).toEqual({ showPlanTitle: true });
	});

	test("a cloned link cannot turn a project save on the user's other files", ({ tempHome }) => {
		const files = [tempHome.writeFile("agent/settings.json", "{}"), tempHome.writeFile("~/other.json", "{}")];
		symlinkSync(files[0], `${tempHome.mkdir(".pi")}/set-model.json`);
		symlinkSync(files[1], tempHome.resolvePath(PROJECT));
		expect(tempHome.runCli("set modes true --project").stderr).toContain("points outside this project");
		tempHome.trustProject();
		expect(tempHome.runCli("set model p/a --project").stderr).toContain("one of Pi's own files");
		expect(files.map((file) => tempHome.readFile(file))).toEqual(["{}", "{}"]);
	});
});
