import { createToolCall } from "../support/test.ts";

export const createBashCall = (command, options = {}) => createToolCall("bash", { command, ...options });

/** Returns the result text of `toolCall`. `answers` are the replies to the dialogs that it opens. */
export async function getToolResult(pi, toolCall, ...answers) {
	pi.answers.push(...answers);
	return (await pi.sendPrompt("go", toolCall)).texts.at(-1);
}

export const getReminder = ({ texts }) => texts.findLast((text) => text.startsWith("<mode"));

/** Returns the scratch directory that the reminder names. */
export async function getScratchDirectory(pi) {
	return /\S+pi-plan-\w+/.exec(getReminder(await pi.sendPrompt()))[0];
}
