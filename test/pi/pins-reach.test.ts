import { execFileSync } from "node:child_process";
import { createSelection, describe, expect, test } from "../support/test.ts";

const loadModel = async (testEnv, directory) =>
	(await testEnv.runPrint([], { cwd: testEnv.mkdir(directory) })).request.model;

function runGit(testEnv, directory, ...args) {
	const settings = ["user.name=t", "user.email=t@example.com", "protocol.file.allow=always"].flatMap((pair) => [
		"-c",
		pair,
	]);
	execFileSync("git", [...settings, ...args], { cwd: testEnv.mkdir(directory), env: testEnv.env, stdio: "ignore" });
}

function initRepository(testEnv, directory) {
	runGit(testEnv, directory, "init");
	runGit(testEnv, directory, "commit", "--allow-empty", "-m", "first");
}

describe("a pin reaches", () => {
	test("a submodule, the folders below one outside git, and the worktrees of a bare repository", async ({
		testEnv,
	}) => {
		for (const directory of ["~/app", "~/lib"]) initRepository(testEnv, directory);
		runGit(testEnv, "~/app", "submodule", "add", "../lib", "vendor/lib");
		runGit(testEnv, "~/bare", "clone", "--bare", "../lib", "lib.git");
		runGit(testEnv, "~/bare/lib.git", "worktree", "add", testEnv.resolvePath("~/tree"));
		testEnv.writeFile(testEnv.registry, {
			"~/app": createSelection("a"),
			"~/notes": createSelection("b"),
			"~/bare/lib.git": createSelection("c"),
		});
		const models = [];
		for (const directory of ["~/app/vendor/lib/src", "~/notes/2027", "~/tree"])
			models.push(await loadModel(testEnv, directory));
		expect(models).toEqual(["a", "b", "c"]);
	});

	test("nothing below the home folder or the root", async ({ testEnv }) => {
		testEnv.writeFile(testEnv.registry, { "~": createSelection("a"), "/": createSelection("b") });
		expect([await loadModel(testEnv, "~/notes"), await loadModel(testEnv, "~/")]).toEqual(["base", "a"]);
	});

	test("no repository below its folder, and a notice and explain say so", async ({ testEnv }) => {
		testEnv.writeFile(testEnv.registry, { "~/clients": createSelection("a") });
		testEnv.mkdir("~/clients/acme/.git");
		const pi = await testEnv.startRpc([], { cwd: testEnv.resolvePath("~/clients/acme") });
		for (const text of [pi.noticeText, await pi.runCommand("/plan-settings explain")]) {
			expect(text).toMatch(/a pin stops at a repository.*"~\/clients\/\*\*"/);
		}
	});
});

test("a key that can never match gets a warning at the start, with the spelling that works", async ({ testEnv }) => {
	testEnv.writeFile(testEnv.registry, {
		"/clients/*": createSelection("a"),
		"$HOME/clients": createSelection("a"),
		clients: createSelection("a"),
	});
	const { notices } = await testEnv.startRpc();
	expect([notices[0].type, notices[0].text.match(/Write ".*"/g)]).toEqual([
		"warning",
		['Write "/clients/**"', 'Write "~/clients"', 'Write "~/clients"'],
	]);
});

