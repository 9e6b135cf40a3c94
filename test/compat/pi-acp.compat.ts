import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { onTestFinished } from "vitest";
import { PI } from "../support/temp-home.ts";
import { createSelection, createToolCall, expect, waitUntil } from "../support/test.ts";
import { createPackageTest, getPackagePath } from "./support.ts";

const test = createPackageTest();

/** Starts pi-acp as an editor that cancels every question. Returns a function that sends a prompt and awaits its end. */
async function startEditor(testEnv) {
	const launcher = testEnv.writeFile("~/bin/start-pi", `#!/bin/sh\nexec '${process.execPath}' '${PI}' "$@"\n`);
	chmodSync(launcher, 0o755);
	// With `pi` and `npm` on the path, pi-acp would ask the registry for updates.
	const env = { ...testEnv.env, PATH: testEnv.resolvePath("~/bin"), PI_ACP_PI_COMMAND: launcher };
	const adapter = spawn(process.execPath, [join(getPackagePath("pi-acp"), "dist/index.js")], { env });
	const closed = once(adapter, "close");
	onTestFinished(() => void adapter.kill());
	testEnv.running.push({ stop: () => adapter.stdin.end() && closed });
	const messages = [];
	const send = (message) => adapter.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
	createInterface(adapter.stdout).on("line", (line) => {
		const message = JSON.parse(line);
		messages.push(message);
		if (message.method === "session/request_permission") {
			send({ id: message.id, result: { outcome: { outcome: "cancelled" } } });
		}
	});
	const sendRequest = async (method, params) => {
		const id = `request-${messages.length}`;
		send({ id, method, params });
		const findResponse = () => messages.find((message) => message.id === id);
		const { result, error } = await waitUntil(findResponse, () => `no response to ${JSON.stringify(params)}`);
		expect(error).toBeUndefined();
		return result;
	};
	await sendRequest("initialize", { protocolVersion: 1, clientCapabilities: {} });
	const { sessionId } = await sendRequest("session/new", { cwd: testEnv.project, mcpServers: [] });
	return async (text, ...replies) => {
		const start = messages.length;
		testEnv.server.script.push(...replies);
		const { stopReason } = await sendRequest("session/prompt", { sessionId, prompt: [{ type: "text", text }] });
		const updates = messages.slice(start).filter(({ method }) => method === "session/update");
		return { stopReason, thread: JSON.stringify(updates) };
	};
}

test("a held prompt that is cancelled ends its turn with the reason, and the thread goes on", async ({ testEnv }) => {
	testEnv.updateRegistryEntry(createSelection("gone"));
	const sendPrompt = await startEditor(testEnv);
	expect((await sendPrompt("my secret")).thread).toMatch(/Nothing was sent\. p\/gone/);
	expect(testEnv.server.requests).toEqual([]);
	testEnv.updateRegistryEntry(createSelection("a"));
	expect((await sendPrompt("hello")).thread).toContain("answer from a");
});

test("a plan whose approval is not answered says what to type, and typing that builds it", async ({ testEnv }) => {
	const sendPrompt = await startEditor(testEnv);
	const { thread } = await sendPrompt("plan it", createToolCall("submit_plan", { title: "Add a", plan: "Write a." }));
	await sendPrompt(/\/build [\w ]+/.exec(thread)[0], createToolCall("write", { path: "a", content: "x" }));
	expect(testEnv.hasFile("a")).toBe(true);
});

test("a blocked edit says what to type, and typing that ends its turn", async ({ testEnv }) => {
	const sendPrompt = await startEditor(testEnv);
	const writeCall = createToolCall("write", { path: "a", content: "x" });
	expect((await sendPrompt("write it", writeCall)).thread).toContain("/build <");
	await sendPrompt("/build write it", writeCall);
	expect(testEnv.hasFile("a")).toBe(true);
});
