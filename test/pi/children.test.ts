import { join } from "node:path";
import { PI_PACKAGE, ROOT } from "../support/temp-home.ts";
import { createSelection, createToolCall, describe, expect, getFixturePath } from "../support/test.ts";
import { createLocalSelection, test } from "../support/two-providers.ts";

const ENV = { TEST_PI: PI_PACKAGE, TEST_PACKAGE: ROOT };
const createWriteCall = (path) => createToolCall("write", { path, content: "x" });
const listToolNames = ({ body }) => body.tools.map((tool) => tool.function.name);

/** Starts a parent. Its `spawn` runs a child of `kind` with scripted `replies`, and returns its answer and requests. */
async function startParent(testEnv, kind, args = [], env = {}) {
	testEnv.extensions.unshift(getFixturePath("subagents"));
	const pi = await testEnv.startRpc(args, { env: { ...ENV, ...env } });
	const spawn = async (options, ...replies) => {
		const { requests, script } = testEnv.server;
		const requestCount = requests.length;
		script.push(...replies);
		const notices = await pi.runCommand(`/spawn ${JSON.stringify({ kind, ...options })}`);
		return { answer: notices.split("child: ").at(-1), requests: requests.slice(requestCount) };
	};
	return { pi, spawn };
}

describe.for(["first copy", "second copy", "unbound", "SDK process", "CLI process"])("a child (%s)", (kind) => {
	test("keeps its given model, or runs the files' choice, without the preset's tools and instructions", async ({
		testEnv,
	}) => {
		const work = { ...createSelection("a", "high"), instructions: "Speak French.", tools: ["read"] };
		testEnv.updateRegistryEntry({ active: "work", presets: { work } });
		const { pi, spawn } = await startParent(testEnv, kind, ["--build"]);
		// Pi's default is the one model that a child could have either by its parent's choice or by none.
		const [given] = (await spawn({ model: "p/base" }, createWriteCall("given"))).requests;
		const [chosen] = (await spawn({})).requests;
		expect([given.modelAndLevel, chosen.modelAndLevel]).toEqual(["base:medium", "a:high"]);
		for (const request of [given, chosen]) {
			expect(listToolNames(request)).toEqual(["read", "bash", "edit", "write"]);
			expect([request.texts.join().includes("French"), request.reminders]).toEqual([false, []]);
		}
		expect([testEnv.hasFile("given"), await pi.getNextSelection()]).toEqual([true, "a:high"]);
	});

	test("is guarded in another directory for as long as its parent is in Plan, and is told of no plan tool", async ({
		testEnv,
	}) => {
		const cwd = testEnv.mkdir("~/other");
		testEnv.writeFile(testEnv.registry, { "~/other": { modes: false } });
		const { pi, spawn } = await startParent(testEnv, kind);
		await pi.sendPrompt();
		const switchThenWrite = (command, path) => () => pi.runCommand(command).then(() => createWriteCall(path));
		const { answer, requests } = await spawn(
			{ model: "p/b", cwd, isFork: true },
			[createWriteCall("in-plan"), createToolCall("bash", { command: "touch by-bash" })],
			switchThenWrite("/build", "in-build"),
			switchThenWrite("/plan", "in-plan-again"),
			"my findings",
		);
		expect(Object.keys(testEnv.takeSnapshot(cwd))).toEqual(["in-build"]);
		expect([answer, requests.map(({ mode }) => mode)]).toEqual(["my findings", ["plan", "plan", "build", "plan"]]);
		expect(JSON.stringify(requests.map(({ body }) => body))).not.toMatch(/submit_plan|complete_step|ask_question/);
	});

	test("has its parent's restrictions in another directory, and a new one at once", async ({ testEnv }) => {
		const cwd = testEnv.mkdir("~/other");
		testEnv.writeFile(".pi/plan-build-mode.json", {
			...createLocalSelection("m"),
			allowModels: ["local"],
			guard: { alwaysBlockCommands: ["touch"] },
		});
		const { spawn } = await startParent(testEnv, kind, ["--approve", "--build"]);
		const refused = await spawn({ model: "p/b", cwd });
		expect([refused.answer, refused.requests]).toEqual([expect.stringMatching(/p\/b.* is forbidden/), []]);
		const { answer, requests } = await spawn({ model: "local/n", cwd }, () => {
			testEnv.updateRegistryEntry({ blockModels: ["local/n"] });
			return createToolCall("bash", { command: "touch x" });
		});
		expect([answer, requests.length]).toEqual([expect.stringMatching(/local\/n.* is forbidden/), 1]);
		expect(testEnv.hasFile("~/other/x")).toBe(false);
	});

	test("has its parent's trust decision, and its restricted directories in both directions", async ({ testEnv }) => {
		testEnv.writeFile(".pi/set-model.json", createLocalSelection("m"));
		testEnv.writeFile(testEnv.registry, {
			"~/client": { allowModels: ["local"] },
			"~/strict": { allowModels: ["local/n"] },
		});
		const { pi, spawn } = await startParent(testEnv, kind, ["--approve", "--build"]);
		expect((await spawn({})).requests.map(({ to }) => to)).toEqual(["local/m"]);
		await pi.sendPrompt("read it", createToolCall("read", { path: testEnv.writeFile("~/client/a.js", "secret") }));
		expect((await spawn({ model: "p/b" })).requests).toEqual([]);
		await spawn({ model: "local/n" }, createToolCall("read", { path: testEnv.writeFile("~/strict/b.js", "secret") }));
		expect((await pi.sendPrompt()).to).toBe("local/n");
		expect(pi.dialogs.at(-1).title).toContain("local/m");
	});
});