describe("/fmodel --tree", () => {
	test("pins every repository under the folder, in place of the folder's own pin", async ({ testEnv }) => {
		testEnv.writeFile(testEnv.registry, { "~/clients": { ...createSelection("c"), showPlanTitle: true } });
		testEnv.mkdir("~/clients/acme/.git");
		const pi = await testEnv.startRpc([], { cwd: testEnv.resolvePath("~/clients") });
		expect(await pi.runCommand("/fmodel p/a --tree")).toContain(
			"Pinned this folder and every repository under it to p/a",
		);
		expect(testEnv.readJson(testEnv.registry)).toEqual({
			"~/clients": { showPlanTitle: true },
			"~/clients/**": createSelection("a"),
		});
		expect([await pi.getNextSelection(), await loadModel(testEnv, "~/clients/acme"), pi.dialogs]).toEqual([
			"a:medium",
			"a",
			[],
		]);
		await pi.runCommand("/fmodel --tree", "p/b");
		expect(await pi.runCommand("/fmodel clear")).toContain("/fmodel --tree clear");
		expect(await pi.getNextSelection()).toBe("b:medium");
		await pi.runCommand("/fmodel --tree clear");
		expect([await pi.getNextSelection(), testEnv.readJson(testEnv.registry)]).toEqual([
			"base:medium",
			{ "~/clients": { showPlanTitle: true } },
		]);
	});

	test("is offered in a folder that holds repositories, and a no keeps the plain pin", async ({ testEnv }) => {
		const cwd = testEnv.mkdir("~/clients");
		testEnv.mkdir("~/clients/acme/web/.git");
		expect((await testEnv.runPi(["-p", "/fmodel p/c:low"], { cwd })).stderr).toContain("/fmodel --tree pins them too.");
		const pi = await testEnv.startRpc([], { cwd });
		await pi.runCommand("/fmodel p/a", undefined);
		expect([pi.dialogs[0].message, testEnv.readRegistry()]).toEqual([
			"This pin does not reach the repositories under this folder, such as ~/clients/acme/web.",
			{ [cwd]: createSelection("a", "low") },
		]);
		await pi.runCommand("/fmodel p/b", true);
		expect(testEnv.readRegistry()).toEqual({ [`${cwd}/**`]: createSelection("b", "low") });
	});

	test("is not offered for a submodule", async ({ testEnv }) => {
		testEnv.writeFile("lib/.git", "gitdir: ../.git/modules/lib\n");
		const pi = await testEnv.startRpc();
		await pi.runCommand("/fmodel p/a");
		expect(pi.dialogs).toEqual([]);
	});
});

describe("the model's name", () => {
	test("a short one that fits one model is saved in full, and any other is refused", async ({ testEnv }) => {
		testEnv.addProvider("cloud", ["claude-sonnet-4-5", "claude-opus-4-5", "claude-opus-4-1"]);
		const pi = await testEnv.startRpc();
		await pi.runCommand("/fmodel Sonnet:high");
		await pi.runCommand("/fmodel default deep");
		expect(await pi.runCommand("/fmodel opus")).toBe(
			'"opus" fits 2 models. Did you mean cloud/claude-opus-4-5 or cloud/claude-opus-4-1?',
		);
		expect([(await pi.sendPrompt()).to, testEnv.readRegistry()]).toEqual([
			"cloud/claude-sonnet-4-5",
			{
				"*": createSelection("deep"),
				[testEnv.project]: { provider: "cloud", model: "claude-sonnet-4-5", thinkingLevel: "high" },
			},
		]);
	});

	test.for(["/set-model set", "/fmodel local/unlisted", "/fmodel default local/unlisted"])(
		"one that only --model knows runs again after %s",
		async (command, { testEnv }) => {
			testEnv.addProvider("local", ["m"]);
			await testEnv.runPi(["--model", "local/unlisted", "-p", command]);
			expect(await testEnv.runPrint()).toMatchObject({ status: 0, request: { to: "local/unlisted" } });
		},
	);

	test("a forbidden one is in no picker, and cannot be pinned", async ({ testEnv }) => {
		testEnv.updateRegistryEntry({ allowModels: ["p/a", "p/b"] });
		const before = testEnv.takeSnapshot();
		const pi = await testEnv.startRpc();
		for (const command of ["/fmodel", "/preset add x"]) {
			await pi.runCommand(command, undefined);
			expect(pi.dialogs.at(-1).options).toEqual(["p/a", "p/b"]);
		}
		for (const command of ["/fmodel p/base", "/fmodel --tree p/base", "/fmodel default p/base", "/set-model set"]) {
			expect(await pi.runCommand(command)).toContain(
				"p/base is forbidden by allowModels in ~/.pi/agent/per-folder-models.json:3.",
			);
		}
		expect(testEnv.takeSnapshot()).toEqual(before);
	});
});

