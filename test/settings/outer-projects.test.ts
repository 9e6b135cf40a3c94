import { hasChangedSources } from "../../src/settings/view.ts";
import { expect, test } from "../support/test.ts";
import { initRepository, listAllowedProviders, loadTestSettings, loadTestView, PROJECT, runGit } from "./support.ts";

const LIMIT = { allowModels: ["client"], model: "client/a" };

test.for([
	["a worktree that lacks the file", (tempHome) => runGit(tempHome, "~/outer", "worktree", "add", "../tree"), "~/tree"],
	["a nested repository", (tempHome) => initRepository(tempHome, "~/outer/lib"), "~/outer/lib"],
])("a project's limit, and nothing else, reaches %s", ([, create, directory], { tempHome }) => {
	initRepository(tempHome, "~/outer");
	create(tempHome);
	const options = { cwd: tempHome.resolvePath(directory) };
	const view = loadTestView(tempHome, options);
	tempHome.writeFile(`~/outer/${PROJECT}`, LIMIT);
	expect([hasChangedSources(view), listAllowedProviders(tempHome, options)]).toEqual([true, ["client"]]);
	expect(loadTestSettings(tempHome, options).settings.model).toBeUndefined();
});

test("outside a repository, a .pi restricts the directories below it, until a saved No", ({ tempHome }) => {
	tempHome.writeFile(`~/outer/${PROJECT}`, LIMIT);
	const options = { cwd: tempHome.mkdir("~/outer/src"), project: "if-trusted" };
	expect(listAllowedProviders(tempHome, options)).toEqual(["client"]);
	tempHome.writeFile(tempHome.registry, { "~/outer": { trustProject: false } });
	expect(listAllowedProviders(tempHome, options)).toEqual(["client", "cloud", "local"]);
});

test.for([
	["~/project", "~/project/"],
	["remote:example.com/acme/api", "remote:https://example.com/Acme/api.git"],
])("%s and %s allow nothing if their limits differ", ([first, second], { tempHome }) => {
	initRepository(tempHome, ".");
	runGit(tempHome, ".", "remote", "add", "origin", "https://example.com/acme/api");
	const findErrors = (allowModels) => {
		tempHome.writeFile(tempHome.registry, { [first]: LIMIT, [second]: { allowModels } });
		return loadTestView(tempHome).droppedValues.map(({ mayLimit, diagnostic }) => [mayLimit, diagnostic.code]);
	};
	expect([findErrors(["cloud"]), findErrors(["client"])]).toEqual([[[true, "duplicate-key"]], []]);
});

test.for(["ssh://git@ssh.example.com:443/acme/api.git", "https://www.example.com/acme/api", "git@work:acme/api.git"])(
	"a remote key matches %s",
	(url, { tempHome }) => {
		initRepository(tempHome, ".");
		runGit(tempHome, ".", "remote", "add", "origin", url);
		tempHome.writeFile(tempHome.registry, { "remote:example.com/acme/**": LIMIT });
		tempHome.writeFile("~/.ssh/config", "Host work\n  HostName example.com\n");
		expect(listAllowedProviders(tempHome)).toEqual(["client"]);
	},
);
