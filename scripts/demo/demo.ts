import { cpSync } from "node:fs";
import { join } from "node:path";
import { TestEnvironment } from "../../test/support/environment.ts";
import { ModelServer } from "../../test/support/model-server.ts";
import { createReply } from "./models.ts";

/** The price of each model, in US dollars for a million input tokens. */
const PRICES = { large: 15, medium: 5, small: 1 };

/** Returns a temporary home with the example project, a user's settings, and the scripted models. */
export async function createDemo(): Promise<TestEnvironment> {
	const demo = new TestEnvironment();
	demo.server = await ModelServer.start();
	demo.server.fallback = createReply;
	demo.server.promptTokens = 12_000;
	cpSync(join(import.meta.dirname, "project"), demo.project, { recursive: true });
	cpSync(join(import.meta.dirname, "agent"), demo.agentDir, { recursive: true });
	const models = Object.entries(PRICES).map(([id, input]) => ({
		id,
		reasoning: true,
		cost: { input, output: 5 * input, cacheRead: 0, cacheWrite: 0 },
	}));
	demo.writeFile("agent/models.json", { providers: { demo: demo.server.createProviderConfig(models) } });
	demo.writeFile(demo.registry, {
		"*": { provider: "demo", model: "medium" },
		"~/project": { trustProject: true, budget: { session: 1, month: 20 } },
	});
	demo.updatePiSettings({ defaultProvider: "demo", defaultModel: "medium", quietStartup: true });
	return demo;
}
