import type { OptionSpecs } from "../../command-options.ts";
import { explainValues } from "../../engine/explain.ts";
import { escapeControlCharacters } from "../../engine/format.ts";
import { describeProblem, describeValue } from "../../settings/report/describe.ts";
import { createLayerRows } from "../../settings/report/layers.ts";
import { createLimitRows } from "../../settings/report/limits.ts";
import { formatTable, type Row, type Style } from "../../settings/report/table.ts";
import { createValueRows, isDefault, joinSelections } from "../../settings/report/values.ts";
import { getValuePaths } from "../../settings/schema/key-paths.ts";
import { formatSelection, isSelectionKey, MODE_NAMES, type Mode } from "../../settings/schema/selection.ts";
import type { View } from "../../settings/view.ts";
import { type Catalog, type Choices, getEnabledModes, type ResolutionContext } from "../choices.ts";
import { describeHold } from "../describe.ts";
import { ANY_MODEL, describeSettingHolds, getFileChoices } from "../from-files.ts";
import { resolveSelection } from "../resolve.ts";
import { explainMode } from "./explanation.ts";

const NARROW_WIDTH = 76;

/** Returns rows for the holds on the chosen model, its fallbacks, and the active substitution. */
function createSubstitutionRows(context: ResolutionContext, mode: Mode, choices: Choices): Row[] {
	const { holds, chosen, substitution, selection } = resolveSelection(context, choices, mode);
	const { view } = context;
	const messages = [
		...holds.map((hold) => describeHold(view, hold)),
		...describeSettingHolds(view, selection?.provider),
	];
	const rows = messages.map((message): Row => ({ cells: ["  held", "nothing is sent", message], tone: "error" }));
	const fallbackList = chosen?.fallbackModels?.join(", ");
	if (fallbackList)
		rows.push({ cells: ["  else", escapeControlCharacters(fallbackList), "its fallbackModels"], tone: "plain" });
	if (substitution && selection) {
		const why = substitution === "fallback" ? "the fallback in use" : "your answer in this session";
		rows.push({ cells: ["  now", escapeControlCharacters(formatSelection(selection)), why], tone: "warning" });
	}
	return rows;
}

function createModelRows(view: View, mode: Mode, choices: Choices): Row[] {
	const { candidates, ...selection } = explainMode(view, mode, choices);
	const selectionText = [!selection.model && "Pi's default", formatSelection(selection)].filter(Boolean).join(", ");
	const winners = candidates.filter(({ wins }) => wins);
	const first = winners.find((entry) => entry.selection.model) ?? winners[0];
	const others = candidates.filter((entry) => entry !== first);
	return [
		{
			cells: [MODE_NAMES[mode], escapeControlCharacters(selectionText), first?.why ?? "no layer chooses one"],
			tone: "strong",
		},
		...others.map(({ wins, why, selection: candidateSelection }): Row => {
			const candidateText = formatSelection(wins ? { thinkingLevel: selection.thinkingLevel } : candidateSelection);
			return {
				cells: [wins ? "  with" : "  over", escapeControlCharacters(candidateText), why],
				tone: wins ? "plain" : "faint",
			};
		}),
	];
}

export const EXPLAIN_OPTIONS: OptionSpecs = { all: { description: "Also show the defaults and the absent files" } };

export interface ExplainOptions {
	/** The key to explain. Default: all keys. */
	path?: readonly string[];
	/** Without `path`, include the default values and the layers that do not exist. */
	showAll?: boolean;
	/** Default: the choices of a new session. */
	choices?: Choices;
	catalog?: Catalog;
}

/** Returns the text of `explain`. */
export function formatExplanation(view: View, style: Style, options: ExplainOptions = {}): string {
	const { path = [], showAll = false, choices = getFileChoices(view), catalog = ANY_MODEL } = options;
	const sections: string[] = [];
	const addSection = (title: string, lines: string[]): void => {
		if (lines.length > 0) sections.push([style.paint("title", title), ...lines].join("\n"));
	};
	const key = path.join(".");
	if (!key || key === "active" || isSelectionKey(key)) {
		const rows = getEnabledModes(view).flatMap((mode) => [
			...createModelRows(view, mode, choices),
			...createSubstitutionRows({ view, catalog }, mode, choices),
		]);
		addSection("Model", [
			...formatTable(rows, style),
			...view.notices.map((notice) => `  ${style.paint("warning", escapeControlCharacters(notice))}`),
		]);
	}
	if (!key || key === "allowModels" || key === "blockModels")
		addSection("Limits", formatTable(createLimitRows(view), style));

	const values = joinSelections(getValuePaths(path).flatMap((inner) => explainValues(view.merged, inner)));
	if (key) {
		const unset: Row = { cells: [escapeControlCharacters(key), "not set", ""], tone: "faint" };
		addSection("Settings", formatTable(values.length > 0 ? createValueRows(view, values, true) : [unset], style));
	} else {
		const explicitValues = values
			.filter(({ source }) => !isDefault(source))
			.sort((a, b) => a.path.length - b.path.length);
		const defaults = values.filter(({ source }) => isDefault(source));
		const defaultRows = defaults.map(
			(entry): Row => ({ cells: [entry.key, describeValue(entry.value), ""], tone: "faint" }),
		);
		addSection("Settings", formatTable(createValueRows(view, explicitValues, false), style));
		if (showAll) addSection("Defaults", formatTable(defaultRows, style));
	}
	// For one key, only the layers that are off: the value might otherwise come from one of them.
	const layers = view.layers.filter(({ file, state }) =>
		key ? state === "off" : showAll || (file && state !== "missing"),
	);
	addSection(
		"Layers, highest first",
		formatTable(createLayerRows({ ...view, layers }, style.width < NARROW_WIDTH), style),
	);

	const problems = view.diagnostics
		.filter((entry) => !key || !entry.key || `${entry.key}.`.startsWith(`${key}.`))
		.map((entry) => `  ${style.paint(entry.severity, describeProblem(view, entry))}`);
	addSection("Problems", problems);
	if (!key && !showAll)
		sections.push(style.paint("faint", "explain --all also shows the defaults and the absent files."));
	return sections.join("\n\n");
}
