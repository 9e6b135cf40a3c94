// `pi-layers usage` and `/plan-settings usage`.
import { statSync } from "node:fs";
import type { OptionSpecs, OptionValues } from "../command-options.ts";
import { escapeControlCharacters, formatCount, quoteValue } from "../engine/format.ts";
import type { Style } from "../settings/report/table.ts";
import type { View } from "../settings/view.ts";
import { type CapStatus, formatDollars, getPeriodStart, hasReached, measureCalendarCaps } from "./budgets.ts";
import { describeRecordsError, getUsageDirectory, listRecordFiles, scanRecords, type UsageRecord } from "./records.ts";
import { type Counts, formatLocalDay, type Subtotal, UsageTotals } from "./totals.ts";

const GROUPINGS = {
	project: ({ project }: Subtotal) => project,
	model: ({ provider, model }: Subtotal) => `${provider}/${model}`,
	account: ({ provider, account }: Subtotal) => (account ? `${provider}@${account}` : provider),
	day: ({ day }: Subtotal) => day,
};
type Grouping = keyof typeof GROUPINGS;

export const USAGE_SUMMARY = "Show this month's requests, tokens and cost";

export const USAGE_OPTIONS: OptionSpecs = {
	by: {
		valueName: "grouping",
		choices: Object.keys(GROUPINGS),
		description: "Group the totals; by project by default",
	},
	since: { valueName: "date", description: "Start at this local day, YYYY-MM-DD, or month, YYYY-MM" },
	requests: { description: "List single requests, with what chose each model" },
};

export interface UsageQuery {
	grouping: Grouping;
	/** A local midnight. */
	since: Date;
	now: Date;
	listsRequests: boolean;
}

export interface UsageReport {
	/** What `--json` prints. */
	data: unknown[];
	format(style: Style): string;
}

export interface ReportOptions {
	/** The statuses of the running session's `session` caps. */
	sessionCaps?: readonly CapStatus[];
	/** The text lists only this many of the latest requests. */
	maxRequests?: number;
}

type UsageRow = Counts & { key: string };

const BAR_WIDTH = 16;
const MIN_KEY_WIDTH = 12;

/** Returns the query for `options`, or an error message. */
export function parseUsageQuery({ by, since, requests }: OptionValues, now = new Date()): UsageQuery | string {
	if (requests && by) return "--requests lists single requests, so it cannot be combined with --by.";
	const query = { grouping: (by ?? "project") as Grouping, now, listsRequests: requests === true };
	if (typeof since !== "string") return { ...query, since: getPeriodStart("month", now) };
	const day = /^\d{4}-\d\d$/.test(since) ? `${since}-01` : since;
	const start = new Date(`${day}T00:00`);
	// `Date` accepts February 30 as a day in March.
	if (!Number.isNaN(start.getTime()) && formatLocalDay(start) === day) return { ...query, since: start };
	return `--since: ${quoteValue(since)} is not a date. Use YYYY-MM-DD or YYYY-MM.`;
}

function sumCounts(items: readonly Counts[]): Counts {
	const sumField = (field: keyof Counts): number => items.reduce((total, item) => total + item[field], 0);
	return {
		requests: sumField("requests"),
		inputTokens: sumField("inputTokens"),
		outputTokens: sumField("outputTokens"),
		cost: Number(sumField("cost").toFixed(9)),
	};
}

const countTokens = ({ inputTokens, outputTokens }: Counts): number => inputTokens + outputTokens;

/** Returns one row for each key of `grouping`: days in order, and the others by descending cost. */
function groupSubtotals(subtotals: readonly Subtotal[], grouping: Grouping): UsageRow[] {
	const rows = Array.from(Map.groupBy(subtotals, GROUPINGS[grouping]), ([key, items]) => ({
		key,
		...sumCounts(items),
	}));
	rows.sort((a, b) => (a.key < b.key ? -1 : 1));
	return grouping === "day" ? rows : rows.sort((a, b) => b.cost - a.cost || countTokens(b) - countTokens(a));
}

