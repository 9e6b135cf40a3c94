import { inspectInstalledPi } from "../doctor/installed-pi.ts";
import { createDoctorReport, formatReport, hasErrors } from "../doctor/report.ts";
import type { Command } from "./command.ts";
import { getTerminalStyle, printJson, printLine } from "./output.ts";

export const doctorCommand: Command = {
	usage: "",
	summary: "Check the files, then this machine's models, logins and sandbox",
	description:
		"It starts the installed Pi offline, and sends no request. It exits 1 on an error in a file, or if a model or a login that could run here is missing.",
	examples: ["doctor", "doctor --json"],
	arity: [0, 0],
	async run({ json, withProject, configPaths, loadView }) {
		const report = await createDoctorReport(
			loadView(),
			await inspectInstalledPi(configPaths, withProject),
			withProject,
		);
		if (json) printJson(report);
		else printLine(formatReport(configPaths, report, getTerminalStyle()));
		return hasErrors(report) ? 1 : 0;
	},
};
