import { MENU, PRESETS, PROJECT } from "../save/support.ts";
import { createSelection, describe, expect, test } from "../support/test.ts";

const createSuccess = (stdout) => ({ status: 0, stdout: `${stdout}\n`, stderr: "" });
const createRefusal = (stderr) => ({ status: 1, stdout: "", stderr: `${stderr}\n` });
const QUOTING_HINT = `\nTo save it as it is, put it in double quotes, such as '"text"'.`;

test("history lists the saves, and undo takes them back one by one, from any directory", ({ tempHome }) => {
	expect([tempHome.runCli("history"), tempHome.runCli("undo")]).toEqual([
		createSuccess("There are no saves in the history."),
		createRefusal("There is no save to undo."),
	]);
	tempHome.runCli("set model p/a --folder");
	tempHome.runCli("set model p/b:low --folder");
	tempHome.runCli("set showPlanTitle true");
	expect(
		tempHome.runCli("history").stdout.replace(/^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d/gm, "TIME"),
	).toBe(`TIME  ~/.pi/agent/pi-plan-build.json
  showPlanTitle: not set → true
TIME  ~/.pi/agent/per-folder-models.json
  model for ~/project: p/a → p/b
  thinkingLevel for ~/project: not set → low
TIME  ~/.pi/agent/per-folder-models.json
  model for ~/project: not set → p/a
`);
	expect(JSON.parse(tempHome.runCli("history --json").stdout)[2]).toEqual({
		time: expect.stringMatching(/Z$/),
		changes: [{ file: tempHome.registry, entry: "~/project", key: "model", new: "p/a" }],
	});
	tempHome.runCli("undo");
	expect(tempHome.runCli("undo", { cwd: tempHome.home })).toEqual(
		createSuccess(
			"Undid the latest save in ~/.pi/agent/per-folder-models.json.\n  model for ~/project: p/b → p/a\n  thinkingLevel for ~/project: low → not set",
		),
	);
	tempHome.updateRegistryEntry(createSelection("by-hand"));
	expect(tempHome.runCli("undo")).toEqual(
		createRefusal(
			"Not undone. model in ~/.pi/agent/per-folder-models.json has changed since the latest save. The save left it as a, and it is now by-hand.\nTo drop this save from the history and reach the earlier ones, use undo --skip.",
		),
	);
	expect([tempHome.runCli("undo --skip"), tempHome.runCli("undo --skip"), tempHome.runCli("which").stdout]).toEqual([
		createSuccess(
			"Skipped the latest save in ~/.pi/agent/per-folder-models.json. It left the history, and was not undone.\n  model for ~/project: not set → p/a",
		),
		createRefusal("There is no save to undo."),
		"p/by-hand\n",
	]);
});