function formatTokens(count: number): string {
	const [divisor, suffix] = count >= 1e9 ? [1e9, "B"] : count >= 1e6 ? [1e6, "M"] : [1e3, "k"];
	return count < 1000 ? String(count) : `${(count / divisor).toFixed(1)}${suffix}`;
}

/** Returns a bar for `value` out of `maximum`, in eighths of a cell. Any value above 0 is visible. */
function formatBar(value: number, maximum: number): string {
	const eighths = value > 0 ? Math.max(1, Math.round(8 * BAR_WIDTH * Math.min(1, value / maximum))) : 0;
	return "█".repeat(eighths >> 3) + (eighths % 8 ? "▏▎▍▌▋▊▉".charAt((eighths % 8) - 1) : "");
}

/** Returns `rows` as lines of aligned cells. The columns in `numericColumns` are aligned to the right. */
function alignColumns(rows: readonly string[][], numericColumns: readonly number[]): string[] {
	const widths = (rows[0] ?? []).map((_, column) =>
		rows.reduce((width, cells) => Math.max(width, cells[column]?.length ?? 0), 0),
	);
	const padCell = (cell: string, column: number): string =>
		numericColumns.includes(column) ? cell.padStart(widths[column] ?? 0) : cell.padEnd(widths[column] ?? 0);
	return rows.map((cells) => `  ${cells.map(padCell).join("  ")}`);
}

function formatKey({ configPaths }: View, key: string): string {
	return escapeControlCharacters(configPaths.pathRules.abbreviateHome(key));
}

/** Returns the table of `rows`, whose bars show the cost if `isPriced`, and the tokens if not. */
function formatRows(view: View, rows: UsageRow[], grouping: Grouping, isPriced: boolean, style: Style): string[] {
	const getSize = isPriced ? ({ cost }: Counts): number => cost : countTokens;
	const maximum = rows.reduce((largest, row) => Math.max(largest, getSize(row)), 0);
	const totalRows = rows.length > 1 ? [{ key: "Total", ...sumCounts(rows) }] : [];
	const figureLines = alignColumns(
		[
			["Requests", "Input", "Output", ...(isPriced ? ["Cost"] : [])],
			...[...rows, ...totalRows].map(({ requests, inputTokens, outputTokens, cost }) => [
				String(requests),
				formatTokens(inputTokens),
				formatTokens(outputTokens),
				...(isPriced ? [formatDollars(cost)] : []),
			]),
		],
		[0, 1, 2, 3],
	);
	const keyWidth = Math.max(MIN_KEY_WIDTH, style.width - (figureLines[0]?.length ?? 0) - BAR_WIDTH - 4);
	// The end of a path or a model's name distinguishes it best.
	const truncateKey = (key: string): string =>
		key.length > keyWidth ? `…${key.slice(1 - keyWidth).toWellFormed()}` : key;
	const heading = grouping.charAt(0).toUpperCase() + grouping.slice(1);
	const keys = [heading, ...[...rows, ...totalRows].map(({ key }) => truncateKey(formatKey(view, key)))];
	return alignColumns(
		keys.map((key) => [key]),
		[],
	).map((keyCell, index) => {
		const [line, row] = [keyCell + figureLines[index], rows[index - 1]];
		if (!row) return style.paint(index === 0 ? "faint" : "title", line);
		return `${style.paint("plain", line)}  ${style.paint("strong", formatBar(getSize(row), maximum))}`.trimEnd();
	});
}

function formatCaps(statuses: readonly CapStatus[], { paint, width }: Style): string[] {
	const cells = statuses.map(({ cap, spent }) => [cap.period, formatDollars(spent), "of", formatDollars(cap.amount)]);
	const lines = alignColumns(cells, [1, 3]);
	return statuses.map(({ cap, spent }, index) => {
		const [line = "", isReached] = [lines[index], hasReached(spent, cap.amount)];
		const bar = isReached ? formatBar(1, 1) : formatBar(spent, cap.amount);
		const gauge = paint(isReached ? "error" : "strong", bar) + paint("faint", "·".repeat(BAR_WIDTH - bar.length));
		const separator = line.length + BAR_WIDTH + cap.source.length + 4 > width ? "\n      " : "  ";
		return `${paint("plain", line)}  ${gauge}${separator}${paint("faint", cap.source)}`;
	});
}

