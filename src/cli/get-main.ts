// Entry point of a bundle that has only `get`. Scripts call it in loops, and the other commands would slow its start.
import { type RunResult, runCommand } from "./run-command.ts";
import { getCommand } from "./value-commands.ts";

/** Runs the command line `argv`, whose first word is `get`. */
export function main(argv: string[]): Promise<RunResult> {
	return runCommand("get", getCommand, argv.slice(1));
}
