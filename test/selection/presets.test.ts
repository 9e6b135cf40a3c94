import { expect, test, WORK } from "../support/test.ts";
import { createPickedEvent, createStartedEvent, loadTestView, parseSelection, resolveAfterEvents } from "./support.ts";

const PRESETS = { team: WORK, debug: { instructions: "Debug." }, mine: "p/c", planner: { plan: "p/c:off" } };
const TEAM = ["p/a:high", "p/b:low"];
const DEFAULT = ["p/base:medium", "p/base:medium"];
const MINE = ["p/c:medium", "p/c:medium"];
const HELD = ["unreadable", "unreadable"];

const started = createStartedEvent();
const createActivatedEvent = (name) => ({ type: "presetActivated", name, isSaved: false });
const createClearedEvent = (name) => ({ type: "presetCleared", name });
const createFlagEvent = (flagPreset, isFirst = true) => createStartedEvent({ flagPreset, isFirst });

// The global file activates "team". The second column is the directory's entry, which ranks above it.
test.for([
	["a preset with no model keeps the lower preset's", { active: "debug" }, [started], TEAM],
	["so does one for the session", {}, [started, createActivatedEvent("debug")], TEAM],
	["so does --preset", {}, [createFlagEvent("debug")], TEAM],
	[
		"a session's preset keeps the model of --preset",
		{},
		[createFlagEvent("mine"), createActivatedEvent("debug")],
		MINE,
	],
	[
		"a resumed session keeps its model under a preset with none",
		{},
		[createStartedEvent({ recorded: parseSelection("p/d:off") }), createActivatedEvent("debug")],
		["p/d:off", "p/b:low"],
	],
	["each mode is decided by itself", { active: "planner" }, [started], ["p/c:off", "p/b:low"]],
	["a preset with a model takes no level from a lower one", { active: "mine" }, [started], MINE],
	["a pin between the two presets wins", { model: "p/c" }, [createFlagEvent("debug")], ["p/c:high", "p/c:low"]],
	["null hides the lower preset", { active: null }, [createFlagEvent("debug")], DEFAULT],
	["a missing lower preset holds", { active: "gone" }, [createFlagEvent("debug")], HELD],
	["a missing lower preset does not hold a model", { active: "gone" }, [createFlagEvent("mine")], MINE],
	[
		"a lower preset's broken model holds",
		{ presets: { team: { build: 5 } } },
		[createFlagEvent("debug")],
		[TEAM[0], HELD[1]],
	],
	["off restores the lower preset", {}, [started, createActivatedEvent("mine"), createClearedEvent("mine")], TEAM],
	["off for the session ignores one saved choice", { active: "mine" }, [started, createClearedEvent("mine")], TEAM],
	["off ignores a missing preset", { active: "gone" }, [started, createClearedEvent("gone")], TEAM],
	[
		"off restores --preset",
		{},
		[createFlagEvent("mine"), createActivatedEvent("planner"), createClearedEvent("planner")],
		MINE,
	],
	[
		"a cleared --preset stays off in a fork",
		{},
		[createFlagEvent("mine"), createClearedEvent("mine"), createFlagEvent("mine", false)],
		TEAM,
	],
	[
		"a new command line activates it again",
		{},
		[createFlagEvent("mine"), createClearedEvent("mine"), createFlagEvent("mine")],
		MINE,
	],
	[
		"off restores a pick that was made under the lower preset",
		{},
		[started, createPickedEvent("p/d:off"), createActivatedEvent("mine"), createClearedEvent("mine")],
		["p/d:off", "p/b:low"],
	],
	["disabling presets disables the lower one too", { active: "mine" }, [started, { type: "presetsDisabled" }], DEFAULT],
])("%s", ([, entry, events, expected], { tempHome }) => {
	tempHome.writeFile("agent/plan-build-mode.json", { active: "team", presets: PRESETS });
	tempHome.updateRegistryEntry(entry);
	expect(resolveAfterEvents(loadTestView(tempHome), ...events)).toEqual(expected);
});

test.for([
	[{ tools: "read, grep" }, HELD],
	[{ tools: { read: true } }, HELD],
	[{ tool: ["read"] }, HELD],
	[{ mode: "pln" }, HELD],
	[{ tools: ["read", 5] }, DEFAULT],
	[{ description: 5 }, DEFAULT],
])(
	"the preset %j resolves to %j while it is active, and holds nothing otherwise",
	([preset, expected], { tempHome }) => {
		tempHome.updateRegistryEntry({ presets: { review: preset } });
		const view = loadTestView(tempHome);
		expect([resolveAfterEvents(view, createFlagEvent("review")), resolveAfterEvents(view, started)]).toEqual([
			expected,
			DEFAULT,
		]);
	},
);
