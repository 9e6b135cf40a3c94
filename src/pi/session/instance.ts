import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Selection } from "../../settings/schema/selection.ts";
import { Inheritance } from "../children/inheritance.ts";
import { IS_PI_CLI } from "../internals/entry-point.ts";
import { createLimitCheck, type LimitCheck } from "../requests/other-sessions.ts";
import { findLimitRefusal, RequestCheck } from "../requests/request-check.ts";
import { registerRequestHooks } from "../requests/request-hooks.ts";
import type { ActiveSession } from "./active-session.ts";
import type { Extension } from "./extension.ts";
import { getFlagMode } from "./flags.ts";
import { isInProcessChild } from "./parent.ts";
import { type Instance, type ParentLink, type ParentSession, processState } from "./process-state.ts";

/** Answers the gate and child sessions for one load of the extension: before, during and after its session. */
export class ExtensionInstance implements Instance {
	readonly checkLimitsBeforeStart: LimitCheck;
	readonly #linkBeforeStart: ParentLink;
	#started?: { session: ActiveSession; check: RequestCheck; inheritance: Inheritance };

	constructor(extension: Extension) {
		this.checkLimitsBeforeStart = createLimitCheck(extension);
		const mode = getFlagMode(extension.args) ?? "build";
		const state: ParentSession = { sessionId: "", cwd: process.cwd(), mode, trust: {} };
		this.#linkBeforeStart = { isInProcess: true, read: () => state, reportDirectories() {} };
	}

	get ctx(): ExtensionContext | undefined {
		return this.#started?.session.active ? this.#started.session.ctx : undefined;
	}

	get childLink(): ParentLink {
		return this.#started?.inheritance ?? this.#linkBeforeStart;
	}

	/** Registers the request check of `session`. */
	attach(session: ActiveSession): void {
		this.#started = { session, inheritance: new Inheritance(session), check: new RequestCheck(session) };
		registerRequestHooks(session, this.#started.check);
	}

	/** Applies the restrictions of the parent and of the children. */
	synchronize(): void {
		if (this.ctx) this.#started?.inheritance.synchronize();
	}

	findRefusal(selection: Selection): string | undefined {
		// Another extension can send a request before our `session_start`.
		if (!this.#started) return IS_PI_CLI ? this.checkLimitsBeforeStart(selection) : undefined;
		this.synchronize();
		return this.#started.check.findRefusal(selection);
	}

	isForbidden(selection: Selection): boolean {
		if (!this.#started) return this.findRefusal(selection) !== undefined;
		if (this.ctx) this.#started.session.restrictions.refresh();
		return findLimitRefusal(this.#started.session.view, selection) !== undefined;
	}

	reportRefusal(refusal: string, isOwnRequest: boolean): void {
		if (!this.ctx) return;
		if (isInProcessChild(this.ctx)) processState.current?.reportRefusal(refusal, false);
		else if (isOwnRequest) this.#started?.check.reportRefusal(refusal);
		else this.#started?.session.notices.warn(refusal, "error");
	}
}
