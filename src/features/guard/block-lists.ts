import type { ToolCallEvent } from "@earendil-works/pi-coding-agent";
import { quoteValue } from "../../engine/format.ts";
import { listCommands } from "../../pi/session/tool-commands.ts";
import { describeLocation, describeProblems } from "../../settings/report/describe.ts";
import { formatRestrictionNote } from "../../settings/restriction-tracker.ts";
import { findDroppedSetting, type View } from "../../settings/view.ts";

const ALWAYS_BLOCK_KEY = "guard.alwaysBlockCommands";

/** Returns why the block list `key` blocks every call that it applies to, or `undefined` if the list is readable. */
export function describeUnreadableList(view: View, key: string): string | undefined {
	const diagnostics = findDroppedSetting(view, key).map(({ diagnostic }) => diagnostic);
	if (diagnostics.length === 0) return undefined;
	return `${key} cannot be read, so the user must fix it and /reload (${describeProblems(view, diagnostics, 1)[0]})`;
}

/** Returns the refusal for `event` if `guard.alwaysBlockCommands` blocks one of its commands. */
export async function findAlwaysBlockedRefusal(view: View, { input }: ToolCallEvent): Promise<string | undefined> {
	const commands = listCommands(input);
	if (commands.length === 0) return undefined;
	const unreadableReason = describeUnreadableList(view, ALWAYS_BLOCK_KEY);
	if (unreadableReason) return `Blocked: ${unreadableReason}.`;
	const { findBlockedEntry } = await import("../../shell/judge.ts");
	const entries = view.settings.guard.alwaysBlockCommands;
	const entry = commands.map((command) => findBlockedEntry(command, entries)).find(Boolean);
	if (entry === undefined) return undefined;
	const list = view.restrictions.get(ALWAYS_BLOCK_KEY)?.findLast(({ value }) => (value as string[]).includes(entry));
	const source = list ? ` in ${describeLocation(view, list)}.${formatRestrictionNote(list)}` : ".";
	return `Blocked: ${quoteValue(entry)} is in ${ALWAYS_BLOCK_KEY}${source} That applies in every mode, so leave this command to the user.`;
}
