import * as fc from "fast-check";
import { test } from "../support/two-providers.ts";
import { ContentPlayer } from "./content-player.ts";
import { chooseByWeight, playActions, sampleSequences } from "./sampling.ts";

const { constant, constantFrom, tuple } = fc;
const client = constantFrom("acme", "acme", "globex");
const source = constantFrom("path", "remote", "project");
const index = fc.nat(11);
const action = chooseByWeight([
	[5, tuple(constant("prompt"), constant(undefined), index)],
	[5, tuple(constant("prompt"), constantFrom("read", "grep", "bash"), index)],
	[6, tuple(constant("pickModel"), constantFrom("p/a", "local/m"))],
	[2, tuple(constant("restrict"), client, fc.option(source, { nil: undefined, freq: 3 }), fc.nat(1))],
	[3, tuple(constant("setMissing"), constantFrom("registry", "project"), fc.boolean())],
	[1, tuple(constant("clone"), client)],
	[3, tuple(constant("open"), index, constantFrom(undefined, "--fork", "--fork", "--session"), fc.nat(2))],
	[1, tuple(constant("replaceSession"), constantFrom("new_session", "clone"))],
	[1, constant(["save"])],
	[1, constant(["reload"])],
]);
const setup = tuple(index, fc.array(tuple(client, source, fc.nat(1)), { minLength: 1, maxLength: 3 }));

test.for(await sampleSequences(setup, action))(
	"sequence %i sends no restricted content to a forbidden model",
	async ([, setup, actions], { testEnv }) => {
		const player = new ContentPlayer(testEnv);
		await player.start(...setup);
		await playActions(setup, actions, ([name, ...args]) => player[name](...args));
	},
);
