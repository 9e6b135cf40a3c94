import type { ActiveSession } from "../../pi/session/active-session.ts";
import { saveSettings } from "../../pi/session/save.ts";
import { askConsent } from "../../pi/ui/consent.ts";
import { chooseModel, RPC_TIMEOUT_MS } from "../../pi/ui/dialogs.ts";
import { getModelKey } from "../../selection/choices.ts";
import { describeCandidate } from "../../selection/describe.ts";
import { findCandidateHold, type Hold } from "../../selection/holds.ts";
import { getRestrictingKey } from "../../selection/presets.ts";
import { findAlternativeCandidate, getExpectedSelection } from "../../selection/resolve.ts";
import { createTrustHeadline } from "../../settings/save/messages.ts";
import { setTrust } from "../../settings/save/trust.ts";
import { formatModelName, type Selection } from "../../settings/schema/selection.ts";

const MAX_CAUSES = 4;

/** Carries out an answer. Returns false if the user cancelled it. */
type Action = () => Promise<boolean>;

function createAnswers(session: ActiveSession, holds: readonly Hold[]): { label: string; value: Action }[] {
	const { models, view, choices } = session;
	const { running, resolutionContext } = models;
	const mode = models.runMode ?? session.mode;
	const createUseAction =
		(selection: Selection): Action =>
		async () => {
			await session.dispatch({ type: "holdAnswered", causes: holds.map(({ cause }) => cause), selection });
			return true;
		};
	const answers = [];
	const isHeldItself = holds.some(
		(hold) => "candidate" in hold && getModelKey(hold.candidate.selection) === getModelKey(running),
	);
	if (running.model && !isHeldItself && !findCandidateHold(resolutionContext, { kind: "pick", selection: running })) {
		answers.push({ label: `Go on with ${formatModelName(running)} for this session`, value: createUseAction(running) });
	}
	const alternative = findAlternativeCandidate(resolutionContext, choices, mode);
	if (alternative && getModelKey(alternative.selection) !== getModelKey(running)) {
		const selection = {
			thinkingLevel: getExpectedSelection(resolutionContext, choices, mode).thinkingLevel,
			...alternative.selection,
		};
		answers.push({
			label: `Use ${formatModelName(selection)}, from ${describeCandidate(view, alternative)}`,
			value: createUseAction(selection),
		});
	}
	const pickOtherModel: Action = async () => {
		const selection = await chooseModel(session, "Model for this session", running);
		if (selection) await session.dispatch({ type: "picked", selection, parts: ["model"] });
		return selection !== undefined;
	};
	// A pick does not make a preset's `tools` or `mode` readable.
	const isAboutModel = !holds.some((hold) => "droppedValue" in hold && getRestrictingKey(hold.droppedValue));
	if (isAboutModel) answers.push({ label: "Pick another model", value: pickOtherModel });
	if (holds.some(({ kind }) => kind === "new-provider")) {
		const providers = [...new Set(view.newProviders.map(({ provider }) => provider))].join(", ");
		const trustProviders: Action = async () =>
			!!(await saveSettings(session, setTrust(true, undefined, view), { headline: createTrustHeadline(view, true) }));
		answers.push({ label: `Trust this project with ${providers}`, value: trustProviders });
	}
	return answers;
}

export async function askAboutHolds(session: ActiveSession, holds: readonly Hold[]): Promise<boolean> {
	// No answer can remove this hold: the limit may forbid any model.
	if (holds.some(({ kind }) => kind === "unreadable-limit")) return false;
	const cancel: Action = async () => false;
	const { answer = cancel } = await askConsent(session, {
		title: "Your choice of model cannot be used. What should happen?",
		body: holds.slice(0, MAX_CAUSES).map((hold) => session.models.notices.describeHold(hold)),
		answers: [{ label: "Cancel, and send nothing", value: cancel }, ...createAnswers(session, holds)],
		preselected: cancel,
		signal: session.ctx.signal,
		timeout: RPC_TIMEOUT_MS,
	});
	return answer();
}
