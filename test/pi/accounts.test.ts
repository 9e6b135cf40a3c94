import { rmSync } from "node:fs";
import { ROOT } from "../support/temp-home.ts";
import { createErrorReply, describe, expect, getFixturePath } from "../support/test.ts";
import { test } from "../support/two-providers.ts";

const AUTH = "agent/auth.json";
const createKey = (key) => ({ type: "api_key", key });
const listKeys = ({ server }) => server.requests.map(({ apiKey }) => apiKey);

function useAccount(testEnv, values = {}) {
	testEnv.writeFile(AUTH, { p: createKey("sk-personal"), "p@acme": createKey("sk-acme") });
	testEnv.updateRegistryEntry({ accounts: { p: "acme" }, ...values });
}

/** Loads the scripted OAuth provider, pins it, and returns the options for Pi. */
function useOAuth(testEnv, credentials) {
	testEnv.extensions.push(getFixturePath("oauth-provider"));
	testEnv.writeFile(AUTH, credentials);
	testEnv.updateRegistryEntry({ accounts: { sub: "acme" }, model: "sub/s" });
	return { env: { TEST_OAUTH_URL: testEnv.server.createProviderConfig([], "sub").baseUrl } };
}

test("a folder's account serves the pin, a pick, a fallback, compaction and another extension's call", async ({
	testEnv,
}) => {
	testEnv.updatePiSettings({ compaction: { keepRecentTokens: 1 } });
	testEnv.extensions.push(getFixturePath("senders"));
	useAccount(testEnv, { model: "p/a", fallbackModels: ["p/b"] });
	const pi = await testEnv.startRpc();
	expect(pi.footer).toBe("⏸ plan folder:a account:acme");
	await pi.sendPrompt("one", createErrorReply(402, "Payment required"));
	await pi.pickModel("c");
	await pi.sendPrompt("two");
	await pi.sendRequest("compact");
	await pi.runCommand("/direct p/a");
	expect(await pi.runCommand("/plan-settings explain")).toContain("Requests to p use the login p@acme.");
	expect([...new Set(listKeys(testEnv)), testEnv.server.requestedModels.slice(0, 3)]).toEqual([
		"sk-acme",
		["p/a", "p/b", "p/c"],
	]);

	await testEnv.runPrint([], { cwd: testEnv.mkdir("~/other") });
	await testEnv.runPrint(["--model", "p/a", "--api-key", "sk-flag"]);
	expect(listKeys(testEnv).slice(-2)).toEqual(["sk-personal", "sk-flag"]);
});

test("an account works where the provider has no other credentials at all", async ({ testEnv }) => {
	const { locked } = testEnv.readJson("agent/models.json").providers;
	testEnv.writeFile("agent/models.json", { providers: { locked } });
	testEnv.writeFile(AUTH, { "locked@acme": createKey("sk-acme") });
	testEnv.updateRegistryEntry({ accounts: { locked: "acme" } });
	expect([(await testEnv.runPrint()).status, listKeys(testEnv)]).toEqual([0, ["sk-acme"]]);
});

