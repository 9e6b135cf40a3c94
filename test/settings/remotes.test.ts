import { chmodSync, rmSync } from "node:fs";
import { pathToFileURL } from "node:url";
import * as fc from "fast-check";
import { normalizeRemoteUrl } from "../../src/settings/layers/discover/remote-keys.ts";
import { coversLocation, getLocation, listRemotes, parseRemoteKey } from "../../src/settings/layers/index.ts";
import { hasChangedSources } from "../../src/settings/view.ts";
import { describe, expect, test } from "../support/test.ts";
import {
	getChosenModel,
	initRepository,
	listAllowedProviders,
	listDiagnostics,
	loadTestSettings,
	loadTestView,
	PROJECT,
	runGit,
} from "./support.ts";

const ACME = "remote:github.com/acme/**";
const API_URL = "git@github.com:acme/api.git";
const LIMIT = { allowModels: ["client"] };
const ALL = ["client", "cloud", "local"];

/** Creates a repository with `remotes`, by name, and returns the load options for it. */
function createRepository(tempHome, remotes = { origin: API_URL }, directory = "~/code/api") {
	runGit(tempHome, directory, "init");
	for (const [name, url] of Object.entries(remotes)) runGit(tempHome, directory, "remote", "add", name, url);
	return { cwd: tempHome.resolvePath(directory) };
}

describe("a remote's name", () => {
	test("is the same for every spelling of its URL, and of its key", async () => {
		const spelling = fc
			.tuple(
				fc.constantFrom(
					"https://@@/",
					"ssh://@@:2222/",
					"git://@@//",
					"git+ssh://@@/",
					"@@:",
					"@@:/",
					"gcrypt::https://@@/",
				),
				fc.constantFrom("", "git@", "me:s3cret@", "me@acme.com@"),
				fc.constantFrom("github.com", "GitHub.COM", "github.com."),
				fc.constantFrom("acme/api", "Acme/API", "acme/%61pi"),
				fc.constantFrom("", ".git", "/", ".git/", ".GIT", "/.git"),
			)
			.map(([form, user, host, path, suffix]) => form.replace("@@", user + host) + path + suffix);
		await fc.assert(
			fc.property(spelling, (url) => {
				expect([normalizeRemoteUrl(url), parseRemoteKey(`remote:${url}`)]).toEqual([
					"github.com/acme/api",
					"github.com/acme/api",
				]);
			}),
			{ seed: 20270108, numRuns: 500 },
		);
		expect(parseRemoteKey(" Remote: git.acme.com:2222/Team/** ")).toBe("git.acme.com/team/**");
	});

	test.for(["/srv/api", "../api", "./a:b", "file:///srv/api", "C:\\code\\api", "C:/code/api", "api"])(
		"does not exist for %s",
		(url) => {
			expect(normalizeRemoteUrl(url)).toBeUndefined();
		},
	);
});

