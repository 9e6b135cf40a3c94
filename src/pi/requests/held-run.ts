import type { SessionContext } from "../session/context.ts";

const HELD_MESSAGE = {
	customType: "pi-layers-held",
	content: "(A prompt was held here. Ignore this note.)",
	display: false,
};

/**
 * Ends a held prompt as an RPC host expects every prompt to end: with an assistant message and `agent_settled`. The run
 * starts from a note of ours, so the prompt itself stays out of the conversation, and is aborted before its request.
 */
export class HeldRun {
	readonly #session: SessionContext;
	#isRunning = false;

	constructor(session: SessionContext) {
		this.#session = session;
	}

	/** While this is true, the request hooks abort the turn and cancel a compaction without a question. */
	get isRunning(): boolean {
		return this.#isRunning;
	}

	/** Resolves when the run has settled. Its assistant message has `reason` as its error. */
	async run(reason: string | undefined): Promise<void> {
		const session = this.#session;
		const settled = Promise.withResolvers<void>();
		const subscriptions = [
			session.on("message_end", ({ message }) =>
				message.role === "assistant" ? { message: { ...message, errorMessage: reason } } : undefined,
			),
			session.on("agent_settled", () => {
				this.#isRunning = false;
				settled.resolve();
			}),
		];
		const stopWaiting = (): void => settled.resolve();
		session.signal.addEventListener("abort", stopWaiting);
		this.#isRunning = true;
		session.pi.sendMessage(HELD_MESSAGE, { triggerTurn: true });
		await settled.promise;
		session.signal.removeEventListener("abort", stopWaiting);
		for (const unsubscribe of subscriptions) unsubscribe();
	}
}
