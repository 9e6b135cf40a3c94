import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { ActiveSession } from "../../pi/session/active-session.ts";
import { getParent } from "../../pi/session/parent.ts";
import { decideSelection } from "../../selection/decide.ts";
import { MODES } from "../../settings/schema/selection.ts";
import type { View } from "../../settings/view.ts";
import { listClashNotices } from "./clashes.ts";

/** Shows the notices of a start: clashing extensions, and a tip for a new user. */
export function attachHints(session: ActiveSession): void {
	session.on("session_start", ({ reason }, ctx) => {
		const { view, choices, notices } = session;
		if ((reason !== "startup" && reason !== "reload") || getParent(ctx)) return;
		for (const notice of listClashNotices(session)) notices.warn(notice);
		const hasNoConfiguredModel =
			ctx.mode === "tui" &&
			view.droppedValues.length === 0 &&
			ctx.model &&
			MODES.every((mode) => !decideSelection(view, mode, choices).model);
		if (hasNoConfiguredModel && isFirstHint(view)) {
			notices.info("Tip: /fmodel default sets the model for every folder, and /fmodel pins one to this folder.");
			if (session.mode === "plan")
				notices.info("You are in Plan mode, where the agent only reads. /build lets it change files.");
		}
	});
}

/** Returns true on the first call for the agent directory of `view`, and records that call there. */
export function isFirstHint({ configPaths }: View): boolean {
	try {
		writeFileSync(join(configPaths.agentDir, ".pi-layers-hinted"), "", { flag: "wx" });
		return true;
	} catch {
		return false;
	}
}
