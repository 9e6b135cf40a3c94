import type { AssistantMessage } from "@earendil-works/pi-ai";
import type { AgentBeforeSettleEvent, AgentBeforeSettleEventResult } from "@earendil-works/pi-coding-agent";
import { isRefusal } from "../../pi/internals/gate.ts";
import type { ActiveSession } from "../../pi/session/active-session.ts";
import { failRun } from "../../pi/session/ownership.ts";
import { getModelKey } from "../../selection/choices.ts";
import type { ProviderResponse } from "../../selection/provider-errors/parse.ts";
import { findMismatch, listAvailableFallbacks } from "../../selection/resolve.ts";
import { formatModelName } from "../../settings/schema/selection.ts";
import { analyzeFailure, type Failure, switchToFallback } from "./failover.ts";
import { describeMismatch } from "./mismatch-notices.ts";

/**
 * Replaces the provider's error. Pi would retry that one after a delay, or compact because of it. The word "cancelled"
 * keeps Pi from suggesting a bug report.
 */
const FAILOVER_MESSAGE = "The provider failed, so this request is cancelled and a fallback takes over.";

/** Moves an agent run to the next fallback when its provider fails, and continues it from the failed request. */
export class RunFailover {
	readonly #session: ActiveSession;
	#unsubscribe?: () => void;
	/** The timestamp of the failed answer that a fallback is to replace. */
	#failedTimestamp?: number;
	/** The latest answer's failure, if Pi's retries come first, and how many answers in a row have failed so. */
	#deferred?: { failure: Failure; attemptCount: number };
	/** The latest answer's failure, if no fallback was left for it. */
	#finalFailure?: Failure;

	constructor(session: ActiveSession) {
		this.#session = session;
		session.on("message_start", ({ message }) => {
			if (message.role === "assistant") this.#finalFailure = undefined;
		});
		session.on("turn_end", ({ message }) => {
			if (message.role === "assistant" && message.stopReason !== "error") this.#deferred = undefined;
		});
		session.on("agent_settled", () => this.#finishRun());
	}

	/** Handles the failed `message` and its `response`. Returns a replacement for it if a fallback takes over now. */
	async handleError(
		message: AssistantMessage,
		response?: ProviderResponse,
	): Promise<{ message: AssistantMessage } | undefined> {
		const { host, ctx } = this.#session;
		const failure = analyzeFailure(host.ai, message, response);
		const attemptCount = (this.#deferred?.attemptCount ?? 0) + 1;
		this.#deferred = undefined;
		if (failure.action === "none" || isRefusal(ctx)) return undefined;
		if (failure.action === "retry") this.#deferred = { failure, attemptCount };
		// With no fallback left, Pi shows the error and retries as usual.
		else if (!(await this.#failOver(failure))) return undefined;
		this.#failedTimestamp = message.timestamp;
		// Pi copies the whole session for each listener of this event, so there is one only while it is needed.
		this.#unsubscribe ??= this.#session.on("agent_before_settle", (event) => this.#continueRun(event));
		return this.#deferred ? undefined : { message: { ...message, errorMessage: FAILOVER_MESSAGE } };
	}

	async #failOver(failure: Failure): Promise<boolean> {
		// The user may have picked another model while the request was in flight.
		if (getModelKey(failure.selection) !== getModelKey(this.#session.models.running)) return false;
		const hasSwitched = await switchToFallback(this.#session, failure);
		this.#finalFailure = hasSwitched ? undefined : failure;
		return hasSwitched;
	}

	async #continueRun({ entries, context }: AgentBeforeSettleEvent): Promise<AgentBeforeSettleEventResult | undefined> {
		const entry = context.contextEntries.findLast(({ messages }) => messages.some(({ role }) => role === "assistant"));
		const endsWithFailure = entry?.messages.some(
			(message) =>
				message.role === "assistant" && message.stopReason === "error" && message.timestamp === this.#failedTimestamp,
		);
		if (!entry || !endsWithFailure) return undefined;
		const deferred = this.#deferred;
		this.#deferred = undefined;
		// One malformed answer does not show that the model is unusable.
		if (deferred && (deferred.attemptCount < 2 || !(await this.#failOver(deferred.failure)))) return undefined;
		// Without the failed answer, the conversation ends with the prompt or the tool results, so the run can continue.
		const removal = { type: "context_edit", targetId: entry.sourceEntry.id, replacement: null } as const;
		return { entries: [...entries, removal], continue: true };
	}

	/** Returns a sentence for each other fallback that was skipped only because it cannot take the request. */
	#describeSkippedFallbacks(): string[] {
		const { resolution, resolutionContext, choices, catalog, running } = this.#session.models;
		const fallbacks = resolution.chosen ? listAvailableFallbacks(resolutionContext, choices, resolution.chosen) : [];
		return fallbacks.flatMap((selection) => {
			const mismatch = getModelKey(selection) !== getModelKey(running) && findMismatch(catalog, selection, "all");
			return mismatch ? describeMismatch(selection, mismatch) : [];
		});
	}

	async #finishRun(): Promise<void> {
		const failure = this.#finalFailure;
		this.#unsubscribe?.();
		this.#unsubscribe = this.#deferred = this.#finalFailure = undefined;
		if (!failure) return;
		const { ctx, notices } = this.#session;
		failRun(ctx);
		// In the terminal and in a print run, Pi has shown the error itself.
		const detail = ctx.mode === "tui" || ctx.mode === "print" ? "." : `: ${failure.cause}`;
		const headline = `No fallback is left, and ${formatModelName(failure.selection)} failed${detail}`;
		notices.warn([headline, ...this.#describeSkippedFallbacks()].join("\n"), "error");
		// Every model has failed, so the next prompt starts with the first choice.
		await this.#session.dispatch({ type: "timePassed", now: Number.POSITIVE_INFINITY });
	}
}
