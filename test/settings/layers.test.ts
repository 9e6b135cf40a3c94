import { symlinkSync } from "node:fs";
import { createSelection, describe, expect, test } from "../support/test.ts";
import {
	PRESETS as GLOBAL,
	initRepository,
	listDiagnostics,
	loadModel,
	loadTestSettings,
	PROJECT,
	runGit,
} from "./support.ts";

test("the layers stack in their fixed order", ({ tempHome }) => {
	const createLegacyFile = (model) => ({ presets: {}, ...createSelection(model) });
	tempHome.writeFile(tempHome.registry, {
		[tempHome.project]: createSelection("folder"),
		"*": createSelection("fallback"),
	});
	tempHome.writeFile(tempHome.userFile, createSelection("user"));
	tempHome.writeFile("agent/plan-mode.json", createLegacyFile("global legacy"));
	tempHome.writeFile(GLOBAL, createSelection("global presets"));
	tempHome.writeFile("agent/pi-plan-build.json", createSelection("global menu"));
	tempHome.writeFile(".pi/plan-mode.json", createLegacyFile("project legacy"));
	tempHome.writeFile(PROJECT, createSelection("project presets"));
	tempHome.writeFile(".pi/set-model.json", createSelection("project pin"));
	tempHome.writeFile("pkg/.pi/plan-mode.json", createLegacyFile("package"));
	const listLayerOrder = () => {
		const { value, hides } = loadTestSettings(tempHome, { cwd: tempHome.resolvePath("pkg") }).sources.model;
		return [value, ...hides.map((hidden) => hidden.value)];
	};
	const [projects, globals] = [
		["package", "project pin", "project presets", "project legacy"],
		["global menu", "global presets", "global legacy", "user", "fallback"],
	];
	expect(listLayerOrder()).toEqual([...projects, "folder", ...globals]);
	tempHome.updateRegistryEntry({ overrideProject: true });
	expect(listLayerOrder()).toEqual(["folder", ...projects, ...globals]);
});

test("the formats of the four replaced extensions load as they are", ({ tempHome }) => {
	tempHome.writeFile(tempHome.registry, { "*": createSelection("a"), [tempHome.project]: createSelection("b") });
	tempHome.writeFile(".pi/set-model.json", { provider: "p", modelId: "c", thinkingLevel: "max" });
	tempHome.writeFile("agent/plan-mode.json", { plan: createSelection("old", "high"), build: createSelection("older") });
	tempHome.writeFile(GLOBAL, {
		active: "work",
		presets: { work: { plan: createSelection("a", "high"), build: createSelection("b", "low") } },
	});
	const remembered = { provider: "p", modelId: "m", thinkingLevel: "off" };
	const shortcuts = { toggleMode: "F6", toggleModeInEditor: [] };
	tempHome.writeFile("agent/pi-plan-build.json", {
		shortcuts,
		showPlanTitle: true,
		smallCapsPlanTitle: true,
		questionTool: false,
		modeSelections: { enabled: true, plan: remembered },
	});
	const { settings, diagnostics } = loadTestSettings(tempHome);
	expect(diagnostics).toEqual([]);
	expect(settings).toEqual({
		...createSelection("c", "max"),
		active: "work",
		presets: {
			default: { plan: createSelection("old", "high"), build: createSelection("older") },
			work: { plan: createSelection("a", "high"), build: createSelection("b", "low") },
		},
		modeSelections: { enabled: true, plan: createSelection("m", "off") },
		modes: true,
		defaultMode: "plan",
		shortcuts: { toggleMode: ["f6"], toggleModeInEditor: [], cyclePreset: [] },
		showPlanTitle: true,
		questionTool: false,
		guard: expect.objectContaining({ allowCommands: [], blockCommands: [], allowTools: [] }),
	});
});

