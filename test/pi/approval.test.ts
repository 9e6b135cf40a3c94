import { readdirSync, rmSync } from "node:fs";
import { getPlanBody } from "../support/plans.ts";
import { createSelection, createToolCall, expect, test, WORK, waitUntil } from "../support/test.ts";

const TITLE = "Add retries to the Uploader";
const FILE = "agent/plans/add-retries-to-the-uploader.md";
const SUBMIT_CALL = createToolCall("submit_plan", { title: TITLE, plan: "1. Retry.\n2. Test." });

async function startPlanning(testEnv, answers, args = [], work = WORK) {
	testEnv.writeFile("agent/plan-build-mode.json", { active: "work", presets: { work }, showPlanTitle: true });
	const pi = await testEnv.startRpc(args);
	pi.answers.push(...answers);
	return pi;
}

test("Build here changes mode, model and guard before the next request", async ({ testEnv }) => {
	const pi = await startPlanning(testEnv, ["Build here"]);
	await pi.sendPrompt("plan it", SUBMIT_CALL, createToolCall("write", { path: "built", content: "" }));
	expect(pi.dialogs[0].options).toEqual(["Build here", "Build in a fresh session", "Edit the plan", "Keep planning"]);
	expect(testEnv.server.requests.map(({ modelAndLevel, mode }) => `${mode} ${modelAndLevel}`)).toEqual([
		"plan a:high",
		"build b:low",
		"build b:low",
	]);
	expect([testEnv.hasFile("built"), getPlanBody(testEnv.readFile(FILE)), pi.footer]).toEqual([
		true,
		"1. Retry.\n2. Test.\n",
		`⏵⏵ build preset:work ${TITLE}`,
	]);
	expect(pi.noticeText).toContain("1. Retry.\n2. Test.");
});

test("a fresh session gets only the plan, on the Build selection, even under --plan", async ({ testEnv }) => {
	const pi = await startPlanning(testEnv, ["Build in a fresh"], ["--plan"]);
	const { sessionId } = await pi.sendRequest("get_state");
	await Promise.all([pi.waitUntilSettled(2), pi.sendPrompt("a long discussion", SUBMIT_CALL)]);
	const { modelAndLevel, reminders, texts } = testEnv.server.lastRequest;
	expect([testEnv.server.requests.length, modelAndLevel, reminders]).toEqual([2, "b:low", ["build"]]);
	expect(texts.join()).toContain("1. Retry.\n2. Test.");
	expect(texts.join()).not.toContain("a long discussion");
	expect([(await pi.sendRequest("get_state")).sessionId === sessionId, pi.footer]).toEqual([
		false,
		`⏵⏵ build preset:work ${TITLE}`,
	]);
});

test("an edit is saved, asked about again, and given to the model", async ({ testEnv }) => {
	const pi = await startPlanning(testEnv, ["Edit the plan", "My own plan.", "Build here"]);
	const { texts } = await pi.sendPrompt("plan it", SUBMIT_CALL);
	expect([pi.dialogs[1].prefill, getPlanBody(testEnv.readFile(FILE))]).toEqual([
		"1. Retry.\n2. Test.",
		"My own plan.\n",
	]);
	expect(texts.at(-2)).toMatch(/The user approved the plan[\s\S]*My own plan\./);
});

test.for([["Keep planning"], [undefined]])(
	"%s stays in Plan and ends the run, also beside another tool",
	async (answer, { testEnv }) => {
		const pi = await startPlanning(testEnv, [...answer, ...answer]);
		await pi.sendPrompt("plan it", SUBMIT_CALL);
		await pi.sendPrompt("again", [createToolCall("bash", { command: "ls" }), SUBMIT_CALL]);
		expect([testEnv.server.requests.length, pi.footer]).toEqual([2, `⏸ plan preset:work ${TITLE}`]);
		expect(readdirSync(testEnv.resolvePath("agent/plans")).sort()).toEqual(["add-retries-to-the-uploader.md"]);
		expect(await pi.sendPrompt()).toMatchObject({ modelAndLevel: "a:high", mode: "plan" });
	},
);

