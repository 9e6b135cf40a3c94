import { rmSync } from "node:fs";
import {
	createErrorReply,
	createSelection,
	createToolCall,
	describe,
	expect,
	getFixturePath,
} from "../support/test.ts";
import { createLocalSelection, test } from "../support/two-providers.ts";

const GLOBAL = "agent/plan-build-mode.json";
const CANCEL = "Cancel, and send nothing";
const breakRegistry = (testEnv) =>
	testEnv.writeFile(testEnv.registry, testEnv.readFile(testEnv.registry).replace('",', '"'));
const addKey = (testEnv) => testEnv.writeFile("agent/auth.json", { locked: { type: "api_key", key: "k" } });

/** Each sets up one cause, and returns the arguments and a part of the message. */
const CAUSES = {
	"a typo in the pin": (testEnv) => [
		testEnv.updateRegistryEntry(createLocalSelection("mm")),
		"local/mm, from the folder pin in ~/.pi/agent/per-folder-models.json:4, does not exist. Did you mean local/m",
	],
	"a pin with no credentials": (testEnv) => [
		testEnv.updateRegistryEntry({ provider: "locked", model: "x" }),
		"has no credentials. Use /login locked.",
	],
	"a missing comma in another directory's entry": (testEnv) => {
		testEnv.writeFile(testEnv.registry, {
			"/elsewhere": createSelection("a"),
			[testEnv.project]: createLocalSelection("m"),
		});
		return [breakRegistry(testEnv), "per-folder-models.json:4:"];
	},
	"a deleted preset": (testEnv) => [testEnv.writeFile(GLOBAL, { active: "gone" }), "plan-build-mode.json:2"],
	"a missing import": (testEnv) => [testEnv.writeFile(GLOBAL, { $import: "gone.json" }), "gone.json"],
	"half a pair": (testEnv) => [testEnv.updateRegistryEntry({ provider: "local" }), "per-folder-models.json:3"],
	"a misspelled key": (testEnv) => [testEnv.updateRegistryEntry({ modle: "local/m" }), "modle"],
	"a model that is no text": (testEnv) => [
		testEnv.updateRegistryEntry(createLocalSelection(4)),
		"per-folder-models.json:4",
	],
	"a directory at a file's path": (testEnv) => [testEnv.mkdir(GLOBAL), "plan-build-mode.json"],
	"a trusted project's broken file": (testEnv) => [
		[testEnv.trustProject(), testEnv.writeFile(".pi/set-model.json", "{,")],
		".pi/set-model.json:1",
	],
	"a preset whose model is half a pair": (testEnv) => [
		testEnv.writeFile(GLOBAL, { active: "w", presets: { w: { build: { model: "m" } } } }),
		"presets.w.build",
	],
};

describe("with no UI, a choice that cannot be honoured sends nothing and exits 1", () => {
	test.for(Object.keys(CAUSES))("%s", async (cause, { testEnv }) => {
		const [, message] = CAUSES[cause](testEnv);
		const { status, stdout, stderr } = await testEnv.runPrint();
		expect([status, stdout, testEnv.server.requestedModels]).toEqual([1, "", []]);
		expect(stderr.slice(stderr.indexOf("Nothing was sent."))).toContain(message);
	});

	test("in JSON mode, after --plan, and in a continued session, whose last answer is not printed again", async ({
		testEnv,
	}) => {
		await testEnv.runPrint();
		testEnv.updateRegistryEntry(createLocalSelection("mm"));
		testEnv.writeFile(GLOBAL, "{,");
		for (const args of [
			["--mode", "json", "hello"],
			["-p", "--plan", "hello"],
			["-c", "-p", "hello"],
			["-p", "one", "two"],
		]) {
			const { status, stdout, stderr } = await testEnv.runPi(args);
			expect([args, status, stdout.includes("answer from"), stderr]).toEqual([
				args,
				1,
				false,
				expect.stringContaining("Nothing was sent."),
			]);
		}
		expect(testEnv.server.requests).toHaveLength(1);
	});

	test("--preset and PI_PRESET that name no preset", async ({ testEnv }) => {
		testEnv.writeFile(GLOBAL, { presets: { work: createLocalSelection("m") } });
		expect(await testEnv.runPrint(["--preset", "wrok"])).toMatchObject({
			status: 1,
			stderr: 'Nothing was sent. --preset "wrok": No such preset. Did you mean "work"?\n',
		});
		expect((await testEnv.runPrint([], { env: { PI_PRESET: "wrok" } })).status).toBe(1);
		expect(testEnv.server.requestedModels).toEqual([]);
		expect(await testEnv.runPrint(["--preset", "wrok", "--model", "local/n"])).toMatchObject({
			status: 0,
			stderr: '--preset "wrok": No such preset. Did you mean "work"?\n',
		});
	});

	test("--model lifts the hold", async ({ testEnv }) => {
		testEnv.updateRegistryEntry(createLocalSelection("mm"));
		testEnv.writeFile(GLOBAL, "{,");
		expect([(await testEnv.runPrint(["--model", "local/n"])).status, testEnv.server.requestedModels]).toEqual([
			0,
			["local/n"],
		]);
	});
});

