import type { Explanation, Source } from "../../engine/explain.ts";
import { escapeControlCharacters } from "../../engine/format.ts";
import { formatPath, isProject } from "../layers/index.ts";
import { isPairKey } from "../schema/key-paths.ts";
import { getPolicy } from "../schema/settings.ts";
import type { View } from "../view.ts";
import { describeValue } from "./describe.ts";
import type { Row } from "./table.ts";

export const isDefault = ({ layer }: Source): boolean => layer === "defaults";

/** Merges the parts of each selection in `values` that have one source. Provider and model always do. */
export function joinSelections(values: Explanation[]): Explanation[] {
	const byKey = new Map(values.map((explanation) => [explanation.key, explanation]));
	const joined = new Set<Explanation | undefined>();
	const rows = values.map((explanation) => {
		const group = explanation.path.slice(0, -1);
		const [provider, level] = ["provider", "thinkingLevel"].map((name) => byKey.get([...group, name].join(".")));
		if (explanation.path.at(-1) !== "model" || !isPairKey(explanation.path) || !provider) return explanation;
		joined.add(provider);
		const formatPair = (model: unknown, by: unknown): unknown => model && `${by}/${model}`;
		const hides = explanation.hides.map((lower, index) => ({
			...lower,
			value: formatPair(lower.value, provider.hides[index]?.value),
		}));
		const row = { ...explanation, value: formatPair(explanation.value, provider.value), hides };
		const isTogether =
			level?.value && row.value && level.hides.length === 0 && level.source.file === explanation.source.file;
		if (group.length === 0 || (level && !isTogether)) return row;
		joined.add(level);
		return { ...row, key: group.join("."), value: level ? `${row.value}:${level.value}` : row.value };
	});
	return rows.filter((explanation) => !joined.has(explanation));
}

/** Returns the rows for `values`. With `detail`, each source names its layer, and hidden defaults are included. */
export function createValueRows({ configPaths, layers }: View, values: Explanation[], detail: boolean): Row[] {
	const formatSource = ({ layer, file, line }: Source): string => {
		if (!file) return layer === "defaults" ? "default" : layer;
		const caveat = layers.find(
			(candidate) => candidate.file === file && isProject(candidate) && candidate.state === "loaded",
		)?.reason;
		const remarks = [detail && layer, caveat].filter(Boolean).join(", ");
		return `${escapeControlCharacters(formatPath(configPaths, file))}:${line}${remarks && ` (${remarks})`}`;
	};
	const createSubRow = (word: string, lower: Source): Row => ({
		cells: [`  ${word}`, describeValue(lower.value), formatSource(lower)],
		tone: "faint",
	});
	return values.flatMap(({ key, path, value, source, adds, hides }): Row[] => {
		// A list of fallbacks that is left out has gone with its model, which a higher layer hides.
		if (value === undefined && source.value !== null) {
			const row: Row = {
				cells: [escapeControlCharacters(key), "not set", "the model in force has none"],
				tone: "strong",
			};
			return [row, ...[source, ...hides].map((lower) => createSubRow("hides", lower))];
		}
		const shown = value === undefined ? "not set" : describeValue(value);
		const location = (source.value === null ? "cleared by " : "") + formatSource(source);
		return [
			{ cells: [escapeControlCharacters(key), shown, location], tone: "strong" },
			...adds.map((lower) => createSubRow(getPolicy(path).merge === "narrow" ? "within" : "includes", lower)),
			...hides.filter((lower) => detail || !isDefault(lower)).map((lower) => createSubRow("hides", lower)),
		];
	});
}
