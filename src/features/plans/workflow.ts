import type { ActiveSession } from "../../pi/session/active-session.ts";
import { PlanContext } from "./context.ts";
import { CurrentPlan, type OpenPlan } from "./current.ts";
import type { QueuedMessage } from "./queue.ts";
import type { PlanState } from "./state.ts";
import type { PlanFormat } from "./store.ts";
import { attachProgressWidget } from "./widget.ts";

/** An approval for a fresh session, with what is passed to that session. */
export interface FreshSessionRequest {
	plan: OpenPlan;
	note?: string;
	queuedMessages?: QueuedMessage[];
}

/** The session's plan, with the transient state of its submissions and approvals. */
export class PlanWorkflow {
	readonly session: ActiveSession;
	readonly current: CurrentPlan;
	readonly context: PlanContext;
	readonly getQueuedMessages: () => QueuedMessage[];
	freshSessionRequest?: FreshSessionRequest;
	/** The id of the plan whose revision the user's feedback, or a conflict, has requested in this run. */
	feedbackPlanId?: string;
	/** The user's text when a revision last conflicted with it. */
	conflictText?: string;
	/** True once the model's current message has submitted a plan. */
	hasSubmittedInTurn = false;
	#approvalController?: AbortController;

	constructor(session: ActiveSession, state: PlanState, format: PlanFormat, getQueuedMessages: () => QueuedMessage[]) {
		this.session = session;
		this.current = new CurrentPlan(session, state, format);
		this.context = new PlanContext(this.current);
		this.getQueuedMessages = getQueuedMessages;
		attachProgressWidget(this.current);
		session.on("turn_start", () => {
			this.hasSubmittedInTurn = false;
		});
		session.on("agent_settled", () => {
			this.feedbackPlanId = undefined;
		});
	}

	get isApprovalOpen(): boolean {
		return this.#approvalController?.signal.aborted === false;
	}

	/** Closes an open approval, and discards one that has not been acted on. Only the latest answer counts. */
	cancelApproval(): void {
		this.#approvalController?.abort();
		this.freshSessionRequest = undefined;
	}

	/** Runs `ask` with a signal that aborts when a later approval begins. */
	async runApproval<T>(ask: (signal: AbortSignal) => Promise<T>): Promise<T> {
		this.cancelApproval();
		const controller = new AbortController();
		this.#approvalController = controller;
		return ask(controller.signal).finally(() => controller.abort());
	}
}
