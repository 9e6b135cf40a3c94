import type { ExtensionContext, SessionStartEvent } from "@earendil-works/pi-coding-agent";
import { type ConfigPaths, resolveConfigPaths } from "../../settings/layers/index.ts";
import { connectToParentProcess, hasParentProcess } from "../children/process-channel.ts";
import type { Host } from "../host.ts";
import { IS_PI_CLI } from "../internals/entry-point.ts";
import { isCliSession } from "./parent.ts";
import { type Instance, type ParentLink, processState, type SessionKey, type SessionOrigin } from "./process-state.ts";

type StartReason = SessionStartEvent["reason"];

/** Makes a print or JSON run of Pi exit with 1, unless `ctx` is that of a child in the same process. */
export function failRun(ctx: ExtensionContext): void {
	if (isCliSession(ctx) && !ctx.hasUI) process.exitCode = 1;
}

export function registerPendingInstance(instance: Instance): void {
	if (!processState.current?.ctx) processState.pendingInstance ??= instance;
}

/** Returns true if Pi will start `instance` as the top-level session, and has not done so yet. */
export function isPendingInstance(instance: Instance): boolean {
	return IS_PI_CLI && processState.pendingInstance === instance;
}

/** Returns the creator in `origin` if its session is running. */
function getRunningCreator({ creator }: Partial<SessionOrigin> = {}): SessionKey | undefined {
	return creator && processState.instances.get(creator)?.ctx ? creator : undefined;
}

/** Returns true if a session with `origin` is a child, provided that it is not the one that Pi's CLI started. */
export function hasParent(origin: SessionOrigin): boolean {
	if (getRunningCreator(origin)) return true;
	return IS_PI_CLI ? Boolean(processState.current?.ctx ?? processState.pendingInstance) : hasParentProcess();
}

/**
 * Returns true if the session in `ctx` is the one that Pi's CLI starts for the user. Another extension's session looks
 * like `pi -p`, so the first session acquires the process, and only a replacement of it can follow. That may happen
 * without a shutdown in between, because two `/new` can overlap.
 */
function isUserSession(instance: Instance, { mode }: ExtensionContext, reason: StartReason): boolean {
	if ((processState.mode ?? mode) !== mode) return false;
	if (reason !== "startup" && reason !== "reload") return true;
	// A child can start before its parent's `session_start` has reached us, or during its reload.
	return !processState.current?.ctx && (mode !== "print" || processState.pendingInstance === instance);
}

/** Returns a link to the session `parentKey` in this process. It follows that session through its start and reloads. */
function linkToSession(parentKey: SessionKey | undefined): ParentLink {
	let parent = processState.current ?? processState.pendingInstance;
	const getLink = (): ParentLink => {
		parent = (parentKey && processState.instances.get(parentKey)) ?? parent;
		return (parent as Instance).childLink;
	};
	return {
		isInProcess: true,
		read: () => getLink().read(),
		reportDirectories: (directories) => getLink().reportDirectories(directories),
	};
}

function findParentLink(instance: Instance, ctx: ExtensionContext, reason: StartReason): ParentLink | undefined {
	const origin = processState.origins.get(ctx.sessionManager);
	// In Pi's CLI the creator may not have started yet. An embedding program's may have ended, or lack pi-layers.
	const creator = reason === "startup" && (IS_PI_CLI ? origin?.creator : getRunningCreator(origin));
	if (creator) return linkToSession(creator);
	if (IS_PI_CLI && !isUserSession(instance, ctx, reason)) {
		return linkToSession(processState.current?.ctx?.sessionManager ?? origin?.creator);
	}
	return connectToParentProcess(ctx.mode);
}

/** Registers the session in `ctx`, which `instance` is about to start, as a child, as the top-level session, or as both. */
export function acquireSession(instance: Instance, ctx: ExtensionContext, reason: StartReason): void {
	const { instances, parentLinks } = processState;
	const link = parentLinks.get(ctx.sessionManager) ?? findParentLink(instance, ctx, reason);
	if (link) parentLinks.set(ctx.sessionManager, link);
	for (const [key, other] of instances) if (!other.ctx) instances.delete(key);
	instances.set(ctx.sessionManager, instance);
	// A program that embeds Pi can run several independent sessions. The first is the top-level one.
	const isTopLevel = IS_PI_CLI ? !link?.isInProcess : !link && (reason !== "startup" || !processState.current?.ctx);
	if (isTopLevel || processState.pendingInstance === instance) processState.pendingInstance = undefined;
	if (!isTopLevel) return;
	processState.current = instance;
	processState.mode = ctx.mode;
}

/** Returns the paths of the settings for the session in `ctx`, or for the process's working directory without one. */
export function getSessionPaths({ agent }: Host, ctx?: ExtensionContext): ConfigPaths {
	const agentDir = (ctx && processState.origins.get(ctx.sessionManager)?.agentDir) ?? agent.getAgentDir();
	return resolveConfigPaths({ cwd: ctx?.cwd, agentDir, configDirName: agent.CONFIG_DIR_NAME });
}
