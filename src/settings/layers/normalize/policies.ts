// Enforces each setting's policy on the values of a layer.
import { dirname, join, resolve } from "node:path";
import { resolveSymlinks } from "../../../engine/filesystem.ts";
import { quoteValue } from "../../../engine/format.ts";
import { listLeaves } from "../../../engine/merge.ts";
import { getDefaults, getDefinition, getSchemaAtPath, isGroup, type Schema } from "../../../engine/schema.ts";
import { PACKAGE_ROOT } from "../../../package-root.ts";
import { getDeclaration } from "../../schema/policy.ts";
import { entrySchema, getPolicy } from "../../schema/settings.ts";
import type { ConfigPaths } from "../discover/config-paths.ts";
import { isDirectoryEntry, isProject, isRemoteEntry } from "../discover/layer-kinds.ts";
import type { Layer } from "../discover/layer-spec.ts";
import { dropValue } from "./layer-tree.ts";
import { mergeLayers } from "./merge-rules.ts";

export const BUNDLED_PROMPTS: string = join(PACKAGE_ROOT, "mode-prompts");

/** Resolves `inputPath` against `base`. `refusal` is set if a project's path leaves the project, after following links. */
export function resolveLayerPath(
	layer: Layer,
	inputPath: string,
	configPaths: ConfigPaths,
	base: string = layer.file ? dirname(layer.file) : BUNDLED_PROMPTS,
): { file: string; refusal?: string } {
	// A committed file is written on one system and read on all.
	const file = resolve(base, configPaths.pathRules.expandHome(inputPath.replaceAll("\\", "/")));
	const allowed =
		!isProject(layer) || configPaths.pathRules.contains(layer.sourceRoot ?? configPaths.root, resolveSymlinks(file));
	return allowed ? { file } : { file, refusal: "resolves outside the project." };
}

/** Returns true if the policy at `path` forbids a project to set `value`. */
function isLoosening(path: readonly string[], value: unknown, listLowerLayers: () => Layer[]): boolean {
	const schema = getSchemaAtPath(entrySchema, path) as Schema;
	if (isGroup(schema) && !getDeclaration(schema)?.project) {
		// The value is `null`, which clears every key of the group.
		return Object.keys(getDefinition(schema).shape ?? {}).some((key) =>
			isLoosening([...path, key], null, listLowerLayers),
		);
	}
	const { project, merge, looseToTight, projectValues } = getPolicy(path);
	if (project === "may") return false;
	if (project === "never") return !(merge === "add" && Array.isArray(value) && value.length === 0);
	if (projectValues) return !projectValues.includes(value);
	if (!looseToTight) return value === null || merge === "replace";
	return (
		looseToTight.indexOf(value ?? getDefaults(schema)) < looseToTight.indexOf(mergeLayers(listLowerLayers()).get(path))
	);
}

function describeLoosening(path: readonly string[]): string {
	const advice = "Set this in the global or the folder scope.";
	if (path[0] === "guard" || path[0] === "modes") return `A project can only tighten the guard. ${advice}`;
	const { project, projectValues } = getPolicy(path);
	if (projectValues)
		return `A project can only set this to ${projectValues.map((value) => quoteValue(value)).join(" or ")}. ${advice}`;
	if (project === "never") return `A project cannot set this key. ${advice}`;
	return `A project can make this stricter, but cannot loosen or clear it. ${advice}`;
}

/** Drops each value that `layer`, one of `layers`, may not set, and resolves the values that are paths. */
export function applyPolicies(layer: Layer, layers: readonly Layer[], configPaths: ConfigPaths): void {
	const listLowerLayers = (): Layer[] =>
		layers.slice(0, layers.indexOf(layer)).filter((lower) => !lower.isRestrictionsOnly);
	for (const [path, [source]] of listLeaves(layer.tree)) {
		if (!source) continue;
		const { directoryEntryOnly, pathFrom } = getPolicy(path);
		if (directoryEntryOnly && (!(isDirectoryEntry(layer) || isRemoteEntry(layer)) || layer.importedBy)) {
			dropValue(source, path, "unknown-key", "This key works only in a folder's entry in the registry.", "warning");
		} else if (isProject(layer) && isLoosening(path, source.value, listLowerLayers)) {
			dropValue(source, path, "project-loosens", describeLoosening(path));
		} else if (pathFrom && typeof source.value === "string") {
			const { file, refusal } = resolveLayerPath(
				layer,
				source.value,
				configPaths,
				pathFrom === "root" ? configPaths.root : undefined,
			);
			if (refusal) dropValue(source, path, "outside-project", `${quoteValue(source.value)} ${refusal}`);
			else source.value = file;
		}
	}
}
