import type { Host, Model } from "../host.ts";
import type { SessionContext } from "../session/context.ts";
import { walkBranch } from "../session/state.ts";

type Message = Parameters<Host["agent"]["estimateTokens"]>[0];

function containsImage(message: object): boolean {
	return "content" in message && Array.isArray(message.content) && message.content.some(({ type }) => type === "image");
}

/** The size and the images of the request that the session sends next. Nothing is computed until it is asked for. */
export class NextRequest {
	readonly #session: SessionContext;
	/** The user's message, from its submission until Pi has appended it to the session. */
	#prompt?: Message;
	/** The messages of a request that does not send the conversation, such as a summary's. */
	#standaloneMessages?: readonly Message[];

	/** Must be called before the request check is registered, which resolves the model in the same events. */
	constructor(session: SessionContext) {
		this.#session = session;
		session.on("input", ({ text, images = [], streamingBehavior }) => {
			if (!streamingBehavior)
				this.#prompt = { role: "user", content: [{ type: "text", text }, ...images], timestamp: 0 };
		});
		session.on("message_start", ({ message }) => {
			if (message.role === "user") this.#prompt = message;
		});
		session.on("message_end", ({ message }) => {
			if (message.role === "user") this.#prompt = undefined;
		});
	}

	/** Runs `work` with `messages` as the whole next request, and returns its result. */
	async runWithMessages<T>(messages: readonly Message[], work: () => Promise<T>): Promise<T> {
		this.#standaloneMessages = messages;
		try {
			return await work();
		} finally {
			this.#standaloneMessages = undefined;
		}
	}

	countTokens(): number {
		if (this.#standaloneMessages) return this.#estimateTokens(this.#standaloneMessages);
		// Pi has no count between a compaction and the next answer.
		const conversationTokens =
			this.#session.ctx.getContextUsage()?.tokens ?? this.#estimateTokens(this.#listMessages());
		return conversationTokens + this.#estimateTokens(this.#prompt ? [this.#prompt] : []);
	}

	/** Returns true if the request has an image. With `recipient`, those that it has already been sent do not count. */
	hasImages(recipient?: Model): boolean {
		const { ctx, pi } = this.#session;
		if (pi.getSettings().images?.blockImages) return false;
		if (this.#standaloneMessages) return this.#standaloneMessages.some(containsImage);
		if (this.#prompt && containsImage(this.#prompt)) return true;
		if (!this.#listMessages().some(containsImage)) return false;
		if (!recipient) return true;
		// The branch also holds the failed answers, which the context omits.
		for (const entry of walkBranch(ctx)) {
			if (containsImage(entry.type === "message" ? entry.message : entry)) return true;
			if (entry.type !== "message" || entry.message.role !== "assistant") continue;
			if (entry.message.provider === recipient.provider && entry.message.model === recipient.id) return false;
		}
		return false;
	}

	/** Returns the conversation as Pi would send it, without the system prompt. */
	#listMessages(): Message[] {
		const { messages } = this.#session.ctx.sessionManager.buildSessionProjection();
		return messages.filter(({ role }) => role !== "system");
	}

	#estimateTokens(messages: readonly Message[]): number {
		return messages.reduce((total, message) => total + this.#session.host.agent.estimateTokens(message), 0);
	}
}
