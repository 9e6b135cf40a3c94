import { escapeControlCharacters } from "../../engine/format.ts";
import { listProjectProviders, type View } from "../view.ts";
import { hasNoSettingsToTrust } from "./rules.ts";
import type { SaveStep, Write } from "./steps.ts";
import { getEntryTarget } from "./targets.ts";

/** Returns the distinct `providers` that are not in `knownProviders`, compared case-insensitively. */
function excludeProviders(providers: readonly string[], knownProviders: readonly string[]): string[] {
	const seen = new Set(knownProviders.map((provider) => provider.toLowerCase()));
	return providers.filter((provider) => !seen.has(provider.toLowerCase()) && seen.add(provider.toLowerCase()));
}

/** Returns the write that trusts `directory` and adds `providers` to its `trustedProviders`. */
function createTrustWrite(view: View, directory: string, providers: readonly string[]): Write {
	const decision = view.getTrustDecision(directory);
	const trustedProviders = (decision?.value === true && decision.providers) || [];
	const changes = [
		{ path: ["trustProject"], value: true },
		{ path: ["trustedProviders"], value: [...trustedProviders, ...excludeProviders(providers, trustedProviders)] },
	];
	return { target: getEntryTarget(view, directory), changes };
}

function createUntrustWrite(view: View, directory: string): Write {
	const changes = [
		{ path: ["trustProject"], value: false },
		{ path: ["trustedProviders"], value: undefined },
	];
	return { target: getEntryTarget(view, directory), changes };
}

/** Returns the project root, and each directory below it whose own trust decision overrides the root's. */
function listDecisionDirectories(view: View): string[] {
	const { root, directories } = view.configPaths;
	return directories.filter(
		(directory) =>
			directory === root || view.getTrustDecision(directory)?.directory !== view.getTrustDecision(root)?.directory,
	);
}

/** Returns the directories from the root to the working directory to which the decision for `directory` applies. */
function listCoveredDirectories(view: View, directory: string, decisionDirectories: readonly string[]): string[] {
	if (directory !== view.configPaths.root) return [directory];
	const withOwnDecision = [...listDecisionDirectories(view), ...decisionDirectories];
	return view.configPaths.directories.filter((inner) => inner === directory || !withOwnDecision.includes(inner));
}

/**
 * Returns a step that saves `isTrusted` for `directories`, by default the whole project. Trust covers the providers
 * that the project's files name. Pass the view that the user reviewed as `reviewedView`, since files may change.
 */
export function setTrust(isTrusted: boolean, directories?: readonly string[], reviewedView?: View): SaveStep {
	return (view) => {
		const decisionDirectories = directories ?? listDecisionDirectories(view);
		return decisionDirectories.map((directory) => {
			if (!isTrusted) return createUntrustWrite(view, directory);
			const providers = listCoveredDirectories(view, directory, decisionDirectories).flatMap((inner) =>
				listProjectProviders(reviewedView ?? view, inner),
			);
			return createTrustWrite(view, directory, providers);
		});
	};
}

/**
 * A user's own save into a project needs no trust question. Call this with the view `before` the write, and call the
 * result with the view after it. The result returns the registry write that updates the trust, if one is needed.
 */
export function prepareTrustUpdate(
	before: View,
	directory: string,
): (after: View) => { write: Write; note: string } | undefined {
	const decision = before.getTrustDecision(directory);
	if (!decision && hasNoSettingsToTrust(before.configPaths, directory)) {
		const note = "This is the project's first settings file, so this save also trusts the project.";
		return (after) => ({ write: createTrustWrite(after, directory, listProjectProviders(after, directory)), note });
	}
	if (decision?.value !== true || !decision.providers) return () => undefined;
	const knownProviders = [...decision.providers, ...listProjectProviders(before, directory)];
	// In a linked worktree the decision may be the main checkout's, which a save here must not change.
	const entryDirectory = before.configPaths.directories.includes(decision.directory) ? decision.directory : directory;
	return (after) => {
		const added = excludeProviders(listProjectProviders(after, directory), knownProviders);
		const note = `Your trust in this project now covers ${escapeControlCharacters(added.join(" and "))}.`;
		return added.length > 0 ? { write: createTrustWrite(after, entryDirectory, added), note } : undefined;
	};
}
