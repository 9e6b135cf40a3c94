import { escapeControlCharacters, quoteValue } from "../../engine/format.ts";
import { type Accounts, Logins } from "../../pi/internals/credentials.ts";
import { describeUnsupportedPi } from "../../pi/internals/patch.ts";
import type { SessionContext } from "../../pi/session/context.ts";
import { getParent } from "../../pi/session/parent.ts";
import {
	type Account,
	DEFAULT_LOGIN,
	describeMissingLogin,
	findAccount,
	findAccountError,
	listAccounts,
} from "../../selection/accounts.ts";
import { resolveConfigPaths, TRUST_RULES } from "../../settings/layers/index.ts";
import { loadView, type View } from "../../settings/view.ts";

/** Returns the accounts of `view`, for requests that are made before the first session starts. */
export function createStaticAccounts(view: View): Accounts {
	return {
		getName: (provider) => findAccount(view, provider)?.name,
		findRefusal(provider, hasLogin) {
			const account = !hasLogin && findAccount(view, provider);
			return (
				findAccountError(view, provider, () => true) ??
				(account ? describeMissingLogin(view, provider, account) : undefined)
			);
		},
	};
}

/** The accounts in a session's view, and whether each has a login. */
export class SessionAccounts implements Accounts {
	readonly #session: SessionContext;
	readonly #isSupported: boolean;
	/** The settings of the parent's working directory, in a child session that has another. */
	readonly #parentView?: View;
	/** The providers, in lower case, whose account had no login at the latest check. */
	#missingLogins = new Set<string>();
	/** The account of each provider that has one, as Pi last read them. */
	#appliedNames?: Map<string, string | undefined>;

	/** `isSupported` is false if this Pi could not be patched. */
	constructor(session: SessionContext, isSupported: boolean) {
		this.#session = session;
		this.#isSupported = isSupported;
		const { configPaths } = session.view;
		const cwd = getParent(session.ctx)?.cwd ?? configPaths.cwd;
		if (cwd !== configPaths.cwd)
			this.#parentView = loadView(resolveConfigPaths({ ...configPaths, cwd }), TRUST_RULES.never);
	}

	getAccount(provider: string): Account | undefined {
		return findAccount(this.#session.view, provider, this.#parentView);
	}

	getName(provider: string): string | undefined {
		return this.getAccount(provider)?.name;
	}

	findRefusal(provider: string, hasLogin = !this.#missingLogins.has(provider.toLowerCase())): string | undefined {
		const { view, active } = this.#session;
		const isKnownProvider = (name: string): boolean =>
			!active || this.#session.ctx.modelRegistry.getProvider(name) !== undefined;
		const error =
			findAccountError(view, provider, isKnownProvider) ??
			(this.#parentView && findAccountError(this.#parentView, provider, isKnownProvider));
		const account = this.getAccount(provider);
		if (error || !account) return error;
		if (!this.#isSupported || (active && !Logins.open(this.#session.ctx)))
			return describeUnsupportedPi("ModelRuntime.credentials.store", "an account");
		return hasLogin ? undefined : describeMissingLogin(view, provider, account);
	}

	/** Returns true if `--api-key` gives the key for `provider`. */
	hasFlagKey(provider: string): boolean {
		return Logins.open(this.#session.ctx)?.hasFlagKey(provider) === true;
	}

	onCredentialChange(): void {
		void this.#session.run(() => this.checkLogins()).catch(() => {});
	}

	/** Finds the accounts that have no login. Another process can log in or out at any time. */
	async checkLogins(): Promise<void> {
		const providers = this.#listProviders();
		const logins = providers.length > 0 && Logins.open(this.#session.ctx);
		const missingLogins = new Set<string>();
		for (const provider of providers) {
			const id =
				this.#session.ctx.modelRegistry.getAll().find((model) => model.provider.toLowerCase() === provider)?.provider ??
				provider;
			if (!logins || !(await logins.hasLogin(id, this.getName(id) ?? ""))) missingLogins.add(provider);
		}
		const hasChanged = missingLogins.symmetricDifference(this.#missingLogins).size > 0;
		this.#missingLogins = missingLogins;
		if (hasChanged) this.#session.notifyChange();
	}

	/** Makes Pi read its credentials again, if the accounts in force have changed. `announce` reports each change. */
	async applyAccounts(announce: boolean): Promise<void> {
		const oldNames = this.#appliedNames;
		const names = new Map(this.#listProviders().map((provider) => [provider, this.getName(provider)]));
		this.#appliedNames = names;
		const changedProviders = [...new Set([...names.keys(), ...(oldNames?.keys() ?? [])])].filter(
			(provider) => names.get(provider) !== oldNames?.get(provider),
		);
		if (changedProviders.length === 0) return;
		if (oldNames && announce) {
			const describeChange = (provider: string): string =>
				`Requests to ${escapeControlCharacters(provider)} now use the login ${quoteValue(names.get(provider) ?? DEFAULT_LOGIN)}.`;
			this.#session.notices.info(...changedProviders.map(describeChange));
		}
		await this.checkLogins();
		await this.#session.ctx.modelRegistry.refresh({ allowNetwork: false });
	}

	/** Returns the providers that have an account, in lower case. */
	#listProviders(): string[] {
		const accounts = [this.#session.view, this.#parentView ?? []].flat().flatMap(listAccounts);
		return [...new Set(accounts.map(({ provider }) => provider.toLowerCase()))].filter((provider) =>
			this.getAccount(provider),
		);
	}
}
