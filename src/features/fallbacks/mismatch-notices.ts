import type { ActiveSession } from "../../pi/session/active-session.ts";
import { getModelKey } from "../../selection/choices.ts";
import { findMismatch, type Mismatch } from "../../selection/resolve.ts";
import { formatModelName, type Selection } from "../../settings/schema/selection.ts";

export function describeMismatch(selection: Selection, mismatch: Mismatch): string {
	const name = formatModelName(selection);
	return mismatch === "images"
		? `${name} cannot read the conversation's images.`
		: `The conversation does not fit the context window of ${name}.`;
}

/** Announces each time that the size or the images of the conversation, and no failure, decide which fallback runs. */
export function announceMismatches(session: ActiveSession): void {
	const { models, notices } = session;
	let previous = models.resolution;
	session.onChange(() => {
		const { resolution, running, catalog, choices } = models;
		const { substitution, chosen, mismatch } = resolution;
		// The resolution changes first, and the running model follows it.
		if (getModelKey(resolution.selection ?? running) !== getModelKey(running)) return;
		const { selection: previousSelection = {}, ...before } = previous;
		previous = resolution;
		if (substitution !== "fallback" || before.substitution !== "fallback" || !chosen) return;
		const previousKey = getModelKey(previousSelection);
		const name = formatModelName(running);
		if (previousKey === getModelKey(running)) {
			if (!mismatch || mismatch === before.mismatch) return;
			notices.info(`${describeMismatch(chosen.selection, mismatch)} Staying on its fallback ${name}.`);
		} else if (choices.retryTimes?.[previousKey] === undefined) {
			const cause = findMismatch(catalog, previousSelection, "all");
			if (cause) notices.info(describeMismatch(previousSelection, cause));
			// A change of provider has already been announced.
			if (previousSelection.provider === running.provider) notices.info(`Using the fallback ${name}.`);
		}
	});
}
