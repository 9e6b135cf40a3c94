import { symlinkSync } from "node:fs";
import { createSelection, describe, expect, test } from "../support/test.ts";
import { getChosenModel, listDiagnostics, loadTestSettings, loadTestView, MENU, PRESETS, PROJECT } from "./support.ts";

const inBothModes = (tempHome, overrides?) =>
	["plan", "build"].map((mode) => getChosenModel(tempHome, overrides, mode));

describe("a selection as one string", () => {
	test.for([
		["p/a", createSelection("a")],
		[" p / a:HIGH ", createSelection("a", "high")],
		["p/org/id:8b", createSelection("org/id:8b")],
		["p/org/id:8b:off", createSelection("org/id:8b", "off")],
	])("%j works wherever a selection goes", ([text, wanted], { tempHome }) => {
		for (const form of [text, { model: text }, { modelId: text }]) {
			tempHome.writeFile(tempHome.registry, { "~/project": form });
			tempHome.writeFile(MENU, {
				presets: { x: form, y: { plan: form } },
				build: form,
				modeSelections: { plan: form },
			});
			const { settings, diagnostics } = loadTestSettings(tempHome);
			expect(diagnostics).toEqual([]);
			expect(settings).toMatchObject({ ...wanted, modeSelections: { plan: wanted } });
			expect(settings.presets).toEqual({ x: wanted, y: { plan: wanted }, default: { build: wanted } });
		}
	});

	test("gives way to a level beside it, and is a plain id beside a provider", ({ tempHome }) => {
		tempHome.writeFile(MENU, { model: "p/a:high", thinkingLevel: "low" });
		expect(getChosenModel(tempHome)).toBe("p/a:low");
		tempHome.writeFile(MENU, { provider: "router", model: "p/a" });
		expect(getChosenModel(tempHome)).toBe("router/p/a");
	});
});

describe("a mistake", () => {
	test.for([
		{ "~/project": "a" },
		{ "~/project": "p/a, q/b" },
		{ "~/project": ["p/a"] },
		{ "~/project": { model: "a" } },
		{ "~/project": { provider: "p" } },
		{ "~/project": { provder: "router", model: "p/a" } },
		{ "~/project": { provider: 3, model: "p/a" } },
		{ "~/project": { modle: "p/a" } },
		{ "~/project": { models: "p/a" } },
		{ "~/project": { active: "gone" } },
		{ "~/project": { actve: "x", presets: { x: "p/a" } } },
		{ "~/project": { active: "x", presets: { x: { biuld: "p/a" } } } },
		{ "~/project": { active: "x", presets: { x: { build: { modle: "p/a" } } } } },
		{ "~/project": { $import: "gone.json" } },
	])("in what would have chosen the model holds the request: %j", (registry, { tempHome }) => {
		tempHome.writeFile(tempHome.registry, { "*": "cloud/base", ...registry });
		expect(getChosenModel(tempHome)).toBe("held");
	});

	test.for([
		{ mode: "plan" },
		{ modle: "q/b", model: "cloud/base" },
		{ shortcuts: { toggleMode: "q" } },
		{ thinkingLevel: "hihg" },
		{ presets: { unused: { model: "a" } } },
		{ guard: { modle: "p/a" } },
	])("in anything else holds nothing: %j", (entry, { tempHome }) => {
		tempHome.writeFile(tempHome.registry, { "*": "cloud/base", "~/project": entry });
		expect([listDiagnostics(tempHome).length, getChosenModel(tempHome)]).toEqual([1, "cloud/base"]);
	});
});

describe("a preset", () => {
	test("serves both modes with its own selection, which plan and build refine", ({ tempHome }) => {
		const x = { ...createSelection("a", "low"), plan: { thinkingLevel: "max" }, build: "q/b" };
		tempHome.writeFile(PRESETS, { active: "x", presets: { x } });
		expect(inBothModes(tempHome)).toEqual(["p/a:max", "q/b:low"]);
	});

	test("is activated by PI_PRESET, above the project and the folder's override", ({ tempHome }) => {
		tempHome.writeFile(PRESETS, { presets: { ci: "p/ci", mine: "p/mine", team: "p/team" } });
		tempHome.writeFile(PROJECT, { active: "team" });
		tempHome.updateRegistryEntry({ active: "mine" });
		const getModelWithPreset = (PI_PRESET) => getChosenModel(tempHome, { env: { PI_PRESET } });
		expect([undefined, "", " ci ", "cj"].map(getModelWithPreset)).toEqual(["p/team", "p/team", "p/ci", "held"]);
		tempHome.updateRegistryEntry({ overrideProjectPreset: true });
		expect([undefined, "ci"].map(getModelWithPreset)).toEqual(["p/mine", "p/ci"]);
		expect(listDiagnostics(tempHome, { env: { PI_PRESET: "cj" } })).toEqual([
			'PI_PRESET: No such preset: "cj". Did you mean "ci"?',
		]);
		tempHome.updateRegistryEntry({ active: null });
		expect(getModelWithPreset(undefined)).toBe("");
	});

	test("has tools that a project can narrow, but neither widen nor turn on", ({ tempHome }) => {
		tempHome.writeFile(tempHome.userFile, { presets: { x: { tools: ["read"] } } });
		tempHome.writeFile(PRESETS, { presets: { x: { tools: ["read", "grep"] }, y: {}, z: { tools: ["read"] } } });
		tempHome.writeFile(PROJECT, {
			presets: { x: { tools: ["grep", "bash"] }, y: { tools: ["bash"] }, z: { tools: null } },
		});
		const { presets } = loadTestView(tempHome).settings;
		expect(["x", "y", "z"].map((name) => presets[name].tools)).toEqual([["grep"], ["bash"], ["read"]]);
	});
});

