// Some layers contribute only their restrictions: a non-recursive registry key above the repository, the layers of a
// clone's source, the files of an outer project, and those of a project that is not trusted.
import { dirname, join } from "node:path";
import { getRealPath } from "../../../engine/filesystem.ts";
import { escapeControlCharacters, quoteValue } from "../../../engine/format.ts";
import { listLeaves } from "../../../engine/merge.ts";
import { reportDiagnostic } from "../../../engine/validate.ts";
import { FAIL_CLOSED_PATHS } from "../../schema/settings.ts";
import type { ConfigPaths } from "../discover/config-paths.ts";
import { getLayerScope } from "../discover/layer-kinds.ts";
import type { DroppedValueDetails, Layer, Value } from "../discover/layer-spec.ts";
import { getOwnValue, pickPaths } from "../normalize/layer-tree.ts";
import { createDroppedValue } from "./dropped-values.ts";

function getModelChoice({ tree }: Layer): Value | undefined {
	return [getOwnValue(tree, "model"), getOwnValue(tree, "active")].find((choice) => choice?.value);
}

/** Returns true if `droppedValue` affects a fail-closed setting, or if its content is unknown. */
function mayBeRestriction({ affectedKeys, diagnostic: { key, code } }: DroppedValueDetails): boolean {
	return affectedKeys.length > 0 || key === "$import" || ["unreadable", "broken-link", "too-large"].includes(code);
}

/** If git failed, it is unknown whether the remote entry `layer` applies, so its restrictions become a dropped value. */
export function dropUnresolvedRemote(layer: Layer): void {
	if (!layer.remoteError) return;
	const restrictedPaths = FAIL_CLOSED_PATHS.filter((path) =>
		listLeaves(layer.tree, path).some(([, [leaf]]) => leaf?.value !== null),
	);
	if (layer.matchedRemotes?.length === 0) layer.tree = new Map();
	if (restrictedPaths.length === 0) return;
	const message = `git cannot list the remotes of this repository (${layer.remoteError}), so this entry may apply.`;
	const diagnostic = reportDiagnostic(layer, layer.at ?? [], "remote-unknown", message);
	layer.droppedValues?.push(
		createDroppedValue(
			diagnostic,
			[],
			restrictedPaths.map((path) => path.join(".")),
		),
	);
}

function describeReach({ remoteError, remotePattern, sourceRoot }: Layer, hasEffect: boolean): string {
	if (remoteError) return "git cannot list the remotes";
	if (hasEffect) return "only its limits reach this folder";
	if (sourceRoot) return "it has no limit for this folder";
	return remotePattern ? "it has no limit for this repository" : "it does not reach this folder without /**";
}

/** Reduces a restrictions-only `layer` to its fail-closed settings, and to the diagnostics that may concern them. */
export function keepOnlyRestrictions(layer: Layer): void {
	if (!layer.isRestrictionsOnly || (layer.state !== "loaded" && layer.state !== "broken")) return;
	if (layer.match && !layer.sourceRoot) layer.excludedChoice = getModelChoice(layer);
	layer.tree = pickPaths(layer.tree, FAIL_CLOSED_PATHS);
	layer.droppedValues = layer.droppedValues?.filter(mayBeRestriction) ?? [];
	layer.diagnostics = layer.droppedValues.map(({ diagnostic }) => diagnostic);
	const hasEffect = layer.tree.size > 0 || layer.diagnostics.length > 0;
	if (layer.directory) {
		layer.state = "off";
		if (hasEffect) layer.reason = `${layer.reason}, so only its restrictions apply`;
		return;
	}
	layer.reason = describeReach(layer, hasEffect);
	if (!hasEffect) layer.state = "skipped";
}

/** Returns a notice if a pin stops at this repository, unless a nearer entry or the project chooses the model. */
export function describeExcludedPin(layers: readonly Layer[], { pathRules, home, root }: ConfigPaths): string[] {
	const pinnedDirectory = layers.findLast((layer) => layer.excludedChoice)?.match?.directory;
	if (!pinnedDirectory || pinnedDirectory === dirname(pinnedDirectory) || pinnedDirectory === getRealPath(home))
		return [];
	const isNearer = (layer: Layer): boolean =>
		getLayerScope(layer) !== "global" && (!layer.match || layer.match.directory.length >= pinnedDirectory.length);
	if (layers.some((layer) => isNearer(layer) && getModelChoice(layer))) return [];
	const [directory, repository] = [pinnedDirectory, root].map((path) =>
		escapeControlCharacters(pathRules.abbreviateHome(path)),
	);
	const recursiveKey = quoteValue(pathRules.abbreviateHome(join(pinnedDirectory, "**")));
	return [
		`The pin for ${directory} does not apply here, because a pin stops at a repository and ${repository} is one. To pin everything under ${directory}, change its key to ${recursiveKey} or run /fmodel --tree there.`,
	];
}
