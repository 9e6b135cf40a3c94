import { chmodSync, rmSync, symlinkSync } from "node:fs";
import { listPins, prunePins } from "../../src/settings/save/pin-list.ts";
import { createResetStep, createScopeStep, createTargetStep } from "../../src/settings/save/steps.ts";
import {
	getDefaultPresetScope,
	getEntryTarget,
	getPersonalScope,
	getTreeTarget,
} from "../../src/settings/save/targets.ts";
import { runSave } from "../../src/settings/save/transaction.ts";
import { undoLatestSave } from "../../src/settings/save/undo.ts";
import { createSelection, describe, expect, test } from "../support/test.ts";
import { formatOutcome, loadTestView, MENU, PRESETS, PROJECT, toChanges, trackFiles } from "./support.ts";

test("a save reads the files again, and gives each key's old and new value", async ({ tempHome }) => {
	const stale = loadTestView(tempHome);
	const file = tempHome.writeFile(PRESETS, { Provider: "p", modelId: "old", defaultMode: "build" });
	const outcome = await runSave(
		stale,
		createScopeStep("global", toChanges({ provider: "p", model: "new", defaultMode: "build" })),
	);
	expect(outcome).toMatchObject({
		ok: true,
		changed: true,
		changes: [{ file, key: "model", old: "p/old", new: "p/new" }],
	});
	expect([outcome.before.settings.model, outcome.view.settings.model]).toEqual(["old", "new"]);
	expect(formatOutcome(outcome)).toBe("Done in ~/.pi/agent/plan-build-mode.json.\n  model: p/old → p/new");
});

test("a step sees what the steps before it wrote, and all are undone as one", async ({ tempHome }) => {
	const activate = (view) =>
		createScopeStep("folder", toChanges({ active: Object.keys(view.settings.presets)[0] }))(view);
	const outcome = await runSave(loadTestView(tempHome), [
		createScopeStep("global", toChanges({ "presets.work": {} })),
		activate,
	]);
	expect(outcome.view.settings.active).toBe("work");
	expect((await undoLatestSave(outcome.view)).ok).toBe(true);
	expect([tempHome.hasFile(PRESETS), tempHome.hasFile(tempHome.registry)]).toEqual([false, false]);
});

test("a failure part-way says what was saved, and that part can be undone", async ({ tempHome }) => {
	chmodSync(tempHome.writeFile(MENU, "{}"), 0o444);
	const outcome = await runSave(
		loadTestView(tempHome),
		createScopeStep("global", toChanges({ thinkingLevel: "high", showPlanTitle: true })),
	);
	expect(formatOutcome(outcome)).toBe(`Only a part was saved, in ~/.pi/agent/per-folder-models.json.
  thinkingLevel: not set → high
The rest was not saved. ~/.pi/agent/pi-plan-build.json: The file is read-only.`);
	expect([outcome.ok, outcome.view.settings.thinkingLevel]).toEqual([false, "high"]);
	expect((await undoLatestSave(outcome.view)).view.settings.thinkingLevel).toBeUndefined();
});

test("a reset reaches every spelling of the directory's key", async ({ tempHome }) => {
	tempHome.writeFile(tempHome.registry, {
		"~/project": { modes: false },
		[`${tempHome.project}/`]: { modes: false, note: 1 },
	});
	await runSave(loadTestView(tempHome), createResetStep("folder", [["modes"]]));
	expect(tempHome.readJson(tempHome.registry)).toEqual({ [`${tempHome.project}/`]: { note: 1 } });
});

