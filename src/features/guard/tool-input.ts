/** Reads from the arguments of any tool which action a call selects. */
import type { ToolCallEvent, ToolInfo } from "@earendil-works/pi-coding-agent";
import { getValueAtPath, isObject } from "../../engine/types.ts";
import { listCommands } from "../../pi/session/tool-commands.ts";

/** Arguments whose value selects a tool's action. A required enum argument does so too. */
const SELECTOR_ARGUMENTS = ["action", "operation", "op", "method", "subcommand", "tool"];
/** By tool, the arguments whose presence selects an action. */
const SELECTOR_KEYS = new Map([["mcp", ["connect", "describe", "instructions", "search", "cancelTask"]]]);

function isEnum(schema: unknown): boolean {
	if (!isObject(schema)) return false;
	return "enum" in schema || "const" in schema || (Array.isArray(schema.anyOf) && schema.anyOf.every(isEnum));
}

/** Escapes the separator and the wildcard of list entries in `value`. */
function encodeAction(value: unknown): string {
	const text = typeof value === "string" ? value : JSON.stringify(value);
	return text.replace(/[%:*]/g, (character) => `%${character.charCodeAt(0).toString(16)}`);
}

/**
 * Returns the name by which lists and grants identify the call: `process:start` for a tool that selects its action by
 * an argument, `subagent:default` if that argument is absent, and the tool's name for any other tool.
 */
export function getActionName({ toolName, input }: ToolCallEvent, tool: ToolInfo | undefined): string {
	const args = input as Record<string, unknown>;
	const getSchema = (name: string): unknown => getValueAtPath(tool?.parameters, ["properties", name]);
	const requiredNames = [getValueAtPath(tool?.parameters, ["required"]) ?? []].flat().map(String);
	const selectors = [...new Set([...SELECTOR_ARGUMENTS, ...requiredNames.filter((name) => isEnum(getSchema(name)))])];
	const isPresent = (name: string): boolean => (args[name] ?? "") !== "";
	const actions = [
		...selectors.filter(isPresent).map((name) => encodeAction(args[name])),
		...(SELECTOR_KEYS.get(toolName) ?? []).filter(isPresent),
	];
	if (actions.length === 0 && selectors.some(getSchema)) actions.push("default");
	return [toolName, ...actions].join(":");
}

/**
 * Returns true if `nestedCall` is the call that `outerCall` names in its `tool` argument, with no other commands. A
 * gateway such as pi-mcp-adapter's `mcp` turns `docs_search` into a nested call of `mcp__docs__search`.
 */
export function isRelayOf(outerCall: ToolCallEvent, nestedCall: ToolCallEvent): boolean {
	const normalizeName = (name: unknown): string => `_${name}`.replace(/[\W_]+/g, "_");
	const outerCommands = listCommands(outerCall.input);
	return (
		normalizeName(nestedCall.toolName).endsWith(normalizeName(getValueAtPath(outerCall.input, ["tool"]))) &&
		listCommands(nestedCall.input).every((command) => outerCommands.includes(command))
	);
}

/** Returns true if the call may start an agent, as far as the names of the tool and of its arguments show. */
export function mayStartAgent({ toolName, input }: ToolCallEvent): boolean {
	return /agent|task|delegate|spawn/i.test(toolName) || "agent" in input;
}
