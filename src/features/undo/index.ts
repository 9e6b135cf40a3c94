import type { Extension } from "../../pi/session/extension.ts";

/** `/plan-settings undo` and `history`. */
export function registerUndo(extension: Extension): void {
	extension.settingsSubcommands.push(() => import("./subcommands.ts"));
}
