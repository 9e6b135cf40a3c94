import { isObject } from "../../engine/types.ts";
import type { SessionContext } from "../../pi/session/context.ts";
import { readSelection, readSelections, readString } from "../../pi/session/serialization.ts";
import type { Slice } from "../../pi/session/state.ts";
import type { ByMode, Selection } from "../../settings/schema/selection.ts";

/** The session's record of its plan. The text and the progress are only in the file. */
export interface PlanRecord {
	/** Sessions of formats 1 and 2 have none. */
	id?: string;
	title: string;
	/** The last known path. */
	file: string;
	/** The user has approved the plan in this session. The file's status is no consent, since anything can write it. */
	isApproved?: true;
	/** The model that the user chose to build this plan. */
	build?: Selection;
}

/** A pick that applies to one plan, with the picks from `before` it. */
export interface ModelOverride {
	id?: string;
	file: string;
	selection: Selection;
	before: ByMode<Selection>;
}

/** The `customType` of the hidden message that keeps the plan in the model's context. */
export const PLAN_REMINDER = "pi-layers-plan-text";
export const MODEL_OVERRIDE_KEY = "planLoan";

export interface PlanState {
	record: Slice<PlanRecord>;
	modelOverride: Slice<ModelOverride>;
}

function readRecord(value: unknown): PlanRecord | undefined {
	const { id, title, file, isApproved, build } = isObject(value) ? value : {};
	if (typeof title !== "string" || typeof file !== "string") return undefined;
	return { id: readString(id), title, file, isApproved: isApproved === true || undefined, build: readSelection(build) };
}

function readModelOverride(value: unknown): ModelOverride | undefined {
	const { id, file, selection, before } = isObject(value) ? value : {};
	if (typeof file !== "string") return undefined;
	return { id: readString(id), file, selection: readSelection(selection) ?? {}, before: readSelections(before) ?? {} };
}

export function declarePlanState({ state }: SessionContext): PlanState {
	return {
		record: state.declareSlice("plan", readRecord, { followsBranch: true }),
		modelOverride: state.declareSlice(MODEL_OVERRIDE_KEY, readModelOverride),
	};
}
