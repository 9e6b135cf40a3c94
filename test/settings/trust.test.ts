import { createScopeStep } from "../../src/settings/save/steps.ts";
import { runSave } from "../../src/settings/save/transaction.ts";
import { setTrust } from "../../src/settings/save/trust.ts";
import { formatOutcome, toChanges } from "../save/support.ts";
import { createSelection, describe, expect, test } from "../support/test.ts";
import { getChosenModel, initRepository, loadTestSettings, loadTestView, PRESETS, PROJECT, runGit } from "./support.ts";

const PIN = ".pi/set-model.json";
const readTrustDecision = (tempHome, directory = tempHome.project) => tempHome.readRegistry()[directory];
const createTrustedEntry = (...trustedProviders) => ({ trustProject: true, trustedProviders });
const saveInProject = (tempHome, values) =>
	runSave(loadTestView(tempHome), createScopeStep("project", toChanges(values)));

describe("a yes", () => {
	test("covers every provider that the project's files name, hidden or not", async ({ tempHome }) => {
		tempHome.writeFile(PRESETS, { presets: { mine: "own/a", unused: "other/a" } });
		tempHome.writeFile("shared.json", { modeSelections: { plan: "memory/a" } });
		tempHome.writeFile(".pi/presets.json", { old: { provider: "example", model: "a" } });
		tempHome.writeFile(PROJECT, {
			$import: "../shared.json",
			active: "mine",
			model: "hidden/a",
			presets: { x: { plan: "P/a" } },
		});
		tempHome.writeFile(PIN, { model: "p/a", fallbackModels: ["spare/a"] });
		tempHome.writeFile("pkg/.pi/set-model.json", { model: "inner/a" });
		tempHome.updateRegistryEntry({ trustProject: false });
		await runSave(loadTestView(tempHome, { cwd: tempHome.resolvePath("pkg") }), setTrust(true));
		expect(readTrustDecision(tempHome).trustedProviders.sort().join(" ")).toBe(
			"example hidden inner memory own p spare",
		);
		expect(loadTestView(tempHome, { cwd: tempHome.resolvePath("pkg") }).newProviders).toEqual([]);
	});

	test("holds a provider that comes later until the next yes, and a no takes the list away", async ({ tempHome }) => {
		tempHome.writeFile(PIN, createSelection("a"));
		await runSave(loadTestView(tempHome), setTrust(true));
		tempHome.writeFile(PIN, createSelection("b"));
		expect(getChosenModel(tempHome)).toBe("p/b");
		tempHome.writeFile(PIN, { model: "q/a" });
		expect(getChosenModel(tempHome)).toBe("held");
		await runSave(loadTestView(tempHome), setTrust(true));
		expect([getChosenModel(tempHome), readTrustDecision(tempHome)]).toEqual(["q/a", createTrustedEntry("p", "q")]);
		await runSave(loadTestView(tempHome), setTrust(false));
		expect([getChosenModel(tempHome), readTrustDecision(tempHome)]).toEqual(["", { trustProject: false }]);
	});

	test("covers what the user was shown, and not what came in during the question", async ({ tempHome }) => {
		tempHome.writeFile(PIN, createSelection("a"));
		const shown = loadTestView(tempHome);
		tempHome.writeFile(PIN, { model: "q/a" });
		await runSave(shown, setTrust(true, undefined, shown));
		expect([getChosenModel(tempHome), readTrustDecision(tempHome)]).toEqual(["held", createTrustedEntry("p")]);
	});

	test("reaches a package that has an answer of its own", async ({ tempHome }) => {
		const cwd = tempHome.mkdir("pkg");
		tempHome.writeFile("pkg/.pi/set-model.json", { model: "q/a" });
		for (const own of [createTrustedEntry("p"), { trustProject: false }, { trustProject: "no" }]) {
			tempHome.writeFile(tempHome.registry, { [cwd]: own });
			await runSave(loadTestView(tempHome, { cwd }), setTrust(true));
			expect([getChosenModel(tempHome, { cwd }), readTrustDecision(tempHome)]).toEqual(["q/a", createTrustedEntry()]);
		}
	});

	test("with no list covers all, and with a list that cannot be read covers none", ({ tempHome }) => {
		tempHome.writeFile(PIN, createSelection("a"));
		const getModelWithOptions = (overrides) => {
			tempHome.writeFile(tempHome.registry, { [tempHome.project]: { trustProject: true, ...overrides } });
			return getChosenModel(tempHome);
		};
		const lists = [{}, { trustedProviders: ["P"] }, { trustedProviders: "p" }, { trustedProvider: ["p"] }];
		expect(lists.map(getModelWithOptions)).toEqual(["p/a", "p/a", "held", "held"]);
	});
});

