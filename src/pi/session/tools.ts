import type { AgentToolResult } from "@earendil-works/pi-coding-agent";
import { escapeControlCharacters } from "../../engine/format.ts";
import type { SessionContext } from "./context.ts";
import { getParent } from "./parent.ts";

export function createTextResult<T>(text: string, details: T, terminate = false): AgentToolResult<T> {
	return { content: [{ type: "text", text }], details, terminate };
}

/** Returns the text of a tool result, with control characters escaped. */
export function getResultText({ content: [first] }: AgentToolResult<unknown>): string {
	return escapeControlCharacters(first?.type === "text" ? first.text : "", "\n");
}

/**
 * Keeps the tool `name` active while `isEnabled` returns true, and calls `register` the first time that it does. A change
 * of the tool list invalidates the provider's cache, so `isEnabled` must not toggle with the mode. Does nothing in a
 * child session, or if another extension has registered `name`.
 */
export function offerTool(session: SessionContext, name: string, isEnabled: () => boolean, register: () => void): void {
	if (getParent(session.ctx)) return;
	const { pi } = session;
	let isOffered: boolean | undefined;
	const setActive = (enabled: boolean): void => {
		const activeTools = pi.getActiveTools();
		if (activeTools.includes(name) !== enabled)
			pi.setActiveTools(enabled ? [...activeTools, name] : activeTools.filter((other) => other !== name));
	};
	session.onChange(() => {
		const enabled = isEnabled();
		if (enabled === (isOffered ?? false)) return;
		if (isOffered === undefined) {
			if (pi.getAllTools().some((tool) => tool.name === name)) return;
			session.hooks.tools.add(name);
			register();
		} else setActive(enabled);
		isOffered = enabled;
	});
	// Pi brings back the tools that the branch had, which may be from a run with no UI.
	session.on("session_tree", () => {
		if (isOffered !== undefined) setActive(isOffered);
	});
}

/** Returns a function that a tool calls to terminate the run after its result. A later call with `false` cancels that. */
export function createRunTerminator(session: SessionContext): (terminates?: boolean) => void {
	let mustTerminate = false;
	// Pi ends a run only when every tool of the batch asks it to, and the model may have called others too.
	session.on("turn_start", (_, ctx) => {
		if (mustTerminate) ctx.abort();
		mustTerminate = false;
	});
	session.on("agent_end", () => {
		mustTerminate = false;
	});
	return (terminates = true) => {
		mustTerminate = terminates && !session.ctx.hasPendingMessages();
	};
}
