import { explainValues } from "../../engine/explain.ts";
import { escapeControlCharacters, formatCount, truncateText } from "../../engine/format.ts";
import { MergedLayers } from "../../engine/merge.ts";
import { formatPath } from "../../settings/layers/index.ts";
import { describeValue } from "../../settings/report/describe.ts";
import { joinSelections } from "../../settings/report/values.ts";
import { formatSelection, MODE_NAMES, MODES } from "../../settings/schema/selection.ts";
import type { View } from "../../settings/view.ts";
import { decideSelection } from "../decide.ts";

const MAX_LINE_COUNT = 12;

/** Returns one line for each mode in which `view` selects a model. */
export function describeSelectedModels(view: View): string[] {
	return MODES.flatMap((mode) => {
		const { selection, model } = decideSelection(view, mode);
		return model ? `${MODE_NAMES[mode]} would run ${describeValue(formatSelection(selection))}` : [];
	});
}

/** Returns the lines that list what the project files in `directories` set. They must be enabled in `view`. */
export function describeProjectFiles(view: View, directories: readonly string[]): string[] {
	const layers = view.layers.filter(
		({ directory, state }) => directories.includes(directory ?? "") && (state === "loaded" || state === "broken"),
	);
	const lines = layers.toReversed().flatMap((layer) => {
		const valueLines = joinSelections(explainValues(new MergedLayers([layer])))
			.sort((a, b) => a.path.length - b.path.length)
			.map(({ key, value = null }) => `  ${escapeControlCharacters(truncateText(key))}: ${describeValue(value)}`);
		const emptyLine = layer.state === "broken" ? "  cannot be read" : "  sets nothing";
		return [
			escapeControlCharacters(formatPath(view.configPaths, layer.file ?? "")),
			...(valueLines.length > 0 ? valueLines : [emptyLine]),
		];
	});
	const omittedCount = lines.splice(MAX_LINE_COUNT).length;
	return omittedCount > 0 ? [...lines, `… and ${formatCount(omittedCount, "more line")}`] : lines;
}
