import { spawnSync } from "node:child_process";
import { chmodSync } from "node:fs";
import { CLI, PI, ROOT } from "../support/temp-home.ts";
import { expect, getFixturePath, test } from "../support/test.ts";

/** Puts a wrapper script for the real Pi on the path, as Pi's installer does, and returns the environment. */
function installPi(testEnv, script = `exec '${process.execPath}' '${PI}' "$@"`) {
	for (const [name, text] of [
		["pi", script],
		["pi-layers", `exec '${process.execPath}' '${CLI}' "$@"`],
	]) {
		chmodSync(testEnv.writeFile(`~/bin/${name}`, `#!/bin/sh\n${text}\n`), 0o755);
	}
	return { PATH: `${testEnv.resolvePath("~/bin")}:${process.env.PATH}` };
}

function runDoctor(testEnv, env = installPi(testEnv)) {
	const { status, stdout } = testEnv.runCli("doctor --json", { env });
	const { findings, confirmations } = JSON.parse(stdout);
	// Whether the sandbox works depends on the machine.
	return { status, findings: findings.filter(({ code }) => code !== "no-sandbox"), confirmations };
}

const summarize = ({ findings }) => findings.map(({ severity, code, key }) => `${severity} ${code} ${key}`).sort();

test("reports every missing model with the nearest name, and its commands fix them", ({ testEnv }) => {
	testEnv.addProvider("local", ["coder-2", "writer-2", "mini"]);
	const otherDirectory = testEnv.mkdir("~/it's other");
	testEnv.writeFile(testEnv.registry, {
		"*": { model: "local/coder-0", blockModels: ["local/mimi"] },
		"~/project": { model: "local/coder-1", fallbackModels: ["local/writer-1:low", "local/coder-2", "local/writer-4"] },
		[`${otherDirectory}/**`]: { model: "local/writer-1", allowModels: ["local/writer-1"] },
	});
	testEnv.writeFile(".pi/plan-build-mode.json", { presets: { review: { plan: { model: "local/writer-3" } } } });
	expect(testEnv.runCli("check").stdout).not.toContain("catalogue");
	const result = runDoctor(testEnv);
	expect([result.status, summarize(result).filter((line) => line.includes("unknown-model"))]).toEqual([
		1,
		[
			"error unknown-model fallbackModels",
			"error unknown-model fallbackModels",
			"error unknown-model model",
			"error unknown-model presets.review.plan.model",
			"warning unknown-model allowModels",
			"warning unknown-model blockModels",
			"warning unknown-model model",
			"warning unknown-model model",
		],
	]);
	const options = { cwd: testEnv.project, env: { ...testEnv.env, ...installPi(testEnv) }, encoding: "utf8" };
	for (const { fix } of result.findings.filter(({ code }) => code === "unknown-model")) {
		expect(spawnSync("sh", ["-c", fix], options), fix).toMatchObject({ status: 0 });
	}
	expect(runDoctor(testEnv)).toMatchObject({ status: 0, findings: [] });
	expect(testEnv.runCli("get fallbackModels --json").stdout).toContain('"local/writer-2:low"');
	expect(testEnv.server.requests).toEqual([]);
});

test("prints one line for each finding, and fails on a missing login or an error of check", ({ testEnv }) => {
	testEnv.writeFile(testEnv.registry, {
		"~/project": { model: "p/a", fallbackModels: ["locked/x"], defaultMode: "bild", guard: { unknown: "ask" } },
	});
	const { status, stdout } = testEnv.runCli("doctor", { env: installPi(testEnv) });
	expect([status, stdout.split("\n")]).toEqual([
		1,
		[
			"ok: Plan is set to p/a.",
			"ok: Build is set to p/a.",
			expect.stringMatching(/^error: \S+ defaultMode: .* Fix: \$\{EDITOR:-vi\} ~\/.pi\/agent\/per-folder-models.json$/),
			expect.stringMatching(
				/^error: \S+:\d+:\d+ fallbackModels: Pi has no login for locked. Fix: pi auth login locked$/,
			),
			"2 errors and 0 warnings in 1 file.",
			"",
		],
	]);
});

test("confirms an account, a limit and a budget once the account has a login", ({ testEnv }) => {
	testEnv.mkdir("~/other");
	testEnv.writeFile(testEnv.registry, {
		"~/project": { model: "p/a", accounts: { p: "acme" }, allowModels: ["p"], budget: { month: 300 } },
		"~/other": { accounts: { locked: "other" }, model: "locked/x" },
	});
	const before = runDoctor(testEnv);
	expect([before.status, summarize(before)]).toEqual([
		1,
		["error no-account-login accounts.p", "warning no-account-login accounts.locked"],
	]);
	testEnv.writeFile("agent/auth.json", { "p@acme": { type: "api_key", key: "secret" } });
	const after = runDoctor(testEnv);
	expect([after.status, summarize(after)]).toEqual([0, ["warning no-account-login accounts.locked"]]);
	expect(after.confirmations.join("\n")).toMatch(/account "acme".*allowModels is \["p"\].*budget.month is 300/s);
	expect(JSON.stringify(after)).not.toContain("secret");
});

