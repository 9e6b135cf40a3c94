import type { KeyId } from "@earendil-works/pi-tui";
import type { SessionContext } from "../session/context.ts";

/** Binds `getKeys()` to `run`. Pi collects shortcuts right after `session_start`, so later changes need a reload. */
export function addShortcut(
	session: SessionContext,
	description: string,
	getKeys: () => string[],
	run: () => Promise<void>,
): void {
	session.on("session_start", (_, ctx) => {
		if (ctx.mode !== "tui") return;
		const registeredKeys = getKeys();
		for (const key of registeredKeys) {
			const handler = (): Promise<void> | undefined => (getKeys().includes(key) ? session.run(run) : undefined);
			session.pi.registerShortcut(key as KeyId, { description, handler });
		}
		session.hooks.reloadChecks.push(() => registeredKeys.join() !== getKeys().join());
	});
}
