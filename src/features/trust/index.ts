import type { SessionContext } from "../../pi/session/context.ts";
import type { Extension } from "../../pi/session/extension.ts";
import { getParent } from "../../pi/session/parent.ts";
import { processState } from "../../pi/session/process-state.ts";
import { describeDisabledFiles } from "../../pi/ui/trust-notice.ts";
import type { View } from "../../settings/view.ts";
import { listPendingQuestions, type PendingQuestion } from "./pending-questions.ts";

function listUndismissedQuestions(view: View): PendingQuestion[] {
	return listPendingQuestions(view).filter(({ id }) => !processState.dismissedTrustQuestions.has(id));
}

function attachTrustQuestion(session: SessionContext): void {
	let lastNotice: string | undefined;
	session.hooks.viewChecks.push(async (loaded) => {
		if (getParent(session.ctx)) return loaded;
		const questions = session.ctx.mode === "tui" ? listUndismissedQuestions(loaded) : [];
		const view =
			questions.length > 0 ? await (await import("./question.ts")).askTrust(session, loaded, questions) : loaded;
		const off = describeDisabledFiles(view);
		if (off && off !== lastNotice) session.notices.info(off);
		lastNotice = off;
		return view;
	});
}

/** Registers the trust commands and question. Only the terminal asks, because RPC cannot answer a dialog at startup. */
export function registerTrust(extension: Extension): void {
	extension.settingsSubcommands.push(() => import("./subcommands.ts"));
	extension.onSession(attachTrustQuestion);
}
