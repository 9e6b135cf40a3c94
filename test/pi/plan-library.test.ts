import { rmSync, symlinkSync, utimesSync } from "node:fs";
import {
	countOccurrences,
	createStepCall,
	createSubmitCall,
	FILE,
	getPlanBody,
	getPlanStatus,
	getWidgetText,
	listPlanFiles,
	startWithPlan,
} from "../support/plans.ts";
import { describe, expect, test } from "../support/test.ts";

function writePlan(testEnv, name, fields, text = "1. One.\n2. Two.\n") {
	const lines = Object.entries({ project: testEnv.project, ...fields }).map(([key, value]) => `${key}: ${value}\n`);
	return testEnv.writeFile(`agent/plans/${name}.md`, `---\n${lines.join("")}---\n\n${text}`);
}

test("/plan list has this project's plans, newest first, and those that name no project", async ({ testEnv }) => {
	const pi = await testEnv.startRpc();
	expect(await pi.runCommand("/plan list")).toContain("no plans yet");
	writePlan(testEnv, "old", { title: "The oldest", status: "done", updated: "2026-01-01T12:00:00Z" });
	writePlan(
		testEnv,
		"new",
		{ title: '"The \\u001b[2J newest"', status: "approved", updated: "2026-03-01T12:00:00Z" },
		"1. [x] One.\n2. Two.",
	);
	writePlan(testEnv, "theirs", { title: "Another project's", project: testEnv.resolvePath("~/other") });
	const date = new Date("2026-02-01T12:00:00Z");
	utimesSync(testEnv.writeFile("agent/plans/from-an-earlier-release.md", "Just text.\n"), date, date);
	testEnv.writeFile("agent/plans/notes.txt", "");
	symlinkSync(testEnv.writeFile("~/secret.md", "# Secret"), testEnv.resolvePath("agent/plans/link.md"));
	expect((await pi.runCommand("/plan list")).split("\n")).toEqual([
		"Plans",
		"  2026-03-01 approved 1/2  The \\u001b[2J newest     new",
		"  2026-02-01 draft         From an earlier release  from-an-earlier-release",
		"  2026-01-01 done          The oldest               old",
		"/plan open takes one up.",
	]);
});

describe("/plan open", () => {
	test("takes up a draft by its name, and a revision keeps its file", async ({ testEnv }) => {
		await (await startWithPlan(testEnv)).stop();
		const pi = await testEnv.startRpc();
		expect(await pi.runCommand("/plan open add-retris")).toBe(
			'No plan is named "add-retris". Did you mean "add-retries"?',
		);
		expect(await pi.runCommand("/plan open ../models.json")).toContain("No plan is named");
		expect(await pi.runCommand("/plan open add-retries.md")).toContain("It is a draft");
		const request = await pi.sendPrompt("shorter", createSubmitCall("1. Retry."));
		expect([countOccurrences(request, "2. Log it."), listPlanFiles(testEnv), getWidgetText(pi)]).toEqual([
			1,
			["add-retries.md"],
			undefined,
		]);
	});

	test("keeps an edit from before it, when a revision drops it", async ({ testEnv }) => {
		await (await startWithPlan(testEnv)).stop();
		testEnv.writeFile(FILE, `${testEnv.readFile(FILE)}4. Mine.\n`);
		const pi = await testEnv.startRpc();
		await pi.runCommand("/plan open add-retries");
		await pi.sendPrompt("shorter", createSubmitCall("1. Retry."));
		expect([getPlanBody(testEnv.readFile(FILE)), listPlanFiles(testEnv), pi.dialogs.length]).toEqual([
			"1. Retry.\n2. Mine.\n",
			["add-retries.md"],
			1,
		]);
	});

	test("takes up a build from the picker, where it stopped", async ({ testEnv }) => {
		await (await startWithPlan(testEnv, ["Build here"], createSubmitCall(), createStepCall(1))).stop();
		const pi = await testEnv.startRpc(["--build"]);
		await pi.runCommand("/plan open", "Add retries");
		expect(getWidgetText(pi)).toBe("1/3 done · next: 2. Log it.");
		expect([
			countOccurrences(await pi.sendPrompt("go on", [createStepCall(2), createStepCall(3)]), "1. [x] Retry."),
			getPlanStatus(testEnv.readFile(FILE)),
		]).toEqual([1, "done"]);
	});

	test("builds a file as people save it, and changes only its own lines", async ({ testEnv }) => {
		const body = "# Mine\r\n\r\n```\r\n1. code\r\n```\r\n\r\n1. One.\r\n   1. Inner.\r\n2. Two.";
		const file = testEnv.writeFile(
			"agent/plans/My Plan.md",
			`\ufeff---\r\ntitle: Mine: [broken\r\nowner: me\r\n\r\n${body}`,
		);
		const pi = await testEnv.startRpc();
		await pi.runCommand("/plan open my plan");
		await pi.sendPrompt("/build go", createStepCall(2));
		expect([getWidgetText(pi), testEnv.readFile(file).replace(/\d{4}-.*Z\r\nid: .*/, "DATE")]).toEqual([
			"1/2 done · next: 1. One.",
			`\ufeff---\r\ntitle: Mine: [broken\r\nowner: me\r\nstatus: approved\r\nupdated: DATE\r\n---\r\n\r\n${body.replace("Two", "[x] Two")}`,
		]);
	});
});

