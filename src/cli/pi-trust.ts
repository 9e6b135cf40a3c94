import { join } from "node:path";
import { getRealPath, pathExists } from "../engine/filesystem.ts";
import {
	type ConfigPaths,
	readDefaultPiDecision,
	readSavedPiDecision,
	resolvePiTrust,
	type TrustRule,
} from "../settings/layers/index.ts";

// The command line does not load Pi, so it cannot know another extension's answer to Pi's `project_trust` event.

/** The names in the working directory's `.pi` that make Pi ask for trust. */
const PI_RESOURCES = [
	"settings.json",
	"mcp.json",
	"extensions",
	"skills",
	"prompts",
	"themes",
	"SYSTEM.md",
	"APPEND_SYSTEM.md",
];

function hasTrustRequiringResources({ cwd, home, configDirName, pathRules }: ConfigPaths): boolean {
	const hasSkills = (directory: string): boolean =>
		directory !== getRealPath(home) && pathExists(join(directory, ".agents", "skills"));
	return (
		PI_RESOURCES.some((name) => pathExists(join(cwd, configDirName, name))) ||
		pathRules.listAncestors(cwd).some(hasSkills)
	);
}

/** Returns true if `pi -p` would refuse the project. Without a UI, Pi treats its own question as declined. */
export function isProjectRefusedByPi(configPaths: ConfigPaths): boolean {
	const saved = readSavedPiDecision(configPaths, configPaths.cwd);
	return saved === undefined ? hasTrustRequiringResources(configPaths) && !readDefaultPiDecision(configPaths) : !saved;
}

/** Returns the trust rule of `pi -p` in `configPaths.cwd`. */
export function createPrintModeTrustRule(configPaths: ConfigPaths): TrustRule {
	const isRefused = isProjectRefusedByPi(configPaths);
	return (directory, savedTrust) => resolvePiTrust(configPaths, directory, savedTrust, { isRefused });
}
