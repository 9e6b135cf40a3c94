import type { ActiveSession } from "../../pi/session/active-session.ts";
import { awaitDialog } from "../../pi/ui/dialogs.ts";
import { openRows } from "../../pi/ui/menu-list-row.ts";
import {
	createResetChoice,
	getSettingDescription,
	type MenuRow,
	saveRow,
	showRowChoices,
} from "../../pi/ui/menu-row.ts";
import type { Scope } from "../../settings/layers/index.ts";

const PERIOD_LABELS = { session: "Each session", day: "Each day", month: "Each month" };
type Period = keyof typeof PERIOD_LABELS;
const PERIODS = Object.keys(PERIOD_LABELS) as Period[];

/** Asks for an amount until one is saved to the setting of `row`, or the user cancels. */
async function promptAmount(session: ActiveSession, scope: Scope, row: MenuRow): Promise<void> {
	const title = `${row.label}, in US dollars (saves to ${scope})`;
	for (;;) {
		const input = await awaitDialog(session, session.ctx.ui.input(title, "10", { signal: session.signal }));
		const text = input?.trim().replace(/^\$\s*/, "");
		if (!text) return;
		// Any other text is passed on as a string, so that validation reports it.
		const amount = /^-?\d*\.?\d+$/.test(text) ? Number(text) : text;
		if (await saveRow(session, scope, row, `$${amount}`, [amount])) return;
	}
}

function createPeriodRow(period: Period): MenuRow {
	const row: MenuRow = {
		label: PERIOD_LABELS[period],
		description: getSettingDescription(["budget", period]),
		paths: [["budget", period]],
		formatValue: ({ budget }) => (budget?.[period] === undefined ? "none" : `$${budget[period]}`),
		open(session, scope) {
			const setAmount = (): Promise<void> => promptAmount(session, scope, row);
			const resetChoices = createResetChoice(session, scope, row);
			if (resetChoices.length === 0) return setAmount();
			return showRowChoices(session, scope, row, [{ label: "Set an amount", value: setAmount }, ...resetChoices]);
		},
	};
	return row;
}

const PERIOD_ROWS = PERIODS.map(createPeriodRow);

export const budgetRow: MenuRow = {
	order: 84,
	label: "Budget",
	description: getSettingDescription(["budget"]),
	paths: PERIOD_ROWS.flatMap(({ paths }) => paths),
	formatValue: ({ budget }) =>
		PERIODS.flatMap((period) => (budget?.[period] === undefined ? [] : `$${budget[period]} a ${period}`)).join(", ") ||
		"none",
	open: (session, scope) => openRows(session, scope, "Budget", PERIOD_ROWS),
};
