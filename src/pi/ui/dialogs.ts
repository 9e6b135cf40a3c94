import type { ExtensionContext, Theme, ThemeColor } from "@earendil-works/pi-coding-agent";
import type { Component, SelectList } from "@earendil-works/pi-tui";
import { escapeControlCharacters } from "../../engine/format.ts";
import type { Level, Selection } from "../../settings/schema/selection.ts";
import { hasLimits } from "../../settings/view.ts";
import { getModelName, listUsableModels } from "../requests/catalog.ts";
import type { ActiveSession } from "../session/active-session.ts";
import type { SessionContext } from "../session/context.ts";

export interface Choice<T> {
	value: T;
	label: string;
	/** Beside the label. */
	note?: string;
	/** Under the list, while the choice is highlighted. */
	detail?: string;
}

export interface ChooseOptions {
	/** Filter as one types. */
	search?: boolean;
	/** The index to highlight first. */
	at?: number;
}

/** An RPC client may not show a question, and a held prompt must not wait for its answer indefinitely. */
export const RPC_TIMEOUT_MS = 120_000;
const MAX_VISIBLE_ROWS = 10;

/** Returns the signal that closes a dialog: it aborts when `session` ends, and when `signal` aborts. */
export function getDialogSignal(session: SessionContext, signal?: AbortSignal): AbortSignal {
	return signal ? AbortSignal.any([session.signal, signal]) : session.signal;
}

/** Returns the result of `dialog`. It throws if the session ended meanwhile, so that no stale answer is acted on. */
export async function awaitDialog<T>(session: SessionContext, dialog: Promise<T>): Promise<T> {
	const result = await dialog;
	session.throwIfEnded();
	return result;
}

/** Opens `text` in Pi's editor. Returns the edited text, or `undefined` if the user cancels or `signal` aborts. */
export async function editText(
	session: SessionContext,
	title: string,
	text: string,
	signal?: AbortSignal,
): Promise<string | undefined> {
	const dialogSignal = getDialogSignal(session, signal);
	if (dialogSignal.aborted) return undefined;
	const closed = new Promise<undefined>((resolve) => dialogSignal.addEventListener("abort", () => resolve(undefined)));
	return awaitDialog(session, Promise.race([session.ctx.ui.editor(title, text), closed]));
}

/** Returns `title` with `lines` under it in plain text. Pi's plain dialogs have only a title, which they draw in bold. */
export function formatDialogTitle(
	{ mode, ui }: ExtensionContext,
	title: string,
	lines: string[],
	colour: ThemeColor = "text",
): string {
	const body = lines.length > 0 ? escapeControlCharacters(lines.join("\n"), "\n\t").split("\n") : [];
	const styledLines = mode === "tui" ? body.map((line) => `\x1b[0m${ui.theme.fg(colour, line)}`) : body;
	return [escapeControlCharacters(title), ...styledLines].join("\n");
}

/** Returns `body` between two rules and under `title`, as in Pi's own dialogs. */
export function renderFrame(
	{ host }: SessionContext,
	theme: Theme,
	title: string,
	body: readonly string[],
	width: number,
): string[] {
	const rule = new host.agent.DynamicBorder((line) => theme.fg("border", line)).render(width);
	const heading = new host.tui.Text(theme.fg("accent", theme.bold(escapeControlCharacters(title, "\n"))), 1, 0).render(
		width,
	);
	return [...rule, ...heading, "", ...body, ...rule];
}

