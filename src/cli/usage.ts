import { createUsageReport, parseUsageQuery, USAGE_OPTIONS, USAGE_SUMMARY } from "../usage/report.ts";
import type { Command } from "./command.ts";
import { getTerminalStyle, printError, printJson, printLine, USAGE_EXIT_CODE } from "./output.ts";

export const usageCommand: Command = {
	usage: "",
	summary: USAGE_SUMMARY,
	description: "It covers every directory, and ends with the day and month budgets of this one.",
	examples: ["usage", "usage --by model --since 2027-01-01", "usage --requests --json"],
	arity: [0, 0],
	options: USAGE_OPTIONS,
	run({ options, json, loadView }) {
		const query = parseUsageQuery(options);
		if (typeof query === "string") return printError(query, USAGE_EXIT_CODE);
		const report = createUsageReport(loadView(), query);
		if (typeof report === "string") return printError(report);
		if (json) printJson(report.data);
		else printLine(report.format(getTerminalStyle()));
		return 0;
	},
};
