import { stripVTControlCharacters } from "node:util";
import type { SettingItem } from "@earendil-works/pi-tui";
import { escapeControlCharacters } from "../../engine/format.ts";
import type { ActiveSession } from "../../pi/session/active-session.ts";
import type { SessionContext } from "../../pi/session/context.ts";
import type { Extension } from "../../pi/session/extension.ts";
import { renderFrame, selectChoice } from "../../pi/ui/dialogs.ts";
import { type MenuRow, presentRow } from "../../pi/ui/menu-row.ts";
import type { Scope } from "../../settings/layers/index.ts";
import { budgetRow } from "./budget-row.ts";
import { layersRow } from "./layers-row.ts";

const TITLE = "Plan settings";
const SCOPE_ROW = "Save to";
const SCOPE_NOTES: Record<Scope, string> = {
	global: "Changes apply in every folder.",
	folder: "Changes apply in this folder, and stay out of the repository.",
	project: "Changes go into the project's .pi directory, to commit and share.",
	tree: "Changes apply in this folder, and in every repository under it.",
	remote: "Changes apply in every clone of this repository, and stay out of it.",
};

/** The scopes in the order of the menu, the most used first. */
const MENU_SCOPES = Object.keys(SCOPE_NOTES) as Scope[];

interface MenuState {
	/** All rows, in display order. */
	rows: MenuRow[];
	scope: Scope;
	/** The label of the row that was opened last. */
	lastLabel?: string;
}

function listVisibleRows({ view }: SessionContext, { rows }: MenuState): MenuRow[] {
	return rows.filter(({ needsModes }) => view.settings.modes || !needsModes);
}

function selectRowInTerminal(session: ActiveSession, menu: MenuState): Promise<MenuRow | undefined> {
	const rows = listVisibleRows(session, menu);
	// The widest label, with the list's margins.
	const labelColumns = Math.max(...rows.map(({ label }) => label.length)) + 6;
	const { tui, agent } = session.host;
	return session.ctx.ui.custom((screen, theme, _, done) => {
		const items = rows.map((row): SettingItem & ReturnType<typeof presentRow> => {
			const presentation = presentRow(session, row);
			const description = escapeControlCharacters(presentation.detail, "\n");
			return { ...presentation, id: row.label, label: row.label, currentValue: "", values: [""], description };
		});
		const scope: SettingItem = {
			id: SCOPE_ROW,
			label: SCOPE_ROW,
			currentValue: menu.scope,
			values: [...MENU_SCOPES],
			description: SCOPE_NOTES[menu.scope],
		};
		const handleChange = (id: string, value: string): void => {
			if (id === SCOPE_ROW) {
				menu.scope = value as Scope;
				scope.description = SCOPE_NOTES[menu.scope];
			} else done(rows.find(({ label }) => label === id));
		};
		const listTheme = agent.getSettingsListTheme();
		const list = new tui.SettingsList(
			[...items, scope],
			rows.length + 1,
			listTheme,
			handleChange,
			() => done(undefined),
			{
				enableSearch: true,
			},
		);
		if (menu.lastLabel) list.selectItem(menu.lastLabel);
		return {
			invalidate: () => list.invalidate(),
			render(width) {
				// Pi truncates a long row at its end, which holds the layer name, so truncate the value first.
				for (const item of items) {
					const valueWidth = Math.max(8, width - labelColumns - item.marks.length);
					item.currentValue = stripVTControlCharacters(tui.truncateToWidth(item.value, valueWidth, "…")) + item.marks;
				}
				return renderFrame(session, theme, `${TITLE} (saves to ${menu.scope})`, list.render(width), width);
			},
			handleInput(data) {
				list.handleInput(data);
				screen.requestRender();
			},
		};
	});
}

async function selectRowInDialog(session: ActiveSession, menu: MenuState): Promise<MenuRow | undefined> {
	const rows = listVisibleRows(session, menu).map((row) => {
		const { value, marks } = presentRow(session, row);
		return { value: row as MenuRow | "scope", label: row.label, note: value + marks };
	});
	const selected = await selectChoice(session, TITLE, [
		...rows,
		{ value: "scope", label: SCOPE_ROW, note: menu.scope },
	]);
	if (selected !== "scope") return selected;
	const scopes = MENU_SCOPES.map((scope) => ({ value: scope, label: scope, note: SCOPE_NOTES[scope] }));
	menu.scope = (await selectChoice(session, SCOPE_ROW, scopes)) ?? menu.scope;
	return selectRowInDialog(session, menu);
}

export async function openMenu(session: ActiveSession, rowLoaders: Extension["menuRows"]): Promise<void> {
	const modules = await Promise.all(rowLoaders.map((load) => load()));
	const rows = [...modules.flatMap((module) => module.rows), budgetRow, layersRow].sort(
		(a, b) => (a.order ?? 0) - (b.order ?? 0),
	);
	const menu: MenuState = { rows, scope: "global" };
	const selectRow = session.ctx.mode === "tui" ? selectRowInTerminal : selectRowInDialog;
	for (let row = await selectRow(session, menu); row; row = await selectRow(session, menu)) {
		menu.lastLabel = row.label;
		await row.open(session, menu.scope);
	}
}