describe("nothing is sent with another login", () => {
	test.for([
		[
			"no login",
			{ accounts: { p: "globex" } },
			'account "globex" for p, from ~/.pi/agent/per-folder-models.json:4, has no login. Run /login p.',
		],
		["a key from an unset variable", { accounts: { P: "unset" } }, "has no login"],
		["a name of the wrong type", { accounts: { p: 1 } }, "An account cannot be read."],
		["an empty name", { accounts: { p: " " } }, "An account cannot be read."],
		["a value of the wrong type", { accounts: "acme" }, "An account cannot be read."],
		["a misspelled key", { acounts: { p: "acme" } }, "An account cannot be read."],
		["a model for the provider", { accounts: { "p/base": "acme" } }, 'is not a provider. Did you mean "p"?'],
		["a misspelled provider", { accounts: { pp: "acme" } }, 'is not a provider. Did you mean "p"?'],
	])("%s, except with --api-key", async ([, entry, message], { testEnv }) => {
		testEnv.extensions.push(getFixturePath("senders"));
		testEnv.writeFile(AUTH, {
			p: createKey("sk-personal"),
			"p@acme": createKey("sk-acme"),
			"p@unset": createKey("$UNSET_KEY"),
		});
		testEnv.updateRegistryEntry(entry);
		const { status, stderr } = await testEnv.runPi(["-p", "/direct p/a", "hello"]);
		expect([status, listKeys(testEnv), stderr]).toEqual([1, [], expect.stringContaining(message)]);
		await testEnv.runPrint(["--model", "p/a", "--api-key", "sk-flag"]);
		expect(listKeys(testEnv)).toEqual(["sk-flag"]);
	});

	test("or to another provider, where the account's provider has no other credentials", async ({ testEnv }) => {
		testEnv.updateRegistryEntry({ accounts: { locked: "acme" } });
		testEnv.updatePiSettings({ defaultProvider: "locked", defaultModel: "x" });
		const byDefault = await testEnv.runPrint();
		testEnv.updateRegistryEntry({ model: "locked/x", fallbackModels: ["p/a"] });
		const byFallback = await testEnv.runPrint();
		const held = expect.objectContaining({
			status: 1,
			stderr: expect.stringContaining("has no login. Run /login locked."),
		});
		expect([byDefault, byFallback, listKeys(testEnv)]).toEqual([held, held, []]);
	});

	test("or to another provider, where Pi cannot use the stored login", async ({ testEnv }) => {
		testEnv.writeFile(AUTH, { "locked@acme": { type: "oauth", access: "a", refresh: "r", expires: 4e12 } });
		testEnv.updateRegistryEntry({ accounts: { locked: "acme" } });
		testEnv.updatePiSettings({ defaultProvider: "locked", defaultModel: "x" });
		expect([(await testEnv.runPrint()).status, listKeys(testEnv)]).toEqual([1, []]);
	});

	test("where a configured header would replace the key", async ({ testEnv }) => {
		useAccount(testEnv);
		const models = testEnv.readJson("agent/models.json");
		models.providers.p.headers = { Authorization: "Bearer sk-header" };
		testEnv.writeFile("agent/models.json", models);
		const { status, stderr } = await testEnv.runPrint();
		expect([status, listKeys(testEnv), stderr]).toEqual([1, [], expect.stringContaining("would replace the login")]);
	});

	test("after an edit that names an account, or corrects one", async ({ testEnv }) => {
		useAccount(testEnv, { accounts: {} });
		const pi = await testEnv.startRpc();
		testEnv.updateRegistryEntry({ accounts: { p: 5 } });
		expect(await pi.runCommand("hello")).toContain("An account cannot be read");
		testEnv.updateRegistryEntry({ accounts: { p: "acme" } });
		await pi.sendPrompt();
		expect(listKeys(testEnv)).toEqual(["sk-acme"]);
		expect(JSON.stringify(pi.events)).toContain("Requests to p now use the login");
	});

	test("after the registry has vanished, or a logout in another process", async ({ testEnv }) => {
		useAccount(testEnv);
		const pi = await testEnv.startRpc();
		rmSync(testEnv.registry);
		await pi.runCommand("/plan-settings", "Plan title", "on");
		await pi.sendPrompt();
		testEnv.writeFile(AUTH, { p: createKey("sk-personal") });
		await pi.sendPrompt();
		expect([listKeys(testEnv), pi.footer]).toEqual([["sk-acme"], "⏸ plan account:acme (no login)"]);
	});

	test("by a project, which cannot set an account", async ({ testEnv }) => {
		useAccount(testEnv, { trustProject: true });
		testEnv.writeFile(".pi/plan-build-mode.json", { accounts: { p: null } });
		await testEnv.runPrint();
		expect(listKeys(testEnv)).toEqual(["sk-acme"]);
	});
});

