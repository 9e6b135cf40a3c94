import { escapeControlCharacters, getEditDistance, quoteValue } from "../engine/format.ts";
import { getNode, getValues } from "../engine/merge.ts";
import { getLayerScope, type Value } from "../settings/layers/index.ts";
import { describeLocation, describeProblem } from "../settings/report/describe.ts";
import { findDroppedSetting, type View } from "../settings/view.ts";

/** The login that `accounts` names for one provider. */
export interface Account {
	/** As the file spells it. */
	provider: string;
	name: string;
	source: Value;
}

/** The word for a provider's own login, which is stored under the provider's id. */
export const DEFAULT_LOGIN = "default";

const isSameProvider = (a: string, b: string): boolean => a.toLowerCase() === b.toLowerCase();

/** Returns every layer's value under `accounts`, `null` too, with its provider. The lowest layer is first. */
export function listAccountValues({ merged, layers }: View): { provider: string; source: Value }[] {
	const node = getNode(merged.tree, ["accounts"]);
	return [...(node instanceof Map ? node.keys() : [])]
		.flatMap((provider) => getValues(merged.tree, ["accounts", provider]).map((source) => ({ provider, source })))
		.sort((a, b) => layers.indexOf(a.source.layer) - layers.indexOf(b.source.layer));
}

/** Returns the accounts in force in `view`. Letter case does not distinguish providers. */
export function listAccounts(view: View): Account[] {
	const highestValues = new Map(listAccountValues(view).map((item) => [item.provider.toLowerCase(), item]));
	return [...highestValues.values()].flatMap(({ provider, source }) =>
		view.merged.getEffectiveValue(["accounts", provider]) && source.value !== DEFAULT_LOGIN
			? { provider, name: String(source.value), source }
			: [],
	);
}

/**
 * Returns the account for `provider`. In a child session, `parentView` has the parent's settings: its account applies
 * unless the child's directory has one of its own.
 */
export function findAccount(view: View, provider: string, parentView?: View): Account | undefined {
	const account = listAccounts(view).findLast((candidate) => isSameProvider(candidate.provider, provider));
	return !parentView || (account && getLayerScope(account.source.layer) !== "global")
		? account
		: findAccount(parentView, provider);
}

/** Returns why it is unclear which login `provider` must use. `isKnownProvider` tells a typo from another provider. */
export function findAccountError(
	view: View,
	provider: string,
	isKnownProvider: (name: string) => boolean,
): string | undefined {
	const account = findAccount(view, provider);
	const getRank = ({ layer }: Pick<Value, "layer">): number => view.layers.indexOf(layer);
	const droppedValue = findDroppedSetting(view, "accounts").find((dropped) => {
		const [key, droppedProvider] = dropped.path;
		if (key !== "accounts" || droppedProvider === undefined) return true;
		const isReplaced = account !== undefined && getRank(dropped) >= 0 && getRank(account.source) > getRank(dropped);
		return isSameProvider(droppedProvider, provider) && !isReplaced;
	});
	if (droppedValue) return `An account cannot be read. ${describeProblem(view, droppedValue.diagnostic)}`;
	const typo = listAccounts(view).find(
		(other) =>
			!account &&
			getEditDistance(other.provider.replace(/[/@].*/s, ""), provider) <= 2 &&
			!isKnownProvider(other.provider),
	);
	return (
		typo &&
		`${quoteValue(typo.provider)} in ${describeLocation(view, typo.source)} is not a provider. Did you mean ${quoteValue(provider)}?`
	);
}

export function describeMissingLogin(view: View, provider: string, { name, source }: Account): string {
	const providerName = escapeControlCharacters(provider);
	return `The account ${quoteValue(name)} for ${providerName}, from ${describeLocation(view, source)}, has no login. Run /login ${providerName}.`;
}
