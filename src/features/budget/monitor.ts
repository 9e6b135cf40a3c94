import { getFileVersion } from "../../engine/filesystem.ts";
import { escapeControlCharacters } from "../../engine/format.ts";
import { isObject } from "../../engine/types.ts";
import { describeUnsupportedPi } from "../../pi/internals/patch.ts";
import { getBilling } from "../../pi/internals/request-usage.ts";
import type { ActiveSession } from "../../pi/session/active-session.ts";
import type { RequestGuard } from "../../pi/session/hooks.ts";
import { getParent } from "../../pi/session/parent.ts";
import type { Slice } from "../../pi/session/state.ts";
import type { Status } from "../../pi/ui/status.ts";
import { getModelKey } from "../../selection/choices.ts";
import { describeProblem } from "../../settings/report/describe.ts";
import { formatModelName, type Selection } from "../../settings/schema/selection.ts";
import { findDroppedSetting } from "../../settings/view.ts";
import {
	type Cap,
	type CapStatus,
	describeCapStatus,
	formatDollars,
	getPeriodStart,
	hasReached,
	listCaps,
	measureCalendarCaps,
} from "../../usage/budgets.ts";
import {
	assertWritable,
	type Billing,
	describeRecordsError,
	getRecordFile,
	getUsageDirectory,
} from "../../usage/records.ts";
import { UsageTotals } from "../../usage/totals.ts";
import { flushRecords, getTopLevelSessionId, recorderState } from "./recorder.ts";

/** By cap key: the session's cost, in US dollars, up to which the user lets it continue past that cap. */
type Allowances = Record<string, number>;

/** The budget of a session. A child inherits it as JSON. */
interface SessionBudget {
	/** When the top-level session began, in ISO 8601 form. */
	startTime: string;
	sessionCaps: Cap[];
	allowances: Allowances;
}

interface Measurement {
	statuses: CapStatus[];
	sessionCost: number;
	/** Why the `day` and `month` caps cannot be checked. */
	failure?: string;
}

/** The share of a cap at which the notice appears. */
const NOTICE_SHARE = 0.8;

function parseAllowances(recorded: unknown): Allowances | undefined {
	return isObject(recorded) && Object.values(recorded).every(Number.isFinite) ? (recorded as Allowances) : undefined;
}

/** A parent in another process may run another release. */
function parseSessionBudget(data: unknown): SessionBudget | undefined {
	const isValid = isObject(data) && Array.isArray(data.sessionCaps) && parseAllowances(data.allowances);
	return isValid ? (data as unknown as SessionBudget) : undefined;
}

const getShare = ({ cap, spent }: CapStatus): number => (hasReached(spent, cap.amount) ? 1 : spent / cap.amount);

/** Holds the requests of one session at its caps. With no cap in force, it reads nothing. */
export class BudgetMonitor implements RequestGuard {
	readonly #session: ActiveSession;
	readonly #missingMethod?: string;
	readonly #directory: string;
	readonly #totals: UsageTotals;
	readonly #allowances: Slice<Allowances>;
	/** The keys of the notices that this session has shown. */
	readonly #shownNotices = new Set<string>();
	#lastMeasurement?: { inputs: unknown[]; value: Measurement };
	/** The most used cap, at the latest measurement. */
	footerStatus?: Status;

	/** `missingMethod` names the method without which this Pi reports no usage. */
	constructor(session: ActiveSession, missingMethod?: string) {
		this.#session = session;
		this.#missingMethod = missingMethod;
		this.#directory = getUsageDirectory(session.view.configPaths);
		this.#totals = new UsageTotals(this.#directory);
		this.#allowances = session.state.declareSlice("budgetAllowances", parseAllowances);
	}

	/** Returns the session's budget, with what it inherits. */
	getBudget(): SessionBudget {
		const { view, ctx } = this.#session;
		const inherited = parseSessionBudget(getParent(ctx)?.budget);
		// The parent's directory may have replaced a global cap with a higher one.
		const ownCaps = listCaps(view)
			.filter(({ period, isGlobal }) => period === "session" && !(inherited?.sessionCaps.length && isGlobal))
			.map(({ isGlobal, covers, ...cap }) => cap);
		const sessionCaps = new Map([...ownCaps, ...(inherited?.sessionCaps ?? [])].map((cap) => [cap.id, cap]));
		return {
			startTime: inherited?.startTime ?? ctx.sessionManager.getHeader()?.timestamp ?? "",
			sessionCaps: [...sessionCaps.values()],
			allowances: inherited?.allowances ?? this.#allowances.get() ?? {},
		};
	}

	#hasCaps(): boolean {
		return listCaps(this.#session.view).length > 0 || this.getBudget().sessionCaps.length > 0;
	}

