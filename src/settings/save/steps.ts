import type { Diagnostic } from "../../engine/types.ts";
import type { Scope } from "../layers/index.ts";
import type { View } from "../view.ts";
import { type Change, createRemovals } from "./edits.ts";
import { getSaveTarget, isTarget, listTargetsWithKey, type Target } from "./targets.ts";

/** A write to one target: `changes` to its settings, or `rewrite` of the whole text for a manual edit. */
export type Write = { target: Target } & (
	| { changes: readonly Change[]; rewrite?: never }
	| { changes?: never; rewrite(text: string): string | Diagnostic }
);

/** Returns the writes for the current `view`, or a message that refuses the save. */
export type SaveStep = (view: View) => readonly Write[] | string;

function groupByTarget(changes: readonly Change[], getTargets: (change: Change) => Target[]): Write[] {
	const writes: { target: Target; changes: Change[] }[] = [];
	for (const change of changes) {
		for (const target of getTargets(change)) {
			const write = writes.find((candidate) => isTarget(candidate.target, target));
			if (write) write.changes.push(change);
			else writes.push({ target, changes: [change] });
		}
	}
	return writes;
}

/** Returns a step that saves `changes` to `target`. A function is resolved against the view at the time of the save. */
export function createTargetStep(target: Target | ((view: View) => Target), changes: readonly Change[]): SaveStep {
	return (view) => [{ target: typeof target === "function" ? target(view) : target, changes }];
}

/** Returns a step that saves each of `changes` to the target of its key in `scope`. */
export function createScopeStep(scope: Scope, changes: readonly Change[]): SaveStep {
	return (view) => groupByTarget(changes, ({ path }) => [getSaveTarget(view, scope, path)]);
}

/** Returns a step that removes `paths` from `scope`. In a project, that is the files of one `.pi` directory. */
export function createResetStep(scope: Scope, paths: readonly (readonly string[])[]): SaveStep {
	return (view) => groupByTarget(createRemovals(paths), ({ path }) => listTargetsWithKey(view, scope, path));
}
