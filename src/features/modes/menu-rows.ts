import { editInPi } from "../../pi/ui/edit-file.ts";
import { createEnumRow, createResetChoice, type MenuRow, saveRow, showRowChoices } from "../../pi/ui/menu-row.ts";
import { getSaveTarget } from "../../settings/save/targets.ts";
import { MODE_NAMES, MODES } from "../../settings/schema/selection.ts";
import type { Settings } from "../../settings/schema/settings.ts";
import { getCanonicalKey } from "../../settings/schema/shortcut-keys.ts";

const SHORTCUT_CHOICES = [
	{
		label: "Tab + Alt+M",
		keys: [["alt+m"], ["tab"]],
		detail: "Tab still completes a command, and a word that looks like a path.",
	},
	{ label: "Alt+M only", keys: [["alt+m"], []], detail: "Tab completes files, as in plain Pi." },
	{ label: "Shift+Tab", keys: [[], ["shift+tab"]], detail: "This takes Pi's key for cycling thinking levels." },
	{ label: "Disabled", keys: [[], []], detail: "Switch with /plan and /build." },
];

function formatShortcutChoice({ shortcuts: { toggleMode, toggleModeInEditor } }: Settings): string {
	const serializeKeys = (keys: string[][]): string => JSON.stringify(keys.map((list) => list.map(getCanonicalKey)));
	const matchingChoice = SHORTCUT_CHOICES.find(
		({ keys }) => serializeKeys(keys) === serializeKeys([toggleMode, toggleModeInEditor]),
	);
	return matchingChoice?.label ?? `Custom: ${[...toggleModeInEditor, ...toggleMode].join(", ")}`;
}

const shortcutsRow: MenuRow = {
	order: 10,
	needsModes: true,
	label: "Shortcuts",
	description: "Keys that switch between Plan and Build.",
	paths: [
		["shortcuts", "toggleMode"],
		["shortcuts", "toggleModeInEditor"],
	],
	formatValue: formatShortcutChoice,
	open(session, scope) {
		const example = 'Such as "shortcuts": { "toggleMode": ["f6"], "toggleModeInEditor": [] }';
		const editCustomKeys = () => editInPi(session, getSaveTarget(session.view, scope, ["shortcuts"]), [example]);
		return showRowChoices(session, scope, shortcutsRow, [
			...SHORTCUT_CHOICES.map(({ label, keys, detail }) => ({
				label,
				detail,
				async value() {
					if (await saveRow(session, scope, shortcutsRow, label, keys)) session.notices.info(detail);
				},
			})),
			{ label: "Custom (edit config file)", detail: example, value: editCustomKeys },
			...createResetChoice(session, scope, shortcutsRow),
		]);
	},
};

const ON_OFF = [
	["on", true],
	["off", false],
] as const;

export const rows: MenuRow[] = [
	shortcutsRow,
	{ ...createEnumRow("Plan title", ["showPlanTitle"], ON_OFF), order: 20, needsModes: true },
	{
		...createEnumRow(
			"Default mode",
			["defaultMode"],
			MODES.map((mode) => [MODE_NAMES[mode], mode]),
		),
		order: 40,
		needsModes: true,
	},
	{ ...createEnumRow("Modes", ["modes"], ON_OFF), order: 85 },
];
