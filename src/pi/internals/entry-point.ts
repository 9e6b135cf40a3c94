import { existsSync, realpathSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";

/** Pi's entry scripts. The first group is the package's `dist` directory. */
const ENTRY_SCRIPT = /^(.*[/\\]dist)[/\\](?:bundle[/\\])?(?:cli|cli-runtime|rpc-entry)\.js$/;
/** The virtual file system of a Bun executable. */
const BUN_EXECUTABLE = /^(?:\/\$bunfs\/|B:[/\\]~BUN[/\\])/;

/** Returns the paths of the modules in the process's `require` cache. */
export function listRequiredModules(): string[] {
	return Object.keys(createRequire(process.execPath).cache);
}

function isEntryScript(path: string): boolean {
	const distDirectory = ENTRY_SCRIPT.exec(path)?.[1];
	return distDirectory !== undefined && existsSync(join(distDirectory, "core/agent-session.js"));
}

function detectPiCli(): boolean {
	// Each entry script sets this variable, but every subprocess inherits it.
	if (process.env.PI_CODING_AGENT !== "true") return false;
	const script = process.argv[1] ?? "";
	// The cache also finds an entry script that a launcher has imported.
	if (BUN_EXECUTABLE.test(script) || listRequiredModules().some(isEntryScript)) return true;
	return existsSync(script) && isEntryScript(realpathSync(script));
}

/**
 * False in a program that embeds Pi, which owns its arguments and its exit status. `process.title` cannot decide this,
 * because an extension or a rebranded Pi can change it.
 */
export const IS_PI_CLI: boolean = detectPiCli();
