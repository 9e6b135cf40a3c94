import { createListRow, openRows } from "../../pi/ui/menu-list-row.ts";
import type { MenuRow } from "../../pi/ui/menu-row.ts";

const LISTS = [
	createListRow("Allowed models", ["allowModels"], "all"),
	createListRow("Blocked models", ["blockModels"]),
];

export const rows: MenuRow[] = [
	{
		order: 80,
		label: "Model limits",
		description: "The models that requests may reach from here. A limit beats every other choice.",
		paths: LISTS.flatMap(({ paths }) => paths),
		formatValue({ allowModels, blockModels }) {
			const allowed = allowModels && `only ${allowModels.join(", ") || "none"}`;
			const blocked = blockModels?.length ? `never ${blockModels.join(", ")}` : undefined;
			return [allowed, blocked].filter(Boolean).join("; ") || "none";
		},
		open: (session, scope) => openRows(session, scope, "Model limits", LISTS),
	},
];
