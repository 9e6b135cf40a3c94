import { getSource } from "../../engine/explain.ts";
import {
	escapeControlCharacters,
	formatCount,
	formatDiagnostic,
	formatSuggestion,
	quoteValue,
	truncateText,
} from "../../engine/format.ts";
import type { Diagnostic } from "../../engine/types.ts";
import { formatPath, type Value } from "../layers/index.ts";
import type { View } from "../view.ts";

export function describeProblem({ configPaths }: View, diagnostic: Diagnostic): string {
	return formatDiagnostic(diagnostic, (file) => formatPath(configPaths, file));
}

/** Returns the first `maxCount` of `diagnostics` as lines, and a count of the rest. */
export function describeProblems(view: View, diagnostics: readonly Diagnostic[], maxCount: number): string[] {
	const lines = diagnostics.slice(0, maxCount).map((diagnostic) => describeProblem(view, diagnostic));
	const omittedCount = diagnostics.length - lines.length;
	return omittedCount > 0 ? [...lines, `… and ${formatCount(omittedCount, "more problem")}.`] : lines;
}

export function describeValue(value: unknown): string {
	if (Array.isArray(value)) return `[${value.map(quoteValue).join(", ")}]`;
	return typeof value === "string" ? escapeControlCharacters(truncateText(value, 200)) : String(value);
}

/** Returns `file:line` for `source`, or its layer's name if it has no file. Finding the line parses the file again. */
export function describeLocation({ configPaths }: View, source: Value, withLine = true): string {
	if (!source.layer.file) return source.layer.name;
	const file = escapeControlCharacters(formatPath(configPaths, source.layer.file));
	return withLine ? `${file}:${getSource(source).line}` : file;
}

export function describeUnknownPreset({ settings }: View, name: string): string {
	return `No such preset.${formatSuggestion(name, Object.keys(settings.presets ?? {}))}`;
}
