import { ROOT } from "../support/temp-home.ts";
import {
	createErrorReply,
	createSelection,
	createToolCall,
	describe,
	expect,
	getFixturePath,
} from "../support/test.ts";
import { createLocalSelection, test } from "../support/two-providers.ts";

const LIMIT = "is forbidden by allowModels in ~/.pi/agent/per-folder-models.json:3.";
const allowOnlyLocal = (testEnv, more = createLocalSelection("m")) =>
	testEnv.updateRegistryEntry({ allowModels: ["local"], ...more });

describe("a print run reaches no forbidden model, names the limit and exits 1", () => {
	test.for([
		["Pi's default", {}, []],
		["a pin, although a lower layer's model is allowed", createSelection("a"), []],
		["a preset", { presets: { w: createSelection("a") }, ...createLocalSelection("m") }, ["--preset", "w"]],
		["--model", createLocalSelection("m"), ["--model", "p/a"]],
		["--model with an id that no catalogue has", createLocalSelection("m"), ["--model", "p/unlisted"]],
		["--models", createLocalSelection("m"), ["--models", "p/*"]],
		["JSON mode", createSelection("a"), ["--mode", "json"]],
		["another extension's setModel", createLocalSelection("m"), [], { TEST_SET_MODEL: "p/a" }],
	])("%s", async ([, entry, args, env], { testEnv }) => {
		testEnv.extensions.push(getFixturePath("senders"));
		allowOnlyLocal(testEnv, entry);
		if (entry.model) testEnv.writeFile("agent/pi-plan-build.json", createLocalSelection("n"));
		const { status, stderr } = await testEnv.runPrint(args, { env });
		expect([status, testEnv.server.requestedModels, stderr]).toEqual([1, [], expect.stringContaining(LIMIT)]);
	});

	test("a resumed session", async ({ testEnv }) => {
		await testEnv.runPrint();
		allowOnlyLocal(testEnv, {});
		const { status, stdout, stderr } = await testEnv.runPrint(["-c"]);
		expect([status, stdout, testEnv.server.requestedModels, stderr]).toEqual([
			1,
			"",
			["p/base"],
			expect.stringContaining(LIMIT),
		]);
	});

	test("a virtual model's route, which works where it is allowed", async ({ testEnv }) => {
		testEnv.extensions.push(getFixturePath("senders"));
		testEnv.updateRegistryEntry({ allowModels: ["local", "router"] });
		const { status, stderr } = await testEnv.runPrint(["--model", "router/auto"], { env: { TEST_ROUTE: "p/a" } });
		expect([status, stderr]).toEqual([1, expect.stringContaining(`p/a ${LIMIT}`)]);
		await testEnv.runPrint(["--model", "router/auto"], { env: { TEST_ROUTE: "local/m" } });
		expect(testEnv.server.requestedModels).toEqual(["local/m"]);
	});

	test.for([
		['{ "~/project": { "allowModels": "local", "provider": "p", "model": "a" } }'],
		['{ "~/project": { "allowedModels": ["local"] } }'],
		['{ "~/project": { "blockModels": ["p"] "model": "local/m" } }'],
	])("a limit that cannot be read, even with --model: %s", async ([text], { testEnv }) => {
		testEnv.writeFile(testEnv.registry, text);
		const { status, stderr } = await testEnv.runPrint(["--model", "p/a"]);
		expect([status, testEnv.server.requestedModels]).toEqual([1, []]);
		expect(stderr).toContain("A limit on models cannot be read. ~/.pi/agent/per-folder-models.json:1:");
	});
});

test("a limit reaches into the repositories under its folder, and a project can only narrow it", async ({
	testEnv,
}) => {
	testEnv.writeFile(testEnv.registry, { "~": { allowModels: ["LOCAL/*"] }, "~/project": { trustProject: true } });
	testEnv.writeFile(".pi/plan-build-mode.json", { allowModels: ["p", "local/n"] });
	for (const model of ["p/a", "local/m", "local/n"]) await testEnv.runPrint(["--model", model]);
	expect(testEnv.server.requestedModels).toEqual(["local/n"]);
});

