import type { SlashCommandInfo } from "@earendil-works/pi-coding-agent";
import type { ActiveSession } from "../session/active-session.ts";
import type { LoadContext } from "../session/context.ts";
import type { Extension } from "../session/extension.ts";
import type { SlashCommand } from "./slash-command.ts";

/** Registers the slash command `name`. `load` returns its implementation, and is called on each use. */
export function addCommand(
	extension: Extension,
	name: string,
	description: string,
	load: (session: ActiveSession) => Promise<SlashCommand>,
): void {
	extension.hooks.commands.set(name, description);
	extension.pi.registerCommand(name, {
		description,
		async getArgumentCompletions(input) {
			const { session } = extension;
			const { completeArguments } = await import("./slash-command.ts");
			return (await session?.run(async () => completeArguments(session, await load(session), input))) ?? null;
		},
		async handler(input, ctx) {
			const { session } = extension;
			const { runCommand } = await import("./slash-command.ts");
			await session?.run(async () => runCommand(session, name, await load(session), input, ctx));
		},
	});
}

/** Returns `name` without the number that Pi adds when another extension uses it too, as in `plan:2`. */
export function getCommandName({ name }: SlashCommandInfo): string {
	return name.split(":")[0] ?? name;
}

export function isOwnCommand({ hooks }: LoadContext, command: SlashCommandInfo): boolean {
	return command.description !== undefined && command.description === hooks.commands.get(getCommandName(command));
}
