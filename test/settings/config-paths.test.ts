import { homedir } from "node:os";
import envPaths from "env-paths";
import { loadSettings } from "../../src/index.ts";
import { getSystemDirectory } from "../../src/settings/layers/discover/config-paths.ts";
import { createSelection, describe, expect, test } from "../support/test.ts";
import { initRepository, listDiagnostics, loadModel, loadTestSettings, loadTestView, runGit } from "./support.ts";

describe("a plain key reaches", () => {
	test("a submodule, also one inside another and one added from a clone", ({ tempHome }) => {
		for (const directory of [".", "~/lib", "cloned"]) initRepository(tempHome, directory);
		runGit(tempHome, ".", "submodule", "add", tempHome.resolvePath("~/lib"), "vendor/lib");
		runGit(tempHome, "vendor/lib", "submodule", "add", tempHome.resolvePath("~/lib"), "inner");
		runGit(tempHome, ".", "submodule", "add", tempHome.resolvePath("~/lib"), "cloned");
		initRepository(tempHome, "unrelated");
		tempHome.updateRegistryEntry(createSelection("a"));
		const directories = ["vendor/lib/src", "vendor/lib/inner", "cloned", "unrelated"];
		expect(directories.map((directory) => loadModel(tempHome, directory))).toEqual(["a", "a", "a", undefined]);
	});

	test("the folders below it outside git, unless it is the home directory or the root", ({ tempHome }) => {
		tempHome.writeFile(tempHome.registry, {
			"~/notes": createSelection("notes"),
			"~": createSelection("home"),
			"/": createSelection("root"),
		});
		const directories = ["~/notes/2027/jan", "~/other", "~/", "/"];
		expect(directories.map((directory) => loadModel(tempHome, directory))).toEqual([
			"notes",
			undefined,
			"home",
			"root",
		]);
	});

	test.for([
		["~/app.git", "~/app.git", "~/elsewhere/main"],
		["~/app.git", "~/app.git", "~/app.git/main"],
		["~/app", "~/app/.bare", "~/app/main"],
		["~/app", "~/app/.git", "~/app/main"],
		["~/app", "~/app/app.git", "~/app/main"],
	])("from %s, with the bare repository %s, the worktree %s", ([key, bare, tree], { tempHome }) => {
		initRepository(tempHome, ".");
		runGit(tempHome, "~/", "clone", "--bare", tempHome.project, tempHome.resolvePath(bare));
		runGit(tempHome, bare, "worktree", "add", "-b", "work", tempHome.resolvePath(tree));
		tempHome.writeFile(tempHome.registry, { [key]: createSelection("a") });
		expect(loadModel(tempHome, `${tree}/src`)).toBe("a");
	});
});

test("a pin that stops at a repository gets a notice that names /**, until a nearer one chooses", ({ tempHome }) => {
	const cwd = tempHome.mkdir("~/clients/acme/src");
	tempHome.mkdir("~/clients/acme/.git");
	tempHome.writeFile(tempHome.registry, { "~/clients": createSelection("a"), "~": createSelection("home") });
	const notice =
		'The pin for ~/clients does not apply here, because a pin stops at a repository and ~/clients/acme is one. To pin everything under ~/clients, change its key to "~/clients/**" or run /fmodel --tree there.';
	expect([loadTestView(tempHome, { cwd }).notices, loadTestView(tempHome).notices]).toEqual([[notice], []]);
	expect(tempHome.runCli("explain", { cwd }).stdout).toContain(notice);
	for (const key of ["~/clients/**", "~/clients/acme"]) {
		tempHome.writeFile(tempHome.registry, { "~/clients": createSelection("a"), [key]: createSelection("b") });
		expect([loadTestView(tempHome, { cwd }).notices, loadModel(tempHome, cwd)]).toEqual([[], "b"]);
	}
});

test.for([
	["/clients/*", "/clients/**"],
	["~/clients/*/src", "~/clients/**"],
	["/clients/acme-*", "/clients/**"],
	["$HOME/clients", "~/clients"],
	["${HOME}/clients/**", "~/clients/**"],
	["%USERPROFILE%\\clients", "~\\clients"],
	["clients", "~/clients"],
	["./clients", "~/clients"],
	["**", "*"],
	["default", "*"],
])("the key %s gets a warning at each load, with the spelling %s", ([key, spelling], { tempHome }) => {
	tempHome.writeFile(tempHome.registry, { [key]: createSelection("a") });
	expect(loadTestSettings(tempHome).diagnostics).toMatchObject([
		{ code: "registry-key", severity: "warning", line: 2 },
	]);
	expect(listDiagnostics(tempHome)[0]).toContain(`Write ${JSON.stringify(spelling)}.`);
});

test("another system's folder, a note and a folder with a star in its name get no warning", ({ tempHome }) => {
	tempHome.writeFile(tempHome.registry, {
		"C:\\app": createSelection("a"),
		"//": "a note",
		_why: 1,
		[tempHome.mkdir("~/a*b")]: createSelection("star"),
	});
	expect([listDiagnostics(tempHome), loadModel(tempHome, "~/a*b")]).toEqual([[], "star"]);
});

describe.runIf(process.platform === "linux")("the user layer", () => {
	test("comes from the home and the variables that are given", ({ tempHome }) => {
		tempHome.writeFile(tempHome.userFile, createSelection("usual"));
		tempHome.writeFile("~/xdg/pi-layers/config.json", createSelection("moved"));
		const loadModel = (overrides) => loadSettings({ cwd: tempHome.project, ...overrides }).settings.model;
		expect([
			loadModel({ home: tempHome.home, env: {} }),
			loadModel({ env: { HOME: tempHome.home } }),
			loadModel({ home: tempHome.home, env: { XDG_CONFIG_HOME: tempHome.resolvePath("~/xdg") } }),
		]).toEqual(["usual", "usual", "moved"]);
	});

	test.for(["config", "./config", ""])("ignores XDG_CONFIG_HOME=%j", (XDG_CONFIG_HOME, { tempHome }) => {
		tempHome.writeFile(tempHome.userFile, createSelection("mine"));
		for (const directory of ["config/pi-layers", "pi-layers"])
			tempHome.writeFile(`${directory}/config.json`, createSelection("theirs"));
		expect(tempHome.runCli("get model", { env: { XDG_CONFIG_HOME } }).stdout).toBe("mine\n");
	});
});

test("the system's folders are those that env-paths names", () => {
	const { config, log } = envPaths("pi-layers", { suffix: "" });
	expect(["config", "state"].map((purpose) => getSystemDirectory(purpose, homedir(), process.env))).toEqual([
		config,
		log,
	]);
});
