import type { KeybindingsManager, Theme } from "@earendil-works/pi-coding-agent";
import type { Component, Editor, TUI } from "@earendil-works/pi-tui";
import { escapeControlCharacters, formatCount } from "../../engine/format.ts";
import type { SessionContext } from "../session/context.ts";
import { renderFrame } from "./dialogs.ts";
import type { Question, Reply } from "./question.ts";

/** The time without input, after the question opens, before a key can select an answer. */
const INPUT_DEBOUNCE_MS = 400;
/** Rows that the question leaves to Pi's footer, its status and a line of the conversation. */
const RESERVED_ROW_COUNT = 7;
/** With a preview, only the footer and the status keep their rows. */
const FOOTER_ROW_COUNT = 4;
const MIN_BODY_ROW_COUNT = 3;

/** `unsentText` is returned to the composer. */
type Close<T> = (reply: Reply<T>, unsentText: string) => void;

/**
 * A question can open while the user is typing. Their draft continues in a separate field, where Enter never selects an
 * answer, and the answers get the cursor only after `INPUT_DEBOUNCE_MS` without input.
 */
class ConsentScreen<T> implements Component {
	readonly #session: SessionContext;
	readonly #question: Question<T>;
	readonly #pi: { screen: TUI; theme: Theme; keys: KeybindingsManager };
	readonly #close: Close<T>;
	readonly #field: Editor;
	readonly #preselectedIndex: number;
	/** Pending until there has been no input for `INPUT_DEBOUNCE_MS`. */
	#debounceTimer?: NodeJS.Timeout;
	/** The answer under the cursor, or the field. */
	#cursor: number | "field";
	/** The index of the first visible row of the body. */
	#scrollOffset = 0;

