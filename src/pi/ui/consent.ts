import { escapeControlCharacters } from "../../engine/format.ts";
import type { SessionContext } from "../session/context.ts";
import { askInTerminal } from "./consent-screen.ts";
import { awaitDialog, getDialogSignal } from "./dialogs.ts";
import type { Question, Reply } from "./question.ts";

async function askOverRpc<T>(session: SessionContext, question: Question<T>, signal: AbortSignal): Promise<Reply<T>> {
	const { title, body = [], warning, answers, takesText, timeout, isPermission } = question;
	const labels = answers.map(({ label }) => escapeControlCharacters(label));
	const lines = [...body, ...(warning ? [warning] : [])].map((line) => escapeControlCharacters(line, "\n\t"));
	const response: unknown = await session.ctx.ui.select([escapeControlCharacters(title), ...lines].join("\n"), labels, {
		signal,
		timeout,
		blockedKind: isPermission ? "permission" : "question",
	});
	if (typeof response !== "string") return {};
	if (labels.includes(response)) return { answer: answers[labels.indexOf(response)]?.value };
	// A client can send back any text in place of an option.
	return takesText && response.trim() ? { text: response.trim() } : {};
}

/** Asks `question`, and returns the reply, which is empty without a UI. Every request for consent uses this. */
export async function askConsent<T>(session: SessionContext, question: Question<T>): Promise<Reply<T>> {
	const signal = getDialogSignal(session, question.signal);
	if (!session.ctx.hasUI || signal.aborted) return {};
	const ask = session.ctx.mode === "tui" ? askInTerminal : askOverRpc;
	return awaitDialog(session, ask(session, question, signal));
}

/** Returns true if the user confirms a destructive action. No is preselected. */
export async function askConfirmation(
	session: SessionContext,
	title: string,
	body: readonly string[],
): Promise<boolean> {
	const { ctx, signal } = session;
	if (ctx.mode !== "tui") {
		return awaitDialog(
			session,
			ctx.ui.confirm(escapeControlCharacters(title), escapeControlCharacters(body.join("\n"), "\n"), {
				signal,
			}),
		);
	}
	const answers = [
		{ label: "No", value: false },
		{ label: "Yes", value: true },
	];
	return (await askConsent(session, { title, body, answers, preselected: false })).answer === true;
}
