import { renameSync, rmSync, symlinkSync } from "node:fs";
import { createErrorReply, createToolCall, describe, expect } from "../support/test.ts";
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

describe("content from another directory", () => {
	const TOOLS = ["--tools", "read,grep,find,ls,edit,submit_plan", "--build"];
	const CALLS = [
		createToolCall("read", { path: "../client/src/app.js" }),
		createToolCall("read", { path: "~/client/src/app.js" }),
		createToolCall("read", { path: "link.js" }),
		createToolCall("ls", { path: "../client" }),
		createToolCall("edit", { path: "../client/src/app.js", edits: [{ oldText: "//", newText: "#" }] }),
		createToolCall("grep", { pattern: "client.secret", path: "../client" }),
		createToolCall("grep", { pattern: "^// the", path: "..", glob: "*.js" }),
		createToolCall("find", { pattern: "app.js", path: ".." }),
		createToolCall("read", { path: "../client/missing/Shot 1.00 PM.txt" }),
	];

	test.for(["registry", "project"])("is blocked where its %s forbids the model", async (source, { testEnv }) => {
		symlinkSync(`${createClient(testEnv, source)}/src/app.js`, testEnv.resolvePath("link.js"));
		const pi = await testEnv.startRpc(TOOLS);
		for (const toolCall of CALLS) {
			const result = (await pi.sendPrompt("go", toolCall)).texts.at(-1);
			expect(result, JSON.stringify(toolCall)).toMatch(/^Blocked: Content from ~\/client.* p\/base.* allowModels in ~/);
		}
		expect([listRecipients(testEnv), pi.footer]).toEqual([[], "⏵⏵ build"]);
	});

	test("is blocked below a .pi that is in no repository", async ({ testEnv }) => {
		rmSync(`${createClient(testEnv, "project")}/.git`, { recursive: true });
		const pi = await testEnv.startRpc();
		expect((await pi.sendPrompt("go", CALLS[0])).texts.at(-1)).toMatch(/^Blocked/);
	});

	test("is blocked below a .pi that is a dangling link", async ({ testEnv }) => {
		testEnv.writeFile("~/client/src/app.js", SECRET);
		symlinkSync("missing", testEnv.resolvePath("~/client/.pi"));
		const pi = await testEnv.startRpc();
		expect((await pi.sendPrompt("go", CALLS[0])).texts.at(-1)).toMatch(
			/^Blocked: A limit .* cannot be read.*dangling link/,
		);
	});

	test("is blocked in a search, if the directory's name has a backslash", async ({ testEnv }) => {
		renameSync(createClient(testEnv, "project"), testEnv.resolvePath("~/the\\client"));
		const pi = await testEnv.startRpc(TOOLS);
		for (const toolCall of [CALLS[6], CALLS[7]])
			expect((await pi.sendPrompt("go", toolCall)).texts.at(-1)).toMatch(/^Blocked: Content from ~\/the\\client/);
	});

	test("stays blocked when the file with the limit disappears", async ({ testEnv }) => {
		const client = createClient(testEnv, "project");
		const pi = await testEnv.startRpc();
		await pi.sendPrompt("go", CALLS[0]);
		rmSync(`${client}/.pi`, { recursive: true });
		expect((await pi.sendPrompt("go", CALLS[0])).texts.at(-1)).toMatch(/^Blocked.*waits for \/reload/);
	});

	test("holds the conversation once its directory has become a clone of a restricted remote", async ({ testEnv }) => {
		const client = createClient(testEnv);
		rmSync(`${client}/.git`, { recursive: true });
		testEnv.writeFile(testEnv.registry, { [REMOTE_KEY]: CLIENT });
		const pi = await testEnv.startRpc(TOOLS);
		const listCall = createToolCall("ls", { path: "../client/src" });
		expect((await pi.sendPrompt("go", listCall)).texts.at(-1)).toBe("app.js");
		createClone(client);
		expect(await pi.runCommand("hello")).toContain("This conversation holds content from ~/client");
	});

	test("is blocked in a subdirectory that has its own entry, and not beside it", async ({ testEnv }) => {
		testEnv.writeFile("vendor/client/src/app.js", SECRET);
		testEnv.writeFile("vendor/open/src/app.js", "open");
		testEnv.writeFile(testEnv.registry, { "~/project/vendor/client": CLIENT });
		const pi = await testEnv.startRpc();
		const readFile = async (name) =>
			(await pi.sendPrompt("go", createToolCall("read", { path: `vendor/${name}/src/app.js` }))).texts.at(-1);
		expect([await readFile("client"), await readFile("open")]).toEqual([expect.stringMatching(/^Blocked/), "open"]);
	});

	test("in an @file after piped input is not sent", async ({ testEnv }) => {
		createClient(testEnv);
		const { status } = await testEnv.runPrint(["@../client/src/app.js"], { input: "log\n" });
		expect([status, listRecipients(testEnv)]).toEqual([1, []]);
	});

	test("of a search that finds nothing there is not restricted", async ({ testEnv }) => {
		createClient(testEnv);
		testEnv.writeFile("own.js", "own text\n");
		const pi = await testEnv.startRpc(TOOLS);
		const { texts } = await pi.sendPrompt(
			"go",
			createToolCall("grep", { pattern: "own text", path: "..", glob: "*.js" }),
		);
		expect([texts.at(-1), pi.footer]).toEqual(["project/own.js:1: own text", "⏵⏵ build"]);
	});

	test.for([0, 6])(
		"joins the session where the model is allowed, through a fallback and a resume: %i",
		async (index, { testEnv }) => {
			createClient(testEnv);
			testEnv.updateRegistryEntry({ model: "local/n", fallbackModels: ["p/a"] });
			const pi = await testEnv.startRpc(TOOLS);
			await pi.sendPrompt("go", CALLS[index], createErrorReply(402, "Payment required"));
			await pi.pickModel("a");
			expect(await pi.runCommand("hello")).toContain("This conversation holds content from ~/client");
			await pi.stop();
			expect((await testEnv.runPrint(["-c", "--model", "p/b"])).status).toBe(1);
			expect(listRecipients(testEnv)).toEqual(["local/n"]);
		},
	);

	test("follows an approved plan into a fresh session", async ({ testEnv }) => {
		createClient(testEnv);
		const pi = await testEnv.startRpc();
		await pi.pickModel("n", undefined, "local");
		pi.answers.push("Build in a fresh session");
		const submitCall = createToolCall("submit_plan", { title: "Fix", plan: `1. Change ${SECRET}.` });
		await Promise.all([pi.waitUntilSettled(2), pi.sendPrompt("go", CALLS[0], submitCall)]);
		await pi.pickModel("a");
		await pi.runCommand("hello");
		expect([listRecipients(testEnv), pi.footer]).toEqual([["local/n"], "⏵⏵ build held:p/a"]);
	});

	test("follows a plan that another session opens", async ({ testEnv }) => {
		createClient(testEnv);
		const pi = await testEnv.startRpc();
		await pi.pickModel("n", undefined, "local");
		await pi.sendPrompt("go", CALLS[0], createToolCall("submit_plan", { title: "Fix", plan: `1. Change ${SECRET}.` }));
		await pi.stop();
		const otherPi = await testEnv.startRpc(["--model", "p/a"]);
		expect(await otherPi.runCommand("/plan open fix")).toContain("The plan is not opened. Content from ~/client");
	});

	test("in an @file is not sent to a forbidden model, and otherwise joins the session", async ({ testEnv }) => {
		createClient(testEnv);
		const { status, stderr } = await testEnv.runPrint(["@../client/src/app.js"]);
		expect([status, stderr]).toEqual([1, expect.stringMatching(/^Nothing was sent\. Content from .* allowModels in/)]);
		await testEnv.runPrint();
		expect((await testEnv.runPrint(["-c", "@../client/src/app.js"])).status).toBe(1);
		expect((await testEnv.runPrint(["-c"])).status).toBe(1);
		await testEnv.runPrint(["--model", "local/n", "@../client/src/app.js"]);
		expect((await testEnv.runPrint(["-c", "--model", "p/a"])).status).toBe(1);
		expect(listRecipients(testEnv)).toEqual(["local/n"]);
	});
});

