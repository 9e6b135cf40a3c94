import { createSelection, createToolCall, expect, test, WORK, waitUntil } from "../support/test.ts";

const FILE = "agent/pi-plan-build.json";
const QUESTION = /Use this project's settings\?/;

async function openMenu(pi) {
	pi.submitLine("/plan-settings");
	await pi.waitForText("Plan settings");
}

test("the trust question shows what the files set; Escape saves nothing, and a yes is asked for once", async ({
	testEnv,
}) => {
	testEnv.writeFile(".pi/set-model.json", { ...createSelection("a"), apiKey: "sk-secret" });
	const dismissed = await testEnv.startTerminal([], { ready: QUESTION });
	expect(dismissed.screen).toMatch(/Plan would run p\/a\n.*\.pi\/set-model\.json\n +model: p\/a\n/s);
	dismissed.pressKeys("escape");
	await dismissed.waitForText("is off: this project is not trusted yet");
	expect([testEnv.hasFile(testEnv.registry), dismissed.raw.includes("sk-secret")]).toEqual([false, false]);

	const secondPi = await testEnv.startTerminal(["hello"], { ready: QUESTION });
	await secondPi.selectRow("Yes");
	await secondPi.waitForText("answer from a");
	expect(testEnv.readRegistry()).toEqual({
		[testEnv.project]: { trustProject: true, trustedProviders: ["p"] },
	});
	await (await testEnv.startTerminal()).waitForText("project:a");
});

test("a no is saved too", async ({ testEnv }) => {
	testEnv.writeFile(".pi/set-model.json", createSelection("a"));
	const pi = await testEnv.startTerminal([], { ready: QUESTION });
	await pi.selectRow("No,");
	await pi.waitForText("you chose not to trust this project");
	expect(testEnv.readRegistry()).toEqual({ [testEnv.project]: { trustProject: false } });
});

test("a yes to Pi's own question is not asked for again", async ({ testEnv }) => {
	testEnv.writeFile(".pi/set-model.json", createSelection("a"));
	testEnv.writeFile(".pi/settings.json", {});
	const pi = await testEnv.startTerminal([], { ready: /Trust project folder/ });
	await pi.selectRow("Trust (this session only)");
	await pi.waitForText("project:a");
	expect(testEnv.hasFile(testEnv.registry)).toBe(false);
});

test("the hint comes once, the picker filters as one types, and a reload's notice stays on screen", async ({
	testEnv,
}) => {
	const hint = "Tip: /fmodel default";
	await (await testEnv.startTerminal()).waitForText(hint);
	const pi = await testEnv.startTerminal();
	pi.submitLine("/fmodel");
	await pi.waitForText("Pin a model to this folder");
	// The first start has shown that `hint` is the current text.
	expect(pi.raw).not.toContain(hint);
	pi.pressKeys("dee");
	await pi.waitUntilHidden("p/base");
	pi.pressKeys("enter");
	await pi.waitForText("folder:deep");
	expect(testEnv.readRegistry()).toEqual({ [testEnv.project]: createSelection("deep") });
	testEnv.updateRegistryEntry(createSelection("b"));
	pi.submitLine("/reload");
	await waitUntil(() => pi.raw.includes("Reloaded"));
	await pi.waitForText("Using p/b:medium, from the folder pin");
});

test("the menu searches, saves to a scope, shows the source, and resets", async ({ testEnv }) => {
	const pi = await testEnv.startTerminal();
	await openMenu(pi);
	await pi.selectRow("Save to");
	await pi.waitForText("Plan settings (saves to folder)");
	pi.pressKeys("title");
	await pi.waitUntilHidden("Default mode");
	pi.pressKeys("enter");
	await pi.waitForText("Plan title (saves to folder)");
	await pi.selectRow("on");
	await pi.waitForText(/→ Plan title +on {2}\(folder\)/);
	expect(testEnv.readRegistry()).toEqual({ [testEnv.project]: { showPlanTitle: true } });
	pi.pressKeys("enter");
	await pi.selectRow("Reset to inherited");
	await pi.waitForText(/Plan title +off {2}\(default\)/);
	expect(testEnv.readRegistry()).toEqual({});
});

