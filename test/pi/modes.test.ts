import { createSelection, createToolCall, describe, expect, test, WORK, waitUntil } from "../support/test.ts";

const PLAN = { modelAndLevel: "a:high", mode: "plan" };
const BUILD = { modelAndLevel: "b:low", mode: "build" };
/** A print run that was never in Plan gets no reminder. */
const PLAIN_PRINT = { modelAndLevel: "b:low", mode: undefined };
const writePreset = (testEnv, overrides = {}) =>
	testEnv.writeFile("agent/plan-build-mode.json", { active: "work", presets: { work: WORK }, ...overrides });

describe("each way into a mode puts its model, level and reminder in the request", () => {
	test("start-up and flags", async ({ testEnv }) => {
		writePreset(testEnv);
		expect(await (await testEnv.startRpc()).sendPrompt()).toMatchObject(PLAN);
		expect(await (await testEnv.startRpc(["--build"])).sendPrompt()).toMatchObject(BUILD);
		expect((await testEnv.runPrint()).request).toMatchObject(PLAIN_PRINT);
		expect((await testEnv.runPrint(["--plan"])).request).toMatchObject(PLAN);
		writePreset(testEnv, { defaultMode: "build" });
		expect(await (await testEnv.startRpc()).sendPrompt()).toMatchObject(BUILD);
	});

	test("commands, the agent's tool and an approval", async ({ testEnv }) => {
		writePreset(testEnv);
		const pi = await testEnv.startRpc();
		await pi.sendPrompt();
		await pi.runCommand("/build");
		expect([await pi.sendPrompt(), pi.footer]).toMatchObject([BUILD, "⏵⏵ build preset:work"]);
		expect(await pi.sendPrompt("think first", createToolCall("enter_plan_mode"))).toMatchObject(PLAN);
		expect(pi.footer).toBe("⏸ plan preset:work");
		await pi.runCommand("/build");
		await pi.runCommand("/plan");
		await pi.reload();
		expect(await pi.sendPrompt()).toMatchObject({ ...PLAN, reminders: ["plan", "build", "plan"] });
		pi.answers.push("Build here");
		expect(await pi.sendPrompt("go", createToolCall("submit_plan", { title: "Do it", plan: "x" }))).toMatchObject(
			BUILD,
		);
	});

	test("resume, fork and /tree follow the branch", async ({ testEnv }) => {
		writePreset(testEnv);
		const pi = await testEnv.startRpc();
		await pi.sendPrompt("in plan");
		await pi.sendPrompt("still in plan");
		await pi.runCommand("/build");
		await pi.sendPrompt("in build");
		await pi.sendPrompt("still in build");
		expect(await testEnv.runPrint(["-c"])).toMatchObject({ request: BUILD, stderr: "" });
		const { messages } = await pi.sendRequest("get_fork_messages");
		await pi.runCommand(`/test-tree ${messages[1].entryId}`);
		expect(await pi.sendPrompt()).toMatchObject({ ...PLAN, reminders: ["plan"] });
		await pi.runCommand(`/test-tree ${messages[3].entryId}`);
		expect(await pi.sendPrompt()).toMatchObject(BUILD);
		await pi.sendRequest("fork", { entryId: messages[1].entryId });
		expect([await pi.sendPrompt(), pi.footer]).toMatchObject([PLAN, "⏸ plan preset:work"]);
	});
});

