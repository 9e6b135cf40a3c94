import type { AssistantMessageEventStream, Context, SimpleStreamOptions } from "@earendil-works/pi-ai";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Model } from "../host.ts";
import { patchMethod } from "./patch.ts";

export type SendRequest = (
	model: Model,
	context: Context,
	options?: SimpleStreamOptions,
) => AssistantMessageEventStream;

/** The runtime is patched once, and outlives a reload. So each signal carries its own interceptor, under this key. */
const INTERCEPTOR = Symbol.for("pi-layers.interceptRequest");

/**
 * Routes the requests that carry `signal` through the result of `wrap`. Pi has no event for the response to a
 * compaction or a branch summary, but it sends both through its model runtime, with the signal of their event.
 * Returns false if this Pi has no such runtime.
 */
export function interceptRequests(
	{ modelRegistry }: ExtensionContext,
	signal: AbortSignal,
	wrap: (send: SendRequest) => SendRequest,
): boolean {
	Reflect.set(signal, INTERCEPTOR, wrap);
	return patchMethod<SendRequest>(
		Reflect.get(modelRegistry, "runtime"),
		"streamSimple",
		(streamSimple) =>
			function (this: unknown, model, context, options) {
				const send = streamSimple.bind(this);
				const intercept: typeof wrap | undefined = options?.signal && Reflect.get(options.signal, INTERCEPTOR);
				return (intercept?.(send) ?? send)(model, context, options);
			},
	);
}
