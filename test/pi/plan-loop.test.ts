import { rmSync } from "node:fs";
import { GOALS, measureAddedBytes } from "../../scripts/bench/request-bytes.ts";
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
	writePreset,
} from "../support/plans.ts";
import { createSelection, createToolCall, describe, expect, test, WORK, waitUntil } from "../support/test.ts";

const listToolNames = ({ body }) =>
	body.tools
		.map((tool) => tool.function.name)
		.filter((name) => name.includes("_"))
		.sort();

test("the whole loop: a task, a question, feedback, a revision, an approval and each step", async ({ testEnv }) => {
	writePreset(testEnv);
	const pi = await testEnv.startRpc(["--build"]);
	pi.answers.push("Three", createTypedAnswer("log nothing"), "Build here");
	const widgets = [];
	const recordWidget = (reply) => () => widgets.push(getWidgetText(pi)) && reply;
	await pi.sendPrompt(
		"/plan make uploads\n  robust",
		createToolCall("ask_question", { questions: [{ question: "How many tries?", options: ["Three", "Five"] }] }),
		createSubmitCall(),
		createSubmitCall("Uploads fail.\n\n1. Retry.\n2. Test.", "Retry quietly"),
		recordWidget(createStepCall(1)),
		recordWidget(createStepCall(2)),
		recordWidget("All done."),
	);
	const { requests } = testEnv.server;
	expect(requests.map(({ mode, modelAndLevel }) => `${mode} ${modelAndLevel}`)).toEqual([
		...Array(3).fill("plan a:high"),
		...Array(3).fill("build b:low"),
	]);
	expect([requests[0].texts[1], requests[2].texts.at(-1)]).toEqual([
		"make uploads\n  robust",
		expect.stringContaining("Their feedback: log nothing"),
	]);
	expect(pi.dialogs[2].title).toBe("Build this plan? Retry quietly\n2 steps. Builds on p/b, thinking low.");
	expect(pi.notices.at(-1).text).toBe(
		"Retry quietly\n\nWhat changed:\n- 2. Log it.\n\nSaved in ~/.pi/agent/plans/retry-quietly.md.",
	);
	expect(widgets).toEqual(["0/2 done · next: 1. Retry.", "1/2 done · next: 2. Test.", undefined]);
	expect(listPlanFiles(testEnv)).toEqual(["retry-quietly.md"]);
	expect(
		testEnv
			.readFile("agent/plans/retry-quietly.md")
			.replace(/\d{4}-.*Z/g, "DATE")
			.replace(/id: .*\nchecksum: .*\n/, ""),
	).toBe(
		`---\ntitle: Retry quietly\nproject: ~/project\nstatus: done\ncreated: DATE\nupdated: DATE\n---\n\nUploads fail.\n\n1. [x] Retry.\n2. [x] Test.\n`,
	);
	// The model has the plan from its own two calls, and is never sent it again.
	expect(countOccurrences(await pi.sendPrompt(), "Uploads fail.")).toBe(2);
});

describe("a task after /plan or /build", () => {
	test("is anything that does not fit a subcommand's whole form", async ({ testEnv }) => {
		const pi = await testEnv.startRpc(["--build"]);
		for (const task of [
			"show how login works",
			"list all users",
			"open the door",
			"done is better",
			"approve orders",
			"constructor",
		]) {
			const { texts, mode } = await pi.sendPrompt(`/plan ${task}`);
			expect([texts.includes(task), mode]).toEqual([true, "plan"]);
		}
		expect(await pi.sendPrompt("/build show it")).toMatchObject({
			mode: "build",
			texts: expect.arrayContaining(["show it"]),
		});
	});

	test("waits behind the current run, and runs on its own mode's model", async ({ testEnv }) => {
		writePreset(testEnv);
		const pi = await testEnv.startRpc();
		await pi.sendPrompt("look", () => pi.runCommand("/build fix it").then(() => "looked"));
		expect([testEnv.server.requestedModels, testEnv.server.lastRequest.texts.includes("fix it")]).toEqual([
			["p/a", "p/b"],
			true,
		]);
	});

	test("runs to its end in a print run, and goes back to the composer where modes are off", async ({ testEnv }) => {
		expect(await testEnv.runPi(["-p", "/plan think"])).toMatchObject({
			status: 0,
			stdout: "answer from base\n",
			request: { mode: "plan" },
		});
		testEnv.updateRegistryEntry({ modes: false });
		const pi = await testEnv.startRpc();
		expect(await pi.runCommand("/plan think again")).toContain("Modes are off");
		expect([
			pi.events.findLast(({ method }) => method === "set_editor_text").text,
			testEnv.server.requests.length,
		]).toEqual(["think again", 1]);
	});
});

