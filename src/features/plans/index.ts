import type { ActiveSession } from "../../pi/session/active-session.ts";
import type { Extension } from "../../pi/session/extension.ts";
import { getFlagMode } from "../../pi/session/flags.ts";
import { getParent } from "../../pi/session/parent.ts";
import { addReminder } from "../../pi/session/reminders.ts";
import { addCommand } from "../../pi/ui/commands.ts";
import { watchQueue } from "./queue.ts";
import { DISPLAY_ENTRY, type PlanDisplay, renderPlan } from "./render.ts";
import { declarePlanState, PLAN_REMINDER } from "./state.ts";
import { offerPlanTools } from "./tools.ts";
import type { PlanWorkflow } from "./workflow.ts";

/** Returns the function that loads the workflow of `session`. */
function attachPlans(session: ActiveSession): () => Promise<PlanWorkflow> {
	const state = declarePlanState(session);
	const getQueuedMessages = watchQueue(session);
	let workflow: PlanWorkflow | undefined;
	const loadWorkflow = async (): Promise<PlanWorkflow> => {
		const { PlanWorkflow } = await import("./workflow.ts");
		const format = await import("../../plan/index.ts");
		workflow ??= new PlanWorkflow(session, state, format, getQueuedMessages);
		return workflow;
	};
	const loadIfRecorded = async (): Promise<void> => {
		// A child session can be a fork of its parent, whose plan it must not follow.
		if (getParent(session.ctx) || (!state.record.get() && !state.modelOverride.get())) return;
		await (await loadWorkflow()).current.syncSession();
	};

	session.hooks.getPlanTitle = () => state.record.get()?.title;
	offerPlanTools(session, state, loadWorkflow);
	addReminder(
		session,
		PLAN_REMINDER,
		() => workflow?.context.getDueReminder(),
		(prompt) => workflow?.context.rescan(prompt),
	);
	session.on("session_tree", loadIfRecorded);
	session.on("session_start", async ({ reason }) => {
		await loadIfRecorded();
		const hasBuildFlag = reason === "startup" && getFlagMode(session.args) === "build";
		if (workflow && hasBuildFlag) await (await import("./build.ts")).applyBuildFlag(workflow);
	});
	return loadWorkflow;
}

/** Registers `/plan`, `/build` and the plan tools. Most of their code loads only in a session that has a plan. */
export function registerPlans(extension: Extension): void {
	const loader = extension.onSession(attachPlans);
	const loadWorkflow = async (): Promise<PlanWorkflow> => (await loader)();
	addCommand(extension, "plan", "Plan a task, or list, open and approve plans", async () =>
		(await import("./commands.ts")).createPlanCommand(await loadWorkflow()),
	);
	addCommand(extension, "build", "Switch to Build mode, which can change files", async () =>
		(await import("./commands.ts")).createBuildCommand(await loadWorkflow()),
	);
	extension.pi.registerEntryRenderer<PlanDisplay>(
		DISPLAY_ENTRY,
		({ data }, _, theme) => data && renderPlan(extension, theme, data, { padding: 1 }),
	);
}
