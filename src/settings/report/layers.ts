import { escapeControlCharacters, formatCount } from "../../engine/format.ts";
import { formatPath, type Layer } from "../layers/index.ts";
import type { View } from "../view.ts";
import type { Row } from "./table.ts";

export const LAYER_MARKS = { loaded: "●", missing: "○", broken: "✗", off: "⊘", skipped: "–" } as const;
const TONES = { loaded: "plain", missing: "faint", broken: "error", off: "warning", skipped: "faint" } as const;

export function formatLayerName({ configPaths }: View, { file, at }: Layer): string {
	if (!file) return "";
	return escapeControlCharacters(
		formatPath(configPaths, file) + (at ? ` [${configPaths.pathRules.abbreviateHome(at.join())}]` : ""),
	);
}

export function describeLayerState(
	{ configPaths }: View,
	{ state, reason, file, at, importedBy, diagnostics }: Layer,
): string {
	if (state === "missing") return file && !at ? "not found" : "not set";
	if (state !== "loaded") return reason ? `${state}: ${reason}` : state;
	const by = importedBy?.file && `imported by ${escapeControlCharacters(formatPath(configPaths, importedBy.file))}`;
	return [state, by || reason, diagnostics.length > 0 && formatCount(diagnostics.length, "problem")]
		.filter(Boolean)
		.join(", ");
}

/** Returns one row for each layer, highest first. If `isNarrow`, notes that repeat the mark are omitted. */
export function createLayerRows(view: View, isNarrow: boolean): Row[] {
	return view.layers.toReversed().map((layer) => {
		const isLoadedCleanly =
			layer.state === "loaded" && !layer.importedBy?.file && !layer.reason && layer.diagnostics.length === 0;
		const note = isNarrow && (isLoadedCleanly || layer.state === "missing") ? "" : describeLayerState(view, layer);
		return {
			cells: [`${LAYER_MARKS[layer.state]} ${layer.name}`, formatLayerName(view, layer), note],
			tone: TONES[layer.state],
		};
	});
}
