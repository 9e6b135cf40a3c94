import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import type { SandboxPaths } from "./arguments.ts";
import { filterRealPaths, listSearchPath } from "./host.ts";
import { SandboxRun } from "./run.ts";

/** Why the sandbox is unavailable. `cause` is a clause, and `remedy` is a sentence. */
export interface SandboxFailure {
	cause: string;
	remedy?: string;
}

const INSTALL_REMEDY = "Install bubblewrap 0.11 or newer, from your distribution or from conda-forge.";
const NAMESPACE_REMEDY = "Let bubblewrap create user namespaces: AppArmor and containers often forbid that.";
const PROBE_TIMEOUT_MS = 10_000;

/** Runs `true` with the arguments of a real command. Returns the complete paths, or the failure. */
export async function probeSandbox(
	partialPaths: Omit<SandboxPaths, "bubblewrap">,
): Promise<SandboxPaths | SandboxFailure> {
	if (process.platform !== "linux") return { cause: "it needs Linux" };
	const candidates = listSearchPath().map((directory) => join(directory, "bwrap"));
	const [bubblewrap] = filterRealPaths(candidates, (stats) => stats.isFile());
	if (!bubblewrap) return { cause: "bubblewrap is not installed", remedy: INSTALL_REMEDY };
	const paths = { ...partialPaths, bubblewrap };
	try {
		const run = new SandboxRun(paths, "true");
		const options = { cwd: paths.cwd, timeout: PROBE_TIMEOUT_MS, killSignal: "SIGKILL" as const };
		const failure = await promisify(execFile)(paths.shell, ["-c", run.commandLine], options).then(
			() => undefined,
			(error: { stderr?: string }) => error.stderr ?? "",
		);
		const { started } = await run.finish();
		return started && failure === undefined ? paths : explainFailure(failure ?? "");
	} catch (error) {
		return { cause: `it could not be set up (${(error as Error).message})` };
	}
}

function explainFailure(stderr: string): SandboxFailure {
	if (stderr.includes("Unknown option")) return { cause: "this bubblewrap is too old", remedy: INSTALL_REMEDY };
	const message = stderr.trim().split("\n")[0] || "no message";
	const isForbidden = /namespace|[ug]id map|RTM_NEW/.test(stderr);
	return { cause: `bubblewrap failed (${message})`, ...(isForbidden && { remedy: NAMESPACE_REMEDY }) };
}
