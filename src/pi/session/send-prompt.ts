import type { SessionContext } from "./context.ts";
import { isCliSession } from "./parent.ts";

/** Pi does not report a prompt that it refuses, or that is a command. One that starts a run does so well within this. */
const START_TIMEOUT_MS = 10_000;

/** Sends `prompt` as a user message, after any current run. With no UI, waits until its run ends, or Pi would exit. */
export async function sendPrompt(session: SessionContext, prompt: string): Promise<void> {
	const sendMessage = (): void =>
		session.pi.sendUserMessage(prompt, { deliverAs: "followUp", expandPromptTemplates: true });
	if (session.ctx.hasUI) return sendMessage();
	const run = { started: Promise.withResolvers<boolean>(), settled: Promise.withResolvers<void>() };
	session.on("agent_start", () => run.started.resolve(true));
	session.on("agent_settled", () => run.settled.resolve());
	sendMessage();
	const cancelWait = (): void => run.started.resolve(false);
	setTimeout(cancelWait, START_TIMEOUT_MS).unref();
	process.once("beforeExit", cancelWait);
	if (await run.started.promise) await run.settled.promise;
	else if (isCliSession(session.ctx) && !prompt.startsWith("/")) process.exitCode = 1;
}
