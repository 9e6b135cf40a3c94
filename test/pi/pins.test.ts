import { ROOT } from "../support/temp-home.ts";
import { createSelection, createToolCall, describe, expect, getFixturePath, test } from "../support/test.ts";

const PIN = ".pi/set-model.json";

describe("starting", () => {
	test("with no settings, Pi's own default runs and nothing is written", async ({ testEnv }) => {
		const before = testEnv.takeSnapshot();
		expect(await testEnv.runPrint()).toMatchObject({
			status: 0,
			stdout: "answer from base\n",
			stderr: "",
			request: { modelAndLevel: "base:medium" },
		});
		expect(testEnv.takeSnapshot()).toEqual(before);
	});

	test("a pin runs in print, JSON and RPC modes, from a subfolder too, and the start names its file", async ({
		testEnv,
	}) => {
		testEnv.updateRegistryEntry(createSelection("a", "high"));
		const notice = "Using p/a:high, from the folder pin in ~/.pi/agent/per-folder-models.json.";
		expect(await testEnv.runPrint([], { cwd: testEnv.mkdir("src") })).toMatchObject({
			stderr: `${notice}\n`,
			request: { modelAndLevel: "a:high" },
		});
		const { stdout, request } = await testEnv.runPi(["--mode", "json", "hello"]);
		expect([
			request.modelAndLevel,
			stdout
				.trim()
				.split("\n")
				.map((line) => JSON.parse(line).type),
		]).toEqual(["a:high", expect.arrayContaining(["agent_end"])]);
		const pi = await testEnv.startRpc();
		expect([await pi.getNextSelection(), pi.noticeText, pi.footer]).toEqual(["a:high", notice, "⏸ plan folder:a"]);
		expect((await testEnv.runPrint([], { cwd: testEnv.mkdir("~/project-two") })).request.modelAndLevel).toBe(
			"base:medium",
		);
	});

	test("--model and --thinking win for both modes and in a new session, and no file changes", async ({ testEnv }) => {
		testEnv.updateRegistryEntry({ ...createSelection("a", "high"), modeSelections: { enabled: true } });
		const before = testEnv.takeSnapshot();
		const pi = await testEnv.startRpc(["--model", "p/b", "--thinking", "low"]);
		expect([await pi.getNextSelection(), pi.footer]).toEqual(["b:low", "⏸ plan"]);
		await pi.runCommand("/build");
		await pi.reload();
		expect(await pi.getNextSelection()).toBe("b:low");
		await pi.sendRequest("new_session");
		expect(await pi.getNextSelection()).toBe("b:low");
		await pi.stop();
		expect(testEnv.takeSnapshot()).toEqual(before);
		for (const [args, modelAndLevel] of [
			[["--model", "p/b"], "b:high"],
			[["--model", "p/b:off"], "b:off"],
			[["--thinking", "low"], "a:low"],
		]) {
			expect((await testEnv.runPrint(args)).request.modelAndLevel).toBe(modelAndLevel);
		}
	});

	test.for([
		[
			createSelection("aa"),
			"p/aa, from the folder pin in ~/.pi/agent/per-folder-models.json:4, does not exist. Did you mean p/a, p/b or p/c? Staying on p/base.",
		],
		[
			{ provider: "locked", model: "x" },
			"locked/x, from the folder pin in ~/.pi/agent/per-folder-models.json:4, has no credentials. Use /login locked. Staying on p/base.",
		],
	])("a pin to %j keeps the current model, with a warning that names the file", async ([pin, text], { testEnv }) => {
		testEnv.updateRegistryEntry(pin);
		const pi = await testEnv.startRpc();
		expect([pi.notices, pi.footer]).toEqual([[{ type: "warning", text }], `⏸ plan held:${pin.provider}/${pin.model}`]);
		pi.answers.push("Go on with p/base");
		expect(await pi.getNextSelection()).toBe("base:medium");
	});

	test("max reaches a model that has it, and a clamp is announced", async ({ testEnv }) => {
		testEnv.updateRegistryEntry(createSelection("deep", "max"));
		const pi = await testEnv.startRpc();
		expect(await pi.getNextSelection()).toBe("deep:max");
		expect(await pi.runCommand("/fmodel p/a")).toContain('p/a has no thinking level "max", so it runs at "high".');
		expect([await pi.getNextSelection(), testEnv.readRegistry()[testEnv.project]]).toEqual([
			"a:high",
			createSelection("a", "max"),
		]);
	});

	test("a broken file and a bad value are located on stderr, and only the broken file holds the request", async ({
		testEnv,
	}) => {
		testEnv.writeFile("agent/plan-build-mode.json", '{"active":"x",,}');
		testEnv.writeFile("agent/pi-plan-build.json", '{"showPlanTitle":"yes","provider":"p","model":"b"}');
		const { stderr, stdout } = await testEnv.runPrint();
		expect([stdout, ...stderr.split("\n").slice(0, 2)]).toEqual([
			"",
			"~/.pi/agent/plan-build-mode.json:1:15: A key in double quotes is expected here.",
			'~/.pi/agent/pi-plan-build.json:1:18 showPlanTitle: Expected true or false, but found "yes".',
		]);
		testEnv.writeFile("agent/plan-build-mode.json", {});
		expect((await testEnv.runPrint()).stdout).toBe("answer from b\n");
	});

	test("a replaced extension that is still loaded gets one notice, and its flags do not stop Pi", async ({
		testEnv,
	}) => {
		const source = (name) =>
			`export default (pi) => { pi.registerCommand("${name}", { handler() {} }); ${name === "preset" ? 'pi.registerFlag("plan", { type: "boolean" });' : ""} }`;
		testEnv.extensions.push(
			testEnv.writeFile("~/pi-plan-build-mode/index.ts", source("preset")),
			testEnv.writeFile("~/copy.ts", source("fmodel")),
		);
		expect((await testEnv.startRpc()).noticeText).toBe(
			"pi-layers replaces pi-plan-build-mode, pi-folder-model. Remove them with pi remove; your settings stay.",
		);
	});
});