describe("the file is the plan", () => {
	test.for(["Build here", "Build in a fresh"])(
		"%s builds an edit made while the approval is open",
		async (answer, { testEnv }) => {
			const pi = await startWithPlan(testEnv, [() => editPlanFile(testEnv, "Log it.", "Use redis.") && answer]);
			await waitUntil(() => testEnv.server.requests.length === 2);
			expect([
				countOccurrences(testEnv.server.lastRequest, "Use redis."),
				testEnv.server.lastRequest.mode,
				pi.dialogs.length,
			]).toEqual([1, "build", 1]);
			expect([getPlanStatus(testEnv.readFile(FILE)), testEnv.readFile(FILE)]).toEqual([
				"approved",
				expect.stringContaining("Use redis."),
			]);
		},
	);

	test("/build approves what the file holds, and the model gets it once", async ({ testEnv }) => {
		const pi = await startWithPlan(testEnv);
		editPlanFile(testEnv, "Log it.", "Use redis.");
		expect(await pi.runCommand("/build")).toContain('The plan "Add retries" is approved.');
		await pi.sendPrompt("go", createStepCall(1));
		expect([countOccurrences(await pi.sendPrompt(), "2. Use redis."), getWidgetText(pi)]).toEqual([
			2,
			"1/3 done · next: 2. Use redis.",
		]);
		expect(countOccurrences(testEnv.server.lastRequest, "Uploads fail.")).toBe(2);
	});

	test("Edit the plan starts from the file, and never replaces a change made meanwhile", async ({ testEnv }) => {
		const pi = await startWithPlan(testEnv, [
			() => editPlanFile(testEnv, "Log it.", "Use redis.") && "Edit the plan",
			() => editPlanFile(testEnv, "Test.", "Ship.") && "From Pi's editor.",
		]);
		expect([pi.dialogs[1].prefill, getPlanBody(testEnv.readFile(FILE))]).toEqual([
			TEXT.replace("Log it.", "Use redis."),
			"Uploads fail.\n\n1. Retry.\n2. Use redis.\n3. Ship.\n",
		]);
		expect(pi.events.findLast(({ method }) => method === "set_editor_text").text).toBe("From Pi's editor.");
	});

	test.for([
		["gone", (testEnv) => rmSync(testEnv.resolvePath(FILE))],
		["empty", (testEnv) => testEnv.writeFile(FILE, "\n")],
	])("nothing is built from a file that is %s", async ([problem, damage], { testEnv }) => {
		const pi = await startWithPlan(testEnv, [() => [damage(testEnv)] && "Build here"]);
		expect([pi.notices.at(-1).text, pi.footer, testEnv.server.requests.length]).toEqual([
			`Nothing is built. The plan's file, ~/.pi/${FILE}, is ${problem}.`,
			"⏸ plan",
			1,
		]);
	});

	test("a plan that cannot be saved is still shown, and the failure said", async ({ testEnv }) => {
		testEnv.writeFile("agent/plans", "a file in place of the directory");
		testEnv.server.script.push(createSubmitCall());
		const failure = expect.stringMatching(/^The plan was not saved\. .*a component of its path is not a directory/);
		expect(await testEnv.runPrint(["--plan"])).toMatchObject({
			status: 1,
			stdout: `Add retries\n\n${TEXT}\n`,
			stderr: failure,
		});
		const pi = await startWithPlan(testEnv);
		expect([pi.notices.map(({ text }) => text), pi.dialogs]).toEqual([[`Add retries\n\n${TEXT}`, failure], []]);
	});
});

