import { quoteValue } from "../../../engine/format.ts";
import { getValues, listLeaves } from "../../../engine/merge.ts";
import { reportDiagnostic } from "../../../engine/validate.ts";
import { FAIL_CLOSED_PATHS, getPolicy } from "../../schema/settings.ts";
import type { ConfigPaths } from "../discover/config-paths.ts";
import type { Layer } from "../discover/layer-spec.ts";
import { createDroppedValue } from "./dropped-values.ts";

/** Reports each fail-closed value of `lower` that `upper`, another spelling of the same registry key, would replace. */
function reportConflicts(lower: Layer, upper: Layer): void {
	for (const root of FAIL_CLOSED_PATHS) {
		if (["add", "all"].includes(getPolicy(root).merge)) continue;
		for (const [path] of listLeaves(lower.tree, root)) {
			const [[value], [replacement]] = [getValues(lower.tree, path), getValues(upper.tree, path)];
			if (!value || !replacement || JSON.stringify(value.value) === JSON.stringify(replacement.value)) continue;
			const message = `The entry ${quoteValue(upper.at?.[0])} is another spelling of this one, and has a different value. Keep one.`;
			const diagnostic = reportDiagnostic(lower, value.at, "duplicate-key", message);
			lower.droppedValues?.push(createDroppedValue(diagnostic, path, [root.join(".")]));
		}
	}
}

/** Finds the registry entries among `layers` that name one directory or one remote, and disagree about a restriction. */
export function reportConflictingEntries(layers: readonly Layer[], { registry }: ConfigPaths): void {
	const entries = layers.filter(({ file, match, remotePattern }) => file === registry && (match || remotePattern));
	const getTarget = ({ match, remotePattern }: Layer): string =>
		remotePattern ?? `${match?.directory} ${match?.isRecursive}`;
	for (const group of Map.groupBy(entries, getTarget).values()) {
		for (const [index, lower] of group.entries())
			for (const upper of group.slice(index + 1)) reportConflicts(lower, upper);
	}
}
