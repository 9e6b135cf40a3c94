import { execFile } from "node:child_process";
import { basename } from "node:path";
import { promisify } from "node:util";
import type { SessionContext } from "../../pi/session/context.ts";
import { GIT_FUNCTION_VARIABLE } from "./read-environment.ts";

/** The shell in which Pi runs a command, in its state after Pi's `shellCommandPrefix`. */
export interface PiShell {
	path: string;
	prefix?: string;
	directory: string;
	/** The names of its aliases and functions, or `undefined` if the query failed. */
	redefinedNames?: string[];
}

const OUTPUT_DELIMITER = "--pi-layers--";
const TIMEOUT_MS = 10_000;
/** Definitions in the prefix's own text, for a shell that cannot list its functions. */
const DEFINITION = /(?<=\b(?:alias|function)\s+)[\w.:+-]+|[\w.:+-]+(?=\s*\(\s*\))/g;

function findShell({ pi, host, view }: SessionContext): string {
	const configuredPath = view.configPaths.pathRules.expandHome(pi.getSettings().shellPath ?? "");
	try {
		return configuredPath || host.agent.getShellConfig().shell;
	} catch {
		// This machine has no bash, but another extension's tool may run commands on one that has.
		return "bash";
	}
}

function getListingCommand(shell: string): string {
	// biome-ignore lint/suspicious/noTemplateCurlyInString: it is shell text
	if (basename(shell).startsWith("zsh")) return "print -rl -- ${(k)aliases} ${(k)functions}";
	return "compgen -a -A function || alias";
}

/** Runs Pi's prefix and queries the shell, since a prefix often sources its aliases from other files. */
export async function inspectShell(session: SessionContext): Promise<PiShell> {
	const prefix = session.pi.getSettings().shellCommandPrefix;
	const { cwd } = session.ctx;
	const path = findShell(session);
	if (!prefix) return { path, directory: cwd, redefinedNames: [] };
	const script = `${prefix}\n\\echo ${OUTPUT_DELIMITER}\n\\pwd\n${getListingCommand(path)}\n\\echo ${OUTPUT_DELIMITER}`;
	// The guard's own function, which a concurrent call may have exported, is not a definition of the prefix.
	const env = { ...process.env, [GIT_FUNCTION_VARIABLE]: undefined };
	const execution = promisify(execFile)(path, ["-c", script], { cwd, env, timeout: TIMEOUT_MS, killSignal: "SIGKILL" });
	execution.child.stdin?.end();
	const { stdout } = await execution.catch(() => ({ stdout: "" }));
	const [directory, ...lines] = stdout.split(OUTPUT_DELIMITER)[1]?.trim().split(/\r?\n/) ?? [];
	if (!directory) return { path, prefix, directory: cwd };
	const listedNames = lines.flatMap((line) => /^(?:alias )?([^=\s]+)/.exec(line)?.[1] ?? []);
	return { path, prefix, directory, redefinedNames: [...listedNames, ...(prefix.match(DEFINITION) ?? [])] };
}