describe("what the user has just typed wins", () => {
	const writeCall = createToolCall("write", { path: "x", content: "" });

	test("--plan and --build beat the mode that a continued session recorded", async ({ testEnv }) => {
		writePreset(testEnv);
		await testEnv.runPrint();
		testEnv.server.script.push(writeCall);
		expect((await testEnv.runPi(["-c", "-p", "--plan", "review only"])).request).toMatchObject(PLAN);
		expect(testEnv.hasFile("x")).toBe(false);
		testEnv.server.script.push(writeCall);
		expect((await testEnv.runPi(["-c", "-p", "--build", "now do it"])).request).toMatchObject(BUILD);
		expect(testEnv.hasFile("x")).toBe(true);
	});

	test("a plain print run sends exactly what Pi alone would", async ({ testEnv }) => {
		const actualBody = (await testEnv.runPrint()).request.body;
		testEnv.extensions = [];
		const { messages, tools } = (await testEnv.runPrint()).request.body;
		expect([actualBody.messages, actualBody.tools]).toEqual([messages, tools]);
	});

	test("with no UI the agent cannot enter Plan, even in a session that once had a UI", async ({ testEnv }) => {
		await (await testEnv.startRpc(["--build"])).sendPrompt();
		for (const args of [[], ["-c"]]) {
			testEnv.server.script.push(
				createToolCall("enter_plan_mode"),
				createToolCall("write", { path: `x${args}`, content: "" }),
			);
			const { request } = await testEnv.runPrint(args);
			expect(request.body.tools.map((tool) => tool.function.name)).not.toContain("enter_plan_mode");
			expect(testEnv.hasFile(`x${args}`)).toBe(true);
		}
	});
});

test("after /build during a run, the work in hand keeps its model and a follow-up gets Build's", async ({
	testEnv,
}) => {
	writePreset(testEnv);
	const pi = await testEnv.startRpc();
	await pi.sendPrompt("look around", async () => {
		await pi.runCommand("/build");
		await pi.sendRequest("prompt", { message: "then build it", streamingBehavior: "followUp" });
		return createToolCall("bash", { command: "ls" });
	});
	expect(testEnv.server.requests.map(({ modelAndLevel }) => modelAndLevel)).toEqual(["a:high", "a:high", "b:low"]);
});

test("across switches, each request is an unchanged prefix of the next", async ({ testEnv }) => {
	// One model for both modes: Pi itself names the model in its system prompt, and a cache belongs to one model.
	writePreset(testEnv, {
		presets: { work: { plan: createSelection("a", "high"), build: createSelection("a", "low") } },
	});
	const pi = await testEnv.startRpc();
	await pi.sendPrompt();
	await pi.runCommand("/build");
	await pi.sendPrompt("think first", createToolCall("enter_plan_mode"));
	await pi.reload();
	pi.answers.push("Build here");
	await pi.sendPrompt("go", createToolCall("submit_plan", { title: "Do it", plan: "x" }));
	await pi.runCommand("/plan");
	await pi.sendPrompt();
	expect(testEnv.server.requests.map(({ mode }) => mode)).toEqual(["plan", "build", "plan", "plan", "build", "plan"]);
	const bodies = testEnv.server.requests.map(({ body }) => body);
	for (const [index, body] of bodies.slice(1).entries()) {
		expect(body.messages.slice(0, bodies[index].messages.length)).toEqual(bodies[index].messages);
		expect(body.tools).toEqual(bodies[0].tools);
	}
});

describe("a prompt after --plan or --build", () => {
	const getPrompts = ({ texts }) => texts.slice(1).filter((text) => !text.startsWith("<mode"));

	test("is sent, in that mode", async ({ testEnv }) => {
		const { status, stdout, request } = await testEnv.runPi(["-p", "--plan", "fix the bug"]);
		expect([status, stdout, request.mode, getPrompts(request)]).toEqual([
			0,
			"answer from base\n",
			"plan",
			["fix the bug"],
		]);
		expect(getPrompts((await testEnv.runPi(["--mode", "json", "--build", "go"])).request)).toEqual(["go"]);
		expect(testEnv.server.requests).toHaveLength(2);
	});

	test("joins piped text, a file and further words", async ({ testEnv }) => {
		expect(getPrompts((await testEnv.runPi(["-p", "--plan", "review"], { input: "a diff\n" })).request)).toEqual([
			"a diff\nreview",
		]);
		expect(getPrompts((await testEnv.runPi(["-p", "--plan", "fix", "it"])).request)).toEqual(["fix it"]);
		testEnv.writeFile("notes.md", "my notes");
		expect(getPrompts((await testEnv.runPi(["-p", "--plan", "read", "@notes.md"])).request)).toEqual([
			expect.stringMatching(/my notes[\s\S]*read$/),
		]);
	});

	test("fails the run when Pi cannot send it", async ({ testEnv }) => {
		expect(await testEnv.runPi(["-p", "--model", "locked/x", "--plan", "go"])).toMatchObject({
			status: 1,
			stderr: expect.stringContaining("No API key"),
		});
	});
});

