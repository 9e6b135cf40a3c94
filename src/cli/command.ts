import type { OptionSpecs, OptionValues } from "../command-options.ts";
import type { ConfigPaths, TrustRule } from "../settings/layers/index.ts";
import type { View } from "../settings/view.ts";

/** The options that every command accepts. */
export const COMMON_OPTIONS: OptionSpecs = {
	cwd: { valueName: "directory", description: "Act as if started there" },
	"agent-dir": { valueName: "directory", description: "Pi's agent directory" },
	"no-project": { description: "Leave the project's files out" },
	json: { description: "Print data as JSON" },
	help: { short: "h", description: "Show the help" },
};

export interface Invocation {
	/** The positional arguments after the command's name. */
	args: string[];
	options: OptionValues;
	json: boolean;
	/** False with `--no-project`. */
	withProject: boolean;
	configPaths: ConfigPaths;
	/** Loads the settings under `trustRule`. The default rule is the one that `pi -p` applies. */
	loadView(trustRule?: TrustRule): View;
}

/** What a positional argument completes to: a kind that completion.ts resolves, or a fixed list. */
export type ArgumentKind = "key" | "listKey" | "value" | "presentItem" | "file" | readonly string[];

export interface Command {
	/** Syntax of the positional arguments. */
	usage: string;
	/** One line for the list of commands. */
	summary: string;
	/** Further lines for the command's own help. */
	description?: string;
	/** Command lines, without the program name. */
	examples: readonly string[];
	/** Minimum and maximum count of positional arguments. */
	arity: [number, number];
	/** Kind of each positional argument, for shell completion. */
	argumentKinds?: readonly ArgumentKind[];
	/** Options in addition to `COMMON_OPTIONS`. */
	options?: OptionSpecs;
	/** Returns the exit code. */
	run(invocation: Invocation): number | Promise<number>;
}
