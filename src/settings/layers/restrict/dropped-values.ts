import { findDuplicateKeys } from "../../../engine/duplicate-keys.ts";
import { findNearest } from "../../../engine/format.ts";
import { getChildSchema, getDefinition, getSchemaAtPath, matchName } from "../../../engine/schema.ts";
import type { LayerStack } from "../../../engine/stack.ts";
import { type Diagnostic, getValueAtPath, hasPathPrefix, type ParsedFile } from "../../../engine/types.ts";
import { isPairKey } from "../../schema/key-paths.ts";
import { isMode, LEGACY_PRESET, parseSelection } from "../../schema/selection.ts";
import { entrySchema, FAIL_CLOSED_PATHS, getPolicy } from "../../schema/settings.ts";
import type { ConfigPaths } from "../discover/config-paths.ts";
import { isUnambiguousFile } from "../discover/foreign-files.ts";
import { isEnvironment, isPolicy, isProject } from "../discover/layer-kinds.ts";
import type { DroppedValueDetails, Layer, SettingsLayerSpec } from "../discover/layer-spec.ts";
import { wouldKeyApply } from "../discover/registry-keys.ts";
import { isPresetsOnlyLayer } from "../normalize/legacy-forms.ts";
import { findKeysAtPath, findKeysInText } from "./affected-keys.ts";
import { LIMIT_KEYS } from "./limits.ts";

/** The key that a diagnostic is about, as the merged view spells it. An unknown key stays as it is written. */
export function getMergedPath(layer: Layer, diagnostic: Diagnostic): string[] {
	const writtenPath = (diagnostic.path ?? []).slice(layer.at?.length).filter((step) => typeof step === "string");
	if (writtenPath.length === 0 || writtenPath[0] === "$import") return [];
	if (isEnvironment(layer)) return ["active"];
	const path = isPresetsOnlyLayer(layer) ? ["presets"] : [];
	for (const step of writtenPath) {
		const group = getSchemaAtPath(entrySchema, path);
		const shape = group && getDefinition(group).shape;
		const key = shape ? (matchName(step, Object.keys(shape)) ?? step) : step.trim().normalize();
		path.push(shape && key === "modelId" ? "model" : key);
	}
	const presetPath = isMode(path[0]) ? ["presets", LEGACY_PRESET, ...path] : path;
	return isPairKey(presetPath) ? presetPath.with(-1, "model") : presetPath;
}

/** For each key that chooses a model, whether a value looks like one of its own. */
const CHOOSING_KEYS: Record<string, (value: unknown) => boolean> = {
	model: isModelName,
	active: (value) => typeof value === "string",
	plan: isSelection,
	build: isSelection,
};

function isModelName(value: unknown): boolean {
	return typeof value === "string" && parseSelection(value) !== undefined;
}

function isSelection(value: unknown): boolean {
	return isModelName(value) || ["provider", "model"].some((key) => getValueAtPath(value, [key]) !== undefined);
}

/** An unknown key may be a typo of one that chooses a model. The dropped value is then at the intended key. */
function resolveMisspelledKey(layer: Layer, diagnostic: Diagnostic): Diagnostic {
	const { code, path = [] } = diagnostic;
	if (code !== "unknown-key") return diagnostic;
	const group = getSchemaAtPath(entrySchema, getMergedPath(layer, diagnostic).slice(0, -1));
	const candidateKeys = Object.keys(CHOOSING_KEYS).filter(
		(key) => group && getChildSchema(group, key) && CHOOSING_KEYS[key]?.(getValueAtPath(layer.document?.value, path)),
	);
	const [intendedKey, distance = 0] = findNearest(String(path.at(-1)), candidateKeys) ?? [];
	if (!intendedKey || distance > 2) return diagnostic;
	const intendedPath = path.with(-1, intendedKey);
	return getValueAtPath(layer.document?.value, intendedPath) === undefined
		? { ...diagnostic, path: intendedPath }
		: diagnostic;
}

function dropsValue({ severity, code }: Diagnostic): boolean {
	return severity === "error" || code === "unknown-key" || code === "registry-key";
}

export function createDroppedValue(
	diagnostic: Diagnostic,
	path: readonly string[],
	keys: readonly string[],
): DroppedValueDetails {
	return { diagnostic, path, affectedKeys: [...new Set(keys)], mayLimit: LIMIT_KEYS.some((key) => keys.includes(key)) };
}

