// A tool's declaration is sent with every request. What matters only in Plan is in Plan's reminder.
import type { AgentToolResult } from "@earendil-works/pi-coding-agent";
import type { ActiveSession } from "../../pi/session/active-session.ts";
import type { SessionContext } from "../../pi/session/context.ts";
import { createRunTerminator, createTextResult, getResultText, offerTool } from "../../pi/session/tools.ts";
import { type PlanDisplay, renderPlan } from "./render.ts";
import type { PlanState } from "./state.ts";
import type { PlanWorkflow } from "./workflow.ts";

type LoadWorkflow = () => Promise<PlanWorkflow>;

function registerSubmitPlan(
	session: SessionContext,
	loadWorkflow: LoadWorkflow,
	endRun: (endsRun: boolean) => void,
): void {
	const { pi, host } = session;
	pi.registerTool({
		exposure: "model-only",
		executionMode: "sequential",
		name: "submit_plan",
		label: "Plan",
		description: "In Plan mode, show the user your plan and ask for approval. Call it alone.",
		parameters: {
			type: "object",
			properties: { title: { type: "string" }, plan: { type: "string" } },
			required: ["title", "plan"],
		} as const,
		async execute(_id, { title, plan }, _signal, onUpdate): Promise<AgentToolResult<PlanDisplay | undefined>> {
			const showUpdate = (display: PlanDisplay): void => onUpdate?.(createTextResult(display.text, display));
			const { submitPlan } = await import("./submit.ts");
			const { message, display, endsRun } = await submitPlan(await loadWorkflow(), { title, text: plan }, showUpdate);
			endRun(endsRun);
			return createTextResult(message, display, endsRun);
		},
		renderCall: (_, theme) => new host.tui.Text(theme.fg("toolTitle", theme.bold("Plan")), 0, 0),
		renderResult(result, { expanded }, theme, { isError }) {
			const expandHint = expanded ? undefined : host.agent.keyHint("app.tools.expand", "shows the whole plan");
			if (result.details?.text) return renderPlan(session, theme, result.details, { expandHint });
			return new host.tui.Text(theme.fg(isError ? "error" : "muted", getResultText(result).split("\n")[0] ?? ""), 0, 0);
		},
	});
}

function registerCompleteStep({ pi, host }: SessionContext, loadWorkflow: LoadWorkflow): void {
	pi.registerTool({
		executionMode: "sequential",
		name: "complete_step",
		label: "Step",
		description: "Mark a step of the approved plan as done. Steps count from 1.",
		parameters: { type: "object", properties: { step: { type: "integer" } }, required: ["step"] } as const,
		async execute(_id, { step }): Promise<AgentToolResult<{ isPlanDone: boolean } | undefined>> {
			const { completeStep } = await import("./complete-step.ts");
			const { text, isPlanDone } = await completeStep(await loadWorkflow(), step);
			return createTextResult(text, { isPlanDone });
		},
		// A build marks many steps, so each takes one line and no box.
		renderShell: "self",
		renderCall: () => new host.tui.Container(),
		renderResult(result, _, theme, { isError }) {
			const [line = "", outcome = ""] = getResultText(result).split("\n");
			if (isError) return new host.tui.Text(theme.fg("error", line), 1, 0);
			const view = new host.tui.Container();
			view.addChild(new host.tui.TruncatedText(`${theme.fg("success", "✓")} ${theme.fg("muted", line)}`, 1, 0));
			if (result.details?.isPlanDone) view.addChild(new host.tui.Text(theme.fg("success", outcome), 1, 0));
			return view;
		},
	});
}

/** Offers both tools. With no UI, only a session that has been in Plan gets them. A mode switch never removes them. */
export function offerPlanTools(session: ActiveSession, state: PlanState, loadWorkflow: LoadWorkflow): void {
	const endRun = createRunTerminator(session);
	let hasPlanned = false;
	const isEnabled = (): boolean => {
		hasPlanned ||= session.mode === "plan" || state.record.get() !== undefined;
		return session.view.settings.modes && (session.ctx.hasUI || hasPlanned);
	};
	offerTool(session, "submit_plan", isEnabled, () => registerSubmitPlan(session, loadWorkflow, endRun));
	offerTool(session, "complete_step", isEnabled, () => registerCompleteStep(session, loadWorkflow));
}
