import { createSelection, createToolCall, expect, waitUntil } from "../support/test.ts";
import { createLocalSelection, test } from "../support/two-providers.ts";

test("after /new twice in one burst of keys, the pin and the guard both hold", async ({ testEnv }) => {
	testEnv.updateRegistryEntry(createLocalSelection("m"));
	const pi = await testEnv.startTerminal();
	pi.pressKeys("/new\r/new\r");
	await pi.waitForText("New session started");
	testEnv.server.script.push(createToolCall("write", { path: "x", content: "" }));
	await pi.waitForText(/⏸ plan ──[\s\S]*⏸ plan folder:m/);
	pi.submitLine("write it");
	await pi.waitForText("answer from m");
	expect([testEnv.server.requestedModels, testEnv.hasFile("x")]).toEqual([["local/m", "local/m"], false]);
});

test("a held prompt gets a question whose Enter cancels, and comes back to the composer", async ({ testEnv }) => {
	testEnv.updateRegistryEntry(createLocalSelection("mm"));
	const pi = await testEnv.startTerminal();
	await pi.waitForText("⏸ plan held:local/mm");
	pi.submitLine("my secret");
	await pi.waitForText("→ Cancel, and send nothing");
	pi.pressKeys("enter");
	await pi.waitForText(/Nothing was sent[\s\S]*⏸ plan ──\n *my secret/);
	expect(testEnv.server.requestedModels).toEqual([]);
	pi.pressKeys("enter");
	await pi.selectRow("Go on with p/base for this session");
	await pi.waitForText("answer from base");
	expect(testEnv.server.lastRequest.texts).toContain("my secret");
});

test("Pi's key for cycling models moves on past a forbidden one", async ({ testEnv }) => {
	testEnv.updateRegistryEntry({ blockModels: ["p/b"], ...createSelection("a") });
	const pi = await testEnv.startTerminal(["--models", "p/a,p/b,p/c"]);
	pi.pressKeys("\x10");
	await pi.waitForText(/is forbidden by blockModels[\s\S]*held:p\/b/);
	pi.pressKeys("\x10");
	await pi.waitUntilHidden("held:");
	pi.submitLine("hello");
	await waitUntil(() => testEnv.server.lastRequest);
	expect(testEnv.server.requestedModels).toEqual(["p/c"]);
});