test.for([
	["its parent's account in a directory that has none", {}, "sk-acme"],
	["the account of its own directory", { accounts: { p: "globex" } }, "sk-globex"],
])("a child session in this process uses %s", async ([, entry, key], { testEnv }) => {
	testEnv.extensions.push(getFixturePath("child-session"));
	testEnv.writeFile(testEnv.registry, { "~/other": entry });
	useAccount(testEnv);
	testEnv.writeFile(AUTH, { ...testEnv.readJson(AUTH), "p@globex": createKey("sk-globex") });
	const env = { TEST_PACKAGE: ROOT, TEST_CHILD_FOLDER: testEnv.mkdir("~/other") };
	await testEnv.runPi(["-p", "/child", "hello"], { env });
	expect(listKeys(testEnv)).toEqual([key, "sk-acme"]);
});

test("/account lists, switches and adds logins, and stores no secret", async ({ testEnv }) => {
	testEnv.writeFile(AUTH, { p: createKey("sk-personal"), "p@acme": createKey("sk-acme") });
	const pi = await testEnv.startRpc();
	await pi.runCommand("/account acme --global");
	await pi.sendPrompt();
	expect(await pi.runCommand("/account list")).toMatch(/p +default\n +p +acme +in use, from ~/);
	await pi.runCommand("/account default");
	await pi.sendPrompt();
	expect(testEnv.readRegistry()[testEnv.project]).toEqual({ accounts: { p: null } });
	expect(await pi.runCommand("/account", "Add a login for p", "globex")).toContain("has no login. Run /login p.");
	await pi.sendPrompt();
	await pi.runCommand("/plan-settings undo");
	await pi.sendPrompt();
	expect(await pi.runCommand("/account locla acme")).toContain('Did you mean "local"?');
	expect(await pi.runCommand("/account acme --project")).toContain("A project cannot set an account.");
	expect(listKeys(testEnv)).toEqual(["sk-acme", "sk-personal", "sk-personal"]);
	expect(JSON.stringify([testEnv.takeSnapshot(), pi.events])).not.toContain("sk-");
});

test("a token refresh acts on the account's entry alone", async ({ testEnv }) => {
	const createExpired = (code) => ({ type: "oauth", access: "old", refresh: `${code} 0`, expires: 0 });
	await testEnv.runPrint([], useOAuth(testEnv, { sub: createExpired("personal"), "sub@acme": createExpired("acme") }));
	expect(listKeys(testEnv)).toEqual(["acme-1"]);
	expect(testEnv.readJson(AUTH)).toMatchObject({ sub: createExpired("personal"), "sub@acme": { access: "acme-1" } });
});

test("/login and /logout in the terminal act on the account's entry alone", async ({ testEnv }) => {
	const personal = { type: "oauth", access: "personal", refresh: "personal 0", expires: Date.now() + 3_600_000 };
	const pi = await testEnv.startTerminal([], useOAuth(testEnv, { sub: personal }));
	pi.submitLine("/login sub");
	await pi.waitForText("Enter the code");
	pi.submitLine("acme");
	await pi.waitForText("Logged in to Scripted subscription");
	pi.submitLine("hello");
	await pi.waitForText("answer from s");
	expect([listKeys(testEnv), Object.keys(testEnv.readJson(AUTH))]).toEqual([["acme-0"], ["sub", "sub@acme"]]);

	pi.submitLine("/logout");
	await pi.selectRow("Scripted subscription");
	await pi.waitForText("account:acme (no login)");
	expect(testEnv.readJson(AUTH)).toEqual({ sub: personal });
});

test.for([null, "default"])("%s in another letter case selects the default login", async (name, { testEnv }) => {
	useAccount(testEnv);
	testEnv.writeFile(testEnv.registry, { "*": { accounts: { p: "acme" } }, "~/project": { accounts: { P: name } } });
	await testEnv.runPrint();
	expect(listKeys(testEnv)).toEqual(["sk-personal"]);
});
