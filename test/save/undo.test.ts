import { appendFileSync, chmodSync, rmSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { getHistoryFile, readHistory } from "../../src/settings/save/history.ts";
import { ManualEdit } from "../../src/settings/save/manual-edit.ts";
import { createScopeStep } from "../../src/settings/save/steps.ts";
import { runSave } from "../../src/settings/save/transaction.ts";
import { skipLatestSave, undoLatestSave } from "../../src/settings/save/undo.ts";
import { createSelection, describe, expect, test } from "../support/test.ts";
import { formatOutcome, loadTestView, MENU, PRESETS, PROJECT, toChanges } from "./support.ts";

const SKIP_HINT = "To drop this save from the history and reach the earlier ones, use undo --skip.";

const saveValues = (tempHome, values, options?) =>
	runSave(loadTestView(tempHome), createScopeStep("global", toChanges(values)), options);
const runUndo = async (tempHome) => formatOutcome(await undoLatestSave(loadTestView(tempHome)));
const editManually = (tempHome, name, text) =>
	new ManualEdit({ file: tempHome.resolvePath(name) }).save(loadTestView(tempHome), text);

test("undo restores only the save's keys, so later manual edits stay", async ({ tempHome }) => {
	tempHome.writeFile(MENU, '{\n  "defaultMode": "plan" // mine\n}\n');
	await saveValues(tempHome, { defaultMode: "build", "guard.unknown": "block" });
	tempHome.writeFile(MENU, tempHome.readFile(MENU).replace('"unknown"', '"blockTools": ["x"], "unknown"'));
	expect(await runUndo(tempHome)).toBe(`Done in ~/.pi/agent/pi-plan-build.json.
  defaultMode: build → plan
  guard.unknown: block → not set`);
	expect(tempHome.readFile(MENU)).toBe(
		'{\n  "defaultMode": "plan", // mine\n  "guard": {\n    "blockTools": ["x"]\n  }\n}\n',
	);
	expect(await runUndo(tempHome)).toBe("There is no save to undo.");
});

test.for([
	["its value", { defaultMode: "build" }, { defaultMode: "plan" }, "defaultMode", "build", "plan"],
	["the provider beside its model", { model: "b" }, { provider: "q" }, "provider", "p", "q"],
	["a key that it removed", { modes: undefined }, { modes: true }, "modes", "not set", "true"],
	["a group that it cleared", { guard: null }, { guard: { blockTools: [] } }, "guard", "null", "an object"],
])("undo refuses when %s has changed, and changes no file", async ([, saved, edit, key, then, now], { tempHome }) => {
	tempHome.writeFile(MENU, { ...createSelection("a"), modes: false });
	await saveValues(tempHome, { "presets.x": {}, ...saved });
	tempHome.writeFile(MENU, { ...tempHome.readJson(MENU), ...edit });
	const files = tempHome.takeSnapshot();
	expect(await runUndo(tempHome)).toBe(
		`Not undone. ${key} in ~/.pi/agent/pi-plan-build.json has changed since the latest save. The save left it as ${then}, and it is now ${now}.\n${SKIP_HINT}`,
	);
	expect(tempHome.takeSnapshot()).toEqual(files);
});

test("an undo that fails part-way says so, and the next one does the rest", async ({ tempHome }) => {
	await saveValues(tempHome, { modes: false, thinkingLevel: "low" });
	chmodSync(tempHome.resolvePath(MENU), 0o444);
	expect(await runUndo(tempHome)).toBe(`Only a part was undone, in ~/.pi/agent/per-folder-models.json.
  thinkingLevel for *: low → not set
The rest was not undone. ~/.pi/agent/pi-plan-build.json: The file is read-only.
${SKIP_HINT}`);
	chmodSync(tempHome.resolvePath(MENU), 0o644);
	expect(await runUndo(tempHome)).toBe("Done in ~/.pi/agent/pi-plan-build.json.\n  modes: false → not set");
});

describe("undo never jams", () => {
	const saveInProject = (tempHome, values) =>
		runSave(loadTestView(tempHome), createScopeStep("project", toChanges(values)), { mayWriteTracked: true });
	const countSaves = (tempHome) => readHistory(loadTestView(tempHome).configPaths).saves.length;

	test("a save that a checkout reverted is passed over", async ({ tempHome }) => {
		tempHome.writeFile(PROJECT, { showPlanTitle: false, plan: "p/a:low" });
		const original = tempHome.readFile(PROJECT);
		await saveValues(tempHome, { modes: false });
		await saveInProject(tempHome, { showPlanTitle: true, "presets.default.plan.thinkingLevel": "high" });
		tempHome.writeFile(PROJECT, original);
		expect(await runUndo(tempHome)).toBe(`Done in ~/.pi/agent/pi-plan-build.json.
  modes: false → not set
Passed over 1 later save, already undone in .pi/plan-build-mode.json.`);
		expect([tempHome.readFile(PROJECT), countSaves(tempHome)]).toEqual([original, 0]);
	});

	test("an undo that was killed after its first file, or before the history update, is completed", async ({
		tempHome,
	}) => {
		const { configPaths } = (await saveValues(tempHome, { modes: false, thinkingLevel: "low" })).view;
		const history = tempHome.readFile(getHistoryFile(configPaths));
		rmSync(tempHome.registry);
		expect(await runUndo(tempHome)).toBe("Done in ~/.pi/agent/pi-plan-build.json.\n  modes: false → not set");
		tempHome.writeFile(getHistoryFile(configPaths), history);
		expect(await undoLatestSave(loadTestView(tempHome))).toMatchObject({ ok: true, changed: false });
		expect(countSaves(tempHome)).toBe(0);
	});

	test("a deleted project is not created again, and its save can be skipped", async ({ tempHome }) => {
		tempHome.writeFile(PROJECT, { showPlanTitle: false });
		await saveValues(tempHome, { modes: false });
		await saveInProject(tempHome, { showPlanTitle: undefined });
		await saveInProject(tempHome, { defaultMode: "build" });
		rmSync(tempHome.resolvePath(".pi"), { recursive: true });
		expect(await runUndo(tempHome)).toBe(
			`Not undone. The directory of .pi/plan-build-mode.json no longer exists.\n${SKIP_HINT}`,
		);
		expect((await skipLatestSave(loadTestView(tempHome))).notes).toEqual(["  showPlanTitle: false → not set"]);
		await runUndo(tempHome);
		expect([tempHome.hasFile(".pi"), tempHome.hasFile(MENU), countSaves(tempHome)]).toEqual([false, false, 0]);
	});

	test("a damaged last line can be skipped", async ({ tempHome }) => {
		appendFileSync(getHistoryFile((await saveValues(tempHome, { modes: false })).view.configPaths), "{ half a li");
		expect(await runUndo(tempHome)).toContain(SKIP_HINT);
		await skipLatestSave(loadTestView(tempHome));
		expect(await runUndo(tempHome)).toContain("modes: false → not set");
	});
});

describe("a manual edit of a whole file", () => {
	test("is undone by its keys, and the history gets no value of an unknown key", async ({ tempHome }) => {
		tempHome.writeFile(MENU, { modes: true, apiKey: "sk-old", guard: { blockTools: [{ token: "sk-inside" }] } });
		const outcome = await editManually(
			tempHome,
			MENU,
			'{ /* new */ "modes": false, "apiKey": "sk-new", "$import": [] }',
		);
		expect(formatOutcome(outcome) + tempHome.readFile(getHistoryFile(outcome.view.configPaths))).not.toContain("sk-");
		expect(await runUndo(tempHome)).toBe(`Done in ~/.pi/agent/pi-plan-build.json.
  modes: false → true
  $import: [] → not set
That save also changed keys that are not settings. The history does not keep those, so they were not restored.`);
		expect(tempHome.readFile(MENU)).toBe('{ /* new */ "modes": true, "apiKey": "sk-new" }\n');
	});

	test("that fixes a syntax error says that it cannot be undone", async ({ tempHome }) => {
		tempHome.writeFile(MENU, "{ modes }");
		expect(formatOutcome(await editManually(tempHome, MENU, '{ "modes": false }'))).toBe(
			"Done in ~/.pi/agent/pi-plan-build.json.\nThe file could not be read before, so undo cannot take this edit back.",
		);
	});
});

describe("the history", () => {
	test("is private, under the given state directory, and apart for each agent directory", async ({ tempHome }) => {
		const { configPaths } = (await saveValues(tempHome, { modes: false })).view;
		const file = getHistoryFile(configPaths);
		expect([statSync(file).mode & 0o777, statSync(dirname(file)).mode & 0o777]).toEqual([0o600, 0o700]);
		expect(readHistory(loadTestView(tempHome, { agentDir: tempHome.mkdir("~/other") }).configPaths).saves).toEqual([]);
		if (process.platform !== "linux") return;
		const getHistoryDirectory = (env) => dirname(getHistoryFile(loadTestView(tempHome, { env }).configPaths));
		expect(
			[{}, { XDG_STATE_HOME: "relative" }, { XDG_STATE_HOME: tempHome.resolvePath("~/state") }].map(
				getHistoryDirectory,
			),
		).toEqual(
			["~/.local/state/pi-layers", "~/.local/state/pi-layers", "~/state/pi-layers"].map((name) =>
				tempHome.resolvePath(name),
			),
		);
	});

	test("keeps the latest 200, and none that is automatic or changed nothing", async ({ tempHome }) => {
		const { configPaths } = (await saveValues(tempHome, { modes: false })).view;
		tempHome.writeFile(getHistoryFile(configPaths), tempHome.readFile(getHistoryFile(configPaths)).repeat(200));
		await saveValues(tempHome, { showPlanTitle: true });
		await saveValues(tempHome, { showPlanTitle: true });
		await saveValues(tempHome, { defaultMode: "build" }, { automatic: true });
		const { saves } = readHistory(configPaths);
		expect([saves.length, saves[0].files[0].differences]).toEqual([200, [{ path: ["showPlanTitle"], new: true }]]);
	});

	test("above 16 MiB loses only its oldest saves", async ({ tempHome }) => {
		const createText = (letter) => letter.repeat(3 * 1024 * 1024);
		const { configPaths } = (await saveValues(tempHome, { "presets.x.instructions": createText("a") })).view;
		const file = getHistoryFile(configPaths);
		const line = tempHome.readFile(file);
		const ids = ["0", "1", "2", "3", "4", "5", "6"];
		tempHome.writeFile(file, ids.map((id) => line.replace(/"id":"[^"]+"/, `"id":"${id}"`)).join(""));
		const listIds = () => readHistory(configPaths).saves.map(({ id }) => id);
		expect(listIds()).toEqual(["6", "5", "4", "3", "2"]);
		expect((await saveValues(tempHome, { "presets.x.instructions": createText("b") })).notes).toEqual([]);
		expect(listIds()).toEqual([expect.any(String), "6", "5", "4"]);
		expect((await undoLatestSave(loadTestView(tempHome))).ok).toBe(true);
		expect(tempHome.readJson(PRESETS).presets.x.instructions === createText("a")).toBe(true);
	});

	test.for(["{ half a li", '{"version":1,"id":"x","time":"2027-01-01","files":[null]}', Buffer.of(0xff, 0xc0, 0)])(
		"that ends in %j stops undo, but no save",
		async (damage, { tempHome }) => {
			appendFileSync(getHistoryFile((await saveValues(tempHome, { modes: false })).view.configPaths), damage);
			expect(await runUndo(tempHome)).toMatch(
				/^Not undone\. \S+history-\w+\.jsonl\S* The (history is damaged|file is not UTF-8)/,
			);
			expect((await saveValues(tempHome, { "presets.x": {} })).notes).toEqual([]);
			expect(await runUndo(tempHome)).toBe("Done in ~/.pi/agent/plan-build-mode.json.\n  presets.x: empty → not set");
			expect([await runUndo(tempHome), tempHome.hasFile(PRESETS)]).toEqual(["There is no save to undo.", false]);
		},
	);

	test("that cannot be written stops no save", async ({ tempHome }) => {
		tempHome.writeFile(dirname(getHistoryFile(loadTestView(tempHome).configPaths)), "");
		const outcome = await saveValues(tempHome, { modes: false });
		expect([outcome.ok, tempHome.readJson(MENU)]).toEqual([true, { modes: false }]);
		expect(outcome.notes).toEqual([
			expect.stringMatching(
				/^Undo cannot take this save back\. \S+ The file cannot be written: a component of its path/,
			),
		]);
	});
});