test("other mistakes hold nothing, and nor does a project that was never trusted", async ({ testEnv }) => {
	testEnv.updateRegistryEntry(
		createLocalSelection("m", { shortcuts: { toggleMode: "hyper+x" }, showPlanTitle: 3, colour: "red" }),
	);
	testEnv.writeFile("agent/plan-mode.json", { bashAllowlist: ["ls"], model: 5 });
	testEnv.writeFile(GLOBAL, { provider: "p", presets: { unused: { plan: { model: "a" } } } });
	testEnv.writeFile(".pi/set-model.json", "{,");
	expect([(await testEnv.runPrint()).status, testEnv.server.requestedModels]).toEqual([0, ["local/m"]]);
});

describe("with a UI, one question", () => {
	test("names the model, its location and the reason; a cancel returns the prompt and sends nothing", async ({
		testEnv,
	}) => {
		testEnv.writeFile(testEnv.registry, {
			"*": createLocalSelection("n"),
			[testEnv.project]: createLocalSelection("mm"),
		});
		const pi = await testEnv.startRpc();
		expect(pi.footer).toBe("⏸ plan held:local/mm");
		await pi.runCommand("my secret", CANCEL);
		expect(pi.dialogs).toMatchObject([
			{
				title: expect.stringContaining(
					"local/mm, from the folder pin in ~/.pi/agent/per-folder-models.json:8, does not exist.",
				),
				options: [
					CANCEL,
					"Go on with p/base for this session",
					"Use local/n, from the fallback in ~/.pi/agent/per-folder-models.json:4",
					"Pick another model",
				],
				timeout: 120_000,
			},
		]);
		expect([pi.composer, testEnv.server.requestedModels]).toEqual(["my secret", []]);
	});

	test.for([
		[["Go on with"], "p/base"],
		[["Use local/n"], "local/n"],
		[["Pick another", "p/c"], "p/c"],
	])("the answer %j holds for the session, also through a reload", async ([answers, model], { testEnv }) => {
		testEnv.writeFile(testEnv.registry, {
			"*": createLocalSelection("n"),
			[testEnv.project]: createLocalSelection("mm"),
		});
		const pi = await testEnv.startRpc();
		pi.answers.push(...answers);
		await pi.sendPrompt();
		await pi.runCommand("/build");
		await pi.reload();
		await pi.sendPrompt();
		expect([testEnv.server.requestedModels, pi.dialogs.length, pi.footer]).toEqual([
			[model, model],
			answers.length,
			"⏵⏵ build",
		]);
		await pi.sendRequest("new_session");
		expect(pi.footer).toContain("held:local/mm");
	});

	test("is asked again for another cause, and an answer ends with its cause", async ({ testEnv }) => {
		testEnv.updateRegistryEntry(createLocalSelection("mm"));
		const pi = await testEnv.startRpc();
		pi.answers.push("Go on with");
		await pi.sendPrompt();
		testEnv.updateRegistryEntry(createLocalSelection("nn"));
		await pi.reload();
		await pi.runCommand("hello");
		testEnv.updateRegistryEntry(createLocalSelection("n"));
		await pi.sendPrompt();
		expect([testEnv.server.requestedModels, pi.dialogs.length]).toEqual([["p/base", "local/n"], 2]);
	});

	test.for(["c", "base"])("a pick of p/%s by hand lifts the hold", async (model, { testEnv }) => {
		testEnv.updateRegistryEntry(createLocalSelection("mm"));
		const pi = await testEnv.startRpc();
		await pi.pickModel(model);
		expect([(await pi.sendPrompt()).to, pi.dialogs, pi.footer]).toEqual([`p/${model}`, [], "⏸ plan"]);
	});

	test("never offers a project's model as the user's own", async ({ testEnv }) => {
		testEnv.writeFile(".pi/set-model.json", createSelection("a"));
		testEnv.updateRegistryEntry(createLocalSelection("mm", { trustProject: true, overrideProject: true }));
		const pi = await testEnv.startRpc();
		await pi.runCommand("hello");
		expect(pi.dialogs[0].options.join()).not.toContain("p/a");
	});

	test("that a new session overtakes sends nothing", async ({ testEnv }) => {
		testEnv.updateRegistryEntry(createLocalSelection("mm"));
		const pi = await testEnv.startRpc();
		const replaced = Promise.withResolvers();
		const answerLate = () =>
			pi
				.sendRequest("new_session")
				.then(replaced.resolve)
				.then(() => "Go on with");
		await Promise.all([pi.runCommand("hello", answerLate), replaced.promise]);
		await pi.sendRequest("get_state");
		expect([testEnv.server.requestedModels, pi.footer]).toEqual([[], "⏸ plan held:local/mm"]);
	});
});

