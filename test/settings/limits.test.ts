import * as fc from "fast-check";
import { createPatternMatcher, intersectPatterns } from "../../src/settings/schema/model-patterns.ts";
import { createSelection, describe, expect, test } from "../support/test.ts";
import {
	getChosenModel,
	initRepository,
	listDiagnostics,
	loadTestSettings,
	loadTestView,
	MENU,
	PRESETS,
	PROJECT,
	runGit,
} from "./support.ts";

const MODELS = ["p/a", "p/b", "p/org/id:8b", "q/a", "r/a"];

function listAllowed(tempHome, overrides?) {
	const { forbiddenBy } = loadTestSettings(tempHome, overrides);
	return MODELS.filter((name) => !forbiddenBy(name[0], name.slice(2))).join(" ");
}

describe("limits", () => {
	test.for([
		[{}, MODELS.join(" ")],
		[{ allowModels: [] }, ""],
		[{ allowModels: ["P"] }, "p/a p/b p/org/id:8b"],
		[{ allowModels: ["*/A"] }, "p/a q/a r/a"],
		[{ allowModels: ["p/org/*", " q / a "] }, "p/org/id:8b q/a"],
		[{ allowModels: ["p/.", "p/[ab]", "p/a?", "a"] }, ""],
		[{ allowModels: ["p", "q"], blockModels: ["p/a", "*/*8B"] }, "p/b q/a"],
		[{ blockModels: ["*"] }, ""],
	])("%j allow %j", ([limits, wanted], { tempHome }) => {
		tempHome.writeFile(MENU, limits);
		expect([listAllowed(tempHome), listDiagnostics(tempHome)]).toEqual([wanted, []]);
	});

	test("of the user's own, the highest allowModels counts and blockModels adds up", ({ tempHome }) => {
		tempHome.writeFile(tempHome.registry, { "*": { allowModels: ["r"], blockModels: ["p/b"] } });
		tempHome.updateRegistryEntry({ allowModels: ["p", "q"], blockModels: ["q"] });
		expect([listAllowed(tempHome), listAllowed(tempHome, { cwd: tempHome.home })]).toEqual(["p/a p/org/id:8b", "r/a"]);
		tempHome.updateRegistryEntry({ allowModels: null, blockModels: null });
		expect(listAllowed(tempHome)).toBe(MODELS.join(" "));
	});

	test("each file of a project narrows them further, and none can widen or clear them", ({ tempHome }) => {
		tempHome.writeFile(MENU, { allowModels: ["p", "q"], blockModels: ["p/b"] });
		tempHome.writeFile(PROJECT, { allowModels: ["*/a", "p/b"] });
		tempHome.writeFile("pkg/.pi/set-model.json", { allowModels: ["p", "r"], blockModels: [] });
		expect([listAllowed(tempHome), listAllowed(tempHome, { cwd: tempHome.resolvePath("pkg") })]).toEqual([
			"p/a q/a",
			"p/a",
		]);
		expect(loadTestSettings(tempHome).settings.allowModels.sort()).toEqual(["p/a", "p/b", "q/a"]);
		tempHome.writeFile(PROJECT, { allowModels: null, blockModels: null, ...createSelection("a") });
		expect([listAllowed(tempHome), getChosenModel(tempHome)]).toEqual(["p/a p/org/id:8b q/a", "p/a"]);
		expect(loadTestSettings(tempHome).diagnostics.map(({ code }) => code)).toEqual([
			"project-loosens",
			"project-loosens",
		]);
	});

	test("in a registry entry reach other repositories and outside worktrees, though its pin does not", ({
		tempHome,
	}) => {
		tempHome.writeFile("~/shared.json", { blockModels: ["p/b"], showPlanTitle: true });
		tempHome.writeFile(tempHome.registry, {
			"~/clients": { ...createSelection("a"), allowModels: ["p"], $import: "~/shared.json" },
		});
		initRepository(tempHome, "~/clients/acme");
		runGit(tempHome, "~/clients/acme", "worktree", "add", tempHome.resolvePath("~/outside"));
		for (const cwd of [tempHome.mkdir("~/clients/acme/src"), tempHome.resolvePath("~/outside")]) {
			expect(listAllowed(tempHome, { cwd })).toBe("p/a p/org/id:8b");
			expect([getChosenModel(tempHome, { cwd }), loadTestSettings(tempHome, { cwd }).settings.showPlanTitle]).toEqual([
				"",
				false,
			]);
		}
		expect(listAllowed(tempHome, { cwd: tempHome.mkdir("~/clients-two") })).toBe(MODELS.join(" "));
	});

	test.for([
		'{ "~/project": { "allowModels": "p" } }',
		'{ "~/project": { "blockModels": ["q", 3] } }',
		'{ "~/project": { "blockModels": ["q, r"] } }',
		'{ "~/project": { "blockModels": ["q/a:high"] } }',
		'{ "~/project": { "blockModels": ["q\\u200b"] } }',
		'{ "~/project": { "allowedModels": ["p"] } }',
		'{ "~/project": { "guard": { "allowModels": ["p"] } } }',
		'{ "~": { "blockModles": ["q"] } }',
		'{ "~/*": { "allowModels": ["p"] } }',
		'{ "$HOME/project": { "allowModels": ["p"] } }',
		'{ "allowModels": ["p"] }',
		'{ "~/project": { "allowModels": ["p"] ',
	])("that cannot be read are known as such: %s", (registry, { tempHome }) => {
		tempHome.writeFile(tempHome.registry, registry);
		expect([loadTestView(tempHome).droppedValues.some(({ mayLimit }) => mayLimit), getChosenModel(tempHome)]).toEqual([
			true,
			"held",
		]);
	});

	test.for([
		'{ "~/other": { "allowModels": "p" } }',
		'{ "$HOME/other": { "allowModels": ["p"] } }',
		'{ "~": { "showPlanTitle": 3 } }',
		'{ "//": "allowModels keeps client code at home" }',
	])("for somewhere else hold nothing here: %s", (registry, { tempHome }) => {
		tempHome.writeFile(tempHome.registry, registry);
		expect(getChosenModel(tempHome)).toBe("");
	});

	test("hold a forbidden pin or preset, and no lower layer's model takes its place", ({ tempHome }) => {
		tempHome.writeFile(tempHome.registry, { "*": "p/a", "~/project": { allowModels: ["p"] } });
		tempHome.writeFile(PRESETS, { presets: { x: { plan: "q/a" } }, active: "x" });
		expect([getChosenModel(tempHome, {}, "plan"), getChosenModel(tempHome)]).toEqual(["held", "p/a"]);
		tempHome.writeFile(".pi/set-model.json", { model: "q/a", fallbackModels: ["p/b"] });
		expect(getChosenModel(tempHome)).toBe("held");
	});

	test("shown as one list never allow more than both lists, nor less where one has no wildcard", async () => {
		const createPatternList = (...halves) =>
			fc.array(fc.tuple(...[0, 1].map(() => fc.constantFrom(...halves))).map((pair) => pair.join("/")));
		const [plain, wild] = [createPatternList("a", "ab", "B"), createPatternList("a", "ab", "B", "*", "a*", "*b")];
		const names = ["a", "ab", "b"].flatMap((provider, _, all) => all.map((model) => [provider, model]));
		const allowedBy = (...lists) =>
			names.filter((name) => lists.every((items) => items.some((item) => createPatternMatcher(item)(...name))));
		const property = fc.property(wild, wild, plain, (one, other, exact) => {
			expect(allowedBy(one, other)).toEqual(expect.arrayContaining(allowedBy(intersectPatterns(one, other))));
			expect(allowedBy(intersectPatterns(one, exact))).toEqual(allowedBy(one, exact));
			expect(allowedBy(intersectPatterns(exact, one))).toEqual(allowedBy(one, exact));
		});
		await fc.assert(property, { seed: 20270104, numRuns: 300 });
	});
});

