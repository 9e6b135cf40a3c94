import type { ActiveSession } from "../../pi/session/active-session.ts";
import type { ProviderResponse } from "../../selection/provider-errors/parse.ts";
import { announceMismatches } from "./mismatch-notices.ts";
import type { RunFailover } from "./run-failover.ts";

/** Continues with a fallback when a provider fails. `selection/resolve.ts` selects it, also for a missing model. */
export function attachFallbacks(session: ActiveSession): void {
	const { models } = session;
	const hasFallbacks = (): boolean => Boolean(models.resolution.chosen?.fallbackModels?.length);
	let response: ProviderResponse | undefined;
	let runFailover: RunFailover | undefined;

	// Cache warming reports its responses too, so the last response may not be the last turn's.
	session.on("turn_start", () => {
		response = undefined;
	});
	session.on("after_provider_response", (event) => {
		response = event;
	});
	session.on("message_end", async ({ message }) => {
		if (message.role !== "assistant" || message.stopReason !== "error" || !hasFallbacks()) return undefined;
		runFailover ??= new (await import("./run-failover.ts")).RunFailover(session);
		return runFailover.handleError(message, response);
	});

	const watchSummary = async ({ signal }: { signal: AbortSignal }): Promise<undefined> => {
		if (hasFallbacks()) (await import("./summary-failover.ts")).enableSummaryFailover(session, signal);
	};
	session.on("session_before_compact", watchSummary);
	session.on("session_before_tree", (event) => (event.preparation.userWantsSummary ? watchSummary(event) : undefined));

	// A queued message enters the conversation after the turn's model has been resolved, and may have an image.
	session.on("message_start", async ({ message }) => {
		if (message.role === "user" && models.resolution.substitution === "fallback") await models.syncModel();
	});
	announceMismatches(session);
}
