import { basename, dirname, resolve } from "node:path";
import { getRealPath, pathExists } from "../../engine/filesystem.ts";
import { formatCount, formatDiagnostic } from "../../engine/format.ts";
import { createFileDiagnostic } from "../../engine/read.ts";
import type { LayerStack } from "../../engine/stack.ts";
import type { Diagnostic } from "../../engine/types.ts";
import { reportDiagnostic } from "../../engine/validate.ts";
import {
	type ConfigPaths,
	checkRegistryKeys,
	createEntrySpec,
	createFileSpec,
	FALLBACK_KEY,
	getKeyDirectory,
	isCommentKey,
	isDirectoryEntry,
	isFallback,
	isRemoteEntry,
	isSettingName,
	type Layer,
	type LoadLayersOptions,
	pickPaths,
	REGISTRY_NAME,
	resolveConfigPaths,
	type SettingsLayerSpec,
	TRUST_RULES,
	type TrustRule,
	walkProjectDirectories,
} from "../../settings/layers/index.ts";
import { FAIL_CLOSED_PATHS } from "../../settings/schema/settings.ts";
import { loadView } from "../../settings/view.ts";
import { checkLimits, checkOwnLimits } from "./forbidden-models.ts";

export interface CheckResult {
	files: string[];
	diagnostics: Diagnostic[];
}

/** Returns a spec for every entry of the registry `file`, whether or not it applies. */
function listRegistrySpecs(file: string, stack: LayerStack<SettingsLayerSpec>): SettingsLayerSpec[] {
	const keys = Object.keys(stack.open(file)?.document?.value ?? {});
	const entryKeys = keys.filter((key) => key !== FALLBACK_KEY && !isCommentKey(key) && !isSettingName(key));
	return [FALLBACK_KEY, ...entryKeys].map((key) => createEntrySpec(file, key));
}

/** Warns if `entry` has a restriction and its directory does not exist, as after a rename or under another home. */
function checkEntryDirectory(entry: Layer, { pathRules }: ConfigPaths): void {
	const key = isDirectoryEntry(entry) ? entry.at?.[0] : undefined;
	if (key === undefined || pickPaths(entry.tree, FAIL_CLOSED_PATHS).size === 0) return;
	const directories = [key, key.trimEnd()].flatMap((spelling) => getKeyDirectory(spelling, pathRules) ?? []);
	if (directories.length === 0 || directories.some((directory) => directory.includes("*") || pathExists(directory)))
		return;
	const message =
		"This directory does not exist, so its limits protect nothing. Correct the key, or use a remote: key, which applies in every clone.";
	reportDiagnostic(entry, [key], "missing-directory", message, "warning");
}

/** Returns the layers of `configPaths.cwd`, with lint diagnostics. */
function lintOwnLayers(configPaths: ConfigPaths, trust: TrustRule): Layer[] {
	const view = loadView(configPaths, trust, { lint: true });
	checkLimits(view);
	return view.layers;
}

/** Returns those layers and the `extra` ones, whose limits are not applied to the others. */
function lintLayers(
	configPaths: ConfigPaths,
	trust: TrustRule,
	extra: NonNullable<LoadLayersOptions["extra"]>,
): Layer[] {
	const ownLayers = lintOwnLayers(configPaths, trust);
	const view = loadView(configPaths, trust, { lint: true, extra });
	const others = view.layers.slice(ownLayers.length);
	for (const layer of others) {
		checkOwnLimits(view, layer);
		checkEntryDirectory(layer, configPaths);
		if (isFallback(layer) && !layer.importedBy) checkRegistryKeys(layer, configPaths);
		// Another entry may name a preset of its own project, which is not loaded here.
		if (isDirectoryEntry(layer) || isRemoteEntry(layer))
			layer.diagnostics = layer.diagnostics.filter(({ code }) => code !== "unknown-preset");
	}
	return [...ownLayers, ...others];
}

