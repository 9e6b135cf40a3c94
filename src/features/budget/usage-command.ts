import { failRun } from "../../pi/session/ownership.ts";
import type { Subcommand } from "../../pi/ui/slash-command.ts";
import { createUsageReport, parseUsageQuery, USAGE_OPTIONS, USAGE_SUMMARY } from "../../usage/report.ts";
import type { BudgetMonitor } from "./monitor.ts";

/** A notice is one block of the transcript, which a month of requests would flood. */
const MAX_REQUESTS = 50;

/** Returns `/plan-settings usage`. `monitor` supplies the session's own caps. */
export function createUsageSubcommand(monitor: BudgetMonitor): Subcommand {
	return {
		word: "usage",
		description: USAGE_SUMMARY,
		options: { ...USAGE_OPTIONS, json: { description: "Show the data as JSON" } },
		run({ view, notices, ctx }, options) {
			const query = parseUsageQuery(options);
			const sessionCaps = monitor.measure().statuses.filter(({ cap }) => cap.period === "session");
			const report =
				typeof query === "string" ? query : createUsageReport(view, query, { sessionCaps, maxRequests: MAX_REQUESTS });
			if (typeof report === "string") {
				failRun(ctx);
				notices.warn(report);
			} else if (options.json) notices.info(JSON.stringify(report.data, null, 2));
			else notices.showStyled(report.format(notices.style));
		},
	};
}