describe("a list of fallbacks", () => {
	test("counts only while the model beside it does", ({ tempHome }) => {
		const withList = { model: "p/a", fallbackModels: ["q/a:high"] };
		tempHome.writeFile(PRESETS, { ...withList, presets: { x: { plan: withList } } });
		tempHome.updateRegistryEntry({ thinkingLevel: "low", presets: { x: { plan: { thinkingLevel: "low" } } } });
		const createLimitLists = () => [
			loadTestSettings(tempHome).settings.fallbackModels,
			loadTestSettings(tempHome).settings.presets.x.plan.fallbackModels,
		];
		expect(createLimitLists()).toEqual([["q/a:high"], ["q/a:high"]]);
		tempHome.writeFile(PROJECT, { model: "p/a", presets: { x: { plan: "p/b" } } });
		expect(createLimitLists()).toEqual([undefined, undefined]);
	});

	test("with no model beside it is a mistake, and a bad item drops alone", ({ tempHome }) => {
		tempHome.writeFile(MENU, '{"model":"p/a","fallbackModels":["q","q/a"]}');
		tempHome.writeFile(PROJECT, '{"fallbackModels":["r/a"]}');
		expect([
			loadTestSettings(tempHome).settings.fallbackModels,
			getChosenModel(tempHome),
			listDiagnostics(tempHome),
		]).toEqual([
			["q/a"],
			"p/a",
			[
				'pi-plan-build.json:1:34 fallbackModels: "q" is not provider/model.',
				'plan-build-mode.json:1:19 fallbackModels: Fallbacks belong to the model beside them, and there is none. Set "model" in the same object.',
			],
		]);
	});
});
