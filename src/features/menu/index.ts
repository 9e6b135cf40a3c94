import type { Extension } from "../../pi/session/extension.ts";
import { addCommand } from "../../pi/ui/commands.ts";

/** `/plan-settings`. Other features add menu rows and subcommands through `extension`. */
export function registerMenu(extension: Extension): void {
	addCommand(extension, "plan-settings", "Change, explain or check modes, pins and presets", async (session) =>
		(await import("./command.ts")).createPlanSettingsCommand(extension, session),
	);
}
