import type { OptionValues } from "../../command-options.ts";
import { getPiStatus } from "../../doctor/pi-status.ts";
import { createDoctorReport, formatReport, hasErrors } from "../../doctor/report.ts";
import type { ActiveSession } from "../../pi/session/active-session.ts";
import { failRun } from "../../pi/session/ownership.ts";
import type { Subcommand } from "../../pi/ui/slash-command.ts";
import { reloadView } from "../../settings/view.ts";

async function showDiagnosis(session: ActiveSession, { json }: OptionValues): Promise<void> {
	const { models, notices } = session;
	// The user may have just logged in, or edited a file.
	await models.catalog.refresh();
	const view = reloadView(session.view);
	const report = await createDoctorReport(view, { status: getPiStatus(session.pi, session.ctx) });
	if (hasErrors(report)) failRun(session.ctx);
	if (json) notices.info(JSON.stringify(report, null, 2));
	else notices.showStyled(formatReport(view.configPaths, report, notices.style));
}

export const subcommands: Subcommand[] = [
	{
		word: "doctor",
		description: "Check the files, then this machine's models, logins and sandbox",
		options: { json: { description: "Show the findings as JSON" } },
		run: showDiagnosis,
	},
];
