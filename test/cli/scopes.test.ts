import { initRepository, MENU, PROJECT, runGit } from "../settings/support.ts";
import { expect, test } from "../support/test.ts";

function createClone(tempHome, name, remotes) {
	tempHome.mkdir(name);
	initRepository(tempHome, name);
	for (const [remote, url] of Object.entries(remotes)) runGit(tempHome, name, "remote", "add", remote, url);
	return { cwd: tempHome.resolvePath(name) };
}

test("--remote saves for every clone of origin, and stores no credential", ({ tempHome }) => {
	const first = createClone(tempHome, "~/first", {
		fork: "https://example.com/me/api",
		origin: "https://me:secret@Example.com:8443/Acme/API.git",
	});
	const second = createClone(tempHome, "~/second", { upstream: "git@example.com:acme/api" });
	expect(tempHome.runCli("add allowModels client --remote", first).stdout).toBe(
		`Added "client" to allowModels in ~/.pi/agent/per-folder-models.json.
  allowModels for remote:example.com/acme/api: not set → ["client"]\n`,
	);
	tempHome.runCli("set model client/a --remote", second);
	expect(tempHome.readJson(tempHome.registry)).toEqual({
		"remote:example.com/acme/api": { allowModels: ["client"], provider: "client", model: "a" },
	});
	expect([tempHome.runCli("which", first).stdout, tempHome.runCli("which").stdout]).toEqual(["client/a\n", ""]);
	expect(tempHome.runCli("pins", first).stdout.match(/remote:example.com\/acme\/api .* applies here/g)).toHaveLength(2);
	expect(tempHome.runCli("set trustProject true --remote", first).status).toBe(1);
});

test("--remote keeps an existing key's spelling, leaves a pattern alone, and needs a remote", ({ tempHome }) => {
	const clone = createClone(tempHome, "~/api", { origin: "git@example.com:acme/api.git" });
	const pattern = { "remote:example.com/acme/**": { defaultMode: "build" } };
	const exactKey = "remote:https://example.com/Acme/api.git";
	tempHome.writeFile(tempHome.registry, { ...pattern, [exactKey]: { modes: true } });
	tempHome.runCli("set defaultMode plan --remote", clone);
	expect(tempHome.readJson(tempHome.registry)).toEqual({
		...pattern,
		[exactKey]: { modes: true, defaultMode: "plan" },
	});
	expect(tempHome.runCli("unset defaultMode --remote", clone).stdout).toContain("It is now build");
	const files = tempHome.takeSnapshot();
	for (const command of ["set modes false", "unset modes", "add allowModels p", "remove blockModels p"]) {
		expect(tempHome.runCli(`${command} --remote`)).toMatchObject({
			status: 1,
			stderr: "Not saved. This directory has no git remote on a host. Use the folder or the tree scope.\n",
		});
	}
	expect(tempHome.takeSnapshot()).toEqual(files);
});

test("--tree reaches the repositories below, with an account and a budget", ({ tempHome }) => {
	const repository = createClone(tempHome, "~/acme/api", {});
	const tree = { cwd: tempHome.resolvePath("~/acme") };
	for (const command of ["set accounts.p acme", "set budget.month 300", "set defaultMode build", "add allowModels p"]) {
		expect(tempHome.runCli(`${command} --tree`, tree)).toMatchObject({ status: 0, stderr: "" });
	}
	const entry = { accounts: { p: "acme" }, budget: { month: 300 }, defaultMode: "build", allowModels: ["p"] };
	expect(tempHome.readJson(tempHome.registry)).toEqual({ "~/acme/**": entry });
	expect(JSON.parse(tempHome.runCli("show", repository).stdout)).toMatchObject(entry);
	for (const command of ["budget.month ten", "budget.day -- -1", "accounts.p x --project"]) {
		expect(tempHome.runCli(`set ${command}`)).toMatchObject({ status: 1, stderr: expect.stringMatching(/^Not saved/) });
	}
	tempHome.runCli("unset accounts.p --tree", tree);
	expect(tempHome.runCli("get accounts.p", repository).status).toBe(1);
});

test("a new tree or remote list starts from the layers below it, and not from the directory's own", ({ tempHome }) => {
	const clone = createClone(tempHome, "~/api", { origin: "git@example.com:acme/api" });
	tempHome.writeFile(MENU, { shortcuts: { toggleMode: ["f1"] } });
	for (const scope of ["tree", "remote"]) {
		tempHome.writeFile(tempHome.registry, { "~/api": { shortcuts: { toggleMode: ["f2"] } } });
		expect(tempHome.runCli(`add shortcuts.toggleMode f3 --${scope}`, clone).stdout).toMatch(
			/not set → \["f1", "f3"\]\nThe folder layer hides it here/,
		);
	}
});

test("a saved restriction that is in force is not reported as hidden or off", ({ tempHome }) => {
	tempHome.writeFile(PROJECT, { showPlanTitle: true });
	tempHome.runCli("set budget.day 5 --folder");
	for (const command of ["set budget.day 9", "add blockModels q --project"]) {
		expect(JSON.parse(tempHome.runCli(`${command} --json`).stdout)).toMatchObject({ changed: true, notes: [] });
	}
});
