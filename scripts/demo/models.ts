import { setTimeout } from "node:timers/promises";
import { createToolCall } from "../../test/support/model-server.ts";

export const TASK = "retry failed uploads";
export const FEEDBACK = "log each failure";

/** The delay before each step completes, so that the progress is visible. */
const STEP_DELAY_MS = 500;

interface Request {
	model: string;
	level: string;
	mode?: string;
	texts: string[];
}

function createPlan(attemptCount: number, feedback?: string): string {
	const steps = [
		`In \`src/upload.js\`, try \`send\` up to ${attemptCount} times.`,
		"Throw the last error when every try fails.",
		...(feedback ? [`${feedback.charAt(0).toUpperCase()}${feedback.slice(1).replace(/\.?$/, ".")}`] : []),
		"Check it with a `send` that fails once and then succeeds.",
	];
	return `Uploads fail on the first network error.\n\n${steps.map((step, index) => `${index + 1}. ${step}`).join("\n")}`;
}

const createCode = (attemptCount: number): string => `export async function upload(send, file) {
	for (let tries = 1; ; tries++) {
		try {
			return await send(file);
		} catch (error) {
			console.warn(error);
			if (tries === ${attemptCount}) throw error;
		}
	}
}
`;

/** Returns the scripted reply to a request: a step of `TASK`, or else the name of the model. */
export async function createReply({ model, level, mode, texts }: Request): Promise<unknown> {
	const lastText = texts.findLast((text) => !text.startsWith("<mode")) ?? "";
	const attemptCount = texts.some((text) => /\n {2}Five|up to 5 times/.test(text)) ? 5 : 3;
	if (mode === "plan" && lastText.includes(TASK)) {
		const question = { question: "How often should an upload be tried?", options: ["Three times", "Five times"] };
		return createToolCall("ask_question", { questions: [question] });
	}
	if (mode === "plan") {
		const feedback = /(?:Their feedback|Revise the plan): (.*)/.exec(lastText)?.[1];
		return createToolCall("submit_plan", {
			title: "Add retries to the uploader",
			plan: createPlan(attemptCount, feedback),
		});
	}
	if (/approved (the )?plan/.test(lastText))
		return createToolCall("write", { path: "src/upload.js", content: createCode(attemptCount) });
	const nextStep = lastText.startsWith("Successfully wrote") ? "1" : /Next: (\d+)/.exec(lastText)?.[1];
	if (nextStep) return setTimeout(STEP_DELAY_MS, createToolCall("complete_step", { step: Number(nextStep) }));
	return `This answer comes from demo/${model}, thinking ${level}.`;
}
