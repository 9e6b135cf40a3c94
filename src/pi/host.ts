import type * as Ai from "@earendil-works/pi-ai";
import type * as Agent from "@earendil-works/pi-coding-agent";
import type * as Tui from "@earendil-works/pi-tui";

/** The exports of Pi's package. A process can hold more than one copy of it. */
export type PiCopy = typeof Agent;

/** Pi's own modules. The entry module passes them in, because a bundle cannot import them. */
export interface Host {
	agent: PiCopy;
	tui: typeof Tui;
	ai: typeof Ai;
	/** The URL of the entry module. */
	entryUrl: string;
	/** Loads another instance of the extension, for a session that runs on `agent`. */
	activate(pi: Agent.ExtensionAPI, agent: PiCopy): void;
}

export type Model = Ai.Model<Ai.Api>;

/** Pi's parsed command line. */
export type Args = ReturnType<typeof Agent.parseArgs>;
