import type { Extension } from "../../pi/session/extension.ts";
import { addCommand } from "../../pi/ui/commands.ts";
import { attachSetModelCompletion } from "./completion.ts";

/** Registers `/fmodel`, `/set-model` and the menu row. A pin is one selection for both modes. */
export function registerPins(extension: Extension): void {
	addCommand(extension, "fmodel", "Pin a model to this folder", async (session) =>
		(await import("./fmodel.ts")).createFmodelCommand(session),
	);
	addCommand(extension, "set-model", "Pin the running model in this project's .pi directory", async (session) =>
		(await import("./set-model.ts")).createSetModelCommand(session),
	);
	extension.menuRows.push(() => import("./menu-rows.ts"));
	extension.onSession(attachSetModelCompletion);
}
