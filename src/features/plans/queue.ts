import type { InputEvent } from "@earendil-works/pi-coding-agent";
import type { SessionContext } from "../../pi/session/context.ts";

export type QueuedMessage = Pick<InputEvent, "text" | "images" | "streamingBehavior">;

/** Returns a function that returns the queued messages. Pi itself reports only whether there are any. */
export function watchQueue(session: SessionContext): () => QueuedMessage[] {
	let queue: QueuedMessage[] = [];
	// The user can dequeue them all, for which there is no event.
	const getQueuedMessages = (): QueuedMessage[] => (session.ctx.hasPendingMessages() ? queue : []);
	session.on("input", (input) => {
		queue = input.streamingBehavior ? [...getQueuedMessages(), input] : [];
	});
	let isFirstOfRun = false;
	session.on("before_agent_start", (event) => {
		isFirstOfRun = "prompt" in event;
	});
	session.on("message_start", ({ message }) => {
		if (message.role !== "user") return;
		// Pi delivers steering messages first.
		const deliveredMessage = queue.find(({ streamingBehavior }) => streamingBehavior === "steer") ?? queue[0];
		if (!isFirstOfRun) queue = queue.filter((queuedMessage) => queuedMessage !== deliveredMessage);
		isFirstOfRun = false;
	});
	return getQueuedMessages;
}
