import type { ToolCallEvent } from "@earendil-works/pi-coding-agent";
import { escapeControlCharacters, truncateText } from "../../engine/format.ts";
import type { ActiveSession } from "../../pi/session/active-session.ts";
import { saveSettings } from "../../pi/session/save.ts";
import { listCommands } from "../../pi/session/tool-commands.ts";
import { askConsent } from "../../pi/ui/consent.ts";
import { createAddition } from "../../settings/save/edits.ts";
import { createScopeStep } from "../../settings/save/steps.ts";
import type { UnknownCall } from "./decision.ts";
import type { Grant, SessionGrants } from "./session-grants.ts";
import { mayStartAgent } from "./tool-input.ts";

const MAX_CALL_LENGTH = 2000;
const SUBAGENT_WARNING = "A subagent in another process is not guarded unless it loads pi-layers.";

function describeGrant({ list, entries }: Grant): string {
	return list === "scripts" ? "this exact command" : escapeControlCharacters(truncateText(entries.join(", ")));
}

/** Returns the label of the answer that saves `grants`: tools globally, and commands for this directory. */
function formatAlwaysLabel(grants: readonly Grant[]): string {
	const parts = grants.map((grant) => `${grant.list === "tools" ? "" : " in this folder"}: ${describeGrant(grant)}`);
	return `Always allow${parts.join(", and")}`;
}

function truncateCall(text: string): string {
	const suffix = text.length > MAX_CALL_LENGTH ? ` (${text.length - MAX_CALL_LENGTH} more characters)` : "";
	return truncateText(text, MAX_CALL_LENGTH) + suffix;
}

/** Returns the lines that show `event`. Each command has its own line, so that long arguments cannot hide it. */
function formatCall({ toolName, input }: ToolCallEvent): string[] {
	const commands = listCommands(input);
	const isPlainCommand = toolName === "bash" && commands.length === 1;
	const lines = [`${toolName} ${JSON.stringify(input)}`, ...commands.map((command) => `$ ${command}`)];
	return (isPlainCommand ? commands : lines).map(truncateCall);
}

async function saveGrant(session: ActiveSession, grant: Grant): Promise<void> {
	const [scope, key] =
		grant.list === "tools" ? (["global", "allowTools"] as const) : (["folder", "allowCommands"] as const);
	await saveSettings(session, createScopeStep(scope, [createAddition(["guard", key], grant.entries)]), {
		headline: (location) => `Added ${describeGrant(grant)} to guard.${key} in ${location}.`,
	});
}

/** Asks whether `event` may run, and records a lasting answer. Returns true if it may. `remarks` are extra lines. */
export async function askPermission(
	session: ActiveSession,
	sessionGrants: SessionGrants,
	event: ToolCallEvent,
	{ reason, grants }: UnknownCall,
	remarks: readonly string[],
): Promise<boolean> {
	const canSave = grants.every(({ list }) => list !== "scripts");
	const { answer = "no" } = await askConsent(session, {
		title: "Run this in Plan mode?",
		body: [...formatCall(event), "", `It may change something: ${reason}.`, ...remarks],
		warning: mayStartAgent(event) ? SUBAGENT_WARNING : undefined,
		answers: [
			{ label: "Allow once", value: "once" },
			{ label: `Allow for this session: ${grants.map(describeGrant).join(", and ")}`, value: "session" },
			...(canSave ? [{ label: formatAlwaysLabel(grants), value: "always" }] : []),
			{ label: "No", value: "no" },
		],
		preselected: "no",
		signal: session.ctx.signal,
		isPermission: true,
	});
	if (answer === "always") session.notices.startMessage();
	for (const grant of grants) {
		if (answer === "session") sessionGrants.add(grant);
		if (answer === "always") await saveGrant(session, grant);
	}
	return answer !== "no";
}
