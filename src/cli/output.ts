import { writeFileSync } from "node:fs";
import { escapeControlCharacters } from "../engine/format.ts";
import { describeProblem } from "../settings/report/describe.ts";
import type { Style, Tone } from "../settings/report/table.ts";
import type { View } from "../settings/view.ts";

export const USAGE_EXIT_CODE = 2;

const FORMATS = { title: "bold", strong: "cyan", faint: "dim", warning: "yellow", error: "red" } as const;

/** Returns the width and the colours of stdout. `styleText` checks `NO_COLOR` and whether the stream is a TTY. */
export function getTerminalStyle(): Style {
	// Loaded here, because `get` imports this module and needs no colours.
	const { styleText } = process.getBuiltinModule("node:util");
	return {
		width: process.stdout.columns || Number(process.env.COLUMNS) || Number.POSITIVE_INFINITY,
		paint: (tone: Tone, text: string): string => (tone === "plain" ? text : styleText(FORMATS[tone], text)),
	};
}

export function printLine(text: string): void {
	// Initialising `process.stdout` takes longer than loading the settings, so a short ASCII line is written directly.
	try {
		if (/^[ -~]{0,500}$/.test(text)) writeFileSync(1, `${text}\n`);
		else console.log(text);
	} catch (error) {
		// The reader, such as `head`, has closed the pipe.
		if ((error as NodeJS.ErrnoException).code !== "EPIPE") throw error;
	}
}

export function printJson(data: unknown): void {
	printLine(escapeControlCharacters(JSON.stringify(data, null, 2), "\n"));
}

/** Prints `message` on stderr, and returns `exitCode`. */
export function printError(message: string, exitCode = 1): number {
	console.error(escapeControlCharacters(message, "\n"));
	return exitCode;
}

export function printDiagnostics(view: View): void {
	for (const diagnostic of view.diagnostics) console.error(describeProblem(view, diagnostic));
}