describe("--remote and --tree", () => {
	const KEY = "remote:example.com/acme/api";

	function createClone(testEnv, directory, url) {
		runGit(testEnv, directory, "init");
		runGit(testEnv, directory, "remote", "add", "origin", url);
		return testEnv.resolvePath(directory);
	}

	test("/fmodel --remote pins every clone, over the project's pin, and list shows it beside a limit", async ({
		testEnv,
	}) => {
		const cwd = createClone(testEnv, "~/api", "git@example.com:acme/api.git");
		createClone(testEnv, "~/second", "https://example.com/Acme/api");
		testEnv.writeFile("~/api/.pi/set-model.json", createSelection("c"));
		testEnv.writeFile(testEnv.registry, { "~/api": { trustProject: true, blockModels: ["p/deep"] } });
		const pi = await testEnv.startRpc([], { cwd });
		expect(await pi.runCommand("/fmodel p/a --remote")).toContain("Pinned every clone of this repository to p/a");
		expect(testEnv.readRegistry()[KEY]).toEqual({ ...createSelection("a"), overrideProject: true });
		expect([await pi.getNextSelection(), await loadModel(testEnv, cwd), await loadModel(testEnv, "~/second")]).toEqual([
			"a:medium",
			"a",
			"a",
		]);
		const listing = await pi.runCommand("/fmodel list");
		expect(listing).toMatch(/remote:example\.com\/acme\/api +p\/a +applies here/);
		expect(listing).toMatch(/~\/api .*p\/deep/);
		expect(await pi.runCommand("/fmodel clear")).toContain("Remove it with /fmodel --remote clear.");
		await pi.runCommand("/fmodel --remote clear");
		expect([await pi.getNextSelection(), testEnv.readRegistry()[KEY]]).toEqual(["c:medium", undefined]);
	});

	test("without a remote, and with two scopes, nothing is saved", async ({ testEnv }) => {
		testEnv.writeFile("agent/plan-build-mode.json", { presets: { work: "p/b" } });
		const before = testEnv.takeSnapshot();
		const pi = await testEnv.startRpc();
		for (const command of ["/fmodel --remote", "/fmodel p/a --remote", "/preset work --remote"])
			expect(await pi.runCommand(command)).toContain("remote");
		expect(await pi.runCommand("/fmodel p/a --remote --tree")).toContain("Usage:");
		expect([await pi.getNextSelection(), pi.dialogs, testEnv.takeSnapshot()]).toEqual(["base:medium", [], before]);
	});

	test.for([
		["--remote", "~/second", "every clone of this repository"],
		["--tree", "~/api/vendor/lib", "this folder and every repository under it"],
	])("/preset %s applies in %s, and off removes it", async ([flag, directory, extent], { testEnv }) => {
		const cwd = createClone(testEnv, "~/api", "git@example.com:acme/api.git");
		createClone(testEnv, "~/second", "https://example.com/acme/api");
		createClone(testEnv, "~/api/vendor/lib", "https://example.com/other/lib");
		testEnv.writeFile("agent/plan-build-mode.json", { presets: { work: "p/b" } });
		const pi = await testEnv.startRpc([], { cwd });
		expect(await pi.runCommand(`/preset work ${flag}`)).toContain(`Preset "work" is active for ${extent}, saved in`);
		expect([await loadModel(testEnv, directory), await loadModel(testEnv, "~/other")]).toEqual(["b", "base"]);
		await pi.runCommand("/preset off");
		expect([await pi.getNextSelection(), testEnv.readRegistry() ?? {}]).toEqual(["base:medium", {}]);
	});
});
