import * as fc from "fast-check";
import { parse } from "jsonc-parser";
import { addItem, removeItem } from "../../src/settings/save/lists.ts";
import { createResetStep, createScopeStep } from "../../src/settings/save/steps.ts";
import { runSave } from "../../src/settings/save/transaction.ts";
import { setTrust } from "../../src/settings/save/trust.ts";
import { undoLatestSave } from "../../src/settings/save/undo.ts";
import { TempHome } from "../support/temp-home.ts";
import { createSelection, expect, test } from "../support/test.ts";
import { loadTestView, MENU, PRESETS, PROJECT, toChanges } from "./support.ts";

const RUNS = { seed: 20270104, numRuns: process.env.PI_LAYERS_RUNS ? 1000 : 40 };
const FILES = ["agent/per-folder-models.json", PRESETS, MENU, PROJECT, ".pi/set-model.json"];

const oneOf = fc.constantFrom;
const partialRecord = (shape) => fc.record(shape, { requiredKeys: [], noNullPrototype: true });
const selection = oneOf(
	createSelection("a"),
	createSelection("b", "low"),
	{ Provider: "q", modelId: "c" },
	"p/a:high",
	{ model: "q/d:low" },
	{ model: "q/d", fallbackModels: ["p/a"] },
	{},
	null,
);
const layer = partialRecord({
	ShowPlanTitle: oneOf(true, false, null, "bad"),
	thinkingLevel: oneOf("low", "high"),
	note: oneOf("not ours", { deep: 1 }),
	plan: selection,
	presets: fc.oneof(
		oneOf(null),
		partialRecord({ work: fc.oneof(selection, partialRecord({ plan: selection, build: selection })) }),
	),
	guard: fc.oneof(
		oneOf(null),
		partialRecord({ unknown: oneOf("block"), blockTools: oneOf([], ["x"], ["x", "y"], null) }),
	),
});

/** JSON with a numbered comment before each value, and after each object's and list's last one. */
function stringifyWithComments(root) {
	let count = 0;
	const nextComment = () => (++count % 2 ? `/* c${count} */` : `// c${count}\n`);
	const serialize = (value) => {
		if (typeof value !== "object" || value === null) return `${nextComment()} ${JSON.stringify(value)}`;
		if (Array.isArray(value)) return `[${value.map(serialize).join(", ")} ${nextComment()}]`;
		const members = Object.entries(value).map(([key, inner]) => `\n  ${JSON.stringify(key)}: ${serialize(inner)}`);
		return `{${members.join(",")} ${nextComment()}}`;
	};
	return serialize(root);
}

const optionalFile = (content) =>
	fc.option(
		fc.tuple(content, oneOf(stringifyWithComments, JSON.stringify)).map(([value, serialize]) => serialize(value)),
		{ nil: undefined },
	);
const files = fc.tuple(
	optionalFile(partialRecord({ "*": fc.oneof(layer, selection), "~/project": fc.oneof(layer, selection) })),
	...[layer, layer, layer, oneOf(createSelection("a"), {})].map(optionalFile),
);

const scope = oneOf("global", "tree", "folder", "project");
const values = oneOf(
	createSelection("n"),
	{ thinkingLevel: "max", showPlanTitle: true },
	{ showPlanTitle: null },
	{ provider: null, model: null },
	{ fallbackModels: ["q/e"] },
	{ allowModels: ["p"] },
	{ "presets.work.plan.provider": "p", "presets.work.plan.model": "n", active: "work" },
	{ "presets.work.thinkingLevel": "off" },
	{ "presets.default.plan.thinkingLevel": "off" },
	{ "presets.work": null },
	{ "presets.new": {} },
	{ guard: null },
	{ "guard.unknown": "block" },
	{ "guard.blockTools": ["y", "z"] },
);
const keys = oneOf(
	["provider", "model"],
	["thinkingLevel"],
	["guard"],
	["guard.unknown"],
	["presets.work"],
	["presets.work.plan"],
);
const step = fc.oneof(
	{
		weight: 4,
		arbitrary: fc.tuple(scope, values).map(([saveScope, payload]) => createScopeStep(saveScope, toChanges(payload))),
	},
	{
		weight: 2,
		arbitrary: fc.tuple(scope, keys).map(([saveScope, payload]) =>
			createResetStep(
				saveScope,
				payload.map((key) => key.split(".")),
			),
		),
	},
	fc
		.tuple(oneOf(addItem, removeItem), scope, oneOf("x", "z"))
		.map(([edit, saveScope, item]) => edit(saveScope, ["guard", "blockTools"], item)),
	fc.boolean().map((isTrusted) => setTrust(isTrusted)),
);

test("any series of saves, undone one by one, gives back each state's values, and every comment", async () => {
	const readTexts = (tempHome) => FILES.map((name) => (tempHome.hasFile(name) ? tempHome.readFile(name) : undefined));
	const readValues = (tempHome) => readTexts(tempHome).map((text) => text && JSON.parse(JSON.stringify(parse(text))));
	const readComments = (tempHome) => readTexts(tempHome).map((text) => text?.match(/c\d+/g)?.sort() ?? []);
	const property = fc.asyncProperty(files, fc.array(step, { minLength: 3, maxLength: 8 }), async (texts, steps) => {
		const tempHome = new TempHome();
		try {
			for (const [index, text] of texts.entries()) if (text) tempHome.writeFile(FILES[index], text);
			const comments = readComments(tempHome);
			const states = [];
			for (const next of steps) {
				const state = readValues(tempHome);
				await runSave(loadTestView(tempHome), next);
				if (JSON.stringify(readValues(tempHome)) !== JSON.stringify(state)) states.push(state);
			}
			for (const state of states.reverse()) {
				expect((await undoLatestSave(loadTestView(tempHome))).problem).toBeUndefined();
				expect(readValues(tempHome)).toEqual(state);
			}
			expect([(await undoLatestSave(loadTestView(tempHome))).problem, readComments(tempHome)]).toEqual([
				"There is no save to undo.",
				comments,
			]);
		} finally {
			tempHome.remove();
		}
	});
	await fc.assert(property, RUNS);
});