test("a forbidden pick gets a notice at once, and then no path reaches it", async ({ testEnv }) => {
	testEnv.updatePiSettings({ compaction: { keepRecentTokens: 1 } });
	testEnv.extensions.push(getFixturePath("senders"));
	allowOnlyLocal(testEnv);
	const pi = await testEnv.startRpc();
	await pi.sendPrompt("one");
	await pi.sendPrompt("two");
	await pi.pickModel("a");
	expect([pi.notices.at(-1).text, pi.footer]).toEqual([expect.stringContaining(LIMIT), "⏸ plan held:p/a"]);
	await pi.runCommand("three");
	expect(pi.dialogs[0].options).toEqual([
		"Cancel, and send nothing",
		"Use local/m, from the folder pin in ~/.pi/agent/per-folder-models.json:7",
		"Pick another model",
	]);
	await Promise.all([pi.waitUntilSettled(), pi.runCommand("/trigger")]);
	await expect(pi.sendRequest("compact")).rejects.toThrow("cancelled");
	await pi.runCommand(`/test-summarize ${(await pi.sendRequest("get_fork_messages")).messages[0].entryId}`);
	pi.answers.push("Pick another", "local/n");
	await pi.sendPrompt();
	expect(pi.dialogs.at(-1).options).toEqual(["local/m", "local/n"]);
	expect(testEnv.server.requestedModels).toEqual(["local/m", "local/m", "local/n"]);
});

test.for([
	["a tool's next turn", () => createToolCall("bash", { command: "ls" })],
	["a retry", () => createErrorReply(503, "overloaded")],
	["a steering message", () => "done", "steer"],
	["a follow-up", () => "done", "followUp"],
])("a forbidden pick during a run is not reached by %s", async ([, reply, streamingBehavior], { testEnv }) => {
	testEnv.updatePiSettings({ retry: { baseDelayMs: 1 } });
	allowOnlyLocal(testEnv);
	const pi = await testEnv.startRpc();
	await pi.sendPrompt("go", async () => {
		if (streamingBehavior) await pi.sendRequest("prompt", { message: "queued", streamingBehavior });
		await pi.pickModel("a");
		return reply();
	});
	expect(testEnv.server.requestedModels).toEqual(["local/m"]);
});

test("Pi's key for cycling passes over forbidden models", async ({ testEnv }) => {
	allowOnlyLocal(testEnv);
	const pi = await testEnv.startRpc(["--models", "local/m,p/a,p/b,local/n"]);
	const modelIds = [];
	for (const _ of [1, 2, 3, 4]) modelIds.push((await pi.sendRequest("cycle_model")).model.id);
	expect([modelIds, (await pi.sendPrompt()).to]).toEqual([["a", "b", "n", "m"], "local/m"]);
});

test("another extension's calls are stopped, also after it registers the provider again and after /new", async ({
	testEnv,
}) => {
	testEnv.writeFile("agent/late.json", testEnv.server.createProviderConfig(["a"]));
	testEnv.extensions.push(getFixturePath("senders"), getFixturePath("late-provider"));
	allowOnlyLocal(testEnv);
	const pi = await testEnv.startRpc();
	for (const before of [
		() => {},
		() => pi.runCommand("/register p"),
		() => pi.sendRequest("new_session"),
		() => pi.reload(),
	]) {
		await before();
		expect(await pi.runCommand("/direct p/a")).toContain(`direct: Nothing was sent. p/a ${LIMIT}`);
	}
	expect([await pi.runCommand("/direct local/n"), testEnv.server.requestedModels]).toEqual([
		"direct: sent",
		["local/n"],
	]);
});

test.for(["by command", "before our start"])(
	"a child session in this process is stopped: %s",
	async (when, { testEnv }) => {
		testEnv.extensions.unshift(getFixturePath("child-session"));
		allowOnlyLocal(testEnv);
		const pi = await testEnv.startRpc([], {
			env: { TEST_PACKAGE: ROOT, ...(when !== "by command" && { TEST_EARLY_CHILD: "1" }) },
		});
		if (when === "by command") await pi.runCommand("/child");
		await pi.sendPrompt();
		expect(testEnv.server.requestedModels).toEqual(["local/m"]);
	},
);

test("a child session in another folder follows that folder's limits too", async ({ testEnv }) => {
	testEnv.extensions.push(getFixturePath("child-session"));
	testEnv.writeFile(testEnv.registry, { "~/client": { allowModels: ["local"] } });
	const env = { TEST_PACKAGE: ROOT, TEST_CHILD_FOLDER: testEnv.mkdir("~/client") };
	const { stderr } = await testEnv.runPi(["-p", "/child", "hello"], { env });
	expect([stderr, testEnv.server.requestedModels]).toEqual([
		expect.stringMatching(/^Nothing was sent\. p\/b.* is forbidden by allowModels/),
		["p/base"],
	]);
});

test("explain shows a hold, and a lifted limit lets the model run after a reload", async ({ testEnv }) => {
	testEnv.updateRegistryEntry({ blockModels: ["p/a"], ...createSelection("a") });
	const pi = await testEnv.startRpc();
	expect(await pi.runCommand("/plan-settings explain")).toMatch(
		/held +nothing is sent +p\/a, from the folder pin[\s\S]*Limits\n/,
	);
	testEnv.updateRegistryEntry({ blockModels: [] });
	await pi.reload();
	expect((await pi.sendPrompt()).to).toBe("p/a");
});
