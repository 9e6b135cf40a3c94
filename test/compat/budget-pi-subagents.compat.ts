import { createToolCall, expect, waitUntil } from "../support/test.ts";
import { addPaidProvider } from "../usage/support.ts";
import { createPackageTest } from "./support.ts";

const test = createPackageTest("pi-subagents");
const CHILD_PROMPT = "You are the test child.";

test.for([
	["foreground", false],
	["background", true],
])("a %s child that never ends stops at its parent's session budget", async ([, async], { testEnv }) => {
	addPaidProvider(testEnv);
	testEnv.updateRegistryEntry({ model: "p/a", budget: { session: 3 } });
	testEnv.writeFile(
		"agent/agents/child.md",
		`---\nname: child\ndescription: A child\ntools: bash\n---\n${CHILD_PROMPT}\n`,
	);
	const { server } = testEnv;
	server.fallback = ({ model }) => (model === "m" ? createToolCall("bash", { command: "ls" }) : "done");
	const pi = await testEnv.startRpc(["--build"]);
	await pi.sendPrompt("go", createToolCall("subagent", { agent: "child", task: "Look.", model: "paid/m", async }));
	await waitUntil(
		() => server.lastRequest.texts.some((text) => text.includes("The session budget of $3.00")),
		() => JSON.stringify(server.lastRequest.texts.slice(1)),
		90_000,
	);
	expect(server.requestedModels.filter((model) => model === "paid/m")).toHaveLength(3);
	expect(await pi.runCommand("/plan-settings usage")).toMatch(/session +\$3.00 +of +\$3.00/);
});
