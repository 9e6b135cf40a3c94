import { isRefusal } from "../internals/gate.ts";
import type { ActiveSession } from "../session/active-session.ts";
import { isCliSession } from "../session/parent.ts";
import { processState } from "../session/process-state.ts";
import { returnToComposer } from "../ui/dialogs.ts";
import { HeldRun } from "./held-run.ts";
import type { RequestCheck } from "./request-check.ts";

/** Runs `check` on each path by which `session` sends a request. The gate is the last check on all of them. */
export function registerRequestHooks(session: ActiveSession, check: RequestCheck): void {
	const { models } = session;
	const heldRun = new HeldRun(session);
	let isSteered = false;
	let hasToolCalls = false;

	session.on("input", async ({ text, streamingBehavior }, ctx) => {
		isSteered ||= streamingBehavior === "steer";
		if ((await check.authorizePrompt(text)) || check.failsInRun) return undefined;
		returnToComposer(session, text);
		if (ctx.mode === "rpc" && ctx.isIdle() && !heldRun.isRunning) await heldRun.run(check.lastRefusal);
		return { action: "handled" };
	});
	// This also comes before a retry, and before a run that another extension has started.
	session.on("turn_start", async (_, ctx) => {
		if (ctx.signal) processState.refusedRuns.delete(ctx.signal);
		if (heldRun.isRunning) ctx.abort();
		else if (!ctx.signal?.aborted && !(await check.authorizeRequest(false)) && isCliSession(ctx)) ctx.abort();
	});
	session.on("session_before_compact", async ({ reason }) =>
		!heldRun.isRunning && (await check.authorizeRequest(reason === "manual")) ? undefined : { cancel: true },
	);
	session.on("session_before_tree", async ({ preparation }) =>
		!preparation.userWantsSummary || (await check.authorizeRequest(true)) ? undefined : { cancel: true },
	);

	// The guard's block lists are restrictions too. This handler runs before the guard's.
	session.on("tool_call", async () => {
		if (session.restrictions.refresh()) await models.syncModel({ announce: true });
	});

	// A run keeps its model through a mode switch, until the agent answers or a follow-up begins.
	session.on("agent_start", () => {
		models.runMode ??= session.mode;
	});
	session.on("message_start", async ({ message }, ctx) => {
		if (message.role !== "user" || (isSteered && hasToolCalls) || models.runMode === session.mode) return;
		models.runMode = session.mode;
		if (!(await check.authorizeRequest(false))) ctx.abort();
	});
	session.on("message_end", ({ message }) => {
		if (message.role === "user") isSteered = false;
		if (message.role === "assistant") hasToolCalls = message.stopReason === "toolUse";
	});
	session.on("agent_end", ({ messages }, ctx) => {
		const last = messages.at(-1);
		// Pi would parse a number in a refusal, such as a line number, as an HTTP status, and retry.
		if (last?.role === "assistant" && last.stopReason === "error" && isRefusal(ctx)) ctx.abort();
	});
	session.on("agent_settled", async () => {
		const hasSwitched = models.runMode !== session.mode;
		models.runMode = undefined;
		isSteered = hasToolCalls = false;
		if (hasSwitched) await models.syncModel();
	});
}
