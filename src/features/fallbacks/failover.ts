import type { AssistantMessage } from "@earendil-works/pi-ai";
import { truncateText } from "../../engine/format.ts";
import type { Host } from "../../pi/host.ts";
import type { ActiveSession } from "../../pi/session/active-session.ts";
import { getModelKey } from "../../selection/choices.ts";
import { classifyError } from "../../selection/provider-errors/classify.ts";
import { type ProviderResponse, parseProviderError } from "../../selection/provider-errors/parse.ts";
import { getRetryTime } from "../../selection/provider-errors/retry-time.ts";
import type { ErrorAction } from "../../selection/provider-errors/rules.ts";
import { formatModelName, type Selection } from "../../settings/schema/selection.ts";

const MAX_CAUSE_LENGTH = 400;

export interface Failure {
	selection: Selection;
	action: ErrorAction;
	/** The provider's error, truncated for a notice. */
	cause: string;
	/** The time from which the model may be tried again. */
	retryTime: number;
}

/** Classifies the failed `message`. `response` is the response to its request, if Pi reported one. */
export function analyzeFailure(ai: Host["ai"], message: AssistantMessage, response?: ProviderResponse): Failure {
	const error = parseProviderError(message, response);
	return {
		selection: { provider: message.provider, model: message.model },
		action: classifyError(error, {
			isContextOverflow: () => ai.isContextOverflow(message),
			isRetryable: (errorMessage) => ai.isRetryableAssistantError({ ...message, errorMessage }),
		}),
		cause: truncateText(message.errorMessage ?? "", MAX_CAUSE_LENGTH),
		retryTime: getRetryTime(error, Date.now()),
	};
}

/** Switches `session` to the next fallback after `failure`, with a notice. Returns false if no fallback is left. */
export async function switchToFallback(session: ActiveSession, failure: Failure): Promise<boolean> {
	const { models, notices } = session;
	const { selection, retryTime, cause } = failure;
	const event = { type: "providerFailed", selection, until: retryTime } as const;
	const next = models.resolveAfter(event);
	if (next.substitution !== "fallback" || getModelKey(next.selection ?? {}) === getModelKey(selection)) return false;
	await session.dispatch(event);
	// Pi may have refused to set the model.
	if (models.resolution.substitution !== "fallback") return false;
	notices.warn(
		`${formatModelName(selection)} failed: ${cause}\nContinuing with its fallback ${formatModelName(models.running)}.`,
	);
	return true;
}
