import type { Extension } from "@earendil-works/pi-coding-agent";
import type { Host } from "../host.ts";
import { patchMethod } from "./patch.ts";

type DetectConflicts = (extensions: Extension[]) => unknown;

/**
 * Pi will not start when two extensions register one flag, and an extension cannot see the others as it loads. We
 * read our flags from the command line, so a shared one is removed just before Pi looks for conflicts. If this Pi has
 * no such method, Pi itself reports the conflict and does not start.
 */
export function yieldConflictingFlags({ agent }: Host): void {
	patchMethod<DetectConflicts>(
		agent.DefaultResourceLoader?.prototype,
		"detectExtensionConflicts",
		(detectConflicts) =>
			function (this: unknown, extensions) {
				const ownExtension = extensions.find(({ commands }) => commands.has("fmodel") && commands.has("plan-settings"));
				const otherFlags = extensions.flatMap((extension) =>
					extension === ownExtension ? [] : [...extension.flags.keys()],
				);
				for (const name of otherFlags) ownExtension?.flags.delete(name);
				return detectConflicts.call(this, extensions);
			},
	);
}
