import { fileURLToPath } from "node:url";
import type { SessionContext } from "../session/context.ts";

interface RequiredExtension {
	id: string;
	path: string;
}

/** The registry behind `registerRequiredChildExtensions` of pi-subagents. Whichever extension needs it first creates it. */
const REGISTRY_KEY = Symbol.for("pi-subagents.required-child-extensions.v1");
const globals: typeof globalThis & {
	[REGISTRY_KEY]?: { version: 1; bySession: Map<string, readonly RequiredExtension[]> };
} = globalThis;

/**
 * Makes pi-subagents load pi-layers into each child of `session`, also into a background child that loads no
 * extensions. Call it after `session_start`, because pi-subagents refuses a second registration for one session.
 */
export function requireInSubagents({ ctx, host, signal }: SessionContext): void {
	globals[REGISTRY_KEY] ??= { version: 1, bySession: new Map() };
	const { bySession } = globals[REGISTRY_KEY];
	const sessionId = ctx.sessionManager.getSessionId();
	const entry = { id: "pi-layers", path: fileURLToPath(host.entryUrl) };
	const otherEntries = bySession.get(sessionId) ?? [];
	if (otherEntries.some(({ id, path }) => id === entry.id || path === entry.path)) return;
	bySession.set(sessionId, [...otherEntries, entry]);
	signal.addEventListener("abort", () => bySession.delete(sessionId));
}
