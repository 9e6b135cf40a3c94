import { readFileSync } from "node:fs";
import { join } from "node:path";
import { getAgentDir } from "@earendil-works/pi-coding-agent";

/** Registers the provider in `late.json` only after pi-layers has started: at its own start, or by command. */
export default function (pi) {
	const registerProvider = (name) => {
		const { models, ...provider } = JSON.parse(readFileSync(join(getAgentDir(), "late.json"), "utf8"));
		const cost = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
		const limits = { contextWindow: 100_000, maxTokens: 1000 };
		const addDefaults = (model) => ({ name: model.id, input: ["text"], cost, ...limits, ...model });
		pi.registerProvider(name, { ...provider, models: models.map(addDefaults) });
	};
	pi.on("session_start", () => {
		if (process.env.TEST_LATE_PROVIDER) registerProvider(process.env.TEST_LATE_PROVIDER);
	});
	pi.registerCommand("register", { handler: async (name) => registerProvider(name) });
}