describe("folders", () => {
	test("a pin reaches subfolders, but not a sibling with the same prefix or a nested repository", ({ tempHome }) => {
		tempHome.writeFile(tempHome.registry, {
			[tempHome.project]: createSelection("a"),
			[tempHome.home]: createSelection("home"),
		});
		tempHome.mkdir("vendor/lib/.git");
		expect(
			["src/deep", "~/project-two", "vendor/lib", "~/"].map((directory) => loadModel(tempHome, directory)),
		).toEqual(["a", undefined, undefined, "home"]);
	});

	test("a repository in the home directory is no project root", ({ tempHome }) => {
		tempHome.mkdir("~/.git");
		tempHome.writeFile("~/.pi/set-model.json", createSelection("home"));
		expect(loadModel(tempHome, "~/notes")).toBeUndefined();
	});

	test("deeper keys win, and at one folder the plain key beats /**", ({ tempHome }) => {
		tempHome.writeFile(tempHome.registry, {
			"~/project/a/b/**": createSelection("deepest"),
			"~/project": createSelection("plain"),
			"~/project/**": createSelection("wide"),
			"/**": createSelection("all"),
			"~/**": createSelection("home"),
		});
		tempHome.mkdir("nested/.git");
		expect(["a/b/c", "a", "nested", "~/other", "~/.."].map((directory) => loadModel(tempHome, directory))).toEqual([
			"deepest",
			"plain",
			"wide",
			"home",
			"all",
		]);
	});

	test.for([0, 50])("a key's spelling makes no difference, among %i others", (count, { tempHome }) => {
		const directory = tempHome.mkdir("~/Café [1] 東京");
		symlinkSync(directory, tempHome.resolvePath("~/link"));
		symlinkSync(tempHome.home, `${tempHome.mkdir("~/up")}/home`);
		const others = Array.from({ length: count }, (_, index) => [
			tempHome.resolvePath(index % 2 ? `~/o${index}` : `~/up/p${index}/q`),
			createSelection("other"),
		]);
		for (const key of [
			`${directory}/`,
			"~/Café [1] 東京",
			` ${directory} `,
			directory.normalize("NFD"),
			"~/link",
			"~/link/**",
			"~/up/home/Café [1] 東京",
			"~/up/../link/",
		]) {
			tempHome.writeFile(tempHome.registry, { ...Object.fromEntries(others), [key]: createSelection("a") });
			expect([key, loadModel(tempHome, directory), loadModel(tempHome, "~/link"), loadModel(tempHome, "~/up")]).toEqual(
				[key, "a", "a", undefined],
			);
		}
	});

	test("a linked worktree gets its main checkout's entries below its own, and their trust", ({ tempHome }) => {
		initRepository(tempHome, ".");
		runGit(tempHome, ".", "worktree", "add", "../tree");
		tempHome.writeFile(tempHome.registry, {
			"~/tree": { thinkingLevel: "low" },
			[tempHome.project]: { ...createSelection("a", "high"), trustProject: true },
			"~/project/pkg": createSelection("b"),
		});
		tempHome.writeFile("~/tree/.pi/plan-build-mode.json", { showPlanTitle: true });
		const { settings } = loadTestSettings(tempHome, { cwd: tempHome.resolvePath("~/tree"), project: "if-trusted" });
		expect(settings).toMatchObject({ ...createSelection("a", "low"), showPlanTitle: true });
		expect(loadModel(tempHome, "~/tree/pkg")).toBe("b");
	});

	test("a registry of thousands of entries loads like a small one, and a fault anywhere in it is found", ({
		tempHome,
	}) => {
		const others = Array.from(
			{ length: 5000 },
			(_, index) => `"/work/${index}": ${JSON.stringify(createSelection("x"))},\n`,
		).join("");
		const own = JSON.stringify(tempHome.project);
		const text = `{ // mine\n${own}: { "modes": false },\n${others}${own}: { "provider": "p", "model": "a", "thinkingLevel": "hihg" } }`;
		tempHome.writeFile(tempHome.registry, text);
		expect(loadTestSettings(tempHome).settings).toMatchObject({ model: "a", modes: true });
		expect(listDiagnostics(tempHome)).toEqual([
			expect.stringMatching(/^per-folder-models.json:5003:\d+ thinkingLevel: "hihg" is not/),
			expect.stringMatching(/^per-folder-models.json:2:1 .*: This key is repeated on line 5003/),
		]);
		tempHome.writeFile(tempHome.registry, text.replace('"/work/2500":', '"/work/2500"'));
		expect(listDiagnostics(tempHome)).toEqual(["per-folder-models.json:2503:14: A colon is missing."]);
	});

	test("only matching entries are validated", ({ tempHome }) => {
		tempHome.writeFile(tempHome.registry, {
			"/elsewhere": { thinkingLevel: "bad" },
			[tempHome.project]: createSelection("a"),
		});
		expect([listDiagnostics(tempHome), loadTestSettings(tempHome).settings.model]).toEqual([[], "a"]);
	});
});

