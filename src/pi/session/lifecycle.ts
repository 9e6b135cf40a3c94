import type { ExtensionContext, InputEventResult, SessionStartEvent } from "@earendil-works/pi-coding-agent";
import { quoteValue } from "../../engine/format.ts";
import { decideSelection } from "../../selection/decide.ts";
import { isRetryable, listUsableCandidates } from "../../selection/resolve.ts";
import { isMode, isSameSelection } from "../../settings/schema/selection.ts";
import { hasLimits } from "../../settings/view.ts";
import { IS_PI_CLI } from "../internals/entry-point.ts";
import { yieldConflictingFlags } from "../internals/flag-conflicts.ts";
import { installGate } from "../internals/gate.ts";
import { describeUnsupportedPi } from "../internals/patch.ts";
import { trackSessionOrigins } from "../internals/session-origins.ts";
import { limitUnboundSession } from "../requests/other-sessions.ts";
import type { ActiveSession } from "./active-session.ts";
import type { Extension } from "./extension.ts";
import { getFlagChoices, getFlagMode, registerFlags } from "./flags.ts";
import { ExtensionInstance } from "./instance.ts";
import { acquireSession, hasParent, isPendingInstance, registerPendingInstance } from "./ownership.ts";
import { getParent, isCliSession } from "./parent.ts";
import { type Handoff, processState } from "./process-state.ts";
import { joinReminders, type Message } from "./reminders.ts";
import { CARRIED_ENTRY, getBranchSelection, hasConversation } from "./serialization.ts";
import { SessionTrust } from "./trust.ts";

type StartReason = SessionStartEvent["reason"];

/** The delay after which Pi has printed its own notice of the reload, which would replace ours. */
const RELOAD_NOTICE_DELAY_MS = 100;

function recordStart(session: ActiveSession, reason: StartReason): void {
	const { ctx, args, view, models, notices } = session;
	const isChild = getParent(ctx) !== undefined;
	const isModelGiven = Boolean(args.model ?? processState.origins.get(ctx.sessionManager)?.isModelGiven);
	// A forked child's entries record its parent's mode at the fork. Only the parent's current mode applies.
	const flagMode = getFlagMode(args) ?? (isChild && !isCliSession(ctx) ? "build" : undefined);
	if (reason === "startup" && flagMode === "plan" && !view.settings.modes) {
		notices.warn("--plan has no effect: modes are off.");
	}
	models.recordEvent({
		type: "started",
		isFirst: reason === "startup",
		flagMode,
		defaultMode: ctx.hasUI && !isChild ? view.settings.defaultMode : "build",
		recorded: hasConversation(ctx) ? { ...models.running, ...getBranchSelection(ctx) } : undefined,
		piProject: session.trust.getPiProjectSelection(view),
		...getFlagChoices(args, ctx, models.running),
		...(isChild && isModelGiven && { flags: models.running }),
	});
}

/** While a file cannot be read, starts a new session on the best model that the other files name. */
async function preselectBestCandidate({ ctx, models, mode, view }: ActiveSession): Promise<void> {
	if (view.droppedValues.length === 0 || hasConversation(ctx) || models.resolveMode(mode).selection) return;
	const [best] = listUsableCandidates(models.resolutionContext, models.choices, mode);
	if (best) await models.preselect({ ...decideSelection(view, mode, models.choices).selection, ...best.selection });
}

/** Pi's reload does not wait until its models and credentials have been read again. */
async function refreshIfUnavailable({ models, mode }: ActiveSession): Promise<void> {
	if (isRetryable(models.resolveMode(mode))) await models.catalog.refresh();
}

async function chooseModel(session: ActiveSession, reason: StartReason, handoff?: Handoff): Promise<void> {
	const { ctx, view, models, notices } = session;
	notices.showDiagnostics(view);
	notices.info(...view.notices);
	if (handoff && processState.notices) notices.showStyled(processState.notices);
	if (handoff) processState.notices = undefined;
	const unreadableState = session.state.load(ctx, handoff?.state);
	if (unreadableState) {
		notices.warn(
			`This session's pi-layers record has version ${quoteValue(unreadableState.unknownVersion)}, which this release cannot read. It is left as it is: its mode and plan do not apply, and yours are not recorded. Update pi-layers.`,
		);
	}
	models.initialize(handoff?.choices);
	if (handoff) {
		models.recordEvent({ type: "settingsRead", piProject: session.trust.getPiProjectSelection(view) });
		await refreshIfUnavailable(session);
	} else {
		recordStart(session, reason);
		await preselectBestCandidate(session);
	}
	await models.syncModel({ announce: true });
}

async function startSession(
	extension: Extension,
	instance: ExtensionInstance,
	reason: StartReason,
	ctx: ExtensionContext,
): Promise<void> {
	acquireSession(instance, ctx, reason);
	if (!isCliSession(ctx)) extension.args = extension.host.agent.parseArgs([]);
	const isTopLevel = processState.current === instance;
	const handoff = isTopLevel && reason === "reload" ? processState.handoff : undefined;
	if (isTopLevel) processState.handoff = undefined;
	const session = extension.createSession(ctx, new SessionTrust(extension, ctx, handoff?.wasAskedByPi));
	await session.run(async () => {
		await session.acceptView(session.view);
		if (getParent(ctx)) instance.synchronize();
		await chooseModel(session, reason, handoff);
		session.completeStart();
	});
}

