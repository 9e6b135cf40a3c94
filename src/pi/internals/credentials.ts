// Pi reads and writes credentials through a private store of each model runtime, by provider id. An account maps that id.
import { AsyncLocalStorage } from "node:async_hooks";
import type { Credential, CredentialStore } from "@earendil-works/pi-ai";
import type { ExtensionContext, ModelRuntime } from "@earendil-works/pi-coding-agent";
import { escapeControlCharacters } from "../../engine/format.ts";
import type { Host, Model } from "../host.ts";
import { processState } from "../session/process-state.ts";
import { patchEveryCopy } from "./copies.ts";
import { findRequestContext } from "./gate.ts";

/** The accounts of one session. */
export interface Accounts {
	/** Returns the name of the account for `provider`, or `undefined` for its default login. */
	getName(provider: string): string | undefined;
	/** Returns why `provider` must get no credentials. `hasLogin` is false if its account has no credential. */
	findRefusal(provider: string, hasLogin: boolean): string | undefined;
	/** Called after a login, a logout or a token refresh. */
	onCredentialChange?(): void;
}

type Options = { signal?: AbortSignal };
type Auth = { apiKey?: string; headers?: Record<string, unknown> };
type GetAuth = (this: ModelRuntime, target: string | Model, options?: Options) => Promise<{ auth?: Auth } | undefined>;

const KEY = Symbol.for("pi-layers.accounts");

/** The patches outlive the load of the extension that installed them, and so does this. */
const state: {
	/** By session manager. */
	bySession: WeakMap<object, Accounts>;
	/** The top-level session's accounts, or before the first session a function that loads them. */
	topLevel?: Accounts | (() => Accounts);
	/** The accounts of the session whose request is being authenticated. */
	current: AsyncLocalStorage<Accounts | undefined>;
	/** Pi's own store, for each runtime whose store is mapped. */
	originalStores: WeakMap<object, CredentialStore>;
} = Reflect.get(globalThis, KEY) ?? {
	bySession: new WeakMap(),
	current: new AsyncLocalStorage(),
	originalStores: new WeakMap(),
};
Reflect.set(globalThis, KEY, state);

/** Returns the key of the account `name` in Pi's store. */
export const getLoginKey = (provider: string, name?: string): string => (name ? `${provider}@${name}` : provider);

/** Returns the provider and the account that `key` in Pi's store belongs to. */
export function parseLoginKey(key: string): { provider: string; name?: string } {
	const index = key.indexOf("@", 1);
	return index < 0 ? { provider: key } : { provider: key.slice(0, index), name: key.slice(index + 1) };
}

/** Returns the accounts of the session to which a request belongs, given its `runtime` and its abort `signal`. */
export function findAccounts(runtime: ModelRuntime, signal?: AbortSignal): Accounts | undefined {
	const ctx = findRequestContext(runtime, signal);
	const accounts = state.current.getStore() ?? (ctx && state.bySession.get(ctx.sessionManager));
	if (!accounts && typeof state.topLevel === "function") state.topLevel = state.topLevel();
	return accounts ?? (state.topLevel as Accounts | undefined);
}

function getCredentials(runtime: unknown): { store?: CredentialStore } | undefined {
	return (runtime as { credentials?: { store?: CredentialStore } } | undefined)?.credentials;
}

/** Makes the store of `runtime` follow the accounts. Returns Pi's own store, or `undefined` if this Pi has none. */
function mapStore(runtime: ModelRuntime): CredentialStore | undefined {
	const credentials = getCredentials(runtime);
	const store = state.originalStores.get(runtime) ?? credentials?.store;
	if (!credentials || typeof store?.read !== "function") return undefined;
	if (state.originalStores.has(runtime)) return store;
	const getKey = (provider: string): string => getLoginKey(provider, findAccounts(runtime)?.getName(provider));
	const notifyChange = (): void => findAccounts(runtime)?.onCredentialChange?.();
	credentials.store = {
		read: (provider, options) => store.read(getKey(provider), options),
		modify: (provider, update, options) => store.modify(getKey(provider), update, options).finally(notifyChange),
		delete: (provider, options) => store.delete(getKey(provider), options).finally(notifyChange),
		async list(options) {
			return (await store.list(options)).flatMap((entry) => {
				const { provider } = parseLoginKey(entry.providerId);
				return getKey(provider) === entry.providerId ? { ...entry, providerId: provider } : [];
			});
		},
	};
	state.originalStores.set(runtime, store);
	return store;
}

/** A key that names an unset variable resolves to nothing, and Pi would then use the provider's usual variable. */
function isUsable(credential: Credential | undefined): boolean {
	return credential !== undefined && !(credential.type === "api_key" && "key" in credential && !credential.key);
}

