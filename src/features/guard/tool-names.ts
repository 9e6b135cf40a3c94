import { matchesWildcard } from "../../settings/schema/wildcard.ts";

/**
 * Returns true if one of `patterns` matches the tool `toolName`. A pattern with a colon is matched against `actionName`.
 * Pi replaces all punctuation in an MCP tool's name with `_`, so patterns are also tried in that spelling.
 */
export function matchesTool(patterns: readonly string[], toolName: string, actionName: string): boolean {
	const spellings = toolName.startsWith("mcp__") ? patterns.map((pattern) => pattern.replace(/[^\w*:]/g, "_")) : [];
	return [...patterns, ...spellings].some((pattern) =>
		matchesWildcard(pattern, pattern.includes(":") ? actionName : toolName),
	);
}
