import type { ActiveSession } from "../../pi/session/active-session.ts";
import type { Extension } from "../../pi/session/extension.ts";
import { findDroppedSetting } from "../../settings/view.ts";
import type { Guard } from "./guard.ts";
import { ScratchDirectory } from "./scratch.ts";

function attachGuard(session: ActiveSession): void {
	const scratch = new ScratchDirectory(session);
	let guardPromise: Promise<Guard> | undefined;
	const loadGuard = (): Promise<Guard> => {
		guardPromise ??= import("./guard.ts").then(({ Guard }) => new Guard(session, scratch));
		return guardPromise;
	};
	// Version 0.1 stored grants in the state. They are read from its entries, and new entries omit them.
	session.state.declareSlice("allowed", () => undefined);
	session.hooks.planNotes.push(() => scratch.note);
	session.hooks.explainNotes.push(async (path) => (await loadGuard()).explain(path));
	session.on("tool_call", async (event) => {
		const { view } = session;
		if (
			view.settings.guard.alwaysBlockCommands.length > 0 ||
			findDroppedSetting(view, "guard.alwaysBlockCommands")[0]
		) {
			const reason = await (await import("./block-lists.ts")).findAlwaysBlockedRefusal(view, event);
			if (reason) return { block: true, reason };
		}
		const isGuarded = session.mode === "plan" || event.toolName === "enter_plan_mode";
		return isGuarded ? (await loadGuard()).decide(event) : undefined;
	});
	session.pi.on("session_shutdown", async ({ reason }) => {
		await (await guardPromise)?.close();
		if (reason !== "reload") await scratch.release();
	});
}

/** Registers the guard. Everything except the scratch directory's name is loaded on first use. */
export function registerGuard(extension: Extension): void {
	extension.menuRows.push(() => import("./menu-rows.ts"));
	extension.onSession(attachGuard);
}
