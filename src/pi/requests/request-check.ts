import { escapeControlCharacters } from "../../engine/format.ts";
import { getModelKey } from "../../selection/choices.ts";
import { describeHold, describeLimit } from "../../selection/describe.ts";
import { findUnreadableLimits, type Hold } from "../../selection/holds.ts";
import { isRetryable } from "../../selection/resolve.ts";
import { formatRestrictionNote } from "../../settings/restriction-tracker.ts";
import { formatModelName, PARTS, type Selection } from "../../settings/schema/selection.ts";
import { findForbiddingLimit, reloadView, type View } from "../../settings/view.ts";
import type { ActiveSession } from "../session/active-session.ts";
import type { RequestGuard } from "../session/hooks.ts";
import { failRun } from "../session/ownership.ts";
import { isCliSession } from "../session/parent.ts";
import { hasConversation } from "../session/serialization.ts";
import { walkBranch } from "../session/state.ts";

const NOT_SENT = "Nothing was sent.";

/** Returns why a limit in `view` forbids a request to `selection`. It needs no session, so it applies between two. */
export function findLimitRefusal(view: View, selection: Selection): string | undefined {
	const [unreadable] = findUnreadableLimits(view);
	if (unreadable) return `${NOT_SENT} ${describeHold(view, unreadable)}`;
	const limit = findForbiddingLimit(view, selection.provider ?? "", selection.model ?? "");
	return (
		limit &&
		`${NOT_SENT} ${escapeControlCharacters(formatModelName(selection) ?? "")} is forbidden by ${describeLimit(view, limit)}.${formatRestrictionNote(limit)}`
	);
}

/** Before each request, compares the expected model with the running one, and refuses what the user did not choose. */
export class RequestCheck {
	readonly #session: ActiveSession;
	/** The id of the session's newest entry when the current hold began. */
	#holdEntryId?: string | null;
	/** The last refusal that was reported. The same one is not reported again for one prompt. */
	#lastRefusal?: string;
	#question?: Promise<boolean>;

	constructor(session: ActiveSession) {
		this.#session = session;
		session.onChange(() => {
			const isHeld = session.models.resolution.holds.length > 0;
			this.#holdEntryId = isHeld ? (this.#holdEntryId ?? session.ctx.sessionManager.getLeafId()) : undefined;
		});
	}

	#describeHolds(holds: readonly Hold[]): string {
		const reasons = new Set(holds.map((hold) => this.#session.models.notices.describeHold(hold)));
		return `${NOT_SENT} ${[...reasons].join("\n")}`;
	}

	/** Returns why a request to `selection` must not be sent. A hold applies only to the running model. */
	findRefusal(selection: Selection): string | undefined {
		const { active } = this.#session;
		if (active) this.#session.restrictions.refresh();
		const { view, models } = this.#session;
		const holds = active && getModelKey(selection) === getModelKey(models.running) ? models.resolution.holds : [];
		return holds.length > 0
			? this.#describeHolds(holds)
			: (findLimitRefusal(view, selection) ?? (active ? this.#findGuardRefusal(selection)?.message : undefined));
	}

	/** Returns the first of `hooks.requestGuards` that refuses `selection`, with its message. */
	#findGuardRefusal(selection: Selection, isOwnRequest = false): { guard: RequestGuard; message: string } | undefined {
		for (const guard of this.#session.hooks.requestGuards) {
			const reason = guard.findRefusal?.(selection, isOwnRequest);
			if (reason) return { guard, message: `${NOT_SENT} ${reason}` };
		}
		return undefined;
	}

	/** Tells the user that a request was refused, and makes a print run fail. */
	reportRefusal(refusal: string): void {
		if (!this.#session.active) return;
		const { ctx, notices } = this.#session;
		failRun(ctx);
		if (refusal !== this.#lastRefusal) notices.warn(refusal, "error");
		this.#lastRefusal = refusal;
	}

	/** Pi has no event for a pick of the model that already runs, but it does record one. */
	#detectRepeatedPick(): void {
		const { ctx, models } = this.#session;
		const latestEntry = walkBranch(ctx).find(({ id, type }) => id === this.#holdEntryId || type === "model_change");
		const isAfterHold =
			latestEntry && latestEntry.id !== this.#holdEntryId && walkBranch(ctx).some(({ id }) => id === this.#holdEntryId);
		if (isAfterHold && ctx.hasUI && !models.isExtensionEntry(latestEntry.id)) {
			models.recordEvent({ type: "picked", selection: models.running, parts: PARTS });
		}
	}

	/** Reads the files and the catalogue again: the cause of a hold may have been fixed since it was found. */
	async #retryResolution(): Promise<void> {
		const session = this.#session;
		if (session.models.resolution.holds.length > 0) this.#detectRepeatedPick();
		await session.models.catalog.refresh();
		await session.applyView(reloadView(session.view));
	}

	/** Returns true if the request may be sent. `isUserPrompt` is false for retries and follow-up turns. */
	async authorizeRequest(isUserPrompt: boolean): Promise<boolean> {
		const session = this.#session;
		const { models, hooks } = session;
		if (isUserPrompt) this.#lastRefusal = undefined;
		session.restrictions.refresh();
		session.restrictions.storeDirectories();
		if (isUserPrompt && !models.runMode) models.recordEvent({ type: "timePassed", now: Date.now() });
		await models.syncModel({ announce: isUserPrompt });
		if (isUserPrompt && isRetryable(models.resolution)) {
			await this.#retryResolution();
		}
		for (;;) {
			for (const guard of hooks.requestGuards) await guard.prepare?.();
			const { holds } = models.resolution;
			const { running } = models;
			const guardRefusal = holds.length > 0 ? undefined : this.#findGuardRefusal(running, true);
			if (holds.length === 0 && !guardRefusal) return true;
			const askUser = (): Promise<boolean> | undefined =>
				guardRefusal ? guardRefusal.guard.ask?.(running) : hooks.askAboutHolds?.(holds);
			// Requests that arrive while the question is open wait for the same answer.
			this.#question ??= (session.ctx.hasUI && askUser()) || Promise.resolve(false);
			const isAnswered = await this.#question.finally(() => {
				this.#question = undefined;
			});
			if (isAnswered) {
				// The files may have changed while the question was open.
				if (session.restrictions.refresh()) await models.syncModel({ announce: true });
				continue;
			}
			this.reportRefusal(guardRefusal?.message ?? this.#describeHolds(holds));
			return false;
		}
	}

	/** Returns true if the user's prompt `text` may be sent. */
	async authorizePrompt(text: string): Promise<boolean> {
		const isAuthorized = await this.authorizeRequest(true);
		if (!isAuthorized && !this.failsInRun) return false;
		for (const checkPrompt of this.#session.hooks.promptChecks) {
			const reason = await checkPrompt(text, this.failsInRun);
			if (!reason) continue;
			// A prompt that fails in its run is refused there.
			if (!this.failsInRun) this.reportRefusal(`${NOT_SENT} ${reason}`);
			return false;
		}
		return isAuthorized;
	}

	/** The message of the latest refusal since the user's last request. */
	get lastRefusal(): string | undefined {
		return this.#lastRefusal;
	}

	/**
	 * True if a held prompt must still start its run, which then ends before its first request. Otherwise a print run
	 * would print the conversation's previous answer as if it were new, and a program that embeds Pi would see no
	 * error.
	 */
	get failsInRun(): boolean {
		const { ctx } = this.#session;
		return !ctx.hasUI && (!isCliSession(ctx) || (ctx.mode === "print" && hasConversation(ctx)));
	}
}