test("with no UI, the plan is printed and saved, and the run ends in Plan", async ({ testEnv }) => {
	testEnv.server.script.push(SUBMIT_CALL);
	expect(await testEnv.runPrint(["--plan"])).toMatchObject({
		status: 0,
		stdout: `${TITLE}\n\n1. Retry.\n2. Test.\n`,
		stderr: `Saved in ~/.pi/${FILE}.\n`,
	});
	expect(testEnv.server.requests).toHaveLength(1);
});

test.for(["Build here", "Build in a fresh"])(
	"%s stops when Build's model cannot be selected",
	async (answer, { testEnv }) => {
		const pi = await startPlanning(testEnv, [answer], [], { ...WORK, build: createSelection("gone") });
		await pi.sendPrompt("plan it", SUBMIT_CALL);
		expect([testEnv.server.requests.length, pi.notices.at(-1).text]).toEqual([
			1,
			expect.stringContaining("Staying in Plan."),
		]);
		expect(await pi.sendPrompt()).toMatchObject({ mode: "plan" });
	},
);

test("a title cannot leave the plans folder or carry control characters", async ({ testEnv }) => {
	const pi = await startPlanning(testEnv, []);
	await pi.sendPrompt(
		"plan it",
		createToolCall("submit_plan", { title: "../../Réparer\n東京\u001b[2J", plan: "x\u001b[2J" }),
	);
	expect(readdirSync(testEnv.resolvePath("agent/plans"))).toEqual(["réparer-東京-u001b-2j.md"]);
	expect(pi.footer + pi.noticeText + pi.dialogs[0].title).not.toContain("\u001b");
});

test("a long title is cut after a word, and a device's name is not used", async ({ testEnv }) => {
	const pi = await startPlanning(testEnv, []);
	for (const [title, name] of [
		["Move every handler from callbacks to promises, and test", "move-every-handler-from-callbacks-to-promises.md"],
		["𠮷".repeat(100), `${"𠮷".repeat(48)}.md`],
		["NUL", "nul-plan.md"],
		["…", "plan.md"],
	]) {
		await pi.sendPrompt("plan it", createToolCall("submit_plan", { title, plan: "x" }));
		expect(readdirSync(testEnv.resolvePath("agent/plans"))).toContain(name);
	}
});

test("/plan show, title and done, across a reload", async ({ testEnv }) => {
	const pi = await startPlanning(testEnv, []);
	expect(await pi.runCommand("/plan show")).toContain("There is no plan yet.");
	await pi.sendPrompt("plan it", SUBMIT_CALL);
	await pi.runCommand("/plan title Make uploads Robust");
	await pi.reload();
	const renamed = "agent/plans/make-uploads-robust.md";
	expect(await pi.runCommand("/plan show")).toBe(
		`Make uploads Robust\n\n1. Retry.\n2. Test.\n\nSaved in ~/.pi/${renamed}.`,
	);
	rmSync(testEnv.resolvePath(renamed));
	expect(await pi.runCommand("/plan show")).toContain("is gone");
	await pi.runCommand("/plan done");
	await waitUntil(() => pi.footer === "⏸ plan preset:work");
});

test("a first heading that repeats the title is shown once, and saved as it is", async ({ testEnv }) => {
	testEnv.server.script.push(createToolCall("submit_plan", { title: TITLE, plan: `# ${TITLE}\n\nSteps.\n` }));
	expect([(await testEnv.runPrint(["--plan"])).stdout, getPlanBody(testEnv.readFile(FILE))]).toEqual([
		`${TITLE}\n\nSteps.\n`,
		`# ${TITLE}\n\nSteps.\n`,
	]);
});

test("submit_plan in Build asks nothing", async ({ testEnv }) => {
	const pi = await startPlanning(testEnv, [], ["--build"]);
	expect([(await pi.sendPrompt("go", SUBMIT_CALL)).texts.at(-1), pi.dialogs]).toEqual([
		expect.stringContaining("You are in Build mode"),
		[],
	]);
});
