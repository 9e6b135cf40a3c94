import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { View } from "../../settings/view.ts";
import type { Args, Host } from "../host.ts";
import { Notices } from "../ui/notices.ts";
import type { Hooks } from "./hooks.ts";
import { isInProcessChild } from "./parent.ts";
import { State } from "./state.ts";

/** What exists as soon as Pi has loaded the extension. */
export interface LoadContext {
	readonly pi: ExtensionAPI;
	readonly host: Host;
	readonly args: Args;
	readonly hooks: Hooks;
}

type Handler = (event: unknown, ctx: ExtensionContext) => unknown;

/** The result of a handler that the end of its session has cancelled, for the events whose default is to proceed. */
const CANCELLED_RESULTS: Record<string, object> = {
	input: { action: "handled" },
	tool_call: { block: true, reason: "The session has ended." },
	session_before_compact: { cancel: true },
	session_before_tree: { cancel: true },
};

/**
 * A running session, without its choice of model: Pi's API, the view, the state, notices and events.
 *
 * When the session ends, `signal` aborts, and `pi`, `ctx` and every dialog throw. That unwinds the work in progress up
 * to `run`, through which each handler and command is called. So other code needs no check after an `await`.
 */
export class SessionContext implements LoadContext {
	readonly host: Host;
	readonly args: Args;
	readonly hooks: Hooks;
	readonly state: State;
	readonly notices: Notices;

	readonly #pi: ExtensionAPI;
	readonly #ctx: ExtensionContext;
	readonly #abortController = new AbortController();
	readonly #changeListeners: (() => void)[] = [];
	readonly #handlers = new Map<string, Set<Handler>>();
	#view: View;
	#hasStarted = false;

	constructor({ pi, host, args, hooks }: LoadContext, ctx: ExtensionContext, view: View) {
		this.#pi = pi;
		this.#ctx = ctx;
		this.#view = view;
		this.host = host;
		this.args = args;
		this.hooks = hooks;
		// A child in this process shares the standard streams, and would corrupt its parent's screen.
		this.notices = new Notices(ctx, () => this.active && !isInProcessChild(ctx));
		this.state = new State(
			(customType, data) => this.pi.appendEntry(customType, data),
			() => this.notifyChange(),
		);
	}

	get pi(): ExtensionAPI {
		this.throwIfEnded();
		return this.#pi;
	}

	get ctx(): ExtensionContext {
		this.throwIfEnded();
		return this.#ctx;
	}

	/** The settings in force. They stay readable after the session has ended. */
	get view(): View {
		return this.#view;
	}

	/** Aborts when the session ends. */
	get signal(): AbortSignal {
		return this.#abortController.signal;
	}

	/** False once the session has ended. For callbacks that Pi calls synchronously, where `run` does not apply. */
	get active(): boolean {
		try {
			return !this.signal.aborted && this.#ctx.mode !== undefined;
		} catch {
			// A program that embeds Pi can dispose of a session without any event. Its `ctx` then throws.
			return false;
		}
	}

	throwIfEnded(): void {
		if (!this.active) throw new Error("The session has ended.");
	}

	/** Returns the result of `work`, or `undefined` if the session ends before `work` starts or finishes. */
	async run<T>(work: () => T | Promise<T>): Promise<T | undefined> {
		try {
			this.throwIfEnded();
			return await work();
		} catch (error) {
			if (this.active) throw error;
			return undefined;
		}
	}

	/** Like `pi.on`, but the handler is called through `run`, and only once the start is complete. */
	readonly on = ((name: string, handler: Handler): (() => void) => {
		const guardedHandler: Handler = async (event, ctx) => {
			if (!this.#hasStarted || !this.active) return undefined;
			const result = await this.run(() => handler(event, ctx));
			return this.active ? result : CANCELLED_RESULTS[name];
		};
		const handlers = this.#handlers.get(name) ?? new Set();
		this.#handlers.set(name, handlers.add(guardedHandler));
		const unsubscribe = (this.pi.on as (name: string, handler: Handler) => () => void)(name, guardedHandler);
		return () => {
			handlers.delete(guardedHandler);
			unsubscribe();
		};
	}) as ExtensionAPI["on"];

	/** Calls the handlers of `event` that `on` has registered, and returns their results. */
	async replayEvent<T>(event: { type: string }, ctx: ExtensionContext): Promise<(T | undefined)[]> {
		const handlers = [...(this.#handlers.get(event.type) ?? [])];
		return Array.fromAsync(handlers, (handler) => handler(event, ctx) as Promise<T | undefined>);
	}

	/** Calls `listener` after any change to the view, the state or the running model. */
	onChange(listener: () => void): void {
		this.#changeListeners.push(listener);
	}

	notifyChange(): void {
		if (this.#hasStarted && this.active) for (const listener of this.#changeListeners) listener();
	}

	/** For the lifecycle alone: enables the handlers and the listeners. */
	completeStart(): void {
		this.#hasStarted = true;
		this.notifyChange();
	}

	/** For the lifecycle alone: cancels all work of the session. */
	close(): void {
		this.#abortController.abort();
	}

	protected setView(view: View): void {
		this.#view = view;
	}
}
