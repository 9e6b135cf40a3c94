import { getUsageDirectory } from "../../src/usage/records.ts";

/** Returns a record of a request that cost $1. */
export const createRecord = (overrides = {}) => ({
	version: 1,
	time: new Date().toISOString(),
	session: "other-session",
	project: "/work/a",
	directories: ["/work/a"],
	remotes: [],
	provider: "p",
	model: "a",
	inputTokens: 10,
	outputTokens: 5,
	cost: 1,
	billing: "priced",
	chosenBy: "Pi's default",
	...overrides,
});

export const getRecordsDirectory = ({ home, env }) => getUsageDirectory({ home, env });

/** Makes `paid/m` Pi's default. At the scripted server's 10 input tokens, each request to `paid` costs $1. */
export function addPaidProvider(testEnv) {
	const cost = { input: 100_000, output: 0, cacheRead: 0, cacheWrite: 0 };
	testEnv.addProvider(
		"paid",
		["m", "n"].map((id) => ({ id, cost })),
	);
	testEnv.updatePiSettings({ defaultProvider: "paid", defaultModel: "m" });
}