/** Returns the fail-closed keys that `layer` may have set at `path`, or inside the unparsed value `text`. */
function findAffectedKeys(layer: Layer, path: readonly string[], text: string): string[] {
	if (isPresetsOnlyLayer(layer)) return [];
	const keys = [...findKeysAtPath(path), ...findKeysInText(text)];
	return keys.filter((key) => !isProject(layer) || getPolicy(key.split(".")).project !== "never");
}

/** Returns the value that `diagnostic` dropped from `layer`, if any. `parsedFile` is the layer's file. */
function classifyDiagnostic(
	layer: Layer,
	diagnostic: Diagnostic,
	parsedFile: ParsedFile | undefined,
	configPaths: ConfigPaths,
): DroppedValueDetails | undefined {
	const { code, suggestedKey } = diagnostic;
	// A key is ignored if the same key is also set in another letter case.
	const isIgnoredSpelling = code === "key-spelling" && suggestedKey !== undefined;
	if (!dropsValue(diagnostic) && !isIgnoredSpelling) return undefined;
	const text =
		diagnostic === parsedFile?.problem
			? parsedFile.text
			: JSON.stringify(getValueAtPath(layer.document?.value, diagnostic.path ?? []));
	if (code === "registry-key") {
		// The entry is not a layer. It matters only if it has a fail-closed setting intended for this directory.
		const key = String(diagnostic.path?.[0]);
		const keys = findAffectedKeys(layer, [key], text ?? "");
		return keys.length > 0 && wouldKeyApply(key, configPaths) ? createDroppedValue(diagnostic, [], keys) : undefined;
	}
	const path = getMergedPath(layer, resolveMisspelledKey(layer, diagnostic));
	// A project's attempt to loosen a setting was parsed and refused, so no restriction was lost.
	if (code === "project-loosens") return createDroppedValue(diagnostic, path, []);
	// A part of the policy that cannot be read may have set any restriction.
	if (isPolicy(layer) && path.length === 0)
		return createDroppedValue(
			diagnostic,
			path,
			FAIL_CLOSED_PATHS.map((key) => key.join(".")),
		);
	const isUnparsed = path.length === 0 || code === "unknown-key";
	const keys = findAffectedKeys(layer, path, (isUnparsed && text) || "");
	return isIgnoredSpelling && keys.length === 0 ? undefined : createDroppedValue(diagnostic, path, keys);
}

/** Reports as an error each duplicate key that replaces the whole of `layer`, its imports, or a fail-closed setting. */
function reportReplacedValues(layer: Layer): DroppedValueDetails[] {
	const at = layer.at ?? [];
	return (layer.document ? findDuplicateKeys(layer.document) : []).flatMap(
		({ diagnostic: warning, text, isIdentical }) => {
			if (isIdentical || !hasPathPrefix(warning.path, at)) return [];
			const path = getMergedPath(layer, warning);
			// A replaced group affects only the settings that its text contains.
			const isFailClosed = FAIL_CLOSED_PATHS.some((prefix) => hasPathPrefix(path, prefix));
			const keys = findAffectedKeys(layer, isFailClosed ? path : [], text);
			if (keys.length === 0 && path.length > 0) return [];
			const diagnostic: Diagnostic = { ...warning, severity: "error" };
			layer.diagnostics.push(diagnostic);
			return createDroppedValue(diagnostic, path, keys);
		},
	);
}

/** Sets `layer.droppedValues` from the layer's diagnostics and duplicate keys. */
export function recordDroppedValues(
	layer: Layer,
	stack: LayerStack<SettingsLayerSpec>,
	configPaths: ConfigPaths,
): void {
	const parsedFile = layer.file ? stack.open(layer.file) : undefined;
	const text = (parsedFile?.problem ? parsedFile.text : parsedFile?.document.text) ?? "";
	layer.droppedValues = isUnambiguousFile(layer, text)
		? [
				...layer.diagnostics.flatMap(
					(diagnostic) => classifyDiagnostic(layer, diagnostic, parsedFile, configPaths) ?? [],
				),
				...reportReplacedValues(layer),
			]
		: [];
}
