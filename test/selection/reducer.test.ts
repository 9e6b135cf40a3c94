import { expect, test, WORK } from "../support/test.ts";
import { createPickedEvent, createStartedEvent, loadTestView, parseSelection, resolveAfterEvents } from "./support.ts";

const PIN = { model: "p/c:low" };
const PRESET = { active: "work", presets: { work: WORK } };
const FALLBACKS = { ...PIN, fallbackModels: ["p/gone", "p/tiny", "p/a", "p/b:high"] };
const LEVEL_ONLY = { ...PIN, presets: { work: { thinkingLevel: "max" } } };
const forBothModes = (expected) => [expected, expected];
const createFailureEvent = (name, until = 10) => ({ type: "providerFailed", selection: parseSelection(name), until });
const activated = { type: "presetActivated", name: "work", isSaved: false };

test.for([
	["with no choice, Pi's default runs", {}, [createStartedEvent()], forBothModes("p/base:medium")],
	["a pin serves both modes", PIN, [createStartedEvent()], forBothModes("p/c:low")],
	[
		"--model beats a pin, whose level stays",
		PIN,
		[createStartedEvent({ flags: parseSelection("p/a") })],
		forBothModes("p/a:low"),
	],
	["--models keeps a pin out", PIN, [createStartedEvent({ modelScope: ["p/base"] })], forBothModes("p/base:low")],
	[
		"a pick beats a flag",
		PIN,
		[createStartedEvent({ flags: parseSelection("p/a") }), createPickedEvent("p/b:high")],
		forBothModes("p/b:high"),
	],
	[
		"a pick under a preset is for one mode",
		PRESET,
		[createStartedEvent(), createPickedEvent("p/c:off")],
		["p/c:off", "p/b:low"],
	],
	[
		"a resumed session keeps its model",
		PIN,
		[createStartedEvent({ recorded: parseSelection("p/a:high") })],
		forBothModes("p/a:high"),
	],
	[
		"a resumed model that is gone gives way to a pin",
		PIN,
		[createStartedEvent({ recorded: parseSelection("p/gone:low") })],
		forBothModes("p/c:low"),
	],
	[
		"a resumed model that is gone is held where nothing chooses",
		{},
		[createStartedEvent({ recorded: parseSelection("p/gone") })],
		forBothModes("missing"),
	],
	[
		"activating a preset sets a pick aside",
		{ presets: PRESET.presets },
		[createStartedEvent(), createPickedEvent("p/c:off"), activated],
		["p/a:high", "p/b:low"],
	],
	[
		"leaving the preset brings the pick back",
		{ presets: PRESET.presets },
		[createStartedEvent(), createPickedEvent("p/c:off"), activated, { type: "presetsDisabled" }],
		forBothModes("p/c:off"),
	],
	[
		"a preset with no model leaves a pick alone",
		LEVEL_ONLY,
		[createStartedEvent(), createPickedEvent("p/a:off"), activated],
		forBothModes("p/a:max"),
	],
	[
		"--preset with no model leaves a resumed session's alone",
		LEVEL_ONLY,
		[createStartedEvent({ flagPreset: "work", recorded: parseSelection("p/a:off") })],
		forBothModes("p/a:max"),
	],
	[
		"--preset replaces a resumed session's model",
		{ presets: PRESET.presets },
		[createStartedEvent({ flagPreset: "work", recorded: parseSelection("p/c:off") })],
		["p/a:high", "p/b:low"],
	],
	[
		"turning off a preset that does not exist lifts its hold",
		{ ...PIN, active: "gone" },
		[createStartedEvent(), { type: "presetsDisabled" }],
		forBothModes("p/c:low"),
	],
	["a missing model is held", { model: "p/gone" }, [createStartedEvent()], forBothModes("missing")],
	["a model with no credentials is held", { model: "p/locked" }, [createStartedEvent()], forBothModes("locked")],
	["half a pair is held", { provider: "p" }, [createStartedEvent()], forBothModes("unreadable")],
	["an unknown --preset is held", PIN, [createStartedEvent({ flagPreset: "gone" })], forBothModes("no-preset")],
	[
		"a pick lifts a hold",
		{ provider: "p" },
		[createStartedEvent(), createPickedEvent("p/a:low")],
		forBothModes("p/a:low"),
	],
	[
		"another extension lifts no hold",
		{ model: "p/gone" },
		[createStartedEvent(), { type: "setByExtension", selection: parseSelection("p/a") }],
		forBothModes("missing"),
	],
	[
		"an answer lifts the hold that it names",
		{ model: "p/gone" },
		[
			createStartedEvent(),
			{ type: "holdAnswered", causes: ["unavailable p/gone"], selection: parseSelection("p/a:low") },
		],
		forBothModes("p/a:low"),
	],
	[
		"a limit beats a pick",
		{ blockModels: ["p/a"] },
		[createStartedEvent(), createPickedEvent("p/a:low")],
		forBothModes("forbidden"),
	],
	[
		"a forbidden pin does not use its fallbacks",
		{ ...FALLBACKS, blockModels: ["p/c"] },
		[createStartedEvent()],
		forBothModes("forbidden"),
	],
	["a fallback keeps the level", FALLBACKS, [createStartedEvent(), createFailureEvent("p/c")], forBothModes("p/a:low")],
	[
		"the next fallback brings its own level",
		FALLBACKS,
		[createStartedEvent(), createFailureEvent("p/c"), createFailureEvent("p/a")],
		forBothModes("p/b:high"),
	],
	[
		"the first choice is back after its wait",
		FALLBACKS,
		[createStartedEvent(), createFailureEvent("p/c"), { type: "timePassed", now: 10 }],
		forBothModes("p/c:low"),
	],
	[
		"a pick has no fallbacks",
		FALLBACKS,
		[createStartedEvent(), createPickedEvent("p/b:low"), createFailureEvent("p/b")],
		forBothModes("p/b:low"),
	],
])("%s", ([, entry, events, expected], { tempHome }) => {
	tempHome.updateRegistryEntry(entry);
	expect(resolveAfterEvents(loadTestView(tempHome), ...events)).toEqual(expected);
});
