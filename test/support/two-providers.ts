import { test as base } from "./test.ts";

/** Returns a selection of `model` from `local`, the provider that the user chose. `p` stays Pi's default. */
export const createLocalSelection = (model, overrides = {}) => ({ provider: "local", model, ...overrides });

export const test = base.extend({
	testEnv: async ({ testEnv }, use) => {
		testEnv.addProvider("local", ["m", "n"]);
		await use(testEnv);
	},
});
