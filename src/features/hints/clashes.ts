import type { SlashCommandInfo } from "@earendil-works/pi-coding-agent";
import type { SessionContext } from "../../pi/session/context.ts";
import { getCommandName, isOwnCommand } from "../../pi/ui/commands.ts";
import { findReplacedPackage, REPLACED_EXAMPLES } from "../../selection/report/clashing-extensions.ts";
import { formatPath } from "../../settings/layers/index.ts";

/** The replaced packages, by the commands that identify a copy under another name. */
const PACKAGE_BY_COMMAND = new Map([
	["fmodel", "pi-folder-model"],
	["set-model", "pi-set-model"],
	["plan-settings", "pi-plan-build"],
]);

function findPackageName(command: SlashCommandInfo): string | undefined {
	return findReplacedPackage(command.sourceInfo.path) ?? PACKAGE_BY_COMMAND.get(getCommandName(command));
}

/** Returns a notice for each loaded extension that pi-layers replaces, or that has a command with the name of one of ours. */
export function listClashNotices(session: SessionContext): string[] {
	const commands = session.pi
		.getCommands()
		.filter(({ source, sourceInfo }) => source === "extension" && sourceInfo.source !== "builtin");
	const ownCommands = commands.filter((command) => isOwnCommand(session, command));
	const otherCommands = commands.filter((command) => !ownCommands.includes(command));
	const packageNames = [...new Set(otherCommands.flatMap((command) => findPackageName(command) ?? []))];
	const pronoun = packageNames.length > 1 ? "them" : "it";
	const packageNotice = `pi-layers replaces ${packageNames.join(", ")}. Remove ${pronoun} with pi remove; your settings stay.`;

	const commandNotices = otherCommands.flatMap((command) => {
		const name = getCommandName(command);
		const ownCommand = ownCommands.find((candidate) => getCommandName(candidate) === name);
		if (!ownCommand || findPackageName(command)) return [];
		const file = formatPath(session.view.configPaths, command.sourceInfo.path);
		switch (command.description) {
			case REPLACED_EXAMPLES.preset.description:
				// features/presets reports this one.
				return [];
			case REPLACED_EXAMPLES.plan.description:
				return `pi-layers replaces ${REPLACED_EXAMPLES.plan.name}. Remove ${file}. Until then, /plan is sent as a prompt; use /${ownCommand.name}.`;
			default:
				return `${file} also has a /${name} command, so /${name} is sent as a prompt. That of pi-layers is /${ownCommand.name}.`;
		}
	});
	return [...(packageNames.length > 0 ? [packageNotice] : []), ...commandNotices];
}
