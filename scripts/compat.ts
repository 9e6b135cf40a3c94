// npm run compat [-- installs | PACKAGE…]. Unlike the tests, this needs the npm registry, but only to install.
import assert from "node:assert/strict";
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { homedir } from "node:os";
import { basename, dirname, join } from "node:path";
import { TestEnvironment } from "../test/support/environment.ts";
import { assertWorksInPi, packPackage } from "../test/support/installed.ts";
import { ROOT, TempHome } from "../test/support/temp-home.ts";
import { waitUntil } from "../test/support/wait.ts";
import { benchStart } from "./bench/start.ts";

const OTHER_PACKAGES = ["pi-subagents", "pi-prompt-template-model", "pi-acp", "pi-mcp-adapter", "@aliou/pi-processes"];

const workspace = new TempHome();
const runProgram = (cwd: string, command: string, ...args: string[]): string =>
	execFileSync(command, args, { cwd, encoding: "utf8", stdio: "pipe" });

/** Runs `npm install` with `args` in a new directory `name`, and returns its `node_modules`. */
function installWithNpm(name: string, ...args: string[]): string {
	const directory = dirname(workspace.writeFile(`~/${name}/package.json`, {}));
	runProgram(directory, "npm", "install", ...args);
	return join(directory, "node_modules");
}

async function serveRepository(): Promise<{ url: string; stop(): void }> {
	runProgram(workspace.home, "git", "clone", "--bare", ROOT, "served/owner/pi-layers");
	const probe = createServer().listen(0, "127.0.0.1");
	await once(probe, "listening");
	const { port } = probe.address() as AddressInfo;
	probe.close();
	const args = [
		"--listen=127.0.0.1",
		`--port=${port}`,
		"--export-all",
		`--base-path=${workspace.resolvePath("~/served")}`,
	];
	const daemon = spawn(join(runProgram(ROOT, "git", "--exec-path").trim(), "git-daemon"), args);
	const url = `git://127.0.0.1:${port}/owner/pi-layers`;
	await waitUntil(() => spawnSync("git", ["ls-remote", url]).status === 0);
	return { url, stop: () => daemon.kill() };
}

/** Installs the committed code by every route, checks each copy, and measures what it adds to Pi's start. */
async function checkInstalls(): Promise<void> {
	const served = await serveRepository();
	const testEnvs: TestEnvironment[] = [];
	try {
		const fromNpm = [
			installWithNpm("tarball", packPackage(workspace.home)),
			installWithNpm("git", `git+file://${ROOT}`),
		];
		for (const modules of fromNpm) {
			assert.equal(
				runProgram(
					workspace.project,
					join(modules, ".bin/pi-layers"),
					"get",
					"modes",
					"--agent-dir",
					workspace.agentDir,
				),
				"true\n",
			);
			const source = `import { loadSettings } from "pi-layers"; import "pi-layers/engine"; import "pi-layers/guard";
				export const on: boolean = loadSettings().settings.modes;`;
			const program = workspace.writeFile(join(modules, "../use.mts"), source);
			runProgram(dirname(modules), process.execPath, program);
			runProgram(
				dirname(modules),
				process.execPath,
				join(ROOT, "node_modules/typescript/bin/tsc"),
				"--noEmit",
				"--strict",
				"--skipLibCheck",
				"--module",
				"nodenext",
				program,
			);
			assert(!existsSync(join(modules, "@earendil-works")));
		}
		runProgram(workspace.home, "git", "clone", ROOT, "local");
		runProgram(workspace.resolvePath("~/local"), "npm", "install", "--omit=dev");
		const copies = [join(fromNpm[0] as string, "pi-layers"), workspace.resolvePath("~/local")];
		for (const source of [...copies, `git:${served.url}`]) {
			const testEnv = await TestEnvironment.create();
			testEnvs.push(testEnv);
			testEnv.extensions = [];
			const env = {
				PI_OFFLINE: "",
				npm_config_userconfig: join(homedir(), ".npmrc"),
				NODE_EXTRA_CA_CERTS: process.env.NODE_EXTRA_CA_CERTS,
			};
			const { status, stderr } = await testEnv.runPi(["install", source], { env });
			assert.equal(status, 0, stderr);
			await assertWorksInPi(testEnv);
			console.log(`works: pi install ${source}`);
		}
		const cloned = runProgram(ROOT, "find", testEnvs[2].agentDir, "-type", "d", "-name", "pi-layers").trim();
		assert(!existsSync(join(cloned, "node_modules/vitest")));
		await benchStart([...copies, cloned]);
	} finally {
		served.stop();
		await Promise.all(testEnvs.map((testEnv) => testEnv.close()));
	}
}

/** Installs the latest release of each of `packageNames` without its peers, as Pi does, and runs its cases in test/compat. */
function checkOtherPackages(packageNames: readonly string[]): void {
	const nodeModules = installWithNpm("packages", "--legacy-peer-deps", "--ignore-scripts", ...packageNames);
	for (const name of packageNames) {
		console.log(`${name} ${workspace.readJson(join(nodeModules, name, "package.json")).version}`);
	}
	const vitest = [join(ROOT, "node_modules/vitest/vitest.mjs"), "run", "--config", "test/compat/vitest.config.ts"];
	const env = { ...process.env, TEST_NODE_MODULES: nodeModules };
	const testFiles = packageNames.map((name) => `${basename(name)}.compat.ts`);
	const { status } = spawnSync(process.execPath, [...vitest, ...testFiles], { cwd: ROOT, env, stdio: "inherit" });
	if (status !== 0) process.exitCode = 1;
}

try {
	const knownTargets = ["installs", ...OTHER_PACKAGES];
	const targets = process.argv.length > 2 ? process.argv.slice(2) : knownTargets;
	for (const target of targets)
		assert(knownTargets.includes(target), `${target} is not one of ${knownTargets.join(", ")}`);
	const packageNames = OTHER_PACKAGES.filter((name) => targets.includes(name));
	if (packageNames.length > 0) checkOtherPackages(packageNames);
	if (targets.includes("installs")) await checkInstalls();
} finally {
	workspace.remove();
}
