import { execFile, execFileSync } from "node:child_process";
import { once } from "node:events";
import {
	chmodSync,
	cpSync,
	existsSync,
	mkdirSync,
	mkdtempSync,
	readdirSync,
	readFileSync,
	rmSync,
	statSync,
	symlinkSync,
} from "node:fs";
import { createServer } from "node:net";
import { delimiter, dirname, join } from "node:path";
import { promisify } from "node:util";
import * as fc from "fast-check";
import { onTestFinished } from "vitest";
import { ROOT } from "../support/temp-home.ts";
import { describe, expect, test, waitUntil } from "../support/test.ts";
import { isRunning } from "./processes.ts";

const isLinux = process.platform === "linux";
const isRoot = process.getuid?.() === 0;
const OTHER_USER = 54321;
const USERS = [["this user", undefined], ...(isRoot ? [["another user", OTHER_USER]] : [])];

function createTempDirectory(parent) {
	const directory = mkdtempSync(join(parent, "pi-layers-"));
	chmodSync(directory, 0o777);
	onTestFinished(() => rmSync(directory, { recursive: true, force: true }));
	return directory;
}

/** Returns the name, mode, ctime and content of every entry under `directory`. */
function getFingerprint(directory) {
	return readdirSync(directory, { recursive: true })
		.sort()
		.map((name) => {
			const stats = statSync(join(directory, name));
			return [name, stats.mode, stats.ctimeMs, stats.isFile() ? readFileSync(join(directory, name), "latin1") : ""];
		});
}

/** Makes `uid` the owner of `tempHome`, and returns `run`, which runs commands in the sandbox as that user. */
function createRunner(tempHome, uid, { launcher = [], path = process.env.PATH } = {}) {
	const [scratch, tmp] = [join(createTempDirectory("/tmp"), "scratch"), createTempDirectory("/tmp")];
	mkdirSync(scratch);
	let PATH = path;
	if (uid !== undefined) {
		execFileSync("chown", ["-R", `${uid}:${uid}`, tempHome.home, scratch, tmp]);
		// The checkout may be in a directory that only root can access.
		const tools = createTempDirectory("/tmp");
		cpSync(execFileSync("sh", ["-c", "command -v bwrap"], { encoding: "utf8" }).trim(), join(tools, "bwrap"));
		PATH = [tools, "/usr/local/bin", "/usr/bin", "/bin"].join(delimiter);
	}
	const run = async (...commands) => {
		const steps = commands.map((command) => (typeof command === "string" ? { command } : command));
		const input = JSON.stringify({ project: tempHome.project, scratch, uid, steps });
		const [program, ...args] = [...launcher, process.execPath, join(import.meta.dirname, "runner.ts"), input];
		const { stdout } = await promisify(execFile)(program, args, { env: { ...tempHome.env, PATH, TMPDIR: tmp } });
		expect([readdirSync(tmp), readdirSync(dirname(scratch))]).toEqual([[], ["scratch"]]);
		return JSON.parse(stdout);
	};
	return { run, scratch };
}

