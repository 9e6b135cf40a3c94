import { join } from "node:path";
import { createToolCall, expect } from "../support/test.ts";
import { createPackageTest } from "./support.ts";

const test = createPackageTest("pi-mcp-adapter");
const LOOK_CALL = createToolCall("mcp", { tool: "docs_look" });
const READING_CALLS = [
	createToolCall("mcp", { search: "look" }),
	createToolCall("mcp", { search: "era" }),
	LOOK_CALL,
	LOOK_CALL,
];

function startWithServer(testEnv) {
	const docs = { command: process.execPath, args: [join(import.meta.dirname, "mcp-server.mjs")], cwd: testEnv.project };
	testEnv.writeFile("~/.config/mcp/mcp.json", { mcpServers: { docs } });
	testEnv.writeFile("a", "");
	testEnv.updatePiSettings({ extensions: ["-builtin:mcp"] });
	return testEnv.startRpc();
}

test("in Plan, each action and each server tool needs one answer at most, which covers no other", async ({
	testEnv,
}) => {
	const pi = await startWithServer(testEnv);
	pi.answers.push("Allow for this session", "Allow for this session");
	const { texts } = await pi.sendPrompt("go", ...READING_CALLS);
	expect(texts.at(-1)).toContain("result of look");
	expect(pi.dialogs.length).toBeLessThanOrEqual(2);
	pi.answers = [];
	await pi.sendPrompt("go", createToolCall("mcp", { tool: "docs_erase" }));
	expect([pi.dialogs.at(-1).title, testEnv.hasFile("a")]).toEqual([expect.stringMatching(/docs_+erase/), true]);
});

test('with allowTools: ["mcp"], no call asks', async ({ testEnv }) => {
	testEnv.updateRegistryEntry({ guard: { allowTools: ["mcp"] } });
	const pi = await startWithServer(testEnv);
	const { texts } = await pi.sendPrompt("go", ...READING_CALLS);
	expect([texts.at(-1), pi.dialogs]).toEqual([expect.stringContaining("result of look"), []]);
});
