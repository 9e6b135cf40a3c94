import { type Choices, getModelKey } from "../../selection/choices.ts";
import type { ChoiceEvent } from "../../selection/reducer.ts";
import { getDifferingParts } from "../../selection/resolve.ts";
import { PARTS, pickParts, type Selection } from "../../settings/schema/selection.ts";

/** Turns the changes of model and thinking level that pi-layers did not make into events. */
export class ExternalChangeDetector {
	/** The selection after the last change that was detected or that pi-layers made. Pi's events arrive late. */
	#knownSelection: Selection = {};
	/**
	 * The selection that ran before another extension's first change. It identifies that extension's switch back, even
	 * if the mode, and with it the chosen model, has changed in the meantime.
	 */
	#restorePoint?: Selection;

	/** Records `selection` as known, so that it causes no event. */
	setKnownSelection(selection: Selection): void {
		this.#knownSelection = selection;
	}

	/** Discards the restore point, unless an extension's selection is still in force in `choices`. */
	expireRestorePoint({ setByExtension }: Choices): void {
		if (!setByExtension) this.#restorePoint = undefined;
	}

	/** Returns the event for the change to `running`, if there is one. `isByUser` is false for an extension's change. */
	detectChange(running: Selection, isByUser: boolean, { setByExtension }: Choices): ChoiceEvent | undefined {
		const previous = this.#knownSelection;
		const changedParts = getDifferingParts(running, previous);
		if (changedParts.length === 0) return undefined;
		this.#knownSelection = running;
		if (!previous.model) return { type: "gotFirstModel" };
		// Pi resets the level whenever the model changes.
		const isModelChange = changedParts.includes("model");
		const parts = isModelChange ? PARTS : changedParts;
		if (isByUser) return { type: "picked", selection: running, parts };

		this.#restorePoint ??= previous;
		const isRestored = isModelChange
			? getModelKey(running) === getModelKey(this.#restorePoint)
			: running.thinkingLevel === this.#restorePoint.thinkingLevel && !setByExtension?.model;
		return isRestored
			? { type: "restoredByExtension" }
			: { type: "setByExtension", selection: pickParts(running, parts) };
	}
}