test("a session and a plan of the first release open, and a new plan leaves that one alone", async ({ testEnv }) => {
	const file = testEnv.writeFile(FILE, "1. Old step.\n");
	const timestamp = new Date(0).toISOString();
	const entries = [
		{ type: "session", version: 3, id: "old", cwd: testEnv.project },
		{ type: "message", id: "1", parentId: null, message: { role: "user", content: "plan it", timestamp: 0 } },
		{
			type: "custom",
			id: "2",
			parentId: "1",
			customType: "pi-layers",
			data: { version: 1, mode: "plan", plan: { title: "Add Retries", file } },
		},
	];
	const session = testEnv.writeFile(
		"~/old.jsonl",
		entries.map((entry) => `${JSON.stringify({ ...entry, timestamp })}\n`).join(""),
	);
	const pi = await testEnv.startRpc(["--session", session]);
	expect(await pi.runCommand("/plan show")).toBe(`Add Retries\n\n1. Old step.\n\nSaved in ~/.pi/${FILE}.`);
	await pi.sendPrompt("another", createSubmitCall(), createSubmitCall());
	expect([testEnv.readFile(FILE), listPlanFiles(testEnv)]).toEqual([
		"1. Old step.\n",
		["add-retries-2.md", "add-retries.md"],
	]);
});

describe("plansDirectory", () => {
	const runPlanning = (testEnv, options?) => {
		testEnv.server.script.push(createSubmitCall());
		return testEnv.runPrint(["--plan"], options);
	};

	test("starts from the project root, the home directory or the root, and earlier plans stay listed", async ({
		testEnv,
	}) => {
		writePlan(testEnv, "earlier", { title: "Earlier" });
		for (const directory of ["docs/plans", "~/my plans", testEnv.resolvePath("~/absolute")]) {
			testEnv.writeFile("agent/pi-plan-build.json", { plansDirectory: directory });
			await runPlanning(testEnv, { cwd: testEnv.mkdir("packages/a") });
			expect(listPlanFiles(testEnv, directory)).toEqual(["add-retries.md"]);
		}
		expect(await (await testEnv.startRpc()).runCommand("/plan list")).toMatch(/Add retries[\s\S]*Earlier/);
	});

	test("in the project lists a teammate's plans too", async ({ testEnv }) => {
		testEnv.trustProject();
		testEnv.writeFile(".pi/plan-build-mode.json", { plansDirectory: "plans" });
		testEnv.writeFile("plans/theirs.md", "---\ntitle: Theirs\nproject: /elsewhere\n---\nText.");
		await runPlanning(testEnv);
		expect(testEnv.readFile("plans/add-retries.md")).toContain("project: ~/project\n");
		expect(await (await testEnv.startRpc()).runCommand("/plan list")).toMatch(
			/Add retries[\s\S]*Theirs|Theirs[\s\S]*Add retries/,
		);
	});

	test.for(["../outside", "~/outside", "link/plans"])("of a project cannot be %s", async (directory, { testEnv }) => {
		testEnv.trustProject();
		symlinkSync(testEnv.mkdir("~/outside"), testEnv.resolvePath("link"));
		testEnv.writeFile(".pi/plan-build-mode.json", { plansDirectory: directory });
		expect((await runPlanning(testEnv)).stderr).toContain("resolves outside the project");
		expect([listPlanFiles(testEnv, "~/outside"), listPlanFiles(testEnv)]).toEqual([[], ["add-retries.md"]]);
	});

	test("of a project is not followed once it has become a link that leads outside", async ({ testEnv }) => {
		testEnv.trustProject();
		testEnv.writeFile(".pi/plan-build-mode.json", { plansDirectory: "plans" });
		testEnv.mkdir("plans");
		const pi = await testEnv.startRpc();
		rmSync(testEnv.resolvePath("plans"), { recursive: true });
		symlinkSync(testEnv.mkdir("~/outside"), testEnv.resolvePath("plans"));
		await pi.sendPrompt("plan it", createSubmitCall());
		expect([pi.notices.at(-1).text, listPlanFiles(testEnv, "~/outside")]).toEqual([
			expect.stringContaining("resolves outside the project"),
			[],
		]);
	});
});
