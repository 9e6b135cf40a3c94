import { getValues, MergedLayers } from "../../engine/merge.ts";
import { describeForbidden } from "../../pi/requests/model-input.ts";
import type { ActiveSession } from "../../pi/session/active-session.ts";
import { saveSettings } from "../../pi/session/save.ts";
import { type Candidate, decideSelection } from "../../selection/decide.ts";
import { describeCandidate, describeOutranked } from "../../selection/describe.ts";
import { isOverride, isProject, type Scope } from "../../settings/layers/index.ts";
import { type Change, createAddition, createRemovals, createSelectionChanges } from "../../settings/save/edits.ts";
import { createTargetStep, type SaveStep } from "../../settings/save/steps.ts";
import {
	getEntryTarget,
	getFallbackTarget,
	getRemoteTarget,
	getTreeTarget,
	isTarget,
	SCOPE_DESCRIPTIONS,
	type Target,
} from "../../settings/save/targets.ts";
import {
	formatModelName,
	formatSelection,
	MODES,
	PARTS,
	PIN_KEYS,
	type Selection,
	type WithFallbacks,
} from "../../settings/schema/selection.ts";
import type { View } from "../../settings/view.ts";

export const OVERRIDE = ["overrideProject"];
export const FALLBACKS = ["fallbackModels"];
const PIN_REMOVALS = createRemovals(PIN_KEYS.map((key) => [key]));

function isShadowedByProject(view: View, selection: Selection): boolean {
	const parts = PARTS.filter((part) => selection[part]);
	const hasPin = parts.some((part) => getValues(view.merged.tree, [part]).some(({ layer }) => isProject(layer)));
	const isProjectChoice = ({ origin, kind, selection: candidateSelection }: Candidate): boolean =>
		isProject(origin?.layer) && (kind === "memory" || parts.some((part) => candidateSelection[part]));
	return hasPin || MODES.some((mode) => decideSelection(view, mode).candidates.some(isProjectChoice));
}

/** Returns the changes that save `selection` in `target`, with `overrideProject` if the project would shadow it. */
function createPinChanges(session: ActiveSession, view: View, target: Target, selection: WithFallbacks): Change[] {
	const changes = createSelectionChanges([], selection);
	if (selection.fallbackModels) changes.push({ path: FALLBACKS, value: selection.fallbackModels });
	const isEntry = target.at !== undefined && !isTarget(getFallbackTarget(view), target);
	if (isEntry && isShadowedByProject(view, selection)) changes.push({ path: OVERRIDE, value: true });
	// `unlistedModels` distinguishes an id that is not in Pi's catalogue from a typo.
	if (!session.models.catalog.findListed(selection)) {
		changes.push(createAddition(["unlistedModels"], [formatModelName(selection)]));
	}
	return changes;
}

function createPinStep(session: ActiveSession, getTarget: (view: View) => Target, selection: Selection): SaveStep {
	return (view) => {
		const target = getTarget(view);
		const write = { target, changes: createPinChanges(session, view, target, selection) };
		// The directory's own pin would outrank the pin of its tree.
		const replaced = isTarget(getTreeTarget(view), target)
			? [{ target: getEntryTarget(view), changes: PIN_REMOVALS }]
			: [];
		return describeForbidden(view, selection) ?? [write, ...replaced];
	};
}

/** Returns the pin stored in `target`, whether or not it is in force. */
export function getStoredPin({ layers }: View, target: Target): WithFallbacks {
	const { provider, model, thinkingLevel, fallbackModels } = new MergedLayers(
		layers.filter((layer) => isTarget(layer, target)),
	).get() as WithFallbacks;
	return { provider, model, thinkingLevel, fallbackModels };
}

/** Returns the directories to which a pin in `target` applies. */
function describeExtent(view: View, target: Target): string {
	if (target.directory) return "this project";
	if (isTarget(getEntryTarget(view), target)) return SCOPE_DESCRIPTIONS.folder;
	return SCOPE_DESCRIPTIONS[isTarget(getTreeTarget(view), target) ? "tree" : "remote"];
}

/** Saves `selection` in the target and switches to it. Returns true if it was saved. */
export async function pinAndRun(
	session: ActiveSession,
	getTarget: (view: View) => Target,
	selection: WithFallbacks,
	scope?: Scope,
): Promise<boolean> {
	const saved = await saveSettings(session, createPinStep(session, getTarget, selection), {
		scope,
		headline(where, _, { view }) {
			const target = getTarget(view);
			const isPromoted = view.layers.some(
				(layer) => isOverride(layer) && layer.tree.has("model") && isTarget(layer, target),
			);
			return `Pinned ${describeExtent(view, target)} to ${formatSelection(selection)} in ${where}.${isPromoted ? " It overrides the project's model." : ""}`;
		},
		notes: ({ view, notes }) => (notes.length > 0 ? notes : describeOutranked(view, "pin")),
		event: { type: "pinned", selection },
	});
	return saved !== undefined;
}

/** Saves `selection` as the default pin. The model changes only if no other candidate outranks it. */
export async function pinDefault(
	session: ActiveSession,
	selection: Selection,
	getTarget = getFallbackTarget,
): Promise<void> {
	await saveSettings(session, createPinStep(session, getTarget, selection), {
		headline: (where) => `Set the default to ${formatSelection(selection)} in ${where}.`,
		notes({ view }) {
			const { model } = decideSelection(view, session.mode, session.choices);
			const isOwn = model?.kind === "pin" && model.origin && isTarget(model.origin.layer, getTarget(view));
			return model && !isOwn ? [`It does not apply here, because ${describeCandidate(view, model)} outranks it.`] : [];
		},
	});
}

/** Removes the pin's keys from the target, and reports the inherited pin. `pinLabel` names the pin in the message. */
export async function clearPin(
	session: ActiveSession,
	getTarget: (view: View) => Target,
	pinLabel: string,
	scope?: Scope,
): Promise<void> {
	await saveSettings(session, createTargetStep(getTarget, PIN_REMOVALS), {
		scope,
		headline: (where, changed) =>
			changed ? `Removed ${pinLabel} from ${where}.` : `${where} does not hold ${pinLabel}.`,
		notes({ view }) {
			const inherited = describePin(view);
			const { layer } = view.merged.getEffectiveValue(["model"]) ?? {};
			const flag =
				layer?.at &&
				(isTarget(layer, getTreeTarget(view)) ? "--tree" : isTarget(layer, getRemoteTarget(view)) && "--remote");
			const hint = flag ? ` Remove it with /fmodel ${flag} clear.` : "";
			return inherited ? [`${inherited} still applies here.${hint}`] : [];
		},
		event({ before }) {
			const cleared = getValues(before.merged.tree, ["model"]).findLast(({ layer }) =>
				isTarget(layer, getTarget(before)),
			);
			const isPicked = cleared && session.choices.picks?.[session.mode]?.model === cleared.value;
			return isPicked ? { type: "pinCleared", model: String(cleared.value) } : undefined;
		},
	});
}

/** Returns the effective pin and its origin, such as `a/b, from the folder pin in …`. */
function describePin(view: View): string | undefined {
	const pins = decideSelection(view, "build").candidates.filter(({ kind }) => kind === "pin");
	const pin = pins.find(({ selection }) => selection.model) ?? pins[0];
	if (!pin) return undefined;
	const key = pin.origin?.layer.match?.key;
	const keyText = key ? ` for ${view.configPaths.pathRules.abbreviateHome(key)}` : "";
	return `${formatSelection(view.settings)}, from ${describeCandidate(view, pin)}${keyText},`;
}
