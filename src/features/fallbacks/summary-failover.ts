import type { AssistantMessageEventStream, Context, SimpleStreamOptions } from "@earendil-works/pi-ai";
import type { Model } from "../../pi/host.ts";
import { isRefusal } from "../../pi/internals/gate.ts";
import { describeUnsupportedPi } from "../../pi/internals/patch.ts";
import { interceptRequests, type SendRequest } from "../../pi/internals/summary-requests.ts";
import type { ActiveSession } from "../../pi/session/active-session.ts";
import { getModelKey } from "../../selection/choices.ts";
import type { ProviderResponse } from "../../selection/provider-errors/parse.ts";
import { parseSelection } from "../../settings/schema/selection.ts";
import { analyzeFailure, switchToFallback } from "./failover.ts";

/** Returns `options`, which were made for another model, for the running model of `session`. */
function adaptOptions({ ctx, models }: ActiveSession, options: SimpleStreamOptions): SimpleStreamOptions {
	// One provider's credentials must never reach another.
	const { apiKey: _apiKey, headers: _headers, env: _env, maxTokens, ...commonOptions } = options;
	const { thinkingLevel } = models.running;
	return {
		...commonOptions,
		maxTokens: maxTokens && Math.min(maxTokens, ctx.model?.maxTokens || maxTokens),
		reasoning: thinkingLevel === "off" ? undefined : thinkingLevel,
	};
}

/** Sends a summary's request to `model`, and then to each fallback while providers fail. Returns the last stream. */
async function sendWithFallbacks(
	session: ActiveSession,
	send: SendRequest,
	model: Model,
	context: Context,
	options: SimpleStreamOptions,
): Promise<AssistantMessageEventStream> {
	const { host, models } = session;
	let response: ProviderResponse | undefined;
	const stream = send(model, context, {
		...options,
		onResponse(newResponse, requestModel) {
			response = newResponse;
			return options.onResponse?.(newResponse, requestModel);
		},
	});
	const message = await stream.result();
	if (message.stopReason !== "error" || isRefusal({ signal: options.signal })) return stream;
	const failure = analyzeFailure(host.ai, message, response);
	if (failure.action !== "fallback") return stream;
	// The fallback must fit the summary's request, which is smaller than the conversation and has no images.
	const hasSwitched = await models.catalog.nextRequest.runWithMessages(context.messages, () =>
		switchToFallback(session, failure),
	);
	const fallback = hasSwitched && session.ctx.model;
	return fallback ? sendWithFallbacks(session, send, fallback, context, adaptOptions(session, options)) : stream;
}

/** Lets the fallbacks take over the requests of the compaction or branch summary that `signal` belongs to. */
export function enableSummaryFailover(session: ActiveSession, signal: AbortSignal): void {
	const { ctx, host, models, notices } = session;
	const { selection = {}, fallbackModels = [] } = models.resolution.chosen ?? {};
	const modelKeys = [selection, ...fallbackModels.flatMap((item) => parseSelection(item) ?? [])].map(getModelKey);
	const isSupported = interceptRequests(ctx, signal, (send) => (model, context, options = {}) => {
		const key = getModelKey({ provider: model.provider, model: model.id });
		// Another extension may summarize with a model of its own, which has no fallbacks.
		if (!modelKeys.includes(key)) return send(model, context, options);
		return host.ai.lazyStream(model, () => {
			// One compaction can make several requests, and Pi names the same model in each.
			const fallback =
				models.choices.retryTimes?.[key] !== undefined && key !== getModelKey(models.running) && session.ctx.model;
			return fallback
				? sendWithFallbacks(session, send, fallback, context, adaptOptions(session, options))
				: sendWithFallbacks(session, send, model, context, options);
		});
	});
	if (!isSupported) notices.warn(describeUnsupportedPi("ModelRuntime.streamSimple", "a fallback for a summary"));
}
