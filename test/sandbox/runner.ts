// Runs commands in the sandbox as Pi does, and prints the results. It is a separate process, so that it can have a
// different home directory, user or mount table.
import { execSync, spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { probeSandbox } from "../../src/sandbox/probe.ts";
import { SandboxRun } from "../../src/sandbox/run.ts";

const { project, scratch, uid, steps } = JSON.parse(process.argv[2]);
if (uid !== undefined) {
	process.setgroups([]);
	process.setgid(uid);
	process.setuid(uid);
}

const paths = await probeSandbox({ shell: "/bin/bash", cwd: project, project, scratch });
const results = [];
for (const { command, outputs, concurrentCommand, killOnOutput } of "cause" in paths ? [] : steps) {
	const run = new SandboxRun(paths, command, outputs);
	const child = spawn("/bin/bash", ["-c", `exec 2>&1\n${run.commandLine}`], {
		cwd: project,
		detached: true,
		stdio: ["ignore", "pipe", "ignore"],
	});
	if (killOnOutput) child.stdout.once("readable", () => process.kill(-child.pid, "SIGKILL"));
	const [output, [status]] = await Promise.all([text(child.stdout), once(child, "close")]);
	if (concurrentCommand) execSync(concurrentCommand, { cwd: project });
	results.push({ output, status, ...(await run.finish()) });
}
console.log(JSON.stringify("cause" in paths ? paths : results));