function selectInTerminal<T>(
	session: SessionContext,
	title: string,
	choices: Choice<T>[],
	options: ChooseOptions,
): Promise<Choice<T> | undefined> {
	const { tui, agent } = session.host;
	const items = choices.map(({ label, note }, index) => ({
		value: String(index),
		label: escapeControlCharacters(label),
		description: note && escapeControlCharacters(note),
	}));
	return session.ctx.ui.custom((screen, theme, keys, done): Component => {
		const input = new tui.Input();
		const createList = (visibleItems: typeof items): SelectList => {
			const listTheme = { ...agent.getSelectListTheme(), noMatch: () => theme.fg("muted", "  No match") };
			const list = new tui.SelectList(visibleItems, MAX_VISIBLE_ROWS, listTheme, {
				minPrimaryColumnWidth: 8,
				maxPrimaryColumnWidth: 72,
			});
			list.onSelect = ({ value }) => done(choices[Number(value)]);
			list.onCancel = () => done(undefined);
			return list;
		};
		let list = createList(items);
		list.setSelectedIndex(options.at ?? 0);
		const hint = [agent.keyHint("tui.select.confirm", "select"), agent.keyHint("tui.select.cancel", "cancel")];
		if (options.search) hint.unshift(theme.fg("muted", "Type to search"));
		const renderParagraph = (line: string, width: number): string[] => ["", ...new tui.Text(line, 2, 0).render(width)];
		const listKeys = ["up", "down", "pageUp", "pageDown", "confirm", "cancel"] as const;
		return {
			invalidate() {},
			render(width) {
				const detail = choices[Number(list.getSelectedItem()?.value)]?.detail;
				const body = [
					...(options.search ? [...input.render(width), ""] : []),
					...list.render(width),
					...(detail ? renderParagraph(theme.fg("muted", escapeControlCharacters(detail, "\n")), width) : []),
					...renderParagraph(hint.join(theme.fg("muted", " · ")), width),
				];
				return renderFrame(session, theme, title, body, width);
			},
			handleInput(data) {
				if (!options.search || listKeys.some((key) => keys.matches(data, `tui.select.${key}`))) list.handleInput(data);
				else {
					input.handleInput(data);
					list = createList(tui.fuzzyFilter(items, input.getValue(), ({ label }) => label));
				}
				screen.requestRender();
			},
		};
	});
}

/** Shows `choices` as a list, or over RPC as a dialog. Returns the value, or `undefined` on a cancel or with no UI. */
export async function selectChoice<T>(
	session: SessionContext,
	title: string,
	choices: Choice<T>[],
	options: ChooseOptions = {},
): Promise<T | undefined> {
	if (session.ctx.mode === "tui") {
		return (await awaitDialog(session, selectInTerminal(session, title, choices, options)))?.value;
	}
	const lines = choices.map(({ label, note }) => escapeControlCharacters(note ? `${label} — ${note}` : label));
	const answer = await awaitDialog(
		session,
		session.ctx.ui.select(escapeControlCharacters(title, "\n"), lines, { signal: session.signal }),
	);
	return choices[lines.indexOf(answer ?? "")]?.value;
}

export async function chooseModel(
	session: SessionContext,
	title: string,
	current: Selection,
): Promise<Selection | undefined> {
	const models = listUsableModels(session);
	if (models.length === 0)
		session.notices.warn(
			hasLimits(session.view)
				? "No model that your limits allow has credentials."
				: "No model has credentials. Use /login first.",
		);
	const at = models.findIndex(({ provider, id }) => provider === current.provider && id === current.model);
	const choices = models.map((model, index) => ({
		value: { provider: model.provider, model: model.id },
		label: getModelName(model),
		note: index === at && session.ctx.mode === "tui" ? "current" : undefined,
	}));
	return models.length > 0 ? selectChoice(session, title, choices, { search: true, at }) : undefined;
}

/** Asks for one of the thinking levels of `selection`'s model. Returns the only one without a question. */
export async function chooseLevel(
	session: ActiveSession,
	title: string,
	selection: Selection,
): Promise<Level | undefined> {
	const model = session.models.catalog.find(selection);
	const levels: Level[] = model ? session.host.ai.getSupportedThinkingLevels(model) : [];
	if (levels.length < 2) return levels[0];
	const at = levels.indexOf(selection.thinkingLevel ?? "medium");
	return selectChoice(
		session,
		title,
		levels.map((level) => ({ value: level, label: level })),
		{ at },
	);
}

/** Puts `text` back in front of whatever the composer holds. */
export function returnToComposer({ ctx: { hasUI, ui } }: SessionContext, text: string): void {
	if (hasUI) ui.setEditorText([text, ui.getEditorText()].filter((part) => part.trim()).join("\n\n"));
}
