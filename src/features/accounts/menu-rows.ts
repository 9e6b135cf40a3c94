import type { MenuRow } from "../../pi/ui/menu-row.ts";
import { pickAccount } from "./command.ts";

export const rows: MenuRow[] = [
	{
		order: 81,
		label: "Accounts",
		description: "The login that each provider uses. A project cannot set it.",
		paths: [["accounts"]],
		formatValue: ({ accounts = {} }) =>
			Object.entries(accounts)
				.map(([provider, name]) => `${provider}: ${name}`)
				.join(", ") || "default logins",
		open: pickAccount,
	},
];
