import { initRepository, runGit } from "../settings/support.ts";
import { createSelection, createToolCall, expect, test, WORK } from "../support/test.ts";

const FILE = "agent/pi-plan-build.json";
const runMenu = (pi, ...answers) => pi.runCommand("/plan-settings", ...answers, undefined);
const getMenuRows = (pi) => pi.dialogs.at(-1).options;

test("every row shows its value and layer, and cancelling changes nothing", async ({ testEnv }) => {
	testEnv.writeFile(FILE, { showPlanTitle: true, modeSelections: { enabled: true } });
	testEnv.updateRegistryEntry({ ...createSelection("a"), guard: { allowCommands: ["make"] } });
	const before = testEnv.takeSnapshot();
	const pi = await testEnv.startRpc();
	await runMenu(
		pi,
		...["Shortcuts", "Plan title", "Per-mode", "Default mode", "Preset", "Pin", "Guard", "Layers", "Save to"].flatMap(
			(row) => [row, undefined],
		),
	);
	expect(getMenuRows(pi)).toEqual([
		"Shortcuts — Tab + Alt+M  (default)",
		"Plan title — on  (global)",
		"Per-mode model/thinking — on  (global, hidden)",
		"Default mode — Plan  (default)",
		"Preset — off  (default)",
		"Pin — p/a  (folder)",
		"Guard — sandbox, 1 allowed  (folder)",
		"Model limits — none  (default)",
		"Accounts — default logins  (default)",
		"Budget — none  (default)",
		"Modes — on  (default)",
		"Layers — 2 files",
		"Save to — global",
	]);
	expect(testEnv.takeSnapshot()).toEqual(before);
});

test("a manual edit made while Pi runs survives a save from the menu", async ({ testEnv }) => {
	const pi = await testEnv.startRpc();
	testEnv.writeFile(FILE, '{\n    // mine\n    "defaultMode": "build"\n}\n');
	await runMenu(pi, "Plan title", "on");
	expect(testEnv.readFile(FILE)).toBe('{\n    // mine\n    "defaultMode": "build",\n    "showPlanTitle": true\n}\n');
});

test("a save goes to the chosen scope, and a reset brings back the inherited value", async ({ testEnv }) => {
	const pi = await testEnv.startRpc();
	await runMenu(pi, "Default mode", "Build", "Save to", "project", "Default mode", "Plan");
	expect([testEnv.readJson(FILE), testEnv.readJson(".pi/plan-build-mode.json")]).toEqual([
		{ defaultMode: "build" },
		{ defaultMode: "plan" },
	]);
	await runMenu(pi, "Save to", "project", "Default mode", "Reset to inherited — Build");
	expect([getMenuRows(pi)[3], testEnv.readJson(".pi/plan-build-mode.json")]).toEqual([
		"Default mode — Build  (global)",
		{},
	]);
});

test("turning memory on fills the missing pair, and turning it off keeps the model and the pairs", async ({
	testEnv,
}) => {
	const build = { provider: "p", modelId: "b", thinkingLevel: "low" };
	testEnv.writeFile(FILE, { modeSelections: { build } });
	const pi = await testEnv.startRpc();
	await pi.pickModel("a", "high");
	await runMenu(pi, "Per-mode", "on");
	await pi.runCommand("/build");
	expect(await pi.getNextSelection()).toBe("b:low");
	await runMenu(pi, "Per-mode", "off");
	await pi.runCommand("/plan");
	expect(await pi.getNextSelection()).toBe("b:low");
	expect(testEnv.readJson(FILE).modeSelections).toEqual({
		enabled: false,
		plan: { provider: "p", modelId: "a", thinkingLevel: "high" },
		build,
	});
});

test("the Pin, Preset and Guard rows apply at once", async ({ testEnv }) => {
	testEnv.writeFile("agent/plan-build-mode.json", { presets: { work: WORK } });
	const pi = await testEnv.startRpc();
	await runMenu(pi, "Pin", "Choose", "p/c");
	expect([await pi.getNextSelection(), testEnv.readRegistry()]).toEqual(["c:medium", { "*": createSelection("c") }]);
	await runMenu(
		pi,
		"Save to",
		"folder",
		"Preset",
		"work",
		"Guard",
		"Unknown",
		"block",
		"Allowed commands",
		" npm test \n\nmake",
		undefined,
	);
	expect(await pi.getNextSelection()).toBe("a:high");
	expect(testEnv.readRegistry()[testEnv.project]).toEqual({
		active: "work",
		guard: { unknown: "block", allowCommands: ["npm test", "make"] },
	});
});