test("a second copy of Pi that was loaded before pi-layers has the gate too", async ({ testEnv }) => {
	testEnv.updateRegistryEntry({ blockModels: ["p/b"] });
	const { spawn } = await startParent(testEnv, "second copy", [], { TEST_PRELOAD: "1" });
	expect(await spawn({ model: "p/b" })).toEqual({ answer: expect.stringMatching(/^Nothing was sent/), requests: [] });
});

test("under pi --approve -p, a project's limit refuses a subagent, and the run goes on", async ({ testEnv }) => {
	testEnv.writeFile(".pi/plan-build-mode.json", { ...createLocalSelection("m"), allowModels: ["local"] });
	testEnv.extensions.push(getFixturePath("subagents"));
	const commands = ["second copy", "SDK process"].map((kind) => `/spawn ${JSON.stringify({ kind, model: "p/b" })}`);
	const { status, stderr } = await testEnv.runPi(["--approve", "-p", ...commands, "hello"], { env: ENV });
	expect([status, testEnv.server.requestedModels]).toEqual([0, ["local/m"]]);
	expect(stderr).toMatch(/p\/b.* is forbidden/);
});

test("a child inherits a limit that is too long for an environment variable", async ({ testEnv }) => {
	const blockModels = [...Array.from({ length: 8000 }, (_, index) => `provider/model-${index}`), "p/b"];
	testEnv.updateRegistryEntry({ blockModels });
	const { spawn } = await startParent(testEnv, "SDK process");
	const { answer, requests } = await spawn({ model: "p/b", cwd: testEnv.mkdir("~/other") });
	expect([answer, requests]).toEqual([expect.stringMatching(/^Nothing was sent/), []]);
});

test("a child process gets no request to the model of a parent that is held", async ({ testEnv }) => {
	testEnv.updateRegistryEntry(createLocalSelection("gone"));
	const { spawn } = await startParent(testEnv, "SDK process");
	expect(await spawn({ model: "p/base" })).toEqual({
		answer: expect.stringMatching(/parent.*held.*gone/),
		requests: [],
	});
});

test("a Pi in a terminal, or over RPC once the parent has exited, is no child", async ({ testEnv }) => {
	const parent = await testEnv.startRpc();
	const { output } = await parent.sendRequest("bash", { command: 'printf %s "$PI_LAYERS_PARENT"' });
	expect(JSON.parse(output)).toMatchObject({ mode: "plan", cwd: testEnv.project });
	const env = { PI_LAYERS_PARENT: output };
	await testEnv.startTerminal(["--build"], { env, ready: "⏵⏵ build" });
	testEnv.server.script.push(createWriteCall("by-person"));
	await testEnv.startTerminal(["-p", "hello"], { env, ready: "answer from base" });
	expect(testEnv.hasFile("by-person")).toBe(true);
	const getToolNames = async () => listToolNames(await (await testEnv.startRpc([], { env })).sendPrompt());
	expect(await getToolNames()).toEqual(["read", "bash", "edit", "write"]);
	await parent.stop();
	expect(await getToolNames()).toContain("submit_plan");
});

test("pi-subagents is told to load pi-layers into each child, beside what another extension requires", async ({
	testEnv,
}) => {
	const source = `const key = Symbol.for("pi-subagents.required-child-extensions.v1");
		export default (pi) => {
			pi.on("session_start", (_, ctx) => {
				globalThis[key] ??= { version: 1, bySession: new Map() };
				globalThis[key].bySession.set(ctx.sessionManager.getSessionId(), [{ id: "other", path: "/other.js" }]);
			});
			pi.registerCommand("list", { handler: (_, ctx) => ctx.ui.notify(JSON.stringify([...globalThis[key].bySession.values()])) });
		};`;
	testEnv.extensions.push(testEnv.writeFile("~/other.js", source));
	const pi = await testEnv.startRpc();
	await pi.sendRequest("new_session");
	expect(JSON.parse(await pi.runCommand("/list"))).toEqual([
		[
			{ id: "other", path: "/other.js" },
			{ id: "pi-layers", path: join(ROOT, "src/pi-layers.ts") },
		],
	]);
});
