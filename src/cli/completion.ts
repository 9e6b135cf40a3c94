// Shell completion. The script of `pi-layers completion` calls `pi-layers complete -- <words>` for each request.
import { parseArgs } from "node:util";
import { type Command as CompletionNode, RootCommand, ShellCompDirective } from "@bomb.sh/tab";
import { type OptionSpecs, toParserOptions } from "../command-options.ts";
import { describeInvalidChoice } from "../engine/format.ts";
import { resolveConfigPaths } from "../settings/layers/index.ts";
import { loadView } from "../settings/view.ts";
import { COMMON_OPTIONS, type Command } from "./command.ts";
import { listArgumentCandidates } from "./completion-values.ts";
import { printError, USAGE_EXIT_CODE } from "./output.ts";
import { createPrintModeTrustRule } from "./pi-trust.ts";

const SHELLS = ["bash", "zsh", "fish"];

/**
 * Candidates come from files that others may have written. The bash script expands them, and the zsh script inserts
 * them unquoted, so only words without a shell metacharacter are offered. The zsh script also cuts a word at a colon.
 */
const SAFE_CANDIDATE = /^[\p{L}\p{N}_][\p{L}\p{N}_.,+/@-]*$/u;

export const completionCommand: Command = {
	usage: "<shell>",
	summary: "Print the completion script for bash, zsh or fish",
	description: `To load it in every shell, add one line to its start-up file:
  ~/.bashrc                   source <(pi-layers completion bash)  # needs bash-completion
  ~/.zshrc                    source <(pi-layers completion zsh)   # after compinit
  ~/.config/fish/config.fish  pi-layers completion fish | source`,
	examples: ["completion fish > ~/.config/fish/completions/pi-layers.fish"],
	arity: [1, 1],
	argumentKinds: [SHELLS],
	run({ args: [shell = ""] }) {
		if (!SHELLS.includes(shell)) return printError(describeInvalidChoice(shell, "a shell", SHELLS), USAGE_EXIT_CODE);
		new RootCommand().setup("pi-layers", "pi-layers", shell);
		// The script disables file names for each request that takes none, but never enables them.
		if (shell === "bash") console.log("compopt -o default pi-layers");
		return 0;
	},
};

function addOptions(root: RootCommand, node: CompletionNode, specs: OptionSpecs): void {
	for (const [name, { description, valueName, choices = [], short }] of Object.entries(specs)) {
		if (!valueName) node.option(name, description, short);
		else {
			node.option(name, description, (addCandidate) => {
				if (valueName === "directory") root.directive = ShellCompDirective.ShellCompDirectiveFilterDirs;
				for (const choice of choices) addCandidate(choice, "");
			});
		}
	}
}

/** Prints the candidates for the last of `words`, the command line without the program name. */
export function printCompletions(commands: ReadonlyMap<string, Command>, words: string[]): void {
	const root = new RootCommand();
	root.optionLookupMode = "parent-first";
	addOptions(root, root, COMMON_OPTIONS);
	const { values, positionals } = parseArgs({
		args: words.slice(0, -1),
		options: toParserOptions(COMMON_OPTIONS),
		strict: false,
	});
	const getStringOption = (name: string): string | undefined =>
		typeof values[name] === "string" ? values[name] : undefined;
	for (const [name, { summary, options = {}, argumentKinds = [], arity }] of commands) {
		const node = root.command(name, summary);
		addOptions(root, node, options);
		for (const [index, kind] of argumentKinds.entries()) {
			const addCandidates = (addCandidate: (value: string, description: string) => void): void => {
				if (kind === "file") {
					root.directive = ShellCompDirective.ShellCompDirectiveDefault;
					return;
				}
				const configPaths = resolveConfigPaths({ cwd: getStringOption("cwd"), agentDir: getStringOption("agent-dir") });
				const view = loadView(configPaths, createPrintModeTrustRule(configPaths));
				for (const [value, description = ""] of listArgumentCandidates(view, kind, positionals[1] ?? "")) {
					if (SAFE_CANDIDATE.test(value)) addCandidate(value, description);
				}
			};
			node.argument(String(index), addCandidates, arity[1] > argumentKinds.length);
		}
	}
	root.parse(words);
}
