import type { ActiveSession } from "../../pi/session/active-session.ts";
import { selectChoice } from "../../pi/ui/dialogs.ts";
import type { Completion, SlashCommand } from "../../pi/ui/slash-command.ts";
import { getActivePresetName, getPreset } from "../../selection/presets.ts";
import { SCOPES, type Scope } from "../../settings/layers/index.ts";
import { describeUnknownPreset } from "../../settings/report/describe.ts";
import { SCOPE_DESCRIPTIONS } from "../../settings/save/targets.ts";
import { reloadView } from "../../settings/view.ts";
import { activatePreset, deactivatePreset } from "./activation.ts";
import { deletePreset } from "./delete.ts";
import { createPresetChoices, showPresets } from "./describe.ts";
import { addPreset, definePreset, describeTrackedPreset } from "./edit.ts";

const OFF_DESCRIPTION = "Remove your choice of preset";
const SUBCOMMANDS: Completion[] = [
	["list", "Show all presets and where they come from"],
	["off", OFF_DESCRIPTION],
	["add", "Make a preset"],
	["edit", "Change a preset"],
	["delete", "Delete a preset"],
];
const SCOPE_WORDS = SCOPES.map((scope): Completion => [`--${scope}`, `Save for ${SCOPE_DESCRIPTIONS[scope]}`]);
const SESSION_WORD: Completion = ["--session", "Save nothing"];

async function showPresetPicker(session: ActiveSession, scope?: Scope | "session"): Promise<void> {
	const choices = createPresetChoices(session);
	if (choices.length === 0 || !session.ctx.hasUI) return showPresets(session);
	const active = getActivePresetName(session.view, session.choices);
	const off = active ? [{ value: "", label: "off", note: OFF_DESCRIPTION }] : [];
	const at = choices.findIndex(({ value }) => value === active);
	const name = await selectChoice(session, "Activate a preset", [...choices, ...off], { search: true, at });
	if (name !== undefined) await (name ? activatePreset(session, name, scope) : deactivatePreset(session, scope));
}

async function runPresetCommand(session: ActiveSession, input: string[]): Promise<unknown> {
	const [flag, ...otherFlags] = input.filter((word) => word.startsWith("--"));
	const scope = [...SCOPES, "session" as const].find((scope) => flag === `--${scope}`);
	if (otherFlags.length > 0 || (flag && !scope)) return false;
	const words = input.filter((word) => word !== flag);
	const argument = words.join(" ").normalize();
	if (!argument) return showPresetPicker(session, scope);
	if (argument === "list") return !flag && showPresets(session);
	if (argument === "off") return deactivatePreset(session, scope);

	const subcommand = ["add", "edit", "delete"].find((known) => known === words[0]);
	const name = subcommand ? words.slice(1).join(" ").normalize() : argument;
	const view = reloadView(session.view);
	if (subcommand !== "add" && name && !getPreset(view, name))
		return session.notices.warn(describeUnknownPreset(view, name), "error");
	if (!subcommand) return activatePreset(session, name, scope);
	if (scope === "session" || (subcommand !== "add" && !name)) return false;
	if (!session.ctx.hasUI) {
		const cliCommand = subcommand === "delete" ? "unset" : "set";
		return session.notices.warn(
			`/preset ${subcommand} has to ask you something. Without a UI, use pi-layers ${cliCommand}.`,
		);
	}
	const trackedRefusal = subcommand !== "add" && !scope && describeTrackedPreset(view, name);
	if (trackedRefusal) return session.notices.warn(trackedRefusal, "error");
	if (subcommand === "delete") return deletePreset(session, view, name, scope);
	return subcommand === "add" ? addPreset(session, name, scope) : definePreset(session, name, scope);
}

export function createPresetCommand(session: ActiveSession): SlashCommand {
	return {
		usage: `[<name> | list | off | add [name] | edit <name> | delete <name>] [${[...SCOPE_WORDS, SESSION_WORD].map(([flag]) => flag).join(" | ")}]`,
		listCompletions([first, ...rest]) {
			const names = createPresetChoices(session).map(({ value, note }): Completion => [value, note]);
			if (first === undefined) return [...names, ...SUBCOMMANDS];
			if (first === "list" || rest.some((word) => word.startsWith("--"))) return [];
			if (first !== "add" && first !== "edit" && first !== "delete") return [...SCOPE_WORDS, SESSION_WORD];
			if (rest.length > 0) return SCOPE_WORDS;
			return first === "add" ? [] : names;
		},
		run: (words) => runPresetCommand(session, words),
	};
}
