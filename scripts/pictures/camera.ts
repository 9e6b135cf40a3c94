import { setTimeout } from "node:timers/promises";
import type { Terminal } from "../../test/support/terminal.ts";
import { drawRows } from "./svg.ts";

/** Waits for `marker`, and saves the screen as `name`, starting at the first line that matches `from`. */
export type CaptureScreen = (terminal: Terminal, name: string, marker: string | RegExp, from?: RegExp) => Promise<void>;

/** A run of blank lines is drawn as one. */
export function createScreenCapture(
	columns: number,
	light: boolean,
	saveImage: (name: string, svg: string) => void,
): CaptureScreen {
	return async (terminal, name, marker, from = /./) => {
		await terminal.waitForText(marker);
		await setTimeout(100);
		const lines = terminal.screen.split("\n");
		const start = lines.findIndex((line) => from.test(line));
		const rows = terminal.rows
			.slice(0, lines.length)
			.filter((_, index) => index >= start && (lines[index] || lines[index - 1]));
		saveImage(name, drawRows(rows, columns, light));
	};
}
