import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { resolveConfigPaths } from "../../src/settings/layers/discover/config-paths.ts";
import { TRUST_RULES } from "../../src/settings/layers/trust/rules.ts";
import { describeOutcome } from "../../src/settings/save/messages.ts";
import { loadView } from "../../src/settings/view.ts";

export const PRESETS = "agent/plan-build-mode.json";
export const MENU = "agent/pi-plan-build.json";
export const PROJECT = ".pi/plan-build-mode.json";

export const loadTestView = (tempHome, more?) =>
	loadView(resolveConfigPaths(tempHome.getLoadOptions(more)), TRUST_RULES["unless-untrusted"]);

/** `{ "guard.unknown": "block" }` as changes. */
export const toChanges = (values) => Object.entries(values).map(([key, value]) => ({ path: key.split("."), value }));

export const formatOutcome = (outcome) => describeOutcome(outcome, (where) => `Done in ${where}.`).join("\n");

/** Makes `directory` a real repository in which git tracks `files`. */
export function trackFiles(tempHome, directory, ...files) {
	rmSync(`${directory}/.git`, { recursive: true, force: true });
	for (const args of [
		["init", "-q"],
		["add", ...files],
	])
		execFileSync("git", args, { cwd: directory, env: tempHome.env });
}
