import type { SessionContext } from "../../pi/session/context.ts";
import { processState } from "../../pi/session/process-state.ts";
import { askConsent } from "../../pi/ui/consent.ts";
import { hasUntrustedRestrictions } from "../../pi/ui/trust-notice.ts";
import { describeProjectFiles, describeSelectedModels } from "../../selection/report/project-preview.ts";
import { TRUST_RULES, type TrustRule } from "../../settings/layers/index.ts";
import { describeLocation } from "../../settings/report/describe.ts";
import { runSave } from "../../settings/save/transaction.ts";
import { setTrust } from "../../settings/save/trust.ts";
import { loadView, type View } from "../../settings/view.ts";
import type { PendingQuestion } from "./pending-questions.ts";

const MAX_PROVIDER_LINES = 6;

function describeNewProviders(view: View, questions: readonly PendingQuestion[]): string[] {
	const providers = questions.flatMap(({ newProvider }) => newProvider ?? []);
	if (providers.length === 0) return [];
	// A Yes covers every provider, so each must be named.
	const lines = providers
		.slice(0, MAX_PROVIDER_LINES)
		.map(({ provider, source }) => `  ${provider}, in ${describeLocation(view, source)}`);
	const rest = providers.slice(MAX_PROVIDER_LINES).map(({ provider }) => provider);
	return ["Your earlier yes does not cover:", ...lines, ...(rest.length > 0 ? [`  and ${rest.join(", ")}`] : [])];
}

/** Returns the directories whose registry entries store the answer to `questions`. The root's covers those below it. */
function listDecisionDirectories(view: View, questions: readonly PendingQuestion[]): string[] {
	const { root, directories } = view.configPaths;
	const decisionDirectories = questions.map(({ directory, newProvider }) => {
		if (!newProvider) return questions.some((other) => other.directory === root) ? root : directory;
		const answered = view.getTrustDecision(directory)?.directory;
		return directories.find((own) => view.getTrustDecision(own)?.directory === answered) ?? directory;
	});
	return [...new Set(decisionDirectories)];
}

export async function askTrust(
	session: SessionContext,
	view: View,
	questions: readonly PendingQuestion[],
): Promise<View> {
	const { configPaths } = view;
	const directories = questions.map(({ directory }) => directory);
	const trustedView = loadView(configPaths, TRUST_RULES.always);
	const isAgain = questions.every(({ newProvider }) => newProvider);
	const { answer } = await askConsent(session, {
		title: isAgain ? "Use this project's settings? They name a new provider." : "Use this project's settings?",
		body: [
			describeSelectedModels(trustedView),
			describeNewProviders(view, questions),
			[configPaths.pathRules.abbreviateHome(configPaths.root), ...describeProjectFiles(trustedView, directories)],
			hasUntrustedRestrictions(view) ? ["Its restrictions already apply. No turns them off too."] : [],
		]
			.filter((paragraph) => paragraph.length > 0)
			.flatMap((paragraph, index) => (index > 0 ? ["", ...paragraph] : paragraph)),
		answers: [
			{ label: "Not now", value: undefined },
			{ label: "Yes, trust this project", value: true },
			{ label: isAgain ? "No, turn them off" : "No, keep them off", value: false },
		],
		preselected: undefined,
	});
	if (answer === undefined) {
		for (const { id } of questions) processState.dismissedTrustQuestions.add(id);
		return view;
	}
	const outcome = await runSave(view, setTrust(answer, listDecisionDirectories(view, questions), trustedView));
	if (outcome.ok) return outcome.view;
	session.notices.warn(`${outcome.problem} Your answer holds until Pi reloads.`, "error");
	const answered: TrustRule = (directory, saved) =>
		directories.includes(directory)
			? { ...view.trustRule(directory, answer), isSaved: false }
			: view.trustRule(directory, saved);
	return loadView(configPaths, answered);
}
