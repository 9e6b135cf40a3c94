import type { ToolInfo } from "@earendil-works/pi-coding-agent";
import { formatSuggestion, quoteValue } from "../../engine/format.ts";
import { isObject } from "../../engine/types.ts";
import type { ActiveSession } from "../../pi/session/active-session.ts";
import type { SessionContext } from "../../pi/session/context.ts";
import { getAppliedPresetName } from "../../selection/presets.ts";
import { isProject } from "../../settings/layers/index.ts";
import { matchesWildcard } from "../../settings/schema/wildcard.ts";

interface ToolFilter {
	preset: string;
	/** The patterns of the user's layer and of each project's. A tool must match a pattern in every list. */
	patternLists: string[][];
	/** False if only a project has a list, which can disable tools but not enable them. */
	canEnable: boolean;
}

/** For each tool that a preset has enabled or disabled in this session, whether it is enabled without a preset. */
type BaselineStates = Record<string, boolean>;

const NO_FILTER = "none";

const isMcpTool = (name: string): boolean => name.startsWith("mcp__");

function getToolFilter({ view, choices }: ActiveSession): ToolFilter | undefined {
	const preset = getAppliedPresetName(view, choices);
	const values = preset ? view.merged.getEffectiveValues(["presets", preset, "tools"]) : [];
	if (!preset || values.length === 0) return undefined;
	// Pi replaces `-` by `_` in the names of MCP tools.
	const patternLists = values.map(({ value }) =>
		(value as string[]).map((pattern) => (isMcpTool(pattern) ? pattern.replaceAll("-", "_") : pattern)),
	);
	return { preset, patternLists, canEnable: values.some(({ layer }) => !isProject(layer)) };
}

function matchesFilter({ patternLists }: ToolFilter, name: string): boolean {
	return patternLists.every((patterns) => patterns.some((pattern) => matchesWildcard(pattern, name)));
}

function isToolAllowed({ hooks }: SessionContext, filter: ToolFilter | undefined, name: string): boolean {
	return !filter || hooks.tools.has(name) || matchesFilter(filter, name);
}

/** Returns the tools that a preset may enable. Pi does not register the tools that its other flags exclude. */
function listAvailableTools({ pi, args }: SessionContext): ToolInfo[] {
	return pi.getAllTools().filter(({ name, sourceInfo }) => {
		const isBuiltinDisabled = args.noBuiltinTools && sourceInfo.source === "builtin";
		return !isBuiltinDisabled && !args.tools?.includes(`-${name}`);
	});
}

/** Returns the names of the `tools` that `filter` lists. Tools that load on demand, and our own, are left as they are. */
function listMatchingTools({ hooks }: SessionContext, tools: readonly ToolInfo[], filter: ToolFilter): string[] {
	return tools
		.filter(({ name, exposure }) => ["direct", "model-only"].includes(exposure) && !hooks.tools.has(name))
		.map(({ name }) => name)
		.filter((name) => matchesFilter(filter, name));
}

/**
 * Returns a message for each listed tool that the agent does not get. An extension can register a tool at any time, so
 * until `hasRunEnded` an unknown name counts only if it is close to a known one.
 */
function describeMissingTools(session: SessionContext, filter: ToolFilter, hasRunEnded: boolean): string[] {
	const { pi, args } = session;
	// These flags hide the tools that they exclude.
	if (args.tools || args.excludeTools || args.noTools) return [];
	const prefix = `Preset ${quoteValue(filter.preset)} lists the tool`;
	const knownNames = pi.getAllTools().map(({ name }) => name);
	const exactNames = new Set(filter.patternLists.flat().filter((pattern) => !pattern.includes("*")));
	const unknownMessages = [...exactNames.difference(new Set(knownNames))]
		// An MCP server can connect much later.
		.filter((name) => !isMcpTool(name))
		.flatMap((name) => {
			const suggestion = formatSuggestion(name, knownNames);
			return suggestion || hasRunEnded ? `${prefix} ${quoteValue(name)}, which Pi does not have.${suggestion}` : [];
		});
	if (filter.canEnable) return unknownMessages;
	const activeNames = pi.getActiveTools();
	const disabledMessages = listMatchingTools(session, listAvailableTools(session), filter)
		.filter((name) => exactNames.has(name) && !activeNames.includes(name))
		.map((name) => `${prefix} ${quoteValue(name)}, which is off. A project's preset cannot turn a tool on.`);
	return [...unknownMessages, ...disabledMessages];
}

