#!/usr/bin/env node
import nodeModule from "node:module";
import { loadBundle } from "../load-bundle.ts";

/** Returns the reason why the program cannot start, if any. This check must run on old Node versions too. */
function findStartupProblem(): string | undefined {
	if (Number.parseInt(process.versions.node, 10) < 26) {
		return `pi-layers needs Node 26 or newer, and this is Node ${process.versions.node}.`;
	}
	try {
		process.cwd();
		return undefined;
	} catch {
		return "The working directory no longer exists. Change to another directory.";
	}
}

async function runProgram(args: string[]): Promise<number> {
	const problem = findStartupProblem();
	if (problem) {
		console.error(problem);
		return 1;
	}
	nodeModule.enableCompileCache();
	const name = args[0] === "get" ? "get" : "commands";
	const bundle = loadBundle<typeof import("./main.ts")>(name, name);
	const { exitCode, coverage } = await bundle.exports.main(args);
	bundle.saveCodeCache(coverage);
	return exitCode;
}

runProgram(process.argv.slice(2)).then((exitCode) => {
	process.exitCode = exitCode;
});
