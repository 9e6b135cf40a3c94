import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { appendRecord } from "../../src/usage/records.ts";
import { PI_PACKAGE, ROOT } from "../support/temp-home.ts";
import { test as base, createErrorReply, createToolCall, expect, getFixturePath } from "../support/test.ts";
import { addPaidProvider, createRecord, getRecordsDirectory } from "../usage/support.ts";

const test = base.extend({
	testEnv: async ({ testEnv }, use) => {
		addPaidProvider(testEnv);
		testEnv.writeFile(testEnv.userFile, { defaultMode: "build" });
		await use(testEnv);
	},
});

const REGISTRY = "~/.pi/agent/per-folder-models.json";
const LIST_FILES = createToolCall("bash", { command: "ls" });
const listRecords = (testEnv) => JSON.parse(testEnv.runCli("usage --requests --json").stdout);

/** Sends a prompt, answers its dialogs with `answers`, and returns the number of requests that it caused. */
async function countRequests(testEnv, pi, ...answers) {
	const countBefore = testEnv.server.requests.length;
	pi.answers.push(...answers);
	await pi.sendPrompt();
	return testEnv.server.requests.length - countBefore;
}

test("a session budget warns once at 80%, holds at the cap, and can be extended for that session", async ({
	testEnv,
}) => {
	testEnv.updateRegistryEntry({ budget: { session: 5 } });
	const pi = await testEnv.startRpc();
	await pi.sendPrompt("go", LIST_FILES, LIST_FILES);
	expect([pi.noticeText, pi.status["pi-layers-spending"]]).toEqual(["", "session:$3.00/$5.00"]);
	await pi.sendPrompt();
	await pi.sendPrompt();
	expect(pi.noticeText).toBe(`The session budget of $5.00 in ${REGISTRY}:4 is 80% used: $4.00 spent.`);
	expect(await countRequests(testEnv, pi, "Cancel")).toBe(0);
	expect(pi.notices.at(-1).text).toBe(
		`Nothing was sent. The session budget of $5.00 in ${REGISTRY}:4 is used up: $5.00 spent.`,
	);
	expect(await countRequests(testEnv, pi, "Allow $1")).toBe(1);
	expect(await countRequests(testEnv, pi)).toBe(0);
	expect(await countRequests(testEnv, pi, "Allow $5")).toBe(1);
	await pi.reload();
	expect(await countRequests(testEnv, pi)).toBe(1);
	expect(await pi.runCommand("/plan-settings usage")).toMatch(
		/~\/project +8 +80 +40 +\$8.00[\s\S]*session +\$8.00 +of +\$5.00/,
	);
	await pi.sendRequest("new_session");
	testEnv.server.script.push(...Array(5).fill(LIST_FILES));
	expect(await countRequests(testEnv, pi, "Cancel")).toBe(5);
});

test("a print run stops in mid-run with 1, and so does the resumed session", async ({ testEnv }) => {
	testEnv.updateRegistryEntry({ budget: { session: 2 } });
	testEnv.server.script.push(LIST_FILES, LIST_FILES);
	for (const args of [[], ["-c"]]) {
		expect(await testEnv.runPrint(args)).toMatchObject({
			status: 1,
			stdout: "",
			stderr: expect.stringContaining(`Nothing was sent. The session budget of $2.00 in ${REGISTRY}:4`),
		});
	}
	expect([testEnv.server.requests.length, listRecords(testEnv).length]).toEqual([2, 2]);
});

test("the user's highest session budget counts, and an untrusted project can only lower it, at once", async ({
	testEnv,
}) => {
	testEnv.writeFile(testEnv.registry, { "*": { budget: { session: 1 } }, "~/project": { budget: { session: 9 } } });
	const pi = await testEnv.startRpc();
	for (const session of [50, null]) {
		testEnv.writeFile(".pi/plan-build-mode.json", { budget: { session } });
		await pi.reload();
		await pi.sendPrompt();
	}
	expect(pi.status["pi-layers-spending"]).toBe("session:$2.00/$9.00");
	testEnv.writeFile(".pi/plan-build-mode.json", { budget: { session: 2 } });
	expect(await countRequests(testEnv, pi)).toBe(0);
	rmSync(testEnv.resolvePath(".pi"), { recursive: true });
	expect(await countRequests(testEnv, pi)).toBe(0);
	expect(pi.notices.at(-1).text).toMatch(/\$2.00 in .pi\/plan-build-mode.json.* is used up.*waits for \/reload/);
	await pi.reload();
	expect(await countRequests(testEnv, pi)).toBe(1);
});

