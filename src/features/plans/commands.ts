import type { ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import { formatSuggestion, quoteValue } from "../../engine/format.ts";
import type { SessionContext } from "../../pi/session/context.ts";
import { enterMode } from "../../pi/session/mode-switch.ts";
import { sendPrompt } from "../../pi/session/send-prompt.ts";
import { returnToComposer } from "../../pi/ui/dialogs.ts";
import type { Completion, SlashCommand } from "../../pi/ui/slash-command.ts";
import { askApproval } from "./approval.ts";
import { switchToBuild } from "./build.ts";
import { chooseBuildModel, describeBuildModel, runWithBuildModel } from "./build-model.ts";
import type { CurrentPlan, OpenPlan } from "./current.ts";
import { FRESH_SESSION_ARGUMENT, startFreshSession } from "./fresh-session.ts";
import { selectPlan, showPlanList } from "./listing.ts";
import { loadBase, recordSessionBase } from "./merge-base.ts";
import { DISPLAY_ENTRY, formatPlan, type PlanDisplay } from "./render.ts";
import { getTitle, ignoreFileError, isClosed, MARKDOWN_EXTENSION, normalizeTitle, PlanFileError } from "./store.ts";
import type { PlanWorkflow } from "./workflow.ts";

const SUBCOMMANDS: Completion[] = [
	["show", "Show the current plan"],
	["approve", "Open the approval again"],
	["resume", "Continue this project's newest unfinished plan"],
	["list", "List this project's plans"],
	["open", "Take up a saved plan"],
	["new", "Start afresh, and leave the current plan saved"],
	["title", "Rename the current plan"],
	["model", "Choose what builds the current plan"],
	["done", "Close the current plan as done"],
	["abandon", "Close the current plan as abandoned"],
];

const STATUS_HINTS = {
	draft: "It is a draft: say what to change in Plan mode, or use /plan approve.",
	approved: "It is approved: in Build mode, tell the agent to go on.",
	done: "It is done.",
	abandoned: "It was abandoned. /plan approve builds it all the same.",
};

function showPlan({ session, store }: CurrentPlan, { title, text, file }: OpenPlan, hint = ""): PlanDisplay {
	const display = { title, text, footnote: `Saved in ${store.formatPath(file)}. ${hint}`.trim() };
	if (session.ctx.mode === "tui") session.pi.appendEntry(DISPLAY_ENTRY, display);
	else session.notices.showStyled(formatPlan(display));
	return display;
}

/** Makes the plan in `file` the session's, and returns it. */
async function openFile(workflow: PlanWorkflow, file: string): Promise<OpenPlan> {
	const { session, current } = workflow;
	const { store } = current;
	const plan = store.read(file);
	if (!plan) throw store.createFileError(file, "is gone");
	const title = getTitle(store.validate(plan));
	// The plan goes to the model, and quotes the code of its project and of its sources.
	const { project = "", sources = "" } = plan.fields;
	const directories = [project, ...sources.split("\n")].flatMap(
		(path) => store.configPaths.pathRules.resolveDirectory(path) ?? [],
	);
	const refusal = await session.hooks.authorizePaths?.([file, ...directories]);
	if (refusal) throw new PlanFileError(`The plan is not opened. ${refusal}`);
	const isApproved = plan.status === "approved" || undefined;
	if (file !== current.tryRead()?.file) {
		workflow.cancelApproval();
		recordSessionBase(session, loadBase(store, plan, title));
		await current.replace({ id: plan.id, title, file, isApproved });
	}
	return current.read();
}

async function openPlan(workflow: PlanWorkflow, input: string): Promise<void> {
	const { session, current } = workflow;
	if (!input && !session.ctx.hasUI) return showPlanList(current);
	const file = input ? current.catalog.findFile(input) : await selectPlan(current);
	if (input && !file) {
		const suggestion = formatSuggestion(input, current.catalog.listNames()) || " See /plan list.";
		session.notices.warn(`No plan is named ${quoteValue(input)}.${suggestion}`);
	}
	if (!file) return;
	const plan = await openFile(workflow, file);
	showPlan(current, plan, STATUS_HINTS[plan.status]);
}

async function approvePlan(workflow: PlanWorkflow, ctx: ExtensionCommandContext): Promise<void> {
	const { session, current, context } = workflow;
	current.read();
	if (!ctx.hasUI) return session.notices.warn("An approval needs a UI. Without one, --build carries the plan out.");
	if (!ctx.isIdle()) return session.notices.warn("The agent is running. Use /plan approve when it has finished.");
	if (!session.view.settings.modes) return void (await enterMode(session, "plan"));
	const approval = await askApproval(workflow, (plan) => showPlan(current, plan));
	if (approval.kind === "feedback") await sendPrompt(session, `Revise the plan: ${approval.text}`);
	if (approval.kind === "here")
		await sendPrompt(session, context.formatBuildPrompt(approval.plan, approval.note ? [approval.note] : []));
	if (approval.kind !== "fresh") return;
	workflow.freshSessionRequest = approval;
	await startFreshSession(workflow, ctx);
}

/** Continues the newest unfinished plan. One that records no project could be another's, so it is skipped. */
async function resumePlan(workflow: PlanWorkflow, ctx: ExtensionCommandContext): Promise<void> {
	const { session, current, context } = workflow;
	if (!ctx.isIdle()) return session.notices.warn("The agent is running. Use /plan resume when it has finished.");
	const { catalog } = current;
	const newestPlan = catalog.listPlans().find((plan) => !isClosed(plan) && catalog.isOwnPlan(plan));
	if (!newestPlan) return session.notices.info("This project has no unfinished plan. See /plan list.");
	const plan = await openFile(workflow, newestPlan.file);
	if (plan.status !== "approved") return approvePlan(workflow, ctx);
	if (await switchToBuild(workflow, true)) await sendPrompt(session, context.formatBuildPrompt(current.read()));
}

/** Leaves the current plan in its file, with its status, so that the next submission is a new plan. */
async function startNewPlan(workflow: PlanWorkflow): Promise<void> {
	const { session, current } = workflow;
	if (session.mode !== "plan" && !(await enterMode(session, "plan"))) return;
	const plan = current.tryRead();
	workflow.cancelApproval();
	await current.replace(undefined);
	const location = plan ? ` ${quoteValue(plan.title)} stays in ${current.store.formatPath(plan.file)}.` : "";
	session.notices.info(`Describe the task for a new plan.${location}`);
}

async function renamePlan(current: CurrentPlan, input: string): Promise<void> {
	const title = normalizeTitle(input);
	await current.setTitle(title);
	current.session.notices.info(`The plan is now ${quoteValue(title)}.`);
}

async function changeBuildModel(current: CurrentPlan): Promise<void> {
	const { isApproved } = current.read();
	if (!(await chooseBuildModel(current))) return;
	if (isApproved) await runWithBuildModel(current, async () => {});
	current.session.notices.info(describeBuildModel(current).summary ?? "");
}

async function closePlan(workflow: PlanWorkflow, status: "done" | "abandoned"): Promise<void> {
	const { session, current } = workflow;
	const plan = current.tryRead();
	const { title } = plan ?? current.record ?? current.read();
	workflow.cancelApproval();
	await current.close(status);
	const location = plan ? ` It stays in ${current.store.formatPath(plan.file)}.` : "";
	session.notices.info(`${status === "done" ? "Closed" : "Abandoned"} ${quoteValue(title)}.${location}`);
}

/** Sends `task`, which came with a switch of mode. Unless `hasSwitched`, it goes back to the composer. */
async function startTask(
	session: SessionContext,
	hasSwitched: boolean,
	task: string,
	ctx: ExtensionCommandContext,
): Promise<void> {
	if (!task) return;
	if (!hasSwitched) return returnToComposer(session, task);
	// Pi can queue a message behind a run, but refuses one during a compaction.
	if (!ctx.isIdle() && !ctx.signal) await ctx.waitForIdle();
	await sendPrompt(session, task);
}

/** Returns the subcommand whose whole form `argumentText` fits. Any other text is a task. */
function findSubcommand(
	workflow: PlanWorkflow,
	argumentText: string,
	ctx: ExtensionCommandContext,
): (() => unknown) | undefined {
	const { session, current } = workflow;
	const [, name = "", argument = ""] = /^(\S*)\s*(.*)$/s.exec(argumentText.trim()) ?? [];
	if (name === "title" && argument) return () => renamePlan(current, argument);
	const isPath = /^["'@]?[~./]/.test(argument) && MARKDOWN_EXTENSION.test(argument);
	if (name === "open" && (!/\s/.test(argument) || isPath || current.catalog.findFile(argument)))
		return () => openPlan(workflow, argument);
	const subcommands = new Map<string, () => unknown>([
		["show", () => showPlan(current, current.read())],
		["approve", () => approvePlan(workflow, ctx)],
		["resume", () => resumePlan(workflow, ctx)],
		["list", () => showPlanList(current)],
		["history", () => showPlanList(current)],
		["new", () => startNewPlan(workflow)],
		["title", () => session.notices.warn("Usage: /plan title <text>")],
		["model", () => changeBuildModel(current)],
		["done", () => closePlan(workflow, "done")],
		["abandon", () => closePlan(workflow, "abandoned")],
		[FRESH_SESSION_ARGUMENT, () => startFreshSession(workflow, ctx)],
	]);
	return argument ? undefined : subcommands.get(name);
}

/** Runs `action`, and shows a `PlanFileError` as a warning. */
async function reportFileError({ notices }: SessionContext, action: () => unknown): Promise<void> {
	try {
		await action();
	} catch (error) {
		if (!(error instanceof PlanFileError)) throw error;
		notices.warn(error.message);
	}
}

export function createPlanCommand(workflow: PlanWorkflow): SlashCommand {
	const { session, current } = workflow;
	const listPlanNames = (): Completion[] =>
		ignoreFileError(() => current.catalog.listPlans())?.map(({ name, status }) => [name, status]) ?? [];
	return {
		usage:
			"[<task> | show | approve | resume | list | open [name or path] | new | title <text> | model | done | abandon]",
		listCompletions: (words) => (words.length === 0 ? SUBCOMMANDS : words.join(" ") === "open" ? listPlanNames() : []),
		run(_, ctx, argumentText) {
			const runTask = async (): Promise<void> => {
				workflow.feedbackPlanId = undefined;
				const needsNoSwitch = argumentText !== "" && session.mode === "plan";
				await startTask(session, needsNoSwitch || (await enterMode(session, "plan")), argumentText, ctx);
			};
			return reportFileError(session, () => (findSubcommand(workflow, argumentText, ctx) ?? runTask)());
		},
	};
}

/** `/build` alone approves the session's plan. `/build <task>` runs only the task. */
export function createBuildCommand(workflow: PlanWorkflow): SlashCommand {
	const { session } = workflow;
	return {
		usage: "[<task>]",
		run: (_, ctx, task) =>
			reportFileError(session, async () => startTask(session, await switchToBuild(workflow, !task), task, ctx)),
	};
}
