import { renameSync, rmSync } from "node:fs";
import { createToolCall, describe, expect } from "../support/test.ts";
import { test } from "../support/two-providers.ts";
import {
	CLIENT,
	createClient,
	createClone,
	listRecipients,
	PROJECT_FILE,
	REMOTE_KEY,
	SECRET,
} from "./restrictions-support.ts";

const saveUnrelatedKey = (pi) => pi.runCommand("/plan-settings", "Plan title", "on");

describe("a restriction applies at once", () => {
	test("to the next prompt after the command line saved it, with a notice", async ({ testEnv }) => {
		const pi = await testEnv.startRpc();
		await pi.sendPrompt();
		testEnv.runCli("add blockModels p");
		const notices = await pi.runCommand("hello");
		expect(notices).toMatch(/blockModels in \S+ has changed, and applies at once[\s\S]*Nothing was sent/);
		expect(testEnv.server.requestedModels).toEqual(["p/base"]);
	});

	test.for([
		["a limit", { blockModels: ["p"] }],
		["a limit that cannot be read", { blockModels: 1 }],
	])("to the next turn of a run: %s", async ([, values], { testEnv }) => {
		const pi = await testEnv.startRpc();
		await pi.sendPrompt("go", () => testEnv.updateRegistryEntry(values) ?? createToolCall("ls"));
		expect(testEnv.server.requestedModels).toEqual(["p/base"]);
	});

	test("to a tool call, and a hand edit does not remove it", async ({ testEnv }) => {
		const pi = await testEnv.startRpc();
		const list = createToolCall("bash", { command: "ls" });
		const getResult = async (blockCommands) =>
			(await pi.sendPrompt("go", () => testEnv.updateRegistryEntry({ guard: { blockCommands } }) ?? list)).texts.at(-1);
		expect([await getResult(["ls"]), await getResult([])]).toEqual(Array(2).fill(expect.stringMatching(/^Blocked/)));
		await pi.reload();
		expect(await getResult([])).toBe("(no output)");
	});

	test("after the directory became a clone of a restricted remote", async ({ testEnv }) => {
		rmSync(testEnv.resolvePath(".git"), { recursive: true });
		testEnv.writeFile(testEnv.registry, { [REMOTE_KEY]: CLIENT });
		const pi = await testEnv.startRpc();
		await pi.sendPrompt();
		createClone(testEnv.resolvePath("."));
		expect(await pi.runCommand("hello")).toContain("Nothing was sent");
		expect(testEnv.server.requestedModels).toEqual(["p/base"]);
	});

	test("with no notice if it forbids nothing new", async ({ testEnv }) => {
		testEnv.updateRegistryEntry({ allowModels: ["local"] });
		const pi = await testEnv.startRpc();
		testEnv.runCli("add allowModels p --folder");
		expect(await pi.runCommand("hello")).toMatch(/^Nothing was sent.*waits for \/reload/s);
	});

	test("and nothing else of the edit does", async ({ testEnv }) => {
		const pi = await testEnv.startRpc();
		testEnv.updateRegistryEntry({ blockModels: ["p/a"], model: "local/m" });
		expect([(await pi.sendPrompt()).to, pi.footer]).toEqual(["p/base", "⏸ plan limited"]);
	});
});

describe("a looser restriction", () => {
	test.for([
		["/reload", (pi) => pi.reload()],
		["a new session", (pi) => pi.sendRequest("new_session")],
		["a save of that key", (pi) => pi.runCommand("/plan-settings", "Model limits", "Blocked models", "local/n")],
	])("waits for %s, and the hold says so", async ([, release], { testEnv }) => {
		testEnv.updateRegistryEntry({ blockModels: ["p/a"], model: "p/a" });
		const pi = await testEnv.startRpc();
		testEnv.updateRegistryEntry({ blockModels: [] });
		await saveUnrelatedKey(pi);
		expect(await pi.runCommand("hello")).toMatch(/Nothing was sent.*waits for \/reload/);
		expect(testEnv.server.requestedModels).toEqual([]);
		await release(pi);
		expect((await pi.sendPrompt()).to).toBe("p/a");
	});
});

