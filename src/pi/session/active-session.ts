import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { getValues } from "../../engine/merge.ts";
import { hasPathPrefix } from "../../engine/types.ts";
import type { Choices } from "../../selection/choices.ts";
import { listActivePresets } from "../../selection/presets.ts";
import type { ChoiceEvent } from "../../selection/reducer.ts";
import { isProject, type Value } from "../../settings/layers/index.ts";
import { type IsReleased, isSameLayer, retainChoices } from "../../settings/retain-choices.ts";
import type { SaveOutcome } from "../../settings/save/transaction.ts";
import { parseKey } from "../../settings/schema/key-paths.ts";
import type { Mode } from "../../settings/schema/selection.ts";
import { findNewDiagnostics, loadView, type View } from "../../settings/view.ts";
import { ModelSwitch } from "../requests/model-switch.ts";
import { SessionRestrictions } from "../restrictions/session-restrictions.ts";
import { type LoadContext, SessionContext } from "./context.ts";
import type { SessionTrust } from "./trust.ts";

/** A save of this session's: the files just before it, what it was asked to write, and what it changed. */
type OwnSave = Pick<SaveOutcome, "before" | "writes" | "changes">;

/**
 * Returns true if `value` at `path` was still in its file just before `save`, or if `save` was about that key in that
 * file, even if the file needed no change.
 */
function isReplacedBySave(
	{ before, writes = [], changes }: OwnSave,
	path: readonly string[],
	{ layer }: Value,
): boolean {
	const { pathRules } = before.configPaths;
	const isInLayer = (file: string, entry = ""): boolean =>
		file === layer.file && pathRules.expandHome(entry) === pathRules.expandHome(layer.at?.[0] ?? "");
	return (
		getValues(before.merged.tree, path).some((old) => old.value !== null && isSameLayer(old.layer, layer)) ||
		changes.some(({ file, entry, key }) => isInLayer(file, entry) && key === path.join(".")) ||
		writes.some(
			({ target, changes: edits = [] }) =>
				isInLayer(target.file, target.at?.[0]) && edits.some((edit) => hasPathPrefix(path, edit.path)),
		)
	);
}

/** A running session with its choice of model. Code that needs no model takes a `SessionContext`. */
export class ActiveSession extends SessionContext {
	readonly trust: SessionTrust;
	readonly restrictions: SessionRestrictions = new SessionRestrictions(this, (view) => this.setView(view));
	readonly models: ModelSwitch = new ModelSwitch(this);

	constructor(loadContext: LoadContext, ctx: ExtensionContext, trust: SessionTrust) {
		super(loadContext, ctx, loadView(trust.configPaths, trust.rule));
		this.trust = trust;
	}

	get choices(): Readonly<Choices> {
		return this.models.choices;
	}

	get mode(): Mode {
		return this.models.mode;
	}

	/** Applies `event` to the session's choices, and switches the model to match, without a notice. */
	dispatch(event: ChoiceEvent): Promise<void> {
		this.models.recordEvent(event);
		return this.models.syncModel();
	}

	/**
	 * Passes `view` through `hooks.viewChecks`, and puts the result into force. The restrictions and the choices of the
	 * view in force stay, except those that `save` or an answer about trust has removed.
	 */
	async acceptView(view: View, save?: OwnSave): Promise<void> {
		let checkedView = view;
		for (const check of this.hooks.viewChecks) checkedView = await check(checkedView);
		this.throwIfEnded();
		const savedPaths = save?.changes.map(({ key }) => parseKey(key) ?? []) ?? [];
		const hasTrustChanged =
			checkedView !== view || savedPaths.some(([key]) => key === "trustProject" || key === "trustedProviders");
		const isUntrusted = ({ layer }: Value): boolean => hasTrustChanged && isProject(layer);
		const isSaved = (path: readonly string[]): boolean =>
			savedPaths.some((savedPath) => hasPathPrefix(path, savedPath));
		const presets = listActivePresets(this.view, this.choices);
		const isChoiceReleased: IsReleased = (path, value) =>
			isUntrusted(value) || (save !== undefined && isReplacedBySave(save, path, value));
		const baseView = retainChoices(this.view, checkedView, presets, isChoiceReleased);
		const isDeclined = ({ layer }: Value): boolean =>
			(hasTrustChanged || save !== undefined) &&
			isProject(layer) &&
			layer.file !== undefined &&
			checkedView.getTrust(layer.directory ?? checkedView.configPaths.root).isDeclined === true;
		// A save of one layer's restriction must not release what another layer has lost.
		const isRestrictionReleased: IsReleased = (path, value) =>
			isDeclined(value) || (save !== undefined && isSaved(path) && isReplacedBySave(save, path, value));
		this.restrictions.setBaseView(baseView, isRestrictionReleased);
		for (const listener of this.hooks.viewListeners) await listener(savedPaths);
	}

	/**
	 * Puts `newView` into force, with any manual edits that it holds, and reports its new diagnostics. `event` is what
	 * the user meant by `save`, whose message names the model. Without `event`, a change of model is announced.
	 */
	async applyView(newView: View, event?: ChoiceEvent, save?: OwnSave): Promise<void> {
		const oldView = this.view;
		await this.acceptView(newView, save);
		this.notices.showDiagnostics(this.view, findNewDiagnostics(oldView, this.view));
		if (event) this.models.recordEvent(event);
		this.models.recordEvent({ type: "settingsRead", piProject: this.trust.getPiProjectSelection(this.view) });
		await this.models.syncModel({ announce: !event });
	}
}
