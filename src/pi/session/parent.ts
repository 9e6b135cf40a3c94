import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { IS_PI_CLI } from "../internals/entry-point.ts";
import { type ParentSession, processState } from "./process-state.ts";

type SessionRef = Pick<ExtensionContext, "sessionManager">;

/** Returns the current state of the parent of the session in `ctx`, or `undefined` if that session is not a child. */
export function getParent({ sessionManager }: SessionRef): ParentSession | undefined {
	return processState.parentLinks.get(sessionManager)?.read();
}

/** Returns true if the session in `ctx` is a child that runs in its parent's process. */
export function isInProcessChild({ sessionManager }: SessionRef): boolean {
	return processState.parentLinks.get(sessionManager)?.isInProcess === true;
}

/** Returns true if the session in `ctx` is the one that owns Pi's command line, standard streams and exit status. */
export function isCliSession(ctx: SessionRef): boolean {
	return IS_PI_CLI && !isInProcessChild(ctx);
}