describe("a revision", () => {
	test("that conflicts with the user's edit goes back to the agent, and is saved once it keeps it", async ({
		testEnv,
	}) => {
		const pi = await startWithPlan(testEnv);
		editPlanFile(testEnv, "Log it.", "Use redis.");
		const kept = "Uploads fail.\n\n1. Wait.\n2. Retry.\n3. Use redis.\n4. Test.";
		await pi.sendPrompt("wait first", createSubmitCall(TEXT.replace("Log it.", "Wait.")), createSubmitCall(kept));
		expect(testEnv.server.lastRequest.texts.at(-1)).toMatch(/^The user edited the plan[\s\S]*2\. Use redis\./);
		expect([listPlanFiles(testEnv), getPlanBody(testEnv.readFile(FILE)), pi.dialogs.length]).toEqual([
			["add-retries.md"],
			`${kept}\n`,
			2,
		]);
		expect(pi.notices.at(-1).text).toContain("What changed:\n+ 1. Wait.\n\n");
	});

	test("that conflicts twice gets its own file, and the user's stays as it is", async ({ testEnv }) => {
		const pi = await startWithPlan(testEnv);
		const userContent = testEnv.readFile(editPlanFile(testEnv, "Log it.", "Use redis."));
		const conflictingCall = createSubmitCall(TEXT.replace("Log it.", "Wait."));
		await pi.sendPrompt("again", conflictingCall, conflictingCall);
		expect([testEnv.readFile(FILE), listPlanFiles(testEnv)]).toEqual([
			userContent,
			["add-retries-2.md", "add-retries.md"],
		]);
		expect(pi.noticeText).toContain(`your version stays in ~/.pi/${FILE}.`);
	});

	test("keeps the user's title, keys and line ends, and takes no other plan's name", async ({ testEnv }) => {
		testEnv.writeFile("agent/plans/mine.md", "Another plan.\n");
		const pi = await startWithPlan(testEnv);
		await pi.runCommand("/plan title Mine");
		const file = "agent/plans/mine-2.md";
		testEnv.writeFile(
			file,
			`\ufeff${testEnv.readFile(file).replace("status:", "owner: me\nstatus:").replaceAll("\n", "\r\n")}`,
		);
		await pi.sendPrompt("shorter", createSubmitCall("1. Retry."));
		expect(testEnv.readFile(file)).toMatch(
			/^\ufeff---\r\ntitle: Mine\r\n.*\r\nowner: me\r\n[\s\S]*\r\n---\r\n\r\n1\. Retry\.\r\n$/,
		);
		expect([listPlanFiles(testEnv), testEnv.readFile("agent/plans/mine.md")]).toEqual([
			["mine-2.md", "mine.md"],
			"Another plan.\n",
		]);
	});

	test("never touches a closed plan, or an approved one with another title", async ({ testEnv }) => {
		const pi = await startWithPlan(testEnv, ["Build here"]);
		await pi.sendPrompt("/plan more", createSubmitCall("Second.", "Other"));
		await pi.runCommand("/plan done");
		await pi.sendPrompt("more", createSubmitCall("Third.", "Other"));
		expect(
			listPlanFiles(testEnv).map((name) => [name, getPlanStatus(testEnv.readFile(`agent/plans/${name}`))]),
		).toEqual([
			["add-retries.md", "approved"],
			["other-2.md", "draft"],
			["other.md", "done"],
		]);
	});
});

describe("/plan approve", () => {
	test("opens a dismissed approval again, takes feedback, and builds", async ({ testEnv }) => {
		writePreset(testEnv);
		const pi = await startWithPlan(testEnv);
		pi.answers.push(createTypedAnswer("shorter"));
		expect(await pi.sendPrompt("/plan approve")).toMatchObject({
			mode: "plan",
			texts: expect.arrayContaining(["Revise the plan: shorter"]),
		});
		pi.answers.push("Build here");
		const request = await pi.sendPrompt("/plan approve");
		expect([
			request.modelAndLevel,
			request.mode,
			countOccurrences(request, "Uploads fail."),
			getWidgetText(pi),
		]).toEqual(["b:low", "build", 2, "0/3 done · next: 1. Retry."]);
	});

	test("counts only its latest answer", async ({ testEnv }) => {
		const pi = await startWithPlan(testEnv);
		pi.answers.push(() => pi.runCommand("/plan approve", "Keep planning").then(() => "Build here"));
		await pi.runCommand("/plan approve");
		await waitUntil(() => pi.dialogs.length === 3 && pi.answers.length === 0);
		expect([(await pi.sendPrompt()).mode, getPlanStatus(testEnv.readFile(FILE))]).toEqual(["plan", "draft"]);
	});
});

