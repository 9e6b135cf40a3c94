import type { SessionContext } from "../../pi/session/context.ts";
import { MODES } from "../../settings/schema/selection.ts";

/** Sends the prompt in `--plan "fix the bug"`, which Pi parses as the value of the flag and does not send. */
export function recoverFlagPrompt(session: SessionContext): void {
	const { args } = session;
	const flagValues = MODES.map((mode) => process.argv.includes(`--${mode}`) && args.unknownFlags.get(mode));
	let prompt = flagValues.filter((value) => typeof value === "string").join("\n");
	if (!prompt) return;
	let isFirstStart = false;
	let joinsInput = false;

	session.on("session_start", ({ reason }, ctx) => {
		isFirstStart = reason === "startup" && ctx.mode !== "rpc";
	});

	// Where piped text, `@file` or another argument makes a first message, the prompt becomes a part of it.
	session.on("input", ({ text }) => {
		if (!joinsInput || !prompt) return undefined;
		const isPromptFirst = text === args.messages[0] && process.argv.indexOf(prompt) < process.argv.indexOf(text);
		const joinedText = isPromptFirst ? `${prompt} ${text}` : `${text.trimEnd()}\n${prompt}`;
		prompt = "";
		return { action: "transform", text: joinedText };
	});

	// This event comes when every extension has finished starting.
	session.on("resources_discover", async (_, ctx) => {
		if (!isFirstStart) return;
		const hasPipedInput = ctx.mode !== "tui" && process.stdin.readableDidRead;
		joinsInput = hasPipedInput || args.fileArgs.length > 0 || args.messages.length > 0;
		if (joinsInput) return;
		const { sendPrompt } = await import("../../pi/session/send-prompt.ts");
		// The terminal UI has not yet subscribed to the agent's events.
		if (ctx.mode === "tui") setTimeout(() => session.run(() => sendPrompt(session, prompt)));
		else await sendPrompt(session, prompt);
	});
}
