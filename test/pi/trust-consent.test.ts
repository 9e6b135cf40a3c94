import { execFileSync } from "node:child_process";
import { trackFiles } from "../save/support.ts";
import { createSelection, describe, expect, test } from "../support/test.ts";

const PIN = ".pi/set-model.json";
const PROJECT = ".pi/plan-build-mode.json";
const YES_TO_P = { trustProject: true, trustedProviders: ["p"] };

describe("a provider that the yes does not cover", () => {
	test.for([
		["a pin", PIN, { model: "cloud/m" }],
		["a preset", PROJECT, { active: "x", presets: { x: { build: "cloud/m" } } }],
		["memory", PROJECT, { modeSelections: { enabled: true, build: "cloud/m" } }],
		["an import", PROJECT, { $import: "./more.json" }],
		["my own preset, which the project activates", PROJECT, { active: "mine" }],
		["a fallback", PIN, { model: "p/gone", fallbackModels: ["cloud/m"] }],
	])("gets no request through %s where there is no UI", async ([, file, content], { testEnv }) => {
		testEnv.addProvider("cloud", ["m"]);
		testEnv.writeFile("agent/plan-build-mode.json", { presets: { mine: "cloud/m" } });
		testEnv.writeFile(".pi/more.json", { model: "cloud/m" });
		testEnv.updateRegistryEntry(YES_TO_P);
		testEnv.writeFile(file, content);
		expect([(await testEnv.runPrint()).status, testEnv.server.requestedModels]).toEqual([1, []]);
		testEnv.runCli("trust");
		await testEnv.runPrint();
		expect(testEnv.server.requestedModels).toEqual(["cloud/m"]);
	});

	test("asks over RPC at the first prompt, also after a first save has trusted the project", async ({ testEnv }) => {
		testEnv.addProvider("cloud", ["m"]);
		expect(testEnv.runCli("set showPlanTitle true --project").stdout).toContain("this save also trusts the project");
		testEnv.writeFile(PIN, { model: "cloud/m" });
		const pi = await testEnv.startRpc();
		expect(await pi.runCommand("hello", "Cancel")).toContain("has a provider that the project did not name");
		expect(testEnv.server.requestedModels).toEqual([]);
		pi.answers.push("Trust this project with cloud");
		expect([(await pi.sendPrompt()).to, testEnv.readRegistry()[testEnv.project].trustedProviders]).toEqual([
			"cloud/m",
			["cloud"],
		]);
	});

	test("is no obstacle to the user's own choice of it, nor to their own save into the project", async ({ testEnv }) => {
		testEnv.addProvider("cloud", ["m"]);
		testEnv.updateRegistryEntry(YES_TO_P);
		testEnv.writeFile(PIN, createSelection("a"));
		expect(await (await testEnv.startRpc(["--model", "cloud/m"])).runCommand("/set-model set")).toContain(
			"now covers cloud",
		);
		expect((await testEnv.runPrint()).request.to).toBe("cloud/m");
	});

	test.for([
		["an earlier yes", (testEnv) => testEnv.trustProject()],
		["a yes in Pi", (testEnv) => testEnv.writeFile("agent/trust.json", { [testEnv.project]: true })],
	])("does not exist under %s, which covers all", async ([, agree], { testEnv }) => {
		testEnv.addProvider("cloud", ["m"]);
		testEnv.writeFile(PIN, { model: "cloud/m" });
		agree(testEnv);
		expect((await testEnv.runPrint()).request.to).toBe("cloud/m");
	});
});

test("files that a pull brings beside Pi's own stay off over RPC, after a save and a reload", async ({ testEnv }) => {
	const pi = await testEnv.startRpc();
	testEnv.writeFile(".pi/settings.json", { defaultProvider: "p", defaultModel: "c" });
	testEnv.writeFile(PIN, createSelection("a"));
	for (const act of [() => pi.runCommand("/fmodel default p/b"), () => pi.reload()]) {
		expect([await act(), await pi.getNextSelection()]).toEqual([
			expect.stringContaining("is not trusted yet"),
			"b:medium",
		]);
	}
});

test.for([
	["text in place of false", (key) => `{${key}: {"trustProject": "false"}}`],
	["a number", (key) => `{${key}: {"trustProject": 0}}`],
	["a misspelled key", (key) => `{${key}: {"trustProjet": false}}`],
	["a syntax error", (key) => `{${key}: {"trustProject": false} "*": {}}`],
])("an answer with %s is no yes, under a folder that Pi trusts", async ([, registry], { testEnv }) => {
	testEnv.writeFile("agent/trust.json", { [testEnv.home]: true });
	testEnv.writeFile(PIN, createSelection("a"));
	testEnv.writeFile(testEnv.registry, registry(JSON.stringify(testEnv.project)));
	const { stderr } = await testEnv.runPrint();
	expect([stderr, testEnv.server.requestedModels.includes("p/a")]).toEqual([
		expect.stringContaining(".pi/set-model.json is off"),
		false,
	]);
});

test.for([
	["a yes", { entry: YES_TO_P }, ["p/a"]],
	["a yes in Pi", { inPi: true }, ["p/a"]],
	["a yes to other providers", { entry: { trustProject: true, trustedProviders: [] } }, []],
	["a no", { entry: { trustProject: false }, policy: "always" }, ["p/base"]],
])("a new worktree takes its main checkout's answer: %s", async ([, { entry, inPi, policy }, reached], { testEnv }) => {
	testEnv.writeFile(PIN, createSelection("a"));
	trackFiles(testEnv, testEnv.project, PIN);
	for (const command of ["commit -m first", "worktree add ../tree"]) {
		const args = `-c user.name=t -c user.email=t@example.com ${command}`.split(" ");
		execFileSync("git", args, { cwd: testEnv.project, env: testEnv.env, stdio: "ignore" });
	}
	if (entry) testEnv.updateRegistryEntry(entry);
	if (inPi) testEnv.writeFile("agent/trust.json", { [testEnv.project]: true });
	testEnv.updatePiSettings({ defaultProjectTrust: policy });
	await testEnv.runPrint([], { cwd: testEnv.resolvePath("~/tree") });
	expect(testEnv.server.requestedModels).toEqual(reached);
});
