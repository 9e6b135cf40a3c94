import { spawnSync } from "node:child_process";
import { CLI } from "../support/temp-home.ts";
import { expect, test } from "../support/test.ts";

test("an unsupported Node version gets one line that names the cause", ({ tempHome }) => {
	const preload = tempHome.writeFile(
		"~/version.cjs",
		'Object.defineProperty(process.versions, "node", { value: "24.1.0" });',
	);
	expect(tempHome.runCli("show", { env: { NODE_OPTIONS: `--require ${preload}` } })).toEqual({
		status: 1,
		stdout: "",
		stderr: "pi-layers needs Node 26 or newer, and this is Node 24.1.0.\n",
	});
});

test("a deleted working directory gets one line that names the cause", ({ tempHome }) => {
	const options = { cwd: tempHome.mkdir("gone"), env: tempHome.env, encoding: "utf8" };
	expect(
		spawnSync("sh", ["-c", 'rmdir ../gone; exec "$@"', "sh", process.execPath, CLI, "show"], options),
	).toMatchObject({
		status: 1,
		stdout: "",
		stderr: "The working directory no longer exists. Change to another directory.\n",
	});
});

test("--cwd under a file is bad usage", ({ tempHome }) => {
	tempHome.writeFile("file", "");
	expect(tempHome.runCli("show --cwd file/inner")).toEqual({
		status: 2,
		stdout: "",
		stderr: '--cwd: "file/inner" is not a directory.\n',
	});
});

test("a reader that closes the pipe early gets no stack trace", ({ tempHome }) => {
	const options = { cwd: tempHome.project, env: tempHome.env, encoding: "utf8" };
	for (const command of ["get modes", "schema"]) {
		const { stderr } = spawnSync("sh", ["-c", `"$0" "$1" ${command} | true`, process.execPath, CLI], options);
		expect(stderr).toBe("");
	}
});
