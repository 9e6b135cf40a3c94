import type { ActiveSession } from "../../pi/session/active-session.ts";
import { createRunTerminator, createTextResult, getResultText, offerTool } from "../../pi/session/tools.ts";

const TOOL_NAME = "ask_question";

const QUESTION_SCHEMA = {
	type: "object",
	properties: { question: { type: "string" }, options: { type: "array", items: { type: "string" } } },
	required: ["question"],
} as const;

/** Offers the `ask_question` tool in `session`. */
export function attachQuestions(session: ActiveSession): void {
	const { pi, host } = session;
	const endRun = createRunTerminator(session);
	// Once every extension has started, it is known whether another has a tool of this name.
	const isEnabled = (): boolean => {
		const { modes, questionTool } = session.view.settings;
		return modes && questionTool && session.ctx.hasUI && session.models.isSettled;
	};
	offerTool(session, TOOL_NAME, isEnabled, () =>
		pi.registerTool({
			name: TOOL_NAME,
			label: "Question",
			exposure: "model-only",
			executionMode: "sequential",
			description: "Ask the user what only they can decide. Give short options, the best first. They can also type.",
			parameters: {
				type: "object",
				properties: { questions: { type: "array", minItems: 1, maxItems: 4, items: QUESTION_SCHEMA } },
				required: ["questions"],
			} as const,
			async execute(_id, { questions }, signal) {
				const { askQuestions } = await import("./ask.ts");
				const { message, isDismissed } = await askQuestions(session, questions, signal);
				endRun(isDismissed);
				return createTextResult(message, undefined, isDismissed);
			},
			renderCall: (_, theme) => new host.tui.Text(theme.fg("toolTitle", theme.bold("Question")), 0, 0),
			renderResult: (result, _, theme, { isError }) =>
				new host.tui.Text(theme.fg(isError ? "error" : "toolOutput", getResultText(result)), 0, 0),
		}),
	);
}