describe("a hold stops every path", () => {
	async function startSession(testEnv) {
		testEnv.updatePiSettings({ compaction: { keepRecentTokens: 1 }, retry: { baseDelayMs: 1 } });
		testEnv.extensions.push(getFixturePath("senders"));
		testEnv.updateRegistryEntry(createLocalSelection("m"));
		const pi = await testEnv.startRpc();
		await pi.sendPrompt("one");
		await pi.sendPrompt("two");
		return pi;
	}

	test("a prompt, another extension's run, a compaction and a summary; the model stays", async ({ testEnv }) => {
		const pi = await startSession(testEnv);
		breakRegistry(testEnv);
		await pi.reload();
		expect([(await pi.sendRequest("get_state")).model.id, pi.footer]).toEqual(["m", "⏸ plan held"]);
		await pi.runCommand("three");
		await Promise.all([pi.waitUntilSettled(), pi.runCommand("/trigger")]);
		await expect(pi.sendRequest("compact")).rejects.toThrow("cancelled");
		const { messages } = await pi.sendRequest("get_fork_messages");
		await pi.runCommand(`/test-summarize ${messages[0].entryId}`);
		expect(await pi.runCommand("/direct local/m")).toContain("direct: Nothing was sent.");
		expect(testEnv.server.requestedModels).toEqual(["local/m", "local/m"]);
	});

	test.for([
		["a tool's next turn", () => createToolCall("bash", { command: "ls" })],
		["a retry", () => createErrorReply(503, "overloaded")],
		["a steering message", () => "done", "steer"],
		["a follow-up", () => "done", "followUp"],
	])("%s, when the cause arises during the run", async ([, reply, streamingBehavior], { testEnv }) => {
		const pi = await startSession(testEnv);
		await pi.sendPrompt("three", async () => {
			if (streamingBehavior) await pi.sendRequest("prompt", { message: "queued", streamingBehavior });
			// A save also applies manual edits.
			testEnv.updateRegistryEntry(createLocalSelection("mm"));
			await pi.runCommand("/fmodel default p/a");
			return reply();
		});
		expect([testEnv.server.requestedModels, pi.dialogs.length]).toEqual([["local/m", "local/m", "local/m"], 1]);
	});
});

