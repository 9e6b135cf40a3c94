// Checks the sandbox, Pi's own list of models and the other extensions.

import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { probeSandbox } from "../sandbox/probe.ts";
import { findClashingExtensions } from "../selection/report/clashing-extensions.ts";
import type { View } from "../settings/view.ts";
import { createEditCommand, type Diagnosis, type Finding, quoteArgument } from "./findings.ts";
import type { PiStatus } from "./pi-status.ts";

/** Runs an empty command in the sandbox, if Plan mode would use it. */
export async function checkSandbox({ settings, configPaths }: View, status?: PiStatus): Promise<Diagnosis> {
	if (!settings.modes || settings.guard.unknown !== "sandbox") return { findings: [], confirmations: [] };
	const scratch = realpathSync(mkdtempSync(join(tmpdir(), "pi-layers-doctor-")));
	const { cwd, root: project, pathRules } = configPaths;
	const shell = pathRules.expandHome(status?.shellPath || "bash");
	const result = await probeSandbox({ shell, cwd, project, scratch }).finally(() =>
		rmSync(scratch, { recursive: true, force: true }),
	);
	if (!("cause" in result)) return { findings: [], confirmations: ["The sandbox works."] };
	const remedy = result.remedy ? `${result.remedy} Or do without it.` : "Plan mode asks instead.";
	const message = `There is no sandbox: ${result.cause}. ${remedy}`;
	const fix = "pi-layers set guard.unknown ask";
	return { findings: [{ code: "no-sandbox", severity: "warning", message, fix }], confirmations: [] };
}

/** Reports a `models.json` that Pi cannot load, which is then the cause of its models being missing. */
export function checkModelsFile({ configPaths }: View, { modelsError }: PiStatus): Finding[] {
	if (!modelsError) return [];
	const message = modelsError.replace(/\s+/g, " ");
	const fix = createEditCommand(configPaths, join(configPaths.agentDir, "models.json"));
	return [{ code: "models-file", severity: "warning", message, fix }];
}

export function checkExtensions({ extensions }: PiStatus): Finding[] {
	return findClashingExtensions(extensions).map(({ source, origin, scope, problem }) => ({
		code: "extension-clash",
		severity: "warning",
		message: `${problem}.`,
		fix:
			origin === "package" ? `pi remove ${quoteArgument(source)}${scope === "project" ? " --local" : ""}` : "pi config",
	}));
}