	/** Returns a key for `cap` in this session and period. A fork copies the state, but starts with no allowance. */
	#getCapKey({ id, period }: Cap): string {
		const periodStart = period === "session" ? "" : getPeriodStart(period, new Date()).getTime();
		return [getTopLevelSessionId(this.#session), periodStart, id].join(" ");
	}

	/** Returns the cost of the answers in Pi's own entries, which lack the other kinds of request. */
	#sumEntryCosts(): number {
		let cost = 0;
		for (const entry of this.#session.ctx.sessionManager.getEntries()) {
			if (entry.type !== "message" || entry.message.role !== "assistant") continue;
			if (this.#getBilling(entry.message) === "priced") cost += entry.message.usage.cost.total;
		}
		return cost;
	}

	/** Returns the status of each cap. A request is checked several times, so an unchanged result costs one `stat`. */
	measure(): Measurement {
		const { view, ctx } = this.#session;
		const now = new Date();
		const fileVersion = getFileVersion(getRecordFile(this.#directory, now));
		const inputs = [view, getParent(ctx), fileVersion, now.toDateString(), recorderState.unwrittenRecords.length];
		const last = this.#lastMeasurement;
		if (last && !last.value.failure && last.inputs.every((input, index) => input === inputs[index])) return last.value;
		this.#lastMeasurement = { inputs, value: this.#readSpending(now) };
		return this.#lastMeasurement.value;
	}

	#readSpending(now: Date): Measurement {
		const { view } = this.#session;
		const { sessionCaps, startTime } = this.getBudget();
		const sessionId = getTopLevelSessionId(this.#session);
		let sessionCost = recorderState.sessionCosts.get(sessionId) ?? 0;
		let calendarStatuses: CapStatus[] = [];
		let failure: string | undefined;
		try {
			flushRecords();
			const since = new Date(Date.parse(startTime) || 0);
			sessionCost = Math.max(sessionCost, this.#totals.getSessionCost(sessionId, since, now));
			assertWritable(this.#directory, now);
			calendarStatuses = measureCalendarCaps(view, this.#totals, now);
		} catch (error) {
			const cause = describeRecordsError(view.configPaths, error);
			const cap = listCaps(view).find(({ period }) => period !== "session");
			failure = cap && `The ${cap.period} budget in ${cap.source} cannot be checked. ${cause}`;
			sessionCost = Math.max(sessionCost, this.#sumEntryCosts());
		}
		const statuses = [...sessionCaps.map((cap) => ({ cap, spent: sessionCost })), ...calendarStatuses];
		return { statuses, sessionCost, failure };
	}

	#getBilling({ provider = "", model = "" }: Selection): Billing {
		const { ctx } = this.#session;
		const isRunning = ctx.model?.provider === provider && ctx.model.id === model;
		const definition = isRunning ? ctx.model : ctx.modelRegistry.find(provider, model);
		const billing = definition ? getBilling(ctx, definition) : "priced";
		const hasCharged = recorderState.chargingModels.has(getModelKey({ provider, model }));
		return billing === "unpriced" && hasCharged ? "priced" : billing;
	}

	/** Returns the statuses in `measurement` that hold a priced request. */
	#listHoldingCaps({ statuses, sessionCost }: Measurement): CapStatus[] {
		return statuses.filter(
			({ cap, spent }) =>
				hasReached(spent, cap.amount) &&
				(cap.isPolicy || hasReached(sessionCost, this.getBudget().allowances[this.#getCapKey(cap)] ?? 0)),
		);
	}

	/** Returns why no cap can be checked, whatever has been spent. */
	#findConfigError(): string | undefined {
		const { view } = this.#session;
		const [droppedValue] = findDroppedSetting(view, "budget");
		if (droppedValue) return `A budget cannot be read. ${describeProblem(view, droppedValue.diagnostic)}`;
		return this.#missingMethod && this.#hasCaps() ? describeUnsupportedPi(this.#missingMethod, "a budget") : undefined;
	}

	findRefusal(selection: Selection): string | undefined {
		const configError = this.#findConfigError();
		if (configError || !this.#hasCaps()) return configError;
		const measurement = this.measure();
		const holdingCaps = this.#listHoldingCaps(measurement);
		const isHeld = holdingCaps.length > 0 && this.#getBilling(selection) === "priced";
		return measurement.failure ?? (isHeld ? holdingCaps.map(describeCapStatus).join("\n") : undefined);
	}

	async ask(): Promise<boolean> {
		if (this.#findConfigError() || getParent(this.#session.ctx)) return false;
		const measurement = this.measure();
		const holdingCaps = this.#listHoldingCaps(measurement);
		if (measurement.failure || holdingCaps.some(({ cap }) => cap.isPolicy)) return false;
		const amount = await (await import("./question.ts")).askForAllowance(this.#session, holdingCaps);
		if (!amount) return false;
		const newAllowances = holdingCaps.map(({ cap }) => [this.#getCapKey(cap), measurement.sessionCost + amount]);
		this.#allowances.set({ ...this.#allowances.get(), ...Object.fromEntries(newAllowances) });
		return true;
	}

	/** Shows `message`, unless a notice with `key` has been shown. */
	#notifyOnce(key: string, message: string): void {
		if (!this.#shownNotices.has(key)) this.#session.notices.warn(message);
		this.#shownNotices.add(key);
	}

	/** After a response, shows the notices that are due, and updates the footer. */
	reportSpending(): void {
		const session = this.#session;
		if (getParent(session.ctx)) return;
		const statuses = this.#hasCaps() ? this.measure().statuses : [];
		for (const status of statuses.filter(({ cap, spent }) => hasReached(spent, NOTICE_SHARE * cap.amount))) {
			this.#notifyOnce(this.#getCapKey(status.cap), describeCapStatus(status));
		}
		const { running } = session.models;
		const billing = statuses.length > 0 ? this.#getBilling(running) : "priced";
		if (billing !== "priced") {
			const cause = billing === "subscription" ? "runs on a subscription" : "has no price";
			const name = escapeControlCharacters(formatModelName(running) ?? "");
			this.#notifyOnce(billing, `${name} ${cause}, so the budget cannot cover it. Its tokens are still counted.`);
		}
		const [mostUsed] = statuses.toSorted((a, b) => getShare(b) - getShare(a));
		const previousText = this.footerStatus?.text;
		this.footerStatus = mostUsed && {
			text: `${mostUsed.cap.period}:${formatDollars(mostUsed.spent)}/${formatDollars(mostUsed.cap.amount)}`,
			colour: getShare(mostUsed) >= NOTICE_SHARE ? "warning" : "dim",
		};
		if (this.footerStatus?.text !== previousText) session.notifyChange();
	}
}