describe("a session's own model", () => {
	test("a pick by hand holds through reload, fork, clone, resume and -c, and reaches no new session", async ({
		testEnv,
	}) => {
		testEnv.updateRegistryEntry(createSelection("a", "high"));
		const pi = await testEnv.startRpc();
		await pi.pickModel("c", "low");
		expect([await pi.getNextSelection(), pi.footer]).toEqual(["c:low", "⏸ plan"]);
		const { sessionFile } = await pi.sendRequest("get_state");
		const fork = async () =>
			pi.sendRequest("fork", { entryId: (await pi.sendRequest("get_fork_messages")).messages[0].entryId });
		const resume = () => pi.sendRequest("switch_session", { sessionPath: sessionFile });
		for (const step of [
			() => pi.reload(),
			() => pi.runCommand("/build"),
			fork,
			() => pi.sendRequest("clone"),
			resume,
		]) {
			await step();
			expect(await pi.getNextSelection()).toBe("c:low");
		}
		expect((await testEnv.runPrint(["-c"])).request.modelAndLevel).toBe("c:low");
		expect((await testEnv.runPrint(["-c", "--model", "p/b"])).request.model).toBe("b");
		await pi.sendRequest("new_session");
		expect(await pi.getNextSelection()).toBe("a:high");
	});

	test("a pick outlasts --model in a clone, where Pi applies the flag again", async ({ testEnv }) => {
		const pi = await testEnv.startRpc(["--model", "p/b"]);
		await pi.pickModel("c");
		await pi.sendPrompt();
		await pi.sendRequest("clone");
		expect(await pi.getNextSelection()).toBe("c:medium");
	});

	test("a resumed session keeps its model, and /reload switches only when an edit changes the answer", async ({
		testEnv,
	}) => {
		testEnv.updateRegistryEntry(createSelection("a"));
		await testEnv.runPrint();
		testEnv.updateRegistryEntry(createSelection("b"));
		const pi = await testEnv.startRpc(["-c"]);
		testEnv.updateRegistryEntry({ showPlanTitle: true });
		await pi.runCommand("/plan");
		expect([await pi.reload(), await pi.getNextSelection(), pi.footer]).toEqual(["", "a:medium", "⏸ plan"]);
		testEnv.updateRegistryEntry(createSelection("c"));
		expect(await pi.getNextSelection()).toBe("a:medium");
		expect([await pi.reload(), await pi.getNextSelection()]).toEqual([
			"Using p/c:medium, from the folder pin in ~/.pi/agent/per-folder-models.json.",
			"c:medium",
		]);
		testEnv.writeFile(testEnv.registry, {});
		await pi.reload();
		expect(await pi.getNextSelection()).toBe("base:medium");
	});

	test("a child session in the same process stays on its model, in its parent's Plan, and saves nothing", async ({
		testEnv,
	}) => {
		testEnv.updateRegistryEntry({ ...createSelection("a"), modeSelections: { enabled: true } });
		testEnv.extensions.push(getFixturePath("child-session"));
		const before = testEnv.readFile(testEnv.registry);
		const pi = await testEnv.startRpc(["--plan"], { env: { TEST_PACKAGE: ROOT } });
		testEnv.server.script.push(createToolCall("write", { path: "child.txt", content: "x" }));
		await pi.runCommand("/child");
		expect(testEnv.server.lastRequest).toMatchObject({ model: "b", reminders: ["plan"] });
		expect(JSON.stringify(testEnv.server.lastRequest.body.tools)).not.toContain("submit_plan");
		expect([testEnv.hasFile("child.txt"), testEnv.readFile(testEnv.registry)]).toEqual([false, before]);
		expect(await pi.sendPrompt()).toMatchObject({ model: "a", mode: "plan" });
	});

	test("so does one that starts before our own session has", async ({ testEnv }) => {
		testEnv.updateRegistryEntry(createSelection("a"));
		testEnv.extensions.unshift(getFixturePath("child-session"));
		await testEnv.runPrint([], { env: { TEST_PACKAGE: ROOT, TEST_EARLY_CHILD: "1" } });
		expect(testEnv.server.requests.map(({ model }) => model)).toEqual(["b", "a"]);
	});
});

