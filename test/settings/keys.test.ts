import { matchesKey } from "@earendil-works/pi-tui";
import { ExtensionRunner } from "../../node_modules/@earendil-works/pi-coding-agent/dist/core/extensions/runner.js";
import { KEYBINDINGS } from "../../node_modules/@earendil-works/pi-coding-agent/dist/core/keybindings.js";
import { loadSettings } from "../../src/index.ts";
import { getCanonicalKey, getReservedKeys, validateKey } from "../../src/settings/schema/shortcut-keys.ts";
import { expect, test } from "../support/test.ts";

const range = (from, to) => Array.from({ length: to - from + 1 }, (_, index) => from + index);
/** What terminals send: plain bytes, the legacy sequences, and Kitty's for every modifier. */
const SEQUENCES = [
	...range(0, 127).flatMap((code) => [String.fromCharCode(code), `\x1b${String.fromCharCode(code)}`]),
	..."PQRSE".split("").map((letter) => `\x1bO${letter}`),
	...range(1, 24).map((code) => `\x1b[${code}~`),
	...range(1, 16).flatMap((held) => [
		...range(9, 127).map((code) => `\x1b[${code};${held}u`),
		...range(1, 24).map((code) => `\x1b[${code};${held}~`),
		..."ABCDFHPQS".split("").map((letter) => `\x1b[1;${held}${letter}`),
	]),
];
const NAMES = [
	...range(33, 126).map((code) => String.fromCharCode(code).toLowerCase()),
	..."escape esc enter return tab space backspace delete insert home end pageup pagedown up down left right clear".split(
		" ",
	),
	..."f1 f4 f6 f12 f13 é spacebar del pgup".split(" "),
];
const HELD = ["", "ctrl+", "alt+", "shift+", "super+", "alt+ctrl+", "ctrl+shift+", "cmd+", "ctrl+ctrl+"];

test("a key is accepted exactly when pi-tui can match it, but for the kinds that we refuse with a reason", () => {
	const disagreements = HELD.flatMap((held) =>
		[...new Set(NAMES)].flatMap((name) => {
			const matchable = SEQUENCES.some((data) => matchesKey(data, held + name));
			const types = (held === "" || held === "shift+") && (name.length === 1 || name === "space");
			const refused = types || name === "+" || (held !== "" && /^(f\d+|clear)$/.test(name));
			return (validateKey(held + name) === undefined) === (matchable && !refused) ? [] : held + name;
		}),
	);
	expect(disagreements).toEqual([]);
});

test("the reserved keys are the ones that Pi skips", () => {
	const bindings = Object.fromEntries(
		Object.entries(KEYBINDINGS).map(([action, { defaultKeys }]) => [action, defaultKeys]),
	);
	const keys = Object.values(bindings).flat();
	const extensions = [{ shortcuts: new Map(keys.map((key) => [key, { extensionPath: "x" }])) }];
	const taken = ExtensionRunner.prototype.getShortcuts.call({ extensions, hasUI: () => true }, bindings);
	const skipped = keys.filter((key) => !taken.has(key.toLowerCase())).map(getCanonicalKey);
	expect(new Set(getReservedKeys().keys())).toEqual(new Set(skipped));
});

test.for([
	["tab", '"tab" would disable completion. Put it in toggleModeInEditor, or choose another key.'],
	["Shift+Tab", 'Pi reserves "shift+tab" for app.thinking.cycle. Put it in toggleModeInEditor, or choose another key.'],
	["ctrl+m", '"ctrl+m" sends the prompt, so it cannot be a shortcut.'],
	["m", '"m" types a character. Add ctrl or alt.'],
	["ctrl++", '"ctrl++" cannot be a shortcut: "+" joins the parts of a key.'],
	["alt+escape", '"alt+escape" cannot be a shortcut: escape takes no modifier.'],
	["ctrl+f6", '"ctrl+f6" cannot be a shortcut: f6 takes no modifier.'],
	["crtl+x", '"crtl" is not a modifier. Did you mean "ctrl"?'],
])("%s is refused with its reason, and the action falls to the layer below", ([key, message], { tempHome }) => {
	tempHome.writeFile(tempHome.userFile, { shortcuts: { toggleMode: "Ctrl + Alt + B" } });
	tempHome.writeFile("agent/pi-plan-build.json", { shortcuts: { toggleMode: ["f7", key] } });
	expect(loadSettings(tempHome.getLoadOptions())).toMatchObject({
		settings: { shortcuts: { toggleMode: ["ctrl+alt+b"] } },
		diagnostics: [{ message }],
	});
});

test("a key that the user has moved away is free, and one given to both actions is a warning", ({ tempHome }) => {
	tempHome.writeFile("agent/keybindings.json", { "app.thinking.cycle": "f9" });
	tempHome.writeFile("agent/pi-plan-build.json", {
		shortcuts: { toggleMode: "shift+tab", toggleModeInEditor: "shift+tab" },
	});
	expect(loadSettings(tempHome.getLoadOptions())).toMatchObject({
		settings: { shortcuts: { toggleMode: ["shift+tab"] } },
		diagnostics: [{ code: "shared-key", severity: "warning" }],
	});
});
