import type { ExtensionContext, ExtensionRunner } from "@earendil-works/pi-coding-agent";
import type { Host } from "../host.ts";
import { patchMethod } from "./patch.ts";

/** Runs the calls that any extension, including this one, makes to `pi.setModel` and `pi.setThinkingLevel`. */
export interface ModelCallInterceptor {
	setModel(call: () => Promise<boolean>): Promise<boolean>;
	setThinkingLevel(call: () => void): void;
}

/** The patch outlives a reload of this module, so the interceptor is stored on Pi's session manager. */
const INTERCEPTOR = Symbol.for("pi-layers.model-call-interceptor");

/**
 * Routes the extension API's `setModel` and `setThinkingLevel` through the session's interceptor, because
 * `model_select` does not say whether the user or an extension made the change. Must be called while Pi loads
 * extensions. Returns false if this Pi has no `ExtensionRunner.bindCore`.
 */
export function installModelCallPatch({ agent }: Host): boolean {
	return patchMethod<ExtensionRunner["bindCore"]>(
		agent.ExtensionRunner?.prototype,
		"bindCore",
		(bindCore) =>
			function (this: ExtensionRunner, actions, ...otherActions) {
				const getInterceptor = (): ModelCallInterceptor | undefined =>
					Reflect.get(Reflect.get(this, "sessionManager") ?? {}, INTERCEPTOR);
				const interceptedActions: typeof actions = {
					...actions,
					setModel: (model) => getInterceptor()?.setModel(() => actions.setModel(model)) ?? actions.setModel(model),
					setThinkingLevel(level) {
						const interceptor = getInterceptor();
						if (interceptor) interceptor.setThinkingLevel(() => actions.setThinkingLevel(level));
						else actions.setThinkingLevel(level);
					},
				};
				return bindCore.call(this, interceptedActions, ...otherActions);
			},
	);
}

/** Sets the interceptor of the session of `ctx`, in place of any earlier one. */
export function interceptModelCalls(ctx: ExtensionContext, interceptor: ModelCallInterceptor): void {
	Reflect.set(ctx.sessionManager, INTERCEPTOR, interceptor);
}
