import { quoteValue } from "../../engine/format.ts";
import type { SessionContext } from "../../pi/session/context.ts";
import { enterMode } from "../../pi/session/mode-switch.ts";
import { sendPrompt } from "../../pi/session/send-prompt.ts";
import { runWithBuildModel } from "./build-model.ts";
import { isClosed, PlanFileError } from "./store.ts";
import type { PlanWorkflow } from "./workflow.ts";

/** Switches to Build. With `approves`, it also approves the session's plan. Returns false if modes are off. */
export async function switchToBuild(workflow: PlanWorkflow, approves: boolean): Promise<boolean> {
	const { session, current } = workflow;
	const { record } = current;
	const enterBuild = (): Promise<boolean> => enterMode(session, "build");
	const plan = current.tryRead();
	// While the approval is open, only its answer is consent.
	const hasOpenPlan = record && !workflow.isApprovalOpen && !(plan && isClosed(plan)) && session.view.settings.modes;
	if (!hasOpenPlan || !(approves || record.isApproved)) return enterBuild();
	if (!(await runWithBuildModel(current, enterBuild))) return false;
	if (!approves) return true;
	const { title } = await current.approve();
	if (!record.isApproved) session.notices.info(`The plan ${quoteValue(title)} is approved. /plan done closes it.`);
	return true;
}

function hasPrompt({ args }: SessionContext): boolean {
	const { messages, fileArgs, unknownFlags } = args;
	const isInArguments = messages.length > 0 || fileArgs.length > 0 || typeof unknownFlags.get("build") === "string";
	return isInArguments || process.stdin.readableDidRead;
}

/** `--build` approves a continued session's plan, as `/build` does. With no UI and no prompt, it also starts the work. */
export async function applyBuildFlag({ session, current, context }: PlanWorkflow): Promise<void> {
	if (!current.record || session.mode !== "build" || !session.view.settings.modes) return;
	const startsWork = !session.ctx.hasUI && !hasPrompt(session);
	try {
		const savedPlan = current.read();
		if (isClosed(savedPlan)) {
			if (startsWork) session.notices.info(`This session's plan is ${savedPlan.status} already.`);
			return;
		}
		const plan = await runWithBuildModel(current, () => current.approve());
		// By this event every extension has started.
		if (startsWork)
			session.on("resources_discover", () =>
				sendPrompt(session, context.formatBuildPrompt(plan)).then(() => undefined),
			);
	} catch (error) {
		if (!(error instanceof PlanFileError)) throw error;
		session.notices.warn(error.message, "error");
		if (startsWork) process.exitCode = 1;
	}
}
