import { parseOptions } from "../command-options.ts";
import { isDirectory } from "../engine/filesystem.ts";
import { quoteValue } from "../engine/format.ts";
import { resolveConfigPaths, TRUST_RULES } from "../settings/layers/index.ts";
import { loadView } from "../settings/view.ts";
import { COMMON_OPTIONS, type Command } from "./command.ts";
import { formatCommandHelp, formatUsage } from "./help.ts";
import { printError, printLine, USAGE_EXIT_CODE } from "./output.ts";
import { createPrintModeTrustRule } from "./pi-trust.ts";

export interface RunResult {
	exitCode: number;
	/** Count of the layer kinds that were loaded. The code cache of a run with a higher count replaces the saved one. */
	coverage?: number;
}

/** Runs `command` with `argv`, the command line without the command's `name`. */
export async function runCommand(name: string, command: Command, argv: string[]): Promise<RunResult> {
	const failWithUsage = (message: string): RunResult => ({
		exitCode: printError(`${message}\n${formatUsage(name, command)}\nSee pi-layers ${name} --help.`, USAGE_EXIT_CODE),
	});
	const parsed = parseOptions(argv, { ...command.options, ...COMMON_OPTIONS });
	if (typeof parsed === "string") return failWithUsage(parsed);
	const { options, positionals: args } = parsed;
	if (options.help) {
		printLine(formatCommandHelp(name, command));
		return { exitCode: 0 };
	}
	const [minArgs, maxArgs] = command.arity;
	if (args.length < minArgs) return failWithUsage("An argument is missing.");
	if (args.length > maxArgs) return failWithUsage(`Unexpected argument ${quoteValue(args[maxArgs])}.`);
	const { cwd, "agent-dir": agentDir } = options as Record<string, string | undefined>;
	if (cwd !== undefined && !isDirectory(cwd)) {
		return { exitCode: printError(`--cwd: ${quoteValue(cwd)} is not a directory.`, USAGE_EXIT_CODE) };
	}

	const configPaths = resolveConfigPaths({ cwd, agentDir });
	const withProject = !options["no-project"];
	const loadedKinds = new Set<string>();
	const exitCode = await command.run({
		args,
		options,
		json: options.json === true,
		withProject,
		configPaths,
		loadView(trustRule) {
			const rule = withProject ? (trustRule ?? createPrintModeTrustRule(configPaths)) : TRUST_RULES.never;
			const view = loadView(configPaths, rule);
			for (const { state, kind } of view.layers) if (state === "loaded") loadedKinds.add(kind);
			return view;
		},
	});
	return { exitCode, coverage: loadedKinds.size };
}
