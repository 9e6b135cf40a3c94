import type { SessionContext } from "../../pi/session/context.ts";

/**
 * `git diff`, `git describe` and `git commit --dry-run` refresh the index even without optional locks. This function,
 * which bash imports from the environment, gives them a temporary copy of the index.
 */
const GIT_FUNCTION = `() {
	local args=("$@") count=0 index copy status=0
	while [[ \${args[count]-} == -* ]]; do
		case \${args[count]} in -C | -c | --git-dir | --work-tree | --namespace) count=$((count + 1)) ;; esac
		count=$((count + 1))
	done
	if [[ "\${args[count]-} \${args[count + 1]-}" =~ ^(diff |describe |commit --dry-run$) ]] &&
		index=$(command git "\${@:1:count}" rev-parse --path-format=absolute --git-path index 2>/dev/null) &&
		copy=$(command mktemp -d 2>/dev/null); then
		if command cp -p "$index" "$copy/index" 2>/dev/null; then local -x GIT_INDEX_FILE=$copy/index; fi
		command git "$@" || status=$?
		command rm -rf "$copy"
		return $status
	fi
	command git "$@"
}`;

export const GIT_FUNCTION_VARIABLE = "BASH_FUNC_git%%";

/** Variables that stop read-only commands from writing caches into the project. */
const VARIABLES = { GIT_OPTIONAL_LOCKS: "0", PYTHONDONTWRITEBYTECODE: "1" };

/** For each variable that is overridden in this process: its original value, and the calls that need the override. */
const overrides = new Map<string, { originalValue: string | undefined; calls: Set<object> }>();

/**
 * Overrides variables in `process.env` for the duration of a tool call in Plan. Unlike a rewritten command, that works
 * with any shell and any tool, and other extensions still see the command that the model wrote.
 */
export class ReadEnvironment {
	/** By tool call id, a token that is unique in the process. */
	readonly #calls = new Map<string, object>();

	constructor(session: SessionContext) {
		session.on("tool_result", ({ toolCallId }) => this.#restore(toolCallId));
		// A call that is aborted early, or that another extension blocks, has no result.
		session.on("agent_end", () => this.restoreAll());
	}

	/** Overrides the variables until the call `toolCallId`, which runs the read-only `commands`, has a result. */
	apply(toolCallId: string, commands: readonly string[]): void {
		const mayRefreshIndex = commands.some((text) => /\bgit\b/.test(text) && /\b(?:diff|describe|commit)\b/.test(text));
		const variables = { ...VARIABLES, ...(mayRefreshIndex && { [GIT_FUNCTION_VARIABLE]: GIT_FUNCTION }) };
		const call = this.#calls.get(toolCallId) ?? {};
		this.#calls.set(toolCallId, call);
		for (const [name, value] of Object.entries(variables)) {
			const override = overrides.get(name) ?? { originalValue: process.env[name], calls: new Set() };
			override.calls.add(call);
			overrides.set(name, override);
			process.env[name] = value;
		}
	}

	restoreAll(): void {
		for (const toolCallId of this.#calls.keys()) this.#restore(toolCallId);
	}

	#restore(toolCallId: string): void {
		const call = this.#calls.get(toolCallId);
		if (!call) return;
		this.#calls.delete(toolCallId);
		for (const [name, { originalValue, calls }] of overrides) {
			calls.delete(call);
			if (calls.size > 0) continue;
			overrides.delete(name);
			if (originalValue === undefined) delete process.env[name];
			else process.env[name] = originalValue;
		}
	}
}
