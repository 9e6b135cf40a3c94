import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { ActiveSession } from "../../pi/session/active-session.ts";
import { addReminder } from "../../pi/session/reminders.ts";
import { hasConversation } from "../../pi/session/serialization.ts";
import { BUNDLED_PROMPTS } from "../../settings/layers/index.ts";
import type { ByMode, Mode } from "../../settings/schema/selection.ts";

const CHILD_REMINDER = "pi-layers-child";
/** A child has no plan tools, so it gets neither the bundled reminders nor the user's, which may name them. */
const CHILD_TEXTS: Record<Mode, string> = {
	plan:
		"You are in Plan mode: read and search, and change nothing. What writes to the project is blocked; do not look " +
		"for a way around a block. Give your findings, and any change that you would make, as your answer.",
	build: "You are in Build mode. This replaces any earlier note about your mode: you may edit files and run commands.",
};

const bundledTexts: ByMode<string> = {};

function getPlanNotes({ mode, hooks }: ActiveSession): string | undefined {
	const notes = mode === "plan" ? hooks.planNotes.flatMap((note) => note() ?? []) : [];
	return notes.join(" ") || undefined;
}

function getBundledText(session: ActiveSession): string {
	const { mode } = session;
	bundledTexts[mode] ??= readFileSync(join(BUNDLED_PROMPTS, `${mode}.md`), "utf8").trim();
	const notes = getPlanNotes(session);
	return notes ? bundledTexts[mode].replace(/\n<\/mode>$/, (end) => `\n\n${notes}${end}`) : bundledTexts[mode];
}

/** Adds the reminder of the mode. Where Plan cannot be entered, that of Build is sent only to replace an earlier one. */
export function addModeReminder(session: ActiveSession): void {
	const getCustomText = (): string | undefined => session.view.reminders[session.mode];
	// A custom text is sent verbatim, so the notes then go in a separate message before it.
	addReminder(session, "pi-layers-notes", () => getCustomText() && getPlanNotes(session));
	addReminder(session, "pi-layers-mode", (lastText) => {
		const isRelevant = session.mode === "plan" || (session.view.settings.modes && session.ctx.hasUI);
		return isRelevant || lastText !== undefined ? (getCustomText() ?? getBundledText(session)) : undefined;
	});
}

/** Tells a child's model when it is in Plan, and hides the reminders that it has from a fork of its parent's conversation. */
export function addChildReminder(session: ActiveSession): void {
	addReminder(session, CHILD_REMINDER, (lastText) => {
		const { mode } = session;
		if (mode === "build" && lastText === undefined) return undefined;
		return `<mode name="${mode}">\n${[CHILD_TEXTS[mode], getPlanNotes(session) ?? []].flat().join("\n\n")}\n</mode>`;
	});
	// With a handler for `context`, Pi copies the conversation on every turn.
	if (!hasConversation(session.ctx)) return;
	const startTime = Date.now();
	session.on("context", ({ messages }) => ({
		messages: messages.filter(
			(message) =>
				message.role !== "custom" ||
				!message.customType.startsWith("pi-layers") ||
				message.customType === CHILD_REMINDER ||
				message.timestamp >= startTime,
		),
	}));
}