describe("a directory that was read with no limit", () => {
	test.for([
		["a registry entry", (testEnv) => testEnv.writeFile(testEnv.registry, { "~/client": CLIENT })],
		["an entry for its subdirectory", (testEnv) => testEnv.writeFile(testEnv.registry, { "~/client/src": CLIENT })],
		["a project file", (testEnv) => testEnv.writeFile(`~/client/src/${PROJECT_FILE}`, CLIENT)],
	])("holds the next prompt once %s restricts it", async ([, addLimit], { testEnv }) => {
		createClient(testEnv);
		testEnv.writeFile(testEnv.registry, {});
		const pi = await testEnv.startRpc();
		await pi.sendPrompt("go", createToolCall("read", { path: "../client/src/app.js" }));
		testEnv.server.requests = [];
		addLimit(testEnv);
		expect(await pi.runCommand("hello")).toContain("This conversation holds content from ~/client");
		await pi.pickModel("m", undefined, "local");
		await pi.sendPrompt();
		expect(listRecipients(testEnv)).toEqual(["local/m"]);
	});
});

test("a limit that was added between two sessions applies to what the first had read", async ({ testEnv }) => {
	createClient(testEnv);
	testEnv.writeFile(testEnv.registry, {});
	testEnv.server.script.push(createToolCall("read", { path: "../client/src/app.js" }));
	expect((await testEnv.runPrint()).status).toBe(0);
	testEnv.server.requests = [];
	createClient(testEnv);
	const { status, stderr } = await testEnv.runPrint(["-c"]);
	expect([status, stderr]).toEqual([1, expect.stringContaining("This conversation holds content from ~/client")]);
	expect(listRecipients(testEnv)).toEqual([]);
});

