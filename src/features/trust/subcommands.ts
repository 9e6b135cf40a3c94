import type { ActiveSession } from "../../pi/session/active-session.ts";
import { saveSettings } from "../../pi/session/save.ts";
import type { Subcommand } from "../../pi/ui/slash-command.ts";
import { describeDisabledFiles } from "../../pi/ui/trust-notice.ts";
import { createTrustHeadline } from "../../settings/save/messages.ts";
import { setTrust } from "../../settings/save/trust.ts";

async function saveTrustDecision(session: ActiveSession, isTrusted: boolean): Promise<void> {
	if (!(await saveSettings(session, setTrust(isTrusted), { headline: createTrustHeadline(session.view, isTrusted) })))
		return;
	const { view, notices } = session;
	const stillOff = isTrusted && describeDisabledFiles(view);
	if (stillOff) notices.warn(stillOff);
	if (!isTrusted && view.getTrust(view.configPaths.root).isEnabled)
		notices.warn("--approve keeps the project's files on until Pi exits.");
}

export const subcommands: Subcommand[] = [
	{ word: "trust", description: "Turn this project's files on", run: (session) => saveTrustDecision(session, true) },
	{
		word: "untrust",
		description: "Turn this project's files off",
		run: (session) => saveTrustDecision(session, false),
	},
];
