// Options of a command, shared by the command line and the subcommands of `/plan-settings`.
import { describeInvalidChoice } from "./engine/format.ts";

export interface OptionSpec {
	description: string;
	/** Placeholder for the option's value in the help. An option without one is a boolean flag. */
	valueName?: string;
	/** The valid values, in lower case. Input is matched case-insensitively. */
	choices?: readonly string[];
	/** One-letter alias. */
	short?: string;
}

/** Option specs by long name, without the leading dashes. */
export type OptionSpecs = Readonly<Record<string, OptionSpec>>;

export type OptionValues = Record<string, string | boolean | undefined>;

/** Converts `specs` to the `options` parameter of `parseArgs`. */
export function toParserOptions(specs: OptionSpecs): Record<string, { type: "string" | "boolean"; short?: string }> {
	return Object.fromEntries(
		Object.entries(specs).map(([name, { valueName, short }]) => [
			name,
			{ type: valueName ? "string" : "boolean", ...(short && { short }) },
		]),
	);
}

/** Parses `args` against `specs`. Returns an error message for an unknown option or an invalid value. */
export function parseOptions(
	args: string[],
	specs: OptionSpecs,
): { options: OptionValues; positionals: string[] } | string {
	// Loading `node:util` and `parseArgs` is a measurable part of a `get`.
	if (!args.some((arg) => arg.startsWith("-"))) return { options: {}, positionals: args };
	let parsed: { values: OptionValues; positionals: string[] };
	try {
		const { parseArgs } = process.getBuiltinModule("node:util");
		parsed = parseArgs({ args, options: toParserOptions(specs), allowPositionals: true });
	} catch (error) {
		return (error as Error).message;
	}
	const { values: options, positionals } = parsed;
	for (const [name, { choices, valueName }] of Object.entries(specs)) {
		const value = options[name];
		if (!choices || typeof value !== "string") continue;
		if (!choices.includes(value.toLowerCase())) {
			return `--${name}: ${describeInvalidChoice(value, `a ${valueName}`, choices)}`;
		}
		options[name] = value.toLowerCase();
	}
	return { options, positionals };
}

/** Returns the option's syntax, such as `--mode plan|build` or `--cwd <directory>`. */
export function formatOptionSyntax(name: string, { valueName, choices }: OptionSpec): string {
	return valueName ? `--${name} ${choices?.join("|") ?? `<${valueName}>`}` : `--${name}`;
}