describe("a limit that a checkout removed", () => {
	test("is not released by a save of that key in another file", async ({ testEnv }) => {
		testEnv.writeFile(PROJECT_FILE, { blockModels: ["p"] });
		const pi = await testEnv.startRpc();
		rmSync(testEnv.resolvePath(".pi"), { recursive: true });
		testEnv.runCli("add blockModels local/n");
		await pi.runCommand("/plan-settings undo", true);
		expect(testEnv.runCli("get blockModels").stdout).not.toContain("local/n");
		expect(await pi.runCommand("hello")).toMatch(/Nothing was sent.*waits for \/reload/);
	});

	test("is not released by a Yes to the project, but by a No that another process saved first", async ({ testEnv }) => {
		testEnv.writeFile(PROJECT_FILE, { blockModels: ["p"] });
		const pi = await testEnv.startRpc();
		testEnv.writeFile(PROJECT_FILE, { showPlanTitle: true });
		await pi.runCommand("/plan-settings trust");
		expect(await pi.runCommand("hello")).toContain("Nothing was sent");
		testEnv.runCli("untrust");
		await pi.runCommand("/plan-settings untrust");
		expect((await pi.sendPrompt()).to).toBe("p/base");
	});

	test("holds if it could not be read", async ({ testEnv }) => {
		testEnv.writeFile(PROJECT_FILE, { allowModels: 5 });
		const pi = await testEnv.startRpc();
		rmSync(testEnv.resolvePath(".pi"), { recursive: true });
		for (const text of ["one", "two"]) expect((await pi.runCommand(text)).match(/cannot be read/g)).toHaveLength(1);
		await pi.reload();
		await pi.sendPrompt();
		expect(testEnv.server.requestedModels).toEqual(["p/base"]);
	});

	test("applies to the resumed conversation, also if an older file took its place", async ({ testEnv }) => {
		const cwd = createClient(testEnv, "project");
		await testEnv.runPrint(["@src/app.js"], { cwd });
		testEnv.writeFile(`~/client/${PROJECT_FILE}`, {});
		const { status, stderr } = await testEnv.runPrint(["-c", "--model", "p/a"], { cwd });
		expect([status, listRecipients(testEnv)]).toEqual([1, ["local/m"]]);
		expect(stderr).toContain("waits for /reload");
	});
});

test("a blocked name that is only a part of an id gets a warning", async ({ testEnv }) => {
	testEnv.updateRegistryEntry({ blockModels: ["p/bas", "p/a", "p/retired"] });
	const { stderr } = await testEnv.runPrint();
	expect(stderr.trim()).toMatch(/^[^\n]*"p\/bas" in blockModels in \S+ matches no model. Did you mean "p\/\*bas\*"\?$/);
});

describe("no other reading of the files drops a choice", () => {
	test.for([
		["a pin", CLIENT],
		["a preset", { allowModels: ["local"], active: "team", presets: { team: { model: "local/m" } } }],
	])("%s and a limit stay through saves, after a checkout removed .pi", async ([, values], { testEnv }) => {
		testEnv.trustProject();
		testEnv.writeFile(PROJECT_FILE, values);
		const pi = await testEnv.startRpc();
		rmSync(testEnv.resolvePath(".pi"), { recursive: true });
		await saveUnrelatedKey(pi);
		await saveUnrelatedKey(pi);
		expect([(await pi.sendPrompt()).to, pi.dialogs.at(-1).title]).toEqual(["local/m", "Plan settings"]);
		await pi.pickModel("a");
		expect(pi.footer).toBe("⏸ plan held:p/a");
	});

	test("but /fmodel clear removes a pin that was already removed by hand", async ({ testEnv }) => {
		testEnv.updateRegistryEntry({ model: "local/m" });
		const pi = await testEnv.startRpc();
		testEnv.writeFile(testEnv.registry, { "*": "p/a" });
		await pi.runCommand("/fmodel --tree clear");
		expect((await pi.sendPrompt()).to).toBe("local/m");
		await pi.runCommand("/fmodel clear");
		expect((await pi.sendPrompt()).to).toBe("p/a");
	});

	test("the team's preset stays below the user's own, which has no model", async ({ testEnv }) => {
		testEnv.trustProject();
		testEnv.writeFile("agent/plan-build-mode.json", { presets: { debug: { instructions: "Debug." } } });
		testEnv.writeFile(PROJECT_FILE, { active: "team", presets: { team: { model: "local/m" } } });
		const pi = await testEnv.startRpc();
		await pi.runCommand("/preset debug");
		rmSync(testEnv.resolvePath(".pi"), { recursive: true });
		await saveUnrelatedKey(pi);
		await saveUnrelatedKey(pi);
		expect((await pi.sendPrompt()).to).toBe("local/m");
	});

	test("a pin stays through a prompt on its fallback", async ({ testEnv }) => {
		testEnv.trustProject();
		testEnv.writeFile(PROJECT_FILE, { model: "locked/x", fallbackModels: ["local/m"] });
		const pi = await testEnv.startRpc();
		rmSync(testEnv.resolvePath(".pi"), { recursive: true });
		await pi.sendPrompt();
		await pi.sendPrompt();
		await pi.reload();
		await pi.sendPrompt();
		expect(testEnv.server.requestedModels).toEqual(["local/m", "local/m", "p/base"]);
	});

	test.for([
		["is removed", {}],
		["is cleared", { model: null }],
	])(
		"a pin that %s by hand stays through a save, and the user's own save removes it",
		async ([, entry], { testEnv }) => {
			testEnv.updateRegistryEntry({ model: "local/m" });
			const pi = await testEnv.startRpc();
			testEnv.writeFile(testEnv.registry, { [testEnv.project]: entry });
			await pi.runCommand("/fmodel default p/a");
			await pi.sendPrompt();
			await pi.runCommand("/fmodel local/n");
			await pi.runCommand("/fmodel clear");
			await pi.sendPrompt();
			expect(testEnv.server.requestedModels).toEqual(["local/m", "p/a"]);
		},
	);

	test.for(["empty", "missing"])(
		"a broken registry that is %s for a moment lifts no hold",
		async (state, { testEnv }) => {
			const text = JSON.stringify({ [testEnv.project]: { model: "local/m" } });
			testEnv.writeFile(testEnv.registry, text.slice(0, -1));
			const pi = await testEnv.startRpc();
			await pi.runCommand("one");
			if (state === "empty") testEnv.writeFile(testEnv.registry, "");
			else rmSync(testEnv.registry);
			await pi.runCommand("two");
			await pi.runCommand("three");
			testEnv.writeFile(testEnv.registry, text);
			await pi.sendPrompt();
			expect(testEnv.server.requestedModels).toEqual(["local/m"]);
		},
	);

	test("a provider that the user never agreed to stays held", async ({ testEnv }) => {
		testEnv.updateRegistryEntry({ trustProject: true, trustedProviders: [] });
		testEnv.writeFile(PROJECT_FILE, { model: "local/m" });
		const pi = await testEnv.startRpc();
		rmSync(testEnv.resolvePath(".pi"), { recursive: true });
		await pi.runCommand("hello");
		expect([testEnv.server.requestedModels, pi.footer]).toEqual([[], "⏸ plan held:local/m"]);
	});
});