describe("files that git tracks", () => {
	const titleStep = createScopeStep("project", toChanges({ showPlanTitle: true }));

	test("are written only when the user names the project", async ({ tempHome }) => {
		tempHome.writeFile(PROJECT, {});
		trackFiles(tempHome, tempHome.project, tempHome.writeFile("README", ""));
		const getScopes = () => [
			getDefaultPresetScope(loadTestView(tempHome)),
			getPersonalScope(loadTestView(tempHome), "project", ["active"]),
		];
		expect(getScopes()).toEqual(["project", "project"]);
		trackFiles(tempHome, tempHome.project, PROJECT);
		expect(getScopes()).toEqual(["global", "folder"]);
		expect(formatOutcome(await runSave(loadTestView(tempHome), titleStep))).toBe(
			"Not saved. Git tracks .pi/plan-build-mode.json, so a change to it would reach your team.",
		);
		expect(tempHome.readJson(PROJECT)).toEqual({});
		expect(tempHome.runCli("set showPlanTitle true --project").status).toBe(0);
		expect(tempHome.readJson(PROJECT)).toEqual({ showPlanTitle: true });
	});

	test("include every existing file of a jj repository", async ({ tempHome }) => {
		rmSync(tempHome.resolvePath(".git"), { recursive: true });
		tempHome.mkdir(".jj/repo/store/git");
		tempHome.writeFile(PROJECT, {});
		expect((await runSave(loadTestView(tempHome, { cwd: tempHome.mkdir("src") }), titleStep)).ok).toBe(false);
		expect(tempHome.readJson(PROJECT)).toEqual({});
	});

	test("count behind a link too", async ({ tempHome }) => {
		symlinkSync(tempHome.writeFile("shared/pi.json", {}), `${tempHome.mkdir(".pi")}/plan-build-mode.json`);
		trackFiles(tempHome, tempHome.project, "shared");
		expect((await runSave(loadTestView(tempHome), titleStep)).ok).toBe(false);
	});

	test("do not include the user's own, in a repository of dotfiles", async ({ tempHome }) => {
		tempHome.writeFile(MENU, {});
		tempHome.writeFile(tempHome.registry, {});
		trackFiles(tempHome, tempHome.resolvePath("~/.pi"), "agent");
		const view = loadTestView(tempHome, { cwd: tempHome.agentDir });
		const steps = ["global", "folder"].map((scope) => createScopeStep(scope, toChanges({ modes: false })));
		expect((await runSave(view, steps)).changes).toHaveLength(2);
	});
});

describe("the registry", () => {
	test("gets new keys with ~ under the home directory, and keeps the spelling of existing keys", async ({
		tempHome,
	}) => {
		const savePin = (target) =>
			runSave(loadTestView(tempHome), createTargetStep(target, toChanges(createSelection("a"))));
		tempHome.writeFile(tempHome.registry, { [`${tempHome.project}/**`]: {} });
		await savePin(getTreeTarget);
		await savePin(getEntryTarget);
		await savePin((view) => getTreeTarget(view, tempHome.home));
		await savePin((view) => getEntryTarget(view, "/opt"));
		expect(Object.keys(tempHome.readJson(tempHome.registry))).toEqual([
			`${tempHome.project}/**`,
			"~/project",
			"~/**",
			"/opt",
		]);
	});

	test("is pruned of missing directories, but not of another machine's, and undo brings them back", async ({
		tempHome,
	}) => {
		const foreign = {
			"/Users/me/app": createSelection("a"),
			"/home/nobody-here/app/**": createSelection("a"),
			"C:\\Users\\me\\app": createSelection("a"),
		};
		const registry = {
			...foreign,
			"~/gone": { ...createSelection("b", "low"), modes: false },
			"~/home/gone": createSelection("c"),
		};
		tempHome.writeFile(tempHome.registry, registry);
		const gone = listPins(loadTestView(tempHome).configPaths).flatMap((savePin) => (savePin.gone ? savePin.key : []));
		expect(
			formatOutcome(await runSave(loadTestView(tempHome), prunePins(gone))),
		).toBe(`Done in ~/.pi/agent/per-folder-models.json.
  model for ~/gone: p/b → not set
  thinkingLevel for ~/gone: low → not set
  model for ~/home/gone: p/c → not set`);
		expect(tempHome.readJson(tempHome.registry)).toEqual({ ...foreign, "~/gone": { modes: false } });
		await undoLatestSave(loadTestView(tempHome));
		expect(tempHome.readJson(tempHome.registry)).toEqual(registry);
	});
});