describe("/fmodel", () => {
	test("pins, applies at once over a flag, and clears back to what is inherited", async ({ testEnv }) => {
		testEnv.writeFile(testEnv.registry, {
			"*": createSelection("c"),
			"/other": createSelection("b"),
			[testEnv.project]: { note: "mine" },
		});
		const pi = await testEnv.startRpc();
		expect(pi.footer).toBe("⏸ plan default:c");
		expect(await pi.runCommand("/fmodel p/org/id:8b:low")).toBe(
			"Pinned this folder to p/org/id:8b:low in ~/.pi/agent/per-folder-models.json.\n  model: not set → p/org/id:8b\n  thinkingLevel: not set → low",
		);
		expect([await pi.getNextSelection(), pi.footer]).toEqual(["org/id:8b:low", "⏸ plan folder:org/id:8b"]);
		expect(testEnv.readRegistry()[testEnv.project]).toEqual({
			note: "mine",
			...createSelection("org/id:8b", "low"),
		});
		expect(await pi.runCommand("/fmodel clear")).toContain(
			"p/c, from the fallback in ~/.pi/agent/per-folder-models.json:4, still applies here.",
		);
		expect([await pi.getNextSelection(), testEnv.readRegistry()]).toEqual([
			"c:medium",
			{ "*": createSelection("c"), "/other": createSelection("b"), [testEnv.project]: { note: "mine" } },
		]);

		const flagged = await testEnv.startRpc(["--model", "p/b"]);
		await flagged.runCommand("/fmodel p/a");
		await flagged.runCommand("/build");
		expect([await flagged.getNextSelection(), flagged.footer]).toEqual(["a:medium", "⏵⏵ build"]);
	});

	test("a hand edit after the command wins on /reload", async ({ testEnv }) => {
		const pi = await testEnv.startRpc();
		await pi.runCommand("/fmodel p/a");
		expect(testEnv.readRegistry()).toEqual({ [testEnv.project]: createSelection("a") });
		testEnv.updateRegistryEntry(createSelection("b"));
		await pi.reload();
		expect(await pi.getNextSelection()).toBe("b:medium");
	});

	test("the picker puts scoped models first, and cancelling saves nothing", async ({ testEnv }) => {
		const pi = await testEnv.startRpc(["--models", "p/c,p/b"]);
		await pi.runCommand("/fmodel", undefined);
		expect([pi.dialogs[0].options.slice(0, 3), testEnv.hasFile(testEnv.registry)]).toEqual([
			["p/c", "p/b", "p/base"],
			false,
		]);
		expect(pi.dialogs[0].options).not.toContain("locked/x");
		await pi.runCommand("/fmodel", "p/a");
		expect(await pi.getNextSelection()).toBe("a:medium");
	});

	test("a model that does not exist is refused with the nearest names, and a bad argument gets the usage", async ({
		testEnv,
	}) => {
		const pi = await testEnv.startRpc();
		expect(await pi.runCommand("/fmodel p/deap")).toMatch(/^No such model: "p\/deap"\. Did you mean p\/deep, /);
		expect(await pi.runCommand("/fmodel frobnicate")).toContain("Usage: /fmodel [provider/model");
		for (const name of ["set-model", "plan-settings", "preset --x"])
			expect(await pi.runCommand(`/${name} what`)).toContain(`Usage: /${name.split(" ")[0]}`);
		expect(testEnv.hasFile(testEnv.registry)).toBe(false);
	});

	test("default switches only where nothing else chooses", async ({ testEnv }) => {
		const pi = await testEnv.startRpc();
		await pi.runCommand("/fmodel default p/a");
		expect([await pi.getNextSelection(), pi.footer]).toEqual(["a:medium", "⏸ plan default:a"]);
		await pi.runCommand("/fmodel p/b");
		expect(await pi.runCommand("/fmodel default p/c")).toContain("It does not apply here, because the folder pin in");
		expect([await pi.getNextSelection(), testEnv.readRegistry()["*"]]).toEqual(["b:medium", createSelection("c")]);
		await pi.runCommand("/fmodel default clear");
		expect(testEnv.readRegistry()).toEqual({ [testEnv.project]: createSelection("b") });
	});

	test("list shows every pin, and prune removes those of missing folders after asking", async ({ testEnv }) => {
		const registry = {
			"*": createSelection("c"),
			"~/project": createSelection("a"),
			"~/gone": createSelection("b"),
			"~/lost/**": { ...createSelection("b"), modes: false },
		};
		testEnv.writeFile(testEnv.registry, registry);
		const pi = await testEnv.startRpc();
		expect(await pi.runCommand("/fmodel list")).toBe(
			"Pins\n  default    p/c\n  ~/project  p/a  applies here\n  ~/gone     p/b  folder is gone\n  ~/lost/**  p/b  folder is gone",
		);
		await pi.runCommand("/fmodel prune", false);
		expect(testEnv.readJson(testEnv.registry)).toEqual(registry);
		expect(await pi.runCommand("/fmodel prune", true)).toBe(
			"Removed 2 pins.\n  model for ~/gone: p/b → not set\n  model for ~/lost/**: p/b → not set",
		);
		expect(testEnv.readJson(testEnv.registry)).toEqual({
			"*": createSelection("c"),
			"~/project": createSelection("a"),
			"~/lost/**": { modes: false },
		});
	});

	test("a broken registry keeps its bytes, and the model stays", async ({ testEnv }) => {
		const pi = await testEnv.startRpc();
		testEnv.writeFile(testEnv.registry, '{"/a":{},,}');
		expect(await pi.runCommand("/fmodel p/a")).toBe(
			"Not saved. ~/.pi/agent/per-folder-models.json:1:10: A key in double quotes is expected here.",
		);
		expect([testEnv.readFile(testEnv.registry), await pi.getNextSelection()]).toEqual(['{"/a":{},,}', "base:medium"]);
	});
});