describe("the reminder", () => {
	test("comes from prompts or a variable; a missing file is a warning, and the prompt still runs", async ({
		testEnv,
	}) => {
		testEnv.writeFile("agent/mine.md", "\ufeffMy own words.\r\n");
		testEnv.writeFile("agent/pi-plan-build.json", { prompts: { plan: "mine.md" } });
		const pi = await testEnv.startRpc();
		expect((await pi.sendPrompt()).texts.at(-1)).toBe("My own words.");
		expect(testEnv.server.lastRequest.texts.at(-2)).toContain("scratch directory");
		testEnv.writeFile("agent/mine.md", "Newer words.");
		await pi.reload();
		expect((await pi.sendPrompt()).texts.at(-1)).toBe("Newer words.");
		expect(await testEnv.runPrint(["--plan"], { env: { PI_PLAN_MODE_PROMPT: "~/gone.md" } })).toMatchObject({
			stdout: "answer from base\n",
			stderr: "PI_PLAN_MODE_PROMPT: ~/gone.md does not exist. The bundled reminder is used.\n",
			request: { mode: "plan" },
		});
	});

	test("matches the footer and the guard after Plan, Build, Plan and a compaction", async ({ testEnv }) => {
		testEnv.updatePiSettings({ compaction: { keepRecentTokens: 1 } });
		const pi = await testEnv.startRpc();
		for (const command of ["/plan", "/build", "/plan", "/plan"]) {
			await pi.runCommand(command);
			await pi.sendPrompt();
		}
		await pi.sendRequest("compact");
		const { reminders, texts } = await pi.sendPrompt("write", createToolCall("write", { path: "x", content: "" }));
		expect([reminders, pi.footer, texts.at(-1), testEnv.hasFile("x")]).toEqual([
			["plan"],
			"⏸ plan",
			expect.stringContaining("Blocked in Plan mode"),
			false,
		]);
	});

	test("comes back when a compaction in the middle of a run swallows it", async ({ testEnv }) => {
		testEnv.updatePiSettings({ compaction: { keepRecentTokens: 1 } });
		const pi = await testEnv.startRpc();
		await pi.sendPrompt();
		const fillContext = () => {
			testEnv.server.promptTokens = 127_000;
			return createToolCall("bash", { command: "ls" });
		};
		testEnv.server.fallback = () => {
			testEnv.server.promptTokens = 10;
			return "text";
		};
		const last = await pi.sendPrompt("look", fillContext);
		expect([
			pi.events.some(({ type }) => type === "compaction_end"),
			last.reminders,
			last.body.tools !== undefined,
		]).toEqual([true, ["plan"], true]);
	});
});

test("a switch during a run changes the guard and the reminder at once, and the model when it has settled", async ({
	testEnv,
}) => {
	writePreset(testEnv, { defaultMode: "build" });
	const pi = await testEnv.startRpc();
	const switchThenWrite = async () => {
		await pi.runCommand("/plan");
		return createToolCall("write", { path: "x", content: "" });
	};
	expect(await pi.sendPrompt("go", switchThenWrite)).toMatchObject({ modelAndLevel: "b:low", mode: "plan" });
	expect([testEnv.hasFile("x"), testEnv.server.requests.length]).toEqual([false, 2]);
	expect(await pi.sendPrompt()).toMatchObject(PLAN);
});

test("a switch during a compaction reaches the next request", async ({ testEnv }) => {
	writePreset(testEnv);
	testEnv.updatePiSettings({ compaction: { keepRecentTokens: 1 } });
	const pi = await testEnv.startRpc();
	await pi.sendPrompt();
	await pi.sendPrompt();
	testEnv.server.script.push(async () => `summary ${await pi.runCommand("/build")}`);
	await pi.sendRequest("compact");
	expect(await pi.sendPrompt()).toMatchObject(BUILD);
});

