import { rmSync } from "node:fs";
import * as fc from "fast-check";
import {
	createActivationStep,
	createDeactivationStep,
	findActivatingLayer,
} from "../../src/features/presets/activation-target.ts";
import { decideSelection } from "../../src/selection/decide.ts";
import { runSave } from "../../src/settings/save/transaction.ts";
import { loadTestView, trackFiles } from "../save/support.ts";
import { expect, test } from "../support/test.ts";

const NAMES = ["one", "two"];
const TRACKED = [".pi/plan-build-mode.json", ".pi/set-model.json"];
const UNTRACKED = "pkg/.pi/plan-build-mode.json";

const optional = (arbitrary) => fc.option(arbitrary, { nil: undefined, freq: 2 });
const choices = {
	active: fc.constantFrom(...NAMES, null, "gone"),
	model: fc.constant("p/pinned"),
	build: fc.constant("p/legacy"),
	modeSelections: fc.constant({ enabled: true, build: "p/remembered" }),
};
const overrides = { overrideProject: fc.constant(true), overrideProjectPreset: fc.constant(true) };
const file = optional(fc.record(choices, { requiredKeys: [] }));
const entry = optional(fc.record({ ...choices, ...overrides }, { requiredKeys: [] }));
const layers = fc.record({ fallback: file, global: file, root: entry, own: entry, team: file, pin: file, local: file });

const REGRESSION_CASES = [
	[{ root: { active: "two", overrideProjectPreset: true }, local: { active: null } }, ["one", undefined]],
	[{ fallback: { active: "one" }, global: { modeSelections: { enabled: true, build: "p/remembered" } } }, ["one"]],
];

test("whatever the layers say, a preset holds, and off removes one choice or saves null, and no tracked file changes", async ({
	tempHome,
}) => {
	for (const name of TRACKED) tempHome.writeFile(name, {});
	trackFiles(tempHome, tempHome.project, ...TRACKED);
	tempHome.writeFile(tempHome.userFile, { presets: Object.fromEntries(NAMES.map((name) => [name, `p/${name}`])) });
	const cwd = tempHome.mkdir("pkg");

	const assertPersisted = async (files, commands) => {
		tempHome.writeFile(tempHome.registry, {
			"*": files.fallback,
			[tempHome.project]: { trustProject: true, ...files.root },
			[cwd]: files.own,
		});
		tempHome.writeFile("agent/plan-build-mode.json", files.global ?? {});
		tempHome.writeFile(TRACKED[0], files.team ?? {});
		tempHome.writeFile(TRACKED[1], files.pin ?? {});
		if (files.local) tempHome.writeFile(UNTRACKED, files.local);
		else rmSync(tempHome.resolvePath(UNTRACKED), { force: true });
		const before = TRACKED.map((name) => tempHome.readFile(name));
		for (const name of commands) {
			// With no preset active, `/preset off` saves nothing.
			const oldView = loadTestView(tempHome, { cwd });
			if (!name && !findActivatingLayer(oldView)) continue;
			const step = name ? createActivationStep(name) : createDeactivationStep();
			const { view, problem, changes } = await runSave(oldView, step);
			expect(problem).toBeUndefined();
			const change = changes.find(({ key }) => key === "active");
			if (name) expect([view.settings.active, decideSelection(view, "build").selection.model]).toEqual([name, name]);
			else if (change?.new === null) expect(view.settings.active).toBeUndefined();
			else {
				const { file, at } = findActivatingLayer(oldView);
				expect([change?.file, change?.entry, change?.new]).toEqual([file, at?.[0], undefined]);
			}
		}
		expect(TRACKED.map((name) => tempHome.readFile(name))).toEqual(before);
	};
	const commands = fc.array(fc.constantFrom(...NAMES, undefined), { minLength: 1, maxLength: 3 });
	await fc.assert(fc.asyncProperty(layers, commands, assertPersisted), {
		seed: 12,
		examples: REGRESSION_CASES,
		numRuns: process.env.PI_LAYERS_RUNS ? 1000 : 80,
	});
});
