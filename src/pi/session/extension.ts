import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Args, Host } from "../host.ts";
import { IS_PI_CLI } from "../internals/entry-point.ts";
import type { MenuRow } from "../ui/menu-row.ts";
import type { Subcommand } from "../ui/slash-command.ts";
import { ActiveSession } from "./active-session.ts";
import type { LoadContext } from "./context.ts";
import { Hooks } from "./hooks.ts";
import type { SessionTrust } from "./trust.ts";

/** One load of the extension, with which the features register. Pi loads it again for each session and reload. */
export class Extension implements LoadContext {
	readonly pi: ExtensionAPI;
	readonly host: Host;
	/** Empty for a session that does not own the command line. */
	args: Args;
	readonly hooks = new Hooks();
	/** Loaders of the rows of the `/plan-settings` menu. They are called when it opens. */
	readonly menuRows: (() => Promise<{ rows: readonly MenuRow[] }>)[] = [];
	/** Loaders of the subcommands of `/plan-settings`. */
	readonly settingsSubcommands: (() => Promise<{ subcommands: readonly Subcommand[] }>)[] = [];

	readonly #sessionListeners: ((session: ActiveSession) => void)[] = [];
	#session?: ActiveSession;

	constructor(pi: ExtensionAPI, host: Host) {
		this.pi = pi;
		this.host = host;
		this.args = host.agent.parseArgs(IS_PI_CLI ? process.argv.slice(2) : []);
	}

	/** `undefined` until the session has started. */
	get session(): ActiveSession | undefined {
		return this.#session;
	}

	/**
	 * Calls `attach` once the session exists and has its view, before its state is read and its model is chosen.
	 * Returns a promise of the result of `attach`.
	 */
	onSession<T>(attach: (session: ActiveSession) => T): Promise<T> {
		return new Promise((resolve) => this.#sessionListeners.push((session) => resolve(attach(session))));
	}

	/** Called only by the lifecycle. Loads the settings, and attaches every feature to the new session. */
	createSession(ctx: ExtensionContext, trust: SessionTrust): ActiveSession {
		this.#session = new ActiveSession(this, ctx, trust);
		for (const listener of this.#sessionListeners) listener(this.#session);
		return this.#session;
	}
}
