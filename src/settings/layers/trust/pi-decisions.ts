// The user's trust decisions in Pi, read from Pi's files so that the extension and the command line agree.
import { join } from "node:path";
import { openFile, readText } from "../../../engine/read.ts";
import { type ConfigPaths, mapToMainCheckout } from "../discover/config-paths.ts";
import { type SavedTrust, type Trust, toTrust, UNDECIDED } from "./rules.ts";

const REFUSED_BY_PI: Trust = {
	isEnabled: false,
	decision: false,
	reason: "Pi does not trust this project",
	needsRestart: true,
};

export const getPiTrustFile = ({ agentDir }: Pick<ConfigPaths, "agentDir">): string => join(agentDir, "trust.json");

/** Returns the decision in Pi's store for `directory` or its nearest ancestor. */
export function readSavedPiDecision({ agentDir, pathRules }: ConfigPaths, directory: string): boolean | undefined {
	const entries = Object.entries(openFile(getPiTrustFile({ agentDir }))?.document?.value ?? {});
	const decisions = new Map(entries.map(([key, decision]) => [pathRules.normalizeForComparison(key), decision]));
	return pathRules
		.listAncestors(directory)
		.map((ancestor) => decisions.get(pathRules.normalizeForComparison(ancestor)))
		.findLast((decision) => typeof decision === "boolean");
}

/** Returns the decision that Pi's `defaultProjectTrust` makes, or `undefined` if it asks. */
export function readDefaultPiDecision({ agentDir }: ConfigPaths): boolean | undefined {
	const policy = openFile(join(agentDir, "settings.json"))?.document?.value.defaultProjectTrust;
	return policy === "always" || policy === "never" ? policy === "always" : undefined;
}

/** Returns the file that lists, as JSON lines, the directories for which Pi saved a Yes on a reload without asking. */
export const getImplicitTrustFile = ({ agentDir }: ConfigPaths): string => join(agentDir, ".pi-layers-unasked");

function isImplicitlyTrusted(configPaths: ConfigPaths, directory: string): boolean {
	const lines = readText(getImplicitTrustFile(configPaths))?.text?.split("\n") ?? [];
	return configPaths.pathRules.listAncestors(directory).some((ancestor) => lines.includes(JSON.stringify(ancestor)));
}

/** Returns the decision in Pi's store for `directory`, else for its counterpart in the main checkout. */
function findSavedPiDecision(configPaths: ConfigPaths, directory: string): boolean | "implicit" | undefined {
	for (const candidate of [directory, mapToMainCheckout(configPaths, directory) ?? []].flat()) {
		const decision = readSavedPiDecision(configPaths, candidate);
		if (decision !== undefined) return decision && isImplicitlyTrusted(configPaths, candidate) ? "implicit" : decision;
	}
	return undefined;
}

/** What Pi has decided for this run. */
interface RunDecision {
	/** True if Pi has refused the project: by a flag, by the user's answer, or because it could not ask. */
	isRefused: boolean;
	/** True if Pi asked about this directory, and the user accepted. */
	isAccepted?: boolean;
}

/** Returns the trust of `directory` under Pi. `savedTrust`, the registry's decision, counts unless Pi has refused. */
export function resolvePiTrust(
	configPaths: ConfigPaths,
	directory: string,
	savedTrust: SavedTrust,
	{ isRefused, isAccepted }: RunDecision,
): Trust {
	if (savedTrust !== undefined && !isRefused) return toTrust(savedTrust);
	const savedDecision = findSavedPiDecision(configPaths, directory);
	const isDeclined = savedTrust === false || savedDecision === false;
	if (isRefused) return { ...REFUSED_BY_PI, isDeclined };
	if (savedDecision === "implicit") return UNDECIDED;
	const decision = savedDecision ?? (isAccepted || readDefaultPiDecision(configPaths));
	if (decision === undefined) return UNDECIDED;
	if (decision) return { isEnabled: true, decision };
	return { isEnabled: false, decision, isDeclined, reason: "your settings in Pi do not trust this folder" };
}
