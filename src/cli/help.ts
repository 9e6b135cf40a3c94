import { formatOptionSyntax, type OptionSpecs } from "../command-options.ts";
import { COMMON_OPTIONS, type Command } from "./command.ts";

function formatColumns(rows: (readonly [string, string])[]): string {
	const width = Math.max(...rows.map(([term]) => term.length));
	return rows.map(([term, description]) => `  ${term.padEnd(width)}  ${description}`).join("\n");
}

function formatOptions(specs: OptionSpecs): string {
	const rows = Object.entries(specs).map(
		([name, spec]) =>
			[(spec.short ? `-${spec.short}, ` : "") + formatOptionSyntax(name, spec), spec.description] as const,
	);
	return `Options:\n${formatColumns(rows)}`;
}

export function formatUsage(name: string, { usage }: Command): string {
	return ["Usage: pi-layers", name, usage, "[options]"].filter(Boolean).join(" ");
}

/** Returns the text of `pi-layers --help`. */
export function formatProgramHelp(commands: ReadonlyMap<string, Command>): string {
	return [
		"Usage: pi-layers <command> [options]",
		`Commands:\n${formatColumns(Array.from(commands, ([name, { usage, summary }]) => [`${name} ${usage}`, summary]))}`,
		formatOptions({ ...COMMON_OPTIONS, version: { short: "v", description: "Print the version" } }),
		"Run pi-layers <command> --help for a command's own options and examples.",
	].join("\n\n");
}

/** Returns the text of `pi-layers <name> --help`. */
export function formatCommandHelp(name: string, command: Command): string {
	const { summary, description, options, examples } = command;
	return [
		formatUsage(name, command),
		[`${summary}.`, description].filter(Boolean).join("\n"),
		formatOptions({ ...options, ...COMMON_OPTIONS }),
		["Examples:", ...examples.map((example) => `  pi-layers ${example}`)].join("\n"),
	].join("\n\n");
}
