import type { ActiveSession } from "../../pi/session/active-session.ts";
import { switchModeNow } from "../../pi/session/mode-switch.ts";
import { createRunTerminator, createTextResult, offerTool } from "../../pi/session/tools.ts";

const TOOL_NAME = "enter_plan_mode";

/** Offers the tool with which the agent enters Plan. Without a UI it is omitted, because nobody could approve a plan. */
export function offerEnterPlanTool(session: ActiveSession): void {
	const endRun = createRunTerminator(session);
	const isEnabled = (): boolean => session.view.settings.modes && session.ctx.hasUI;
	offerTool(session, TOOL_NAME, isEnabled, () =>
		session.pi.registerTool({
			name: TOOL_NAME,
			label: "Enter Plan mode",
			exposure: "model-only",
			executionMode: "sequential",
			description:
				"Enter Plan mode, where you can read but not change anything until the user approves a plan. " +
				"Use it when the user asks for a plan, or before a large or risky change whose approach is unclear.",
			parameters: { type: "object", properties: {} },
			async execute() {
				if (session.mode === "plan") return createTextResult("You are already in Plan mode.", undefined);
				const refusal = await switchModeNow(session, "plan");
				if (!refusal) return createTextResult("You are in Plan mode.", undefined);
				endRun();
				return createTextResult(`Plan mode could not start. ${refusal} Stop, and wait for the user.`, undefined, true);
			},
		}),
	);
}