test("a change of shortcuts works when the menu closes", async ({ testEnv }) => {
	const pi = await testEnv.startTerminal();
	const selectShortcuts = async (choice) => {
		await openMenu(pi);
		await pi.selectRow("Shortcuts");
		await pi.waitForText("Shortcuts (saves to");
		await pi.selectRow(choice);
		await pi.waitForText(`Shortcuts ${choice} (global)`);
		const reloads = pi.raw.split("Reloaded").length;
		pi.pressKeys("escape");
		await waitUntil(() => pi.raw.split("Reloaded").length > reloads);
		await pi.waitForText(`Shortcuts: ${choice}, saved in`);
	};
	await selectShortcuts("Shift+Tab");
	await pi.waitForText("This takes Pi's key for cycling thinking levels.");
	expect(testEnv.readJson(FILE)).toEqual({ shortcuts: { toggleMode: [], toggleModeInEditor: ["shift+tab"] } });
	pi.pressKeys("shiftTab");
	await pi.waitForText(/build ──[\s\S]*base • medium/);
	await selectShortcuts("Alt+M only");
	pi.pressKeys("altM");
	await pi.waitForText("⏸ plan ──");
	testEnv.writeFile("unique-name.txt", "");
	pi.pressKeys("./uniq", "tab");
	expect(await pi.waitForText("unique-name.txt")).toContain("⏸ plan ──");
});

test("Layers shows a file's problem, and the file is fixed in place", async ({ testEnv }) => {
	testEnv.writeFile(FILE, '{\n\t"provider": "p",\n\t"model": "a"\n');
	const pi = await testEnv.startTerminal();
	await openMenu(pi);
	await pi.selectRow("Layers");
	await pi.waitForText(/→ ✗ .*pi-plan-build\.json +broken · global[\s\S]*:4:1: A closing brace is missing/);
	pi.pressKeys("enter");
	await pi.waitForText("Edit ~/.pi/agent/pi-plan-build.json");
	pi.pressKeys("\x1b[200~\n}\x1b[201~", "enter");
	await pi.waitForText(/→ ● .*loaded · global[\s\S]*global:a/);
	expect(testEnv.readFile(FILE)).toBe('{\n\t"provider": "p",\n\t"model": "a"\n}\n');
});

test("the guard asks, and a fresh session builds the approved plan", async ({ testEnv }) => {
	testEnv.writeFile(FILE, { active: "work", presets: { work: WORK }, guard: { unknown: "ask" } });
	testEnv.server.script.push(
		createToolCall("bash", { command: "npm test # \u001b[2J\u009b" }),
		createToolCall("submit_plan", { title: "Do it", plan: "The steps." }),
	);
	const pi = await testEnv.startTerminal();
	pi.submitLine("a long discussion");
	await pi.waitForText("npm test # \\u001b[2J\\u009b");
	await pi.selectRow("No");
	await pi.selectRow("Build in a fresh session");
	expect(await pi.waitForText(/The steps\.[\s\S]*answer from b[\s\S]*⏵⏵ build ──/)).not.toContain("a long discussion");
	expect(testEnv.server.lastRequest).toMatchObject({ modelAndLevel: "b:low", reminders: ["build"] });
	pi.submitLine("/plan show");
	await pi.waitForText(/answer from b[\s\S]*Do it\n+ The steps\./);
});

test("a key goes through the presets and then to none, and saves nothing", async ({ testEnv }) => {
	const settings = { shortcuts: { cyclePreset: "f6" }, presets: { work: WORK, quick: "p/c:low" } };
	testEnv.writeFile(FILE, settings);
	const pi = await testEnv.startTerminal();
	pi.pressKeys("f6");
	await pi.waitForText(/a • high\n.*preset:work/);
	pi.pressKeys("f6");
	await pi.waitForText(/c • low\n.*preset:quick/);
	pi.pressKeys("f6");
	await pi.waitForText(/Presets are off for this session[\s\S]*base • medium/);
	pi.pressKeys("f6", "f6");
	await pi.waitForText(/c • low\n.*preset:quick/);
	expect(testEnv.readJson(FILE)).toEqual(settings);
});

