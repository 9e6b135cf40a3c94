import { dirname, join } from "node:path";
import { getRealPath } from "../engine/filesystem.ts";
import { openFile } from "../engine/read.ts";
import type { ConfigPaths } from "../settings/layers/index.ts";
import { LEVELS, PARTS, pickParts, type Selection } from "../settings/schema/selection.ts";

export function getPiProjectFile({ cwd, configDirName }: ConfigPaths): string {
	return join(cwd, configDirName, "settings.json");
}

/** Returns the default selection in the project's `.pi/settings.json`. The caller must check the trust. */
export function readPiProject(configPaths: ConfigPaths): Selection | undefined {
	const projectSettings = openFile(getPiProjectFile(configPaths))?.document?.value;
	// If the agent directory is the project's `.pi`, the file has the user's global defaults.
	if (!projectSettings || getRealPath(dirname(getPiProjectFile(configPaths))) === getRealPath(configPaths.agentDir))
		return undefined;
	// Pi merges the project's settings into the user's, so the provider may stand in either.
	const provider =
		projectSettings.defaultProvider ??
		openFile(join(configPaths.agentDir, "settings.json"))?.document?.value.defaultProvider;
	const model = projectSettings.defaultModel;
	const pair = typeof provider === "string" && typeof model === "string" ? { provider, model } : {};
	const thinkingLevel = LEVELS.find((level) => level === projectSettings.defaultThinkingLevel);
	const selection = pickParts({ ...pair, thinkingLevel }, PARTS);
	return Object.keys(selection).length > 0 ? selection : undefined;
}
