import { createToolCall, expect } from "../support/test.ts";
import { createPackageTest } from "./support.ts";

const test = createPackageTest("@aliou/pi-processes");
const createStartCall = (command) => createToolCall("process", { action: "start", name: "job", command });
const LIST_CALL = createToolCall("process", { action: "list" });

test("in Plan, an answer covers one action, and a command is judged", async ({ testEnv }) => {
	testEnv.writeFile("a", "");
	const pi = await testEnv.startRpc();
	pi.answers.push("Allow for this session");
	const { texts } = await pi.sendPrompt("go", LIST_CALL, LIST_CALL, createStartCall("rm a"));
	expect([pi.dialogs.length, texts.at(-1)]).toEqual([1, expect.stringMatching(/^Blocked/)]);
	await pi.sendPrompt("go", createToolCall("process", { action: "clear" }));
	expect([pi.dialogs.length, testEnv.hasFile("a")]).toEqual([2, true]);
});

test("the block lists apply to a command, in an allowed tool and in Build too", async ({ testEnv }) => {
	testEnv.updateRegistryEntry({
		guard: { allowTools: ["process"], blockCommands: ["ls"], alwaysBlockCommands: ["touch"] },
	});
	const pi = await testEnv.startRpc();
	expect((await pi.sendPrompt("go", createStartCall("ls"))).texts.at(-1)).toMatch(/^Blocked.*blockCommands/);
	await pi.runCommand("/build");
	expect((await pi.sendPrompt("go", createStartCall("touch b"))).texts.at(-1)).toMatch(/^Blocked.*alwaysBlockCommands/);
	expect([pi.dialogs, testEnv.hasFile("b")]).toEqual([[], false]);
});
