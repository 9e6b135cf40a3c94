import {
	countOccurrences,
	createStepCall,
	createSubmitCall,
	FILE,
	getPlanStatus,
	listPlanFiles,
	writePreset,
} from "../support/plans.ts";
import { createToolCall, expect, test } from "../support/test.ts";

const APPROVAL = "→ Build here";
const createComposerPattern = (text) => new RegExp(`(plan|build) ──\\n ?${text}\\n──`);

async function startAtApproval(testEnv, replies = [createSubmitCall()], options = {}) {
	writePreset(testEnv);
	testEnv.server.script.push(...replies);
	return testEnv.startTerminal(["plan it"], { ready: APPROVAL, ...options });
}

test("the whole loop: a task, questions, feedback, a model, a note and each step", async ({ testEnv }) => {
	writePreset(testEnv);
	const pi = await testEnv.startTerminal(["--build"]);
	const questions = [
		{ question: "Which store?", options: ["Redis", "Disk"] },
		{ question: "How many tries?", options: ["Three", "Five"] },
	];
	const revised = createSubmitCall("Uploads fail.\n\n1. Retry.\n2. Test.");
	const completeSecondStep = () => pi.waitForText("1/2 done · next: 2. Test.").then(() => createStepCall(2));
	testEnv.server.script.push(
		createToolCall("ask_question", { questions }),
		createSubmitCall(),
		revised,
		createStepCall(1),
		completeSecondStep,
	);
	pi.submitLine("/plan make uploads robust");
	await pi.selectRow("Redis");
	await pi.selectRow("Back to the question before");
	await pi.selectRow("Disk");
	await pi.waitForText("(2/2) How many tries?");
	pi.pressKeys("seven", "enter");

	await pi.waitForText(
		/Which store\?\n +Disk\n How many tries\?\n +seven[\s\S]*3 steps\. Builds on p\/b, thinking low\./,
	);
	pi.pressKeys("no, use redis", "enter");
	await pi.waitForText(/Feedback: no, use redis[\s\S]*What changed:.*\n - 2\. Log it\.[\s\S]*2 steps\./);
	expect([
		testEnv.server.lastRequest.mode,
		countOccurrences(testEnv.server.lastRequest, "no, use redis"),
		pi.screen.split("1. Retry.").length,
	]).toEqual(["plan", 1, 2]);

	pi.pressKeys("keep it small");
	await pi.waitForText("→ Send this as feedback");
	await pi.selectRow("Change the Build model");
	await pi.waitForText("Model to build this plan on");
	await pi.selectRow("p/c");
	await pi.waitForText("Thinking level for this plan");
	await pi.selectRow("high");
	await pi.waitForText(/Builds on p\/c, thinking high, for this plan only\.[\s\S]*keep it small/);
	await pi.selectRow("Build here");
	await pi.waitForText(/✓ 2\. Test\.\s+The plan is done\.[\s\S]*answer from c[\s\S]*b • low/);
	expect(testEnv.server.requests[3]).toMatchObject({ modelAndLevel: "c:high", mode: "build" });
	expect([
		countOccurrences(testEnv.server.lastRequest, "The user adds: keep it small"),
		pi.screen.includes("next:"),
	]).toEqual([1, false]);
	expect([listPlanFiles(testEnv), getPlanStatus(testEnv.readFile(FILE))]).toEqual([["add-retries.md"], "done"]);
});

test("Escape hands typed text back, and /plan approve builds the dismissed plan in a fresh session", async ({
	testEnv,
}) => {
	const pi = await startAtApproval(testEnv);
	pi.pressKeys("half a thought", "escape");
	await pi.waitForText(createComposerPattern("half a thought"));
	await pi.waitForText("Not approved");
	await pi.waitUntilHidden("Working");
	pi.pressKeys("clearLine");
	pi.submitLine("/plan approve");
	await pi.waitForText(APPROVAL);
	pi.pressKeys("mind the tests");
	await pi.waitForText("→ Send this");
	await pi.selectRow("Build in a fresh session");
	await pi.waitForText(/answer from b[\s\S]*0\/3 done · next: 1\. Retry\./);
	expect([testEnv.server.lastRequest.texts[1], testEnv.server.requests.length]).toEqual([
		expect.stringMatching(/^Carry out[\s\S]*mind the tests$/),
		2,
	]);
	pi.submitLine("/reload");
	await pi.waitForText(/Reloaded[\s\S]*0\/3 done/);
});

