// `undo` and `history`.
import { describeProblem } from "../settings/report/describe.ts";
import { readHistory } from "../settings/save/history.ts";
import { listKeyChanges } from "../settings/save/key-changes.ts";
import { describeHistory, formatSkipHeadline, formatUndoHeadline, UNDO_OPTIONS } from "../settings/save/messages.ts";
import { skipLatestSave, undoLatestSave } from "../settings/save/undo.ts";
import type { Command } from "./command.ts";
import { printError, printJson, printLine } from "./output.ts";
import { printOutcome } from "./save-report.ts";

export const undoCommand: Command = {
	usage: "",
	summary: "Take back the latest save",
	description: "A save that is already undone is passed over. It refuses if one of the keys has changed since.",
	examples: ["undo", "undo --skip"],
	arity: [0, 0],
	options: UNDO_OPTIONS,
	async run({ options, json, loadView }) {
		if (options.skip) return printOutcome(await skipLatestSave(loadView()), json, formatSkipHeadline);
		return printOutcome(await undoLatestSave(loadView()), json, formatUndoHeadline);
	},
};

export const historyCommand: Command = {
	usage: "",
	summary: "List the saves that undo can take back, latest first",
	examples: ["history", "history --json"],
	arity: [0, 0],
	run({ json, loadView }) {
		const view = loadView();
		if (!json) {
			printLine(describeHistory(view).join("\n"));
			return 0;
		}
		const { saves, problem } = readHistory(view.configPaths);
		printJson(saves.map(({ time, files }) => ({ time, changes: files.flatMap(listKeyChanges) })));
		return problem ? printError(describeProblem(view, problem), 0) : 0;
	},
};
