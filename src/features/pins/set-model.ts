import { MergedLayers } from "../../engine/merge.ts";
import type { ActiveSession } from "../../pi/session/active-session.ts";
import type { SessionContext } from "../../pi/session/context.ts";
import { saveSettings } from "../../pi/session/save.ts";
import { askConfirmation } from "../../pi/ui/consent.ts";
import type { Completion, SlashCommand } from "../../pi/ui/slash-command.ts";
import { describeDisabledFiles } from "../../pi/ui/trust-notice.ts";
import { describeOutranked } from "../../selection/describe.ts";
import { formatPath, isOverride, isProject } from "../../settings/layers/index.ts";
import { describeLocation } from "../../settings/report/describe.ts";
import { createRemovals } from "../../settings/save/edits.ts";
import { createTargetStep } from "../../settings/save/steps.ts";
import { getProjectPinTarget, getWritableTarget, isTarget } from "../../settings/save/targets.ts";
import { formatSelection, type Selection } from "../../settings/schema/selection.ts";
import { clearPin, OVERRIDE, pinAndRun } from "./save-pin.ts";

const SUBCOMMANDS: Completion[] = [
	["view", "Show the project's pin"],
	["set", "Save the running model and thinking level"],
	["clear", "Remove the project's pin"],
];

function showProjectPin({ view: current, notices }: SessionContext): void {
	const layer = current.layers.findLast(
		(layer) => isProject(layer) && (layer.tree.has("model") || layer.tree.has("thinkingLevel")),
	);
	if (!layer?.file) {
		notices.info(
			describeDisabledFiles(current) ?? "This project has no pin. Save the running model with /set-model set.",
		);
		return;
	}
	const selection = formatSelection(new MergedLayers([layer]).get() as Selection) || "Pi's default";
	const inherited = isTarget(layer, getProjectPinTarget(current)) ? "in" : "inherited from";
	const override = current.merged.getEffectiveValue(["model"]);
	notices.info(
		`This project is pinned to ${selection}, ${inherited} ${formatPath(current.configPaths, layer.file)}.`,
		...(override && isOverride(override.layer)
			? [`Your folder override hides it (${describeLocation(current, override)}).`]
			: []),
		...describeOutranked(current, "pin"),
	);
}

async function saveProjectPin(session: ActiveSession): Promise<void> {
	const { running } = session.models;
	if (!running.model) return session.notices.warn("No model is running. Choose one with /model first.");
	if (!(await pinAndRun(session, getProjectPinTarget, running, "project"))) return;
	const override = session.view.layers.find(
		(layer) => isOverride(layer) && (layer.tree.has("model") || layer.tree.has("thinkingLevel")),
	);
	if (!override) return;
	const question = `Your own pin for ${session.view.configPaths.pathRules.abbreviateHome(override.at?.[0] ?? "")} overrides the project's pin. Lift the override, and the project's pin applies to you too.`;
	if (!(await askConfirmation(session, "Lift the folder override?", [question]))) return;
	session.notices.startMessage();
	await saveSettings(
		session,
		createTargetStep((current) => getWritableTarget(current, override), createRemovals([OVERRIDE])),
		{
			headline: (where) => `Lifted the folder override in ${where}.`,
			event: { type: "pinned", selection: running },
		},
	);
}

export function createSetModelCommand(session: ActiveSession): SlashCommand {
	return {
		usage: "[view | set | clear]",
		listCompletions: (before) => (before.length === 0 ? SUBCOMMANDS : []),
		run(words) {
			const input = words.join(" ") || "view";
			if (input === "set") return saveProjectPin(session);
			if (input === "clear") return clearPin(session, getProjectPinTarget, "a project pin", "project");
			return input === "view" && showProjectPin(session);
		},
	};
}