test("knows unlisted models and an extension's provider, and runs beside pi-layers itself", ({ testEnv }) => {
	testEnv.updatePiSettings({ extensions: [ROOT, getFixturePath("late-provider")] });
	testEnv.updateRegistryEntry({ model: "late/m", fallbackModels: ["p/next"], unlistedModels: ["p/next"] });
	testEnv.writeFile("agent/late.json", testEnv.server.createProviderConfig(["m"], "late"));
	const env = { ...installPi(testEnv), TEST_LATE_PROVIDER: "late" };
	expect(runDoctor(testEnv, env)).toMatchObject({ status: 0, findings: [] });
});

test("warns of a clashing package, and of a limit whose directory is gone", ({ testEnv }) => {
	const directory = testEnv.mkdir("~/pi-folder-model");
	testEnv.writeFile("~/pi-folder-model/package.json", { name: "pi-folder-model", pi: { extensions: ["./index.ts"] } });
	testEnv.writeFile(
		"~/pi-folder-model/index.ts",
		"export default (pi) => pi.registerCommand('fmodel', { handler() {} });",
	);
	testEnv.updatePiSettings({ packages: [directory] });
	testEnv.writeFile(testEnv.registry, { "~/gone": { allowModels: ["p"] } });
	expect(runDoctor(testEnv)).toMatchObject({
		status: 0,
		findings: [
			{ severity: "warning", path: expect.arrayContaining(["~/gone"]) },
			{ code: "extension-clash", fix: `pi remove ${directory}` },
		],
	});
});

test("warns of a forbidden default, of no sandbox, and of an extension that stops Pi", ({ testEnv }) => {
	testEnv.addProvider("local", ["m"]);
	testEnv.updateRegistryEntry({ allowModels: ["local"] });
	testEnv.writeFile("agent/extensions/broken.ts", "export default () => { throw new Error('it broke'); };");
	// With nothing on the path, the Pi beside pi-layers is used, and there is no bubblewrap.
	const { status, stdout } = testEnv.runCli("doctor --json", { env: { PATH: testEnv.mkdir("~/empty") } });
	expect([status, JSON.parse(stdout).findings]).toMatchObject([
		0,
		[
			{ code: "extension-failed", message: expect.stringContaining("it broke") },
			{ code: "forbidden-default", fix: "pi-layers set model local/m --folder" },
			{ code: "no-sandbox" },
		],
	]);
});

test("fails if Pi does not start, while check needs no Pi", ({ testEnv }) => {
	const env = installPi(testEnv, "echo 'Error: no runtime' >&2; exit 1");
	expect(runDoctor(testEnv, env)).toMatchObject({
		status: 1,
		findings: [{ code: "no-pi", message: "Pi does not start: Error: no runtime" }],
	});
	expect(testEnv.runCli("check", { env }).status).toBe(0);
});

test("/plan-settings doctor shows the same findings, and sees a file that has just changed", async ({ testEnv }) => {
	const pi = await testEnv.startRpc();
	testEnv.updateRegistryEntry({ model: "p/a", fallbackModels: ["p/deeep"] });
	expect(await pi.runCommand("/plan-settings doctor")).toContain(
		`"p/deeep" is not in Pi's catalogue. The nearest is p/deep. Fix: pi-layers set fallbackModels '["p/deep"]' --folder`,
	);
	const { findings } = JSON.parse(await pi.runCommand("/plan-settings doctor --json"));
	expect(findings).toEqual(expect.arrayContaining(runDoctor(testEnv).findings));
	expect([(await testEnv.runPi(["-p", "/plan-settings doctor"])).status, testEnv.server.requests]).toEqual([1, []]);
});

test("reports a misspelled account, and a models.json that Pi cannot load", ({ testEnv }) => {
	testEnv.updateRegistryEntry({ accounts: { antropic: "acme" } });
	testEnv.writeFile("agent/models.json", "{ broken");
	expect(runDoctor(testEnv)).toMatchObject({
		status: 1,
		findings: [
			{ severity: "error", message: expect.stringContaining("The nearest is anthropic.") },
			{ code: "models-file", severity: "warning" },
		],
	});
});

test("a forbidden model's fix keeps its provider, and a mistake in a limit is reported once", ({ testEnv }) => {
	testEnv.addProvider("local", ["coder-2"]);
	testEnv.writeFile(testEnv.registry, {
		"*": { presets: { other: { model: "local/coder-1" } }, blockModels: ["opus"] },
		"~/project": { model: "p/a", allowModels: ["p"] },
	});
	const { status, findings } = runDoctor(testEnv);
	expect([status, findings.find(({ key, code }) => key !== "blockModels" && code === "unknown-model").fix]).toEqual([
		0,
		"pi-layers set presets.other.model local/coder-2 --global",
	]);
	expect(findings.filter(({ key }) => key === "blockModels")).toMatchObject([
		{ message: expect.stringContaining("*opus*") },
	]);
});

test("the findings about a long list do not each repeat it", ({ testEnv }) => {
	const blockModels = Array.from({ length: 100 }, (_, index) => `p/retired-${index}`);
	testEnv.writeFile(testEnv.registry, { "*": { blockModels } });
	expect(runDoctor(testEnv).findings.map(({ fix }) => fix)).toEqual(
		blockModels.map(() => expect.stringMatching(/^\S+ ~\/\.pi\/agent\/per-folder-models\.json$/)),
	);
});
