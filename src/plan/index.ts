// The text of plans: front matter, steps and merges. The extension loads this module and its libraries on first use.
export {
	editDocument,
	normalizeText,
	type PlanDocument,
	type PlanStatus,
	parseDocument,
	replaceText,
} from "./document.ts";
export { FIELD_KEYS, type PlanFields } from "./front-matter.ts";
export { computeChecksum, listChanges, matchLines, stripCheckboxes } from "./lines.ts";
export { findConflictMarker } from "./markdown.ts";
export { copyProgress, type MergeBase, mergeRevision } from "./merge.ts";
export { getProgress, markStepDone, type PlanStep, type Progress, parseSteps } from "./steps.ts";