describe("the choice is tried again before each prompt", () => {
	test.for([
		["a login", { provider: "locked", model: "x" }, addKey],
		["a model added to models.json", createLocalSelection("new"), (testEnv) => testEnv.addProvider("local", ["new"])],
	])("after %s, with or without a reload", async ([, pin, fix], { testEnv }) => {
		testEnv.updateRegistryEntry(pin);
		const [reloaded, untouched] = await Promise.all([testEnv.startRpc(), testEnv.startRpc()]);
		fix(testEnv);
		expect(await reloaded.reload()).toContain(`Using ${pin.provider}/${pin.model}:medium, from the folder pin`);
		for (const pi of [reloaded, untouched]) {
			expect([(await pi.sendPrompt()).model, pi.dialogs, pi.footer]).toEqual([
				pin.model,
				[],
				`⏸ plan folder:${pin.model}`,
			]);
		}
	});

	test("after the file is fixed", async ({ testEnv }) => {
		testEnv.writeFile(GLOBAL, "{,");
		testEnv.updateRegistryEntry(createLocalSelection("m"));
		const pi = await testEnv.startRpc();
		rmSync(testEnv.resolvePath(GLOBAL));
		expect([(await pi.sendPrompt()).to, pi.dialogs]).toEqual(["local/m", []]);
	});

	test("when a later extension registers the provider, as it starts or at any time", async ({ testEnv }) => {
		testEnv.writeFile("agent/late.json", testEnv.server.createProviderConfig(["z"], "late"));
		testEnv.extensions.push(getFixturePath("late-provider"));
		testEnv.updateRegistryEntry({ provider: "late", model: "z" });
		const { status, stderr } = await testEnv.runPrint([], { env: { TEST_LATE_PROVIDER: "late" } });
		expect([status, stderr]).toEqual([0, expect.not.stringContaining("does not exist")]);
		const pi = await testEnv.startRpc();
		await pi.runCommand("/register late");
		await pi.sendPrompt();
		expect(testEnv.server.requestedModels).toEqual(["late/z", "late/z"]);
	});
});

describe("a resumed session whose model is gone", () => {
	test("runs the pin, with a notice", async ({ testEnv }) => {
		testEnv.updateRegistryEntry(createLocalSelection("m"));
		await testEnv.runPrint();
		testEnv.addProvider("local", ["renamed"]);
		testEnv.updateRegistryEntry(createLocalSelection("renamed"));
		const { stderr } = await testEnv.runPrint(["-c"]);
		expect(testEnv.server.requestedModels).toEqual(["local/m", "local/renamed"]);
		expect(stderr).toContain("This session ran on local/m, which no longer exists.");
	});

	test("is held where no file chooses another, however often it is opened", async ({ testEnv }) => {
		await testEnv.runPrint(["--model", "local/m"]);
		testEnv.addProvider("local", ["renamed"]);
		for (const _ of [1, 2]) expect((await testEnv.runPrint(["-c"])).status).toBe(1);
		testEnv.addProvider("local", ["m"]);
		await testEnv.runPrint(["-c"]);
		expect(testEnv.server.requestedModels).toEqual(["local/m", "local/m"]);
	});
});

test("a session that was once held does not keep the model that stood in", async ({ testEnv }) => {
	testEnv.updateRegistryEntry(createLocalSelection("new"));
	const pi = await testEnv.startRpc();
	pi.answers.push("Go on with");
	await pi.sendPrompt();
	await pi.stop();
	testEnv.addProvider("local", ["new"]);
	await testEnv.runPrint(["-c"]);
	expect(testEnv.server.requestedModels).toEqual(["p/base", "local/new"]);
});

test("--models keeps a pin from leaving its scope", async ({ testEnv }) => {
	testEnv.writeFile(testEnv.registry, { "*": createSelection("a") });
	await testEnv.runPrint(["--models", "local/*"]);
	testEnv.updateRegistryEntry(createLocalSelection("n"));
	await testEnv.runPrint(["--models", "local/*"]);
	expect(testEnv.server.requestedModels).toEqual(["local/m", "local/n"]);
});

test("a trusted project's own default in Pi outranks all that is global, but not the folder's pin", async ({
	testEnv,
}) => {
	testEnv.writeFile(".pi/settings.json", { defaultProvider: "local", defaultModel: "m" });
	testEnv.writeFile(testEnv.registry, { "*": createSelection("a") });
	testEnv.writeFile(GLOBAL, { active: "w", presets: { w: createSelection("b") } });
	await testEnv.runPrint(["--approve"]);
	await testEnv.runPrint();
	testEnv.updateRegistryEntry(createSelection("c"));
	await testEnv.runPrint(["--approve"]);
	expect(testEnv.server.requestedModels).toEqual(["local/m", "p/b", "p/c"]);
});

test("another extension's model is no answer of the user's", async ({ testEnv }) => {
	testEnv.extensions.push(getFixturePath("senders"));
	testEnv.updateRegistryEntry(createLocalSelection("m"));
	const env = { TEST_SET_MODEL: "p/a" };
	await testEnv.runPrint([], { env });
	testEnv.updateRegistryEntry(createLocalSelection("mm"));
	expect((await testEnv.runPrint(["-c", "--preset", "gone"], { env })).status).toBe(1);
	expect(testEnv.server.requestedModels).toEqual(["p/a"]);
});