describe("add and remove", () => {
	test("change one item of a list that adds up, and only the scope's own", ({ tempHome }) => {
		tempHome.writeFile(PRESETS, '{ "guard": { "blockCommands": [\n  "helm" // prod\n] } }');
		expect(tempHome.runCli(["add", "guard.blockCommands", "git push"])).toEqual(
			createSuccess(
				'Added "git push" to guard.blockCommands in ~/.pi/agent/plan-build-mode.json.\n  guard.blockCommands: ["helm"] → ["helm", "git push"]',
			),
		);
		expect(tempHome.runCli("add guard.blockCommands helm")).toEqual(
			createSuccess('guard.blockCommands already has "helm".'),
		);
		expect(tempHome.readFile(PRESETS)).toBe('{ "guard": { "blockCommands": [\n  "helm", // prod\n  "git push"\n] } }');
		expect(tempHome.runCli("remove guard.blockCommands helm --folder")).toEqual(
			createRefusal('Not saved. "helm" comes from ~/.pi/agent/plan-build-mode.json:1. Remove it there.'),
		);
		tempHome.runCli("add guard.blockCommands helm --folder");
		expect(tempHome.readRegistry()).toEqual({
			[tempHome.project]: { guard: { blockCommands: ["helm"] } },
		});
		expect(tempHome.runCli("remove guard.blockCommands helm --folder").stdout).toContain(
			"It still applies here, from ~/.pi/agent/plan-build-mode.json:1.",
		);
		expect(tempHome.readRegistry()).toEqual({});
	});

	test("start from the inherited items of a list that replaces, and leave an empty one in place", ({ tempHome }) => {
		tempHome.runCli("add shortcuts.toggleMode f6");
		tempHome.runCli("remove shortcuts.toggleMode alt+m --folder");
		tempHome.runCli("remove shortcuts.toggleModeInEditor tab");
		tempHome.runCli("add shortcuts.toggleMode f7 --project");
		expect([
			tempHome.readJson(MENU),
			tempHome.readRegistry()[tempHome.project],
			tempHome.readJson(PROJECT),
		]).toMatchObject([
			{ shortcuts: { toggleMode: ["alt+m", "f6"], toggleModeInEditor: [] } },
			{ shortcuts: { toggleMode: ["f6"] } },
			{ shortcuts: { toggleMode: ["alt+m", "f7"] } },
		]);
	});

	test("refuse a key that is no list, and never bring cleared items back", ({ tempHome }) => {
		expect(tempHome.runCli("add modes x")).toEqual(createRefusal('"modes" is not a list. Use set or unset.'));
		tempHome.writeFile(MENU, { guard: { allowTools: ["risky"] } });
		tempHome.updateRegistryEntry({ guard: { allowTools: null } });
		expect(tempHome.runCli("add guard.allowTools x --folder")).toEqual(
			createRefusal(
				"Not saved. ~/.pi/agent/per-folder-models.json:4 clears this list with null. Replacing it with a list would restore the cleared items.",
			),
		);
	});
});

describe("a value that is valid but looks like a typo", () => {
	const several = "looks like several models. Give one, and put the others in fallbackModels.";

	test.for([
		["presets.t.plan", '["a/b","c/d"]', `"[\\"a/b\\",\\"c/d\\"]" ${several}`],
		["model", "a/b, c/d", `"a/b, c/d" ${several}${QUOTING_HINT}`],
		["model", "a/b:hihg", `"hihg" is not a thinking level. Did you mean "a/b:high"?${QUOTING_HINT}`],
		["plan", "a/b:8b:meduim", `"meduim" is not a thinking level. Did you mean "a/b:8b:medium"?${QUOTING_HINT}`],
		["model", "a/b high", `A thinking level comes right after a colon. Did you mean "a/b:high"?${QUOTING_HINT}`],
		["model", "a/b:", `"a/b:" has no thinking level after its colon. Did you mean "a/b"?${QUOTING_HINT}`],
		[
			"guard.blockCommands",
			"kubectl, helm",
			`"kubectl, helm" looks like several items. Did you mean the list ["kubectl","helm"]?${QUOTING_HINT}`,
		],
		["guard.blockTools", "a b", `"a b" looks like several items. Did you mean the list ["a","b"]?${QUOTING_HINT}`],
		["guard.blockTools", "[a, b]", '"[a, b]" is not JSON. Put keys and text in double quotes.'],
	])("is refused: set %s %s", ([key, value, message], { tempHome }) => {
		expect([tempHome.runCli(["set", key, value]), tempHome.takeSnapshot()]).toEqual([createRefusal(message), {}]);
	});

	test("is saved when it is in quotes, and with a warning inside other JSON", ({ tempHome }) => {
		expect(tempHome.runCli(["set", "model", '"p/b:mix"']).stderr).toBe("");
		expect(tempHome.runCli("set model p/phi3:mini --folder").stderr).toBe("");
		expect(tempHome.runCli(["set", "guard.blockCommands", '["kubectl, helm"]'])).toMatchObject({
			status: 0,
			stderr: '"kubectl, helm" looks like several items. Did you mean the list ["kubectl","helm"]?\n',
		});
		expect(tempHome.readRegistry()).toEqual({
			"*": createSelection("b:mix"),
			[tempHome.project]: createSelection("phi3:mini"),
		});
	});
});