describe("a remote key", () => {
	test("matches whole names, and only its limits reach the names below it", ({ tempHome }) => {
		const options = createRepository(tempHome);
		const getEffect = (key) => {
			tempHome.writeFile(tempHome.registry, { [`remote:${key}`]: { ...LIMIT, model: "client/a" } });
			const { settings } = loadTestSettings(tempHome, options);
			return [settings.model, settings.allowModels].filter(Boolean).length;
		};
		const matching = [
			"github.com/acme/api",
			"github.com/acme/**",
			"github.com/acme/api/**",
			"github.com/**",
			"*/acme/*",
		];
		const other = ["github.com/acme/ap", "github.com/acme/api-2", "github.com/ac/**", "hub.com/acme/**"];
		expect([matching.map(getEffect), getEffect("github.com/acme"), other.map(getEffect)]).toEqual([
			[2, 2, 2, 2, 2],
			1,
			[0, 0, 0, 0],
		]);
	});

	test("applies in subdirectories, worktrees and nested repositories, and through insteadOf both ways", ({
		tempHome,
	}) => {
		tempHome.writeFile(tempHome.registry, { [ACME]: LIMIT });
		tempHome.writeFile(
			"~/.gitconfig",
			'[url "git@github.com:acme/"]\ninsteadOf = work:\n[url "https://mirror.test/"]\ninsteadOf = https://github.com/\n',
		);
		createRepository(tempHome, { upstream: "work:api" });
		createRepository(tempHome, { origin: "https://github.com/acme/web" }, "~/mirrored");
		createRepository(tempHome, {}, "~/code/api/vendor/library");
		initRepository(tempHome, "~/code/api");
		runGit(tempHome, "~/code/api", "worktree", "add", tempHome.resolvePath("~/branch"));
		const directories = [
			"~/code/api/src",
			"~/branch",
			"~/code/api/vendor/library",
			"~/mirrored",
			"~/code",
			"~/project",
		];
		expect(directories.map((directory) => listAllowedProviders(tempHome, { cwd: tempHome.mkdir(directory) }))).toEqual([
			...Array(4).fill(["client"]),
			ALL,
			ALL,
		]);
	});

	test("ranks above parent directories and below the repository's own entries", ({ tempHome }) => {
		const options = createRepository(tempHome);
		const keys = ["~/code/api/**", "remote:github.com/acme/api", ACME, "remote:github.com/**", "~/code/**", "*"];
		tempHome.writeFile(tempHome.registry, Object.fromEntries(keys.map((key, index) => [key, `p/${index}`])));
		const { source, hides } = loadTestSettings(tempHome, options).sources.model;
		expect([source, ...hides].map(({ value, layer }) => `${value} ${layer}`)).toEqual([
			"0 folder",
			"1 remote",
			"2 remote",
			"3 remote",
			"4 folder",
			"5 fallback",
		]);
	});

	test("can override the project, but cannot trust it", ({ tempHome }) => {
		const options = createRepository(tempHome);
		tempHome.writeFile("~/code/api/.pi/set-model.json", { model: "p/team", defaultMode: "build" });
		tempHome.writeFile(tempHome.registry, { [ACME]: { model: "p/mine", overrideProject: true, trustProject: true } });
		expect(getChosenModel(tempHome, options)).toBe("p/mine");
		expect(loadTestSettings(tempHome, { ...options, project: "if-trusted" }).settings.defaultMode).toBe("plan");
		expect(listDiagnostics(tempHome, options)).toEqual([expect.stringContaining("no effect under a remote key")]);
	});

	test("of one remote neither replaces nor clears the limit of another", ({ tempHome }) => {
		const options = createRepository(tempHome, { fork: API_URL, origin: "https://gitlab.com/me/api" });
		const loadWithEntry = (mine, overrides = {}) => {
			const entries = {
				"*": { allowModels: ["cloud"] },
				[ACME]: { allowModels: ["client", "local"] },
				"remote:gitlab.com/me/api": { allowModels: mine },
				...overrides,
			};
			tempHome.writeFile(tempHome.registry, entries);
			return listAllowedProviders(tempHome, options);
		};
		expect(loadWithEntry(["local", "cloud"])).toEqual(["local"]);
		expect(loadWithEntry(null)).toEqual(["client", "local"]);
		expect(loadWithEntry(null, { "remote:github.com/acme/api": { allowModels: ["cloud"] } })).toEqual(["cloud"]);
		expect(loadWithEntry(["local"], { "~/code/api": { allowModels: ["cloud"] } })).toEqual(["cloud"]);
		expect(listRemotes(loadTestView(tempHome, options).configPaths)).toEqual([
			"gitlab.com/me/api",
			"github.com/acme/api",
		]);
	});

	test.for(["github.com/acme/**", "https://github.com/acme/api", "remotes:github.com/acme/**", API_URL])(
		"misspelled as %s holds where its limit was meant to apply",
		(key, { tempHome }) => {
			const options = createRepository(tempHome);
			tempHome.writeFile(tempHome.registry, { "*": "cloud/a", [key]: LIMIT });
			expect([getChosenModel(tempHome, options), getChosenModel(tempHome)]).toEqual(["held", "cloud/a"]);
			expect(listDiagnostics(tempHome)).toEqual([expect.stringMatching(/Write "remote:github.com\/acme\/(api|\*\*)"/)]);
		},
	);

	test("follows a change of the remotes, which marks the view as changed", ({ tempHome }) => {
		const options = createRepository(tempHome, {});
		tempHome.writeFile(tempHome.registry, { [ACME]: LIMIT });
		const view = loadTestView(tempHome, options);
		expect([view.limits.allowModels, hasChangedSources(view)]).toEqual([[], false]);
		runGit(tempHome, "~/code/api", "remote", "add", "origin", API_URL);
		expect([listAllowedProviders(tempHome, options), hasChangedSources(view)]).toEqual([["client"], true]);
	});
});

