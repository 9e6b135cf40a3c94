import type { MergeBase } from "../../plan/index.ts";
import type { CurrentPlan, OpenPlan } from "./current.ts";
import { findSessionBase, loadBase, recordSessionBase, saveBase, type TitledBase } from "./merge-base.ts";
import { isClosed } from "./store.ts";
import type { PlanWorkflow } from "./workflow.ts";

export interface Draft {
	title: string;
	text: string;
}

/** With `conflictingPlan`, nothing was saved. `previousPlan` is the version that a saved revision replaced. */
export interface SaveResult {
	conflictingPlan?: OpenPlan;
	previousPlan?: OpenPlan;
}

const isSameTitle = (a: string, b: string): boolean =>
	a.localeCompare(b, "en", { sensitivity: "accent", ignorePunctuation: true }) === 0;

function findBase({ session, store }: CurrentPlan, plan: OpenPlan): TitledBase {
	return findSessionBase(session) ?? loadBase(store, plan, plan.title);
}

function recordBase({ session, store }: CurrentPlan, id: string, base: TitledBase): void {
	saveBase(store, id, base);
	recordSessionBase(session, base);
}

/** Returns the plan that a submission with `title` revises: it answers feedback, or it keeps the title. */
export function findRevisedPlan(
	{ current, feedbackPlanId, hasSubmittedInTurn }: PlanWorkflow,
	title: string,
): OpenPlan | undefined {
	const plan = current.tryRead();
	// A second submission in one message was written before the first had a result.
	if (!plan || isClosed(plan) || hasSubmittedInTurn) return undefined;
	const keepsTitle = isSameTitle(title, plan.title) || isSameTitle(title, findBase(current, plan).title);
	return keepsTitle || feedbackPlanId === plan.id ? plan : undefined;
}

/** Returns the `sources` field: `oldSources` and the other restricted directories of the conversation, one per line. */
function formatSources({ session }: CurrentPlan, oldSources = ""): string | undefined {
	const { cwd, pathRules } = session.view.configPaths;
	const paths = session.restrictions.directories.flatMap(({ path }) =>
		path === cwd ? [] : pathRules.abbreviateHome(path),
	);
	return [...new Set([...oldSources.split("\n"), ...paths])].join("\n").trim() || undefined;
}

async function createPlan(current: CurrentPlan, { title, text }: Draft): Promise<void> {
	const { store, catalog } = current;
	const fields = {
		title,
		project: catalog.project,
		sources: formatSources(current),
		checksum: store.format.computeChecksum(text),
	};
	const { id, file } = await store.create(catalog.directory, fields, text);
	recordBase(current, id, { title, text });
	await current.replace({ id, title, file });
}

/** Merges `draft` into the file of `plan`, which then needs a new approval. Returns false for a conflict. */
async function revisePlan({ current, context }: PlanWorkflow, plan: OpenPlan, draft: Draft): Promise<boolean> {
	const { format } = current.store;
	const base = findBase(current, plan);
	// An agent that repeats its own title does not mean to undo the user's.
	const title = draft.title === base.title ? plan.title : draft.title;
	let nextBase: MergeBase | undefined;
	await current.updateFile(plan, ({ text, fields }) => {
		const hasSeenEdits = format.computeChecksum(context.visibleText ?? "") === format.computeChecksum(text);
		const merge = format.mergeRevision(base, text, draft.text, hasSeenEdits);
		nextBase = merge?.base;
		if (!merge) return undefined;
		const project = fields.project ?? current.catalog.project;
		return {
			fields: {
				title,
				project,
				sources: formatSources(current, fields.sources),
				status: "draft",
				checksum: format.computeChecksum(merge.base.text),
			},
			editBody: (body) => format.replaceText(body, merge.text),
		};
	});
	if (!nextBase) return false;
	recordBase(current, plan.id, { title: draft.title, ...nextBase });
	const file = title === plan.title ? plan.file : current.store.rename(plan.file, title);
	current.updateRecord({ title, file, isApproved: undefined });
	return true;
}

/**
 * Saves `draft` as a revision of `plan`, or as a new plan if `plan` is `undefined`. A conflict goes back to the agent
 * once. If the next revision conflicts too, it is saved as a new plan, so that neither version is lost.
 */
export async function saveDraft(workflow: PlanWorkflow, draft: Draft, plan: OpenPlan | undefined): Promise<SaveResult> {
	const { current, session } = workflow;
	if (!plan) await createPlan(current, draft);
	else if (!(await revisePlan(workflow, plan, draft))) {
		const conflictingPlan = current.read();
		if (workflow.conflictText !== conflictingPlan.text) {
			workflow.conflictText = conflictingPlan.text;
			workflow.feedbackPlanId = plan.id;
			return { conflictingPlan };
		}
		await createPlan(current, { ...draft, text: current.store.format.copyProgress(draft.text, conflictingPlan.text) });
		current.updateRecord({ build: plan.build });
		session.notices.warn(
			`This revision has a file of its own, so that your version stays in ${current.store.formatPath(plan.file)}.`,
		);
	}
	workflow.conflictText = workflow.feedbackPlanId = undefined;
	return { previousPlan: plan };
}