describe("a fresh session", () => {
	test("takes the queued messages along, and nothing more is asked in the old one", async ({ testEnv }) => {
		writePreset(testEnv);
		const pi = await testEnv.startRpc();
		pi.answers.push(async () => {
			await pi.sendRequest("follow_up", { message: "then update the docs" });
			await pi.sendRequest("steer", { message: "leave the database alone" });
			return "Build in a fresh";
		});
		await Promise.all([pi.waitUntilSettled(2), pi.sendPrompt("a long discussion", createSubmitCall())]);
		await waitUntil(() => testEnv.server.requests.length === 3);
		const [, first, second] = testEnv.server.requests;
		expect(testEnv.server.requestedModels).toEqual(["p/a", "p/b", "p/b"]);
		expect(["a long", "Uploads fail.", "database", "the docs"].map((text) => countOccurrences(first, text))).toEqual([
			0, 1, 1, 0,
		]);
		expect([second.texts.at(-1), getWidgetText(pi)]).toEqual(["then update the docs", "0/3 done · next: 1. Retry."]);
	});

	test("gives way to a later Build here", async ({ testEnv }) => {
		await startWithPlan(
			testEnv,
			["Build in a fresh", "Build here"],
			[createSubmitCall(), createSubmitCall("Another.", "Second")],
		);
		const { mode, texts } = testEnv.server.lastRequest;
		expect([mode, texts[1], testEnv.server.requests.length]).toEqual(["build", "plan it", 2]);
	});

	test("is not started when a later answer says otherwise", async ({ testEnv }) => {
		const pi = await startWithPlan(
			testEnv,
			["Build in a fresh", "Keep planning"],
			[createSubmitCall(), createSubmitCall("Another.", "Second")],
		);
		const request = await pi.sendPrompt();
		expect([request.mode, request.texts[1], testEnv.server.requests.length]).toEqual(["plan", "plan it", 2]);
	});
});

describe("the Build model", () => {
	test.for([
		["a preset", "Build here", "b:low"],
		["a preset", "Build in a fresh", "b:low"],
		["one model for both modes", "Build here", "base:medium"],
	])("under %s, with %s, is the plan's own until its last step", async ([setup, answer, defaultModel], { testEnv }) => {
		if (setup === "a preset") writePreset(testEnv);
		const pi = await startWithPlan(testEnv, [], createSubmitCall("1. Do it."));
		expect(await pi.runCommand("/plan model", "p/c", "minimal")).toBe(
			"Builds on p/c, thinking minimal, for this plan only.",
		);
		pi.answers.push(answer);
		expect((await pi.sendPrompt("/plan approve", createStepCall(1))).modelAndLevel).toBe("c:minimal");
		expect([testEnv.server.requests[1].modelAndLevel, await pi.getNextSelection()]).toEqual([
			"c:minimal",
			defaultModel,
		]);
	});

	test("is said to be too small for the conversation, or out of reach", async ({ testEnv }) => {
		testEnv.addProvider("small", [{ id: "s", contextWindow: 32_000 }]);
		writePreset(testEnv, { ...WORK, build: { provider: "small", model: "s" } });
		testEnv.server.promptTokens = 50_000;
		const pi = await startWithPlan(testEnv);
		expect(pi.dialogs[0].title).toContain(
			"The conversation does not fit small/s: it has 50,005 tokens, and the model takes 32,000.",
		);
		writePreset(testEnv, { ...WORK, build: createSelection("gone") });
		await pi.reload();
		await pi.runCommand("/plan approve", "Build here");
		expect([pi.dialogs[1].title, getPlanStatus(testEnv.readFile(FILE))]).toEqual([
			expect.stringContaining("Build cannot start. p/gone"),
			"draft",
		]);
		await pi.runCommand("/plan model", "p/c", "low");
		pi.answers.push("Build here");
		expect(await pi.sendPrompt("/plan approve")).toMatchObject({ modelAndLevel: "c:low", mode: "build" });
	});
});

