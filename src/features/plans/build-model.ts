import { chooseLevel, chooseModel } from "../../pi/ui/dialogs.ts";
import { formatModelName, type Selection } from "../../settings/schema/selection.ts";
import type { CurrentPlan } from "./current.ts";
import type { ModelOverride } from "./state.ts";

export interface BuildModel {
	selection?: Selection;
	/** The sentence that the approval shows. */
	summary?: string;
	warning?: string;
	isContextTooSmall?: boolean;
}

const formatTokens = (count = 0): string => count.toLocaleString("en-US");

/** Returns the model that would build the plan, or a warning if none can. */
export function describeBuildModel({ session, record }: CurrentPlan): BuildModel {
	const { models, host, ctx } = session;
	const { selection: resolvedSelection, holds } = models.resolveAfter({ type: "switched", mode: "build" });
	if (holds[0] && !record?.build) return { warning: `Build cannot start. ${models.notices.describeHold(holds[0])}` };
	const selection = record?.build ?? resolvedSelection ?? models.running;
	const model = models.catalog.find(selection);
	const requestedLevel = selection.thinkingLevel ?? models.catalog.getDefaultLevel(selection);
	const level = model ? host.ai.clampThinkingLevel(model, requestedLevel) : requestedLevel;
	const summary = `Builds on ${formatModelName(selection)}, thinking ${level}${record?.build ? ", for this plan only" : ""}.`;
	if (models.catalog.fitsContext(selection)) return { selection, summary };
	const sizes = `it has ${formatTokens(ctx.getContextUsage()?.tokens ?? 0)} tokens, and the model takes ${formatTokens(model?.contextWindow)}`;
	const warning = `The conversation does not fit ${formatModelName(selection)}: ${sizes}. A fresh session starts with only the plan.`;
	return { selection, summary, warning, isContextTooSmall: true };
}

/** Asks for a model and a level, and records them with the plan. Returns false if the user cancels. */
export async function chooseBuildModel(current: CurrentPlan): Promise<boolean> {
	const { session } = current;
	const { selection = session.models.running } = describeBuildModel(current);
	const model = await chooseModel(session, "Model to build this plan on", selection);
	const thinkingLevel =
		model && (await chooseLevel(session, "Thinking level for this plan", { ...selection, ...model }));
	if (thinkingLevel) current.updateRecord({ build: { ...model, thinkingLevel } });
	return thinkingLevel !== undefined;
}

/** Returns the temporary model override for the plan, or `undefined` if `record.build` is not set. */
export function getModelOverride({ session, record, state }: CurrentPlan): ModelOverride | undefined {
	const before = state.modelOverride.get()?.before ?? session.choices.picks ?? {};
	return record?.build && { id: record.id, file: record.file, selection: record.build, before };
}

/** Runs `switchMode` with the plan's model override in force, and returns its result. */
export async function runWithBuildModel<T>(current: CurrentPlan, switchMode: () => Promise<T>): Promise<T> {
	const { session, state } = current;
	const override = getModelOverride(current);
	if (!override) return switchMode();
	const applyOverride = (): Promise<void> =>
		session.dispatch({ type: "pickedFor", mode: "build", selection: override.selection });
	state.modelOverride.set(override);
	// The first pick lifts a hold on Build's usual model. Where both modes share a model, the switch then undoes it.
	await applyOverride();
	const result = await switchMode();
	await applyOverride();
	return result;
}
