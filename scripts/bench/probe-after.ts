import { writeFileSync } from "node:fs";
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";

/** Adds up the time between the two probes: in loading, in `session_start`, and in the event after it. */
export default function probeAfter(pi: ExtensionAPI): void {
	let ms = 0;
	const addElapsedTime = (): void => {
		ms += performance.now() - (performance.getEntriesByName("before").at(-1)?.startTime ?? 0);
	};
	addElapsedTime();
	pi.on("session_start", addElapsedTime);
	pi.on("resources_discover", () => {
		addElapsedTime();
		globalThis.gc?.();
		const { heapUsed, external } = process.memoryUsage();
		writeFileSync(process.env.BENCH_RESULT as string, JSON.stringify({ ms, mb: (heapUsed + external) / 2 ** 20 }));
	});
}
