import type { ExtensionContext, ModelRuntime } from "@earendil-works/pi-coding-agent";
import type { Host, Model } from "../host.ts";
import { type Instance, processState } from "../session/process-state.ts";
import { patchEveryCopy } from "./copies.ts";

type RequestOptions = { signal?: AbortSignal };
type GetAuth = (this: ModelRuntime, target: string | Model, options?: RequestOptions) => Promise<unknown>;
type Stream = (this: ModelRuntime, model: Model, context: unknown, options?: RequestOptions) => unknown;

/** Returns the running instances to which a request may belong: that of its run, or else those that use its `runtime`. */
function listRequestOwners(runtime: unknown, signal?: AbortSignal): Instance[] {
	const running = [...processState.instances].filter(([, { ctx }]) => ctx);
	const inRun = running.filter(([, { ctx }]) => signal && ctx?.signal === signal);
	const onRuntime = running.filter(([key]) => processState.origins.get(key)?.runtime === runtime);
	const caller = processState.callingSession.getStore();
	const asCaller = onRuntime.filter(([key]) => key === caller);
	const owners = [inRun, asCaller, onRuntime].find((matches) => matches.length > 0);
	return (owners ?? (processState.current ? [] : running)).map(([, instance]) => instance);
}

/** Returns the instances that must all allow a request. The first is its owner, and the last is the top-level one. */
function listAuthorizers(runtime: unknown, signal?: AbortSignal): Instance[] {
	const topLevel = processState.current ?? processState.pendingInstance ?? [];
	return [...new Set([listRequestOwners(runtime, signal), topLevel].flat())];
}

/** Returns the context of the session to which a request belongs, given its `runtime` and its abort `signal`. */
export function findRequestContext(runtime: unknown, signal?: AbortSignal): ExtensionContext | undefined {
	return listAuthorizers(runtime, signal)[0]?.ctx;
}

function isForbidden(authorizers: readonly Instance[], provider: string, model: string): boolean {
	return authorizers.some((instance) => instance.isForbidden({ provider, model }));
}

function wrapGetAuth(getAuth: GetAuth): GetAuth {
	return async function (target, options) {
		const authorizers = listAuthorizers(this, options?.signal);
		if (typeof target === "string") {
			const models = this.getAllModels(target);
			// The key would let an extension reach the provider without naming a model. `undefined` means no credentials.
			const isProviderForbidden = models.length > 0 && models.every(({ id }) => isForbidden(authorizers, target, id));
			return isProviderForbidden ? undefined : getAuth.call(this, target, options);
		}
		// A request that a hook of ours has already aborted needs no second refusal.
		options?.signal?.throwIfAborted();
		const refusal = authorizers
			.values()
			.map((instance) => instance.findRefusal({ provider: target.provider, model: target.id }))
			.find(Boolean);
		if (!refusal) return getAuth.call(this, target, options);
		// Pi passes options for each request, and none when an extension only asks for the key.
		if (options) authorizers[0]?.reportRefusal(refusal, true);
		if (options?.signal) processState.refusedRuns.add(options.signal);
		throw new Error(refusal);
	};
}

/** pi-ai lets Anthropic's server answer with any of a model's `allowedFallbackModels`. This removes the forbidden ones. */
function wrapStream(stream: Stream): Stream {
	return function (model, context, options) {
		const compat = model.compat as { allowedFallbackModels?: { model: string }[] } | undefined;
		if (!compat?.allowedFallbackModels) return stream.call(this, model, context, options);
		const authorizers = listAuthorizers(this, options?.signal);
		const allowedFallbackModels = compat.allowedFallbackModels.filter(
			(fallback) => !isForbidden(authorizers, model.provider, fallback.model),
		);
		return stream.call(this, { ...model, compat: { ...compat, allowedFallbackModels } } as Model, context, options);
	};
}

/**
 * Installs the last check before a request is sent. No event of Pi's can stop a request on every path, but each path
 * first asks a model runtime for the model's credentials. The gate patches the prototype, so it covers every runtime
 * in the process. Returns the name of a method that this Pi lacks, or `undefined` if the gate is complete.
 */
export function installGate(host: Host): string | undefined {
	const isPatched = {
		getAuth: patchEveryCopy(host, "ModelRuntime", "getAuth", "gate", wrapGetAuth),
		stream: patchEveryCopy(host, "ModelRuntime", "stream", "gate", wrapStream),
		streamSimple: patchEveryCopy(host, "ModelRuntime", "streamSimple", "gate", wrapStream),
	};
	const [missingMethod] = Object.entries(isPatched).find(([, exists]) => !exists) ?? [];
	return missingMethod && `ModelRuntime.${missingMethod}`;
}

/** Returns true if the gate refused the current request of the run with `signal`, so that its error is not the provider's. */
export function isRefusal({ signal }: Pick<ExtensionContext, "signal">): boolean {
	return signal !== undefined && processState.refusedRuns.has(signal);
}
