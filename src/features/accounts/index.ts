import { escapeControlCharacters } from "../../engine/format.ts";
import { getLoginKey, installAccounts, setSessionAccounts } from "../../pi/internals/credentials.ts";
import type { ActiveSession } from "../../pi/session/active-session.ts";
import type { Extension } from "../../pi/session/extension.ts";
import { getSessionPaths } from "../../pi/session/ownership.ts";
import { isInProcessChild } from "../../pi/session/parent.ts";
import { addCommand } from "../../pi/ui/commands.ts";
import { addStatus } from "../../pi/ui/status.ts";
import { TRUST_RULES } from "../../settings/layers/index.ts";
import { findDroppedSetting, loadView, reloadView, type View } from "../../settings/view.ts";
import { createStaticAccounts, SessionAccounts } from "./session-accounts.ts";

/** Returns the provider that another may have replaced because it has no credentials: by a fallback, or by Pi itself. */
function getExpectedProvider({ models: { resolution }, pi }: ActiveSession): string | undefined {
	if (resolution.substitution === "answer") return undefined;
	return resolution.chosen ? resolution.chosen.selection.provider : pi.getSettings().defaultProvider;
}

/** Returns a string that changes when an edit changes the accounts of `view`, or their errors. */
function serializeAccounts(view: View): string {
	const errors = findDroppedSetting(view, "accounts").map(({ diagnostic }) => diagnostic.message);
	return JSON.stringify([view.settings.accounts, errors]);
}

function attachAccounts(session: ActiveSession, isSupported: boolean): void {
	const { hooks, models, ctx } = session;
	const accounts = new SessionAccounts(session, isSupported);
	setSessionAccounts(ctx, accounts, !isInProcessChild(ctx));
	const findRefusal = (provider?: string): string | undefined => {
		if (!provider) return undefined;
		const refusal = accounts.findRefusal(provider);
		return refusal && !accounts.hasFlagKey(provider) ? refusal : undefined;
	};
	/** Pi replaces a provider whose stored login it cannot use, such as an OAuth token for a provider without OAuth. */
	const findReplacementRefusal = (provider: string | undefined, runningProvider?: string): string | undefined => {
		if (!provider || provider === runningProvider || !accounts.getName(provider)) return findRefusal(provider);
		const isUsable = session.ctx.modelRegistry.getAvailable().some((model) => model.provider === provider);
		return findRefusal(provider) ?? accounts.findRefusal(provider, isUsable);
	};
	let readAccounts = serializeAccounts(session.view);
	hooks.viewListeners.push((savedPaths) => {
		readAccounts = serializeAccounts(session.restrictions.latestView);
		return accounts.applyAccounts(!savedPaths.some(([key]) => key === "accounts"));
	});
	hooks.requestGuards.push({
		async prepare() {
			// A new account applies at once. `applyView` retains one that was removed.
			if (serializeAccounts(session.restrictions.latestView) !== readAccounts)
				await session.applyView(reloadView(session.view));
			await accounts.checkLogins();
		},
		// A child's request can have another account. The patch of `getAuth` checks each request by its own.
		findRefusal: ({ provider }, isOwnRequest) =>
			isOwnRequest
				? (findRefusal(provider) ?? findReplacementRefusal(getExpectedProvider(session), provider))
				: undefined,
	});
	addStatus(session, "pi-layers-provider-account", () => {
		const { provider = "" } = models.running;
		const name = accounts.getName(provider);
		if (!name || accounts.hasFlagKey(provider)) return undefined;
		return findRefusal(provider)
			? { text: `account:${name} (no login)`, colour: "error" }
			: { text: `account:${name}`, colour: "dim" };
	});
	hooks.explainNotes.push(async ([key = "accounts"]) => {
		const { provider = "" } = models.running;
		const name = key === "accounts" && accounts.getName(provider);
		if (!name) return [];
		await accounts.checkLogins();
		if (accounts.hasFlagKey(provider)) return ["--api-key wins over the account in this run."];
		return [
			findRefusal(provider) ??
				escapeControlCharacters(`Requests to ${provider} use the login ${getLoginKey(provider, name)}.`),
		];
	});
}

/** `accounts` chooses a login for each provider. The provider keeps its id, so everything else uses that login as it is. */
export function registerAccounts(extension: Extension): void {
	const { host } = extension;
	const isSupported = installAccounts(host, () =>
		createStaticAccounts(loadView(getSessionPaths(host), TRUST_RULES.never)),
	);
	addCommand(extension, "account", "List the logins, or choose one for this folder", async (session) =>
		(await import("./command.ts")).createAccountCommand(session),
	);
	extension.menuRows.push(() => import("./menu-rows.ts"));
	extension.onSession((session) => attachAccounts(session, isSupported));
}
