import assert from "node:assert";
import { TestEnvironment } from "../../test/support/environment.ts";
import { createErrorReply } from "../../test/support/model-server.ts";
import { createSelection, ROOT } from "../../test/support/temp-home.ts";
import { type Figures, interleave, printRatioRow, ROUNDS } from "./measure.ts";

const RATE_LIMIT = createErrorReply(429, "Rate limit reached");
const ERRORS = [
	["a quota error", createErrorReply(429, "You exceeded your current quota"), 0.05],
	["a rate limit", RATE_LIMIT, 0.2],
	["an outage", createErrorReply(503, "Service unavailable"), 0.2],
] as const;

/** Measures the time from the first request to the last, in a print run whose first model always returns `error`. */
async function measureRecovery(testEnv: TestEnvironment, error: unknown): Promise<Figures> {
	const { server } = testEnv;
	server.requests = [];
	server.fallback = ({ model }) => (model === "c" ? "answer" : error);
	await testEnv.runPrint();
	return { ms: server.lastRequest.time - server.requests[0].time };
}

/** Plain Pi has no fallback. Its figure is the time that it spends on retries before it gives up. */
export async function benchFallbacks(): Promise<void> {
	const testEnv = await TestEnvironment.create();
	testEnv.updateRegistryEntry({ ...createSelection("a"), fallbackModels: ["p/c"] });
	testEnv.extensions = [];
	const plain = await measureRecovery(testEnv, RATE_LIMIT);
	testEnv.extensions = [ROOT];
	for (const [cause, error, goal] of ERRORS) {
		const { ours } = await interleave({ ours: () => measureRecovery(testEnv, error) }, 5);
		assert.deepEqual(testEnv.server.requestedModels, ["p/a", "p/c"]);
		printRatioRow(`From ${cause} to the fallback's request`, ours.ms, "plain Pi's retries", plain.ms, goal);
	}
	await testEnv.close();
}

/** Measures the time from a prompt over RPC to its request at the provider. */
export async function benchRequest(): Promise<void> {
	const testEnv = await TestEnvironment.create();
	const createPromptProbe = async (extensions: string[]) => {
		testEnv.extensions = extensions;
		const pi = await testEnv.startRpc();
		return async (): Promise<Figures> => {
			const start = performance.now();
			return { ms: (await pi.sendPrompt()).time - start };
		};
	};
	testEnv.updateRegistryEntry({ defaultMode: "build" });
	const [plain, ours] = [await createPromptProbe([]), await createPromptProbe([ROOT])];
	testEnv.updateRegistryEntry({
		allowModels: ["p"],
		blockModels: ["p/b*"],
		...createSelection("a"),
		fallbackModels: ["p/c"],
	});
	const results = await interleave({ plain, ours, limited: await createPromptProbe([ROOT]) }, 10 * ROUNDS);
	printRatioRow("From a prompt to its request", results.ours.ms, "plain Pi", results.plain.ms);
	printRatioRow("The same, with limits and fallbacks", results.limited.ms, "plain Pi", results.plain.ms);
	await testEnv.close();
}