describe("presets.json", () => {
	const plan = { ...createSelection("a", "high"), tools: ["read", "grep"], instructions: "Only plan." };

	test.for(["agent/presets.json", ".pi/presets.json"])(
		"loads as it is from %s, with none active",
		(name, { tempHome }) => {
			tempHome.writeFile(name, { $schema: "x", _comment: "mine", plan, active: { tools: [] }, guard: "q/b" });
			const { settings, diagnostics } = loadTestSettings(tempHome);
			expect([settings.presets, settings.active, diagnostics]).toEqual([
				{ plan, active: {}, guard: { provider: "q", model: "b" } },
				undefined,
				[],
			]);
			expect(inBothModes(tempHome, { env: { PI_PRESET: "plan" } })).toEqual(["p/a:high", "p/a:high"]);
		},
	);

	test("lies below plan-build-mode.json, is off with its project, and is never written", ({ tempHome }) => {
		tempHome.writeFile("agent/presets.json", { plan });
		tempHome.writeFile(".pi/presets.json", { team: createSelection("t") });
		const before = tempHome.readFile("agent/presets.json");
		expect(tempHome.runCli("set presets.plan.model q/b").status).toBe(0);
		expect(loadTestSettings(tempHome, { project: "if-trusted" }).settings.presets).toEqual({
			plan: { ...plan, provider: "q", model: "b" },
		});
		expect([tempHome.readFile("agent/presets.json"), tempHome.readJson(PRESETS)]).toEqual([
			before,
			{ presets: { plan: { provider: "q", model: "b" } } },
		]);
	});

	test("loses only a bad item of a list of tools, so the rest still restricts", ({ tempHome }) => {
		tempHome.writeFile("agent/presets.json", { x: { tools: ["read", 3] } });
		expect([loadTestSettings(tempHome).settings.presets.x.tools, listDiagnostics(tempHome).length]).toEqual([
			["read"],
			1,
		]);
	});

	test.for([
		'{ "version": 1, "presets": { "a": { "provider": "p", "model": "a" } } }',
		'{ "presets": [{ "name": "a", "model": "x" }] }',
		'{ "dark": { "colour": "black" } }',
		'{ "theme": "dark/blue" }',
		'[{ "name": "a" }]',
		'{ "apiKey": "sk-secret",, }',
	])("holding %s is another extension's", (text, { tempHome }) => {
		const file = tempHome.writeFile("agent/presets.json", text);
		const { layers, diagnostics } = loadTestSettings(tempHome);
		expect([layers.find((layer) => layer.file === file).state, diagnostics, getChosenModel(tempHome)]).toEqual([
			"skipped",
			[],
			"",
		]);
	});
});

describe("plansDirectory", () => {
	test("starts from the project root, or is absolute or in the home directory", ({ tempHome }) => {
		const resolved = ["docs/plans", "~/plans", "/var/plans", "../beside"].map((plansDirectory) => {
			tempHome.writeFile(MENU, { plansDirectory });
			return loadTestSettings(tempHome, { cwd: tempHome.mkdir("pkg") }).settings.plansDirectory;
		});
		expect(resolved).toEqual(
			["docs/plans", "~/plans", "/var/plans", "~/beside"].map((name) => tempHome.resolvePath(name)),
		);
	});

	test.for(["../out", "~/plans", "/var/plans", "link/new", "dangling"])(
		"of a project cannot be %s, which is outside it",
		(plansDirectory, { tempHome }) => {
			symlinkSync(tempHome.home, tempHome.resolvePath("link"));
			symlinkSync(tempHome.resolvePath("~/missing"), tempHome.resolvePath("dangling"));
			tempHome.writeFile(MENU, { plansDirectory: "mine" });
			tempHome.writeFile(PROJECT, { plansDirectory });
			expect([loadTestSettings(tempHome).settings.plansDirectory, listDiagnostics(tempHome)]).toEqual([
				tempHome.resolvePath("mine"),
				[`plan-build-mode.json:2:21 plansDirectory: "${plansDirectory}" resolves outside the project.`],
			]);
		},
	);
});

test("forty imports that share one base all load", ({ tempHome }) => {
	const names = Array.from({ length: 40 }, (_, index) => `p${index}`);
	tempHome.writeFile("agent/base.json", { showPlanTitle: true });
	for (const name of names)
		tempHome.writeFile(`agent/${name}.json`, { $import: "./base.json", presets: { [name]: {} } });
	tempHome.writeFile(MENU, { $import: names.map((name) => `${name}.json`) });
	const { settings, diagnostics } = loadTestSettings(tempHome);
	expect([Object.keys(settings.presets), settings.showPlanTitle, diagnostics]).toEqual([names, true, []]);
});