/** The logins in the store of one runtime. */
export class Logins {
	readonly #runtime: ModelRuntime;

	constructor(runtime: ModelRuntime) {
		this.#runtime = runtime;
	}

	/** Returns the logins of the runtime in `ctx`, or `undefined` if this Pi does not allow accounts. */
	static open({ modelRegistry }: ExtensionContext): Logins | undefined {
		const { runtime } = modelRegistry as unknown as { runtime?: ModelRuntime };
		return runtime && mapStore(runtime) && new Logins(runtime);
	}

	/** Returns true if `--api-key` gives the key for `provider`. That key wins over an account. */
	hasFlagKey(provider: string): boolean {
		return this.#runtime.getProviderAuthStatus(provider).source === "runtime";
	}

	async hasLogin(provider: string, name: string): Promise<boolean> {
		return isUsable(await mapStore(this.#runtime)?.read(getLoginKey(provider, name)));
	}

	async listLogins(): Promise<{ provider: string; name?: string }[]> {
		return ((await mapStore(this.#runtime)?.list()) ?? []).map(({ providerId }) => parseLoginKey(providerId));
	}
}

/** Returns the name of a configured header that would replace `auth.apiKey` in a request to `model`. */
function findOverridingHeader({ api }: Model, { apiKey, headers = {} }: Auth = {}): string | undefined {
	const keyHeader =
		api === "anthropic-messages" ? "x-api-key" : api.startsWith("openai-") ? "authorization" : undefined;
	return Object.keys(headers).find(
		(name) => name.toLowerCase() === keyHeader && apiKey && headers[name] && !String(headers[name]).includes(apiKey),
	);
}

function refuseRequest(reason: string, signal?: AbortSignal): never {
	if (signal) processState.refusedRuns.add(signal);
	throw new Error(`Nothing was sent. ${reason}`);
}

function wrapGetAuth(getAuth: GetAuth): GetAuth {
	return async function (target, options) {
		const provider = typeof target === "string" ? target : target.provider;
		const accounts = findAccounts(this, options?.signal);
		const [logins, name] = [new Logins(this), accounts?.getName(provider)];
		// Without the account's credential, Pi would use a variable or the key in `models.json`.
		const refusal = accounts?.findRefusal(provider, !name || (await logins.hasLogin(provider, name)));
		if (refusal && !logins.hasFlagKey(provider)) {
			if (typeof target === "string") return undefined;
			refuseRequest(refusal, options?.signal);
		}
		if (!name && !state.originalStores.has(this)) return getAuth.call(this, target, options);
		const result = await state.current.run(accounts, () => getAuth.call(this, target, options));
		const header = name && typeof target !== "string" && findOverridingHeader(target, result?.auth);
		if (header && !logins.hasFlagKey(provider)) {
			const reason = `The configured ${header} header of ${provider} would replace the login ${getLoginKey(provider, name)}.`;
			refuseRequest(`${escapeControlCharacters(reason)} Remove it from models.json.`, options?.signal);
		}
		return result;
	};
}

/** Pi chooses its first model by the credentials that `refresh` finds, before any session of ours has started. */
function wrapRefresh(refresh: ModelRuntime["refresh"]): ModelRuntime["refresh"] {
	return async function (this: ModelRuntime, options) {
		const entries = state.originalStores.has(this)
			? []
			: await getCredentials(this)
					?.store?.list()
					.catch(() => []);
		const isInUse = ({ provider, name }: ReturnType<typeof parseLoginKey>): boolean =>
			name !== undefined && findAccounts(this)?.getName(provider) === name;
		if (entries?.some(({ providerId }) => isInUse(parseLoginKey(providerId)))) mapStore(this);
		return refresh.call(this, options);
	};
}

/**
 * Makes every runtime in the process use the accounts of the session that it serves. `loadAccounts` is called only if
 * credentials are needed before the first session starts. Returns false if this Pi does not allow that.
 */
export function installAccounts(host: Host, loadAccounts: () => Accounts): boolean {
	state.topLevel ??= loadAccounts;
	return (
		patchEveryCopy(host, "ModelRuntime", "getAuth", "accounts", wrapGetAuth) &&
		patchEveryCopy(host, "ModelRuntime", "refresh", "accounts", wrapRefresh)
	);
}

/** Sets `accounts` for the session in `ctx`. A top-level session's also apply to requests that belong to no session. */
export function setSessionAccounts(ctx: ExtensionContext, accounts: Accounts, isTopLevel: boolean): void {
	state.bySession.set(ctx.sessionManager, accounts);
	if (isTopLevel) state.topLevel = accounts;
}
