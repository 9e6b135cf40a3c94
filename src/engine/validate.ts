import type { $ZodRawIssue } from "zod/v4/core";
import { describeInvalidChoice, findClosestMatch, formatAlternatives, formatSuggestion, quoteValue } from "./format.ts";
import { findPosition } from "./positions.ts";
import { getChildSchema, getDefinition, isGroup, matchName, type Schema } from "./schema.ts";
import {
	type Code,
	type Combiner,
	type Diagnostic,
	isObject,
	type JsonObject,
	type Layer,
	type LayerSpec,
	type Path,
	type Tree,
	type Value,
} from "./types.ts";

export interface Rules<Spec extends LayerSpec = LayerSpec> {
	/** Returns true if the list at `path` adds up across layers. An invalid item drops only that item. */
	addsUp?(path: readonly string[]): boolean;
	/**
	 * Lists that combine in another way. A bad item in one drops that item alone, too. While a layer is validated,
	 * `path` is in that layer's own schema.
	 */
	getCombiner?(path: readonly string[], layer?: Layer<Spec>): Combiner<Spec> | undefined;
	/** Expands `text` to the keys of `group`. Returns an error message if it is invalid, or `undefined` if `group` has no shorthand. */
	expandShorthand?(validateGroup: Schema, text: string): JsonObject | string | undefined;
	/** Returns true if a blank string at `path` is an error. Elsewhere it counts as absent. */
	refusesBlank?(path: readonly string[]): boolean;
	/** Also warn about duplicate keys and non-canonical spellings. */
	lint?: boolean;
}

/** Adds a diagnostic for the value at `at` to `layer`, and returns it. A warning has the position of the key. */
export function reportDiagnostic(
	layer: Layer,
	at: Path,
	code: Code,
	message: string,
	severity: Diagnostic["severity"] = "error",
	details: Pick<Diagnostic, "suggestedKey"> = {},
): Diagnostic {
	const position = layer.document && findPosition(layer.document, at, severity === "warning" ? "key" : "value");
	const keys = at.slice(layer.at?.length ?? 0).filter((step) => typeof step === "string");
	const key = (keys.length > 0 ? keys : at).join(".");
	const diagnostic = { code, severity, message, file: layer.file, ...position, key, path: at, ...details };
	layer.diagnostics.push(diagnostic);
	return diagnostic;
}

const TYPE_NAMES: Record<string, string> = {
	boolean: "true or false",
	string: "text in quotes",
	number: "a number",
	int: "a whole number",
	array: "a list",
	object: "an object",
};

export function describeTypeMismatch(kind: string, value: unknown): string {
	if (value === undefined) return "No layer sets this, and it has no default.";
	return `Expected ${TYPE_NAMES[kind] ?? kind}, but found ${quoteValue(value)}.`;
}

/** Messages for the issues to which the schema gives none of its own. */
export const ISSUE_MESSAGES = {
	error(issue: $ZodRawIssue): string | undefined {
		if (issue.code === "invalid_type") return describeTypeMismatch(issue.expected, issue.input);
		if (issue.code === "invalid_value") return describeInvalidChoice(issue.input, "allowed", issue.values.map(String));
		return undefined;
	},
};

const isBlank = (value: unknown): boolean => value === undefined || (typeof value === "string" && !value.trim());

function normalizeInput(schema: Schema, raw: unknown): unknown {
	if (Array.isArray(raw)) return raw.map((item) => (typeof item === "string" ? item.trim() : item));
	if (typeof raw !== "string") return raw;
	const { entries } = getDefinition(schema);
	return (entries && matchName(raw, Object.values(entries).map(String))) ?? raw.trim();
}

/** Returns the tree of the values in `data` that satisfy `schema`. Each invalid value is reported on `layer` and dropped alone. */
export function validateLayer<Spec extends LayerSpec>(
	schema: Schema,
	data: unknown,
	layer: Layer<Spec>,
	rules: Rules<Spec>,
): Tree<Spec> {
	const validateLeaf = (type: Schema, raw: unknown, at: Path, path: string[]): Value<Spec>[] | undefined => {
		const normalized = normalizeInput(type, raw);
		const items = Array.isArray(normalized) ? [...normalized.entries()].filter(([, item]) => item !== "") : undefined;
		const input = items?.map(([, item]) => item) ?? normalized;
		const parsed = type.safeParse(input, ISSUE_MESSAGES);
		if (parsed.success) return [{ value: parsed.data, input, layer, at }];
		const invalidIndexes = new Set<unknown>();
		for (const { path: issuePath, message } of parsed.error.issues) {
			const index = items?.[issuePath[0] as number]?.[0];
			if (!invalidIndexes.has(index))
				reportDiagnostic(layer, index === undefined ? at : [...at, index], "invalid-value", message);
			invalidIndexes.add(index);
		}
		if (!items || invalidIndexes.has(undefined) || !(rules.addsUp?.(path) || rules.getCombiner?.(path, layer)))
			return undefined;
		const rest = items.filter(([index]) => !invalidIndexes.has(index)).map(([, item]) => item);
		return validateLeaf(type, rest, at, path);
	};

	const validateGroup = (type: Schema, raw: unknown, at: Path, path: string[]): Tree<Spec> | undefined => {
		if (!isObject(raw)) {
			const expanded = typeof raw === "string" ? rules.expandShorthand?.(type, raw) : undefined;
			if (isObject(expanded)) {
				return new Map(Object.entries(expanded).map(([key, value]) => [key, [{ value, input: value, layer, at }]]));
			}
			reportDiagnostic(layer, at, "invalid-value", expanded ?? describeTypeMismatch("object", raw));
			return undefined;
		}
		const tree: Tree<Spec> = new Map();
		const { shape, keyType } = getDefinition(type);
		const names = Object.keys(shape ?? {});
		for (const spelling of Object.keys(raw)) {
			const key = shape ? (matchName(spelling, names) ?? spelling) : spelling.trim().normalize();
			const keyPath = [...at, spelling];
			const child = getChildSchema(type, key);
			const value = raw[spelling];
			if (path.length === 0 && (key === "$import" || (key === "$schema" && !shape))) continue;
			if (!child || keyType?.safeParse(key).success === false) {
				const hint =
					formatSuggestion(key, names) || (path.length > 0 && shape ? ` Use ${formatAlternatives(names)}.` : "");
				const suggestedKey = findClosestMatch(key, names);
				if (key !== "$schema")
					reportDiagnostic(layer, keyPath, "unknown-key", `Unknown key.${hint}`, "warning", { suggestedKey });
				continue;
			}
			if (key !== spelling) {
				const isDuplicate = Object.hasOwn(raw, key) || (shape !== undefined && tree.has(key));
				const message = isDuplicate
					? `Ignored, since ${quoteValue(key)} is set too.`
					: `This is read as ${quoteValue(key)}.`;
				if (isDuplicate || rules.lint)
					reportDiagnostic(
						layer,
						keyPath,
						"key-spelling",
						message,
						"warning",
						isDuplicate ? { suggestedKey: key } : {},
					);
				if (isDuplicate) continue;
			}
			if (isBlank(value)) {
				if (value !== undefined && rules.refusesBlank?.([...path, key]))
					reportDiagnostic(layer, keyPath, "invalid-value", "This is empty. Write a value, or null for none.");
				continue;
			}
			const node =
				value === null
					? [{ value, input: value, layer, at: keyPath }]
					: (isGroup(child) ? validateGroup : validateLeaf)(child, value, keyPath, [...path, key]);
			if (node) tree.set(key, node);
		}
		return tree;
	};

	return validateGroup(schema, data, layer.at ?? [], []) ?? new Map();
}
