import type { ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import type { AutocompleteItem } from "@earendil-works/pi-tui";
import type { OptionSpecs, OptionValues } from "../../command-options.ts";
import { escapeControlCharacters } from "../../engine/format.ts";
import { getModelName, listUsableModels } from "../requests/catalog.ts";
import type { ActiveSession } from "../session/active-session.ts";
import type { SessionContext } from "../session/context.ts";
import { processState } from "../session/process-state.ts";

/** A candidate for the next word of a command. */
export type Completion = readonly [word: string, description?: string];

export interface SlashCommand {
	/** Syntax of the arguments. */
	usage: string;
	listCompletions?(previousWords: string[]): readonly Completion[];
	/** Returns `false` for invalid arguments. `argumentText` is `words` with the original whitespace. */
	run(words: string[], ctx: ExtensionCommandContext, argumentText: string): Promise<unknown> | unknown;
}

/** A subcommand of `/plan-settings`. */
export interface Subcommand {
	word: string;
	description: string;
	options?: OptionSpecs;
	/** The optional positional argument. It may contain spaces. */
	argument?: { name: string; listValues(session: ActiveSession): string[] };
	run(session: ActiveSession, options: OptionValues, argument: string): Promise<unknown> | unknown;
}

const splitWords = (text: string): string[] => text.split(/\s+/).filter(Boolean);

export function completeArguments(
	{ host }: SessionContext,
	command: SlashCommand,
	argumentText: string,
): AutocompleteItem[] | null {
	const listCompletionsAt = (start: number): readonly Completion[] =>
		command.listCompletions?.(splitWords(argumentText.slice(0, start))) ?? [];
	// A preset name can contain spaces, so the text to complete may start at an earlier word.
	const earlierStart = Array.from(argumentText.matchAll(/\S+\s/g), ({ index }) => index).find((start) =>
		listCompletionsAt(start).some(([candidate]) =>
			candidate.toLowerCase().startsWith(argumentText.slice(start).toLowerCase()),
		),
	);
	const start = earlierStart ?? argumentText.search(/\S*$/);
	const [head, word, words] = [argumentText.slice(0, start), argumentText.slice(start), listCompletionsAt(start)];
	// While the list is open, Enter completes and does not submit, so a complete word must close it.
	if (words.some(([candidate]) => candidate === word)) return null;
	return host.tui
		.fuzzyFilter([...words], word, ([candidate]) => candidate)
		.map(([candidate, description]) => ({
			value: head + escapeControlCharacters(candidate),
			label: escapeControlCharacters(candidate),
			description: description && escapeControlCharacters(description),
		}));
}

export function listModelCompletions(session: SessionContext): Completion[] {
	return listUsableModels(session).map((model) => [getModelName(model)]);
}

export async function runCommand(
	session: SessionContext,
	name: string,
	command: SlashCommand,
	argumentText: string,
	ctx: ExtensionCommandContext,
): Promise<void> {
	session.notices.startMessage();
	const result = await command.run(splitWords(argumentText), ctx, argumentText.trim());
	session.throwIfEnded();
	if (result === false) session.notices.warn(`Usage: /${name} ${command.usage}`.trimEnd());
	if (!session.hooks.reloadChecks.some((isStale) => isStale())) return;
	if (!ctx.isIdle()) return session.notices.info("The new keys work after /reload.");
	processState.notices = session.notices.recent;
	await ctx.reload();
}
