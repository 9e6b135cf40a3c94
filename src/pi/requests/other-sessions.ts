// Limits also apply where pi-layers has no session: before its start, and in an embedded session that is never bound.
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { TRUST_RULES } from "../../settings/layers/index.ts";
import type { Selection } from "../../settings/schema/selection.ts";
import { hasChangedSources, loadView, type View } from "../../settings/view.ts";
import type { LoadContext } from "../session/context.ts";
import type { Extension } from "../session/extension.ts";
import { getSessionPaths } from "../session/ownership.ts";
import { findLimitRefusal } from "./request-check.ts";

/** Returns why a limit forbids `selection` in the working directory of `ctx`, or in that of the process. */
export type LimitCheck = (selection: Selection, ctx?: ExtensionContext) => string | undefined;

/** Returns a check that reads the settings on its first call, and again when they have changed. */
export function createLimitCheck({ host, args }: LoadContext): LimitCheck {
	const trustRule = TRUST_RULES[args.projectTrustOverride ? "always" : "if-trusted"];
	let view: View | undefined;
	return (selection, ctx) => {
		if (!view || hasChangedSources(view)) view = loadView(getSessionPaths(host, ctx), trustRule);
		return findLimitRefusal(view, selection);
	};
}

/** Aborts each request that `checkLimits` refuses, for as long as `extension` has no session. */
export function limitUnboundSession(extension: Extension, checkLimits: LimitCheck): void {
	extension.pi.on("before_provider_headers", (_, ctx) => {
		const refusal =
			!extension.session && ctx.model && checkLimits({ provider: ctx.model.provider, model: ctx.model.id }, ctx);
		if (!refusal) return;
		process.stderr.write(`${refusal}\n`);
		ctx.abort();
	});
}