/** Chooses the model again once every extension has started, and has registered its providers. */
async function finishStart(session: ActiveSession, reason: "startup" | "reload"): Promise<void> {
	const { ctx, models, notices } = session;
	// Pi discards the result of a refresh when a later one starts, and its own may have started after our first.
	if (reason === "reload") await refreshIfUnavailable(session);
	models.isSettled = true;
	await models.syncModel({ announce: true });
	const { recent } = notices;
	if (reason !== "reload" || ctx.mode !== "tui" || !recent) return;
	setTimeout(
		() => session.active && notices.recent === recent && ctx.ui.notify(recent),
		RELOAD_NOTICE_DELAY_MS,
	).unref();
}

/**
 * Starts the session on `session_start`, or on an earlier prompt: an extension that starts before us can send one at
 * once, and an unbound child gets no `session_start`. Pi lists an event's handlers before it calls the first, so that
 * event is replayed for the handlers of the new session.
 */
function registerStartHandlers(extension: Extension, instance: ExtensionInstance): void {
	const { pi } = extension;
	let starting: Promise<void> | undefined;
	const startAndReplay = async <T>(event: { type: string }, ctx: ExtensionContext, reason?: StartReason) => {
		if (!starting && reason) {
			for (const unsubscribe of subscriptions) unsubscribe();
			pi.on("input", () => starting);
			pi.on("before_agent_start", () => starting);
			starting = startSession(extension, instance, reason, ctx);
		}
		await starting;
		return (await extension.session?.replayEvent<T>(event, ctx)) ?? [];
	};
	const getEarlyReason = ({ sessionManager }: ExtensionContext): StartReason | undefined => {
		if (isPendingInstance(instance)) return processState.nextReason ?? "startup";
		const origin = processState.origins.get(sessionManager);
		return origin && !origin.isBound && hasParent(origin) ? "startup" : undefined;
	};
	const subscriptions = [
		pi.on("session_start", async (event, ctx) => void (await startAndReplay(event, ctx, event.reason))),
		pi.on("input", async (event, ctx) =>
			(await startAndReplay<InputEventResult>(event, ctx, getEarlyReason(ctx))).find(Boolean),
		),
		pi.on("before_agent_start", async (event, ctx) => {
			const results = await startAndReplay<{ message?: Message }>(event, ctx, getEarlyReason(ctx));
			return { message: joinReminders(results.map((result) => result?.message)) };
		}),
	];
}

/** Patches Pi, and holds the requests that depend on a patch which this release of Pi does not allow. */
function installPatches(extension: Extension): void {
	const { host, hooks, args } = extension;
	if (args.help || args.unknownFlags.size > 0) yieldConflictingFlags(host);
	const missingGateMethod = installGate(host);
	const hasOrigins = trackSessionOrigins(host, hasParent);
	hooks.requestGuards.push({
		findRefusal() {
			if (!hasOrigins && (!IS_PI_CLI || extension.session?.mode === "plan")) {
				return describeUnsupportedPi("AgentSession.bindExtensions", "an embedded or a child session");
			}
			const needsGate = extension.session !== undefined && hasLimits(extension.session.view);
			return needsGate && missingGateMethod ? describeUnsupportedPi(missingGateMethod, "a limit on models") : undefined;
		},
	});
}

/** Creates and ends the session of `extension`. Nothing is read or changed until Pi starts that session. */
export function manageLifecycle(extension: Extension): void {
	const { pi } = extension;
	const instance = new ExtensionInstance(extension);
	registerPendingInstance(instance);
	installPatches(extension);
	registerFlags(pi, extension.args);
	registerStartHandlers(extension, instance);
	limitUnboundSession(extension, instance.checkLimitsBeforeStart);

	extension.onSession((session) => {
		session.on("resources_discover", ({ reason }) => finishStart(session, reason));
		session.on("agent_start", () => session.notices.startMessage());
		instance.attach(session);
		followBranch(session);
		pi.on("session_shutdown", ({ reason }) => {
			const { choices, state, trust } = session;
			if (processState.current === instance) {
				if (reason === "reload")
					processState.handoff = { choices, state: state.snapshot, wasAskedByPi: trust.wasAskedByPi };
				processState.nextReason = reason === "quit" ? undefined : reason;
			}
			session.close();
		});
	});
}

/** The mode and the plan belong to the branch. Picks and permissions apply to the whole session. */
function followBranch(session: ActiveSession): void {
	session.on("session_tree", async (_, ctx) => {
		session.notices.startMessage();
		const mode = session.state.followBranch(ctx)?.mode;
		if (isMode(mode) && session.view.settings.modes) await session.dispatch({ type: "switched", mode });
		const { running } = session.models;
		if (!isSameSelection(running, getBranchSelection(ctx))) session.pi.appendEntry(CARRIED_ENTRY, running);
		session.notifyChange();
	});
}
