import { escapeControlCharacters, truncateText } from "../../engine/format.ts";
import type { SessionContext } from "../../pi/session/context.ts";
import { askConsent } from "../../pi/ui/consent.ts";
import { getDialogSignal, returnToComposer } from "../../pi/ui/dialogs.ts";

const MAX_OPTION_COUNT = 8;
const MAX_OPTION_LENGTH = 200;
/** A longer question goes under the title, where it can scroll. */
const MAX_TITLE_LENGTH = 200;

const FREE_TEXT = Symbol("type");
const BACK = Symbol("back");

type Answer = string | typeof FREE_TEXT | typeof BACK;

export interface AgentQuestion {
	question: string;
	options?: readonly string[];
}

const normalizeOptions = ({ options = [] }: AgentQuestion): string[] => [
	...new Set(options.map((option) => option.replace(/\s+/g, " ").trim()).filter(Boolean)),
];

function validateQuestion(agentQuestion: AgentQuestion): void {
	const options = normalizeOptions(agentQuestion);
	if (!agentQuestion.question.trim()) throw new Error("A question is empty.");
	if (options.length > MAX_OPTION_COUNT) throw new Error(`Give at most ${MAX_OPTION_COUNT} options for a question.`);
	if (options.some(({ length }) => length > MAX_OPTION_LENGTH)) {
		throw new Error(`Keep each option within ${MAX_OPTION_LENGTH} characters.`);
	}
}

/** Returns the answer to question `index` of `count`, or `undefined` if the user dismisses it. */
async function askQuestion(
	session: SessionContext,
	agentQuestion: AgentQuestion,
	[index, count]: [number, number],
	signal?: AbortSignal,
): Promise<string | typeof BACK | undefined> {
	const { ctx } = session;
	const question = agentQuestion.question.trim();
	const positionPrefix = count > 1 ? `(${index + 1}/${count}) ` : "";
	const isShort = question.length <= MAX_TITLE_LENGTH && !question.includes("\n");
	const options = normalizeOptions(agentQuestion);
	const answers: { label: string; value: Answer }[] = options.map((label) => ({
		label,
		value: label,
	}));
	const readInputOverRpc = async (): Promise<string | undefined> => {
		const input = await ctx.ui.input(escapeControlCharacters(positionPrefix + question, "\n"), "", {
			signal: getDialogSignal(session, signal),
		});
		return input?.trim() || undefined;
	};
	if (ctx.mode !== "tui" && options.length === 0) return readInputOverRpc();
	if (ctx.mode !== "tui") answers.push({ label: "Type an answer", value: FREE_TEXT });
	else if (index > 0 && options.length > 0) answers.push({ label: "‹ Back to the question before", value: BACK });

	const { answer, text } = await askConsent<Answer>(session, {
		title: positionPrefix + (isShort ? question : truncateText(question.split("\n")[0] ?? "", 60)),
		body: isShort ? [] : [question],
		answers,
		preselected: options[0] ?? FREE_TEXT,
		takesText: { invitation: "Type your own answer", label: "Answer in your own words" },
		signal,
	});
	if (answer === FREE_TEXT) return readInputOverRpc();
	if (answer !== BACK) return answer && text ? `${answer}, with a note: ${text}` : (answer ?? text);
	if (text) returnToComposer(session, text);
	return BACK;
}

/** Asks `questions` in order, until one is dismissed. Returns the tool result. There are no default answers. */
export async function askQuestions(
	session: SessionContext,
	questions: readonly AgentQuestion[],
	signal?: AbortSignal,
): Promise<{ message: string; isDismissed: boolean }> {
	questions.forEach(validateQuestion);
	const answers: string[] = [];
	for (let agentQuestion = questions[0]; agentQuestion; agentQuestion = questions[answers.length]) {
		const answer = await askQuestion(session, agentQuestion, [answers.length, questions.length], signal);
		if (answer === undefined) break;
		if (answer === BACK) answers.pop();
		else answers.push(answer);
	}
	const lines = questions.map(
		({ question }, index) => `${question.trim()}\n  ${answers[index] ?? "(The user did not answer.)"}`,
	);
	const isDismissed = answers.length < questions.length;
	// An RPC host may show no dialog, and nothing but this result.
	if (isDismissed && session.ctx.mode === "rpc") lines.push("The user can type the answers as their next message.");
	return { message: lines.join("\n"), isDismissed };
}
