import { getModelKey } from "../../src/selection/choices.ts";
import { reduce } from "../../src/selection/reducer.ts";
import { resolveSelection } from "../../src/selection/resolve.ts";
import { resolveConfigPaths } from "../../src/settings/layers/discover/config-paths.ts";
import { TRUST_RULES } from "../../src/settings/layers/trust/rules.ts";
import { formatSelection, parseSelection } from "../../src/settings/schema/selection.ts";
import { loadView } from "../../src/settings/view.ts";

export { parseSelection };

export const loadTestView = (tempHome) => loadView(resolveConfigPaths(tempHome.getLoadOptions()), TRUST_RULES.always);

/** Every model works but `p/gone` and `p/locked`, and the conversation fits all but `p/tiny`. */
export const catalog = {
	running: parseSelection("p/base:medium"),
	getAvailability: (selection) => ({ "p/gone": "missing", "p/locked": "locked" })[getModelKey(selection)] ?? "ready",
	fitsContext: ({ model }) => model !== "tiny",
	getDefaultLevel: () => "medium",
};

export const createStartedEvent = (overrides = {}) => ({
	type: "started",
	isFirst: true,
	defaultMode: "plan",
	...overrides,
});
export const createPickedEvent = (name) => ({
	type: "picked",
	selection: parseSelection(name),
	parts: ["model", "thinkingLevel"],
});

/** Returns the selections of Plan and Build after `events`, or the kind of each hold. */
export function resolveAfterEvents(view, ...events) {
	const context = { view, catalog };
	const choices = events.reduce((before, event) => reduce(context, before, event), {});
	return ["plan", "build"].map((mode) => {
		const { selection, holds } = resolveSelection(context, choices, mode);
		return holds[0]?.kind ?? formatSelection(selection);
	});
}
