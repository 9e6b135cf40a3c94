import type { ActiveSession } from "../../pi/session/active-session.ts";

/** Registers the question that `pi/requests/request-check.ts` asks when it holds a request. */
export function attachHoldQuestion(session: ActiveSession): void {
	session.hooks.askAboutHolds = async (holds) => (await import("./question.ts")).askAboutHolds(session, holds);
}
