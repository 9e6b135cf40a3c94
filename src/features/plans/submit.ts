import { writeSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import type { SessionContext } from "../../pi/session/context.ts";
import { switchModeNow } from "../../pi/session/mode-switch.ts";
import { failRun } from "../../pi/session/ownership.ts";
import { type Approval, askApproval } from "./approval.ts";
import type { CurrentPlan, OpenPlan } from "./current.ts";
import { requestFreshSession } from "./fresh-session.ts";
import { formatPlan, type PlanDisplay } from "./render.ts";
import { type Draft, findRevisedPlan, type SaveResult, saveDraft } from "./revision.ts";
import { normalizeTitle, PlanFileError } from "./store.ts";
import type { PlanWorkflow } from "./workflow.ts";

/** A larger plan would not fit a model's context beside the work. */
const MAX_PLAN_LENGTH = 1_000_000;
const WRITE_RETRY_MS = 10;
/** An RPC host may show nothing but this result, and may hang on a command that starts no run. */
const RPC_ADVICE =
	'Nothing was built. The user can type "/build carry out the plan" to build it, or say what to change.';

export interface SubmissionResult {
	/** For the model. */
	message: string;
	/** Without it, the user sees the first line of `message`. */
	display?: PlanDisplay;
	endsRun: boolean;
}

/** Returns what the user sees under the plan, and what the model is told. */
function describeApproval(approval: Approval, isRpc: boolean): [footnote: string, message: string] {
	switch (approval.kind) {
		case "here":
			return [
				approval.note ? `Approved, with a note: ${approval.note}\n` : "Approved.",
				`The user approved the plan. You are in Build mode: carry it out now.${approval.note ? ` The user adds: ${approval.note}` : ""}`,
			];
		case "fresh":
			return [
				"Approved for a fresh session.",
				"The user approved the plan, and a fresh session will carry it out. Stop here.",
			];
		case "feedback":
			return [
				`Feedback: ${approval.text}\n`,
				`The user has not approved the plan. You stay in Plan mode. Revise it, and submit it again. Their feedback: ${approval.text}`,
			];
		case "dismissed":
			return [
				"Not approved: say what to change, or use /plan approve.",
				`The user has not approved the plan. ${isRpc ? RPC_ADVICE : "Wait for their feedback."}`,
			];
		case "stopped":
			return ["Build could not start.", `Build mode could not start. ${approval.reason}`];
	}
}

/**
 * In print mode, writes `draft` to standard output. Pi prints only the model's last message, and redirects
 * `process.stdout` to standard error. A pipe is non-blocking, so a write can be partial or fail with `EAGAIN`.
 */
async function printPlan({ ctx }: SessionContext, { title, text }: Draft): Promise<void> {
	if (ctx.mode !== "print") return;
	for (let bytes = Buffer.from(`${formatPlan({ title, text })}\n`); bytes.length > 0;) {
		try {
			bytes = bytes.subarray(writeSync(1, bytes));
		} catch (error) {
			if ((error as NodeJS.ErrnoException).code !== "EAGAIN") return failRun(ctx);
			await setTimeout(WRITE_RETRY_MS);
		}
	}
}

async function reportUnsavedPlan(session: SessionContext, draft: Draft, reason: string): Promise<SubmissionResult> {
	const { ctx, notices } = session;
	await printPlan(session, draft);
	if (ctx.mode === "rpc") notices.showStyled(formatPlan(draft));
	failRun(ctx);
	notices.warn(`The plan was not saved. ${reason}`, "error");
	const message = `The plan was shown to the user, but it was not saved, so it is not approved. ${reason}`;
	return { message, display: { ...draft, footnote: "Not saved." }, endsRun: true };
}

function reportConflict({ context }: PlanWorkflow, plan: OpenPlan): SubmissionResult {
	context.markSent(plan);
	const advice = "Revise their version, below. If they asked you to drop these edits, submit yours again.";
	return {
		message: `The user edited the plan, and this revision conflicts with that.\n${advice}\n\n${plan.text}\n\n${context.formatTrailer(plan)}`,
		endsRun: false,
	};
}

/** Shows the saved plan, as its changes from `previousPlan` if those are shorter, and asks for approval. */
async function presentPlan(
	workflow: PlanWorkflow,
	draft: Draft,
	previousPlan: OpenPlan | undefined,
	onUpdate: (display: PlanDisplay) => void,
): Promise<SubmissionResult> {
	const { session, current, context } = workflow;
	const { ctx, notices } = session;
	const { format } = current.store;
	let plan = current.read();
	const location = `Saved in ${current.store.formatPath(plan.file)}.`;
	const createDisplay = (outcome?: string): PlanDisplay => {
		const changes = previousPlan && format.listChanges(previousPlan.text, plan.text);
		const isShorter = changes && changes.length <= plan.text.split("\n").length + 1;
		const footnote = outcome ? `${outcome} ${location}`.replace("\n ", "\n") : location;
		return { title: plan.title, text: plan.text, changes: isShorter ? changes : undefined, footnote };
	};
	const createResult = (outcome: string, message: string, endsRun: boolean): SubmissionResult => {
		context.markSent(plan);
		const isEdited = format.stripCheckboxes(plan.text) !== format.stripCheckboxes(draft.text);
		const lead = isEdited ? "The user edited the plan." : "Steps marked [x] are done.";
		const savedVersion = plan.text !== draft.text && `${lead} This version replaces yours:\n\n${plan.text}`;
		const parts = [message, savedVersion, context.formatTrailer(plan)];
		return { message: parts.filter(Boolean).join("\n\n"), display: createDisplay(outcome), endsRun };
	};

	if (!ctx.hasUI) {
		await printPlan(session, plan);
		notices.info(location);
		return createResult("", "No user is there to approve it, so you stay in Plan mode.", true);
	}
	const approval = await askApproval(workflow, (latestPlan) => {
		plan = latestPlan;
		const display = createDisplay();
		onUpdate(display);
		if (ctx.mode !== "tui") notices.showStyled(formatPlan(display));
		return display;
	});
	plan = "plan" in approval ? approval.plan : (current.tryRead() ?? plan);
	if (approval.kind === "fresh") requestFreshSession(workflow, approval);
	const endsRun = approval.kind !== "here" && approval.kind !== "feedback";
	return createResult(...describeApproval(approval, ctx.mode === "rpc"), endsRun);
}

/** Returns the normalized `submission`, and throws if it is not a plan. */
function parseSubmission(current: CurrentPlan, submission: Draft): Draft {
	const { format } = current.store;
	if (submission.text.length > MAX_PLAN_LENGTH)
		throw new Error("The plan is longer than a million characters. Shorten it.");
	// An agent that has read the file may send its front matter back. Any other front matter is part of the plan.
	const { fields, keys, text: body } = format.parseDocument(submission.text);
	const fileKeys = new Set([...format.FIELD_KEYS, ...(current.tryRead()?.keys ?? [])]);
	const isCopiedFromFile = fields.checksum && keys.every((key) => fileKeys.has(key));
	const text = isCopiedFromFile ? body : format.normalizeText(submission.text);
	if (!text) throw new Error("The plan is empty.");
	const conflictLine = format.findConflictMarker(text);
	if (conflictLine)
		throw new Error(`Line ${conflictLine} is a merge conflict marker. Put it in a code block, or remove it.`);
	return { title: normalizeTitle(submission.title), text };
}

/** Saves `submission`, shows it through `onUpdate`, and asks the user what to do with it. */
export async function submitPlan(
	workflow: PlanWorkflow,
	submission: Draft,
	onUpdate: (display: PlanDisplay) => void,
): Promise<SubmissionResult> {
	const { session, current, context } = workflow;
	const draft = parseSubmission(current, submission);
	const revisedPlan = findRevisedPlan(workflow, draft.title);
	if (session.mode !== "plan") {
		// An amendment of the plan under way needs a new approval, and nothing is built until then.
		const isAmendment = revisedPlan?.isApproved && session.ctx.hasUI;
		const refusal = isAmendment
			? await switchModeNow(session, "plan")
			: "You are in Build mode, which needs no approval. Go on with the work.";
		if (refusal) throw new Error(refusal);
	}

	workflow.cancelApproval();
	workflow.hasSubmittedInTurn = true;
	context.isPaused = true;
	try {
		let result: SaveResult;
		try {
			result = await saveDraft(workflow, draft, revisedPlan);
		} catch (error) {
			if (error instanceof PlanFileError) return await reportUnsavedPlan(session, draft, error.message);
			throw error;
		}
		if (result.conflictingPlan) return reportConflict(workflow, result.conflictingPlan);
		return await presentPlan(workflow, draft, result.previousPlan, onUpdate);
	} finally {
		context.isPaused = false;
	}
}