describe("/set-model", () => {
	test("saves the running pair, which trusts a project that had no files; later picks leave the file alone", async ({
		testEnv,
	}) => {
		const pi = await testEnv.startRpc();
		expect(await pi.runCommand("/set-model")).toContain("no pin");
		await pi.pickModel("deep", "max");
		await pi.runCommand("/set-model set");
		await pi.pickModel("a");
		await pi.stop();
		expect([testEnv.readJson(PIN), testEnv.readRegistry()]).toEqual([
			createSelection("deep", "max"),
			{ [testEnv.project]: { trustProject: true, trustedProviders: ["p"] } },
		]);

		const below = await testEnv.startRpc([], { cwd: testEnv.mkdir("pkg") });
		expect(await below.getNextSelection()).toBe("deep:max");
		expect(await below.runCommand("/set-model view")).toBe(
			"This project is pinned to p/deep:max, inherited from ../.pi/set-model.json.",
		);
		expect(await below.runCommand("/set-model clear")).toContain("../.pi/set-model.json:3, still applies here.");
		await (await testEnv.startRpc()).runCommand("/set-model clear");
		expect([testEnv.hasFile(PIN), testEnv.hasFile("pkg/.pi")]).toEqual([false, false]);
	});

	test("/fmodel overrides a project's pin, and set offers to lift that", async ({ testEnv }) => {
		testEnv.writeFile(PIN, createSelection("a"));
		testEnv.trustProject();
		const pi = await testEnv.startRpc();
		await pi.runCommand("/fmodel p/b");
		expect(testEnv.readRegistry()[testEnv.project]).toEqual({
			trustProject: true,
			...createSelection("b"),
			overrideProject: true,
		});
		expect((await testEnv.runPrint()).request.model).toBe("b");
		await pi.pickModel("c");
		await pi.runCommand("/set-model set", true);
		expect(testEnv.readRegistry()[testEnv.project]).toEqual({
			trustProject: true,
			...createSelection("b"),
		});
		expect([await pi.getNextSelection(), (await testEnv.runPrint()).request.model]).toEqual(["c:medium", "c"]);
	});
});

test("a hand edit that one of our saves has already read still takes effect on /reload", async ({ testEnv }) => {
	testEnv.updateRegistryEntry({ ...createSelection("a"), guard: { unknown: "ask" } });
	const pi = await testEnv.startRpc();
	testEnv.updateRegistryEntry(createSelection("b"));
	pi.answers.push("Always");
	await pi.sendPrompt("go", createToolCall("bash", { command: "sh none.sh" }));
	await pi.reload();
	expect(await pi.getNextSelection()).toBe("b:medium");
});
