// The commands that save: `set`, `unset`, `add`, `remove`, `trust` and `untrust`.
import { formatAlternatives, quoteValue } from "../engine/format.ts";
import { addOutrankedNote } from "../selection/describe.ts";
import { SCOPES, type Scope, TRUST_RULES } from "../settings/layers/index.ts";
import { describeLocation, describeValue } from "../settings/report/describe.ts";
import { addItem, findItemSource, removeItem } from "../settings/save/lists.ts";
import { createTrustHeadline } from "../settings/save/messages.ts";
import { createResetStep, createScopeStep, type SaveStep } from "../settings/save/steps.ts";
import { isEntryScope, SCOPE_DESCRIPTIONS } from "../settings/save/targets.ts";
import { runSave, type SaveOutcome } from "../settings/save/transaction.ts";
import { setTrust } from "../settings/save/trust.ts";
import { describeUnknownKey, getValuePaths, isPairKey, parseKey } from "../settings/schema/key-paths.ts";
import { getPolicy } from "../settings/schema/settings.ts";
import type { Command, Invocation } from "./command.ts";
import { printError, USAGE_EXIT_CODE } from "./output.ts";
import { isProjectRefusedByPi } from "./pi-trust.ts";
import { addSaveNotes, printOutcome } from "./save-report.ts";
import { detectTypos, parseItem, parseListKey, parseSaveKey, parseValue, unquoteString } from "./values.ts";

/** A save reads the files of an undecided project too, to find the one that already sets the key. */
const SAVE_TRUST_RULE = TRUST_RULES["unless-untrusted"];

interface ScopedInvocation extends Invocation {
	scope: Scope;
	save(step: SaveStep): Promise<SaveOutcome>;
}

/** Adds one flag for each scope to a command, and passes the selected scope to its `run`. */
function createScopedCommand(
	command: Omit<Command, "run" | "options"> & { run(invocation: ScopedInvocation): Promise<number> },
): Command {
	const describeFlag = (scope: Scope): string =>
		`Save for ${SCOPE_DESCRIPTIONS[scope]}${scope === "global" ? " (the default)" : ""}`;
	return {
		...command,
		options: Object.fromEntries(SCOPES.map((scope) => [scope, { description: describeFlag(scope) }])),
		run(invocation) {
			const [scope = "global", secondScope] = SCOPES.filter((name) => invocation.options[name]);
			if (secondScope) {
				const flags = formatAlternatives(SCOPES.map((name) => `--${name}`));
				return printError(`Usage: give only one scope: ${flags}.`, USAGE_EXIT_CODE);
			}
			const saveStep = async (step: SaveStep): Promise<SaveOutcome> =>
				addSaveNotes(
					await runSave(invocation.loadView(SAVE_TRUST_RULE), step, { mayWriteTracked: scope === "project" }),
				);
			return command.run({ ...invocation, scope, save: saveStep });
		},
	};
}