/** Merges `results`, sorted by file and position, without duplicate diagnostics. */
export function mergeCheckResults(results: readonly CheckResult[]): CheckResult {
	const all = results.flatMap(({ diagnostics }) => diagnostics);
	const distinct = new Map(all.map((entry) => [formatDiagnostic(entry), entry]));
	const byFile = Map.groupBy(distinct.values(), ({ file }) => file);
	return {
		files: [...new Set(results.flatMap(({ files }) => files))],
		diagnostics: [...byFile.values()].flatMap((entry) =>
			entry.sort((a, b) => (a.line ?? 0) - (b.line ?? 0) || (a.column ?? 0) - (b.column ?? 0)),
		),
	};
}

export function collectCheckResult(layers: Layer[]): CheckResult {
	const read = layers.filter(({ state }) => state === "loaded" || state === "broken");
	const files = read.flatMap(({ file }) => file ?? []);
	return mergeCheckResults([{ files, diagnostics: layers.flatMap(({ diagnostics }) => diagnostics) }]);
}

/** Returns every layer and registry entry with its diagnostics. Trust is not required, since nothing is applied. */
export function listCheckedLayers(configPaths: ConfigPaths, withProject = true): Layer[] {
	const trust = withProject ? TRUST_RULES.always : TRUST_RULES.never;
	return lintLayers(configPaths, trust, (stack) => listRegistrySpecs(configPaths.registry, stack));
}

export function checkLayers(configPaths: ConfigPaths, withProject = true): CheckResult {
	return collectCheckResult(listCheckedLayers(configPaths, withProject));
}

/** Checks every layer, and every other `.pi` of the project as a session in its directory would load it. */
export function checkAll(configPaths: ConfigPaths): CheckResult {
	const others = walkProjectDirectories(configPaths)
		.filter(({ hasConfig }) => hasConfig)
		.map(({ directory }) =>
			collectCheckResult(lintOwnLayers(resolveConfigPaths({ ...configPaths, cwd: directory }), TRUST_RULES.always)),
		);
	return mergeCheckResults([checkLayers(configPaths), ...others]);
}

/** Checks the file at `inputPath` and its imports, as the kind of layer that its name and directory imply. */
export function checkFile(basePaths: ConfigPaths, inputPath: string): CheckResult {
	const absolutePath = resolve(basePaths.cwd, inputPath);
	const directory = getRealPath(dirname(absolutePath)) ?? dirname(absolutePath);
	const file = resolve(directory, basename(absolutePath));
	const inProject = basename(directory) === basePaths.configDirName;
	const configPaths = inProject ? resolveConfigPaths({ ...basePaths, cwd: dirname(directory) }) : basePaths;
	const spec = createFileSpec(inProject ? "project" : "global", file);
	const layers = lintLayers(configPaths, TRUST_RULES.always, (stack) =>
		basename(file) === REGISTRY_NAME ? listRegistrySpecs(file, stack) : [spec],
	);
	const realPath = getRealPath(file);
	const realPaths = new Map(
		[...new Set(layers.map((layer) => layer.file))].map((path) => [path, path && getRealPath(path)]),
	);
	const isFromFile = (layer: Layer | undefined): boolean =>
		layer !== undefined &&
		(layer.file === file ||
			(realPath !== undefined && realPaths.get(layer.file) === realPath) ||
			isFromFile(layer.importedBy));
	const own = layers.filter(isFromFile);
	if (realPath || own.some(({ state }) => state !== "missing")) return collectCheckResult(own);
	return { files: [], diagnostics: [createFileDiagnostic(file, "missing-file", "The file does not exist.")] };
}

export function describeCheckResult({ files, diagnostics }: CheckResult): string {
	const errors = diagnostics.filter(({ severity }) => severity === "error").length;
	const counts = `${formatCount(errors, "error")} and ${formatCount(diagnostics.length - errors, "warning")}`;
	return `${diagnostics.length > 0 ? counts : "No problems"} in ${formatCount(files.length, "file")}.`;
}
