import * as fc from "fast-check";
import { getMode, getModelKey } from "../../src/selection/choices.ts";
import { getActivePresetName } from "../../src/selection/presets.ts";
import { reduce } from "../../src/selection/reducer.ts";
import { resolveSelection } from "../../src/selection/resolve.ts";
import { expect, test, WORK } from "../support/test.ts";
import { catalog, createPickedEvent, createStartedEvent, loadTestView, parseSelection } from "./support.ts";

const RUNS = { seed: 20270104, numRuns: Number(process.env.PI_LAYERS_RUNS ?? 1000) };
const { constant, constantFrom, record } = fc;
const name = constantFrom("p/a:high", "p/b:low", "p/c:off", "p/gone:low", "p/locked:low");
const selection = name.map(parseSelection);
const mode = constantFrom("plan", "build");
const preset = constantFrom("work", "gone");
const createEventArbitrary = (type, fields = {}) => record({ type: constant(type), ...fields });
const start = record(
	{ flags: selection, flagPreset: preset, flagMode: mode, recorded: selection },
	{ requiredKeys: [] },
);
const event = fc.oneof(
	name.map(createPickedEvent),
	createEventArbitrary("settingsRead"),
	createEventArbitrary("switched", { mode }),
	createEventArbitrary("pickedFor", { mode, selection }),
	createEventArbitrary("setByExtension", { selection }),
	createEventArbitrary("pinned", { selection }),
	createEventArbitrary("presetActivated", { name: preset, isSaved: fc.boolean() }),
	createEventArbitrary("presetCleared", { name: preset }),
	createEventArbitrary("presetsDisabled"),
	constant({ type: "presetActivated", name: "work", isSaved: true }),
	createEventArbitrary("restoredByExtension"),
	createEventArbitrary("memoryTurned", { on: fc.boolean() }),
	createEventArbitrary("holdAnswered", { causes: constantFrom(["unavailable p/gone"], ["forbidden p/c"]), selection }),
	createEventArbitrary("providerFailed", { selection, until: fc.nat(9) }),
	createEventArbitrary("timePassed", { now: fc.nat(9) }),
);
const ENTRIES = [
	{},
	{ provider: "p" },
	{ model: "p/gone", fallbackModels: ["p/c", "p/a"] },
	{ model: "p/a", fallbackModels: ["p/c", "p/b"] },
	{ active: "work" },
	{ modeSelections: { enabled: true, plan: "p/c" } },
];

function deepFreeze(value) {
	if (typeof value === "object" && value) Object.values(Object.freeze(value)).forEach(deepFreeze);
	return value;
}

/** Calls `check` after each event of random sessions, whose settings change between events. */
function assertInvariant(tempHome, overrides, check) {
	const views = ENTRIES.map((entry) => {
		tempHome.writeFile(tempHome.registry, {
			[tempHome.project]: { presets: { work: WORK, bare: { instructions: "x" } }, ...entry, ...overrides },
		});
		return loadTestView(tempHome);
	});
	const view = fc.nat(views.length - 1);
	const property = fc.property(
		fc.tuple(view, start.map(createStartedEvent)),
		fc.array(fc.tuple(view, event)),
		(first, rest) => {
			let choices = {};
			for (const [index, event] of [first, ...rest]) {
				const context = { view: views[index], catalog };
				// The reducer is pure, so it can work on frozen input.
				choices = reduce(context, deepFreeze(choices), deepFreeze(event));
				check(resolveSelection(context, choices, getMode(context.view, choices)), event, context, choices);
			}
		},
	);
	return fc.assert(property, RUNS);
}

test("no series of events selects a forbidden model, or any model while there is a hold", ({ tempHome }) =>
	assertInvariant(tempHome, { blockModels: ["p/c"] }, ({ selection, holds }) => {
		expect(selection === undefined).toBe(holds.length > 0);
		expect(getModelKey(selection ?? {})).not.toBe("p/c");
	}));

test("a model that works runs as soon as the user picks or pins it", ({ tempHome }) =>
	assertInvariant(tempHome, {}, ({ selection }, event) => {
		const isChoice = event.type === "picked" || event.type === "pinned";
		if (isChoice && catalog.getAvailability(event.selection) === "ready") expect(selection).toEqual(event.selection);
	}));

test("activating a preset with no model, and turning it off, leaves each mode's selection", ({ tempHome }) =>
	assertInvariant(tempHome, {}, (_resolution, _event, context, choices) => {
		// The new preset would replace the session's own or a missing one, and it ends another extension's selection.
		if (choices.preset !== undefined || choices.flagPreset === "gone" || choices.setByExtension) return;
		const previousName = choices.lastFileSelections?.preset;
		if (previousName !== getActivePresetName(context.view, choices)) return;
		const activated = reduce(context, choices, { type: "presetActivated", name: "bare", isSaved: false });
		const cleared = reduce(context, activated, { type: "presetCleared", name: "bare" });
		const [expected, ...actual] = [choices, activated, cleared].map((state) =>
			["plan", "build"].map((mode) => resolveSelection(context, state, mode).selection),
		);
		// Activation turns a resumed selection into a pick, which lifts a hold and has no substitute if it is missing.
		const isResumedMissing = Object.values(choices.resumed ?? {}).some((selection) => selection?.model === "gone");
		if (choices.resumed && (isResumedMissing || context.view.droppedValues.length > 0)) return;
		expect(actual).toEqual([expected, expected]);
	}));