describe("rules that span keys", () => {
	test("half a pair is dropped, so provider and model come from one layer", ({ tempHome }) => {
		tempHome.writeFile(GLOBAL, createSelection("a"));
		tempHome.writeFile(PROJECT, '{"model":"qxb","thinkingLevel":"low","presets":{"x":{"plan":{"provider":"q"}}}}');
		expect(loadTestSettings(tempHome).settings).toMatchObject(createSelection("a", "low"));
		expect(listDiagnostics(tempHome)).toEqual([
			'plan-build-mode.json:1:10 model: "provider" is missing: provider and model go together.',
			'plan-build-mode.json:1:73 presets.x.plan.provider: "model" is missing: provider and model go together.',
		]);
		tempHome.writeFile(PROJECT, { model: null });
		expect(Object.keys(loadTestSettings(tempHome).settings)).not.toContain("provider");
	});

	test("an active preset that no layer defines lets the lower one show", ({ tempHome }) => {
		tempHome.writeFile(GLOBAL, { active: "work", presets: { work: { plan: createSelection("a") } } });
		for (const [name, hint] of [
			["wrok", ' Did you mean "work"?'],
			["constructor", ""],
		]) {
			tempHome.writeFile(PROJECT, `{"active":"${name}"}`);
			expect([loadTestSettings(tempHome).settings.active, listDiagnostics(tempHome)]).toEqual([
				"work",
				[`plan-build-mode.json:1:11 active: No such preset: "${name}".${hint}`],
			]);
		}
		tempHome.writeFile(PROJECT, { presets: { work: null } });
		expect([loadTestSettings(tempHome).settings.active, listDiagnostics(tempHome)]).toEqual([undefined, []]);
	});

	test("the legacy form is active unless its file sets active", ({ tempHome }) => {
		tempHome.writeFile(GLOBAL, { plan: createSelection("a") });
		expect(loadTestSettings(tempHome).settings.active).toBe("default");
		tempHome.writeFile(GLOBAL, { plan: createSelection("a"), active: null });
		expect(loadTestSettings(tempHome).settings.active).toBeUndefined();
	});

	test.for([
		['{"allowedWriteDirectories":["docs/"]}', "skipped"],
		['{"plan":{"id":"m","effort":"high"}}', "skipped"],
		['{"apiKey":"sk-secret",,}', "skipped"],
		['{"plan":{"thinkingLevel":"high"}}', "loaded"],
		['{"build":{"provider":"p","model":"m"},"$schema":"x"}', "loaded"],
		['{"active":"x",,}', "broken"],
	])("plan-mode.json holding %s is %s", ([text, state], { tempHome }) => {
		const file = tempHome.writeFile(".pi/plan-mode.json", text);
		const { layers, diagnostics } = loadTestSettings(tempHome);
		expect([layers.find((layer) => layer.file === file).state, diagnostics.length]).toEqual([
			state,
			state === "broken" ? 1 : 0,
		]);
	});

	test("the guard's lists add up, until a null clears them", ({ tempHome }) => {
		tempHome.writeFile(tempHome.userFile, { guard: { blockCommands: ["a"], allowTools: ["t"] } });
		tempHome.writeFile(GLOBAL, { guard: { blockCommands: ["b", "a"], allowTools: null } });
		tempHome.writeFile(PROJECT, { guard: { blockCommands: ["c"] } });
		expect(loadTestSettings(tempHome).settings.guard).toMatchObject({ blockCommands: ["a", "b", "c"], allowTools: [] });
	});

	test("reminder paths start from their file, and the variables' from the bundled folder", ({ tempHome }) => {
		tempHome.writeFile("agent/mine/plan.md", "text");
		tempHome.writeFile(GLOBAL, { prompts: { plan: "mine\\plan.md", build: "gone.md" } });
		expect(loadTestSettings(tempHome).settings.prompts.plan).toBe(tempHome.resolvePath("agent/mine/plan.md"));
		expect(listDiagnostics(tempHome)).toEqual([
			"plan-build-mode.json:4:5 prompts.build: ~/.pi/agent/gone.md does not exist. The bundled reminder is used.",
		]);
		const env = { PI_BUILD_MODE_PROMPT: "plan.md" };
		expect([loadTestSettings(tempHome, { env }).settings.prompts.build, listDiagnostics(tempHome, { env })]).toEqual([
			expect.stringMatching(/mode-prompts.plan\.md$/),
			[],
		]);
	});
});

