import { execFileSync, spawnSync } from "node:child_process";
import { cpSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { assertWorksInPi, packPackage } from "../support/installed.ts";
import { ROOT } from "../support/temp-home.ts";
import { expect, test } from "../support/test.ts";

test("the tarball works outside the checkout, with no other package beside it", async ({ testEnv }) => {
	const directory = testEnv.mkdir("~/app/node_modules/pi-layers");
	execFileSync("tar", ["-xzf", packPackage(testEnv.home), "-C", directory, "--strip-components=1"]);
	testEnv.extensions = [];
	expect((await testEnv.runPi(["install", directory])).status).toBe(0);
	await assertWorksInPi(testEnv);
	expect(testEnv.runCli("explain", { program: join(directory, "dist/cli.cjs") }).stdout).toMatch(
		/Plan +p\/a:high +the folder pin/,
	);

	const program = testEnv.writeFile(
		"~/app/use.mts",
		`import { loadSettings, type Settings } from "pi-layers";
		import { loadLayers } from "pi-layers/engine";
		import { classifyCommand } from "pi-layers/guard";
		const settings: Settings = loadSettings().settings;
		// @ts-expect-error
		settings.defaultMode satisfies number;
		console.log(settings.model, classifyCommand("ls").verdict satisfies "read" | "write" | "unknown", typeof loadLayers);`,
	);
	expect(testEnv.runCli([], { program })).toMatchObject({ stdout: "a read function\n" });
	for (const name of ["zod", "@types"])
		symlinkSync(join(ROOT, "node_modules", name), testEnv.resolvePath(`~/app/node_modules/${name}`));
	const tsc = [
		join(ROOT, "node_modules/typescript/bin/tsc"),
		"--noEmit",
		"--strict",
		"--module",
		"nodenext",
		"--types",
		"node",
		program,
	];
	expect(spawnSync(process.execPath, tsc, { cwd: testEnv.resolvePath("~/app"), encoding: "utf8" })).toMatchObject({
		status: 0,
		stdout: "",
	});
});

test("a folder that was never built says what to do", async ({ testEnv }) => {
	for (const name of ["package.json", "src/pi-layers.ts"])
		cpSync(join(ROOT, name), testEnv.resolvePath(`~/clone/${name}`));
	testEnv.extensions = [testEnv.resolvePath("~/clone")];
	expect((await testEnv.runPrint()).stderr).toContain(
		'pi-layers is not built. Run "npm run prepare" in its directory.',
	);
});

test("npm start, with no terminal, prints the model that answered and why", () => {
	const { status, stdout } = spawnSync(process.execPath, [join(ROOT, "scripts/demo/run.ts")], { encoding: "utf8" });
	expect([status, stdout]).toEqual([
		0,
		expect.stringMatching(/comes from demo\/small, thinking low[\s\S]*Build +demo\/small:low +preset "team"/),
	]);
});
