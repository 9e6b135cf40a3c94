import { chmodSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { getProviders } from "@earendil-works/pi-ai/compat";
import * as fc from "fast-check";
import { BUILT_IN_PROVIDERS } from "../../src/settings/layers/restrict/unknown-providers.ts";
import { createPatternMatcher, includesModel } from "../../src/settings/schema/model-patterns.ts";
import { findDroppedSetting, hasChangedSources, rebuildView } from "../../src/settings/view.ts";
import { describe, expect, test } from "../support/test.ts";
import {
	getChosenModel,
	initRepository,
	listAllowedProviders,
	listDiagnostics,
	loadTestSettings,
	loadTestView,
	MENU,
	PRESETS,
	PROJECT,
	runGit,
} from "./support.ts";

const LIMIT = { allowModels: ["client"] };
const ALL = ["client", "cloud", "local"];
const UNDECIDED = { project: "if-trusted" };

const listValues = ({ restrictions }, key) => restrictions.get(key).map(({ value }) => value);

describe("a project that the user has not answered for", () => {
	test("contributes its restrictions and nothing else, until a saved No", ({ tempHome }) => {
		const guard = { blockCommands: ["a"], alwaysBlockCommands: ["b"], blockTools: ["c"] };
		tempHome.writeFile("shared.json", { blockModels: ["local"], defaultMode: "build" });
		tempHome.writeFile(PROJECT, {
			$import: "../shared.json",
			...LIMIT,
			model: "client/a",
			thinkingLevel: "hihg",
			accounts: { client: "x" },
			budget: { day: 2 },
			guard: { ...guard, unknown: "block" },
		});
		const { settings: defaults } = loadTestSettings(tempHome, { project: "never" });
		const { settings, diagnostics } = loadTestSettings(tempHome, UNDECIDED);
		expect(settings).toEqual({
			...defaults,
			...LIMIT,
			blockModels: ["local"],
			budget: { day: 2 },
			guard: { ...defaults.guard, ...guard },
		});
		expect(diagnostics).toEqual([]);
		tempHome.updateRegistryEntry({ trustProject: "false" });
		expect(listAllowedProviders(tempHome, UNDECIDED)).toEqual(["client"]);
		tempHome.updateRegistryEntry({ trustProject: false });
		expect(listAllowedProviders(tempHome, UNDECIDED)).toEqual(ALL);
	});

	test("cannot loosen a limit, and holds only for an error that may hide one", ({ tempHome }) => {
		tempHome.writeFile(tempHome.registry, { "*": { model: "client/a", ...LIMIT } });
		const runWhich = (content) => {
			tempHome.writeFile(PROJECT, content);
			return tempHome.runCli("which").status;
		};
		expect(
			[{ allowModels: null, guard: null }, '{"model": ', '{"allowModels": [', { blockModels: "cloud" }].map(runWhich),
		).toEqual([0, 0, 1, 1]);
		tempHome.writeFile(PROJECT, { allowModels: ["*"] });
		expect(listAllowedProviders(tempHome, UNDECIDED)).toEqual(["client"]);
	});
});

describe("the machine's policy", () => {
	const writePolicy = (tempHome, content) => ({ policyFile: tempHome.writeFile("~/etc/policy.json", content) });

	test("has restrictions that no layer can widen or clear", async ({ tempHome }) => {
		const options = writePolicy(tempHome, {
			allowModels: ["client", "local"],
			blockModels: ["local"],
			budget: { session: 5, day: 9 },
			guard: { alwaysBlockCommands: ["rm"] },
		});
		const loosening = fc.record(
			{
				allowModels: fc.constantFrom(null, ["*"], ["cloud", "client"]),
				blockModels: fc.constantFrom(null, []),
				budget: fc.constantFrom(null, { session: 99, day: null }, { session: null, day: 99 }),
				guard: fc.constantFrom(null, { alwaysBlockCommands: null }),
			},
			{ requiredKeys: [] },
		);
		await fc.assert(
			fc.property(loosening, loosening, loosening, (global, entry, project) => {
				tempHome.writeFile(MENU, global);
				tempHome.writeFile(tempHome.registry, { "~/project": entry });
				tempHome.writeFile(PROJECT, project);
				expect(listAllowedProviders(tempHome, options)).toEqual(["client"]);
				expect(loadTestSettings(tempHome, options).settings).toMatchObject({
					budget: { session: 5, day: 9 },
					guard: { alwaysBlockCommands: ["rm"] },
				});
			}),
			{ seed: 20270108, numRuns: 100 },
		);
	});

	test("has other keys that are the lowest defaults, and cannot give trust", ({ tempHome }) => {
		const options = writePolicy(tempHome, { model: "p/policy", defaultMode: "build", trustProject: true });
		tempHome.writeFile(tempHome.registry, { "*": "p/mine" });
		const { settings, layers } = loadTestSettings(tempHome, options);
		expect([settings.model, settings.defaultMode, settings.trustProject, layers[1].name]).toEqual([
			"mine",
			"build",
			undefined,
			"policy",
		]);
	});

	test.for(["{", "[]", '{"$import": "gone.json"}', Buffer.from([0x7b, 0xff, 0x7d])])(
		"holds if it cannot be read: %s",
		(content, { tempHome }) => {
			const view = loadTestView(tempHome, writePolicy(tempHome, content));
			expect(view.droppedValues).toMatchObject([{ mayLimit: true }]);
		},
	);

	test.runIf(process.platform === "linux")("is moved by no environment variable", ({ tempHome }) => {
		const env = Object.fromEntries(
			["ProgramData", "XDG_CONFIG_HOME", "XDG_CONFIG_DIRS", "PI_CODING_AGENT_DIR"].map((name) => [name, tempHome.home]),
		);
		expect(loadTestView(tempHome, { env, policyFile: undefined }).configPaths.policyFile).toBe(
			"/etc/pi-layers/policy.json",
		);
	});
});

describe("budgets, accounts and a preset's mode", () => {
	test("merge as declared", ({ tempHome }) => {
		tempHome.writeFile(tempHome.registry, {
			"*": { budget: { session: 1, day: 5 }, accounts: { a: "home", b: "home" } },
			"~": { accounts: { "llama.cpp": "work" } },
			"~/project": { budget: { session: 10, day: 50 }, accounts: { a: null } },
		});
		tempHome.writeFile(PROJECT, {
			budget: { session: 20, day: null },
			accounts: { b: "theirs" },
			presets: { x: { mode: "plan" }, y: { mode: "build" } },
		});
		const view = loadTestView(tempHome);
		expect([listValues(view, "budget.session"), listValues(view, "budget.day")]).toEqual([
			[10, 20],
			[5, 50],
		]);
		expect([view.settings.budget, view.settings.accounts, view.settings.presets]).toEqual([
			{ session: 10, day: 5 },
			{ b: "home", "llama.cpp": "work" },
			{ x: { mode: "plan" }, y: {} },
		]);
		expect(view.droppedValues.map(({ diagnostic, affectedKeys }) => [diagnostic.key, affectedKeys])).toEqual([
			["budget.day", []],
			["accounts.b", []],
			["presets.y.mode", []],
		]);
	});

	test.for([
		[{ budget: { day: -1 } }, ["budget"]],
		[{ budget: { daily: 5 } }, ["budget"]],
		[{ budget: 10 }, ["budget"]],
		[{ budgets: { day: 5 } }, ["budget"]],
		['{"budget": {"day": $5}}', ["budget"]],
		[{ account: { a: "work" } }, ["accounts"]],
		[{ accounts: { a: `sk-${"x".repeat(60)}` } }, ["accounts"]],
		[{ alwaysBlockCommands: ["rm"] }, ["guard.alwaysBlockCommands"]],
		[{ _note: "my work account, on a budget", presets: { budget: 3 } }, []],
	])("%j is a dropped value of %j", ([content, expectedKeys], { tempHome }) => {
		tempHome.writeFile(MENU, content);
		const view = loadTestView(tempHome);
		const keys = ["budget", "accounts", "guard.alwaysBlockCommands", "allowModels"];
		expect(keys.filter((key) => findDroppedSetting(view, key).length > 0)).toEqual(expectedKeys);
		expect(JSON.stringify(view.diagnostics)).not.toContain("sk-");
	});
});

describe("a duplicate key", () => {
	test.for([
		[MENU, '{"blockModels": ["local"],\n"blockModels": ["client"]}'],
		[MENU, '{"allowModels": ["client"], // first\n"allow\\u004dodels": null}'],
		[PROJECT, '{"blockModels": ["local"],\n"blockModels": []}'],
		["agent/per-folder-models.json", '{"~/project": {"allowModels": ["client"]},\n"~/project": {}}'],
		["agent/per-folder-models.json", '{"~/project": "client/a",\n"~/project": {"trustProject": true}}'],
	])("holds, and names both lines: %s %s", ([file, text], { tempHome }) => {
		tempHome.writeFile(PRESETS, { model: "cloud/a" });
		tempHome.writeFile(file, text);
		expect(getChosenModel(tempHome)).toBe("held");
		expect(listDiagnostics(tempHome)).toEqual([expect.stringMatching(/json:1:2 .* repeated on line 2/)]);
		expect(tempHome.runCli("check").stdout).toMatch(/^1 error and 0 warnings/m);
	});

	test("in another letter case, or inside a repeated group, is a dropped value too", ({ tempHome }) => {
		tempHome.writeFile(
			MENU,
			'{"BlockModels": ["a"], "BLOCKMODELS": ["b"], "guard": {"blockTools": ["x"]}, "guard": {}}',
		);
		expect(loadTestView(tempHome).droppedValues.map(({ affectedKeys }) => affectedKeys)).toEqual([
			["blockModels"],
			["guard.blockTools"],
		]);
	});

	test("does not hold if it loses no restriction that applies here", ({ tempHome }) => {
		tempHome.writeFile(
			MENU,
			'{"blockModels": ["x"], "blockModels": ["x"], "model": "p/a", "model": "p/b", "guard": {"unknown": "ask"}, "guard": {}}',
		);
		tempHome.writeFile(tempHome.registry, '{"~/other": {"allowModels": []}, "~/other": {}}');
		expect([getChosenModel(tempHome), listDiagnostics(tempHome)]).toEqual(["p/b", []]);
	});
});

test.for(["~/.config/pi-layers", "~/.config", ".pi"])("the dangling link %s holds", (link, { tempHome }) => {
	tempHome.writeFile(tempHome.registry, { "*": "cloud/a" });
	tempHome.mkdir(`${link}/..`);
	const view = loadTestView(tempHome);
	symlinkSync("unmounted", tempHome.resolvePath(link));
	expect([getChosenModel(tempHome), hasChangedSources(view)]).toEqual(["held", true]);
	expect(listDiagnostics(tempHome)[0]).toMatch(/is a dangling link/);
});

describe("an item of a limit", () => {
	test.for([
		["opus", "*/*opus*"],
		["claude-opus-*", "*/*claude-opus-*"],
		["GPT-5.5", "*/*gpt-5.5*"],
		["*opus*", "*/*opus*"],
		["big", "*/*big*"],
		["antropic", "anthropic"],
		["open-ai/gpt-*", "openai/gpt-*"],
		["clod", "cloud"],
		["anthropic", undefined],
		["cloud", undefined],
		["claude-bridge", undefined],
		["ollama", undefined],
		["open*", undefined],
		["*/opus", undefined],
		["qwen*", undefined],
	])("%s suggests %s", ([item, suggestion], { tempHome }) => {
		tempHome.writeFile("agent/models.json", { providers: { cloud: { models: [{ id: "big" }] } } });
		tempHome.writeFile(MENU, { blockModels: ["", item] });
		const expected = `pi-plan-build.json:4:5 blockModels: "${item}" names no known provider, so it matches no model. Did you mean "${suggestion}"?`;
		expect(listDiagnostics(tempHome)).toEqual(suggestion ? [expected] : []);
	});

	test("is compared with every provider of the installed Pi", () => {
		expect(BUILT_IN_PROVIDERS).toEqual(expect.arrayContaining(getProviders()));
	});

	test("matches the same models through the index as by itself", async () => {
		const createText = (characters) => fc.string({ unit: fc.constantFrom(...characters), minLength: 1, maxLength: 4 });
		const pattern = fc.array(createText("aB*"), { minLength: 1, maxLength: 3 }).map((parts) => parts.join("/"));
		await fc.assert(
			fc.property(fc.array(pattern), createText("ab"), createText("Ab/"), (patterns, provider, model) => {
				expect(includesModel(patterns, provider, model)).toBe(
					patterns.some((item) => createPatternMatcher(item)(provider, model)),
				);
			}),
			{ seed: 20270108, numRuns: 2000 },
		);
	});
});

test("check warns of a limit whose directory is gone", ({ tempHome }) => {
	tempHome.writeFile(tempHome.registry, {
		[tempHome.mkdir("~/client")]: LIMIT,
		"~/gone": "p/a",
		"C:\\client": LIMIT,
		"remote:a.test/**": LIMIT,
	});
	expect(tempHome.runCli("check --strict").status).toBe(0);
	renameSync(tempHome.resolvePath("~/client"), tempHome.resolvePath("~/renamed"));
	const { status, stdout } = tempHome.runCli("check --strict");
	expect([status, stdout]).toEqual([
		1,
		expect.stringMatching(/^\S+json:2:3 \S+client: This directory does not exist.*\n0 errors and 1 warning/),
	]);
});

test("pi-plan-build's stableToolCatalog is accepted", ({ tempHome }) => {
	tempHome.writeFile(MENU, { stableToolCatalog: true });
	expect(tempHome.runCli("check --strict").status).toBe(0);
});

test("a view knows when a file that it consulted changes, and can be rebuilt without one", ({ tempHome }) => {
	tempHome.writeFile(MENU, { $import: "team.json", active: "gone" });
	const changes = [
		() => tempHome.writeFile("agent/team.json", LIMIT),
		() => tempHome.writeFile("agent/team.json", { allowModels: ["cloud"] }),
		() => chmodSync(tempHome.resolvePath("agent/team.json"), 0o600),
		() => tempHome.writeFile("~/policy.json", {}),
		() => tempHome.writeFile(PROJECT, { blockModels: ["local"] }),
		() => rmSync(tempHome.resolvePath(".pi"), { recursive: true }),
	];
	for (const change of changes) {
		const view = loadTestView(tempHome, { policyFile: tempHome.resolvePath("~/policy.json") });
		expect(hasChangedSources(view)).toBe(false);
		change();
		expect(hasChangedSources(view), String(change)).toBe(true);
	}
	const view = loadTestView(tempHome);
	const rebuilt = rebuildView(
		view,
		view.layers.filter(({ importedBy }) => !importedBy),
	);
	expect([listValues(view, "allowModels"), listValues(rebuilt, "allowModels")]).toEqual([[["cloud"]], []]);
	expect([view.diagnostics.length, rebuilt.diagnostics.length]).toEqual([1, 1]);
});

describe("a checkout without a .git directory", () => {
	/** Pins and limits `~/main`, and returns what applies in a subdirectory of `root`, which has a project file. */
	function loadInSubdirectory(tempHome, root, env = {}) {
		tempHome.writeFile(tempHome.registry, { "~/main": { model: "client/a", blockModels: ["cloud"] } });
		tempHome.writeFile(`${root}/${PROJECT}`, { blockModels: ["local"] });
		const options = { cwd: tempHome.mkdir(`${root}/src`), env };
		return [getChosenModel(tempHome, options), listAllowedProviders(tempHome, options)];
	}
	const EXPECTED = ["client/a", ["client"]];

	test("is found in a jj repository and its workspaces, with its remotes", ({ tempHome }) => {
		runGit(tempHome, "~/main/.jj/repo/store/git", "init", "--bare");
		runGit(tempHome, "~/main/.jj/repo/store/git", "remote", "add", "origin", "https://a.test/api");
		tempHome.writeFile("~/main/.jj/repo/store/git_target", "git");
		tempHome.writeFile("~/second/.jj/repo", "../../main/.jj/repo");
		tempHome.writeFile("~/third/.jj/repo", tempHome.resolvePath("~/main/.jj/repo"));
		for (const root of ["~/main", "~/second", "~/third"]) expect(loadInSubdirectory(tempHome, root)).toEqual(EXPECTED);
		tempHome.writeFile(tempHome.registry, { "remote:a.test/api": "client/b" });
		expect(getChosenModel(tempHome, { cwd: tempHome.resolvePath("~/second/src") })).toBe("client/b");
	});

	test("is found in a worktree of a submodule", ({ tempHome }) => {
		for (const directory of ["~/main", "~/library"]) initRepository(tempHome, directory);
		runGit(tempHome, "~/main", "submodule", "add", tempHome.resolvePath("~/library"));
		runGit(tempHome, "~/main/library", "worktree", "add", tempHome.resolvePath("~/branch"));
		expect(loadInSubdirectory(tempHome, "~/branch")).toEqual(EXPECTED);
	});

	test("is found in a worktree of a repository with a separate git directory", ({ tempHome }) => {
		runGit(tempHome, "~/main", "init", "--separate-git-dir", `${tempHome.mkdir("~/store/deep")}/main.git`);
		initRepository(tempHome, "~/main");
		runGit(tempHome, "~/main", "worktree", "add", tempHome.resolvePath("~/trees/deep/branch"));
		expect(loadInSubdirectory(tempHome, "~/trees/deep/branch")).toEqual(EXPECTED);
	});

	test("is found through GIT_DIR, with GIT_WORK_TREE or core.worktree", ({ tempHome }) => {
		runGit(tempHome, "~/store.git", "init", "--bare");
		const GIT_DIR = tempHome.resolvePath("~/store.git");
		expect(loadInSubdirectory(tempHome, "~/main", { GIT_DIR, GIT_WORK_TREE: ".." })).toEqual(EXPECTED);
		runGit(tempHome, "~/store.git", "config", "core.worktree", "../main");
		expect(loadInSubdirectory(tempHome, "~/main", { GIT_DIR })).toEqual(EXPECTED);
	});
});
