import { execFile } from "node:child_process";
import { createRequire } from "node:module";
import { join } from "node:path";
import { promisify } from "node:util";
import * as firstCopy from "@earendil-works/pi-coding-agent";

const RUNNER = join(import.meta.dirname, "child-runner.mjs");
// Pi's own loader would transpile the runner, and resolve its import of Pi to the running copy.
const { runChild, importSecondCopy } = createRequire(import.meta.url)(RUNNER);

async function runProgram(args, cwd) {
	const running = promisify(execFile)(process.execPath, args, { cwd });
	running.child.stdin.end();
	const { stdout, stderr } = await running.catch((error) => error);
	return (stdout || stderr).trim();
}

/** The ways in which extensions start a child. Only those in another process load pi-layers by themselves. */
const LAUNCHERS = {
	"first copy": (options) => runChild(firstCopy, options),
	"second copy": async (options) => runChild(await importSecondCopy(), options),
	unbound: (options) => runChild(firstCopy, { ...options, isBound: false }),
	"SDK process": (options) =>
		runProgram([RUNNER, JSON.stringify({ ...options, extensions: [process.env.TEST_PACKAGE] })], options.cwd),
	"CLI process": ({ model, cwd, forkFrom }) => {
		const flags = [...(model ? ["--model", model] : []), ...(forkFrom ? ["--fork", forkFrom] : [])];
		return runProgram([process.argv[1], "-e", process.env.TEST_PACKAGE, ...flags, "-p", "child task"], cwd);
	},
};

/** `/spawn {"kind": …}` runs a child, and shows its answer. */
export default async function (pi) {
	if (process.env.TEST_PRELOAD) await importSecondCopy();
	pi.registerCommand("spawn", {
		async handler(input, ctx) {
			const { kind, isFork, ...options } = JSON.parse(input);
			const forkFrom = isFork ? ctx.sessionManager.getSessionFile() : undefined;
			ctx.ui.notify(`child: ${await LAUNCHERS[kind]({ ...options, forkFrom })}`);
		},
	});
}
