import type { Host } from "../host.ts";

/**
 * Presses Tab in the composer, since Pi gives an extension no way to open the completion list. Returns false if Tab is
 * bound to another action, or if Pi does not read its keys from the `data` events of stdin.
 */
export function openCompletionList({ tui }: Host): boolean {
	return tui.getKeybindings().matches("\t", "tui.input.tab") && process.stdin.emit("data", "\t");
}
