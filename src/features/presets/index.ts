import type { ActiveSession } from "../../pi/session/active-session.ts";
import type { Extension } from "../../pi/session/extension.ts";
import { addCommand } from "../../pi/ui/commands.ts";
import { addShortcut } from "../../pi/ui/shortcuts.ts";
import { warnAboutPresetExample } from "./example.ts";
import { attachPresetInstructions } from "./instructions.ts";
import { attachPresetTools } from "./tools.ts";

function attachPresets(session: ActiveSession): void {
	addShortcut(
		session,
		"Activate the next preset",
		() => session.view.settings.shortcuts.cyclePreset,
		async () => (await import("./activation.ts")).cyclePreset(session),
	);
	attachPresetInstructions(session);
	attachPresetTools(session);
	warnAboutPresetExample(session);
}

/** Registers `/preset`, its shortcut and its menu row. A preset sets models, a mode, instructions and tools. */
export function registerPresets(extension: Extension): void {
	addCommand(extension, "preset", "Use or edit a preset: models, instructions and tools", async (session) =>
		(await import("./command.ts")).createPresetCommand(session),
	);
	extension.menuRows.push(() => import("./menu-rows.ts"));
	extension.onSession(attachPresets);
}