/**
 * Restricts the agent to the `tools` of the applied preset. On a resume and after `/tree`, Pi restores the branch's
 * tools as a preset left them, so the session records the state that each tool had without one.
 */
export function attachPresetTools(session: ActiveSession): void {
	const { pi } = session;
	const recordedStates = session.state.declareSlice("toolsWithoutPreset", (value) =>
		isObject(value) ? (value as BaselineStates) : undefined,
	);
	/** The serialised filter that was last applied. It is unknown at the start, and after `/tree`. */
	let appliedFilterKey: string | undefined;
	/** The tools that existed when that filter was applied. */
	let seenNames = new Set<string>();
	const reportedMessages = new Set<string>();

	/** While no filter applies, a change by the user or by another extension updates the baseline. */
	const getBaselineStates = (): BaselineStates => {
		const states = { ...recordedStates.get() };
		const activeNames = pi.getActiveTools();
		if (appliedFilterKey === NO_FILTER)
			for (const name of Object.keys(states)) states[name] = activeNames.includes(name);
		return states;
	};

	const reportMissingTools = (filter: ToolFilter | undefined, hasRunEnded: boolean): void => {
		if (!filter || !session.models.isSettled) return;
		const messages = describeMissingTools(session, filter, hasRunEnded).filter((text) => !reportedMessages.has(text));
		for (const message of messages) reportedMessages.add(message);
		if (messages.length > 0) session.notices.warn(messages.join("\n"));
	};

	const syncTools = (): void => {
		const filter = getToolFilter(session);
		const filterKey = filter ? JSON.stringify(filter) : NO_FILTER;
		if (!filter && (appliedFilterKey === NO_FILTER || !recordedStates.get())) return;
		const [states, activeNames, tools] = [getBaselineStates(), pi.getActiveTools(), listAvailableTools(session)];
		const isNewFilter = filterKey !== appliedFilterKey;
		const baselineNames = isNewFilter
			? [
					...activeNames.filter((name) => states[name] !== false),
					...tools.flatMap(({ name }) => (states[name] ? name : [])),
				]
			: activeNames;
		// A tool is enabled once for each filter, because the user or another extension may then disable it.
		const newTools = tools.filter(({ name }) => isNewFilter || !seenNames.has(name));
		const addedNames = filter?.canEnable ? listMatchingTools(session, newTools, filter) : [];
		appliedFilterKey = filterKey;
		seenNames = new Set(tools.map(({ name }) => name));
		const nextNames = new Set([...baselineNames.filter((name) => isToolAllowed(session, filter, name)), ...addedNames]);
		if (nextNames.symmetricDifference(new Set(activeNames)).size > 0) pi.setActiveTools([...nextNames]);
		const baselineSet = new Set(baselineNames);
		for (const name of nextNames.symmetricDifference(baselineSet)) states[name] ??= baselineSet.has(name);
		recordedStates.set(states);
		reportMissingTools(filter, false);
	};
	session.onChange(syncTools);
	session.on("session_tree", () => {
		appliedFilterKey = undefined;
		syncTools();
	});
	session.on("agent_start", () => {
		if (appliedFilterKey === NO_FILTER) recordedStates.set(getBaselineStates());
	});
	session.on("agent_end", () => reportMissingTools(getToolFilter(session), true));

	// Codemode and `tool_search` can call tools that are not active.
	session.on("tool_call", ({ toolName }) => {
		const filter = getToolFilter(session);
		if (isToolAllowed(session, filter, toolName)) return undefined;
		return {
			block: true,
			reason: `Preset ${quoteValue(filter?.preset)} does not allow the tool ${quoteValue(toolName)}.`,
		};
	});
}
