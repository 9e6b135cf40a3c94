import { escapeControlCharacters } from "../engine/format.ts";
import type { Diagnostic } from "../engine/types.ts";
import { getEnabledModes } from "../selection/choices.ts";
import { chooseFromFiles } from "../selection/from-files.ts";
import { collectCheckResult, describeCheckResult, listCheckedLayers } from "../selection/report/check.ts";
import { type ConfigPaths, TRUST_RULES } from "../settings/layers/index.ts";
import { describeLocation, describeValue } from "../settings/report/describe.ts";
import type { Style } from "../settings/report/table.ts";
import { formatModelName, MODE_NAMES } from "../settings/schema/selection.ts";
import { findForbiddingLimit, loadView, type View } from "../settings/view.ts";
import { checkAccounts, listLayerAccounts } from "./accounts.ts";
import { CatalogIndex, formatCatalogName } from "./catalog-index.ts";
import type { DoctorContext } from "./context.ts";
import { createEditCommand, type Diagnosis, type Finding, formatFinding, quoteArgument } from "./findings.ts";
import { checkExtensions, checkModelsFile, checkSandbox } from "./machine.ts";
import { checkModels } from "./models.ts";
import type { PiStatus } from "./pi-status.ts";

export interface DoctorReport extends Diagnosis {
	/** The settings files that were checked. */
	files: string[];
}

function toFinding(configPaths: ConfigPaths, diagnostic: Diagnostic): Finding {
	const { file, key = "" } = diagnostic;
	return { ...diagnostic, fix: file ? createEditCommand(configPaths, file) : `unset ${quoteArgument(key)}` };
}

/** Confirms the model of each mode, or reports that none is chosen and that a limit forbids Pi's default. */
function checkChosenModels({ view, catalog }: DoctorContext, { runningModel }: PiStatus): Diagnosis {
	const diagnosis: Diagnosis = { findings: [], confirmations: [] };
	const isAllowed = ({ provider, id }: { provider: string; id: string }) => !findForbiddingLimit(view, provider, id);
	for (const mode of getEnabledModes(view)) {
		const { selection, hold } = chooseFromFiles(view, mode);
		const name = formatModelName(selection);
		if (name && !hold && catalog.findModel(name))
			diagnosis.confirmations.push(`${MODE_NAMES[mode]} is set to ${name}.`);
		if (name || !runningModel || isAllowed(runningModel)) continue;
		const allowedModels = catalog.models.filter(isAllowed);
		const suggestion = allowedModels.find(({ hasLogin }) => hasLogin) ?? allowedModels[0];
		diagnosis.findings.push({
			code: "forbidden-default",
			severity: "warning",
			message: "No model is chosen here and Pi's default is not allowed, so requests are held until you pick one.",
			fix: suggestion
				? `pi-layers set model ${quoteArgument(formatCatalogName(suggestion))} --folder`
				: "pi-layers explain allowModels",
		});
	}
	return diagnosis;
}

function describeRestrictions(view: View): string[] {
	return [...view.restrictions].flatMap(([key, values]) =>
		values.map((value) => `${key} is ${describeValue(value.value)}, from ${describeLocation(view, value)}.`),
	);
}

/**
 * Checks the files as `check` does, and then the machine. `view` is in force in the working directory. `pi` has the
 * status of Pi, or the finding that explains its absence.
 */
export async function createDoctorReport(
	view: View,
	pi: { status?: PiStatus; finding?: Finding },
	withProject = true,
): Promise<DoctorReport> {
	const { configPaths } = view;
	const { status, finding } = pi;
	const layers = listCheckedLayers(configPaths, withProject);
	const { files, diagnostics } = collectCheckResult(layers);
	const fileFindings = diagnostics.map((diagnostic) => toFinding(configPaths, diagnostic));
	const parts: Partial<Diagnosis>[] = [{ findings: fileFindings }, { findings: finding && [finding] }];
	if (status) {
		// CI has trusted nothing, and must still fail on a project's pin.
		const localViews = withProject ? [view, loadView(configPaths, TRUST_RULES["unless-untrusted"])] : [view];
		const context = {
			view,
			localViews,
			layers,
			accounts: listLayerAccounts(layers),
			catalog: new CatalogIndex(status.models),
		};
		parts.push(checkChosenModels(context, status), { findings: checkModels(context) }, checkAccounts(context));
		parts.push({ findings: [...checkModelsFile(view, status), ...checkExtensions(status)] });
	}
	parts.push({ confirmations: describeRestrictions(view) }, await checkSandbox(view, status));
	const findings = parts.flatMap((part) => part.findings ?? []);
	return {
		files,
		findings: [...new Map(findings.map((item) => [formatFinding(configPaths, item), item])).values()],
		confirmations: [...new Set(parts.flatMap((part) => part.confirmations ?? []))],
	};
}

export function hasErrors({ findings }: DoctorReport): boolean {
	return findings.some(({ severity }) => severity === "error");
}

/** Returns `report` as text: a line for each confirmation and each finding, and then their count. */
export function formatReport(configPaths: ConfigPaths, report: DoctorReport, { paint }: Style): string {
	const { files, findings, confirmations } = report;
	return [
		...confirmations.map((text) => paint("plain", `ok: ${escapeControlCharacters(text)}`)),
		...findings.map((finding) => paint(finding.severity, formatFinding(configPaths, finding))),
		paint("plain", describeCheckResult({ files, diagnostics: findings as Diagnostic[] })),
	].join("\n");
}
