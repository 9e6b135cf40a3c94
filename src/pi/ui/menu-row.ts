import { escapeControlCharacters } from "../../engine/format.ts";
import { getValues } from "../../engine/merge.ts";
import { getValueAtPath } from "../../engine/types.ts";
import { type FileKind, findOutrankingCandidate } from "../../selection/decide.ts";
import { describeCandidate } from "../../selection/describe.ts";
import {
	getLayerScope,
	isDefaults,
	isWritable,
	mergeLayers,
	type Scope,
	type Value,
} from "../../settings/layers/index.ts";
import { describeLocation } from "../../settings/report/describe.ts";
import { createResetStep, createScopeStep } from "../../settings/save/steps.ts";
import { getSaveTarget, isEntryScope, listEntryLayers } from "../../settings/save/targets.ts";
import { getPolicy, type Settings } from "../../settings/schema/settings.ts";
import type { View } from "../../settings/view.ts";
import type { ActiveSession } from "../session/active-session.ts";
import { saveSettings } from "../session/save.ts";
import { type Choice, selectChoice } from "./dialogs.ts";

export type Path = readonly string[];

export interface MenuRow {
	/** Sort key in the menu, ascending. */
	order?: number;
	label: string;
	description: string;
	/** The settings that it shows and resets. */
	paths: readonly Path[];
	formatValue(settings: Settings, session: ActiveSession): string;
	/** Returns the reason why the value has no effect in this session, if any. */
	getCaveat?(session: ActiveSession): string | undefined;
	/** The row is hidden while `modes` is false. */
	needsModes?: boolean;
	open(session: ActiveSession, scope: Scope): Promise<unknown>;
}

export function getSettingDescription(path: Path): string {
	return getPolicy(path).description.replaceAll("`", "");
}

/** Returns the value from the highest layer that sets one of `paths`. */
function findRowSource({ merged, layers }: View, { paths }: Pick<MenuRow, "paths">): Value | undefined {
	const topValues = paths.flatMap((path) => getValues(merged.tree, path).at(-1) ?? []);
	return topValues.sort((a, b) => layers.indexOf(a.layer) - layers.indexOf(b.layer)).at(-1);
}

/** Returns the effective value of `row`, its layer annotation, and the detail text with its source location. */
export function presentRow(session: ActiveSession, row: MenuRow): { value: string; marks: string; detail: string } {
	const { view } = session;
	const source = findRowSource(view, row);
	const caveat = row.getCaveat?.(session);
	const layer = source && !isDefaults(source.layer) ? source.layer.name : "default";
	const marks = row.paths.length > 0 ? `  (${caveat ? `${layer}, hidden` : layer})` : "";
	const location = source?.layer.file && `Set in ${describeLocation(view, source)}.`;
	return {
		value: escapeControlCharacters(row.formatValue(view.settings, session)),
		marks,
		detail: [row.description, location, caveat].filter(Boolean).join("\n"),
	};
}

/** Returns the layers that a save in `scope` can change. */
function listScopeLayers(view: View, scope: Scope): View["layers"] {
	if (isEntryScope(scope)) return listEntryLayers(view, getSaveTarget(view, scope, []));
	return view.layers.filter((layer) => isWritable(layer) && getLayerScope(layer) === scope);
}

export type Action = () => Promise<unknown>;

/** Returns the choice that removes the settings of `row` from `scope`, or none if `scope` sets none of them. */
export function createResetChoice(
	session: ActiveSession,
	scope: Scope,
	row: MenuRow,
	reset?: Action,
): Choice<Action>[] {
	const { view } = session;
	const scopeLayers = listScopeLayers(view, scope);
	if (!scopeLayers.some(({ tree }) => row.paths.some((path) => getValues(tree, path).length > 0))) return [];
	const inherited = mergeLayers(view.layers.filter((layer) => !scopeLayers.includes(layer)));
	const formatResetHeadline = (where: string): string => `Reset ${row.label} in ${where}.`;
	const value =
		reset ?? (() => saveSettings(session, createResetStep(scope, row.paths), { headline: formatResetHeadline, scope }));
	return [{ value, label: "Reset to inherited", note: row.formatValue(inherited.get() as Settings, session) }];
}

/** Shows `choices` with the effective value preselected, and runs the selected action. */
export async function showRowChoices(
	session: ActiveSession,
	scope: Scope,
	row: MenuRow,
	choices: Choice<Action>[],
): Promise<void> {
	const selectedIndex = choices.findIndex(({ label }) => label === row.formatValue(session.view.settings, session));
	const action = await selectChoice(session, `${row.label} (saves to ${scope})`, choices, {
		at: selectedIndex,
		search: choices.length > 10,
	});
	await action?.();
}

export function saveRow(
	session: ActiveSession,
	scope: Scope,
	row: MenuRow,
	label: string,
	values: readonly unknown[],
): Promise<unknown> {
	const changes = row.paths.map((path, index) => ({ path, value: values[index] }));
	return saveSettings(session, createScopeStep(scope, changes), {
		headline: (where) => `${row.label}: ${label}, saved in ${where}.`,
		scope,
	});
}

/** Creates a row for the setting at `path`, which takes one of the values in `options`. */
export function createEnumRow(
	label: string,
	path: Path,
	options: readonly (readonly [label: string, value: unknown, note?: string])[],
): MenuRow {
	const row: MenuRow = {
		label,
		description: getSettingDescription(path),
		paths: [path],
		formatValue: (settings) => options.find(([, value]) => value === getValueAtPath(settings, path))?.[0] ?? "",
		open: (session, scope) =>
			showRowChoices(session, scope, row, [
				...options.map(([name, value, note]) => ({
					label: name,
					note,
					value: () => saveRow(session, scope, row, name, [value]),
				})),
				...createResetChoice(session, scope, row),
			]),
	};
	return row;
}

/** Creates a `getCaveat` that names the candidate which outranks the candidate of `kind`. */
export function createOutrankedCaveat(kind: FileKind): (session: ActiveSession) => string | undefined {
	return ({ view, choices }) => {
		const outranking = findOutrankingCandidate(view, kind, choices);
		return outranking && `Hidden here by ${describeCandidate(view, outranking)}.`;
	};
}
