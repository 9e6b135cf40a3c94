import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { toParserOptions } from "../command-options.ts";
import { formatSuggestion, quoteValue } from "../engine/format.ts";
import { PACKAGE_ROOT } from "../package-root.ts";
import { COMMON_OPTIONS } from "./command.ts";
import { COMMAND_LOADERS, loadAllCommands } from "./command-table.ts";
import { formatProgramHelp } from "./help.ts";
import { printError, printLine, USAGE_EXIT_CODE } from "./output.ts";
import { type RunResult, runCommand } from "./run-command.ts";

/** Finds the command in the command line `argv`, and runs it. */
export async function main(argv: string[]): Promise<RunResult> {
	if (argv[0] === "complete" && argv[1] === "--") {
		(await import("./completion.ts")).printCompletions(await loadAllCommands(), argv.slice(2));
		return { exitCode: 0 };
	}
	const args = argv[0] === "help" ? argv.with(0, "--help") : argv;
	const options = toParserOptions(COMMON_OPTIONS);
	const { values, tokens } = parseArgs({ args, options, strict: false, tokens: true });
	if (values.version || values.v) {
		printLine(JSON.parse(readFileSync(join(PACKAGE_ROOT, "package.json"), "utf8")).version);
		return { exitCode: 0 };
	}
	const words = tokens.filter((token) => token.kind === "positional");
	// A command's own options are unknown here, so a word that follows an option may be its value.
	const word =
		words.find(({ value, index }) => Object.hasOwn(COMMAND_LOADERS, value) || !args[index - 1]?.startsWith("-")) ??
		words[0];
	if (!word) {
		const help = formatProgramHelp(await loadAllCommands());
		if (!values.help) return { exitCode: printError(help, USAGE_EXIT_CODE) };
		printLine(help);
		return { exitCode: 0 };
	}
	const { value: name, index } = word;
	const loadCommand = Object.hasOwn(COMMAND_LOADERS, name) && COMMAND_LOADERS[name];
	if (loadCommand) return runCommand(name, await loadCommand(), args.toSpliced(index, 1));
	const message = `${quoteValue(name)} is not a command.${formatSuggestion(name, Object.keys(COMMAND_LOADERS))}`;
	return {
		exitCode: printError(`${message}\nUsage: pi-layers <command> [options]\nSee pi-layers --help.`, USAGE_EXIT_CODE),
	};
}