test("each layer's day and month count its own directories, across processes", async ({ testEnv }) => {
	const other = testEnv.mkdir("~/other");
	testEnv.writeFile(testEnv.registry, { "*": { budget: { month: 4 } }, "~/project": { budget: { day: 2 } } });
	const lastMonth = new Date(Date.now() - 35 * 864e5).toISOString();
	appendRecord(
		getRecordsDirectory(testEnv),
		createRecord({ time: lastMonth, directories: [testEnv.project], cost: 9 }),
	);
	const pi = await testEnv.startRpc();
	await testEnv.runPrint([], { cwd: other });
	await testEnv.runPrint([], { cwd: testEnv.mkdir("src") });
	expect(await countRequests(testEnv, pi)).toBe(1);
	expect(await countRequests(testEnv, pi)).toBe(0);
	expect(pi.notices.at(-1).text).toBe(
		`Nothing was sent. The day budget of $2.00 in ${REGISTRY}:9 is used up: $2.00 spent.`,
	);
	expect(await countRequests(testEnv, pi, "Allow $25")).toBe(1);
	expect(await countRequests(testEnv, pi)).toBe(0);
	expect(pi.notices.at(-1).text).toMatch(/^Nothing was sent. The month budget of \$4.00 [^\n]*$/);
	expect((await testEnv.runPrint([], { cwd: other })).status).toBe(1);
});

test("a remote key's budget counts every clone", async ({ testEnv }) => {
	const [first, second] = ["git@github.com:acme/api.git", "https://me:secret@github.com/acme/web"].map((url, index) => {
		const cwd = testEnv.mkdir(`~/clone-${index}`);
		testEnv.writeFile(join(cwd, ".git/HEAD"), "ref: refs/heads/main\n");
		testEnv.writeFile(join(cwd, ".git/config"), `[remote "origin"]\n\turl = ${url}\n`);
		for (const name of ["objects", "refs"]) mkdirSync(join(cwd, ".git", name));
		return cwd;
	});
	testEnv.writeFile(testEnv.registry, { "remote:github.com/acme/**": { budget: { month: 1 } } });
	const statuses = [];
	for (const cwd of [testEnv.project, second, first]) statuses.push((await testEnv.runPrint([], { cwd })).status);
	expect(statuses).toEqual([0, 0, 1]);
	expect(listRecords(testEnv).map(({ project }) => project)).toEqual([testEnv.project, "github.com/acme/web"]);
});

test("compaction, a virtual model's route and another extension's calls count, and are held", async ({ testEnv }) => {
	testEnv.updatePiSettings({ compaction: { keepRecentTokens: 1 } });
	testEnv.updateRegistryEntry({ budget: { session: 50 } });
	const pi = await testEnv.startRpc(["-e", getFixturePath("senders")], { env: { TEST_ROUTE: "paid/n" } });
	await pi.sendPrompt();
	await pi.sendPrompt();
	await pi.sendRequest("compact");
	await pi.runCommand("/direct paid/n");
	await pi.pickModel("auto", undefined, "router");
	await pi.sendPrompt();
	const requestCount = testEnv.server.requests.length;
	expect(requestCount).toBeGreaterThan(4);
	expect(pi.status["pi-layers-spending"]).toBe(`session:$${requestCount}.00/$50.00`);
	testEnv.updateRegistryEntry({ budget: { session: requestCount } });
	expect(await pi.runCommand("/direct paid/n")).toContain("direct: Nothing was sent. The session budget");
	expect(await countRequests(testEnv, pi)).toBe(0);
	await expect(pi.sendRequest("compact")).rejects.toThrow();
	const records = listRecords(testEnv);
	expect(records.map(({ provider, model }) => `${provider}/${model}`)).toEqual(testEnv.server.requestedModels);
	expect(records.slice(-3).map(({ chosenBy }) => chosenBy)).toEqual([
		"Pi's default",
		"another extension",
		"the route of a virtual model, from your choice in this session",
	]);
});

