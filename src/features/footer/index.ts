import type { ActiveSession } from "../../pi/session/active-session.ts";
import { addStatus, type Status } from "../../pi/ui/status.ts";
import { getModelKey } from "../../selection/choices.ts";
import { decideSelection } from "../../selection/decide.ts";
import { getAppliedPresetName, getPreset } from "../../selection/presets.ts";
import { getLayerScope, isFallback } from "../../settings/layers/index.ts";
import { formatModelName } from "../../settings/schema/selection.ts";
import { hasLimits } from "../../settings/view.ts";

/** Returns the label of the pin or the preset whose model is running, or `undefined` if another model is. */
function getModelSource({ view, mode, choices, models }: ActiveSession): string | undefined {
	const candidate = decideSelection(view, models.runMode ?? mode, {
		...choices,
		picks: undefined,
		setByExtension: undefined,
	}).model;
	if (!candidate || getModelKey(candidate.selection) !== getModelKey(models.running)) return undefined;
	if (candidate.kind === "preset") return `preset:${candidate.preset}`;
	if (candidate.kind === "pi-project") return `project:${models.running.model}`;
	const layer = candidate.kind === "pin" && candidate.origin?.layer;
	return layer ? `${isFallback(layer) ? "default" : getLayerScope(layer)}:${models.running.model}` : undefined;
}

function getModelStatus(session: ActiveSession): Status | undefined {
	const { resolution, running, isSettled } = session.models;
	const [hold] = resolution.holds;
	if (hold && !isSettled) return undefined;
	if (hold)
		return {
			text: "candidate" in hold ? `held:${formatModelName(hold.candidate.selection)}` : "held",
			colour: "error",
		};
	if (resolution.substitution === "fallback") return { text: `fallback:${running.model}`, colour: "warning" };
	const text = getModelSource(session);
	return text ? { text, colour: "dim" } : undefined;
}

/** Returns the preset's status, if it has tools, instructions or a mode: those apply whichever model runs. */
function getPresetStatus(session: ActiveSession): Status | undefined {
	const name = getAppliedPresetName(session.view, session.choices);
	const preset = name ? getPreset(session.view, name) : undefined;
	const text = `preset:${name}`;
	const hasEffect = [preset?.tools, preset?.instructions, preset?.mode].some((value) => value !== undefined);
	return hasEffect && getModelStatus(session)?.text !== text ? { text, colour: "dim" } : undefined;
}

/** Shows in the footer the source of the running model, a hold, and whether a limit is in force. */
export function attachFooter(session: ActiveSession): void {
	addStatus(session, "pi-layers-model", () => getModelStatus(session));
	addStatus(session, "pi-layers-preset", () => getPresetStatus(session));
	addStatus(session, "pi-layers-restriction", () =>
		hasLimits(session.view) && session.models.resolution.holds.length === 0
			? { text: "limited", colour: "dim" }
			: undefined,
	);
}
