import { spawnSync } from "node:child_process";
import { initRepository, runGit } from "../settings/support.ts";
import { PI, ROOT } from "../support/temp-home.ts";
import { createSelection, expect, test } from "../support/test.ts";

const PROJECT = ".pi/plan-build-mode.json";
const TEAM = { ...createSelection("a"), allowModels: ["p/a"] };

test("a fresh clone's limit holds a prompt, and explain, get and which agree", async ({ testEnv }) => {
	testEnv.writeFile(PROJECT, TEAM);
	const { status, stderr } = await testEnv.runPrint();
	expect([status, stderr]).toEqual([
		1,
		expect.stringContaining("forbidden by allowModels in .pi/plan-build-mode.json:4"),
	]);
	const pi = await testEnv.startRpc();
	await pi.runCommand("hello");
	expect(testEnv.server.requests).toEqual([]);
	expect([
		testEnv.runCli("get allowModels --json").stdout,
		testEnv.runCli("get model").stdout,
		testEnv.runCli("which").stdout,
	]).toEqual([expect.stringContaining("p/a"), "", ""]);
	expect(testEnv.runCli("explain").stdout).not.toContain("project pin");
	await pi.runCommand("/plan-settings untrust");
	expect(await pi.getNextSelection()).toBe("base:medium");
});

test.for([
	["Pi cannot ask about its own files", {}, 1],
	["--no-approve", { args: ["--no-approve"] }, 1],
	["defaultProjectTrust never", { policy: "never" }, 1],
	["a No saved in Pi", { saved: false }, 0],
])(
	"a project that Pi refuses loses its limit only by a saved No: %s",
	async ([, { args, policy, saved }, expectedStatus], { testEnv }) => {
		testEnv.writeFile(PROJECT, TEAM);
		testEnv.writeFile(".pi/settings.json", {});
		testEnv.updatePiSettings({ defaultProjectTrust: policy });
		if (saved !== undefined) testEnv.writeFile("agent/trust.json", { [testEnv.project]: saved });
		expect([(await testEnv.runPrint(args)).status, testEnv.server.requests.length]).toEqual([
			expectedStatus,
			1 - expectedStatus,
		]);
	},
);

test("a remote key pins and limits a second clone", async ({ testEnv }) => {
	initRepository(testEnv, "~/second");
	runGit(testEnv, "~/second", "remote", "add", "origin", "ssh://git@GitHub.com:22/acme/api.git");
	testEnv.writeFile(testEnv.registry, { "remote:github.com/acme/**": TEAM });
	const options = { cwd: testEnv.resolvePath("~/second") };
	expect((await testEnv.runPrint([], options)).request.model).toBe("a");
	expect((await testEnv.runPrint(["--model", "p/b"], options)).status).toBe(1);
	expect(testEnv.server.requests).toHaveLength(1);
});

test("Pi's own default does not outrank a pin if the agent directory is the project's .pi", async ({ testEnv }) => {
	for (const name of ["settings.json", "models.json"])
		testEnv.writeFile(`.pi/${name}`, testEnv.readFile(`agent/${name}`));
	testEnv.writeFile(".pi/per-folder-models.json", { "*": "p/a" });
	const { request } = await testEnv.runPrint(["--approve"], {
		env: { PI_CODING_AGENT_DIR: testEnv.resolvePath(".pi") },
	});
	expect(request.model).toBe("a");
});

const PRIVATE_ETC = ["--dev-bind", "/", "/", "--tmpfs", "/etc"];
const canMountPrivately = spawnSync("bwrap", [...PRIVATE_ETC, "true"]).status === 0;

test.runIf(canMountPrivately)("Pi reads the policy in /etc, here in a private mount namespace", ({ testEnv }) => {
	testEnv.writeFile(testEnv.registry, { "*": { blockModels: null } });
	const runWithPolicy = (content) => {
		const mount = ["--ro-bind", testEnv.writeFile("~/policy.json", content), "/etc/pi-layers/policy.json"];
		const command = [process.execPath, PI, "-e", ROOT, "-p", "hello"];
		return spawnSync("bwrap", [...PRIVATE_ETC, ...mount, ...command], {
			cwd: testEnv.project,
			env: testEnv.env,
			encoding: "utf8",
			timeout: 30_000,
		});
	};
	expect(runWithPolicy({ blockModels: ["p"] })).toMatchObject({
		status: 1,
		stderr: expect.stringContaining("blockModels in /etc/pi-layers/policy.json:2"),
	});
	expect(runWithPolicy("{")).toMatchObject({
		status: 1,
		stderr: expect.stringContaining("/etc/pi-layers/policy.json:1:2"),
	});
});