describe("a conversation keeps the limits of its directories", () => {
	async function startConversation(testEnv, cwd) {
		const pi = await testEnv.startRpc([], { cwd });
		await pi.sendPrompt(SECRET);
		const { sessionFile } = await pi.sendRequest("get_state");
		await pi.stop();
		return sessionFile;
	}

	test.for([
		["as it is", "registry", () => {}],
		["after a checkout removed its .pi", "project", (client) => rmSync(`${client}/.pi`, { recursive: true })],
		["after it was renamed", "project", (client) => renameSync(client, `${client}-old`)],
	])("in a fork in another directory, with the client's %s", async ([, source, change], { testEnv }) => {
		const client = createClient(testEnv, source);
		const sessionFile = await startConversation(testEnv, client);
		change(client);
		const { status, stderr } = await testEnv.runPrint(["--fork", sessionFile, "--model", "p/a"]);
		expect([status, stderr]).toEqual([1, expect.stringMatching(/allowModels in ~\/\S+:\d.*from ~\/client\. \/new/)]);
		await testEnv.runPrint(["-c", "--model", "p/a"]);
		await testEnv.runPrint(["-c", "--model", "local/n"]);
		expect(listRecipients(testEnv)).toEqual(["local/m", "local/n"]);
	});

	test("where the limit came after the conversation; /new is free of it", async ({ testEnv }) => {
		const client = createClient(testEnv);
		testEnv.writeFile(testEnv.registry, { "~/client": { model: "local/m" } });
		const sessionFile = await startConversation(testEnv, client);
		testEnv.writeFile(testEnv.registry, { "~/client": CLIENT });
		const pi = await testEnv.startRpc(["--fork", sessionFile, "--model", "p/a"]);
		expect(await pi.runCommand("hello")).toContain("/new starts one without it.");
		await pi.sendRequest("new_session");
		expect([(await pi.sendPrompt()).to, listRecipients(testEnv)]).toEqual(["p/a", ["local/m"]]);
	});

	test("but not a global limit of the other directory's", async ({ testEnv }) => {
		const client = createClient(testEnv);
		testEnv.writeFile(testEnv.registry, { "*": CLIENT, [testEnv.project]: { allowModels: ["p"] } });
		const sessionFile = await startConversation(testEnv, client);
		expect((await testEnv.runPrint(["--fork", sessionFile, "--model", "p/a"])).status).toBe(0);
	});
});

test("over RPC, a held prompt ends with agent_settled and its reason, and stays out of the conversation", async ({
	testEnv,
}) => {
	testEnv.updateRegistryEntry({ allowModels: ["local"] });
	const pi = await testEnv.startRpc();
	await pi.sendPrompt(SECRET);
	const { messages } = pi.events.findLast(({ type }) => type === "agent_end");
	expect(messages.at(-1).errorMessage).toMatch(/^Nothing was sent\. p\/base.* is forbidden by allowModels/);
	await pi.pickModel("m", undefined, "local");
	await pi.sendPrompt();
	expect([testEnv.server.requestedModels, listRecipients(testEnv)]).toEqual([["local/m"], []]);
});
