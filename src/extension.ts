import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { registerAccounts } from "./features/accounts/index.ts";
import { registerBudget } from "./features/budget/index.ts";
import { registerDoctor } from "./features/doctor/index.ts";
import { attachFallbacks } from "./features/fallbacks/index.ts";
import { attachFooter } from "./features/footer/index.ts";
import { registerGuard } from "./features/guard/index.ts";
import { attachHints } from "./features/hints/index.ts";
import { attachHoldQuestion } from "./features/hold/index.ts";
import { registerLimits } from "./features/limits/index.ts";
import { registerPerModeMemory } from "./features/memory/index.ts";
import { registerMenu } from "./features/menu/index.ts";
import { registerModes } from "./features/modes/index.ts";
import { registerPins } from "./features/pins/index.ts";
import { registerPlans } from "./features/plans/index.ts";
import { registerPresets } from "./features/presets/index.ts";
import { attachQuestions } from "./features/questions/index.ts";
import { registerTrust } from "./features/trust/index.ts";
import { registerUndo } from "./features/undo/index.ts";
import type { Host } from "./pi/host.ts";
import type { ActiveSession } from "./pi/session/active-session.ts";
import { Extension } from "./pi/session/extension.ts";
import { manageLifecycle } from "./pi/session/lifecycle.ts";

/** Handlers of one event run in this order. */
const FEATURES: ((extension: Extension) => void)[] = [
	registerTrust,
	registerPins,
	registerPresets,
	registerPerModeMemory,
	(extension) => extension.onSession(attachHoldQuestion),
	registerLimits,
	registerAccounts,
	registerBudget,
	(extension) => extension.onSession(attachFallbacks),
	registerModes,
	registerPlans,
	(extension) => extension.onSession(attachQuestions),
	registerGuard,
	registerMenu,
	registerUndo,
	registerDoctor,
	(extension) => extension.onSession(attachFooter),
	(extension) => extension.onSession(attachHints),
];

/** The first start after an install often finds no settings, so it runs little of what later starts need. */
function estimateCoverage({ view, ctx }: ActiveSession): number {
	const kinds = new Set(view.layers.filter(({ state }) => state === "loaded").map(({ kind }) => kind));
	return kinds.size + (ctx.mode === "tui" ? 1 : 0);
}

export function activate(pi: ExtensionAPI, host: Host, saveCodeCache: (coverage: number) => void): void {
	const extension = new Extension(pi, host);
	manageLifecycle(extension);
	for (const registerFeature of FEATURES) registerFeature(extension);
	extension.onSession((session) => session.on("resources_discover", () => saveCodeCache(estimateCoverage(session))));
}
