import type { ToolCallEvent, ToolResultEvent, ToolResultEventResult } from "@earendil-works/pi-coding-agent";
import { escapeControlCharacters, truncateText } from "../../engine/format.ts";
import type { SessionContext } from "../../pi/session/context.ts";
import type { SandboxPaths } from "../../sandbox/arguments.ts";
import { acquireScratchDirectory } from "../../sandbox/directories.ts";
import type { OutputFile } from "../../sandbox/outputs.ts";
import { probeSandbox, type SandboxFailure } from "../../sandbox/probe.ts";
import { SandboxRun, type UnsavedOutput } from "../../sandbox/run.ts";
import { type ConfigPaths, formatPath } from "../../settings/layers/index.ts";
import type { PiShell } from "./pi-shell.ts";
import type { ScratchDirectory } from "./scratch.ts";

const MAX_LISTED_PATHS = 5;
const MAX_NOTES = 5;
const HINT = 'To ask the user to run a command outside, make "# unsandboxed" its first line.';

/** Returns true if `command` has the comment with which the model asks to run it outside the sandbox. */
export function requestsUnsandboxed(command: string): boolean {
	return /(?:^|\s)# ?unsandboxed\b/.test(command);
}

export function describeSandboxFailure({ cause, remedy }: SandboxFailure): string {
	return [`The sandbox does not work here: ${cause}.`, remedy].filter(Boolean).join(" ");
}

function describeDiscardedWrites(configPaths: ConfigPaths, discarded: readonly string[]): string {
	if (discarded.length === 0) return "It made no write that had to be discarded.";
	const paths = discarded
		.slice(0, MAX_LISTED_PATHS)
		.map((path) => escapeControlCharacters(truncateText(formatPath(configPaths, path))));
	const suffix = discarded.length > MAX_LISTED_PATHS ? ` and ${discarded.length - MAX_LISTED_PATHS} more` : "";
	return `These writes were discarded: ${paths.join(", ")}${suffix}.`;
}

function describeUnsavedOutput(configPaths: ConfigPaths, { path, cause, backupPath }: UnsavedOutput): string {
	const backupNote = backupPath ? ` The command's version is ${backupPath}.` : "";
	return escapeControlCharacters(
		`The output to ${formatPath(configPaths, path)} was not saved: ${cause}. The file's earlier content is intact.${backupNote}`,
	);
}

/** Rewrites `bash` calls to run in the sandbox, and appends the outcome to each result. */
export class SandboxRunner {
	readonly #session: SessionContext;
	readonly #scratch: ScratchDirectory;
	/** The unfinished runs, by tool call id. */
	readonly #runs = new Map<string, SandboxRun>();
	/** The notes of nested calls, such as codemode's, by the outer call's id. The model sees only the outer result. */
	readonly #innerNotes = new Map<string, Set<string>>();
	/** Cached while the sandbox works. A failure is not cached, since the user may fix its cause. */
	#paths?: SandboxPaths;
	#hasWarned = false;
	#hasHinted = false;

	constructor(session: SessionContext, scratch: ScratchDirectory) {
		this.#session = session;
		this.#scratch = scratch;
		session.on("tool_result", (event) => this.#annotateResult(event));
		// A call that is aborted early, or that another extension blocks, has no result.
		session.on("agent_end", () => this.finishAll());
	}

	async probe({ path: shell }: PiShell): Promise<SandboxPaths | SandboxFailure> {
		const { pi, ctx, view } = this.#session;
		const { cwd } = ctx;
		const bash = pi.getAllTools().find(({ name }) => name === "bash");
		if (bash && bash.sourceInfo.source !== "builtin") {
			return { cause: "another extension provides the bash tool, and may run commands on another machine" };
		}
		// Other shells quote differently, so a part of the command could end up outside.
		const { isBourneShell } = await import("../../shell/judge.ts");
		if (!isBourneShell(shell)) return { cause: "Pi's shellPath is not a shell like bash or zsh" };
		if (!acquireScratchDirectory(this.#scratch.path))
			return { cause: `the directory ${this.#scratch.path} cannot be used` };
		const probeResult =
			this.#paths ?? (await probeSandbox({ shell, cwd, project: view.configPaths.root, scratch: this.#scratch.path }));
		if (!("cause" in probeResult)) this.#paths = probeResult;
		return probeResult;
	}

	/**
	 * Rewrites the call's command to run in the sandbox. Returns false, with no change, if the sandbox is unavailable.
	 */
	async wrapCall(
		{ toolCallId, input }: ToolCallEvent,
		shell: PiShell,
		outputs: readonly OutputFile[],
	): Promise<boolean> {
		const probeResult = await this.probe(shell);
		if ("cause" in probeResult) {
			// On other systems the user has no remedy.
			if (!this.#hasWarned && process.platform === "linux") {
				this.#session.notices.warn(
					`${describeSandboxFailure(probeResult)} Without it, tests and scripts in Plan need your consent.`,
				);
			}
			this.#hasWarned = true;
			return false;
		}
		const call = input as { command: string };
		// Pi runs the prefix outside, and its aliases and functions do not reach the shell inside.
		const command = shell.prefix ? `${shell.prefix}\n${call.command}` : call.command;
		const run = new SandboxRun(probeResult, command, outputs);
		this.#runs.set(toolCallId, run);
		call.command = run.commandLine;
		return true;
	}

	async finishAll(): Promise<void> {
		const runs = [...this.#runs.values()];
		this.#runs.clear();
		this.#innerNotes.clear();
		await Promise.allSettled(runs.map((run) => run.finish()));
	}

	async #annotateResult(event: ToolResultEvent): Promise<ToolResultEventResult | undefined> {
		const { toolCallId, parentToolCallId, content, structuredContent, isError } = event;
		const run = this.#runs.get(toolCallId);
		this.#runs.delete(toolCallId);
		const notes = run ? [await this.#finishRun(run, isError)] : [...(this.#innerNotes.get(toolCallId) ?? [])];
		if (notes.length === 0) return undefined;
		if (parentToolCallId) {
			this.#innerNotes.set(parentToolCallId, new Set([...(this.#innerNotes.get(parentToolCallId) ?? []), ...notes]));
		}
		// Pi would parse a note in square brackets as its own footer, and hide it from the user.
		const lines = notes.slice(0, MAX_NOTES).map((note) => `(${note})`);
		return { content: [...content, { type: "text", text: lines.join("\n") }], structuredContent };
	}

	/** Finishes `run`, and returns the note for the tool result. */
	async #finishRun(run: SandboxRun, hasFailed: boolean): Promise<string> {
		const { view, ctx } = this.#session;
		const hint = ctx.hasUI && (hasFailed || !this.#hasHinted) ? ` ${HINT}` : "";
		this.#hasHinted = true;
		try {
			const { started, discarded, unsaved = [] } = await run.finish();
			const sentences = [
				...unsaved.map((output) => describeUnsavedOutput(view.configPaths, output)),
				describeDiscardedWrites(view.configPaths, discarded),
			];
			if (started) return `Ran in a sandbox, with no network. ${sentences.join(" ")}${hint}`;
			this.#paths = undefined;
			return "The sandbox did not start, so the command did not run. You may try it again.";
		} catch (error) {
			return `Ran in a sandbox, and what it wrote may be lost: ${escapeControlCharacters((error as Error).message)}`;
		}
	}
}
