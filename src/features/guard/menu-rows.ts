import { createListRow, openRows } from "../../pi/ui/menu-list-row.ts";
import { createEnumRow, type MenuRow } from "../../pi/ui/menu-row.ts";

const ROWS = [
	createEnumRow(
		"Unknown calls",
		["guard", "unknown"],
		[
			["sandbox", "sandbox", "Run commands in a sandbox where that works; otherwise ask"],
			["ask", "ask", "Ask each time; with no UI, block"],
			["allow", "allow", "Let them run"],
			["block", "block", "Refuse them"],
		],
	),
	createListRow("Allowed commands", ["guard", "allowCommands"]),
	createListRow("Blocked commands", ["guard", "blockCommands"]),
	createListRow("Always blocked commands", ["guard", "alwaysBlockCommands"]),
	createListRow("Allowed tools", ["guard", "allowTools"]),
	createListRow("Blocked tools", ["guard", "blockTools"]),
	createListRow("Writable folders", ["guard", "writablePaths"]),
];

const guardRow: MenuRow = {
	order: 70,
	needsModes: true,
	label: "Guard",
	description: "What Plan mode does with calls that it cannot judge, and your own lists.",
	paths: ROWS.flatMap(({ paths }) => paths),
	formatValue({ guard }) {
		const counts = Object.entries({
			allowed: guard.allowCommands.length + guard.allowTools.length,
			blocked: guard.blockCommands.length + guard.alwaysBlockCommands.length + guard.blockTools.length,
			writable: guard.writablePaths.length,
		});
		return [guard.unknown, ...counts.flatMap(([label, count]) => (count > 0 ? `${count} ${label}` : []))].join(", ");
	},
	open: (session, scope) => openRows(session, scope, "Guard", ROWS),
};

export const rows: MenuRow[] = [guardRow];