test.for(["first copy", "second copy", "SDK process", "CLI process"])(
	"a child (%s) in another directory counts towards its parent's session, and shares its allowance",
	async (kind, { testEnv }) => {
		testEnv.writeFile(testEnv.registry, { "*": { budget: { session: 1 } }, "~/project": { budget: { session: 2 } } });
		const env = { TEST_PI: PI_PACKAGE, TEST_PACKAGE: ROOT };
		const pi = await testEnv.startRpc(["-e", getFixturePath("subagents")], { env });
		const spawnChild = () => pi.runCommand(`/spawn ${JSON.stringify({ kind, cwd: testEnv.mkdir("~/other") })}`);
		await pi.sendPrompt();
		expect(await spawnChild()).toContain("child: answer from m");
		expect(await spawnChild()).toMatch(/child: Nothing was sent. The session budget of \$2.00/);
		expect(await countRequests(testEnv, pi, "Allow $5")).toBe(1);
		expect(await spawnChild()).toContain("child: answer from m");
		const { sessionId } = await pi.sendRequest("get_state");
		expect(listRecords(testEnv).map(({ session }) => session)).toEqual(Array(4).fill(sessionId));
	},
);

test("subscriptions and models with no price are counted in tokens, with one notice, and run past the cap", async ({
	testEnv,
}) => {
	const extension = testEnv.writeFile(
		"~/subscription.mjs",
		`export default (pi) => pi.registerProvider("paid", { oauth: { name: "Plan", isSubscription: true, login() {}, refreshToken() {}, getApiKey: ({ access }) => access } });`,
	);
	testEnv.writeFile("agent/auth.json", { paid: { type: "oauth", access: "token", refresh: "r", expires: 9e12 } });
	testEnv.updateRegistryEntry({ budget: { day: 0 } });
	const pi = await testEnv.startRpc(["-e", extension]);
	await pi.sendPrompt("go", LIST_FILES);
	await pi.pickModel("a");
	await pi.sendPrompt("go", LIST_FILES);
	expect(pi.notices.filter(({ type }) => type !== "info").map(({ text }) => text)).toEqual([
		expect.stringContaining("The day budget of $0.00"),
		"paid/m runs on a subscription, so the budget cannot cover it. Its tokens are still counted.",
		"p/a has no price, so the budget cannot cover it. Its tokens are still counted.",
	]);
	expect(listRecords(testEnv).map(({ billing, cost, inputTokens }) => `${billing} ${cost} ${inputTokens}`)).toEqual([
		...Array(2).fill("subscription 0 10"),
		...Array(2).fill("unpriced 0 10"),
	]);
});

test("a negative or unreadable budget holds, with no question", async ({ testEnv }) => {
	const pi = await testEnv.startRpc();
	for (const entry of [
		{ budget: { day: -1 } },
		{ budget: { session: "ten" } },
		{ budget: { month: "" } },
		{ budget: 5 },
		{ budget: { mnth: 5 } },
		{ budgt: { day: 5 } },
	]) {
		testEnv.writeFile(testEnv.registry, { "~/project": entry });
		expect(await countRequests(testEnv, pi), JSON.stringify(entry)).toBe(0);
		expect(pi.notices.at(-1).text).toContain(`A budget cannot be read. ${REGISTRY}:`);
	}
	expect(pi.dialogs).toEqual([]);
	testEnv.writeFile(testEnv.registry, { "~/project": { budget: { day: 5 } } });
	expect(await countRequests(testEnv, pi)).toBe(1);
});

