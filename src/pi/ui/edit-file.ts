import { formatPath } from "../../settings/layers/index.ts";
import { describeProblem, describeProblems } from "../../settings/report/describe.ts";
import { ManualEdit } from "../../settings/save/manual-edit.ts";
import { describeOutcome } from "../../settings/save/messages.ts";
import type { Target } from "../../settings/save/targets.ts";
import { reloadView } from "../../settings/view.ts";
import type { ActiveSession } from "../session/active-session.ts";
import { editText, formatDialogTitle } from "./dialogs.ts";

const MAX_DIAGNOSTICS = 4;

/** Opens `target.file` in the editor, with `notes` under the title. Invalid text reopens with its diagnostics. */
export async function editInPi(session: ActiveSession, target: Target, notes: string[]): Promise<void> {
	const { ctx, view, notices } = session;
	const edit = new ManualEdit(target);
	if (edit.problem) return notices.warn(describeProblem(view, edit.problem), "error");
	const title = `Edit ${formatPath(view.configPaths, target.file)}`;
	for (let [text, lines] = [edit.text, notes]; ;) {
		const edited = await editText(session, formatDialogTitle(ctx, title, lines, "warning"), text);
		if (edited === undefined || edited.trim() === edit.text) return;
		text = edited;
		const errors = edit.findErrors(view, edited);
		const outcome = errors.length === 0 ? await edit.save(reloadView(view), edited) : undefined;
		if (outcome?.ok) {
			notices.info(...describeOutcome(outcome, (where) => `Saved ${where}.`));
			return session.applyView(outcome.view);
		}
		lines = outcome ? [outcome.problem] : ["Not saved yet.", ...describeProblems(view, errors, MAX_DIAGNOSTICS)];
	}
}
