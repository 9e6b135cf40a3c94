import { readdirSync } from "node:fs";
import { createToolCall } from "./model-server.ts";
import { WORK } from "./temp-home.ts";

export const TEXT = "Uploads fail.\n\n1. Retry.\n2. Log it.\n3. Test.";
export const FILE = "agent/plans/add-retries.md";

export const createSubmitCall = (plan = TEXT, title = "Add retries") => createToolCall("submit_plan", { title, plan });
export const createStepCall = (number) => createToolCall("complete_step", { step: number });

/** Returns `content` without its front matter. */
export const getPlanBody = (content) => content.replace(/^---\n[\s\S]*?\n---\n\n/, "");
export const getPlanStatus = (content) => /^status: (\w+)/m.exec(content)?.[1];
export const listPlanFiles = (testEnv, directory = "agent/plans") => readdirSync(testEnv.resolvePath(directory)).sort();

/** Returns the number of occurrences of `text` in a request, including the arguments of tool calls. */
export const countOccurrences = ({ body }, text) => JSON.stringify(body.messages).split(text).length - 1;

/** Returns the line that an RPC client shows above its composer. */
export const getWidgetText = (pi) =>
	pi.events.findLast(({ method }) => method === "setWidget")?.widgetLines?.join("\n");

/** Plan runs a:high, and Build b:low. */
export function writePreset(testEnv, work = WORK) {
	testEnv.writeFile("agent/plan-build-mode.json", { active: "work", presets: { work } });
}

/** Starts Pi over RPC, has the model send `replies` or one plan, and gives `answers` to the dialogs. */
export async function startWithPlan(testEnv, answers = [], ...replies) {
	const pi = await testEnv.startRpc();
	pi.answers.push(...answers);
	await pi.sendPrompt("plan it", ...(replies.length > 0 ? replies : [createSubmitCall()]));
	return pi;
}

/** Returns an RPC answer that sends `text` in place of an option. */
export const createTypedAnswer = (text) => (dialog) => {
	dialog.options.push(text);
	return text;
};

export const editPlanFile = (testEnv, from, to) => testEnv.writeFile(FILE, testEnv.readFile(FILE).replace(from, to));
