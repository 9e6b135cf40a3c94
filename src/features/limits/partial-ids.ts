import { quoteValue } from "../../engine/format.ts";
import type { SessionContext } from "../../pi/session/context.ts";
import { describeLimit } from "../../selection/describe.ts";
import { splitPattern } from "../../settings/schema/model-patterns.ts";

/** Warns about each item of `blockModels` that is only a part of a model's id, and so blocks nothing. */
export function warnAboutPartialIds({ view, ctx, notices }: SessionContext): void {
	for (const limit of view.limits.blockModels) {
		for (const item of limit.value as string[]) {
			const [provider, model] = splitPattern(item);
			if (model.includes("*")) continue;
			const ids = (ctx.modelRegistry.getProvider(provider)?.getModels() ?? []).map(({ id }) => id.toLowerCase());
			if (ids.includes(model) || !ids.some((id) => id.includes(model))) continue;
			const suggestion = quoteValue(`${provider}/*${model}*`);
			notices.warn(
				`${quoteValue(item)} in ${describeLimit(view, limit)} matches no model. Did you mean ${suggestion}?`,
			);
		}
	}
}