test("a queued message goes to the fresh session once, and one that was taken back does not", async ({ testEnv }) => {
	writePreset(testEnv);
	const pi = await testEnv.startTerminal();
	testEnv.server.script.push(async () => {
		pi.submitLine("taken back");
		await pi.waitForText("Steering: taken back");
		pi.pressKeys("\x1b[1;3A");
		await pi.waitUntilHidden("Steering: taken back");
		pi.pressKeys("clearLine");
		pi.submitLine("also the docs");
		await pi.waitForText("Steering: also the docs");
		return createSubmitCall();
	});
	pi.submitLine("plan it");
	await pi.selectRow("Build in a fresh session");
	await pi.waitForText(/answer from b[\s\S]*build ──\n *\n──/);
	expect([
		testEnv.server.requestedModels,
		countOccurrences(testEnv.server.lastRequest, "also the docs"),
		countOccurrences(testEnv.server.lastRequest, "taken back"),
	]).toEqual([["p/a", "p/b"], 1, 0]);
});

test("a plan of 90 steps scrolls in its approval, and a conversation too large for Build preselects a fresh session", async ({
	testEnv,
}) => {
	testEnv.addProvider("small", [{ id: "s", contextWindow: 32_000 }]);
	testEnv.updateRegistryEntry({ presets: { work: { build: { provider: "small", model: "s" } } } });
	testEnv.server.promptTokens = 50_000;
	const plan = Array.from({ length: 90 }, (_, index) => `${index + 1}. Part ${index + 1}.`).join("\n");
	const pi = await startAtApproval(testEnv, [createSubmitCall(plan)], {
		ready: "→ Build in a fresh session",
		columns: 60,
		rows: 24,
	});
	await pi.waitForText(/Build this plan\?[\s\S]*90 steps[\s\S]*does not fit small\/s/);
	expect(pi.screen).toMatch(/ 1\. Part 1\.[\s\S]*Keep planning/);
});

test("the picker searches the plans, and completion offers their names", async ({ testEnv }) => {
	testEnv.writeFile("agent/plans/cache-it.md", "# Cache it\n\n1. Cache.\n");
	testEnv.writeFile("agent/plans/log-it.md", "# Log it\n\n1. Log.\n");
	const pi = await testEnv.startTerminal();
	pi.submitLine("/plan open");
	await pi.waitForText("Open a plan");
	pi.pressKeys("cach");
	await pi.waitUntilHidden("Log it");
	pi.pressKeys("enter");
	await pi.waitForText(/1\. Cache\.[\s\S]*It is a draft/);
	pi.pressKeys("\x1b[200~/plan open lo\x1b[201~", "tab");
	await pi.waitForText("log-it");
});

test("at 80 by 24, the approval shows the title and the goal first, and scrolls to the last step", async ({
	testEnv,
}) => {
	const steps = Array.from({ length: 15 }, (_, index) => `${index + 1}. Part ${index + 1}.`).join("\n");
	const plan = `Uploads fail on the first error.\n\n## Steps\n\n${steps}\n\nThe end.`;
	const pi = await startAtApproval(testEnv, [createSubmitCall(plan)], { columns: 80, rows: 24 });
	expect(pi.screen).toMatch(
		/Build this plan\? Add retries\s+Uploads fail on[\s\S]* 1\. Part 1\.[\s\S]*15 steps\.[\s\S]*Keep planning/,
	);
	pi.pressKeys(...Array(6).fill("\x1b[C"));
	await pi.waitForText(/Build this plan\?[\s\S]*15\. Part 15\.\s+The end\./);
});