describe.runIf(isLinux).each(USERS)("as %s", (_, uid) => {
	test("output and status are real, and only the scratch directory keeps what is written", async ({ tempHome }) => {
		for (const name of ["old", "gone", "dir/kept"]) tempHome.writeFile(name, "text\n");
		const varTmpFile = `/var/tmp/pi-layers-${crypto.randomUUID()}`;
		const { run, scratch } = createRunner(tempHome, uid);
		const before = getFingerprint(tempHome.home);
		const [writeResult, readResult, readOnlyResult, lockedResult, varTmpResult] = await run(
			`sed -i s/text/new/ old; rm gone; touch dir/x; rm dir/x; mkdir made; touch ~/.rc ${scratch}/note; cat old; echo "it's" >&2; exit 3`,
			`cat old gone; ls ${scratch}`,
			"touch /var/pi-layers-test",
			"mkdir -p cache/deep; touch cache/deep/$'\\xff' cache/deep/a; ln -s ~ cache/home; chmod 0 cache/deep cache",
			`touch ${varTmpFile} && stat -c %a /tmp /var/tmp`,
		);
		const discarded = ["gone", "made", "old", "~/.rc"].map((name) => tempHome.resolvePath(name));
		expect(writeResult).toEqual({ output: "new\nit's\n", status: 3, started: true, discarded });
		expect(readResult).toEqual({ output: "text\ntext\nnote\n", status: 0, started: true, discarded: [] });
		expect(readOnlyResult.output).toContain("Read-only file system");
		expect(varTmpResult).toMatchObject({ output: "1777\n1777\n", discarded: [varTmpFile] });
		expect(lockedResult.discarded).toContain(tempHome.resolvePath("cache/deep/a"));
		expect([getFingerprint(tempHome.home), existsSync(varTmpFile), readdirSync(scratch)]).toEqual([
			before,
			false,
			["note"],
		]);
	});

	test("runs ordinary checks, and leaves no byte of them", async ({ tempHome }) => {
		tempHome.writeFile("package.json", {
			name: "a",
			version: "1.0.0",
			type: "module",
			scripts: { test: "node --test sum.test.js", build: "node build.js" },
		});
		tempHome.writeFile("sum.test.js", 'import test from "node:test"; test("adds", () => {});');
		tempHome.writeFile(
			"build.js",
			'import fs from "node:fs"; fs.mkdirSync("dist"); fs.writeFileSync("dist/a", "built"); console.log(fs.readFileSync("dist/a", "utf8"));',
		);
		tempHome.writeFile("sum.spec.js", 'test("adds", () => expect(1 + 1).toBe(2));');
		tempHome.writeFile("a.ts", "export const a: number = 1;");
		tempHome.writeFile("tsconfig.json", { compilerOptions: { incremental: true, types: [] }, files: ["a.ts"] });
		tempHome.writeFile("lib.py", "def one():\n    return 1\n");
		tempHome.writeFile(
			"test_lib.py",
			"import unittest, lib\nclass T(unittest.TestCase):\n    def test(self):\n        self.assertEqual(lib.one(), 1)\n",
		);
		tempHome.writeFile(
			"store.py",
			'import sqlite3, tempfile\ntempfile.mkdtemp()\nprint(sqlite3.connect("a.db").execute("create table t as select 7 as n").connection.execute("select n from t").fetchone())',
		);
		tempHome.writeFile(
			"pool.py",
			'from multiprocessing import Pool\nif __name__ == "__main__":\n    print(Pool(2).map(abs, [-1, -2]))',
		);
		tempHome.writeFile("main.c", '#include <stdio.h>\nint main(void) { puts("from C"); }\n');
		tempHome.writeFile("Makefile", "check: main\n\t./main\n");
		tempHome.writeFile("~/.gitconfig", "[user]\nname = A\nemail = a@example.com\n");
		execFileSync("sh", ["-c", "git init -q && git add . && git commit -qm first"], {
			cwd: tempHome.project,
			env: tempHome.env,
		});
		tempHome.writeFile("lib.py", `${tempHome.readFile("lib.py")}# changed\n`);
		const modules = join(ROOT, "node_modules");
		const checks = {
			"npm test": "pass 1",
			"npm run build": "built",
			"npm pack": "a-1.0.0.tgz",
			[`node '${modules}/vitest/vitest.mjs' run --globals sum.spec`]: "passed",
			[`node '${modules}/typescript/bin/tsc' --noEmit && ls`]: "tsconfig.tsbuildinfo",
			"python3 -m unittest": "OK",
			"python3 store.py": "(7,)",
			"python3 pool.py": "[1, 2]",
			"python3 -m venv --without-pip .venv && .venv/bin/python -c 'import sys; print(sys.prefix)'": ".venv",
			"make check": "from C",
			"git stash -q && git status --short && git stash list": "WIP on",
			"git commit -qam second && git gc -q && git log --format=%s": "second\nfirst",
		};
		// The checkout and its Node may be in a directory that only root can access.
		const runnableChecks = Object.entries(checks).filter(
			([command]) => uid === undefined || !/^(npm|node) /.test(command),
		);
		const { run } = createRunner(tempHome, uid);
		const before = getFingerprint(tempHome.home);
		const results = await run(...runnableChecks.map(([command]) => command));
		expect(results).toMatchObject(
			runnableChecks.map(([, text]) => ({ status: 0, output: expect.stringContaining(text) })),
		);
		expect(getFingerprint(tempHome.home)).toEqual(before);
	});

	test("a named output is kept, and its neighbours are not", async ({ tempHome }) => {
		tempHome.writeFile("specs/log", "first\n");
		const { run } = createRunner(tempHome, uid);
		const outputs = ["log", "link", "unused"].map((name) => ({ path: tempHome.resolvePath(`specs/${name}`) }));
		const [{ discarded }] = await run({
			command: "echo second >> specs/log; touch specs/other; ln -s ~ specs/link",
			outputs,
		});
		expect(discarded).toEqual([tempHome.resolvePath("specs/link"), tempHome.resolvePath("specs/other")]);
		expect([readdirSync(tempHome.resolvePath("specs")), tempHome.readFile("specs/log")]).toEqual([
			["log"],
			"first\nsecond\n",
		]);
	});

	test("an output never loses what the file held, or what another process wrote meanwhile", async ({ tempHome }) => {
		// The command, a concurrent command outside, the final content, and whether the output is reported as unsaved.
		const cases = [
			["echo new >> @", "echo user >> @", "old\nuser\nnew\n", false],
			["echo new >> @", "sed -i s/old/edited/ @", "edited\nnew\n", false],
			["false >> @", "echo user > @", "user\n", false],
			["echo new > @", "", "new\n", false],
			["echo new > @", "echo user >> @", "old\nuser\n", true],
			["truncate -s 1 @ >> @", "", "old\n", true],
			["rm @ >> @", "", "old\n", false],
		];
		const paths = cases.map((_, index) => tempHome.writeFile(`notes/${index}`, "old\n"));
		for (const path of paths) chmodSync(path, 0o640);
		const results = await createRunner(tempHome, uid).run(
			...cases.map(([command, concurrentCommand], index) => ({
				command: command.replaceAll("@", paths[index]),
				concurrentCommand: concurrentCommand.replaceAll("@", paths[index]),
				outputs: [{ path: paths[index], isAppendOnly: command.includes(">>") }],
			})),
		);
		expect(paths.map((path, index) => [tempHome.readFile(path), "unsaved" in results[index]])).toEqual(
			cases.map((testCase) => testCase.slice(2)),
		);
		expect(paths.map((path) => statSync(path).mode & 0o777)).toEqual(paths.map(() => 0o640));
		expect(readdirSync(tempHome.resolvePath("notes"))).toHaveLength(cases.length);
	});

	test("no server outside is reachable, but one inside is", async ({ tempHome }) => {
		tempHome.writeFile(
			"connect.py",
			`import socket, sys
for address in sys.argv[1:]:
    family, target = (socket.AF_INET, ("127.0.0.1", int(address))) if address.isdigit() else (socket.AF_UNIX, address)
    print(socket.socket(family).connect_ex(target) == 0)
inside = socket.create_server(("127.0.0.1", 0))
print(socket.socket().connect_ex(inside.getsockname()) == 0)
`,
		);
		const { run } = createRunner(tempHome, uid);
		const directories = [
			tempHome.project,
			tempHome.home,
			createTempDirectory("/tmp"),
			createTempDirectory("/var/tmp"),
			...(isRoot ? [createTempDirectory("/run"), createTempDirectory("/var/cache")] : []),
		];
		const listenOptions = [
			{ port: 0, host: "127.0.0.1" },
			...directories.map((directory) => ({ path: join(directory, "a b.sock"), writableAll: true })),
		];
		const servers = listenOptions.map((options) => createServer((socket) => socket.destroy()).listen(options));
		onTestFinished(() => servers.forEach((server) => void server.close()));
		await Promise.all(servers.map((server) => once(server, "listening")));
		const addresses = servers.map((server) => String(server.address().port ?? server.address()));
		const outside = await promisify(execFile)("python3", ["connect.py", ...addresses], { cwd: tempHome.project });
		const [inside] = await run(`python3 connect.py ${addresses.map((address) => `'${address}'`).join(" ")}`);
		expect([outside.stdout, inside.output]).toEqual([
			"True\n".repeat(servers.length + 1),
			`${"False\n".repeat(servers.length)}True\n`,
		]);
	});

	test("every child ends with the command, and when it is killed", async ({ tempHome }) => {
		const { run } = createRunner(tempHome, uid);
		const marker = `600.${process.pid}${uid ?? 0}`;
		const children = `setsid nohup sleep ${marker} >/dev/null 2>&1 & (sleep ${marker} >/dev/null &); echo up`;
		const results = await run(children, { command: `${children}; sleep ${marker}`, killOnOutput: true });
		expect(results.map(({ output, status }) => [output, status])).toEqual([
			["up\n", 0],
			["up\n", null],
		]);
		await waitUntil(() => !isRunning(marker));
	});
});

