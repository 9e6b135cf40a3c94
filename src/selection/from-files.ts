import { describeProblem } from "../settings/report/describe.ts";
import type { Mode, Selection } from "../settings/schema/selection.ts";
import { findDroppedSetting, type View } from "../settings/view.ts";
import { findAccountError } from "./accounts.ts";
import type { Catalog, Choices } from "./choices.ts";
import { decideSelection } from "./decide.ts";
import { describeHold } from "./describe.ts";
import { readPiProject } from "./pi-project.ts";
import { resolveSelection } from "./resolve.ts";

/** Catalogue for use without Pi: it reports every model as available. */
export const ANY_MODEL: Catalog = {
	running: {},
	getAvailability: () => "ready",
	fitsContext: () => true,
	getDefaultLevel: () => "medium",
};

/** Returns the initial choices of a new session. They include Pi's project settings if the project is enabled. */
export function getFileChoices(view: View): Choices {
	const piProject = readPiProject(view.configPaths);
	return piProject && view.getTrust(view.configPaths.cwd).isEnabled ? { piProject } : {};
}

/** Returns a message for each unreadable `accounts` or `budget` value that holds the requests to `provider`. */
export function describeSettingHolds(view: View, provider: string | undefined): string[] {
	const budgetErrors = findDroppedSetting(view, "budget").map(
		({ diagnostic }) => `A budget cannot be read. ${describeProblem(view, diagnostic)}`,
	);
	return [findAccountError(view, provider ?? "", () => true) ?? [], budgetErrors].flat();
}

/** Returns the selection of a new session in `mode`, from the files alone. `hold` is set if requests would be held. */
export function chooseFromFiles(view: View, mode: Mode): { selection: Selection; hold?: string } {
	const choices = getFileChoices(view);
	const { selection } = decideSelection(view, mode, choices);
	const { holds } = resolveSelection({ view, catalog: ANY_MODEL }, choices, mode);
	const messages = [
		...holds.map((hold) => describeHold(view, hold)),
		...describeSettingHolds(view, selection.provider),
	];
	return { selection, hold: messages.join("\n") || undefined };
}
