import { execFileSync } from "node:child_process";
import { basename } from "node:path";
import { formatDiagnostic, loadSettings } from "../../src/index.ts";
import { chooseFromFiles } from "../../src/selection/from-files.ts";
import { formatSelection } from "../../src/settings/schema/selection.ts";
import { loadTestView } from "../save/support.ts";

export { loadTestView, MENU, PRESETS, PROJECT } from "../save/support.ts";

export const loadTestSettings = (tempHome, overrides?) => loadSettings(tempHome.getLoadOptions(overrides));

export const loadModel = (tempHome, directory) =>
	loadTestSettings(tempHome, { cwd: tempHome.mkdir(directory) }).settings.model;

/** The diagnostics as a user reads them, with each file's bare name. */
export const listDiagnostics = (tempHome, overrides?) =>
	loadTestSettings(tempHome, overrides).diagnostics.map((entry) => formatDiagnostic(entry, (file) => basename(file)));

/** What a new session would run, or "held". */
export function getChosenModel(tempHome, overrides?, mode = "build") {
	const { selection, hold } = chooseFromFiles(loadTestView(tempHome, overrides), mode);
	return hold ? "held" : formatSelection(selection);
}

export function runGit(tempHome, directory, ...args) {
	const config = ["user.name=t", "user.email=t@example.com", "protocol.file.allow=always"];
	const options = { cwd: tempHome.mkdir(directory), env: tempHome.env, stdio: "ignore" };
	execFileSync("git", [...config.flatMap((pair) => ["-c", pair]), ...args], options);
}

/** Makes `directory` a real repository with one commit. */
export function initRepository(tempHome, directory) {
	runGit(tempHome, directory, "init");
	runGit(tempHome, directory, "commit", "--allow-empty", "-m", "first");
}

/** Returns those of the providers `client`, `cloud` and `local` that no limit forbids. */
export function listAllowedProviders(tempHome, options?) {
	const { forbiddenBy } = loadTestSettings(tempHome, options);
	return ["client", "cloud", "local"].filter((provider) => !forbiddenBy(provider, "a"));
}