describe.skipIf(process.platform === "win32")("git", () => {
	function installFailingGit(tempHome) {
		chmodSync(
			tempHome.writeFile("~/bin/git", '#!/bin/sh\necho run >> "$HOME/runs"\necho "fatal: bad config" >&2\nexit 128\n'),
			0o755,
		);
		return { PATH: tempHome.resolvePath("~/bin") };
	}

	test("is run only in a repository, and only if the registry has a remote key", ({ tempHome }) => {
		const options = { ...createRepository(tempHome), env: installFailingGit(tempHome) };
		tempHome.writeFile(tempHome.registry, { "~/code/api": LIMIT });
		expect(getLocation(loadTestView(tempHome, options).configPaths).remotes).toEqual(["github.com/acme/api"]);
		tempHome.writeFile(tempHome.registry, { [ACME]: LIMIT });
		loadTestView(tempHome, { ...options, cwd: tempHome.mkdir("~/notes") });
		expect(tempHome.hasFile("~/runs")).toBe(false);
		loadTestView(tempHome, options);
		expect(tempHome.readFile("~/runs")).toBe("run\n");
	});

	test("that fails or is missing holds if any remote key has a limit", ({ tempHome }) => {
		const options = { ...createRepository(tempHome), env: installFailingGit(tempHome) };
		const pins = { "*": "cloud/a", [ACME]: "client/a" };
		tempHome.writeFile(tempHome.registry, { ...pins, "remote:other.test/**": "local/a" });
		expect(getChosenModel(tempHome, options)).toBe("client/a");
		tempHome.writeFile(tempHome.registry, { ...pins, "remote:other.test/**": { blockModels: ["local"] } });
		expect(getChosenModel(tempHome, options)).toBe("held");
		expect(listDiagnostics(tempHome, options)).toEqual([
			expect.stringMatching(/^per-folder-models.json:4:.*\(fatal: bad config\)/),
		]);
		rmSync(tempHome.resolvePath("~/bin/git"));
		expect(listDiagnostics(tempHome, options)).toEqual([expect.stringContaining("git is not on the PATH")]);
		expect(getChosenModel(tempHome, { ...options, env: {} })).toBe("client/a");
	});
});

describe("a clone of a local path", () => {
	test("has the limits of that path and of its remotes, but no pin", ({ tempHome }) => {
		const { cwd: source } = createRepository(tempHome);
		tempHome.writeFile(tempHome.registry, {
			"~/code/api": { model: "client/a", blockModels: ["cloud"] },
			[ACME]: { model: "client/b", blockModels: ["local"] },
		});
		const urls = [
			source,
			`${source}/.git`,
			"../code/api/",
			pathToFileURL(source).href,
			tempHome.resolvePath("~/clone-0"),
		];
		for (const [index, url] of urls.entries()) {
			const options = createRepository(tempHome, { origin: url, self: "." }, `~/clone-${index}`);
			expect([listAllowedProviders(tempHome, options), getChosenModel(tempHome, options)], url).toEqual([
				["client"],
				"",
			]);
		}
		rmSync(source, { recursive: true });
		expect(listAllowedProviders(tempHome, { cwd: tempHome.resolvePath("~/clone-0") })).toEqual(["client", "local"]);
	});

	test("has the limits in that path's project files, until the user declines either", ({ tempHome }) => {
		const options = createRepository(tempHome, { origin: tempHome.project }, "~/sparse");
		tempHome.writeFile(PROJECT, { ...LIMIT, model: "client/a" });
		expect([listAllowedProviders(tempHome, options), getChosenModel(tempHome, options)]).toEqual([["client"], ""]);
		for (const directory of ["~/sparse", "~/project"]) {
			tempHome.writeFile(tempHome.registry, { [directory]: { trustProject: false } });
			expect(listAllowedProviders(tempHome, options)).toEqual(ALL);
		}
	});
});

test("a layer covers the locations where its restrictions apply", ({ tempHome }) => {
	const options = createRepository(tempHome);
	const budget = { day: 1 };
	tempHome.writeFile(tempHome.registry, { "*": { budget }, "~/code": { budget }, [ACME]: { budget } });
	const { restrictions, configPaths } = loadTestView(tempHome, options);
	const listCoverage = (other) => {
		const location = JSON.parse(JSON.stringify(getLocation(loadTestView(tempHome, other).configPaths)));
		return restrictions.get("budget.day").map(({ layer }) => coversLocation(layer, location, configPaths.pathRules));
	};
	expect(listCoverage({})).toEqual([true, false, false]);
	expect(listCoverage({ cwd: tempHome.mkdir("~/code/notes") })).toEqual([true, true, false]);
	expect(listCoverage(createRepository(tempHome, undefined, "~/second"))).toEqual([true, false, true]);
	expect(listCoverage(createRepository(tempHome, { origin: options.cwd }, "~/third"))).toEqual([true, true, true]);
});