describe.runIf(isLinux)("the sandbox", () => {
	test("passes any text to the shell inside as it is", async ({ tempHome }) => {
		const unit = fc.constantFrom(..."'\"\\$`!#;&|<>(){}*~ \t\né-a", "''", "$(touch out)");
		const texts = await fc.sample(fc.string({ unit, maxLength: 30, size: "max" }), { seed: 1, numRuns: 40 });
		const results = await createRunner(tempHome).run(...texts.map((text) => `cat <<'END'\n${text}\nEND`));
		expect(results.map(({ output }) => output)).toEqual(texts.map((text) => `${text}\n`));
		expect(tempHome.takeSnapshot(tempHome.project)).toEqual({});
	});

	test("takes any directory's name, and shows the content of /tmp", async ({ tempHome }) => {
		tempHome.project = tempHome.mkdir("~/it's a,b:c $(x) \\ é");
		const log = tempHome.writeFile(join(createTempDirectory("/tmp"), "long.log"), "saved\n");
		const results = await createRunner(tempHome).run(`touch a; cat ${log}`);
		expect(results).toEqual([{ output: "saved\n", status: 0, started: true, discarded: [tempHome.resolvePath("a")] }]);
	});

	test("does without the overlay of a home directory with a mount in it, but not without the project's", async ({
		tempHome,
	}) => {
		const createMountOptions = (directory) => ({
			launcher: ["bwrap", "--dev-bind", "/", "/", "--tmpfs", tempHome.mkdir(directory)],
		});
		const results = await createRunner(tempHome, undefined, createMountOptions("~/drive")).run("touch a; touch ~/b");
		expect(results).toMatchObject([{ started: true, discarded: [tempHome.resolvePath("a")] }]);
		expect([tempHome.hasFile("a"), tempHome.hasFile("~/b")]).toEqual([false, false]);
		expect(await createRunner(tempHome, undefined, createMountOptions("volume")).run("touch a")).toEqual({
			cause: expect.stringMatching(/^bubblewrap failed \(bwrap: .*overlay/),
		});
	});

	test("keeps an output's content on a full disk", async ({ tempHome }) => {
		const disk = tempHome.mkdir("~/disk");
		const path = join(disk, "n.md");
		const launcher = ["bwrap", "--dev-bind", "/", "/", "--size", "16384", "--tmpfs", disk];
		const results = await createRunner(tempHome, undefined, { launcher }).run(
			{ command: "true", concurrentCommand: `echo old > ${path}` },
			{ command: `seq 99999 > ${path}`, outputs: [{ path, isAppendOnly: false }] },
			{ command: `cat ${path}; ls -A ${disk}`, outputs: [{ path }] },
			{ command: `seq 99999 >> ${path}`, outputs: [{ path, isAppendOnly: true }] },
			{ command: `head -n 1 ${path}`, outputs: [{ path }] },
		);
		const failure = { unsaved: [{ path, cause: expect.stringContaining("ENOSPC") }] };
		expect(results).toMatchObject([{}, failure, { output: "old\nn.md\n" }, failure, { output: "old\n" }]);
	});

	test.runIf(isRoot)("makes a cache directory writable that links out of the home directory", async ({ tempHome }) => {
		const cache = createTempDirectory("/var/cache");
		symlinkSync(cache, tempHome.resolvePath("~/.cache"));
		const results = await createRunner(tempHome).run("touch ~/.cache/a");
		expect([results, readdirSync(cache)]).toMatchObject([[{ status: 0, discarded: [join(cache, "a")] }], []]);
	});

	test("says why it does not work", async ({ tempHome }) => {
		const path = tempHome.mkdir("~/bin");
		const remedy = "Install bubblewrap 0.11 or newer, from your distribution or from conda-forge.";
		const { run } = createRunner(tempHome, undefined, { path });
		const runWithFakeBubblewrap = (script) => {
			chmodSync(tempHome.writeFile("~/bin/bwrap", `#!/bin/sh\n${script}`), 0o755);
			return run();
		};
		expect(await run()).toEqual({ cause: "bubblewrap is not installed", remedy });
		expect(await runWithFakeBubblewrap("echo 'bwrap: Unknown option --overlay-src' >&2; exit 1")).toEqual({
			cause: "this bubblewrap is too old",
			remedy,
		});
		expect(await runWithFakeBubblewrap("exit 0")).toEqual({ cause: "bubblewrap failed (no message)" });
		const launcher = ["bwrap", "--dev-bind", "/", "/", "--unshare-user", "--disable-userns"];
		expect(await createRunner(tempHome, undefined, { launcher }).run()).toEqual({
			cause: expect.stringMatching(/^bubblewrap failed \(bwrap: .*namespace/),
			remedy: "Let bubblewrap create user namespaces: AppArmor and containers often forbid that.",
		});
	});
});
