import { escapeControlCharacters, formatCount, truncateText } from "../../engine/format.ts";
import { selectChoice } from "../../pi/ui/dialogs.ts";
import { formatTable, type Row } from "../../settings/report/table.ts";
import type { ListedPlan } from "./catalog.ts";
import type { CurrentPlan } from "./current.ts";
import { getTitle } from "./store.ts";

/** A terminal lists this many plans. Steps are counted for no more than these, since that parses their Markdown. */
const PAGE_SIZE = 20;
const STATUS_COLUMN_COUNT = 30;
const MIN_TITLE_LENGTH = 20;
const NO_PLANS_MESSAGE = "This project has no plans yet. Ask for one with /plan <task>.";

/** Returns the local date of `date`, as in 2027-01-04. */
function formatDate(date: Date): string {
	return new Date(Number(date) - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 10);
}

/** Returns the date and the status of `plan`, which is at `index` in the list, and its title, cut to fit beside them. */
function formatColumns(
	{ store, session }: CurrentPlan,
	plan: ListedPlan,
	index: number,
): [status: string, title: string] {
	const steps = plan.status === "approved" && index < PAGE_SIZE ? store.getSteps(plan.text) : [];
	const { doneCount, stepCount } = store.format.getProgress(steps);
	return [
		`${formatDate(plan.updatedAt)} ${plan.status}${stepCount > 0 ? ` ${doneCount}/${stepCount}` : ""}`,
		truncateText(getTitle(plan), Math.max(MIN_TITLE_LENGTH, session.notices.style.width - STATUS_COLUMN_COUNT)),
	];
}

export function showPlanList(current: CurrentPlan): void {
	const { notices, ctx } = current.session;
	const plans = current.catalog.listPlans();
	if (plans.length === 0) {
		notices.info(NO_PLANS_MESSAGE);
		return;
	}
	const { style } = notices;
	const currentFile = current.tryRead()?.file;
	const rows = (ctx.mode === "tui" ? plans.slice(0, PAGE_SIZE) : plans).map(
		(plan, index): Row => ({
			cells: [...formatColumns(current, plan, index), escapeControlCharacters(plan.name)],
			tone: plan.file === currentFile ? "strong" : "plain",
		}),
	);
	const olderCount = plans.length - rows.length;
	const hint =
		olderCount > 0
			? `/plan open searches these and ${formatCount(olderCount, "older plan")}.`
			: "/plan open takes one up.";
	notices.showStyled(
		[style.paint("title", "Plans"), ...formatTable(rows, style), style.paint("faint", hint)].join("\n"),
	);
}

/** Returns the file of the plan that the user selects. */
export async function selectPlan(current: CurrentPlan): Promise<string | undefined> {
	const { session, store } = current;
	const plans = current.catalog.listPlans();
	if (plans.length === 0) return void session.notices.info(NO_PLANS_MESSAGE);
	const choices = plans.map((plan, index) => {
		const [status, label] = formatColumns(current, plan, index);
		// Over RPC, only the name distinguishes two plans with one title.
		const note = session.ctx.mode === "tui" ? status : `${status}, ${plan.name}`;
		return { value: plan.file, label, note, detail: store.formatPath(plan.file) };
	});
	return selectChoice(session, "Open a plan", choices, { search: true });
}
