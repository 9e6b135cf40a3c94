import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { PI, ROOT } from "../../test/support/temp-home.ts";
import { createDemo } from "./demo.ts";

const demo = await createDemo();
try {
	if (process.stdin.isTTY && process.stdout.isTTY) {
		const terminalVariables = Object.entries(process.env).filter(([name]) =>
			/^(TERM|COLOR|NO_COLOR|TMUX|LANG|LC_|SystemRoot)/.test(name),
		);
		const env = { ...demo.env, ...Object.fromEntries(terminalVariables) };
		const pi = spawn(
			process.execPath,
			[PI, "-e", ROOT, "-e", join(import.meta.dirname, "guide.ts"), ...process.argv.slice(2)],
			{
				cwd: demo.project,
				env,
				stdio: "inherit",
			},
		);
		[process.exitCode] = await once(pi, "close");
	} else {
		const { status, stdout, stderr } = await demo.runPi(["-p", "Which model are you?"]);
		console.log(`$ pi -p "Which model are you?"\n${stderr}${stdout}`);
		process.exitCode = status;
		for (const command of ["explain", "usage --by model"]) {
			const result = demo.runCli(command);
			console.log(`$ pi-layers ${command}\n${result.stdout}${result.stderr}`);
			process.exitCode ||= result.status;
		}
	}
} finally {
	await demo.close();
}
