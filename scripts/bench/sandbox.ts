import { spawn } from "node:child_process";
import { once } from "node:events";
import { probeSandbox } from "../../src/sandbox/probe.ts";
import { SandboxRun } from "../../src/sandbox/run.ts";
import { TempHome } from "../../test/support/temp-home.ts";
import { interleave, measureDuration, printRatioRow, ROUNDS } from "./measure.ts";

const SHELL = "/bin/bash";

/** Measures the overhead of a sandboxed command: set-up, process start, listing its writes and clean-up. */
export async function benchSandbox(): Promise<void> {
	const tempHome = new TempHome();
	const { project } = tempHome;
	const paths = await probeSandbox({ shell: SHELL, cwd: project, project, scratch: tempHome.mkdir("~/scratch") });
	const runCommand = async (command: string): Promise<void> => {
		const child = spawn(SHELL, ["-c", command], { cwd: project, detached: true, stdio: ["ignore", "pipe", "pipe"] });
		const [status] = await once(child, "close");
		if (status !== 0) throw new Error(`${command} exited with ${status}.`);
	};
	if ("cause" in paths) {
		console.log(`| Time added to a command by the sandbox | not measured: ${paths.cause} | | | |`);
	} else {
		const runSandboxed = async (): Promise<void> => {
			const sandboxRun = new SandboxRun(paths, "true");
			await runCommand(sandboxRun.commandLine);
			await sandboxRun.finish();
		};
		const { bare, ours: sandboxed } = await interleave(
			{ bare: () => measureDuration(() => runCommand("true")), ours: () => measureDuration(runSandboxed) },
			5 * ROUNDS,
		);
		const bareMs = bare?.ms as number;
		printRatioRow(
			"Time added to a command by the sandbox",
			(sandboxed?.ms as number) - bareMs,
			"`bash -c true`",
			bareMs,
			4,
		);
	}
	tempHome.remove();
}
