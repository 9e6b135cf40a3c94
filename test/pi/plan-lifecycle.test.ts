import { renameSync, rmSync, symlinkSync } from "node:fs";
import {
	countOccurrences,
	createStepCall,
	createSubmitCall,
	createTypedAnswer,
	editPlanFile,
	FILE,
	getPlanBody,
	getPlanStatus,
	getWidgetText,
	listPlanFiles,
	startWithPlan,
	TEXT,
} from "../support/plans.ts";
import { describe, expect, test } from "../support/test.ts";

const createSteps = (count) =>
	Array.from({ length: count }, (_, index) => `${index + 1}. Part ${index + 1}.`).join("\n");
const readBody = (testEnv, file = FILE) => getPlanBody(testEnv.readFile(file)).trimEnd();

describe("identity", () => {
	test("another task, or a second submission in one message, is a new plan", async ({ testEnv }) => {
		const pi = await startWithPlan(testEnv);
		await pi.sendPrompt("/plan cache it", createSubmitCall("1. Cache.", "Cache"));
		await pi.runCommand("/plan open add-retries");
		pi.answers.push(createTypedAnswer("shorter"));
		await pi.sendPrompt("/plan log it", [createSubmitCall("1. Log.", "Log"), createSubmitCall("1. Trace.", "Trace")]);
		expect(listPlanFiles(testEnv).map((name) => readBody(testEnv, `agent/plans/${name}`))).toEqual([
			TEXT,
			"1. Cache.",
			"1. Log.",
			"1. Trace.",
		]);
	});

	test("a session follows a moved file, and never takes another project's plan of the same name", async ({
		testEnv,
	}) => {
		const pi = await startWithPlan(testEnv);
		const movedFile = `${testEnv.mkdir("agent/plans/archive")}/mine.md`;
		renameSync(testEnv.resolvePath(FILE), movedFile);
		testEnv.server.script.push(createSubmitCall("1. Theirs."));
		await testEnv.runPrint(["--plan"], { cwd: testEnv.mkdir("~/other") });
		const otherContent = testEnv.readFile(FILE);
		expect(await pi.runCommand("/plan show")).toContain(`${TEXT}\n\nSaved in ~/.pi/agent/plans/archive/mine.md.`);
		rmSync(movedFile);
		expect(await pi.runCommand("/build")).toContain("is gone");
		const request = await pi.sendPrompt("go", createStepCall(1));
		expect([countOccurrences(request, "Theirs"), testEnv.readFile(FILE)]).toEqual([0, otherContent]);
	});
});

describe("revisions", () => {
	test("keep the user's edits after the agent has adopted them, in a later session too", async ({ testEnv }) => {
		const first = await startWithPlan(testEnv);
		editPlanFile(testEnv, "2. Log it.", "2. Use redis.");
		await first.sendPrompt("ship", createSubmitCall(`${TEXT.replace("Log it.", "Use redis.")}\n4. Ship.`));
		await first.sendPrompt("tag", createSubmitCall(`${TEXT}\n4. Tag.`));
		await first.stop();
		const pi = await testEnv.startRpc();
		await pi.runCommand("/plan open add-retries");
		await pi.sendPrompt("wait", createSubmitCall(TEXT.replace("Retry.", "Wait.")));
		expect([listPlanFiles(testEnv), readBody(testEnv)]).toEqual([
			["add-retries.md"],
			"Uploads fail.\n\n1. Wait.\n2. Use redis.\n3. Test.",
		]);
	});

	test("in mid-build keep the file and the progress, with a diff and a new approval", async ({ testEnv }) => {
		const plan = createSteps(15);
		const pi = await startWithPlan(
			testEnv,
			["Build here", "Build here"],
			createSubmitCall(plan),
			[1, 2, 3, 4].map(createStepCall),
			createSubmitCall(plan.replace("Part 8.", "Other.")),
		);
		expect([listPlanFiles(testEnv), getWidgetText(pi), pi.dialogs[1].title, pi.notices.at(-1).text]).toEqual([
			["add-retries.md"],
			"4/15 done · next: 5. Part 5.",
			expect.stringContaining("15 steps, 4 done."),
			expect.stringContaining("What changed:\n- 8. Part 8.\n+ 8. Other.\n\n"),
		]);
		await pi.sendPrompt("more", createSubmitCall(plan.replace("Part 9.", "Rejected.")));
		expect([getPlanStatus(testEnv.readFile(FILE)), pi.footer, getWidgetText(pi)]).toEqual([
			"draft",
			"⏸ plan",
			undefined,
		]);
	});

	test("keep a submission's own front matter, and drop a copy of the file's", async ({ testEnv }) => {
		const plan = `---\nstatus: proposed\nowner: me\n---\n\n${TEXT}`;
		const pi = await startWithPlan(testEnv, [], createSubmitCall(plan));
		await pi.sendPrompt("again", createSubmitCall(`${testEnv.readFile(FILE)}4. Ship.`));
		expect([readBody(testEnv), pi.dialogs[1].title]).toEqual([
			`${plan}\n4. Ship.`,
			expect.stringContaining("4 steps."),
		]);
	});
});

