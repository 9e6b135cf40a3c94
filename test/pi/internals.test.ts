import { join } from "node:path";
import { findClashingExtensions } from "../../src/selection/report/clashing-extensions.ts";
import { PI_PACKAGE } from "../support/temp-home.ts";
import { createErrorReply, createSelection, expect, getFixturePath } from "../support/test.ts";
import { createLocalSelection, test } from "../support/two-providers.ts";

const PLAN_MODE_EXAMPLE = join(PI_PACKAGE, "examples/extensions/plan-mode/index.ts");

test("on a Pi without ModelRuntime.getAuth, requests are held under a limit, and sent without one", async ({
	testEnv,
}) => {
	testEnv.extensions.unshift(getFixturePath("renamed-get-auth"));
	expect((await testEnv.runPrint()).status).toBe(0);
	testEnv.updateRegistryEntry({ blockModels: ["p/a"] });
	const { status, stderr } = await testEnv.runPrint();
	expect([status, testEnv.server.requestedModels]).toEqual([1, ["p/base"]]);
	expect(stderr).toContain("This release of Pi is not supported");
});

test("an extension gets no key for a forbidden model or a wholly forbidden provider, and the run succeeds", async ({
	testEnv,
}) => {
	testEnv.extensions.push(getFixturePath("senders"));
	testEnv.updateRegistryEntry({ ...createLocalSelection("m"), allowModels: ["local/m"] });
	const pi = await testEnv.startRpc();
	for (const name of ["p", "p/a", "local/n"]) expect(await pi.runCommand(`/key ${name}`)).toBe("key: undefined");
	for (const name of ["local", "local/m"]) expect(await pi.runCommand(`/key ${name}`)).toBe("key: none");
	const { status, stderr } = await testEnv.runPi(["-p", "/key p/a", "hello"]);
	expect([status, stderr.includes("p/a")]).toEqual([0, false]);
});

test("Anthropic's server is offered no forbidden model as a fallback, in a direct call either", async ({ testEnv }) => {
	const { baseUrl } = testEnv.server.createProviderConfig([], "anthropic");
	testEnv.writeFile("agent/models.json", { providers: { anthropic: { baseUrl, apiKey: "none" } } });
	testEnv.extensions.push(getFixturePath("senders"));
	testEnv.server.fallback = createErrorReply(400, "invalid request");
	testEnv.updateRegistryEntry({ provider: "anthropic", model: "claude-fable-5-2" });
	const pi = await testEnv.startRpc();
	const listFallbacks = () => JSON.stringify(testEnv.server.lastRequest.body.fallbacks ?? []);
	await pi.sendPrompt();
	expect(listFallbacks()).toContain("claude-opus");
	testEnv.updateRegistryEntry({ blockModels: ["anthropic/claude-opus-*"] });
	await pi.sendPrompt();
	expect(listFallbacks()).not.toContain("claude-opus");
	await pi.runCommand("/direct anthropic/claude-fable-5-2");
	expect([listFallbacks().includes("claude-opus"), testEnv.server.requests.length]).toEqual([false, 3]);
});

test("--model and --plan work after an earlier extension has set process.title", async ({ testEnv }) => {
	testEnv.extensions.unshift(testEnv.writeFile("~/title.js", 'process.title = "other"; export default () => {};'));
	testEnv.updateRegistryEntry(createSelection("a"));
	const { status, request } = await testEnv.runPrint(["--model", "p/b", "--plan"]);
	expect([status, request.model, request.mode]).toEqual([0, "b", "plan"]);
});

test("a notice names Pi's plan-mode example, or any extension that takes one of our commands", async ({ testEnv }) => {
	const source = 'export default (pi) => pi.registerCommand("build", { description: "Compile", handler() {} });';
	testEnv.extensions.push(PLAN_MODE_EXAMPLE, testEnv.writeFile("~/make.js", source));
	const pi = await testEnv.startRpc(["--plan"]);
	expect(pi.notices.map(({ text }) => text)).toEqual([
		expect.stringMatching(/^pi-layers replaces Pi's plan-mode example\. Remove .*plan-mode.*use \/plan:1\.$/),
		expect.stringMatching(/make\.js also has a \/build command.*\/build:1\.$/),
	]);
	expect(await pi.runCommand("/plan:1")).toBe("Already in Plan mode.");
});

test("clashing extensions are found by their source, their path or their code", () => {
	const extensions = [
		{ source: "npm:pi-plan-build@1.0.0", path: "/a/index.ts" },
		{ source: "local", path: "/src/pi-set-model/index.ts" },
		{ source: "local", path: PLAN_MODE_EXAMPLE },
		{ source: "npm:pi-plan-builder", path: getFixturePath("tools") },
	];
	expect(findClashingExtensions(extensions).map(({ problem }) => problem)).toEqual([
		"pi-layers replaces pi-plan-build",
		"pi-layers replaces pi-set-model",
		"pi-layers replaces Pi's plan-mode example",
	]);
});
