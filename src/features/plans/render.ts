import type { Theme } from "@earendil-works/pi-coding-agent";
import type { Component } from "@earendil-works/pi-tui";
import { escapeControlCharacters } from "../../engine/format.ts";
import type { LoadContext } from "../../pi/session/context.ts";

/** A session entry that shows a plan to the user, and not to the model. */
export const DISPLAY_ENTRY = "pi-layers-plan";

export interface PlanDisplay {
	title: string;
	text: string;
	/** For a revision: the lines that it removed and added, each prefixed with its sign. They are shown in place of the text. */
	changes?: string[];
	/** A line under the plan: where it is saved, or what became of it. */
	footnote?: string;
}

const escapeText = (text: string): string => escapeControlCharacters(text.replaceAll("\r\n", "\n"), "\n\t");

/** Returns the escaped `text`, without a first heading that only repeats `title`. */
export function formatBody({ title, text }: PlanDisplay): string {
	const [line = "", heading] = /^\s*#+ +(.*)/.exec(text) ?? [];
	return escapeText(heading?.trim() === title ? text.slice(line.length) : text).trim();
}

const formatChangesHeading = (changes: readonly string[]): string =>
	changes.length > 0 ? "What changed:" : "The text is unchanged.";

/** With `expandHint`, a revision shows only its changes. */
export function renderPlan(
	{ host: { tui, agent } }: LoadContext,
	theme: Theme,
	display: PlanDisplay,
	{ padding = 0, expandHint }: { padding?: number; expandHint?: string },
): Component {
	const { title, changes, footnote } = display;
	const view = new tui.Container();
	const addText = (text: string): void => view.addChild(new tui.Text(text, padding, 0));
	addText(theme.bold(theme.fg("accent", escapeControlCharacters(title))));
	view.addChild(new tui.Spacer(1));
	if (changes && expandHint) {
		addText(`${theme.fg("muted", formatChangesHeading(changes))} ${expandHint}`);
		for (const line of changes)
			addText(theme.fg(line[0] === "+" ? "toolDiffAdded" : "toolDiffRemoved", escapeText(line)));
	} else view.addChild(new tui.Markdown(formatBody(display), padding, 0, agent.getMarkdownTheme()));
	if (footnote) {
		view.addChild(new tui.Spacer(1));
		addText(theme.fg("muted", escapeText(footnote)));
	}
	return view;
}

export function formatPlan(display: PlanDisplay): string {
	const { title, changes, footnote } = display;
	const body = changes ? [formatChangesHeading(changes), ...changes].join("\n") : formatBody(display);
	return escapeText([title, body, footnote].filter(Boolean).join("\n\n"));
}