export const setCommand: Command = createScopedCommand({
	usage: "<key> <value>",
	summary: "Validate a value and save it",
	description: "A model is provider/model[:level]. A list or a group is JSON. null clears the layers below.",
	examples: ["set model openai/gpt-5.5:high --folder", "set defaultMode build"],
	arity: [2, 2],
	argumentKinds: ["key", "value"],
	async run({ args: [key = "", input = ""], scope, json, save }) {
		const [path, text] = [parseSaveKey(key), input.trim()];
		if (!path) return printError(describeUnknownKey(key));
		// A misspelled last segment parses as a part of the preset's name. A version, as in "gpt-5.1", is not one.
		const isMisspelled = path[0] === "presets" && path.length === 2 && /\.\D/.test(path[1] ?? "");
		if (isMisspelled && !/^(\{|null$)/.test(text)) return printError(describeUnknownKey(key));
		const changes = parseValue(path, text);
		if (typeof changes === "string") return printError(changes);

		const saved = await save(createScopeStep(scope, changes));
		const kind = path[0] === "model" ? "pin" : path[0] === "active" ? "preset" : undefined;
		const outcome = kind ? addOutrankedNote(saved, kind) : saved;
		if (outcome.ok && /^[[{]/.test(text)) for (const warning of detectTypos(changes)) printError(warning);
		return printOutcome(outcome, json, (where, changed) =>
			changed ? `Saved ${key} to ${where}.` : `${key} already has that value in ${where}.`,
		);
	},
});

export const unsetCommand: Command = createScopedCommand({
	usage: "<key>",
	summary: "Remove a value, so that the layer below shows",
	examples: ["unset model --folder"],
	arity: [1, 1],
	argumentKinds: ["key"],
	async run({ args: [key = ""], scope, json, save }) {
		const path = parseKey(key);
		if (!path) return printError(describeUnknownKey(key));
		const paths = getValuePaths(path);
		if (isEntryScope(scope) && path.length === 1) {
			if (isPairKey(path)) paths.push(["overrideProject"]);
			if (path[0] === "active") paths.push(["overrideProjectPreset"]);
		}
		const outcome = await save(createResetStep(scope, paths));
		const inherited = outcome.view.merged.getEffectiveValue(path);
		if (outcome.ok && inherited?.layer.file) {
			const location = describeLocation(outcome.view, inherited);
			outcome.notes.unshift(`It is now ${describeValue(inherited.value)}, from ${location}.`);
		}
		return printOutcome(outcome, json, (where, changed) =>
			changed ? `Removed ${key} from ${where}.` : `${key} is not set in ${where}.`,
		);
	},
});

export const addCommand: Command = createScopedCommand({
	usage: "<key> <item>",
	summary: "Add one item to a list",
	examples: ["add allowModels anthropic --tree", 'add guard.blockCommands "git push"'],
	arity: [2, 2],
	argumentKinds: ["listKey", "value"],
	async run({ args: [key = "", text = ""], scope, json, save }) {
		const path = parseListKey(key);
		if (typeof path === "string") return printError(path);
		if (/^\s*\[\s*"/.test(text)) return printError("add takes one item. To replace the whole list, use set.");
		const parsed = parseItem(path, text.trim());
		if (typeof parsed === "string") return printError(parsed);
		const item = quoteValue(parsed.item);
		return printOutcome(await save(addItem(scope, path, parsed.item)), json, (where, changed) =>
			changed ? `Added ${item} to ${key} in ${where}.` : `${key} already has ${item}.`,
		);
	},
});

export const removeCommand: Command = createScopedCommand({
	usage: "<key> <item>",
	summary: "Take one item out of a list",
	examples: ["remove shortcuts.toggleMode alt+m"],
	arity: [2, 2],
	argumentKinds: ["listKey", "presentItem"],
	async run({ args: [key = "", text = ""], scope, json, save }) {
		const path = parseListKey(key);
		if (typeof path === "string") return printError(path);
		const item = (unquoteString(text) ?? text).trim();
		const outcome = await save(removeItem(scope, path, item));
		if (outcome.ok) {
			const { view, changes, notes } = outcome;
			const source = findItemSource(view, path, item);
			if (source) notes.push(`It still applies here, from ${describeLocation(view, source)}.`);
			if (getPolicy(path).merge === "narrow" && changes.some((change) => String(change.new) === "")) {
				notes.push("An empty list allows nothing. To do without the list, use unset.");
			}
		}
		return printOutcome(outcome, json, (where, changed) =>
			changed
				? `Removed ${quoteValue(item)} from ${key} in ${where}.`
				: `${key} has no ${quoteValue(item)} in ${where}.`,
		);
	},
});

function createTrustCommand(isTrusted: boolean, summary: string): Command {
	return {
		usage: "",
		summary,
		examples: [isTrusted ? "trust" : "untrust"],
		arity: [0, 0],
		async run({ json, loadView, configPaths }) {
			const outcome = await runSave(loadView(SAVE_TRUST_RULE), setTrust(isTrusted));
			if (outcome.ok && isTrusted && isProjectRefusedByPi(configPaths)) {
				outcome.notes.push("Pi itself does not trust this project yet, so its files stay off. Use /trust in Pi.");
			}
			return printOutcome(outcome, json, createTrustHeadline(outcome.view, isTrusted));
		},
	};
}

export const trustCommand: Command = createTrustCommand(true, "Turn this project's files on");
export const untrustCommand: Command = createTrustCommand(false, "Turn this project's files off");
