import type { Command } from "./command.ts";

const importValueCommands = () => import("./value-commands.ts");
const importReportCommands = () => import("./report-commands.ts");
const importSaveCommands = () => import("./save-commands.ts");
const importHistoryCommands = () => import("./history-commands.ts");

/** Loaders by command name, in the order of the help. A run evaluates only its own command's modules. */
export const COMMAND_LOADERS: Readonly<Record<string, () => Promise<Command>>> = {
	explain: async () => (await importReportCommands()).explainCommand,
	which: async () => (await import("./which.ts")).whichCommand,
	show: async () => (await importValueCommands()).showCommand,
	get: async () => (await importValueCommands()).getCommand,
	pins: async () => (await importReportCommands()).pinsCommand,
	usage: async () => (await import("./usage.ts")).usageCommand,
	set: async () => (await importSaveCommands()).setCommand,
	unset: async () => (await importSaveCommands()).unsetCommand,
	add: async () => (await importSaveCommands()).addCommand,
	remove: async () => (await importSaveCommands()).removeCommand,
	undo: async () => (await importHistoryCommands()).undoCommand,
	history: async () => (await importHistoryCommands()).historyCommand,
	trust: async () => (await importSaveCommands()).trustCommand,
	untrust: async () => (await importSaveCommands()).untrustCommand,
	check: async () => (await importReportCommands()).checkCommand,
	doctor: async () => (await import("./doctor.ts")).doctorCommand,
	schema: async () => (await importReportCommands()).schemaCommand,
	completion: async () => (await import("./completion.ts")).completionCommand,
};

/** Returns every command by name. */
export async function loadAllCommands(): Promise<Map<string, Command>> {
	const entries = Object.entries(COMMAND_LOADERS).map(async ([name, load]) => [name, await load()] as const);
	return new Map(await Promise.all(entries));
}
