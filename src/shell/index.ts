import type { Classification } from "./core/inspection.ts";
import { inspectCommand } from "./judge.ts";

export type { Classification, Verdict } from "./core/inspection.ts";

/** Classifies the bash text `command` as read, write or unknown. It runs nothing, and never throws. */
export function classifyCommand(command: string): Classification {
	return inspectCommand(command).getClassification();
}
