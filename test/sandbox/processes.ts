import { readdirSync, readFileSync } from "node:fs";

/** Returns true if any process has `marker` in its command line. */
export function isRunning(marker) {
	return readdirSync("/proc").some((name) => {
		try {
			return /^\d+$/.test(name) && readFileSync(`/proc/${name}/cmdline`, "utf8").includes(marker);
		} catch {
			return false;
		}
	});
}
