import { createErrorReply, createSelection, createToolCall, expect, WORK } from "../support/test.ts";
import { createPackageTest } from "./support.ts";

const test = createPackageTest("pi-prompt-template-model");
const MEMORY_FILE = "agent/pi-plan-build.json";

/** Starts Pi with the template `/other`, which runs on p/c:minimal and then switches back. */
async function startWithTemplate(testEnv) {
	testEnv.writeFile("agent/prompts/other.md", "---\ndescription: Other\nmodel: p/c\nthinking: minimal\n---\nDo it.\n");
	const pi = await testEnv.startRpc();
	const runTemplate = async (...replies) => {
		const start = testEnv.server.requests.length;
		await pi.sendPrompt("/other", ...replies);
		return testEnv.server.requests[start].modelAndLevel;
	};
	return { pi, runTemplate };
}

test("after a template, the pin and its fallbacks are as before", async ({ testEnv }) => {
	testEnv.updateRegistryEntry({ ...createSelection("a", "high"), fallbackModels: ["local/m"] });
	const { pi, runTemplate } = await startWithTemplate(testEnv);
	const { footer } = pi;
	expect([await runTemplate(), await pi.getNextSelection(), pi.footer]).toEqual(["c:minimal", "a:high", footer]);
	await pi.sendPrompt("go", createErrorReply(402, "insufficient credits"));
	expect(testEnv.server.requestedModels.slice(-2)).toEqual(["p/a", "local/m"]);
});

test("per-mode memory saves nothing of a template", async ({ testEnv }) => {
	testEnv.writeFile(MEMORY_FILE, { modeSelections: { enabled: true } });
	const { pi, runTemplate } = await startWithTemplate(testEnv);
	expect([await runTemplate(), await pi.getNextSelection()]).toEqual(["c:minimal", "base:medium"]);
	await pi.stop();
	expect(testEnv.readJson(MEMORY_FILE)).toEqual({ modeSelections: { enabled: true } });
});

test("after a template whose plan is approved, each mode has its own model", async ({ testEnv }) => {
	testEnv.updateRegistryEntry({ active: "work", presets: { work: WORK } });
	const { pi, runTemplate } = await startWithTemplate(testEnv);
	pi.answers.push("Build here");
	await runTemplate(createToolCall("submit_plan", { title: "Do it", plan: "Do it." }));
	expect(await pi.sendPrompt()).toMatchObject({ mode: "build", modelAndLevel: "b:low" });
	await pi.runCommand("/plan");
	expect(await pi.sendPrompt()).toMatchObject({ mode: "plan", modelAndLevel: "a:high" });
});
