import type { Extension } from "../../pi/session/extension.ts";

/** Registers `/plan-settings doctor`. */
export function registerDoctor(extension: Extension): void {
	extension.settingsSubcommands.push(() => import("./subcommands.ts"));
}
