import type { SessionContext } from "../../pi/session/context.ts";
import { askConsent } from "../../pi/ui/consent.ts";
import { RPC_TIMEOUT_MS } from "../../pi/ui/dialogs.ts";
import { type CapStatus, describeCapStatus } from "../../usage/budgets.ts";

const ALLOWANCES = [1, 5, 25];

/** Asks whether the session may spend more than `statuses` allow. Returns the amount in US dollars, or 0 to cancel. */
export async function askForAllowance(session: SessionContext, statuses: readonly CapStatus[]): Promise<number> {
	const { answer = 0 } = await askConsent(session, {
		title: "The budget is used up. Allow more?",
		body: statuses.map(describeCapStatus),
		answers: [
			{ label: "Cancel, and send nothing", value: 0 },
			...ALLOWANCES.map((value) => ({ label: `Allow $${value} more for this session`, value })),
		],
		preselected: 0,
		signal: session.ctx.signal,
		timeout: RPC_TIMEOUT_MS,
		isPermission: true,
	});
	return answer;
}
