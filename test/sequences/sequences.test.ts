import * as fc from "fast-check";
import { test } from "../support/two-providers.ts";
import { Player } from "./player.ts";
import { chooseByWeight, playActions, sampleSequences } from "./sampling.ts";

const { constant, constantFrom, tuple } = fc;
const usableModel = constantFrom("p/a", "p/b", "local/m", "local/n");
const model = fc.oneof(
	{ arbitrary: usableModel, weight: 3 },
	{ arbitrary: constantFrom("locked/x", "local/gone"), weight: 1 },
);
const optional = (value, freq = 3) => fc.option(value, { nil: undefined, freq });
const FILES = {
	star: optional(model, 2),
	pin: optional(model),
	fallback: optional(usableModel, 2),
	preset: optional(fc.record({ plan: model, build: model }), 2),
	blocked: constantFrom(undefined, undefined, undefined, "p", "local/n"),
};
const edit = fc.oneof(...Object.entries(FILES).map(([key, value]) => value.map((setting) => ({ [key]: setting }))));
const nextAction = constantFrom(undefined, "reload", "reload", "newSession");
const concurrentAction = constantFrom(undefined, undefined, "followUp", "steer", "switch", "quota", "outage");
const action = chooseByWeight([
	[8, tuple(constant("prompt"), fc.nat(11), concurrentAction)],
	[4, tuple(constant("edit"), edit, nextAction)],
	[2, tuple(constant("edit"), fc.record({ isBroken: fc.boolean() }), nextAction)],
	[2, constant(["reload"])],
	[1, constant(["save"])],
	[1, constant(["login"])],
	[1, tuple(constant("pickModel"), usableModel)],
	[2, constant(["switchMode"])],
	[2, constant(["newSession"])],
	[2, tuple(constant("resume"), fc.nat(3), constantFrom(false, false, true))],
]);

test.for(await sampleSequences(fc.record(FILES), action))(
	"sequence %i sends only where the settings or the user chose, under a true footer",
	async ([, files, actions], { testEnv }) => {
		const player = new Player(testEnv);
		await player.start(files);
		await playActions(files, actions, (action) => player.playAction(action));
	},
);
