import { formatOptionSyntax, type OptionValues, parseOptions } from "../../command-options.ts";
import { escapeControlCharacters } from "../../engine/format.ts";
import type { ActiveSession } from "../../pi/session/active-session.ts";
import type { SessionContext } from "../../pi/session/context.ts";
import type { Extension } from "../../pi/session/extension.ts";
import type { Completion, SlashCommand, Subcommand } from "../../pi/ui/slash-command.ts";
import { checkLayers, describeCheckResult } from "../../selection/report/check.ts";
import { EXPLAIN_OPTIONS, formatExplanation } from "../../selection/report/explain-text.ts";
import { describeProblem } from "../../settings/report/describe.ts";
import { describeUnknownKey, listKnownKeys, parseKey } from "../../settings/schema/key-paths.ts";
import { openMenu } from "./menu.ts";

const listPresetNames = ({ view }: SessionContext): string[] => Object.keys(view.settings.presets ?? {});

async function showExplanation(session: ActiveSession, options: OptionValues, key: string): Promise<void> {
	const { view, choices, notices, hooks, models } = session;
	const path = key ? parseKey(key) : [];
	if (!path) return notices.warn(describeUnknownKey(key, listPresetNames(session)), "error");
	const showAll = options.all === true;
	const text = formatExplanation(view, notices.style, { path, showAll, choices, catalog: models.catalog });
	const notes = (await Promise.all(hooks.explainNotes.map((getNotes) => getNotes(path)))).flat();
	notices.showStyled([text, escapeControlCharacters(notes.join("\n"), "\n")].filter(Boolean).join("\n\n"));
}

function showCheckResult({ view, notices }: SessionContext): void {
	const result = checkLayers(view.configPaths);
	const lines = [
		...result.diagnostics.map((diagnostic) => describeProblem(view, diagnostic)),
		describeCheckResult(result),
	];
	if (result.diagnostics.length > 0) notices.warn(lines.join("\n"));
	else notices.info(...lines);
}

const BUILT_IN_SUBCOMMANDS: Subcommand[] = [
	{
		word: "explain",
		description: "Show where each value comes from, and why",
		options: EXPLAIN_OPTIONS,
		argument: { name: "key", listValues: (session) => listKnownKeys(listPresetNames(session)) },
		run: showExplanation,
	},
	{ word: "check", description: "Check every settings file", run: showCheckResult },
];

/** Returns the completions of the word after `previousWords`, which follow the subcommand's name. */
function listSubcommandCompletions(
	session: ActiveSession,
	subcommand: Subcommand,
	previousWords: string[],
): Completion[] {
	const options = Object.entries(subcommand.options ?? {});
	const [, pendingOption] =
		options.find(([name, { valueName }]) => valueName && previousWords.at(-1) === `--${name}`) ?? [];
	if (pendingOption) return (pendingOption.choices ?? []).map((choice) => [choice]);
	const values = previousWords.length === 0 ? (subcommand.argument?.listValues(session) ?? []) : [];
	return [
		...values.map((value): Completion => [value]),
		...options
			.filter(([name]) => !previousWords.includes(`--${name}`))
			.map(([name, { description }]): Completion => [`--${name}`, description]),
	];
}

/** Parses `args` and runs `subcommand`, or shows its usage. Returns false for an argument that it does not take. */
function runSubcommand(session: ActiveSession, subcommand: Subcommand, args: string[]): unknown {
	const { word, options = {}, argument } = subcommand;
	const parsed = parseOptions(args, options);
	if (typeof parsed !== "string") {
		if (!argument && parsed.positionals.length > 0) return false;
		return subcommand.run(session, parsed.options, parsed.positionals.join(" "));
	}
	const syntax = [argument?.name, ...Object.entries(options).map(([name, spec]) => formatOptionSyntax(name, spec))];
	const usage = ["Usage: /plan-settings", word, ...syntax.flatMap((part) => (part ? `[${part}]` : []))].join(" ");
	return session.notices.warn(`${parsed}\n${usage}`);
}

export async function createPlanSettingsCommand(extension: Extension, session: ActiveSession): Promise<SlashCommand> {
	const modules = await Promise.all(extension.settingsSubcommands.map((load) => load()));
	const subcommands = [...BUILT_IN_SUBCOMMANDS, ...modules.flatMap((module) => module.subcommands)];
	const findSubcommand = (name: string): Subcommand | undefined => subcommands.find(({ word }) => word === name);
	return {
		usage: `[${subcommands.map(({ word, argument }) => (argument ? `${word} [${argument.name}]` : word)).join(" | ")}]`,
		listCompletions([name, ...previousWords]) {
			if (name === undefined) return subcommands.map(({ word, description }): Completion => [word, description]);
			const subcommand = findSubcommand(name);
			return subcommand ? listSubcommandCompletions(session, subcommand, previousWords) : [];
		},
		run([name, ...args]) {
			if (name === undefined) return session.ctx.hasUI && openMenu(session, extension.menuRows);
			const subcommand = findSubcommand(name);
			return subcommand ? runSubcommand(session, subcommand, args) : false;
		},
	};
}