describe("a project", () => {
	test.for([
		{ guard: { allowCommands: ["rm"] } },
		{ guard: { allowTools: ["*"] } },
		{ guard: { unknown: "ask" } },
		{ guard: { unknown: null } },
		{ guard: { blockCommands: null } },
		{ guard: null },
		{ Modes: false },
	])("cannot set %j, in its own file or through an import", (values, { tempHome }) => {
		tempHome.writeFile(GLOBAL, { guard: { unknown: "block", blockCommands: ["curl"] } });
		const { settings } = loadTestSettings(tempHome);
		tempHome.writeFile("shared.json", values);
		for (const content of [values, { $import: "../shared.json" }]) {
			tempHome.writeFile(PROJECT, content);
			expect(loadTestSettings(tempHome)).toMatchObject({ settings, diagnostics: [{ code: "project-loosens" }] });
		}
	});

	test("cannot reach outside itself, even through a link, or trust itself", ({ tempHome }) => {
		symlinkSync(tempHome.writeFile("~/secret.json", { showPlanTitle: true }), `${tempHome.mkdir(".pi")}/link.json`);
		tempHome.writeFile(
			PROJECT,
			'{"$import":["link.json","~/secret.json"],"prompts":{"plan":"../../secret.json"},"trustProject":true}',
		);
		expect(loadTestSettings(tempHome).settings).toMatchObject({ showPlanTitle: false });
		expect(listDiagnostics(tempHome)).toEqual([
			'plan-build-mode.json:1:13 $import: "link.json" resolves outside the project.',
			'plan-build-mode.json:1:25 $import: "~/secret.json" resolves outside the project.',
			'plan-build-mode.json:1:60 prompts.plan: "../../secret.json" resolves outside the project.',
			"plan-build-mode.json:1:81 trustProject: This key works only in a folder's entry in the registry.",
		]);
	});

	test("is trusted by its own folder's entry, else its root's, and never by a /** key", ({ tempHome }) => {
		tempHome.writeFile("pkg/.pi/set-model.json", createSelection("a"));
		const isOn = (registry) => {
			tempHome.writeFile(tempHome.registry, registry);
			return (
				loadTestSettings(tempHome, { cwd: tempHome.resolvePath("pkg"), project: "if-trusted" }).settings.model === "a"
			);
		};
		const [yes, no] = [{ trustProject: true }, { trustProject: false }];
		expect(
			[
				{},
				{ "~/**": yes },
				{ "~/project": yes },
				{ "~/project": yes, "~/project/pkg": no },
				{ "~/project": no, "~/project/pkg": yes },
			].map(isOn),
		).toEqual([false, false, true, false, true]);
	});
});

describe("which model the files choose", () => {
	const presets = { presets: { x: { plan: createSelection("preset", "high"), build: { thinkingLevel: "low" } } } };
	const memory = {
		modeSelections: { enabled: true, plan: createSelection("memory"), build: createSelection("memory") },
	};
	test.for([
		["nothing", {}, "undefined:undefined undefined:undefined"],
		[
			"a global preset over the fallback, part by part",
			{ [GLOBAL]: { ...presets, active: "x" }, registry: { "*": createSelection("pin", "max") } },
			"preset:high pin:low",
		],
		[
			"a folder's pin over a global preset",
			{ [GLOBAL]: { ...presets, active: "x" }, registry: { "~/project": createSelection("pin") } },
			"pin:high pin:low",
		],
		[
			"a preset at the rank of the layer that activates it",
			{ [GLOBAL]: presets, registry: { "~/project": { ...createSelection("pin"), active: "x" } } },
			"preset:high pin:low",
		],
		[
			"preset, memory, pin among the global files",
			{ [GLOBAL]: { ...presets, active: "x" }, "agent/pi-plan-build.json": { ...memory, ...createSelection("pin") } },
			"preset:high memory:low",
		],
		[
			"a global pin over the user's preset",
			{ "~/.config/pi-layers/config.json": { ...presets, active: "x" }, [GLOBAL]: createSelection("pin") },
			"pin:high pin:low",
		],
		[
			"memory at the rank of the layer that enables it",
			{
				[GLOBAL]: memory,
				registry: { "~/project": createSelection("pin") },
				[PROJECT]: { modeSelections: { enabled: true } },
			},
			"memory:undefined memory:undefined",
		],
		[
			"the project's pin over its preset",
			{ [PROJECT]: { ...presets, active: "x" }, ".pi/set-model.json": createSelection("pin") },
			"pin:high pin:low",
		],
	])("%s", ([, files, wanted], { tempHome }) => {
		for (const [name, content] of Object.entries(files))
			tempHome.writeFile(
				name === "registry" ? tempHome.registry : name.includes("config.json") ? tempHome.userFile : name,
				content,
			);
		const { plan, build } = loadTestSettings(tempHome).models;
		expect([plan, build].map(({ model, thinkingLevel }) => `${model}:${thinkingLevel}`).join(" ")).toBe(wanted);
	});
});

test("each load reads the files as they are now", ({ tempHome }) => {
	for (const model of "abc") {
		tempHome.writeFile(GLOBAL, createSelection(model));
		expect(loadTestSettings(tempHome).settings.model).toBe(model);
	}
	loadTestSettings(tempHome).settings.guard.allowTools.push("x");
	expect(loadTestSettings(tempHome).settings.guard.allowTools).toEqual([]);
});
