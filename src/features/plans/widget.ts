import { escapeControlCharacters, truncateText } from "../../engine/format.ts";
import type { CurrentPlan } from "./current.ts";
import { isClosed } from "./store.ts";

const WIDGET_KEY = "pi-layers-plan";
const MAX_STEP_LENGTH = 200;

/** Returns `step` on one line, without Markdown's delimiters for code and emphasis. */
export function formatStep(step: string): string {
	return escapeControlCharacters(
		truncateText(step.replace(/(`|\*\*)(.+?)\1/g, "$2").replace(/\s+/g, " "), MAX_STEP_LENGTH),
	);
}

function formatProgress(current: CurrentPlan): [count: string, next: string] | undefined {
	const plan = current.session.view.settings.modes && current.record?.isApproved ? current.tryRead() : undefined;
	if (!plan || isClosed(plan)) return undefined;
	const { doneCount, stepCount, nextStep } = current.store.format.getProgress(current.store.getSteps(plan.text));
	return nextStep ? [`${doneCount}/${stepCount} done`, ` · next: ${formatStep(nextStep)}`] : undefined;
}

/** Shows one line above the composer while an approved plan has steps left. */
export function attachProgressWidget(current: CurrentPlan): void {
	const { session } = current;
	const { ui, mode, hasUI } = session.ctx;
	if (!hasUI) return;
	let currentLine: string | undefined;
	const updateWidget = (parts?: [string, string]): void => {
		const line = parts?.join("");
		if (line === currentLine) return;
		currentLine = line;
		if (!parts || mode !== "tui") ui.setWidget(WIDGET_KEY, line === undefined ? undefined : [line]);
		else {
			ui.setWidget(WIDGET_KEY, (_, theme) => ({
				invalidate() {},
				render: (width) => [
					session.host.tui.truncateToWidth(
						` ${theme.fg("accent", parts[0])}${theme.fg("muted", parts[1])}`,
						width,
						"…",
					),
				],
			}));
		}
	};
	session.onChange(() => updateWidget(formatProgress(current)));
	// An RPC client would go on showing it in the next session.
	session.signal.addEventListener("abort", () => updateWidget(undefined));
}
