import type {
	ToolCallEvent,
	ToolCallEventResult,
	ToolResultEvent,
	ToolResultEventResult,
} from "@earendil-works/pi-coding-agent";
import type { ActiveSession } from "../../pi/session/active-session.ts";
import { getContentText } from "../../pi/session/serialization.ts";
import type { Slice } from "../../pi/session/state.ts";
import { listCommands } from "../../pi/session/tool-commands.ts";
import { DirectoryAccess } from "./directory-access.ts";
import { listArgumentDirectories, listCommandDirectories, listResultDirectories } from "./reached-directories.ts";

/** The tools whose result shows what is below their `path`. */
const SEARCH_TOOLS = ["grep", "find"];

/** What a tool call names. */
interface Call {
	/** The directories of its `path`. */
	directories: string[];
	commands: string[];
}

/** Applies the limits of each directory that a prompt, a tool call or its result reaches. */
export class ContentGuard {
	readonly #session: ActiveSession;
	readonly #access: DirectoryAccess;
	/** The calls whose result is checked too, by their input. Another handler may rewrite that input in place. */
	readonly #calls = new WeakMap<object, Call>();

	constructor(session: ActiveSession, readRoots: Slice<string[]>) {
		this.#session = session;
		this.#access = new DirectoryAccess(session, readRoots);
	}

	/** Returns why the running model must not receive one of `paths`. With `isJoinedAnyway`, they join even then. */
	authorizePaths(paths: readonly string[], isJoinedAnyway = false): string | undefined {
		const directories = paths.flatMap((path) => this.#listArgumentDirectories(path));
		if (isJoinedAnyway) this.#access.join(directories);
		return this.#authorize(directories);
	}

	/** Blocks `event` if its `path`, or a path in one of its shell commands, is forbidden to the running model. */
	async checkCall({ toolName, input }: ToolCallEvent): Promise<ToolCallEventResult | undefined> {
		const { path = SEARCH_TOOLS.includes(toolName) ? "." : undefined } = input as { path?: unknown };
		// The result of `write` shows nothing of the file.
		const directories = typeof path === "string" && toolName !== "write" ? this.#listArgumentDirectories(path) : [];
		const commands = listCommands(input);
		if (SEARCH_TOOLS.includes(toolName) || commands.length > 0) this.#calls.set(input, { directories, commands });
		const refusal = this.#authorize([...directories, ...(await this.#listCommandDirectories(commands)).directories]);
		return refusal ? { block: true, reason: `Blocked: ${refusal}` } : undefined;
	}

	/** Replaces a result that shows a forbidden directory. Checking a search beforehand would walk the whole tree. */
	async checkResult({ toolName, input, content }: ToolResultEvent): Promise<ToolResultEventResult | undefined> {
		const call = this.#calls.get(input);
		// Pi would pass the result on if this handler threw.
		const refusal =
			call &&
			(await this.#authorizeResult(call, getContentText(content)).catch(
				(error: Error) => `The limits of the directories in the result cannot be checked: ${error.message}`,
			));
		if (!refusal) return undefined;
		const advice = SEARCH_TOOLS.includes(toolName)
			? "Search a path that does not include it."
			: "The command has run, and only its output is withheld.";
		const text = `Blocked: ${refusal} ${advice}`;
		return { content: [{ type: "text", text }], details: {}, structuredContent: {}, isError: true };
	}

	/** The user's own `command` always runs. Its output enters the conversation, so the directories that it names join. */
	async joinUserCommand(command: string): Promise<void> {
		const { directories } = await this.#listCommandDirectories([command]);
		if (this.#access.join(directories)) await this.#session.models.syncModel({ announce: true });
	}

	/** Applies the limits that directories have got since they were read. */
	async applyNewLimits(): Promise<void> {
		if (this.#access.joinReadDirectories()) await this.#session.models.syncModel({ announce: true });
	}

	async #authorizeResult(call: Call, text: string): Promise<string | undefined> {
		// A command's paths are resolved again, because it may have created them, as `git clone` does.
		const { directories, workingDirectories } = await this.#listCommandDirectories(call.commands);
		const roots = call.commands.length > 0 ? workingDirectories : call.directories;
		const { pathRules } = this.#session.view.configPaths;
		return this.#authorize([...directories, ...listResultDirectories(text, roots, pathRules)]);
	}

	#authorize(directories: readonly string[]): string | undefined {
		return directories.length > 0 ? this.#access.authorize(directories, this.#session.models.running) : undefined;
	}

	#listArgumentDirectories(path: string): string[] {
		const { ctx, view } = this.#session;
		return listArgumentDirectories(path, ctx.cwd, view.configPaths.pathRules);
	}

	#listCommandDirectories(commands: readonly string[]): ReturnType<typeof listCommandDirectories> {
		const { ctx, view } = this.#session;
		return listCommandDirectories(commands, ctx.cwd, view.configPaths.pathRules);
	}
}