test("complete_step marks the step that the agent was shown, or says that it has changed", async ({ testEnv }) => {
	const editAndReply = (from, to, reply) => () => editPlanFile(testEnv, from, to) && reply;
	await startWithPlan(
		testEnv,
		["Build here"],
		createSubmitCall(),
		editAndReply("1. Retry.\n2. Log it.\n3.", "1. Mine.\n2. Retry.\n3. Log it.\n4.", [
			createStepCall(1),
			createStepCall(2),
		]),
		editAndReply("Test.", "Ship.", createStepCall(4)),
	);
	expect(readBody(testEnv)).toBe("Uploads fail.\n\n1. Mine.\n2. [x] Retry.\n3. [x] Log it.\n4. Ship.");
	expect(testEnv.server.lastRequest.texts.slice(-2)).toEqual([
		expect.stringContaining("changed or removed step 4. Test."),
		expect.stringContaining("4. Ship."),
	]);
});

test("the agent is told the numbers of steps that have none", async ({ testEnv }) => {
	await startWithPlan(
		testEnv,
		["Build here"],
		createSubmitCall("## Phase 1\n- [ ] Retry.\n## Phase 2\n- [ ] Test.\n## Risks\n1. Load."),
	);
	expect(testEnv.server.lastRequest.texts.join()).toContain("by these numbers:\n1: Retry.\n2: Test.\n");
});

test("a cancelled approval says what to type, and /build <task> approves nothing", async ({ testEnv }) => {
	const pi = await startWithPlan(testEnv);
	const toolResult = pi.events.findLast(({ type }) => type === "tool_execution_end").result.content[0].text;
	const [, command] = /Nothing was built\. The user can type "(.+?)"/.exec(toolResult);
	const request = await pi.sendPrompt("/build fix the typo");
	expect([
		request.mode,
		countOccurrences(request, "user approved"),
		getPlanStatus(testEnv.readFile(FILE)),
		getWidgetText(pi),
	]).toEqual(["build", 0, "draft", undefined]);
	await pi.sendPrompt(command, [1, 2, 3].map(createStepCall));
	expect(getPlanStatus(testEnv.readFile(FILE))).toBe("done");
});

test("/plan new, history, resume and abandon send no task", async ({ testEnv }) => {
	const first = await startWithPlan(testEnv, ["Build here"], createSubmitCall(), createStepCall(1));
	expect([await first.runCommand("/plan new"), first.footer]).toEqual([
		expect.stringContaining(`stays in ~/.pi/${FILE}`),
		"⏸ plan",
	]);
	await first.sendPrompt("again", createSubmitCall("1. Second."));
	testEnv.writeFile("agent/plans/anyones.md", "---\nstatus: approved\n---\n1. No project.");
	const pi = await testEnv.startRpc();
	const requestCount = testEnv.server.requests.length;
	await pi.runCommand("/plan resume", "Keep planning");
	expect([pi.dialogs[0].title, await pi.runCommand("/plan abandon")]).toEqual([
		expect.stringContaining("1 step."),
		expect.stringContaining("Abandoned"),
	]);
	expect([await pi.runCommand("/plan history"), testEnv.server.requests.length]).toEqual([
		expect.stringMatching(/abandoned +Add retries +add-retries-2/),
		requestCount,
	]);
	const request = await pi.sendPrompt("/plan resume", [2, 3].map(createStepCall));
	expect([request.mode, countOccurrences(request, "1. [x] Retry."), getPlanStatus(testEnv.readFile(FILE))]).toEqual([
		"build",
		1,
		"done",
	]);
	expect(await pi.runCommand("/plan resume")).toContain("no unfinished plan");
});