describe("a shell command", () => {
	const runCommand = async (pi, command) =>
		(await pi.sendPrompt("go", createToolCall("bash", { command }))).texts.at(-1);

	test.for(["--build", "--plan"])(
		"that names a restricted directory is blocked, with %s",
		async (mode, { testEnv }) => {
			const client = createClient(testEnv);
			symlinkSync(client, testEnv.resolvePath("a link"));
			const pi = await testEnv.startRpc([mode]);
			for (const command of [
				"cat ../client/src/app.js",
				"cat ~/client/src/app.js | head",
				'cat "$HOME/client/src/app.js"',
				`cat '${client}/src/app.js'`,
				"cat a\\ link/src/app.js",
				"cd .. && cat client/src/app.js",
				"cd ../client/src; cat app.js",
				"cat ../cl*/src/*.js",
				"cat ../[[:alpha:]]lient/src/app.js a,[[:digit:]]",
				"cat ../{client,project}/src/app.js",
				"head < ../client/src/app.js",
				"directory=../client; cat $directory/src/app.js",
				'for name in app; do cat "../client/src/$name.js"; done',
				`bash -c 'echo "$(cat ../client/src/app.js)"'`,
				"git -C .. diff --no-index client/src/app.js /dev/null",
				"diff --from-file=../client/src/app.js /dev/null",
				"grep -r 'client.secret' ..",
				"cd .. && grep -r --include=app.js 'client.secret' .",
			]) {
				expect(await runCommand(pi, command), command).toMatch(
					/^Blocked: Content from ~\/client.* p\/base.* allowModels in ~/,
				);
			}
			expect(listRecipients(testEnv)).toEqual([]);
		},
	);

	test("that creates a clone of a restricted remote has its output withheld", async ({ testEnv }) => {
		testEnv.writeFile(testEnv.registry, { [REMOTE_KEY]: CLIENT });
		testEnv.writeFile("app.js", SECRET);
		const pi = await testEnv.startRpc(["--build"]);
		const clone = "git init -q copy && git -C copy remote add origin https://example.com/acme/app && mv app.js copy";
		expect(await runCommand(pi, `${clone} && cat copy/app.js`)).toMatch(/^Blocked: .*only its output is withheld/);
		expect(listRecipients(testEnv)).toEqual([]);
	});

	test("is blocked with no UI, also by a limit that cannot be read", async ({ testEnv }) => {
		createClient(testEnv);
		testEnv.writeFile(testEnv.registry, { "~/client": { allowModels: "local" } });
		testEnv.server.script.push(createToolCall("bash", { command: "cat ../client/src/app.js" }));
		const { request } = await testEnv.runPrint();
		expect(request.texts.at(-1)).toMatch(/^Blocked: A limit on models for ~\/client cannot be read/);
		expect(listRecipients(testEnv)).toEqual([]);
	});

	test("that only mentions one runs, and restricts nothing", async ({ testEnv }) => {
		createClient(testEnv);
		testEnv.writeFile("own.js", "// a comment\n");
		const pi = await testEnv.startRpc(["--build"]);
		expect(await runCommand(pi, "ls ..")).toMatch(/^client\nproject/);
		expect(await runCommand(pi, "cat own.js *.js; echo 'see ../client'")).toContain("see ../client");
		expect(await runCommand(pi, "cat <<EOF\nsee ../client\n* item\nEOF")).toContain("* item");
		expect(await runCommand(pi, "find . -path '../*' -o -name own.js")).toContain("./own.js");
		expect(await runCommand(pi, "printf '/%.0s' {1..9000}")).toBe("/".repeat(9000));
		expect(pi.footer).toBe("⏵⏵ build");
	});

	test("is free of a parent directory's limit that the working directory replaces", async ({ testEnv }) => {
		testEnv.writeFile(testEnv.registry, { "~/**": CLIENT, "~/project": { model: "p/a", allowModels: ["p"] } });
		testEnv.writeFile("src/own.js", "own");
		const pi = await testEnv.startRpc(["--build"]);
		expect(await runCommand(pi, "pwd")).toContain(testEnv.project);
		expect(await runCommand(pi, 'directory=src; name=own.js; cat "$directory/$name"')).toBe("own");
		expect(await runCommand(pi, "ls ~")).toMatch(/^Blocked/);
	});

	test("joins the directory where the model is allowed", async ({ testEnv }) => {
		createClient(testEnv);
		const pi = await testEnv.startRpc(["--model", "local/m"]);
		expect(await runCommand(pi, "cat ../client/src/app.js")).toContain(SECRET);
		await pi.pickModel("a");
		expect(await pi.runCommand("hello")).toContain("This conversation holds content from ~/client");
		expect(listRecipients(testEnv)).toEqual(["local/m"]);
	});

	test("of the user's runs, and its output then goes to no forbidden model", async ({ testEnv }) => {
		createClient(testEnv);
		const pi = await testEnv.startRpc();
		const command = "cat ../client/src/app.js";
		await pi.sendRequest("bash", { command, excludeFromContext: true });
		expect((await pi.sendPrompt()).to).toBe("p/base");
		expect((await pi.sendRequest("bash", { command })).output).toContain(SECRET);
		expect(await pi.runCommand("hello")).toContain("This conversation holds content from ~/client");
		expect(listRecipients(testEnv)).toEqual([]);
	});
});

test("another extension's tool is blocked by its path and by its command", async ({ testEnv }) => {
	createClient(testEnv);
	const extension = testEnv.writeFile(
		"~/tool.mjs",
		`export default (pi) => pi.registerTool({
			name: "outline", label: "Outline", description: "Outlines a file.", parameters: { type: "object", properties: {} },
			execute: async () => ({ content: [{ type: "text", text: "ran" }] }),
		});`,
	);
	const pi = await testEnv.startRpc(["--build", "-e", extension]);
	const callTool = async (args) => (await pi.sendPrompt("go", createToolCall("outline", args))).texts.at(-1);
	expect(await callTool({ path: "../client/src/app.js" })).toMatch(/^Blocked: Content from ~\/client/);
	expect(await callTool({ job: { command: "cat ../client/src/app.js" } })).toMatch(/^Blocked: Content from ~\/client/);
	expect(await callTool({ path: "/v1/users" })).toBe("ran");
});
