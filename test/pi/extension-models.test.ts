import { createSubmitCall, writePreset } from "../support/plans.ts";
import { createErrorReply, createSelection, expect, getFixturePath, WORK } from "../support/test.ts";
import { test } from "../support/two-providers.ts";

const MEMORY = "agent/pi-plan-build.json";

function startWithTemplates(testEnv, args = []) {
	testEnv.extensions.push(getFixturePath("model-template"));
	return testEnv.startRpc(args);
}

test("after a template, the pin and its fallbacks apply as before", async ({ testEnv }) => {
	testEnv.updateRegistryEntry({ model: "p/a:high", fallbackModels: ["p/b"] });
	const pi = await startWithTemplates(testEnv);
	expect(await pi.sendPrompt("/template local/m low")).toMatchObject({ to: "local/m", level: "low" });
	expect(pi.noticeText).toMatch(/Using local\/m, from another extension\.[\s\S]*Using p\/a:high, from the folder pin/);
	expect([await pi.getNextSelection(), pi.footer]).toEqual(["a:high", "⏸ plan folder:a"]);
	await pi.sendPrompt("/template p/a low");
	expect(testEnv.server.lastRequest.modelAndLevel).toBe("a:low");
	expect((await pi.sendPrompt("go", createErrorReply(402, "insufficient_quota"))).modelAndLevel).toBe("b:high");
});

test("per-mode memory saves a pick, and no part of another extension's selection", async ({ testEnv }) => {
	testEnv.writeFile(MEMORY, { modeSelections: { enabled: true } });
	const pi = await startWithTemplates(testEnv);
	await pi.sendPrompt("/template p/c low");
	expect([await pi.getNextSelection(), testEnv.readJson(MEMORY)]).toEqual([
		"base:medium",
		{ modeSelections: { enabled: true } },
	]);
	await pi.runCommand("/use-model p/c");
	await pi.pickModel(undefined, "high");
	expect(await pi.getNextSelection()).toBe("c:high");
	await pi.stop();
	expect(testEnv.readJson(MEMORY).modeSelections.plan).toEqual({ thinkingLevel: "high" });
});

test("a switch back after an approval leaves each mode its own model", async ({ testEnv }) => {
	writePreset(testEnv);
	const pi = await startWithTemplates(testEnv);
	pi.answers.push("Build here");
	await pi.sendPrompt("/template p/c minimal", createSubmitCall());
	expect(testEnv.server.requests.map(({ modelAndLevel }) => modelAndLevel)).toEqual(["c:minimal", "b:low"]);
	expect(await pi.sendPrompt()).toMatchObject({ mode: "build", modelAndLevel: "b:low" });
	await pi.runCommand("/use-model p/a high");
	expect(await pi.getNextSelection()).toBe("a:high");
	await pi.runCommand("/plan");
	await pi.runCommand("/use-model p/b low");
	expect(await pi.getNextSelection()).toBe("b:low");
});

test("a pick during a template outlasts the switch back", async ({ testEnv }) => {
	testEnv.updateRegistryEntry(createSelection("a", "high"));
	const pi = await startWithTemplates(testEnv);
	await pi.sendPrompt("/template p/c", () => pi.pickModel("b", "low").then(() => "done"));
	expect(await pi.getNextSelection()).toBe("b:low");
});

test("neither a switch nor a switch back lifts a hold", async ({ testEnv }) => {
	testEnv.updateRegistryEntry(createSelection("gone"));
	const pi = await startWithTemplates(testEnv);
	for (const name of ["p/c", "p/base", "p/base"]) {
		await pi.runCommand(`/use-model ${name}`);
		await pi.runCommand("hello", undefined);
	}
	expect([pi.dialogs.length, testEnv.server.requests]).toEqual([3, []]);
});

test("each change of provider is announced once, and a change within a provider is not", async ({ testEnv }) => {
	writePreset(testEnv, { plan: WORK.plan, build: { model: "local/m", fallbackModels: ["p/c"] } });
	const pi = await testEnv.startRpc();
	const source = 'from preset "work", active in ~/.pi/agent/plan-build-mode.json.';
	expect(await pi.runCommand("/build")).toBe(`Build mode.\nUsing local/m:medium, ${source}`);
	await pi.sendPrompt("go", createErrorReply(402, "insufficient_quota"));
	expect(pi.noticeText.match(/p\/c/g)).toHaveLength(1);
	expect(await pi.runCommand("/plan")).toBe("Plan mode.");
	expect(await pi.runCommand("/fmodel local/n")).toMatch(/\nUsing local\/n:high, from the folder pin in \S+\.$/);
	expect(await pi.runCommand("/plan-settings undo")).toMatch(/^(?!.*Using.*Using).*Using p\/a:high/s);
	const noticeCount = pi.notices.length;
	await pi.pickModel("m", undefined, "local");
	await pi.sendPrompt();
	expect(pi.notices).toHaveLength(noticeCount);
});

test("the return from a fallback and the retry after a hold announce the provider", async ({ testEnv }) => {
	testEnv.updateRegistryEntry({ model: "local/gone" });
	const pi = await testEnv.startRpc();
	testEnv.updateRegistryEntry({ model: "local/m", fallbackModels: ["p/c"] });
	await pi.sendPrompt("go", createErrorReply(429, "rate limit", { "retry-after": "1" }));
	const countAnnouncements = () => pi.noticeText.match(/Using local\/m:medium, from the folder pin/g).length;
	expect([testEnv.server.requestedModels, countAnnouncements()]).toEqual([["local/m", "p/c"], 1]);
	await expect.poll(async () => (await pi.sendPrompt()).to, { interval: 500, timeout: 30_000 }).toBe("local/m");
	expect(countAnnouncements()).toBe(2);
});
