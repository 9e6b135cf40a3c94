// Each of pi-ai's adapters reports an error in its own way. This sends fixtures through each one in the real Pi.
import { CONNECTION, ErrorServer } from "../selection/provider-errors/error-server.ts";
import { FIXTURES } from "../selection/provider-errors/fixtures.ts";
import { expect, test } from "../support/test.ts";

test("a fallback takes over from each adapter after one request, and only for a provider's failure", async ({
	testEnv,
}) => {
	using server = await ErrorServer.start();
	const { apiKey, headers, env, transport } = CONNECTION;
	testEnv.updatePiSettings({ transport, retry: { enabled: false }, compaction: { enabled: false } });
	for (const api of Object.keys(FIXTURES)) {
		testEnv.addProvider(`my-${api}`, ["m"], { api, apiKey, headers, baseUrl: server.baseUrl, compat: undefined });
	}
	const pi = await testEnv.startRpc([], { env });
	for (const [api, { fallback, none }] of Object.entries(FIXTURES)) {
		testEnv.updateRegistryEntry({ model: `my-${api}/m`, fallbackModels: ["p/a"] });
		for (const reply of [fallback[0], fallback.at(-1), none[0]]) {
			[server.reply, server.requestCount, testEnv.server.requests] = [reply, 0, []];
			await pi.sendRequest("new_session");
			await pi.sendPrompt();
			expect
				.soft([server.requestCount, testEnv.server.requestedModels], `${api} ${JSON.stringify(reply)}`)
				.toEqual([1, fallback.includes(reply) ? ["p/a"] : []]);
		}
	}
});
