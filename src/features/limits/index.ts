import type { Extension } from "../../pi/session/extension.ts";
import { attachContentChecks } from "./content-checks.ts";
import { warnAboutPartialIds } from "./partial-ids.ts";

/**
 * `allowModels` and `blockModels`. `selection/holds.ts` and `pi/internals/gate.ts` enforce them for each request. This
 * adds the menu's rows, and keeps a restricted directory's content from a model that is forbidden there.
 */
export function registerLimits(extension: Extension): void {
	extension.menuRows.push(() => import("./menu-rows.ts"));
	extension.onSession(attachContentChecks);
	extension.onSession(warnAboutPartialIds);
}