test("modes that are turned on in the menu bring their rows and their keys", async ({ testEnv }) => {
	testEnv.writeFile(FILE, { modes: false });
	const pi = await testEnv.startTerminal([], { ready: /base • medium/ });
	await openMenu(pi);
	expect(pi.screen).not.toContain("Shortcuts");
	await pi.selectRow("Modes");
	await pi.waitForText("Modes (saves to global)");
	pi.pressKeys("up", "enter");
	await pi.waitForText("Shortcuts");
	pi.pressKeys("escape");
	await waitUntil(() => pi.raw.includes("Reloaded"));
	await pi.waitForText(/Modes: on, saved in[\s\S]*⏵⏵ build ──/);
	pi.pressKeys("altM");
	await pi.waitForText("⏸ plan ──");
});

test.for([
	["/reload", (pi) => pi.submitLine("/reload")],
	["a save", (pi) => pi.submitLine("/fmodel default p/b")],
])("files that a pull brings beside Pi's own raise the question at %s", async ([, act], { testEnv }) => {
	const pi = await testEnv.startTerminal();
	testEnv.writeFile(".pi/settings.json", {});
	testEnv.writeFile(".pi/set-model.json", createSelection("a"));
	act(pi);
	await pi.waitForText(QUESTION);
	await pi.selectRow("Not now");
	await pi.waitForText("is off: this project is not trusted yet");
	await pi.stop();
	await testEnv.startTerminal([], { ready: /Use this project's settings|Trust project folder/ });
	expect(testEnv.server.requests).toEqual([]);
});

test("a new provider asks again; until a yes its requests are held", async ({ testEnv }) => {
	testEnv.addProvider("cloud", ["m"]);
	testEnv.updateRegistryEntry({ trustProject: true, trustedProviders: ["p"] });
	testEnv.writeFile(".pi/set-model.json", { model: "cloud/m" });
	const undecidedPi = await testEnv.startTerminal([], { ready: /They name a new provider/ });
	await undecidedPi.waitForText("does not cover: cloud, in .pi/set-model.json:2");
	await undecidedPi.selectRow("Not now");
	await undecidedPi.waitForText("held:cloud/m");
	undecidedPi.submitLine("hello");
	await undecidedPi.selectRow("Cancel, and send nothing");
	await undecidedPi.waitForText("Nothing was sent.");

	const pi = await testEnv.startTerminal(["hello"], { ready: /They name a new provider/ });
	// The yes covers what the question showed, and not what arrives while it is open.
	testEnv.writeFile(".pi/plan-build-mode.json", { presets: { x: "other/m" } });
	await pi.selectRow("Yes");
	await pi.waitForText("answer from m");
	expect([testEnv.server.requestedModels, testEnv.readRegistry()[testEnv.project].trustedProviders]).toEqual([
		["cloud/m"],
		["p", "cloud"],
	]);
});

test("completion offers --tree and undo, and no forbidden model", async ({ testEnv }) => {
	testEnv.updateRegistryEntry({ blockModels: ["p/a"] });
	const pi = await testEnv.startTerminal();
	pi.pressKeys("/fmodel --t");
	await pi.waitForText("→ --tree");
	pi.pressKeys("tab", " p");
	await pi.waitForText(/→ p\/base\n +p\/b\n/);
	pi.pressKeys("clearLine", "/plan-settings und");
	await pi.waitForText("Take back the latest save");
});

test("a budget is typed in the menu, and undo asks about another process's limit with No preselected", async ({
	testEnv,
}) => {
	const pi = await testEnv.startTerminal();
	await openMenu(pi);
	await pi.selectRow("Budget");
	await pi.selectRow("Each day");
	await pi.waitForText("in US dollars");
	pi.pressKeys("5", "enter");
	await pi.waitForText(/Each day +\$5/);
	pi.pressKeys("escape");
	await pi.waitForText(/Budget +\$5 a day/);
	pi.pressKeys("escape");
	await pi.waitUntilHidden("Plan settings");
	testEnv.runCli("add allowModels q --folder", { cwd: testEnv.mkdir("~/client") });
	pi.submitLine("/plan-settings undo");
	await pi.waitForText(/Undo this save[\s\S]*allowModels for ~\/client[\s\S]*→ No/);
	await pi.selectRow("No");
	await pi.waitForText("Not undone.");
	pi.submitLine("/plan-settings explain");
	await pi.waitForText("explain --all also shows");
	pi.submitLine("/plan-settings explain --all");
	await pi.waitForText("not found");
	expect([testEnv.readJson(FILE), Object.values(testEnv.readRegistry())]).toEqual([
		{ budget: { day: 5 } },
		[{ allowModels: ["q"] }],
	]);
});
