import { describeInvalidChoice, formatSuggestion, quoteValue } from "../../engine/format.ts";
import { getValueAtPath } from "../../engine/types.ts";

export const MODIFIERS = ["ctrl", "shift", "alt", "super"];
export const NAMED_KEYS = "tab enter return backspace delete insert home end pageup pagedown up down left right".split(
	" ",
);
/** Keys that many terminals cannot report with a modifier. */
export const BARE_KEYS = ["escape", "esc", "clear", ...Array.from({ length: 12 }, (_, index) => `f${index + 1}`)];
export const TEXT_KEY = /^(?:[a-z0-9`\-=[\]\\;',./!@#$%^&*()_|~{}:<>?]|space)$/;

export function normalizeKey(key: string): string {
	return key.toLowerCase().replace(/\s*\+\s*/g, "+");
}

/** Returns the error message if the normalized `key` cannot be a shortcut. */
export function validateKey(key: string): string | undefined {
	if (key === "+" || key.endsWith("++"))
		return `${quoteValue(key)} cannot be a shortcut: "+" joins the parts of a key.`;
	const modifiers = key.split("+");
	const name = modifiers.pop() ?? "";
	const unknownModifier = modifiers.find((modifier) => !MODIFIERS.includes(modifier));
	if (unknownModifier !== undefined) return describeInvalidChoice(unknownModifier, "a modifier", MODIFIERS);
	if (new Set(modifiers).size < modifiers.length) return `${quoteValue(key)} names a modifier twice.`;
	if (NAMED_KEYS.includes(name)) return undefined;
	if (BARE_KEYS.includes(name)) {
		return modifiers.length > 0 ? `${quoteValue(key)} cannot be a shortcut: ${name} takes no modifier.` : undefined;
	}
	if (!TEXT_KEY.test(name)) {
		return `${quoteValue(name)} is not a key.${formatSuggestion(name, NAMED_KEYS) || ' Write a key like "alt+m" or "f6".'}`;
	}
	const typesCharacter = modifiers.every((modifier) => modifier === "shift");
	return typesCharacter ? `${quoteValue(key)} types a character. Add ctrl or alt.` : undefined;
}

/** Other names for one key, and keys that a terminal sends as the same byte. */
export const SAME_KEYS = new Map([
	["esc", "escape"],
	["return", "enter"],
	["ctrl+m", "enter"],
	["ctrl+j", "enter"],
	["ctrl+i", "tab"],
	["ctrl+[", "escape"],
]);

/** Returns the canonical spelling of `key`. */
export function getCanonicalKey(key: string): string {
	const modifiers = normalizeKey(key).split("+");
	const name = modifiers.pop() ?? "";
	const identity = [...modifiers.sort(), SAME_KEYS.get(name) ?? name].join("+");
	return SAME_KEYS.get(identity) ?? identity;
}

const isWindows = process.platform === "win32";

/** The actions whose keys Pi lets no extension take, with their default keys. */
const RESERVED: Record<string, string[]> = {
	"app.interrupt": ["escape"],
	"app.clear": ["ctrl+c"],
	"app.exit": ["ctrl+d"],
	"app.suspend": isWindows ? [] : ["ctrl+z"],
	"app.thinking.cycle": ["shift+tab"],
	"app.model.cycleForward": ["ctrl+p"],
	"app.model.cycleBackward": [isWindows ? "alt+p" : "shift+ctrl+p"],
	"app.model.select": ["ctrl+l"],
	"app.tools.expand": ["ctrl+o"],
	"app.thinking.toggle": ["ctrl+t"],
	"app.editor.external": ["ctrl+g"],
	"app.message.copy": ["ctrl+x"],
	"app.message.followUp": [isWindows ? "ctrl+q" : "alt+enter"],
	"tui.input.submit": ["enter"],
	"tui.select.confirm": ["enter"],
	"tui.select.cancel": ["escape", "ctrl+c"],
	"tui.input.copy": ["ctrl+c"],
	"tui.editor.deleteToLineEnd": ["ctrl+k"],
};

/** Returns Pi's action for each reserved key, by canonical spelling. `keybindings` is the user's `keybindings.json`. */
export function getReservedKeys(keybindings?: unknown): Map<string, string> {
	const pairs = Object.entries(RESERVED).flatMap(([action, defaults]) =>
		[getValueAtPath(keybindings, [action]) ?? defaults]
			.flat()
			.map((key) => [getCanonicalKey(String(key)), action] as const),
	);
	return new Map(pairs.reverse());
}

export const KEY_ACTIONS = ["toggleMode", "toggleModeInEditor", "cyclePreset"] as const;
export type KeyAction = (typeof KEY_ACTIONS)[number];

/** Returns the error message if `action` cannot use the valid `key`, given the `reserved` keys. */
export function findKeyConflict(action: KeyAction, key: string, reserved: Map<string, string>): string | undefined {
	const identity = getCanonicalKey(key);
	const owner = reserved.get(identity);
	if (owner === "tui.input.submit") return `${quoteValue(key)} sends the prompt, so it cannot be a shortcut.`;
	if (action === "toggleModeInEditor") return undefined;
	const advice =
		action === "toggleMode" ? "Put it in toggleModeInEditor, or choose another key." : "Choose another key.";
	if (identity === "tab") return `${quoteValue(key)} would disable completion. ${advice}`;
	return owner && `Pi reserves ${quoteValue(key)} for ${owner}. ${advice}`;
}
