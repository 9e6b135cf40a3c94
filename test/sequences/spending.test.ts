import * as fc from "fast-check";
import { expect, test } from "../support/test.ts";
import { chooseByWeight, playActions, sampleSequences } from "./sampling.ts";
import { SpendingPlayer } from "./spending-player.ts";

const { constant, constantFrom, tuple } = fc;
const directoryIndex = fc.nat(1);
const edit = fc.oneof(
	tuple(directoryIndex, constant("account"), constantFrom("acme", "acme", "globex", undefined)),
	tuple(directoryIndex, constantFrom("session", "day"), constantFrom(0, 2, 3, 6, undefined, undefined)),
);
const action = chooseByWeight([
	[12, tuple(constant("prompt"), constantFrom(false, false, false, true))],
	[5, edit.map((args) => ["edit", ...args])],
	[2, tuple(constant("setLogin"), constantFrom("acme", "globex"), constantFrom(true, true, false))],
	[2, tuple(constant("open"), directoryIndex, constantFrom(undefined, 0, 2))],
	[2, constant(["newSession"])],
	[1, constant(["reload"])],
	[1, constant(["save"])],
]);

test.for(await sampleSequences(tuple(directoryIndex, fc.array(edit, { minLength: 2, maxLength: 4 })), action))(
	"sequence %i uses the chosen account, stays within its budgets, and records every request",
	async ([, setup, actions], { testEnv }) => {
		const player = new SpendingPlayer(testEnv);
		await player.start(...setup);
		await playActions(setup, actions, ([name, ...args]) => player[name](...args));
		const { actual, expected } = await player.finish();
		expect(actual).toEqual(expected);
	},
);
