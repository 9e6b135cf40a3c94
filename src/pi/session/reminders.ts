import type { SessionEntry } from "@earendil-works/pi-coding-agent";
import { isObject } from "../../engine/types.ts";
import type { SessionContext } from "./context.ts";

export type Message = { customType: string; content: string; display: false };

/** For each session, the functions that return the reminders that a compaction has removed. */
const reminderSources = new WeakMap<SessionContext, (() => Message | undefined)[]>();

/** Returns the newest result of `extractText` in the model's context, unless an extension has edited that entry. */
export function findLatestInContext(
	{ ctx }: SessionContext,
	extractText: (entry: SessionEntry) => string | undefined,
): string | undefined {
	const entries = ctx.sessionManager.buildContextEntries();
	const entry = entries.findLast((candidate) => extractText(candidate) !== undefined);
	const isEdited = entries.some((candidate) => candidate.type === "context_edit" && candidate.targetId === entry?.id);
	return entry && !isEdited ? extractText(entry) : undefined;
}

/** Returns the reminder of `customType` in `entry`, which may hold several. */
export function getReminderText(entry: SessionEntry, customType: string): string | undefined {
	if (entry.type !== "custom_message") return undefined;
	const joinedText = isObject(entry.details) ? entry.details[customType] : undefined;
	if (typeof joinedText === "string") return joinedText;
	return entry.customType === customType ? String(entry.content) : undefined;
}

/** Returns `messages` as one message, in whose `details` `getReminderText` finds each. Returns `undefined` for none. */
export function joinReminders(messages: readonly (Message | undefined)[]): (Message & { details: object }) | undefined {
	const sorted = messages
		.filter((message) => message !== undefined)
		.sort((a, b) => (a.customType < b.customType ? -1 : 1));
	const content = sorted.map((message) => message.content).join("\n\n");
	const details = Object.fromEntries(sorted.map((message) => [message.customType, message.content]));
	return sorted[0] && { ...sorted[0], content, details };
}

/**
 * A compaction can remove the reminders just before a request. Only a steering message precedes that request, and Pi
 * delivers one at a time, so the reminders are joined. Returns the list to which each adds its source.
 */
function restoreAfterCompaction(session: SessionContext): (() => Message | undefined)[] {
	const reminders: (() => Message | undefined)[] = [];
	let isInLoop = false;
	reminderSources.set(session, reminders);
	session.on("agent_start", () => {
		isInLoop = true;
	});
	session.on("agent_end", () => {
		isInLoop = false;
	});
	session.on("session_compact", ({ willRetry }, ctx) => {
		if (ctx.isIdle() || !(isInLoop || willRetry || ctx.hasPendingMessages())) return;
		const message = joinReminders(reminders.map((reminder) => reminder()));
		if (message) session.pi.sendMessage(message, { deliverAs: "steer" });
	});
	return reminders;
}

/**
 * Keeps a text in the model's context as a hidden message of `customType`, through compactions too. `getText` receives
 * the last text sent, and returns the current one, or `undefined` to send nothing. A caller that tracks this itself
 * passes `rescanContext`, which is called when the context must be read again, with any prompt about to join it.
 *
 * Messages are only appended, so the provider's cache stays valid. There is no listener for `context` or `turn_end`,
 * for which Pi would copy the whole session on every turn.
 */
export function addReminder(
	session: SessionContext,
	customType: string,
	getText: (lastText?: string) => string | undefined,
	rescanContext?: (prompt?: string) => void,
): void {
	/** During a run: the reminder that the next request will carry, which may still be queued. */
	let lastText: string | undefined;
	let isInRun = false;

	const getDueMessage = (): Message | undefined => {
		const content = getText(lastText);
		if (content === undefined || content === lastText) return undefined;
		lastText = content;
		return { customType, content, display: false };
	};
	const rescanAndGetDueMessage = (prompt?: string): Message | undefined => {
		lastText = rescanContext ? undefined : findLatestInContext(session, (entry) => getReminderText(entry, customType));
		rescanContext?.(prompt);
		return getDueMessage();
	};

	session.on("before_agent_start", (event) => {
		isInRun = true;
		return { message: rescanAndGetDueMessage("prompt" in event ? event.prompt : undefined) };
	});
	session.on("agent_settled", () => {
		isInRun = false;
	});
	session.onChange(() => {
		const message = isInRun && getDueMessage();
		// Without `triggerTurn: false`, the message would cost a request of its own.
		if (message) session.pi.sendMessage(message, { triggerTurn: false });
	});
	(reminderSources.get(session) ?? restoreAfterCompaction(session)).push(rescanAndGetDueMessage);
}
