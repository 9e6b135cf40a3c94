import type { ThemeColor } from "@earendil-works/pi-coding-agent";
import { escapeControlCharacters, truncateText } from "../../engine/format.ts";
import type { SessionContext } from "../session/context.ts";
import { processState } from "../session/process-state.ts";

export interface Status {
	text: string;
	colour: ThemeColor;
}

/** Keeps the footer's status `key` equal to `getStatus()`. Pi sorts the statuses by key. */
export function addStatus(session: SessionContext, key: string, getStatus: () => Status | undefined): void {
	let displayedText: string | undefined;
	session.onChange(() => {
		const { ctx } = session;
		if (!ctx.hasUI) return;
		const status = getStatus();
		const plain = status && escapeControlCharacters(truncateText(status.text, 200));
		const text = status && plain && ctx.mode === "tui" ? ctx.ui.theme.fg(status.colour, plain) : plain;
		// An RPC client may still show the status of an earlier session.
		if (text === displayedText && processState.statuses.has(key) === (text !== undefined)) return;
		ctx.ui.setStatus(key, text);
		displayedText = text;
		if (text === undefined) processState.statuses.delete(key);
		else processState.statuses.add(key);
	});
}