test("a guard list that holds a bad item takes new entries, and keeps that item", async ({ testEnv }) => {
	testEnv.writeFile(FILE, { guard: { blockCommands: ["curl", 5] } });
	const pi = await testEnv.startRpc();
	await runMenu(pi, "Guard", "Blocked commands", "curl\nwget", undefined);
	expect(testEnv.readJson(FILE).guard.blockCommands).toEqual(["curl", "wget", 5]);
	expect(testEnv.runCli(["set", "guard.allowTools", "[5]"]).stderr).toBe(
		"Not saved. guard.allowTools: Expected text in quotes, but found 5.\n",
	);
});

test("Layers opens a broken file, refuses a bad edit without losing it, and keeps the file's own layout", async ({
	testEnv,
}) => {
	testEnv.writeFile(FILE, '\ufeff{\r\n\t// mine\r\n\t"provider": "p"\r\n\t"model": "a"\r\n}\r\n');
	const pi = await testEnv.startRpc();
	const addComma = ({ prefill }) => prefill.replace('"p"', '"p", "thinkingLevel": "hihg",');
	await runMenu(pi, "Layers", "✗", addComma, ({ prefill }) => prefill.replace("hihg", "high"), undefined);
	const editors = pi.dialogs.filter(({ method }) => method === "editor");
	expect(editors.map(({ title }) => title.split("\n").at(-1))).toEqual([
		"~/.pi/agent/pi-plan-build.json:4:2: A comma is missing.",
		'~/.pi/agent/pi-plan-build.json:3:36 thinkingLevel: "hihg" is not a thinking level. Did you mean "high"?',
	]);
	expect(testEnv.readFile(FILE)).toBe(
		'\ufeff{\r\n\t// mine\r\n\t"provider": "p", "thinkingLevel": "high",\r\n\t"model": "a"\r\n}\r\n',
	);
	expect(await pi.getNextSelection()).toBe("a:high");
});

test("Layers does not overwrite a change that was made while the file was open", async ({ testEnv }) => {
	testEnv.writeFile(FILE, "{}");
	const pi = await testEnv.startRpc();
	const editConcurrently = () => testEnv.writeFile(FILE, '{"modes":true}') && '{"showPlanTitle":true}';
	await runMenu(pi, "Layers", "●", editConcurrently, undefined, undefined);
	expect([testEnv.readFile(FILE), pi.dialogs.findLast(({ method }) => method === "editor").title]).toEqual([
		'{"modes":true}',
		expect.stringContaining("changed while it was open"),
	]);
});

test("modes go off and on, and the rows that then mean nothing go with them", async ({ testEnv }) => {
	const pi = await testEnv.startRpc();
	await runMenu(pi, "Modes", "off");
	expect(getMenuRows(pi).map((row) => row.split(" — ")[0])).toEqual([
		"Preset",
		"Pin",
		"Model limits",
		"Accounts",
		"Budget",
		"Modes",
		"Layers",
		"Save to",
	]);
	await pi.sendPrompt("go", createToolCall("write", { path: "made.txt", content: "" }));
	expect([testEnv.readJson(FILE), testEnv.hasFile("made.txt"), pi.footer]).toEqual([{ modes: false }, true, ""]);
	await runMenu(pi, "Modes", "on");
	await pi.runCommand("/plan");
	expect([getMenuRows(pi).length, (await pi.sendPrompt()).mode, pi.footer]).toEqual([13, "plan", "⏸ plan"]);
});

test("a pin's fallbacks are edited beside it, and an invalid line reopens the editor", async ({ testEnv }) => {
	testEnv.updateRegistryEntry({ model: "p/a", blockModels: ["p/c"] });
	const pi = await testEnv.startRpc();
	await runMenu(pi, "Pin", undefined);
	// The global scope has no pin, so it offers only the two ways to set one.
	expect(pi.dialogs[1].options).toEqual(["Choose a model", "Pin what is running — p/a:medium"]);
	await runMenu(pi, "Save to", "folder", "Pin", "Fallback", "p/c\n deep:max ", ({ prefill }) =>
		prefill.replace("p/c", "p/b"),
	);
	expect(pi.dialogs.at(-2).title).toBe(
		"Fallback models for p/a\np/c is forbidden by blockModels in ~/.pi/agent/per-folder-models.json:4.",
	);
	expect(testEnv.readRegistry()[testEnv.project].fallbackModels).toEqual(["p/b", "p/deep:max"]);
	expect(await pi.runCommand("/fmodel p/base")).toContain('keeps the fallbackModels beside it: ["p/b", "p/deep:max"].');
	await runMenu(pi, "Save to", "folder", "Pin", "Fallback", "");
	expect(testEnv.readRegistry()[testEnv.project]).toEqual({
		...createSelection("base"),
		blockModels: ["p/c"],
	});
});

