import { join } from "node:path";
import { quoteValue } from "../engine/format.ts";
import { listLeaves } from "../engine/merge.ts";
import { openFile } from "../engine/read.ts";
import { type Account, findAccount, findAccountError } from "../selection/accounts.ts";
import type { Layer } from "../settings/layers/index.ts";
import { describeLocation } from "../settings/report/describe.ts";
import { findForbiddingLimit } from "../settings/view.ts";
import type { DoctorContext } from "./context.ts";
import { createEditCommand, type Diagnosis, type Finding, getValueId, locateValue, quoteArgument } from "./findings.ts";

/** Returns the accounts that `layers` name, whether or not they are in force. */
export function listLayerAccounts(layers: readonly Layer[]): Account[] {
	return layers
		.flatMap(({ tree }) => listLeaves(tree, ["accounts"]))
		.flatMap(([[, provider], values]) => {
			const source = values.at(-1);
			return provider && typeof source?.value === "string" ? { provider, name: source.value, source } : [];
		});
}

function reportUnknownProvider(
	{ view, catalog }: DoctorContext,
	{ provider, source }: Account,
	isInForce: boolean,
): Finding {
	const nearestProvider = catalog.findNearestProvider(provider) ?? "";
	const isKnownProvider = (name: string): boolean => catalog.listProviderModels(name).length > 0;
	return {
		code: "no-account-login",
		severity: isInForce && findAccountError(view, nearestProvider, isKnownProvider) ? "error" : "warning",
		...locateValue(source, ["accounts", provider]),
		message: `Pi has no provider ${quoteValue(provider)}. The nearest is ${nearestProvider}.`,
		fix: createEditCommand(view.configPaths, source.layer.file ?? ""),
	};
}

/** Checks that each account has a login in Pi's store, whose key is `provider@name`. */
export function checkAccounts(context: DoctorContext): Diagnosis {
	const { view, accounts, catalog } = context;
	const store = openFile(join(view.configPaths.agentDir, "auth.json"))?.document?.value ?? {};
	const diagnosis: Diagnosis = { findings: [], confirmations: [] };
	for (const account of accounts) {
		const { name, source } = account;
		const effective = findAccount(view, account.provider);
		const isInForce = effective !== undefined && getValueId(effective.source) === getValueId(source);
		const models = catalog.listProviderModels(account.provider);
		const provider = models[0]?.provider;
		if (!provider) diagnosis.findings.push(reportUnknownProvider(context, account, isInForce));
		else if (!Object.hasOwn(store, `${provider}@${name}`)) {
			const canRun = isInForce && models.some(({ id }) => !findForbiddingLimit(view, provider, id));
			diagnosis.findings.push({
				code: "no-account-login",
				severity: canRun ? "error" : "warning",
				...locateValue(source, ["accounts", account.provider]),
				message: `The account ${quoteValue(name)} has no login. Start Pi ${isInForce ? "here" : "where it applies"}.`,
				fix: `/login ${quoteArgument(provider)}`,
			});
		} else if (isInForce) {
			const location = describeLocation(view, source);
			diagnosis.confirmations.push(`${provider} uses the login of the account ${quoteValue(name)}, from ${location}.`);
		}
	}
	return diagnosis;
}
