import { formatModelName, formatSelection, type WithFallbacks } from "../../settings/schema/selection.ts";
import { parseModelInput } from "../requests/model-input.ts";
import type { ActiveSession } from "../session/active-session.ts";
import { editText, formatDialogTitle } from "./dialogs.ts";

const HELP = "Write provider/model[:level], one on each line, in the order in which to try them.";

/** Opens the `fallbackModels` of `selection` in the editor. Invalid text reopens. Returns `undefined` on cancel. */
export async function editFallbacks(session: ActiveSession, selection: WithFallbacks): Promise<string[] | undefined> {
	const before = selection.fallbackModels ?? [];
	const title = `Fallback models for ${formatModelName(selection)}`;
	let text: string | undefined = before.join("\n");
	for (let problems: string[] = []; ;) {
		const heading =
			problems.length > 0
				? formatDialogTitle(session.ctx, title, problems, "warning")
				: formatDialogTitle(session.ctx, title, [HELP]);
		text = await editText(session, heading, text);
		if (text === undefined) return undefined;
		const items = new Set<string>();
		problems = [];
		for (const line of text.split("\n").flatMap((rawLine) => rawLine.trim() || [])) {
			// An existing item is not validated: it may be for another machine, or for a provider that registers later.
			const parsed = before.includes(line) ? undefined : parseModelInput(session, line);
			if (parsed && "problem" in parsed) problems.push(parsed.problem);
			else items.add(parsed ? formatSelection(parsed) : line);
		}
		if (problems.length === 0) return [...items];
	}
}
