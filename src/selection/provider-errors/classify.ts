import type { ProviderError } from "./parse.ts";
import { ERROR_RULES, type ErrorAction, type ErrorRule } from "./rules.ts";

/** Pi's own judgements of an error. */
export interface PiChecks {
	/** Returns true if Pi would compact the conversation because of the error. */
	isContextOverflow(): boolean;
	/** Returns true if Pi would retry an error whose message is `text`. */
	isRetryable(text: string): boolean;
}

function matchesWhole(pattern: RegExp, text: string): boolean {
	return new RegExp(`^(?:${pattern.source})$`).test(text);
}

function matchesRule({ status, types, phrases, piCheck }: ErrorRule, error: ProviderError, checks: PiChecks): boolean {
	if (status && !matchesWhole(status, String(error.status ?? (error.isMidStream ? "stream" : "none")))) return false;
	if (!types && !phrases && !piCheck) return true;
	return Boolean(
		types?.some((pattern) => error.types.some((type) => matchesWhole(pattern, type))) ||
			phrases?.some((pattern) => new RegExp(pattern, "im").test(error.text)) ||
			(piCheck && checks[piCheck](error.text)),
	);
}

/** Returns the action of the first row of `ERROR_RULES` that applies to `error`. */
export function classifyError(error: ProviderError, checks: PiChecks): ErrorAction {
	return ERROR_RULES.find((rule) => matchesRule(rule, error, checks))?.action ?? "none";
}
