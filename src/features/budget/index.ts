import { observeRequests } from "../../pi/internals/request-usage.ts";
import type { ActiveSession } from "../../pi/session/active-session.ts";
import type { Extension } from "../../pi/session/extension.ts";
import { addStatus } from "../../pi/ui/status.ts";
import { BudgetMonitor } from "./monitor.ts";
import { createRecorder, recorderState } from "./recorder.ts";

function attachBudget(session: ActiveSession, missingMethod?: string): BudgetMonitor {
	const monitor = new BudgetMonitor(session, missingMethod);
	recorderState.sessions.set(session.ctx.sessionManager, session);
	session.hooks.requestGuards.push(monitor);
	session.hooks.exportBudget = () => monitor.getBudget();
	session.on("turn_end", ({ message }) => {
		// A held request also ends its turn, and has its own message.
		if (message.role === "assistant" && !["error", "aborted"].includes(message.stopReason)) monitor.reportSpending();
	});
	addStatus(session, "pi-layers-spending", () => monitor.footerStatus);
	return monitor;
}

/** Records the usage of each request, holds requests at the caps of `budget`, and adds `/plan-settings usage`. */
export function registerBudget(extension: Extension): void {
	const missingMethod = observeRequests(extension.host, createRecorder(extension.host));
	const monitor = extension.onSession((session) => attachBudget(session, missingMethod));
	extension.settingsSubcommands.push(async () => ({
		subcommands: [(await import("./usage-command.ts")).createUsageSubcommand(await monitor)],
	}));
}
