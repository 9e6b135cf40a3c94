// Checks the models that the settings name against Pi's catalogue and logins.

import { quoteValue } from "../engine/format.ts";
import { getValues } from "../engine/merge.ts";
import { type Account, listAccounts } from "../selection/accounts.ts";
import { getSelectionPaths, type Layer, LIMIT_KEYS, type Value } from "../settings/layers/index.ts";
import { formatSelection, parseSelection, type Selection } from "../settings/schema/selection.ts";
import { findForbiddingLimit, type View } from "../settings/view.ts";
import type { DoctorContext } from "./context.ts";
import { createSetCommand, type Finding, getValueId, locateValue, quoteArgument } from "./findings.ts";
import type { CatalogModel } from "./pi-status.ts";

/** A value that names models: a `model`, or a `fallbackModels` list. */
interface ModelReference {
	value: Value;
	path: string[];
	selections: Selection[];
}

const getLayerValue = ({ tree }: Layer, path: readonly string[]): Value | undefined => getValues(tree, path).at(-1);

function listItems(value: Value | undefined): string[] {
	return Array.isArray(value?.value) ? value.value : [];
}

function listModelReferences(layer: Layer): ModelReference[] {
	return getSelectionPaths(layer.tree).flatMap((group) => {
		const [provider, model, fallbacks] = ["provider", "model", "fallbackModels"].map((key) =>
			getLayerValue(layer, [...group, key]),
		);
		const references: ModelReference[] = [];
		if (typeof provider?.value === "string" && typeof model?.value === "string") {
			const selections = [{ provider: provider.value, model: model.value }];
			references.push({ value: model, path: [...group, "model"], selections });
		}
		if (fallbacks) {
			const selections = listItems(fallbacks).flatMap((item) => parseSelection(item) ?? []);
			references.push({ value: fallbacks, path: [...group, "fallbackModels"], selections });
		}
		return references;
	});
}

/** Returns the view in which `reference` is in force in the working directory, if there is one. */
function findLocalView({ localViews }: DoctorContext, { value, path }: ModelReference): View | undefined {
	return localViews.find(({ merged, settings }) => {
		const effective = merged.getEffectiveValue(path);
		const isUsed = path[0] !== "modeSelections" || settings.modeSelections.enabled;
		return isUsed && effective && getValueId(effective) === getValueId(value);
	});
}

/** Returns the catalogue's model for `selection`. One that `unlistedModels` names has its provider's login. */
function findModel({ view, catalog }: DoctorContext, layer: Layer, selection: Selection): CatalogModel | undefined {
	const name = `${selection.provider}/${selection.model}`.toLowerCase();
	const unlistedNames = [
		...(view.settings.unlistedModels ?? []),
		...listItems(getLayerValue(layer, ["unlistedModels"])),
	];
	const isUnlisted = unlistedNames.some((unlistedName) => unlistedName.toLowerCase() === name);
	return catalog.findModel(name) ?? (isUnlisted ? catalog.listProviderModels(selection.provider ?? "")[0] : undefined);
}

/** Returns a finding for `provider`, which has no default login, unless one of `accounts` is for it. */
function reportNoLogin(
	accounts: readonly Account[],
	provider: string,
	fields: Pick<Finding, "severity"> & ReturnType<typeof locateValue>,
): Finding[] {
	if (accounts.some((account) => account.provider.toLowerCase() === provider.toLowerCase())) return [];
	const fix = `pi auth login ${quoteArgument(provider)}`;
	return [{ code: "no-login", ...fields, message: `Pi has no login for ${provider}.`, fix }];
}