test.for([
	'{ "~/project": { "trustProject": "false" } }',
	'{ "~/project": { "trustProject": "true" } }',
	'{ "~/project": { "trustProject": 0 } }',
	'{ "~/project": { "trustProjet": false } }',
	'{ "~/project": false }',
	'{ "~/project": { "trustProject": true }, "~/project/": { "trustProject": [] } }',
	'{ "~/project": { "trustProject": true } "~/other": {} }',
])("an answer that cannot be read is never a yes: %s", (registry, { tempHome }) => {
	const file = tempHome.writeFile(PIN, createSelection("a"));
	tempHome.writeFile(tempHome.registry, registry);
	const { settings, layers } = loadTestSettings(tempHome);
	expect([settings.model, layers.find((layer) => layer.file === file)]).toMatchObject([
		undefined,
		{ state: "off", reason: "your answer about trust in the registry cannot be read" },
	]);
});

describe("a linked worktree", () => {
	test("takes its main checkout's answer and providers, unless it has its own", async ({ tempHome }) => {
		initRepository(tempHome, ".");
		runGit(tempHome, ".", "worktree", "add", "../tree");
		const cwd = tempHome.resolvePath("~/tree");
		tempHome.writeFile("~/tree/.pi/set-model.json", createSelection("a"));
		const getModelWithRegistry = (registry) => {
			tempHome.writeFile(tempHome.registry, registry);
			return getChosenModel(tempHome, { cwd });
		};
		const no = { trustProject: false };
		expect([
			getModelWithRegistry({ "~/project": no }),
			getModelWithRegistry({ "~/project": no, "~/tree": createTrustedEntry("p") }),
		]).toEqual(["", "p/a"]);
		expect([
			getModelWithRegistry({ "~/project": createTrustedEntry("p") }),
			getModelWithRegistry({ "~/project": createTrustedEntry("q") }),
		]).toEqual(["p/a", "held"]);
		await runSave(loadTestView(tempHome, { cwd }), setTrust(true));
		expect(tempHome.readJson(tempHome.registry)).toEqual({
			"~/project": createTrustedEntry("q"),
			"~/tree": createTrustedEntry("q", "p"),
		});
	});

	test("is one only if the main checkout says so too", ({ tempHome }) => {
		initRepository(tempHome, ".");
		runGit(tempHome, ".", "worktree", "add", "../tree");
		tempHome.trustProject();
		tempHome.writeFile("~/copy/.git", tempHome.readFile("~/tree/.git"));
		tempHome.writeFile("~/copy/.pi/set-model.json", createSelection("a"));
		expect(
			loadTestSettings(tempHome, { cwd: tempHome.resolvePath("~/copy"), project: "if-trusted" }).settings.model,
		).toBeUndefined();
	});
});

describe("a save to a project", () => {
	test("that makes its first file says that it trusts the project, and covers no later provider", async ({
		tempHome,
	}) => {
		expect(formatOutcome(await saveInProject(tempHome, { showPlanTitle: true }))).toBe(
			`Done in .pi/plan-build-mode.json.
  showPlanTitle: not set → true
  trustProject for ~/project: not set → true
  trustedProviders for ~/project: not set → []
This is the project's first settings file, so this save also trusts the project.`,
		);
		tempHome.writeFile(PIN, createSelection("pulled"));
		expect(getChosenModel(tempHome)).toBe("held");
	});

	test.for([".pi/presets.json", "packages/a/.pi/set-model.json"])("is no yes beside %s", async (name, { tempHome }) => {
		tempHome.writeFile(name, name.includes("presets") ? { x: createSelection("a") } : createSelection("a"));
		expect([(await saveInProject(tempHome, { showPlanTitle: true })).ok, tempHome.hasFile(tempHome.registry)]).toEqual([
			true,
			false,
		]);
	});

	test("covers the provider that it names, but not one that someone else has added", async ({ tempHome }) => {
		tempHome.updateRegistryEntry(createTrustedEntry());
		tempHome.writeFile(PROJECT, { presets: { theirs: "q/a" } });
		expect((await saveInProject(tempHome, createSelection("a"))).notes).toEqual([
			"Your trust in this project now covers p.",
		]);
		expect([getChosenModel(tempHome), readTrustDecision(tempHome)]).toEqual(["p/a", createTrustedEntry("p")]);
	});

	test("leaves a yes that covers all as it is", async ({ tempHome }) => {
		tempHome.trustProject();
		await saveInProject(tempHome, createSelection("a"));
		expect(readTrustDecision(tempHome)).toEqual({ trustProject: true });
	});
});
