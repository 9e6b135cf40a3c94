import type { PlanStep } from "../../plan/index.ts";
import { deleteBase } from "./merge-base.ts";
import type { PlanStore } from "./store.ts";
import { formatStep } from "./widget.ts";
import type { PlanWorkflow } from "./workflow.ts";

/** Returns the step of `text` that is `step` in `visibleText`, an earlier version, or `undefined` if it has changed. */
function findStep(store: PlanStore, text: string, visibleText: string, step: PlanStep): PlanStep | undefined {
	const lineIndex = store.format.matchLines(visibleText.split("\n"), text.split("\n"))[step.lineIndex];
	return store.getSteps(text).find((candidate) => candidate.lineIndex === lineIndex);
}

/**
 * Marks the step that has `stepNumber` in the version of the plan that the model was shown. The result's first line is
 * for the user too.
 */
export async function completeStep(
	{ session, current, context }: PlanWorkflow,
	stepNumber: number,
): Promise<{ text: string; isPlanDone: boolean }> {
	const { store } = current;
	if (session.mode === "plan") throw new Error("You are in Plan mode, where no step is built.");
	if (!current.record) throw new Error("There is no plan, so there are no steps to mark. Go on with the work.");
	const plan = current.read();
	if (plan.status === "abandoned") throw new Error("The user abandoned the plan. Follow it no further.");
	const visibleText = context.visibleText ?? plan.text;
	const visibleSteps = store.getSteps(visibleText);
	if (visibleSteps.length === 0) throw new Error("The plan has no list of steps. Go on with the work.");
	const visibleStep = visibleSteps[stepNumber - 1];
	if (!visibleStep)
		throw new Error(`There is no step ${stepNumber}. The plan's steps are 1 to ${visibleSteps.length}.`);

	let steps: readonly PlanStep[] = [];
	const isMarked = await current.updateFile(plan, ({ text, status }) => {
		const step = findStep(store, text, visibleText, visibleStep);
		if (!step) return undefined;
		steps = store.getSteps(text).map((other) => (other === step ? { ...step, isDone: true } : other));
		return {
			fields: { status: status === "done" || steps.every(({ isDone }) => isDone) ? "done" : "approved" },
			editBody: (body) => store.format.markStepDone(body, step),
		};
	});
	// The user may have switched to Build with a key, and asked for the draft in their own words.
	if (isMarked) current.updateRecord({ isApproved: true });
	// This also sends the model the file's text, if that has changed.
	session.notifyChange();
	const line = `${stepNumber}. ${formatStep(visibleStep.text)}`;
	if (!isMarked)
		throw new Error(`Nothing is marked: the user has changed or removed step ${line}\nFollow the plan's new version.`);
	const { doneCount, stepCount, nextStep } = store.format.getProgress(steps);
	if (!nextStep) deleteBase(store, plan.id);
	const progress = nextStep
		? `${doneCount} of ${stepCount} are done. Next: ${formatStep(nextStep)}`
		: "The plan is done.";
	return { text: `${line}\n${progress}`, isPlanDone: !nextStep };
}
