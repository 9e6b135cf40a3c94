import type { ToolCallEvent, ToolCallEventResult } from "@earendil-works/pi-coding-agent";
import { formatAlternatives } from "../../engine/format.ts";
import type { ActiveSession } from "../../pi/session/active-session.ts";
import { getParent } from "../../pi/session/parent.ts";
import { listCommands } from "../../pi/session/tool-commands.ts";
import { acquireScratchDirectory } from "../../sandbox/directories.ts";
import { formatPath } from "../../settings/layers/index.ts";
import { classifyToolCall } from "./decision.ts";
import { inspectShell, type PiShell } from "./pi-shell.ts";
import { askPermission } from "./question.ts";
import { ReadEnvironment } from "./read-environment.ts";
import { describeSandboxFailure, requestsUnsandboxed, SandboxRunner } from "./sandbox-runner.ts";
import type { ScratchDirectory } from "./scratch.ts";
import { SessionGrants } from "./session-grants.ts";
import { listWritableDirectories } from "./writable.ts";

type CallResult = ToolCallEventResult | undefined;

/** Decides for each tool call whether it runs, runs in the sandbox, needs the user's permission, or is blocked. */
export class Guard {
	readonly #session: ActiveSession;
	readonly #scratch: ScratchDirectory;
	readonly #grants: SessionGrants;
	readonly #sandbox: SandboxRunner;
	readonly #environment: ReadEnvironment;
	/** The calls of this run that were allowed and that name another tool, by tool call id. */
	readonly #relayCalls = new Map<string, ToolCallEvent>();
	#shell?: Promise<PiShell>;
	#queue: Promise<unknown> = Promise.resolve();
	/** True once the user has been told, in this run, how to switch to Build. */
	#hasShownBuildHint = false;

	constructor(session: ActiveSession, scratch: ScratchDirectory) {
		this.#session = session;
		this.#scratch = scratch;
		this.#grants = new SessionGrants(session);
		this.#sandbox = new SandboxRunner(session, scratch);
		this.#environment = new ReadEnvironment(session);
		session.on("agent_start", () => {
			// The files that the shell's prefix sources may change between two prompts.
			this.#shell = undefined;
			this.#hasShownBuildHint = false;
			this.#relayCalls.clear();
		});
	}

	/** Returns the result for `event`. Concurrent calls are queued, so that one answer can cover the later ones. */
	decide(event: ToolCallEvent): Promise<CallResult> {
		const result = this.#queue.then(async () => {
			const refusal = await this.#decide(event);
			if (!refusal && "tool" in event.input) this.#relayCalls.set(event.toolCallId, event);
			return refusal;
		});
		this.#queue = result.catch(() => {});
		return result;
	}

	/** Returns the lines for `explain` of the key at `path` that say whether the sandbox works on this machine. */
	async explain(path: readonly string[]): Promise<string[]> {
		const { modes, guard } = this.#session.view.settings;
		const isRelevantKey = path.every((key, index) => key === ["guard", "unknown"][index]);
		if (!isRelevantKey || !modes || guard.unknown !== "sandbox") return [];
		const probeResult = await this.#sandbox.probe(await this.#getShell());
		return "cause" in probeResult
			? [`In Plan, guard.unknown acts as "ask". ${describeSandboxFailure(probeResult)}`]
			: ["In Plan, the sandbox is in force: commands that the guard cannot judge run in it."];
	}

	close(): Promise<void> {
		this.#environment.restoreAll();
		return this.#sandbox.finishAll();
	}

	readonly #getShell = (): Promise<PiShell> => {
		this.#shell ??= inspectShell(this.#session);
		return this.#shell;
	};

	#listWritableDirectories(): string[] {
		const { path } = this.#scratch;
		return [...(acquireScratchDirectory(path) ? [path] : []), ...listWritableDirectories(this.#session.view)];
	}

	async #decide(event: ToolCallEvent): Promise<CallResult> {
		const session = this.#session;
		const { view, mode } = session;
		const commands = listCommands(event.input);
		const mayWrite = mode === "plan" && (commands.length > 0 || ["write", "edit"].includes(event.toolName));
		const directories = mayWrite ? this.#listWritableDirectories() : [];
		const outerCall = this.#relayCalls.get(event.parentToolCallId ?? "");
		const context = { session, grants: this.#grants, directories, getShell: this.#getShell, outerCall };
		const decision = await classifyToolCall(context, event);
		if (decision.verdict === "read") {
			if (commands.length > 0) this.#environment.apply(event.toolCallId, commands);
			return undefined;
		}
		const policy = view.settings.guard.unknown;
		if (mode !== "plan") return { block: true, reason: `Blocked: ${decision.reason}. Stay in Build mode.` };
		if (decision.verdict === "write") return this.#refuse(decision.reason, directories);
		if (policy === "allow") return undefined;
		if (policy === "block") return this.#refuse(decision.reason);

		const remarks: string[] = [];
		if (policy === "sandbox" && decision.outputs) {
			if (commands.some(requestsUnsandboxed)) remarks.push("The agent asks to run it outside the sandbox.");
			else if (await this.#sandbox.wrapCall(event, await this.#getShell(), decision.outputs)) return undefined;
		}
		if (!session.ctx.hasUI) return this.#refuse(`${decision.reason}, and there is no user to ask`);
		const isAllowed = await askPermission(session, this.#grants, event, decision, remarks);
		return isAllowed ? undefined : this.#formatRefusal(`${decision.reason}, and the user did not allow it`);
	}

	/** Blocks a call that the user was not asked about, and tells the user once per run how to switch to Build. */
	#refuse(reason: string, directories?: readonly string[]): CallResult {
		const { ctx, view, notices } = this.#session;
		if (ctx.hasUI && !this.#hasShownBuildHint && !getParent(ctx)) {
			const { toggleMode, toggleModeInEditor } = view.settings.shortcuts;
			const keys = ctx.mode === "tui" ? [...toggleModeInEditor, ...toggleMode] : [];
			const keyHint = keys.length > 0 ? `, or press ${formatAlternatives(keys)}` : "";
			notices.info(`Plan mode blocked a change. To switch to Build, type /build <task>${keyHint}.`);
			this.#hasShownBuildHint = true;
		}
		return this.#formatRefusal(reason, directories);
	}

	/** Returns the result for the model, which names the writable `directories`. A child has no plan tools. */
	#formatRefusal(reason: string, directories: readonly string[] = []): CallResult {
		const { ctx, view } = this.#session;
		const paths = directories.map((directory) => formatPath(view.configPaths, directory)).join(", ");
		const sentences = [
			`Blocked in Plan mode: ${reason}. Reading still works.`,
			paths && `So do write, edit and > with a literal path in ${paths}, except on settings files and .git.`,
			getParent(ctx)
				? "Report this step in your answer instead."
				: `Put this step in the plan, and call submit_plan when the plan is ready.${ctx.hasUI ? " The user can switch to Build with /build <task>." : ""}`,
		];
		return { block: true, reason: sentences.filter(Boolean).join(" ") };
	}
}