function createTotalsReport(view: View, query: UsageQuery, { sessionCaps = [] }: ReportOptions): UsageReport {
	const { grouping, since, now } = query;
	const totals = new UsageTotals(getUsageDirectory(view.configPaths));
	const subtotals = totals.listSubtotals(since, now);
	const capStatuses = [...sessionCaps, ...measureCalendarCaps(view, totals, now)];
	const formatText = (style: Style): string => {
		const formatSection = (title: string, lines: string[]): string =>
			[style.paint("title", title), ...lines].join("\n");
		const period = `since ${formatLocalDay(since)}`;
		const titles = {
			priced: `Usage ${period}`,
			subscription: `Subscriptions ${period}, in tokens`,
			unpriced: `Models with no price ${period}, in tokens`,
		};
		const sections = Object.entries(titles).flatMap(([billing, title]) => {
			const rows = groupSubtotals(
				subtotals.filter((subtotal) => subtotal.billing === billing),
				grouping,
			);
			return rows.length > 0 ? formatSection(title, formatRows(view, rows, grouping, billing === "priced", style)) : [];
		});
		if (sections.length === 0) sections.push(`No requests ${period}.`);
		if (capStatuses.length > 0) sections.push(formatSection("Budgets here", formatCaps(capStatuses, style)));
		return sections.join("\n\n");
	};
	return { data: groupSubtotals(subtotals, grouping), format: formatText };
}

function listRequestCells(view: View, record: UsageRecord): string[] {
	const { provider, model, account, billing } = record;
	const time = new Date(record.time);
	return [
		`${formatLocalDay(time)} ${time.toTimeString().slice(0, 8)}`,
		formatKey(view, record.directories[0] ?? ""),
		...[record.remotes[0] ?? "-", `${provider}/${model}`, account ?? "-"].map((text) => escapeControlCharacters(text)),
		formatTokens(record.inputTokens),
		formatTokens(record.outputTokens),
		billing === "priced" ? formatDollars(record.cost) : escapeControlCharacters(billing),
		escapeControlCharacters(record.chosenBy),
	];
}

function createRequestsReport(view: View, { since, now }: UsageQuery, { maxRequests }: ReportOptions): UsageReport {
	const records: UsageRecord[] = [];
	for (const file of listRecordFiles(getUsageDirectory(view.configPaths), since, now)) {
		if (!statSync(file, { throwIfNoEntry: false })) continue;
		scanRecords(file, 0, (record) => Date.parse(record.time) >= since.getTime() && records.push(record));
	}
	const formatText = ({ paint }: Style): string => {
		if (records.length === 0) return `No requests since ${formatLocalDay(since)}.`;
		const shownRecords = records.slice(-(maxRequests ?? records.length));
		const headings = ["Time", "Directory", "Remote", "Model", "Account", "Input", "Output", "Cost", "Chosen by"];
		const rows = [headings, ...shownRecords.map((record) => listRequestCells(view, record))];
		const [heading = "", ...lines] = alignColumns(rows, [5, 6, 7]).map((line) => line.trimEnd());
		const omittedCount = records.length - shownRecords.length;
		if (omittedCount > 0)
			lines.push(`pi-layers usage --requests lists ${formatCount(omittedCount, "earlier request")} too.`);
		return [paint("faint", heading), ...lines].join("\n");
	};
	return { data: records, format: formatText };
}

/** Returns the report for `query`, or an error message if the records cannot be read. `view` supplies the budgets. */
export function createUsageReport(view: View, query: UsageQuery, options: ReportOptions = {}): UsageReport | string {
	try {
		return (query.listsRequests ? createRequestsReport : createTotalsReport)(view, query, options);
	} catch (error) {
		return describeRecordsError(view.configPaths, error);
	}
}