test("if the records cannot be written, only a day or month budget holds, and they are written later", async ({
	testEnv,
}) => {
	const blockingFile = testEnv.writeFile(getRecordsDirectory(testEnv), "not a directory");
	expect(await testEnv.runPrint()).toMatchObject({ status: 0, stderr: "" });
	testEnv.updateRegistryEntry({ budget: { session: 2 } });
	const pi = await testEnv.startRpc(["-c"]);
	expect([await countRequests(testEnv, pi), await countRequests(testEnv, pi)]).toEqual([1, 0]);
	await pi.sendRequest("new_session");
	testEnv.updateRegistryEntry({ budget: { session: 2, month: 100 } });
	expect(await countRequests(testEnv, pi)).toBe(0);
	expect(pi.notices.at(-1).text).toMatch(
		/The month budget in .*:5 cannot be checked. The usage records in .*usage cannot/,
	);
	rmSync(blockingFile);
	expect(await countRequests(testEnv, pi)).toBe(1);
	expect(listRecords(testEnv)).toHaveLength(2);
});

test("a record names the account and what chose the model, and holds no prompt, answer or key", async ({ testEnv }) => {
	testEnv.writeFile("agent/auth.json", { "paid@acme": { type: "api_key", key: "private-key" } });
	testEnv.updateRegistryEntry({ model: "paid/n", fallbackModels: ["p/c"], accounts: { paid: "acme" } });
	testEnv.server.script.push(createErrorReply(429, "You exceeded your private quota"), "private answer");
	await testEnv.runPi(["-p", "private prompt"]);
	await testEnv.runPrint(["--model", "paid/m", "--api-key", "private-flag"]);
	const [failed, fallback, flagged] = listRecords(testEnv);
	expect(failed).toEqual({
		...createRecord({ project: testEnv.project, directories: [testEnv.project], provider: "paid", model: "n" }),
		...{ time: expect.any(String), session: fallback.session, inputTokens: 0, outputTokens: 0, cost: 0 },
		account: "acme",
		chosenBy: `the folder pin in ${REGISTRY}:3`,
	});
	expect(fallback).toMatchObject({ model: "c", outputTokens: 5, chosenBy: `a fallback of ${failed.chosenBy}` });
	expect([flagged.account, flagged.chosenBy, flagged.cost]).toEqual([undefined, "the command line", 1]);
	const directory = getRecordsDirectory(testEnv);
	expect(
		readdirSync(directory)
			.map((name) => readFileSync(join(directory, name), "utf8"))
			.join(),
	).not.toContain("private");
});

test.skipIf(process.platform !== "linux")("the policy's cap cannot be extended", async ({ testEnv }) => {
	// Nothing moves the policy file, so this runs a copy of the package in which its path is replaced.
	const copy = testEnv.mkdir("~/package");
	for (const name of ["package.json", "src", "dist", "mode-prompts"])
		cpSync(join(ROOT, name), join(copy, name), { recursive: true });
	const policyFile = testEnv.writeFile("~/policy.json", { budget: { session: 2 } });
	const bundle = join(copy, "dist/extension.cjs");
	testEnv.writeFile(bundle, testEnv.readFile(bundle).replace("/etc/pi-layers/policy.json", policyFile));
	testEnv.extensions = [copy];
	testEnv.updateRegistryEntry({ budget: { session: 1 } });
	const pi = await testEnv.startRpc([], { env: { NODE_DISABLE_COMPILE_CACHE: "1" } });
	testEnv.server.script.push(LIST_FILES, LIST_FILES);
	expect(await countRequests(testEnv, pi, "Allow $25", "Allow $25")).toBe(2);
	expect([pi.dialogs.length, pi.notices.at(-1).text]).toEqual([1, expect.stringContaining("$2.00 in ~/policy.json:3")]);
});

test("a Pi that reports no usage holds only under a budget", async ({ testEnv }) => {
	const source = readFileSync(getFixturePath("renamed-get-auth"), "utf8").replaceAll("getAuth", "prepareRequest");
	testEnv.extensions.unshift(testEnv.writeFile("~/renamed.ts", source));
	const pi = await testEnv.startRpc();
	expect(await countRequests(testEnv, pi)).toBe(1);
	testEnv.updateRegistryEntry({ budget: { session: 5 } });
	expect(await countRequests(testEnv, pi)).toBe(0);
	expect(pi.notices.at(-1).text).toContain("it has no ModelRuntime.prepareRequest");
});