test("a pick holds for its mode where a preset decides, and a mode without a selection runs Pi's default", async ({
	testEnv,
}) => {
	writePreset(testEnv, { presets: { work: { plan: createSelection("a", "high") } } });
	const pi = await testEnv.startRpc();
	await pi.runCommand("/build");
	expect(await pi.getNextSelection()).toBe("base:medium");
	await pi.pickModel("c", "minimal");
	await pi.runCommand("/plan");
	expect(await pi.getNextSelection()).toBe("a:high");
	await pi.runCommand("/build");
	expect(await pi.getNextSelection()).toBe("c:minimal");
});

test("a switch that the agent began stops when the new mode's model is missing; the user's goes ahead", async ({
	testEnv,
}) => {
	writePreset(testEnv, { defaultMode: "build", presets: { work: { ...WORK, plan: createSelection("gone") } } });
	const pi = await testEnv.startRpc();
	await pi.sendPrompt("go", createToolCall("enter_plan_mode"));
	expect([testEnv.server.requests.length, pi.footer]).toEqual([1, "⏵⏵ build preset:work"]);
	expect(pi.notices.at(-1).text).toMatch(/^p\/gone, from preset "work".* does not exist\..* Staying in Build\.$/);
	expect(await pi.runCommand("/plan")).toContain("Staying on p/b.");
	expect(pi.footer).toBe("⏸ plan held:p/gone");
	pi.answers.push("Go on with p/b");
	expect([await pi.sendPrompt(), pi.footer]).toMatchObject([{ model: "b", mode: "plan" }, "⏸ plan"]);
});

test("modes: false leaves only the pins", async ({ testEnv }) => {
	testEnv.updateRegistryEntry({ ...createSelection("a"), modes: false });
	const pi = await testEnv.startRpc();
	expect(await pi.runCommand("/plan")).toContain(
		'Modes are off: "modes" is false in ~/.pi/agent/per-folder-models.json:5.',
	);
	const { model, reminders, body } = await pi.sendPrompt("go", createToolCall("write", { path: "x", content: "" }));
	expect([model, reminders, pi.footer, testEnv.hasFile("x")]).toEqual(["a", [], "folder:a", true]);
	expect(JSON.stringify(body)).not.toMatch(/submit_plan|enter_plan_mode/);
});

describe("per-mode memory", () => {
	const FILE = "agent/pi-plan-build.json";

	test("remembers each mode's pick with modelId, for the next session too", async ({ testEnv }) => {
		testEnv.writeFile(FILE, { modeSelections: { enabled: true } });
		const pi = await testEnv.startRpc();
		await pi.pickModel("a", "high");
		await pi.runCommand("/build");
		await pi.pickModel("b", "low");
		await pi.runCommand("/plan");
		expect(await pi.sendPrompt()).toMatchObject(PLAN);
		await pi.stop();
		const createSavedSelection = (modelId, thinkingLevel) => ({ provider: "p", modelId, thinkingLevel });
		expect(testEnv.readJson(FILE)).toEqual({
			modeSelections: {
				enabled: true,
				plan: createSavedSelection("a", "high"),
				build: createSavedSelection("b", "low"),
			},
		});
		expect((await testEnv.runPrint()).request).toMatchObject(PLAIN_PRINT);
	});

	test("a pick in a pinned folder changes no other folder", async ({ testEnv }) => {
		testEnv.writeFile(FILE, { modeSelections: { enabled: true } });
		testEnv.updateRegistryEntry(createSelection("a"));
		const pi = await testEnv.startRpc();
		await pi.pickModel("c");
		await pi.stop();
		expect(testEnv.readJson(FILE)).toEqual({ modeSelections: { enabled: true } });
	});

	test("saves in the scope that enabled it, and never what a flag chose", async ({ testEnv }) => {
		testEnv.updateRegistryEntry({ modeSelections: { enabled: true } });
		const pi = await testEnv.startRpc(["--model", "p/b"]);
		await pi.pickModel(undefined, "high");
		await waitUntil(() => testEnv.readFile(testEnv.registry).includes("high"));
		expect([testEnv.readRegistry()[testEnv.project].modeSelections.plan, testEnv.hasFile(FILE)]).toEqual([
			{ thinkingLevel: "high" },
			false,
		]);
	});
});
