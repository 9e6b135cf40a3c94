import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { escapeControlCharacters } from "../../engine/format.ts";
import { describeProblems } from "../../settings/report/describe.ts";
import { PLAIN, type Style } from "../../settings/report/table.ts";
import type { View } from "../../settings/view.ts";

const MAX_DIAGNOSTICS = 8;

const COLOURS = { strong: "accent", plain: "text", faint: "dim", warning: "warning", error: "error" } as const;

/** Messages for the user, in each of Pi's modes. After the session has ended, they are dropped. */
export class Notices {
	readonly #ctx: ExtensionContext;
	readonly #isEnabled: () => boolean;
	/** The terminal shows only the last of several plain notices in a row, so each repeats the ones before. */
	recent = "";

	constructor(ctx: ExtensionContext, isEnabled: () => boolean) {
		this.#ctx = ctx;
		this.#isEnabled = isEnabled;
	}

	get style(): Style {
		if (this.#ctx.mode !== "tui") return PLAIN;
		const { theme } = this.#ctx.ui;
		return {
			width: (process.stdout.columns || 80) - 2,
			paint: (tone, text) => (tone === "title" ? theme.bold(theme.fg("text", text)) : theme.fg(COLOURS[tone], text)),
		};
	}

	/** Starts a new message, for a new user action. */
	startMessage(): void {
		this.recent = "";
	}

	info(...lines: string[]): void {
		if (lines.length > 0) this.showStyled(escapeControlCharacters(lines.join("\n"), "\n"));
	}

	/** Shows `text`, which is already escaped and may contain colours. */
	showStyled(text: string): void {
		if (!this.#isEnabled()) return;
		this.recent = this.recent && this.#ctx.mode === "tui" ? `${this.recent}\n${text}` : text;
		this.#send(this.recent, "info");
	}

	warn(message: string, type: "warning" | "error" = "warning"): void {
		this.startMessage();
		this.#send(escapeControlCharacters(message, "\n"), type);
	}

	showDiagnostics(view: View, diagnostics = view.diagnostics): void {
		const lines = describeProblems(view, diagnostics, MAX_DIAGNOSTICS);
		if (diagnostics.length > MAX_DIAGNOSTICS) lines.push("See them all with /plan-settings check.");
		if (this.#ctx.mode === "tui" && diagnostics.some(({ severity, key }) => severity === "error" && !key)) {
			lines.push("The whole file is skipped. Fix it and /reload, or open Layers in /plan-settings.");
		}
		if (lines.length > 0) this.warn(lines.join("\n"));
	}

	#send(message: string, type: "info" | "warning" | "error"): void {
		if (!this.#isEnabled()) return;
		if (this.#ctx.hasUI) this.#ctx.ui.notify(message, type);
		else process.stderr.write(`${message}\n`);
	}
}
