import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";

/** Loaded just before the extension under test, so its handlers run just before that one's. */
export default function probeBefore(pi: ExtensionAPI): void {
	const mark = (): void => {
		// Otherwise a collection of Pi's own garbage lands between the probes, or not, by chance.
		globalThis.gc?.({ type: "minor" });
		performance.mark("before");
	};
	pi.on("session_start", mark);
	pi.on("resources_discover", mark);
	mark();
}
