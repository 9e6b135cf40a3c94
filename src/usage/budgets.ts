// The caps that the `budget` setting declares, and the spending that each one counts.
import { coversLocation, isPolicy, type Location, type Value } from "../settings/layers/index.ts";
import { describeLocation } from "../settings/report/describe.ts";
import { formatRestrictionNote, getRestrictionId } from "../settings/restriction-tracker.ts";
import type { View } from "../settings/view.ts";
import type { UsageTotals } from "./totals.ts";

export const PERIODS = ["session", "day", "month"] as const;
export type Period = (typeof PERIODS)[number];

/** One value of `budget.<period>` in one layer. It is JSON, because a child process inherits it. */
export interface Cap {
	id: string;
	period: Period;
	/** In US dollars. */
	amount: number;
	/** The file and the line. */
	source: string;
	/** Why it applies although its file no longer says so, with a leading space. Otherwise it is empty. */
	note: string;
	isPolicy: boolean;
}

/** A cap of the view's own layers. */
export interface LayerCap extends Cap {
	/** True if the layer applies in every directory. */
	isGlobal: boolean;
	covers(location: Location): boolean;
}

export interface CapStatus {
	cap: Cap;
	/** In US dollars. */
	spent: number;
}

/** Absorbs the rounding error of a sum of costs, in US dollars. */
const EPSILON = 1e-9;

export const hasReached = (spent: number, amount: number): boolean => spent >= amount - EPSILON;

/** Returns `amount` with two decimals, or with four if it is less than a cent. */
export function formatDollars(amount: number): string {
	return `$${amount.toFixed(amount > 0 && amount < 0.01 ? 4 : 2)}`;
}

function createCap(view: View, period: Period, value: Value): LayerCap {
	const { layer } = value;
	const coverage = new WeakMap<Location, boolean>();
	return {
		id: getRestrictionId({ ...value, key: period }),
		period,
		amount: value.value as number,
		source: describeLocation(view, value),
		note: formatRestrictionNote(value),
		isPolicy: isPolicy(layer),
		isGlobal: !layer.remotePattern && !layer.coveredDirectories,
		covers: (location) =>
			coverage.getOrInsertComputed(location, () => coversLocation(layer, location, view.configPaths.pathRules)),
	};
}

const capsByView = new WeakMap<View, LayerCap[]>();

/** Returns the caps in force in `view`. All of them apply. */
export function listCaps(view: View): LayerCap[] {
	return capsByView.getOrInsertComputed(view, () =>
		PERIODS.flatMap((period) =>
			(view.restrictions.get(`budget.${period}`) ?? []).map((value) => createCap(view, period, value)),
		),
	);
}

/** Returns the local midnight at which the day or the month of `now` began. */
export function getPeriodStart(period: Period, now: Date): Date {
	return new Date(now.getFullYear(), now.getMonth(), period === "month" ? 1 : now.getDate());
}

/** Returns the status of each `day` and `month` cap in `view`. Throws if the records cannot be read. */
export function measureCalendarCaps(view: View, totals: UsageTotals, now: Date): CapStatus[] {
	return listCaps(view)
		.filter(({ period }) => period !== "session")
		.map((cap) => ({ cap, spent: totals.getCost(getPeriodStart(cap.period, now), now, cap.covers) }));
}

/** Returns a sentence that names the cap, its file and line, and the spending. */
export function describeCapStatus({ cap, spent }: CapStatus): string {
	const verb = hasReached(spent, cap.amount)
		? "is used up"
		: `is ${Math.floor((100 * (spent + EPSILON)) / cap.amount)}% used`;
	return `The ${cap.period} budget of ${formatDollars(cap.amount)} in ${cap.source} ${verb}: ${formatDollars(spent)} spent.${cap.note}`;
}
