import { setTimeout } from "node:timers/promises";
import type { ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import { serializeChoices } from "../../pi/session/serialization.ts";
import { createStateEntry, STATE_ENTRY } from "../../pi/session/state.ts";
import { getCommandName, isOwnCommand } from "../../pi/ui/commands.ts";
import { returnToComposer } from "../../pi/ui/dialogs.ts";
import { getFreshBuildChoices } from "../../selection/choices.ts";
import { getModelOverride } from "./build-model.ts";
import type { QueuedMessage } from "./queue.ts";
import { MODEL_OVERRIDE_KEY } from "./state.ts";
import type { FreshSessionRequest, PlanWorkflow } from "./workflow.ts";

/** The argument of `/plan` that an approval queues. It does nothing without one. */
export const FRESH_SESSION_ARGUMENT = "--approved";

const POLL_INTERVAL_MS = 5;

type FreshContext = Parameters<
	NonNullable<NonNullable<Parameters<ExtensionCommandContext["newSession"]>[0]>["withSession"]>
>[0];

/** Queues the command that starts a fresh session for `plan`, since a tool cannot start one. */
export function requestFreshSession(workflow: PlanWorkflow, { plan, note }: FreshSessionRequest): void {
	const { session } = workflow;
	const { ctx, pi } = session;
	workflow.freshSessionRequest = { plan, note, queuedMessages: workflow.getQueuedMessages() };
	if (ctx.hasPendingMessages()) {
		// Only an abort keeps Pi from answering them here. It also moves them to the composer, where they would be twice.
		const draft = ctx.ui.getEditorText();
		ctx.abort();
		if (ctx.mode === "tui") ctx.ui.setEditorText(draft);
	}
	const command = pi
		.getCommands()
		.find((candidate) => isOwnCommand(session, candidate) && getCommandName(candidate) === "plan");
	pi.sendUserMessage(`/${command?.name} ${FRESH_SESSION_ARGUMENT}`, {
		deliverAs: "followUp",
		expandPromptTemplates: true,
	});
}

/** Steering messages join the first prompt, so that no work is done without them. The others stay queued behind it. */
async function startWork(
	fresh: FreshContext,
	formatPrompt: (notes: string[]) => string,
	{ note, queuedMessages = [] }: FreshSessionRequest,
): Promise<void> {
	const isSteering = ({ streamingBehavior, text }: QueuedMessage): boolean =>
		streamingBehavior === "steer" && !text.startsWith("/");
	const steering = queuedMessages.filter(isSteering);
	const prompt = formatPrompt([...(note ? [note] : []), ...steering.map(({ text }) => text)]);
	const images = steering.flatMap((message) => message.images ?? []);
	let hasRunEnded = false;
	const run = fresh.sendUserMessage([{ type: "text", text: prompt }, ...images]).finally(() => {
		hasRunEnded = true;
	});
	const queueFollowUps = async (): Promise<void> => {
		for (const { text, images = [], streamingBehavior: deliverAs } of queuedMessages.filter(
			(other) => !isSteering(other),
		)) {
			// Pi does not say when the run has begun, and only then is a message queued behind it.
			while (!hasRunEnded && fresh.isIdle()) await setTimeout(POLL_INTERVAL_MS);
			await fresh.sendUserMessage([{ type: "text", text }, ...images], { deliverAs, expandPromptTemplates: true });
		}
	};
	await Promise.all([run, queueFollowUps()]);
}

/** Starts the requested session with the plan, the queued messages, the restricted directories and the Build choices. */
export async function startFreshSession(workflow: PlanWorkflow, ctx: ExtensionCommandContext): Promise<void> {
	const { session, current } = workflow;
	await ctx.waitForIdle();
	const { record } = current;
	const request = workflow.freshSessionRequest;
	workflow.freshSessionRequest = undefined;
	if (!request) return;
	const choices = getFreshBuildChoices(session.choices);
	const override = getModelOverride(current);
	const picks = override ? { build: override.selection } : choices.picks;
	const state = createStateEntry({
		...serializeChoices({ ...choices, picks }),
		...session.restrictions.getStateEntry(),
		plan: record,
		[MODEL_OVERRIDE_KEY]: override,
	});
	const { cancelled } = await ctx.newSession({
		parentSession: ctx.sessionManager.getSessionFile(),
		// The mode is on record before the session starts, since `--plan` carries over to it.
		setup: async (manager) => void manager.appendCustomEntry(STATE_ENTRY, state),
		withSession: (fresh) =>
			startWork(fresh, (notes) => workflow.context.formatBuildPrompt(request.plan, notes), request),
	});
	if (!cancelled) return;
	session.notices.warn("Another extension stopped the fresh session. Use /build to build here.");
	const unsentTexts = [request.note, ...(request.queuedMessages ?? []).map(({ text }) => text)].filter(Boolean);
	if (unsentTexts.length > 0) returnToComposer(session, unsentTexts.join("\n\n"));
}