test("a preset is edited from its row", async ({ testEnv }) => {
	testEnv.writeFile(FILE, { presets: { work: WORK } });
	await runMenu(await testEnv.startRpc(), "Preset", "Edit", "work", "p/a", "high", "p/b", "low", "Plan", "p/c", "Done");
	expect(testEnv.readJson(FILE).presets.work).toEqual({ ...WORK, plan: { ...WORK.plan, fallbackModels: ["p/c"] } });
});

test("limits are edited as lists, and hold at once", async ({ testEnv }) => {
	const pi = await testEnv.startRpc();
	await runMenu(pi, "Save to", "folder", "Model limits", "Allowed", "p", "Blocked", "p/base\nP/C", undefined);
	expect([testEnv.readRegistry()[testEnv.project], getMenuRows(pi)[7], pi.footer]).toEqual([
		{ allowModels: ["p"], blockModels: ["p/base", "P/C"] },
		"Model limits — only p; never p/base, P/C  (folder)",
		"⏸ plan held:p/base",
	]);
	await runMenu(pi, "Save to", "folder", "Model limits", "Allowed", "", "Blocked", "", undefined);
	expect([await pi.getNextSelection(), testEnv.readRegistry()]).toEqual(["base:medium", {}]);
});

test("a list that is refused comes back with the reason, so nothing typed is lost", async ({ testEnv }) => {
	const pi = await testEnv.startRpc();
	await runMenu(
		pi,
		"Model limits",
		"Allowed",
		"p/a\np/b, p/base",
		({ prefill }) => prefill.replace(", ", "\n"),
		undefined,
	);
	expect(pi.noticeText).toContain("Not saved. allowModels");
	expect(testEnv.readJson(FILE)).toEqual({ allowModels: ["p/a", "p/b", "p/base"] });
});

test("the tree and the remote are scopes, each with its own reset", async ({ testEnv }) => {
	initRepository(testEnv, ".");
	const pi = await testEnv.startRpc();
	expect(await runMenu(pi, "Save to", "remote", "Plan title", "on")).toContain("no git remote");
	runGit(testEnv, ".", "remote", "add", "origin", "git@example.com:acme/api.git");
	await runMenu(
		pi,
		"Save to",
		"remote",
		"Plan title",
		"on",
		"Pin",
		"Choose",
		"p/c",
		"Save to",
		"tree",
		"Default mode",
		"Build",
	);
	expect([await pi.getNextSelection(), testEnv.readJson(testEnv.registry)]).toEqual([
		"c:medium",
		{
			"remote:example.com/acme/api": { showPlanTitle: true, ...createSelection("c") },
			"~/project/**": { defaultMode: "build" },
		},
	]);
	await runMenu(
		pi,
		"Save to",
		"remote",
		"Plan title",
		"Reset",
		"Pin",
		"Reset",
		"Save to",
		"tree",
		"Default mode",
		"Reset",
	);
	expect(testEnv.readJson(testEnv.registry)).toEqual({});
});

test("a budget is typed in dollars, asked for again if it is invalid, and reset", async ({ testEnv }) => {
	const pi = await testEnv.startRpc();
	await runMenu(pi, "Budget", "Each month", "ten", "-1", "$ 12.50", "Each session", "2", undefined);
	expect([testEnv.readJson(FILE), pi.noticeText.match(/Not saved\. budget\.month/g).length]).toEqual([
		{ budget: { month: 12.5, session: 2 } },
		2,
	]);
	expect(getMenuRows(pi)).toContain("Budget — $2 a session, $12.5 a month  (global)");
	await runMenu(pi, "Budget", "Each month", "Reset", undefined);
	expect(testEnv.readJson(FILE)).toEqual({ budget: { session: 2 } });
});