describe("an approved plan", () => {
	test("stays in the context, with its progress, through compaction and resume, until it is closed", async ({
		testEnv,
	}) => {
		testEnv.updatePiSettings({ compaction: { keepRecentTokens: 1 } });
		const first = await startWithPlan(testEnv, ["Build here"], createSubmitCall(), createStepCall(1));
		await first.sendRequest("compact");
		expect((await first.sendPrompt()).texts.join()).toContain(`1. [x] Retry.\n2. Log it.\n3. Test.`);
		await first.stop();
		const pi = await testEnv.startRpc(["-c"]);
		expect([
			getWidgetText(pi),
			countOccurrences(await pi.sendPrompt("go on", createStepCall(2)), "Uploads fail."),
		]).toEqual(["1/3 done · next: 2. Log it.", 1]);
		expect(countOccurrences(testEnv.server.lastRequest, testEnv.resolvePath(FILE))).toBe(1);
		await pi.runCommand("/plan done");
		expect([getWidgetText(pi), (await pi.sendPrompt()).texts.at(-1)]).toEqual([
			undefined,
			expect.stringContaining("The user closed the plan."),
		]);
		await pi.sendRequest("compact");
		expect(countOccurrences(await pi.sendPrompt(), "Uploads fail.")).toBe(0);
	});

	test("is in the very next request after a compaction in the middle of its build", async ({ testEnv }) => {
		testEnv.updatePiSettings({ compaction: { keepRecentTokens: 1 } });
		const fillContext = () => {
			testEnv.server.promptTokens = 127_000;
			return createStepCall(1);
		};
		testEnv.server.fallback = () => {
			testEnv.server.promptTokens = 10;
			return "text";
		};
		const pi = await startWithPlan(testEnv, ["Build here"], createSubmitCall(), fillContext);
		const withTools = testEnv.server.requests.filter(({ body }) => body.tools);
		expect([withTools.length, withTools[2].reminders, countOccurrences(withTools[2], "Uploads fail.")]).toEqual([
			3,
			["build"],
			1,
		]);
		const next = await pi.sendPrompt();
		expect([next.reminders, countOccurrences(next, "Uploads fail.")]).toEqual([["build"], 1]);
	});

	test("outlasts a compaction even when its file is gone", async ({ testEnv }) => {
		testEnv.updatePiSettings({ compaction: { keepRecentTokens: 1 } });
		const pi = await startWithPlan(testEnv, ["Build here"]);
		rmSync(testEnv.resolvePath(FILE));
		await pi.sendRequest("compact");
		expect(countOccurrences(await pi.sendPrompt(), "Uploads fail.")).toBe(1);
	});

	test("has no widget without a list, nor in the next session", async ({ testEnv }) => {
		const pi = await startWithPlan(
			testEnv,
			["Build here"],
			createSubmitCall("Just do it.\n\n- a note"),
			createStepCall(1),
		);
		expect([getWidgetText(pi), testEnv.server.lastRequest.texts.at(-1)]).toEqual([
			undefined,
			expect.stringContaining("no list of steps"),
		]);
		pi.answers.push("Build here");
		await pi.sendPrompt("/plan again", createSubmitCall("- [ ] Clear \u001b[2J the `screen`"));
		expect(getWidgetText(pi)).toBe("0/1 done · next: 1. Clear \\u001b[2J the screen");
		await pi.sendRequest("new_session");
		expect(getWidgetText(pi)).toBe(undefined);
	});

	test("is done only when every step is, and refuses a step that it lacks or that is marked in Plan", async ({
		testEnv,
	}) => {
		const pi = await startWithPlan(testEnv);
		expect((await pi.sendPrompt("mark", createStepCall(1))).texts.at(-1)).toContain("You are in Plan mode");
		const { texts } = await pi.sendPrompt("/build go", [
			createStepCall(0),
			createStepCall(4),
			createStepCall(3),
			createStepCall(3),
		]);
		expect(texts.slice(-5, -1)).toEqual([
			"There is no step 0. The plan's steps are 1 to 3.",
			"There is no step 4. The plan's steps are 1 to 3.",
			...Array(2).fill("3. Test.\n1 of 3 are done. Next: 1. Retry."),
		]);
		expect(getPlanStatus(testEnv.readFile(FILE))).toBe("approved");
	});
});

describe("with no UI", () => {
	test.for([[[]], [["go on"]]])(
		"pi -c -p --build %s carries out the plan as its file holds it",
		async ([prompt], { testEnv }) => {
			writePreset(testEnv);
			testEnv.server.script.push(createSubmitCall("1. Retry."), createStepCall(1), "Built.");
			await testEnv.runPrint(["--plan"]);
			editPlanFile(testEnv, "Retry.", "Use redis.");
			expect(await testEnv.runPi(["-c", "-p", "--build", ...prompt])).toMatchObject({ status: 0, stdout: "Built.\n" });
			const [planning, building] = testEnv.server.requests;
			expect([
				building.modelAndLevel,
				building.mode,
				countOccurrences(building, "Use redis."),
				getPlanStatus(testEnv.readFile(FILE)),
			]).toEqual(["b:low", "build", 1, "done"]);
			expect([listToolNames(planning), listToolNames(building)]).toEqual(
				Array(2).fill(["complete_step", "submit_plan"]),
			);
		},
	);

	test("--build fails when the plan's file is gone", async ({ testEnv }) => {
		testEnv.server.script.push(createSubmitCall());
		await testEnv.runPrint(["--plan"]);
		rmSync(testEnv.resolvePath(FILE));
		expect(await testEnv.runPi(["-c", "-p", "--build"])).toMatchObject({
			status: 1,
			stderr: expect.stringContaining("is gone"),
		});
		expect(testEnv.server.requests).toHaveLength(1);
	});
});

test("what is added to a request stays within its goals", async ({ testEnv }) => {
	const added = await measureAddedBytes(testEnv);
	expect(Object.entries(added).filter(([name, bytes]) => bytes > GOALS[name] || bytes < 0)).toEqual([]);
});