test("the list has subdirectories, other tools' statuses and plans from another home, and no README", async ({
	testEnv,
}) => {
	const writePlan = (name, frontMatter) =>
		testEnv.writeFile(`agent/plans/${name}.md`, `---\n${frontMatter}\n---\n1. One.\n`);
	const finishedContent = testEnv.readFile(writePlan("2026/finished", "status: complete"));
	writePlan("synced", "project: ~/project");
	writePlan("synced-earlier", "project: /Users/someone/project");
	writePlan("other", "project: /Users/someone/other");
	testEnv.writeFile("agent/plans/README.md", "# About these plans\n");
	const pi = await testEnv.startRpc();
	const rows = (await pi.runCommand("/plan list")).split("\n").slice(1, -1);
	expect(rows.map((row) => row.replace(/^ +\S+ (\w+) .* /, "$1 ")).sort()).toEqual([
		"done 2026/finished",
		"draft synced",
		"draft synced-earlier",
	]);
	await pi.runCommand("/plan open finished");
	await pi.runCommand("/build");
	expect(testEnv.readFile("agent/plans/2026/finished.md")).toBe(finishedContent);
	testEnv.writeFile("my docs/next.md", "# Next\n\n1. From a path.\n");
	for (const path of ["my docs/next.md", '"~/project/my docs/next.md"'])
		expect(await pi.runCommand(`/plan open ${path}`)).toContain("1. From a path.");
});

test("/plan open refuses a plan of a project whose limit forbids the running model", async ({ testEnv }) => {
	testEnv.writeFile(testEnv.registry, { [testEnv.mkdir("~/client")]: { allowModels: ["p/a"] } });
	testEnv.writeFile("agent/plans/secret.md", "---\nproject: ~/client\n---\n1. Client secret.\n");
	const pi = await testEnv.startRpc();
	expect(await pi.runCommand("/plan open secret")).toContain("The plan is not opened.");
	expect(countOccurrences(await pi.sendPrompt(), "Client secret")).toBe(0);
});

test("an emptied file, or one with conflict markers, is not approved, sent or marked", async ({ testEnv }) => {
	const pi = await startWithPlan(testEnv, ["Build here"]);
	const content = testEnv.readFile(FILE);
	for (const [damagedContent, cause] of [
		[content.replace(TEXT, ""), "is empty"],
		[
			content.replace("2. Log it.", "<<<<<<< HEAD\n2. Ours.\n=======\n2. Theirs.\n>>>>>>> main"),
			"has merge conflict markers at line 14",
		],
	]) {
		testEnv.writeFile(FILE, damagedContent);
		expect(await pi.runCommand("/build")).toContain(cause);
		const request = await pi.sendPrompt("go on", createStepCall(1));
		expect([
			request.texts.at(-1),
			countOccurrences(request, "It replaces any earlier"),
			testEnv.readFile(FILE),
		]).toEqual([expect.stringContaining(cause), 0, damagedContent]);
	}
});

test.for([
	["a link loop", (testEnv) => symlinkSync("plans", testEnv.resolvePath("agent/plans"))],
	["name too long", (testEnv) => testEnv.updateRegistryEntry({ plansDirectory: "x".repeat(300) })],
])(
	"a plans directory that fails with %s: the plan is shown, with the error",
	async ([cause, breakDirectory], { testEnv }) => {
		breakDirectory(testEnv);
		const pi = await startWithPlan(testEnv);
		expect(pi.notices.slice(-2).map(({ text }) => text)).toEqual([
			`Add retries\n\n${TEXT}`,
			expect.stringContaining(cause),
		]);
		expect(await pi.runCommand("/plan list")).toContain(cause);
	},
);

test("a print run writes all of a plan that is larger than the pipe's buffer", async ({ testEnv }) => {
	const plan = `${"A long line. ".repeat(70_000)}The end.`;
	testEnv.server.script.push(createSubmitCall(plan));
	const { status, stdout } = await testEnv.runPrint(["--plan"]);
	expect([status, stdout.length, stdout.slice(-9)]).toEqual([0, `Add retries\n\n${plan}\n`.length, "The end.\n"]);
});
