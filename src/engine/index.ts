import { resolve } from "node:path";
import type { output } from "zod/v4/core";
import { type Explanation, explainValues, type LayerSummary, summarizeLayer } from "./explain.ts";
import { loadWriter } from "./load-writer.ts";
import { listLeaves, MergedLayers } from "./merge.ts";
import { parseDocument } from "./parse.ts";
import { getSchemaAtPath, type Schema } from "./schema.ts";
import { LayerStack } from "./stack.ts";
import { type Diagnostic, type Edit, getValueAtPath, hasPathPrefix, type LayerSpec } from "./types.ts";
import { ISSUE_MESSAGES, type Rules } from "./validate.ts";
import type { Saved } from "./write.ts";

export type { Code } from "./codes.ts";
export type { Source } from "./explain.ts";
export { formatDiagnostic } from "./format.ts";
export type { Diagnostic, Edit, Explanation, LayerSpec, LayerSummary, Saved };

export interface LoadLayersOptions<S extends Schema> extends Pick<Rules, "addsUp" | "lint"> {
	/** A zod 4 object schema. Its defaults are the lowest layer. */
	schema: S;
	/** Lowest first. */
	layers: readonly LayerSpec[];
}

export interface Loaded<T> {
	/** Breaks the schema only where a diagnostic with the code `incomplete` says so. */
	value: T;
	layers: LayerSummary[];
	diagnostics: Diagnostic[];
	/** Returns the source and the hidden values of every key at or under `path`. */
	explain(path?: readonly string[]): Explanation[];
}

/** Reads, validates and merges `layers` against `schema`. An error in a file is a diagnostic, never an exception. */
export function loadLayers<S extends Schema>({ schema, layers, ...rules }: LoadLayersOptions<S>): Loaded<output<S>> {
	const stack = new LayerStack({ ...rules, getSchema: () => schema });
	stack.addDefaults({ name: "defaults" }, schema);
	for (const layer of layers) stack.add({ ...layer, file: layer.file && resolve(layer.file) });
	const merged = new MergedLayers(stack.layers, rules);
	// Required keys and rules that span keys can only be judged on the whole.
	const input = merged.get([], "input");
	for (const [path] of listLeaves(merged.tree)) {
		// A default has the type of a transform's output, so zod must put it in by itself.
		const isDefault =
			merged.getEffectiveValue(path)?.layer === stack.layers[0] &&
			getSchemaAtPath(schema, path)?._zod.def.type === "default";
		if (isDefault) Reflect.deleteProperty(getValueAtPath(input, path.slice(0, -1)) as object, path.at(-1) as string);
	}
	const parseResult = schema.safeParse(input, ISSUE_MESSAGES);
	const missingValues = (parseResult.success ? [] : parseResult.error.issues).map(
		({ path, message }): Diagnostic => ({ code: "incomplete", severity: "error", message, key: path.join(".") }),
	);
	return {
		value: (parseResult.success ? parseResult.data : merged.get()) as output<S>,
		layers: stack.layers.map(summarizeLayer),
		diagnostics: [...stack.diagnostics, ...missingValues],
		explain: (path) => explainValues(merged, path),
	};
}

export interface SaveLayerOptions {
	schema: Schema;
	file: string;
	edits: readonly Edit[];
}

/** Validates `edits` against `schema`, and applies them to `file` under a lock. Other text is preserved. */
export async function saveLayer({ schema, file, edits }: SaveLayerOptions): Promise<Saved> {
	const validateDraft = (text: string): Diagnostic | undefined => {
		const stack = new LayerStack({ getSchema: () => schema, draft: { file, opened: parseDocument(file, text) } });
		stack.add({ name: "draft", file });
		const spelling = edits.filter(({ value }) => value !== undefined);
		return stack.layers
			.at(-1)
			?.diagnostics.find(({ path = [] }) =>
				spelling.some(
					(edit) =>
						hasPathPrefix(path, edit.path) || (!getSchemaAtPath(schema, edit.path) && hasPathPrefix(edit.path, path)),
				),
			);
	};
	return (await loadWriter()).editFile(file, () => edits, { validateText: validateDraft });
}
