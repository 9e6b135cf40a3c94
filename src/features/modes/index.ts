import type { ActiveSession } from "../../pi/session/active-session.ts";
import type { Extension } from "../../pi/session/extension.ts";
import { toggleMode } from "../../pi/session/mode-switch.ts";
import { getParent } from "../../pi/session/parent.ts";
import { addShortcut } from "../../pi/ui/shortcuts.ts";
import { addStatus } from "../../pi/ui/status.ts";
import { attachComposer } from "./composer.ts";
import { offerEnterPlanTool } from "./enter-tool.ts";
import { recoverFlagPrompt } from "./flag-prompt.ts";
import { MODE_COLOURS, MODE_LABELS } from "./labels.ts";
import { addChildReminder, addModeReminder } from "./reminder.ts";

function attachModes(session: ActiveSession): void {
	const areModesEnabled = (): boolean => session.view.settings.modes;
	recoverFlagPrompt(session);
	if (getParent(session.ctx)) {
		addChildReminder(session);
		return;
	}
	addModeReminder(session);
	offerEnterPlanTool(session);
	const getToggleKeys = (): string[] => (areModesEnabled() ? session.view.settings.shortcuts.toggleMode : []);
	addShortcut(session, "Switch between Plan and Build", getToggleKeys, () => toggleMode(session));
	const ownsComposer = attachComposer(session);
	addStatus(session, "pi-layers-mode", () =>
		areModesEnabled() ? { text: MODE_LABELS[session.mode], colour: MODE_COLOURS[session.mode] } : undefined,
	);
	addStatus(session, "pi-layers-title", () => {
		const title =
			areModesEnabled() && session.view.settings.showPlanTitle && !ownsComposer() && session.hooks.getPlanTitle?.();
		return title ? { text: title, colour: "warning" } : undefined;
	});
}

/** Registers Plan and Build: the shortcuts, the statuses and the reminders. */
export function registerModes(extension: Extension): void {
	extension.menuRows.push(() => import("./menu-rows.ts"));
	extension.onSession(attachModes);
}