	constructor(
		session: SessionContext,
		question: Question<T>,
		pi: { screen: TUI; theme: Theme; keys: KeybindingsManager },
		draft: string,
		close: Close<T>,
	) {
		this.#session = session;
		this.#question = question;
		this.#pi = pi;
		this.#close = close;
		const { tui, agent } = session.host;
		const borderColor = (line: string): string => pi.theme.fg("borderMuted", line);
		this.#field = new tui.Editor(pi.screen, { borderColor, selectList: agent.getSelectListTheme() }, { paddingX: 3 });
		this.#field.disableSubmit = true;
		this.#field.setText(draft);
		const preselected = question.answers.findIndex(({ value }) => value === question.preselected);
		this.#preselectedIndex = Math.max(0, preselected);
		this.#cursor = draft || question.answers.length === 0 ? "field" : this.#preselectedIndex;
		this.#debounceTimer = setTimeout(() => {
			this.#debounceTimer = undefined;
			pi.screen.requestRender();
		}, INPUT_DEBOUNCE_MS);
	}

	cancel(): void {
		this.#close({}, this.#field.getExpandedText().replace(/\n$/, ""));
	}

	dispose(): void {
		clearTimeout(this.#debounceTimer);
	}

	invalidate(): void {
		this.#field.invalidate();
	}

	handleInput(data: string): void {
		this.#debounceTimer?.refresh();
		if (this.#pi.keys.matches(data, "tui.select.cancel")) this.cancel();
		else if (this.#cursor === "field") this.#handleFieldKey(data);
		else this.#handleAnswerKey(data, this.#cursor);
		this.#pi.screen.requestRender();
	}

	#handleFieldKey(data: string): void {
		const { keys } = this.#pi;
		const text = this.#field.getExpandedText();
		const isSend = keys.matches(data, "tui.input.submit") || keys.matches(data, "app.message.followUp");
		const isOnLastLine = this.#field.getCursor().line === this.#field.getLines().length - 1;
		if (isSend && !keys.matches(data, "tui.input.newLine")) {
			if (this.#question.takesText && text.trim()) this.#close({ text: text.trim() }, "");
			// The user meant to send a message, so further input starts on a new line.
			else if (text.trim() && !text.endsWith("\n")) this.#field.setText(`${text}\n`);
		} else if (keys.matches(data, "tui.select.down") && isOnLastLine) {
			if (!this.#debounceTimer && this.#question.answers.length > 0) this.#cursor = this.#preselectedIndex;
		} else this.#forwardToField(data);
	}

	#handleAnswerKey(data: string, cursorIndex: number): void {
		const { keys } = this.#pi;
		const { length } = this.#question.answers;
		const direction = Number(keys.matches(data, "tui.select.down")) - Number(keys.matches(data, "tui.select.up"));
		const scroll =
			Number(keys.matches(data, "tui.editor.cursorRight")) - Number(keys.matches(data, "tui.editor.cursorLeft"));
		// A line feed is the composer's key for a new line, though it also matches Enter.
		const isConfirm = keys.matches(data, "tui.select.confirm") && data !== "\n";
		if (!direction && !scroll && !isConfirm) this.#forwardToField(data);
		else if (this.#debounceTimer) return;
		else if (isConfirm) this.#selectAnswer(cursorIndex);
		else if (scroll) this.#scrollOffset += scroll * MIN_BODY_ROW_COUNT;
		else if (cursorIndex + direction < 0 && this.#field.getText()) this.#cursor = "field";
		else this.#cursor = (cursorIndex + direction + length) % length;
	}

	#forwardToField(data: string): void {
		const before = this.#field.getText();
		this.#field.handleInput(data);
		const after = this.#field.getText();
		if (after !== before)
			this.#cursor = after || this.#question.answers.length === 0 ? "field" : this.#preselectedIndex;
	}

	#selectAnswer(index: number): void {
		const answer = this.#question.answers[index]?.value;
		const text = this.#field.getExpandedText();
		if (this.#question.takesText && text.trim()) this.#close({ answer, text: text.trim() }, "");
		else this.#close({ answer }, text.replace(/\n$/, ""));
	}

	#wrapText(text: string, width: number): readonly string[] {
		return new this.#session.host.tui.Text(text, 1, 0).render(width);
	}

	#renderRow(label: string, position: number | "field", width: number): string[] {
		const hasCursor = position === this.#cursor && !this.#debounceTimer;
		const lines = this.#session.host.tui.wrapTextWithAnsi(escapeControlCharacters(label), Math.max(1, width - 4));
		return lines.map((line, index) =>
			hasCursor ? this.#pi.theme.fg("accent", `${index === 0 ? " → " : "   "}${line}`) : `   ${line}`,
		);
	}

	#formatHint(): string {
		const { keyHint } = this.#session.host.agent;
		const { takesText, answers } = this.#question;
		const paintMuted = (text: string): string => this.#pi.theme.fg("muted", text);
		const hasText = this.#field.getText() !== "";
		const inField = [
			takesText && keyHint("tui.input.submit", "send"),
			answers.length > 0 && keyHint("tui.select.down", takesText ? "add it to an answer" : "go to the answers"),
		];
		const inAnswers = [
			takesText && !hasText && paintMuted(takesText.invitation),
			keyHint("tui.select.confirm", takesText && hasText ? "select, with your text" : "select"),
		];
		const parts = [...(this.#cursor === "field" ? inField : inAnswers), keyHint("tui.select.cancel", "cancel")];
		return parts.filter(Boolean).join(paintMuted(" · "));
	}

	/** Returns the visible `rowCount` rows of `body`, which scrolls so that the answers stay on the screen. */
	#renderViewport(body: readonly string[], rowCount: number, width: number): readonly string[] {
		if (body.length <= rowCount + 1) return body;
		this.#scrollOffset = Math.max(0, Math.min(this.#scrollOffset, body.length - rowCount));
		const scrollHint = this.#pi.theme.fg(
			"warning",
			`${formatCount(body.length - rowCount, "more line")}: scroll with ← and →`,
		);
		return [...body.slice(this.#scrollOffset, this.#scrollOffset + rowCount), ...this.#wrapText(scrollHint, width)];
	}

	render(width: number): string[] {
		const { theme, screen } = this.#pi;
		const { title, preview, body = [], warning, answers, takesText } = this.#question;
		this.#field.focused = this.#cursor === "field";
		const fieldLabel = takesText?.label ?? "Your text is kept for the composer";
		const hasField = this.#cursor === "field" || this.#field.getText() !== "";
		const controls = [
			...(hasField ? [...this.#renderRow(fieldLabel, "field", width), ...this.#field.render(width)] : []),
			...answers.flatMap(({ label }, index) => this.#renderRow(label, index, width)),
			"",
			...this.#wrapText(this.#formatHint(), width),
		];
		const renderAroundBody = (above: readonly string[]): string[] =>
			renderFrame(this.#session, theme, title, [...above, ...controls], width);
		const text = [
			...this.#wrapText(escapeControlCharacters(body.join("\n"), "\n\t"), width),
			...(warning ? this.#wrapText(theme.fg("warning", escapeControlCharacters(warning, "\n")), width) : []),
		];
		if (preview) {
			const freeRowCount = screen.terminal.rows - FOOTER_ROW_COUNT - renderAroundBody(["", ...text]).length;
			const previewRows = this.#wrapText(escapeControlCharacters(preview.replace(/\n\s*\n/g, "\n"), "\n\t"), width);
			return renderAroundBody([
				...this.#renderViewport(previewRows, Math.max(MIN_BODY_ROW_COUNT, freeRowCount), width),
				...text,
			]);
		}
		const rowCount = Math.max(
			MIN_BODY_ROW_COUNT,
			screen.terminal.rows - RESERVED_ROW_COUNT - renderAroundBody(["", ""]).length,
		);
		return renderAroundBody(text.length > 0 ? [...this.#renderViewport(text, rowCount, width), ""] : []);
	}
}

export function askInTerminal<T>(
	session: SessionContext,
	question: Question<T>,
	signal: AbortSignal,
): Promise<Reply<T>> {
	const { ui } = session.ctx;
	const blocked = { kind: question.isPermission ? "permission" : "question", message: question.title } as const;
	return ui.custom<Reply<T>>(
		(screen, theme, keys, done) => {
			const cancelQuestion = (): void => component.cancel();
			const component = new ConsentScreen(session, question, { screen, theme, keys }, ui.getEditorText(), close);
			function close(reply: Reply<T>, unsentText: string): void {
				signal.removeEventListener("abort", cancelQuestion);
				// An abort puts queued messages into the composer, and Pi's closing of a dialog would clear them.
				const restoredText = ui.getEditorText();
				done(reply);
				ui.setEditorText([restoredText, unsentText].filter(Boolean).join("\n\n"));
			}
			ui.setEditorText("");
			signal.addEventListener("abort", cancelQuestion);
			return component;
		},
		{ blocked },
	);
}
