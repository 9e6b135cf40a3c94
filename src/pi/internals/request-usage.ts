// Pi has no event for a compaction's response or for another extension's call. Every request that passes the gate
// comes out of `ModelRuntime.prepareRequest` with the provider that sends it, so the usage is taken from that provider.
import type { Usage } from "@earendil-works/pi-ai";
import type { ExtensionContext, ModelRuntime } from "@earendil-works/pi-coding-agent";
import type { Billing } from "../../usage/records.ts";
import type { Host, Model } from "../host.ts";
import { patchEveryCopy } from "./copies.ts";
import { findAccounts, Logins } from "./credentials.ts";
import { findRequestContext } from "./gate.ts";

export interface SentRequest {
	model: Model;
	billing: Billing;
	/** Absent for the default login, and for `--api-key`. */
	account?: string;
	/** The context of the session that the request belongs to, if one is running. */
	ctx?: ExtensionContext;
}

/** Called before a request is sent. Its result is called when the response has ended, also with an error. */
export type RequestObserver = (request: SentRequest) => (usage: Usage | undefined) => void;

type RequestOptions = { signal?: AbortSignal };
type Response = { usage?: Usage };
type Send = (...args: unknown[]) => Promise<Response> | { result(): Promise<Response> };
type PreparedRequest = { provider: Record<string, Send | undefined> };
type PrepareRequest = (this: ModelRuntime, model: Model, options?: RequestOptions) => Promise<PreparedRequest>;

const SEND_METHODS = ["stream", "streamSimple", "fetchDeferred", "generateImages", "classify"];
/** The `api` of a model that routes each request to another. */
export const VIRTUAL_API = "pi-virtual";

/** The patch outlives a reload, so it finds the current observer under this key. */
const OBSERVER = Symbol.for("pi-layers.observeRequest");
const globals: typeof globalThis & { [OBSERVER]?: RequestObserver } = globalThis;

function classifyBilling(runtime: ModelRuntime | undefined, model: Model): Billing {
	// Pi's footer makes the same exception: this subscription has an API key.
	if (model.provider === "kimi-coding" || runtime?.isUsingSubscription?.(model.provider)) return "subscription";
	const hasPrice = Object.values(model.cost ?? {}).some((price) => typeof price === "number" && price > 0);
	return hasPrice || model.api === VIRTUAL_API ? "priced" : "unpriced";
}

/** Returns how a request to `model` would be paid for in the session of `ctx`. A virtual model counts as priced. */
export function getBilling({ modelRegistry }: ExtensionContext, model: Model): Billing {
	return classifyBilling(Reflect.get(modelRegistry, "runtime"), model);
}

function wrapPrepareRequest(prepareRequest: PrepareRequest): PrepareRequest {
	return async function (model, options) {
		const prepared = await prepareRequest.call(this, model, options);
		if (options?.signal?.aborted) return prepared;
		const onResponse = globals[OBSERVER]?.({
			model,
			billing: classifyBilling(this, model),
			account: new Logins(this).hasFlagKey(model.provider)
				? undefined
				: findAccounts(this, options?.signal)?.getName(model.provider),
			ctx: findRequestContext(this, options?.signal),
		});
		const provider = Object.create(prepared.provider);
		for (const name of SEND_METHODS) {
			const send = prepared.provider[name];
			if (!send) continue;
			const observedSend: Send = (...args) => {
				const output = send.apply(prepared.provider, args);
				// This is the first reaction to the response, so it runs before Pi can send the next request or exit.
				Promise.resolve("result" in output ? output.result() : output).then(
					(response) => onResponse?.(response?.usage),
					() => onResponse?.(undefined),
				);
				return output;
			};
			Object.defineProperty(provider, name, { value: observedSend });
		}
		return { ...prepared, provider };
	};
}

/** Makes `observer` see every request in the process. Returns the name of a method that this Pi lacks, if there is one. */
export function observeRequests(host: Host, observer: RequestObserver): string | undefined {
	globals[OBSERVER] = observer;
	const isPatched = patchEveryCopy(host, "ModelRuntime", "prepareRequest", "usage", wrapPrepareRequest);
	return isPatched ? undefined : "ModelRuntime.prepareRequest";
}
