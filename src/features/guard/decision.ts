import { isAbsolute, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import type { ToolCallEvent } from "@earendil-works/pi-coding-agent";
import { quoteValue } from "../../engine/format.ts";
import type { ActiveSession } from "../../pi/session/active-session.ts";
import { getParent } from "../../pi/session/parent.ts";
import { listCommands } from "../../pi/session/tool-commands.ts";
import type { OutputFile } from "../../sandbox/outputs.ts";
import { describeUnreadableList } from "./block-lists.ts";
import type { PiShell } from "./pi-shell.ts";
import type { Grant, SessionGrants } from "./session-grants.ts";
import { getActionName, isRelayOf } from "./tool-input.ts";
import { matchesTool } from "./tool-names.ts";
import { resolveWritableFile } from "./writable.ts";

const WRITING_TOOLS = ["edit", "write", "powershell"];
/** Pi's tools declare no hints. Extensions re-register these four, to render them or to run them remotely. */
const READING_TOOLS = ["read", "grep", "find", "ls"];
/** Pi's tools that call or load other tools. Each nested call is classified separately. */
const DISPATCHING_TOOLS = ["codemode", "tool_search"];
/** The tools through which a child of pi-subagents reports to its parent. They declare no hints. */
const CHILD_REPORTING_TOOLS = ["contact_supervisor", "structured_output"];

/** A call whose effect the guard cannot determine. */
export interface UnknownCall {
	verdict: "unknown";
	reason: string;
	/** What the user must allow for the call to run. */
	grants: Grant[];
	/** Set only for a `bash` call, which the sandbox can run: the files that its redirects may write. */
	outputs?: OutputFile[];
}

export type GuardDecision = { verdict: "read" } | { verdict: "write"; reason: string } | UnknownCall;

/** The inputs of a decision, other than the call. */
export interface GuardContext {
	session: ActiveSession;
	grants: SessionGrants;
	/** The real paths of the writable directories. */
	directories: readonly string[];
	getShell(): Promise<PiShell>;
	/** The allowed call that made this nested call, if it has a `tool` argument. */
	outerCall?: ToolCallEvent;
}

const READ: GuardDecision = { verdict: "read" };

/** Classifies the shell text `command`. Unless `isBashCall`, its working directory is not known. */
async function classifyShellCommand(
	{ session: { view }, grants, directories, getShell }: GuardContext,
	command: string,
	isBashCall: boolean,
): Promise<GuardDecision> {
	const unreadableReason = describeUnreadableList(view, "guard.blockCommands");
	if (unreadableReason) return { verdict: "write", reason: unreadableReason };
	// The shell parser and the rules are a separate bundle, which is loaded for the first command.
	const [{ analyzeCommand }, { path: shell, directory, redefinedNames }] = await Promise.all([
		import("../../shell/judge.ts"),
		getShell(),
	]);
	const resolveOutput = (target: string): string | undefined =>
		isBashCall || isAbsolute(target) ? resolveWritableFile(view, directories, directory, target) : undefined;
	const { verdict, reason, suggestedEntries, outputs, truncatedOutputs } = analyzeCommand(command, {
		allowCommands: [...view.settings.guard.allowCommands, ...grants.commands],
		blockCommands: view.settings.guard.blockCommands,
		shell,
		redefinedNames,
		isWritable: (target) => resolveOutput(target) !== undefined,
	});
	if (verdict === "write") return { verdict, reason };
	if ((verdict === "read" && redefinedNames) || grants.allowsScript(command)) return READ;
	const truncatedPaths = new Set(truncatedOutputs.map(resolveOutput));
	const outputPaths = new Set(outputs.flatMap((target) => resolveOutput(target) ?? []));
	return {
		verdict: "unknown",
		reason: redefinedNames ? reason : "the guard cannot tell what Pi's shellCommandPrefix defines",
		grants: [
			suggestedEntries.length > 0
				? { list: "commands", entries: suggestedEntries }
				: { list: "scripts", entries: [command] },
		],
		outputs: [...outputPaths].map((path) => ({ path, isAppendOnly: !truncatedPaths.has(path) })),
	};
}

/** Returns true if `write` or `edit` may write `path`. They accept a file URL, and resolve `..` before any link. */
function isWritablePath({ session: { view, ctx }, directories }: GuardContext, path: string): boolean {
	const expandedPath = path.startsWith("file://") ? fileURLToPath(path) : view.configPaths.pathRules.expandHome(path);
	return resolveWritableFile(view, directories, ctx.cwd, resolve(ctx.cwd, expandedPath)) !== undefined;
}

/** Returns the most restrictive of `decisions`. An unknown result needs the grants of all of them. */
function combineDecisions(decisions: readonly GuardDecision[]): GuardDecision {
	const writeDecision = decisions.find(({ verdict }) => verdict === "write");
	const unknownCalls = decisions.filter((decision) => decision.verdict === "unknown");
	if (writeDecision || unknownCalls.length === 0) return writeDecision ?? READ;
	const reason = [...new Set(unknownCalls.map((call) => call.reason))].join(", and ");
	return { verdict: "unknown", reason, grants: unknownCalls.flatMap((call) => call.grants) };
}

/** Classifies the tool call `event`. Outside Plan, only `guard.blockTools` applies. */
export async function classifyToolCall(context: GuardContext, event: ToolCallEvent): Promise<GuardDecision> {
	const { session, grants, outerCall } = context;
	const { toolName: name, input } = event;
	const { allowTools, blockTools } = session.view.settings.guard;
	const tool = session.pi.getAllTools().find((candidate) => candidate.name === name);
	const actionName = getActionName(event, tool);
	const subject = `the ${quoteValue(actionName)} tool`;
	const isOwnTool = session.hooks.tools.has(name);
	// A bare `*` must not block the tools that end Plan.
	const blockPatterns = isOwnTool ? blockTools.filter((pattern) => pattern !== "*") : blockTools;
	if (matchesTool(blockPatterns, name, actionName)) {
		return { verdict: "write", reason: `${subject} is in guard.blockTools` };
	}
	if (isOwnTool || session.mode !== "plan") return READ;
	const unreadableReason = describeUnreadableList(session.view, "guard.blockTools");
	if (unreadableReason) return { verdict: "write", reason: unreadableReason };

	const { command, path } = input as { command?: unknown; path?: unknown };
	if (name === "bash" && typeof command === "string") return classifyShellCommand(context, command, true);
	if (WRITING_TOOLS.includes(name)) {
		const isAllowed = name !== "powershell" && typeof path === "string" && isWritablePath(context, path);
		return isAllowed ? READ : { verdict: "write", reason: `${subject} can change files` };
	}
	if (CHILD_REPORTING_TOOLS.includes(name) && getParent(session.ctx)) return READ;
	const decisions = await Promise.all(listCommands(input).map((text) => classifyShellCommand(context, text, false)));
	const isDispatcher = tool?.sourceInfo.source === "builtin" && DISPATCHING_TOOLS.includes(name);
	const isReadOnly = tool?.annotations?.readOnlyHint ?? READING_TOOLS.includes(name);
	// The user has already allowed this call, as the argument of the outer one.
	if (outerCall && isRelayOf(outerCall, event)) return decisions.find(({ verdict }) => verdict === "write") ?? READ;
	if (!isReadOnly && !isDispatcher && !matchesTool(allowTools, name, actionName) && !grants.allowsTool(actionName)) {
		const reason = `${subject} does not declare that it only reads`;
		decisions.unshift({ verdict: "unknown", reason, grants: [{ list: "tools", entries: [actionName] }] });
	}
	return combineDecisions(decisions);
}
