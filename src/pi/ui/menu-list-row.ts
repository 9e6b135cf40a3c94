import { getValues } from "../../engine/merge.ts";
import { getValueAtPath } from "../../engine/types.ts";
import type { Scope } from "../../settings/layers/index.ts";
import { createTargetStep } from "../../settings/save/steps.ts";
import { getSaveTarget, isTarget } from "../../settings/save/targets.ts";
import { isAdditive } from "../../settings/schema/settings.ts";
import type { ActiveSession } from "../session/active-session.ts";
import { saveSettings } from "../session/save.ts";
import { editText, selectChoice } from "./dialogs.ts";
import { getSettingDescription, type MenuRow, type Path, presentRow } from "./menu-row.ts";

/** Returns an updater from the list `before` to `after`. It preserves items that another process added concurrently. */
function createListUpdate(before: string[], after: string[]): (current: unknown) => unknown[] | undefined {
	return (current) => {
		const added = [current ?? []].flat().filter((item) => !before.includes(String(item).trim()));
		return after.length + added.length > 0 ? [...new Set([...after, ...added])] : undefined;
	};
}

/** Creates a row for the list at `path`, edited as one item per line. `unset` is the text for an absent list. */
export function createListRow(label: string, path: Path, unset = "none"): MenuRow {
	return {
		label,
		description: getSettingDescription(path) + (isAdditive(path) ? " The lists of all layers add up." : ""),
		paths: [path],
		formatValue: (settings) =>
			(getValueAtPath(settings, path) as string[] | undefined)?.join(", ") ||
			(getValueAtPath(settings, path) ? "none" : unset),
		async open(session, scope) {
			const { view } = session;
			const target = getSaveTarget(view, scope, path);
			const targetValue = getValues(view.merged.tree, path).find(({ layer }) => isTarget(layer, target));
			const before = (targetValue?.value ?? []) as string[];
			const title = `${label}, one on each line (saves to ${scope})`;
			const options = { headline: (where: string) => `${label}: saved in ${where}.`, scope };
			// After a refused save, the editor reopens with the same text.
			for (let text: string | undefined = before.join("\n"); ;) {
				text = await editText(session, title, text);
				if (text === undefined) return;
				const after = text.split("\n").flatMap((line) => line.trim() || []);
				if (after.join("\n") === before.join("\n")) return;
				if (
					await saveSettings(
						session,
						createTargetStep(target, [{ path, value: createListUpdate(before, after) }]),
						options,
					)
				)
					return;
			}
		},
	};
}

/** Shows `rows` as a submenu until the user cancels. */
export async function openRows(
	session: ActiveSession,
	scope: Scope,
	title: string,
	rows: readonly MenuRow[],
): Promise<void> {
	for (let selectedIndex = 0; ;) {
		const choices = rows.map((row) => {
			const { value, marks, detail } = presentRow(session, row);
			return { value: row, label: row.label, note: value + marks, detail };
		});
		const row = await selectChoice(session, `${title} (saves to ${scope})`, choices, { at: selectedIndex });
		if (!row) return;
		selectedIndex = rows.indexOf(row);
		await row.open(session, scope);
	}
}
