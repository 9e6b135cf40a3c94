import { formatCount } from "../../engine/format.ts";
import { findSwitchRefusal, switchModeNow } from "../../pi/session/mode-switch.ts";
import { askConsent } from "../../pi/ui/consent.ts";
import { editText, returnToComposer } from "../../pi/ui/dialogs.ts";
import type { Reply } from "../../pi/ui/question.ts";
import { chooseBuildModel, describeBuildModel, runWithBuildModel } from "./build-model.ts";
import type { CurrentPlan, OpenPlan } from "./current.ts";
import { formatBody, type PlanDisplay } from "./render.ts";
import { PlanFileError } from "./store.ts";
import type { PlanWorkflow } from "./workflow.ts";

const [BUILD_HERE, BUILD_FRESH] = ["Build here", "Build in a fresh session"];
const [EDIT, KEEP_PLANNING, CHANGE_MODEL] = ["Edit the plan", "Keep planning", "Change the Build model or level"];
/** The approximate height of the question, Pi's footer and the frame around the plan. */
const CHROME_ROW_COUNT = 22;

export type Approval =
	/** `plan` is what the file held at the answer. */
	| { kind: "here" | "fresh"; plan: OpenPlan; note?: string }
	| { kind: "feedback"; text: string }
	| { kind: "dismissed" }
	/** The user approved, but nothing can be built. `reason` has been reported. */
	| { kind: "stopped"; reason: string };

/** Returns the text of `display` if the terminal would show only its end above the question. */
function getOverflowingText(display: PlanDisplay): string | undefined {
	const { rows = 0, columns = 80 } = process.stdout;
	const text = display.changes ? display.changes.join("\n") : formatBody(display);
	const rowCount = text.split("\n").reduce((sum, { length }) => sum + Math.ceil((length + 1) / columns), 0);
	if (rowCount <= rows - CHROME_ROW_COUNT) return undefined;
	return display.changes ? `What changed:\n${text}` : text;
}

function askQuestion(current: CurrentPlan, display: PlanDisplay, signal: AbortSignal): Promise<Reply<string>> {
	const { session, store } = current;
	const { title, text } = current.read();
	const { summary, warning, isContextTooSmall } = describeBuildModel(current);
	const { doneCount, stepCount } = store.format.getProgress(store.getSteps(text));
	const labels = [BUILD_HERE, BUILD_FRESH, EDIT, KEEP_PLANNING, ...(session.ctx.mode === "tui" ? [CHANGE_MODEL] : [])];
	const progress = stepCount > 0 && `${formatCount(stepCount, "step")}${doneCount > 0 ? `, ${doneCount} done` : ""}.`;
	const line = [progress, summary].filter(Boolean).join(" ");
	return askConsent(session, {
		title: `Build this plan? ${title}`,
		preview: getOverflowingText(display),
		body: line ? [line] : [],
		warning,
		answers: labels.map((label) => ({ label, value: label })),
		preselected: isContextTooSmall ? BUILD_FRESH : BUILD_HERE,
		takesText: { invitation: "Type feedback or a note", label: "Send this as feedback" },
		signal,
	});
}

/** Opens the plan in Pi's editor, and returns true if it changed. An edit that cannot be saved goes to the composer. */
async function editPlan(current: CurrentPlan, signal: AbortSignal): Promise<boolean> {
	const { session, store } = current;
	const plan = current.read();
	const editedText = store.format.normalizeText(
		(await editText(session, `Edit the plan: ${plan.title}`, plan.text, signal)) ?? "",
	);
	if (!editedText || editedText === plan.text) return false;
	const editBody = (body: string): string => store.format.replaceText(body, editedText);
	try {
		if (await current.updateFile(plan, ({ text }) => (text === plan.text ? { editBody } : undefined))) return true;
		throw new PlanFileError(`${store.formatPath(plan.file)} changed while the editor was open.`);
	} catch (error) {
		if (!(error instanceof PlanFileError)) throw error;
		session.notices.warn(`Your edit was not saved, and is kept as typed text. ${error.message}`, "error");
		returnToComposer(session, editedText);
		return false;
	}
}

async function acceptPlan(current: CurrentPlan, kind: "here" | "fresh", note?: string): Promise<Approval> {
	const { session } = current;
	const refusal = current.record?.build ? undefined : findSwitchRefusal(session, "build");
	if (refusal) return { kind: "stopped", reason: refusal };
	const plan = await current.approve();
	const reason = kind === "here" && (await runWithBuildModel(current, () => switchModeNow(session, "build")));
	return reason ? { kind: "stopped", reason } : { kind, plan, note };
}

async function applyReply(workflow: PlanWorkflow, { answer, text }: Reply<string>): Promise<Approval> {
	const { session, current } = workflow;
	if (answer === BUILD_HERE || answer === BUILD_FRESH)
		return acceptPlan(current, answer === BUILD_HERE ? "here" : "fresh", text);
	if ((text || answer) && session.mode !== "plan") await switchModeNow(session, "plan");
	if (!text) return { kind: "dismissed" };
	workflow.feedbackPlanId = current.tryRead()?.id;
	return { kind: "feedback", text };
}

/** Asks what to do with the session's plan. `showPlan` displays it, at first and after each edit. */
export function askApproval(workflow: PlanWorkflow, showPlan: (plan: OpenPlan) => PlanDisplay): Promise<Approval> {
	const { session, current } = workflow;
	return workflow.runApproval(async (cancelSignal): Promise<Approval> => {
		const signal = AbortSignal.any([cancelSignal, session.ctx.signal ?? cancelSignal]);
		let reply: Reply<string> = {};
		const restoreTypedText = (): void => void (reply.text && returnToComposer(session, reply.text));
		try {
			let display = showPlan(current.read());
			for (;;) {
				reply = await askQuestion(current, display, signal);
				if (reply.answer !== EDIT && reply.answer !== CHANGE_MODEL) break;
				if (reply.answer === CHANGE_MODEL) await chooseBuildModel(current);
				else if (await editPlan(current, signal)) display = showPlan(current.read());
				restoreTypedText();
				reply = {};
			}
			const approval = await applyReply(workflow, reply);
			if (approval.kind === "stopped") restoreTypedText();
			return approval;
		} catch (error) {
			if (!(error instanceof PlanFileError)) throw error;
			restoreTypedText();
			session.notices.warn(`Nothing is built. ${error.message}`, "error");
			return { kind: "stopped", reason: error.message };
		}
	});
}
