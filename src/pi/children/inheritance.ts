import { getModelKey } from "../../selection/choices.ts";
import type { View } from "../../settings/view.ts";
import type { ActiveSession } from "../session/active-session.ts";
import { getParent } from "../session/parent.ts";
import { type ParentLink, type ParentSession, processState } from "../session/process-state.ts";
import { ChildProcessChannel } from "./process-channel.ts";
import { requireInSubagents } from "./required-extension.ts";

/** Exchanges restrictions between one session, its parent and its children. It is the `ParentLink` of those in this process. */
export class Inheritance implements ParentLink {
	readonly isInProcess = true;
	readonly #session: ActiveSession;
	readonly #parentLink?: ParentLink;
	/** A child in its parent's process has none, because the two share one environment. */
	readonly #channel?: ChildProcessChannel;
	#appliedParent?: ParentSession;
	/** The last result of `read`. `liveJson` is the part that can change while the view stays the same. */
	#description?: { view: View; liveJson: string; state: ParentSession };
	#reportedDirectories = "[]";

	constructor(session: ActiveSession) {
		const { sessionManager } = session.ctx;
		this.#session = session;
		this.#parentLink = processState.parentLinks.get(sessionManager);
		if (!this.#parentLink?.isInProcess) {
			this.#channel = new ChildProcessChannel(sessionManager.getSessionId());
			session.onChange(() => this.#channel?.publish(this.read()));
			session.on("resources_discover", () => requireInSubagents(session));
		}
		// These handlers run before the request check and the guard.
		session.on("input", () => this.synchronize());
		session.on("turn_start", () => this.synchronize());
		session.on("tool_call", () => this.synchronize());
		if (this.#parentLink) {
			session.hooks.requestGuards.push({
				findRefusal: (selection) => {
					const hold = this.#parentLink?.read().hold;
					return hold?.modelKey === getModelKey(selection) ? `The parent session is held. ${hold.reason}` : undefined;
				},
			});
			session.on("message_end", ({ message }) => {
				if (message.role === "assistant" && message.content.length > 0) this.#reportToParent();
			});
		}
	}

	read(): ParentSession {
		const session = this.#session;
		const { view, models } = session;
		const last = this.#description;
		if (last && !session.active) return last.state;
		const [firstHold] = models.resolution.holds;
		const hold = firstHold && { modelKey: getModelKey(models.running), reason: models.notices.describeHold(firstHold) };
		const liveState = { mode: session.mode, hold, budget: session.hooks.exportBudget?.() };
		const liveJson = JSON.stringify(liveState);
		if (last?.view === view && last.liveJson === liveJson) return last.state;
		const projectDirectories = view.layers.flatMap(({ directory, state }) =>
			directory && state !== "missing" ? directory : [],
		);
		const parent = getParent(session.ctx);
		const state: ParentSession = {
			sessionId: parent?.sessionId ?? session.ctx.sessionManager.getSessionId(),
			cwd: view.configPaths.cwd,
			...liveState,
			trust: {
				...parent?.trust,
				...Object.fromEntries(projectDirectories.map((directory) => [directory, view.getTrust(directory)])),
			},
			limits: session.restrictions.exportLimits(),
			directories: session.restrictions.directories,
		};
		this.#description = { view, liveJson, state };
		return state;
	}

	reportDirectories(directories: unknown): void {
		if (this.#session.active) this.#session.restrictions.addDirectories(directories);
	}

	/** Applies what the parent and the child processes have sent, and publishes the result. */
	synchronize(): void {
		const session = this.#session;
		const parent = this.#parentLink?.read();
		const reportedDirectories = this.#channel?.takeReportedDirectories() ?? [];
		if (reportedDirectories.length > 0) this.reportDirectories(reportedDirectories);
		if (parent && parent !== this.#appliedParent) {
			this.#appliedParent = parent;
			session.restrictions.importLimits(parent.limits);
			// The child follows the parent's directory itself, because an idle parent does not notice a new limit there.
			session.restrictions.addDirectories([{ path: parent.cwd }, parent.directories].flat());
			session.notifyChange();
		}
		this.#channel?.publish(this.read());
	}

	#reportToParent(): void {
		const { directories } = this.#session.restrictions;
		const text = JSON.stringify(directories);
		if (text !== this.#reportedDirectories) this.#parentLink?.reportDirectories(directories);
		this.#reportedDirectories = text;
	}
}
