import { escapeControlCharacters, formatCount } from "../../engine/format.ts";
import { parseModelInput } from "../../pi/requests/model-input.ts";
import type { ActiveSession } from "../../pi/session/active-session.ts";
import type { SessionContext } from "../../pi/session/context.ts";
import { saveSettings } from "../../pi/session/save.ts";
import { askConfirmation } from "../../pi/ui/consent.ts";
import { chooseModel } from "../../pi/ui/dialogs.ts";
import { type Completion, listModelCompletions, type SlashCommand } from "../../pi/ui/slash-command.ts";
import { decideSelection } from "../../selection/decide.ts";
import { describeProblem } from "../../settings/report/describe.ts";
import { describePins, type ListedPin, listPins, listPinsAndLimits, prunePins } from "../../settings/save/pin-list.ts";
import {
	getEntryTarget,
	getFallbackTarget,
	getRemoteTarget,
	getTreeTarget,
	SCOPE_DESCRIPTIONS,
	type Target,
} from "../../settings/save/targets.ts";
import type { Selection } from "../../settings/schema/selection.ts";
import type { View } from "../../settings/view.ts";
import { findNestedRepository } from "./repositories.ts";
import { clearPin, getStoredPin, pinAndRun, pinDefault } from "./save-pin.ts";

const SUBCOMMANDS: Completion[] = [
	["default", "Set the model for folders without a pin"],
	["clear", "Remove this folder's pin"],
	["list", "Show all pins and limits"],
	["prune", "Remove the pins of folders that are gone"],
];
const MAX_CONFIRMED_KEYS = 10;

function readPins({ view, notices }: SessionContext, listEntries: typeof listPins): ListedPin[] | undefined {
	const pins = listEntries(view.configPaths);
	if (Array.isArray(pins)) return pins;
	notices.warn(describeProblem(view, pins), "error");
	return undefined;
}

function showPins(session: ActiveSession): void {
	const { view, notices } = session;
	const { model } = decideSelection(view, session.mode);
	const effectiveKey = model?.kind === "pin" ? model.origin?.layer.at?.[0] : undefined;
	const entries = readPins(session, listPinsAndLimits);
	if (!entries) return;
	const text = describePins(view, entries, notices.style, effectiveKey).join("\n");
	notices.showStyled(text || "No pins yet. Pin this folder with /fmodel.");
}

async function promptPrunePins(session: ActiveSession): Promise<void> {
	const { notices } = session;
	const keys = readPins(session, listPins)?.flatMap(({ key, gone }) => (gone ? key : []));
	if (!keys) return;
	if (keys.length === 0) return notices.info("Every pinned folder still exists.");
	const lines = [
		...keys.slice(0, MAX_CONFIRMED_KEYS).map((key) => escapeControlCharacters(key)),
		...(keys.length > MAX_CONFIRMED_KEYS ? ["…"] : []),
	];
	const count = formatCount(keys.length, "pin");
	if (!(await askConfirmation(session, `Remove ${count} of folders that are gone?`, lines)))
		return notices.info("No pin was removed.");
	await saveSettings(session, prunePins(keys), { headline: () => `Removed ${count}.` });
}

/**
 * Pins the working directory. If it contains repositories, to which that pin does not apply, offers to pin its tree.
 */
async function pinDirectory(session: ActiveSession, selection: Selection): Promise<void> {
	if (!(await pinAndRun(session, getEntryTarget, selection))) return;
	const { view, ctx, notices } = session;
	const repository = findNestedRepository(view.configPaths);
	if (!repository) return;
	const explanation = `This pin does not reach the repositories under this folder, such as ${view.configPaths.pathRules.abbreviateHome(repository)}.`;
	if (!ctx.hasUI) return notices.info(`${explanation} /fmodel --tree pins them too.`);
	if (!(await askConfirmation(session, "Pin every repository under this folder too?", [explanation]))) return;
	notices.startMessage();
	await pinAndRun(session, getTreeTarget, {
		...getStoredPin(session.view, getEntryTarget(session.view)),
		...selection,
	});
}

/** A pin that `/fmodel` can set. */
interface PinKind {
	/** The name of the pin in messages. */
	label: string;
	pickerTitle: string;
	getTarget(view: View): Target;
	savePin(session: ActiveSession, selection: Selection): Promise<unknown>;
}

const DIRECTORY_PIN: PinKind = {
	label: "this folder's pin",
	pickerTitle: "Pin a model to this folder",
	getTarget: getEntryTarget,
	savePin: pinDirectory,
};
const DEFAULT_PIN: PinKind = {
	label: "the default",
	pickerTitle: "Default model for folders without a pin",
	getTarget: getFallbackTarget,
	savePin: pinDefault,
};

function createScopedPinKind(label: string, extent: string, getTarget: PinKind["getTarget"]): PinKind {
	const savePin: PinKind["savePin"] = (session, selection) => pinAndRun(session, getTarget, selection);
	return { label, pickerTitle: `Pin a model to ${extent}`, getTarget, savePin };
}

const PINS_BY_FLAG = new Map([
	["--tree", createScopedPinKind("the pin for this folder's tree", SCOPE_DESCRIPTIONS.tree, getTreeTarget)],
	["--remote", createScopedPinKind("the pin for this remote", SCOPE_DESCRIPTIONS.remote, getRemoteTarget)],
]);
const FLAG_COMPLETIONS = Array.from(PINS_BY_FLAG, ([flag, { pickerTitle }]): Completion => [flag, pickerTitle]);

/** Sets or clears the pin of `kind`, as `input` says. Returns false if the usage should be shown. */
async function setPin(session: ActiveSession, kind: PinKind, input: string): Promise<unknown> {
	const { unavailableReason } = kind.getTarget(session.view);
	if (unavailableReason) return session.notices.warn(unavailableReason, "error");
	if (input === "clear") return clearPin(session, kind.getTarget, kind.label);
	if (!input && !session.ctx.hasUI) return false;
	const result = input
		? parseModelInput(session, input)
		: await chooseModel(session, kind.pickerTitle, session.models.running);
	if (result && "problem" in result) {
		session.notices.warn(result.problem, "error");
		return !result.isUnknown || input.includes("/");
	}
	if (result) await kind.savePin(session, result);
	return true;
}

export function createFmodelCommand(session: ActiveSession): SlashCommand {
	return {
		usage:
			"[provider/model[:level] | clear] [--tree | --remote] | default [provider/model[:level] | clear] | list | prune",
		listCompletions([first, ...rest]) {
			if (!first) return [...SUBCOMMANDS, ...FLAG_COMPLETIONS, ...listModelCompletions(session)];
			if (rest.length > 0 || first === "list" || first === "prune") return [];
			const kind = first === "default" ? DEFAULT_PIN : PINS_BY_FLAG.get(first);
			return kind ? [["clear", `Remove ${kind.label}`], ...listModelCompletions(session)] : FLAG_COMPLETIONS;
		},
		run(words) {
			const [flagKind, ...otherKinds] = words.flatMap((word) => PINS_BY_FLAG.get(word) ?? []);
			if (otherKinds.length > 0) return false;
			const [first = "", ...rest] = words.filter((word) => !PINS_BY_FLAG.has(word));
			if (first === "default") return !flagKind && setPin(session, DEFAULT_PIN, rest.join(" "));
			const input = [first, ...rest].join(" ");
			if (input === "list") return !flagKind && showPins(session);
			if (input === "prune") return !flagKind && promptPrunePins(session);
			return setPin(session, flagKind ?? DIRECTORY_PIN, input);
		},
	};
}
