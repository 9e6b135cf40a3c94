import { createSelection, expect, test } from "../support/test.ts";

const PIN = ".pi/set-model.json";

test("a cloned repository picks no model until the user agrees", async ({ testEnv }) => {
	testEnv.writeFile(PIN, createSelection("a"));
	const notice = ".pi/set-model.json is off: this project is not trusted yet. Turn on with /plan-settings trust.";
	expect(await testEnv.runPrint()).toMatchObject({ stderr: `${notice}\n`, request: { model: "base" } });
	const pi = await testEnv.startRpc();
	expect([await pi.getNextSelection(), pi.noticeText, pi.dialogs]).toEqual(["base:medium", notice, []]);
	await pi.runCommand("/plan-settings trust");
	expect([await pi.getNextSelection(), testEnv.readRegistry()]).toEqual([
		"a:medium",
		{ [testEnv.project]: { trustProject: true, trustedProviders: ["p"] } },
	]);
	await pi.runCommand("/plan-settings untrust");
	expect(await pi.getNextSelection()).toBe("base:medium");
	expect(await pi.runCommand("/set-model set")).toContain(
		"Not saved. Project files are off: you chose not to trust this project.",
	);
	expect([testEnv.readJson(PIN), testEnv.hasFile("agent/trust.json")]).toEqual([createSelection("a"), false]);
});

test.for([
	["--approve over the registry's no", { args: ["--approve"], registry: false }, "a"],
	["--no-approve over the registry's yes", { args: ["--no-approve"], registry: true }, "base"],
	["Pi's saved no over the registry's yes", { saved: false, registry: true }, "base"],
	["the registry's no over Pi's saved yes", { saved: true, registry: false }, "base"],
	["Pi's saved yes", { saved: true }, "a"],
	["defaultProjectTrust always", { policy: "always" }, "a"],
	["defaultProjectTrust never", { policy: "never" }, "base"],
	["the registry's yes over defaultProjectTrust never", { policy: "never", registry: true }, "a"],
])("the first rule that applies decides: %s", async ([, { args, registry, saved, policy }, model], { testEnv }) => {
	testEnv.writeFile(PIN, createSelection("a"));
	testEnv.updateRegistryEntry({ trustProject: registry });
	testEnv.updatePiSettings({ defaultProjectTrust: policy });
	if (saved === false) testEnv.writeFile(".pi/settings.json", {});
	if (saved !== undefined) testEnv.writeFile("agent/trust.json", { [testEnv.project]: saved });
	expect((await testEnv.runPrint(args)).request.model).toBe(model);
});

test("Pi's yes for a package says nothing about the monorepo above it", async ({ testEnv }) => {
	testEnv.writeFile(PIN, createSelection("a"));
	testEnv.writeFile("pkg/.pi/set-model.json", { thinkingLevel: "low" });
	testEnv.writeFile("agent/trust.json", { [testEnv.resolvePath("pkg")]: true });
	expect((await testEnv.runPrint([], { cwd: testEnv.resolvePath("pkg") })).request.modelAndLevel).toBe("base:low");
});

test("a save beside files that were already there is no yes to them", async ({ testEnv }) => {
	testEnv.writeFile(".pi/plan-build-mode.json", { thinkingLevel: "low" });
	const pi = await testEnv.startRpc();
	expect(await pi.runCommand("/set-model set")).toContain("It is off until you trust this project");
	expect([testEnv.hasFile(PIN), testEnv.hasFile(testEnv.registry)]).toEqual([true, false]);
});

test("another extension's plan-mode.json raises no question, and is never written", async ({ testEnv }) => {
	const theirs = '{"plan":{"id":"m","effort":"high"}}';
	for (const name of [".pi/plan-mode.json", "agent/plan-mode.json"]) testEnv.writeFile(name, theirs);
	const pi = await testEnv.startRpc();
	expect(pi.noticeText).toBe("");
	await pi.runCommand("/preset add x --project", "p/a", "high", "p/b", "low");
	expect([testEnv.readFile(".pi/plan-mode.json"), testEnv.readFile("agent/plan-mode.json")]).toEqual([theirs, theirs]);
	expect(testEnv.readRegistry()).toEqual({
		[testEnv.project]: { trustProject: true, trustedProviders: ["p"] },
	});
});

test("explain and check work in Pi, and explain knows the session's own choices", async ({ testEnv }) => {
	testEnv.updateRegistryEntry(createSelection("a"));
	testEnv.writeFile(PIN, '{"thinkingLevel":"hihg"}');
	const pi = await testEnv.startRpc();
	await pi.pickModel("b");
	const explained = await pi.runCommand("/plan-settings explain");
	expect(explained).toMatch(/Plan +p\/b:medium +your choice in this session\n +over +p\/a +the folder pin in/);
	expect(explained).toMatch(/⊘ project +\.pi\/set-model\.json +off: this project is not trusted yet/);
	expect(await pi.runCommand("/plan-settings explain defaultMode")).toMatch(
		/^Settings\n {2}defaultMode {2}plan {2}default\n\nLayers, highest first\n {2}⊘ project/,
	);
	expect(await pi.runCommand("/plan-settings check")).toBe(
		'.pi/set-model.json:1:18 thinkingLevel: "hihg" is not a thinking level. Did you mean "high"?\n1 error and 0 warnings in 2 files.',
	);
});