function checkReference(context: DoctorContext, reference: ModelReference): Finding[] {
	const { view, catalog } = context;
	const { value, path, selections } = reference;
	const localView = findLocalView(context, reference);
	const isAllowed = (provider = "", model = ""): boolean =>
		!localView || !findForbiddingLimit(localView, provider, model);
	const models = selections.map((selection) => findModel(context, value.layer, selection));
	const nearestNames = selections.map(({ provider, model }, index) => {
		// A model that is forbidden here is meant for other directories, so the limits here must not replace it.
		const isCandidate = (other: CatalogModel): boolean =>
			!isAllowed(provider, model) || isAllowed(other.provider, other.id);
		return models[index] ? undefined : catalog.findNearestModel(`${provider}/${model}`, isCandidate);
	});
	// One command corrects the whole list, so that the fixes for two of its items do not undo each other.
	const corrected = selections.map((selection, index) =>
		formatSelection({ ...selection, ...parseSelection(nearestNames[index] ?? "") }),
	);
	return selections.flatMap(({ provider, model }, index): Finding[] => {
		const [catalogModel, nearestName] = [models[index], nearestNames[index]];
		if (catalogModel?.hasLogin) return [];
		const severity = localView && isAllowed(provider, model) ? "error" : "warning";
		const fields = { severity, ...locateValue(value, path) } as const;
		if (catalogModel) {
			return reportNoLogin(localView ? listAccounts(localView) : context.accounts, catalogModel.provider, fields);
		}
		const suggestion = nearestName ? ` The nearest is ${nearestName}.` : "";
		const message = `${quoteValue(`${provider}/${model}`)} is not in Pi's catalogue.${suggestion}`;
		const text = path.at(-1) === "model" ? corrected.join() : JSON.stringify(corrected);
		return [
			{ code: "unknown-model", ...fields, message, fix: createSetCommand(view.configPaths, value.layer, path, text) },
		];
	});
}

/** Returns the pattern nearest to `pattern` that matches a model. */
function findNearestPattern({ catalog }: DoctorContext, pattern: string): string {
	const [provider = "", ...idParts] = pattern.split("/");
	const candidates = [`*/*${pattern}*`, [catalog.findNearestProvider(provider), ...idParts].join("/")];
	const candidate = candidates.slice(idParts.length > 0 ? 1 : 0).find((item) => catalog.listMatches(item).length > 0);
	return candidate ?? catalog.findNearestModel(pattern) ?? pattern;
}

function checkLimit(context: DoctorContext, layer: Layer, key: string): Finding[] {
	const { view, catalog } = context;
	const value = getLayerValue(layer, [key]);
	const patterns = listItems(value);
	const matches = patterns.map((pattern) => {
		const unlisted = findModel(context, layer, parseSelection(pattern) ?? {});
		return unlisted ? [unlisted] : catalog.listMatches(pattern);
	});
	const corrected = patterns.map((pattern, index) =>
		matches[index]?.length ? pattern : findNearestPattern(context, pattern),
	);
	// `check` has already reported these items, with their likely meaning.
	const reportedPaths = new Set(layer.diagnostics.map(({ path }) => String(path)));
	let fix: string | undefined;
	return matches.flatMap((models, index): Finding[] => {
		const [model] = models;
		if (!value || (model && (key === "blockModels" || models.some(({ hasLogin }) => hasLogin)))) return [];
		if (reportedPaths.has(String([...value.at, index]))) return [];
		const fields = { severity: "warning", ...locateValue(value, [key]) } as const;
		if (model) return reportNoLogin(context.accounts, model.provider, fields);
		const message = `${quoteValue(patterns[index])} matches no model in Pi's catalogue. The nearest is ${corrected[index]}.`;
		fix ??= createSetCommand(view.configPaths, layer, [key], JSON.stringify(corrected));
		return [{ code: "unknown-model", ...fields, message, fix }];
	});
}

/** Returns a finding for each model of a pin, a preset, a fallback or a limit that Pi lacks, and for each missing login. */
export function checkModels(context: DoctorContext): Finding[] {
	const findings = context.layers.flatMap((layer) => [
		...listModelReferences(layer).flatMap((reference) => checkReference(context, reference)),
		...LIMIT_KEYS.flatMap((key) => checkLimit(context, layer, key)),
	]);
	// One login fixes every finding about its provider, so only the most severe of them is kept.
	const groups = Map.groupBy(findings, (finding) => (finding.code === "no-login" ? finding.fix : finding));
	return [...groups.values()].flatMap(
		(group) => group.find(({ severity }) => severity === "error") ?? group.slice(0, 1),
	);
}
