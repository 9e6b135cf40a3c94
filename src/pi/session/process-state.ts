import { AsyncLocalStorage } from "node:async_hooks";
import type { ExtensionContext, SessionStartEvent } from "@earendil-works/pi-coding-agent";
import type { JsonObject } from "../../engine/types.ts";
import type { Choices } from "../../selection/choices.ts";
import type { Trust } from "../../settings/layers/index.ts";
import type { Mode, Selection } from "../../settings/schema/selection.ts";
import type { Host, PiCopy } from "../host.ts";

/** The identity of a session. Pi keeps it across a reload. */
export type SessionKey = ExtensionContext["sessionManager"];

/** What a child session inherits. It is JSON, because the child may run in another process. */
export interface ParentSession {
	/** The id of the top-level session, also for a child of a child. */
	sessionId: string;
	cwd: string;
	mode: Mode;
	/** The parent's trust decisions, by project directory. */
	trust: Record<string, Trust>;
	/** Set while the parent's requests are held. Its running model is then not the user's choice. */
	hold?: { modelKey: string; reason: string };
	/** The result of `Hooks.exportBudget`. */
	budget?: unknown;
	/** The result of `SessionRestrictions.exportLimits`. */
	limits?: unknown;
	/** The value of `SessionRestrictions.directories`. */
	directories?: unknown;
}

/** A child session's connection to its parent. */
export interface ParentLink {
	isInProcess: boolean;
	/** Returns the parent's current state, or its last one if it has ended. An unchanged state is the same object. */
	read(): ParentSession;
	/** Adds `directories`, whose content the child's answer may hold, to the parent's restricted directories. */
	reportDirectories(directories: unknown): void;
}

/** How a session was created. */
export interface SessionOrigin {
	agentDir?: string;
	/** Its `ModelRuntime`. */
	runtime: object;
	/** The session in whose start, command or run it was first used. */
	creator?: SessionKey;
	/** False if Pi chose the model. */
	isModelGiven: boolean;
	/** False if it was prompted without `bindExtensions`, so that it gets no `session_start`. */
	isBound: boolean;
	/** Pending while pi-layers is being loaded into it. */
	injection?: Promise<void>;
}

/** One load of the extension, as other loads and the gate use it. */
export interface Instance {
	/** The context of its session, or `undefined` unless that session is running. */
	readonly ctx?: ExtensionContext;
	/** Returns why no request may go to `selection` now, or `undefined` if one may. */
	findRefusal(selection: Selection): string | undefined;
	/** Returns true if a limit forbids `selection`. Holds and budgets do not count. */
	isForbidden(selection: Selection): boolean;
	/** Shows `refusal` to the user. `isOwnRequest` is false for a child's request, which does not fail this session's run. */
	reportRefusal(refusal: string, isOwnRequest: boolean): void;
	/** The link that its children in this process use. */
	readonly childLink: ParentLink;
}

/** The state that a session needs after `/reload`, and that is not stored in its file. */
export interface Handoff {
	choices: Choices;
	state: Readonly<JsonObject>;
	wasAskedByPi: boolean;
}

interface ProcessState {
	/** The instance of the top-level session. It stays after the session ends, to enforce its limits until the next starts. */
	current?: Instance;
	/** The first instance loaded while no session is active. It enforces limits until `session_start`. */
	pendingInstance?: Instance;
	/** The instances that have started, children included. Ended ones are removed when another starts. */
	instances: Map<SessionKey, Instance>;
	/** `Host.activate` of the release that was loaded last. */
	activate?: Host["activate"];
	mode?: ExtensionContext["mode"];
	/** The reason of the last `session_shutdown`, which is also that of the next `session_start`. */
	nextReason?: SessionStartEvent["reason"];
	handoff?: Handoff;
	/** Notices to show again after a reload has cleared the screen. */
	notices?: string;
	/** The keys of the statuses that an RPC client still shows. Pi does not clear them when a session ends. */
	statuses: Set<string>;
	/** The directories whose trust question the user has dismissed. */
	dismissedTrustQuestions: Set<string>;
	/** The composer's prompts, oldest first. Like Pi's own editor, it keeps them across sessions. */
	history: string[];
	/** The editor factory that a session of ours set last. */
	composer?: unknown;
	/** The value of `PARENT_VARIABLE` that this process inherited. */
	inheritedParent?: string;
	/** The files through which this process exchanges state with child processes. They are removed at exit. */
	channelFiles: Set<string>;
	/** The keys of the patches that `patchMethod` has applied, by prototype. */
	patchedMethods: WeakMap<object, Set<string>>;
	/** The loaded copies of Pi's package, by their `AgentSession` class. */
	piCopies: Map<unknown, PiCopy>;
	/** The patches that `patchEveryCopy` applies to each new copy. */
	copyPatches: Map<string, (copy: PiCopy) => void>;
	origins: WeakMap<SessionKey, SessionOrigin>;
	/** The session whose `prompt` or `bindExtensions` is the asynchronous caller. */
	callingSession: AsyncLocalStorage<SessionKey>;
	/** The settings managers whose default model Pi has read. */
	defaultModelReaders: WeakSet<object>;
	/** The link of each child session to its parent. */
	parentLinks: WeakMap<SessionKey, ParentLink>;
	/** The abort signals of the runs whose current request the gate has refused. */
	refusedRuns: WeakSet<AbortSignal>;
}

/** The environment variable through which a child process finds its parent session. */
export const PARENT_VARIABLE = "PI_LAYERS_PARENT";

/** The number changes with the shape of `ProcessState`: after an update and `/reload`, the old gate still reads its own. */
const STATE_KEY = Symbol.for("pi-layers.process.2");
const globals: typeof globalThis & { [STATE_KEY]?: ProcessState } = globalThis;
globals[STATE_KEY] ??= {
	instances: new Map(),
	statuses: new Set(),
	dismissedTrustQuestions: new Set(),
	history: [],
	inheritedParent: process.env[PARENT_VARIABLE],
	channelFiles: new Set(),
	patchedMethods: new WeakMap(),
	piCopies: new Map(),
	copyPatches: new Map(),
	origins: new WeakMap(),
	callingSession: new AsyncLocalStorage(),
	defaultModelReaders: new WeakSet(),
	parentLinks: new WeakMap(),
	refusedRuns: new WeakSet(),
};

/** The state that outlives an instance. Pi loads the extension again for each session and reload. */
export const processState: ProcessState = globals[STATE_KEY];
