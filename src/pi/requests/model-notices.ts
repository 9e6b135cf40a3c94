import { quoteValue } from "../../engine/format.ts";
import { type Choices, getModelKey } from "../../selection/choices.ts";
import { decideSelection } from "../../selection/decide.ts";
import { describeCandidate, describeHold } from "../../selection/describe.ts";
import { findMissingPreset, type Hold } from "../../selection/holds.ts";
import { getAppliedPresetName, getPreset, getRestrictingKey } from "../../selection/presets.ts";
import type { ChoiceEvent } from "../../selection/reducer.ts";
import type { Resolution } from "../../selection/resolve.ts";
import {
	formatModelName,
	formatSelection,
	isSameSelection,
	type Mode,
	type Selection,
} from "../../settings/schema/selection.ts";
import type { SessionContext } from "../session/context.ts";
import { suggestModels } from "./catalog.ts";

/** The part of `ModelSwitch` that the notices read. */
interface ModelStatus {
	readonly running: Selection;
	readonly choices: Choices;
	readonly mode: Mode;
	readonly runMode?: Mode;
	readonly isSettled: boolean;
}

/** A warning's deduplication key, and its text. The text is lazy, because locating a line parses the file again. */
type Warning = [key: string, getText: () => string];

/** The events after which the running model is always announced, or never, because the user already sees it. */
const ANNOUNCEMENT_POLICIES: Partial<Record<ChoiceEvent["type"], "always" | "never">> = {
	presetCleared: "always",
	presetsDisabled: "always",
	picked: "never",
	providerFailed: "never",
};

/** Reports changes of model, and the problems of the chosen one. A problem is reported once while it lasts. */
export class ModelNotices {
	readonly #session: SessionContext;
	readonly #models: ModelStatus;
	#reportedKeys = new Set<string>();
	/** The provider to which the user last knew that requests go. */
	#knownProvider?: string;
	/** The selection that the previous report announced, if it announced one. */
	#announcedSelection?: Selection;
	#nextPolicy?: "always" | "never";

	constructor(session: SessionContext, models: ModelStatus) {
		this.#models = models;
		this.#session = session;
	}

	describeHold(hold: Hold): string {
		return describeHold(this.#session.view, hold, (name) => suggestModels(this.#session, name));
	}

	/** Records the running provider as the one from which a change is announced. */
	setKnownProvider(): void {
		this.#knownProvider = this.#models.running.provider;
	}

	/** Applies the announcement policy of `event`, if it has one, to the next report. */
	noteEvent({ type }: ChoiceEvent): void {
		this.#nextPolicy = ANNOUNCEMENT_POLICIES[type] ?? this.#nextPolicy;
	}

	/** Announces a change of provider, or any change from `before`, and reports the new problems of `resolution`. */
	reportResolution(resolution: Resolution, before?: Selection): void {
		const [{ notices }, { running, isSettled }] = [this.#session, this.#models];
		const isAnnounced = this.#shouldAnnounce(resolution, before);
		// An extension sets the level in a later call, so its level is not known yet.
		const format = resolution.chosen?.kind === "extension" ? formatModelName : formatSelection;
		if (isAnnounced) notices.info(`Using ${format(running)}, ${this.#describeSource(resolution, before)}.`);
		if (resolution.holds.length === 0) this.setKnownProvider();
		this.#announcedSelection = isAnnounced ? running : undefined;
		this.#nextPolicy = undefined;

		const clamp = this.#describeClamp(resolution);
		if (clamp && !this.#reportedKeys.has(clamp)) notices.info(clamp);
		// Until every extension has started, a provider may still appear, so a missing model is not reported yet.
		const warnings = new Map(isSettled ? this.#listWarnings(resolution) : []);
		for (const [key, getText] of warnings) if (!this.#reportedKeys.has(key)) notices.warn(getText());
		this.#reportedKeys = new Set([clamp ?? "", ...warnings.keys()]);
	}

	#shouldAnnounce({ holds, substitution, bypassedHold }: Resolution, before?: Selection): boolean {
		const { running } = this.#models;
		// The warning about a hold, or about one that a fallback bypasses, names the running model.
		const hasWarning = holds.length > 0 || (bypassedHold && !this.#reportedKeys.has(bypassedHold.cause));
		if (hasWarning || !running.model) return false;
		if (this.#nextPolicy === "always") return true;
		if (this.#nextPolicy !== "never" && running.provider !== this.#knownProvider) return true;
		const isKnown = [before ?? running, this.#announcedSelection].some(
			(selection) => selection && isSameSelection(selection, running),
		);
		return !isKnown && !substitution;
	}

	#describeSource({ chosen, substitution }: Resolution, before?: Selection): string {
		if (substitution === "answer") return "as you chose when requests were held";
		if (substitution === "fallback") return `a fallback of ${formatModelName(chosen?.selection ?? {})}`;
		const { view } = this.#session;
		const { mode, runMode, choices, running } = this.#models;
		const { model, thinkingLevel } = decideSelection(view, runMode ?? mode, choices);
		const isLevelChange =
			running.provider === this.#knownProvider && getModelKey(before ?? {}) === getModelKey(running);
		const candidate = isLevelChange ? (thinkingLevel ?? model) : (chosen ?? model);
		return `from ${describeCandidate(view, candidate ?? { kind: "default", selection: {} }, false)}`;
	}

	#describeClamp({ selection }: Resolution): string | undefined {
		const { mode, choices, running } = this.#models;
		const requestedLevel = selection?.thinkingLevel;
		if (!requestedLevel || !running.thinkingLevel || requestedLevel === running.thinkingLevel) return undefined;
		// A clamp of Pi's default level is not reported.
		if (decideSelection(this.#session.view, mode, choices).selection.thinkingLevel !== requestedLevel) return undefined;
		return `${formatModelName(running)} has no thinking level "${requestedLevel}", so it runs at "${running.thinkingLevel}".`;
	}

	#listWarnings({ holds, bypassedHold, chosen }: Resolution): Warning[] {
		const { ctx, view } = this.#session;
		const { mode, choices } = this.#models;
		const running = formatModelName(this.#models.running);
		const warnings: Warning[] = [];
		if (bypassedHold)
			warnings.push([bypassedHold.cause, () => `${this.describeHold(bypassedHold)} Using its fallback ${running}.`]);
		const resumed = choices.resumed?.[mode];
		if (resumed?.model && chosen?.origin && holds.length === 0) {
			warnings.push([
				getModelKey(resumed),
				() => `This session ran on ${formatModelName(resumed)}, which no longer exists.`,
			]);
		}
		// `--model` or a pick may have lifted the hold, but the preset's tools and instructions are still missing.
		const missing = findMissingPreset(view, choices);
		if (missing?.isFlag && holds.length === 0) warnings.push([missing.cause, () => this.describeHold(missing)]);
		const preset = view.settings.modes ? undefined : getAppliedPresetName(view, choices);
		if (preset && getPreset(view, preset)?.mode === "plan")
			warnings.push([`mode ${preset}`, () => `Preset ${quoteValue(preset)} cannot enter Plan: modes are off.`]);
		// Without a UI, the refusal of the request reports the hold.
		for (const hold of ctx.hasUI ? holds : []) {
			if ("droppedValue" in hold) {
				// The diagnostic of the dropped value has already been shown.
				const key = hold.kind === "unreadable" && getRestrictingKey(hold.droppedValue);
				const subject = key ? `the active preset's ${quoteValue(key)}` : "that";
				const suffix = hold.kind === "unreadable-limit" ? "since it may hide a limit" : "or you choose what to do";
				warnings.push(["dropped", () => `Nothing is sent until ${subject} is fixed, ${suffix}.`]);
			} else if ("candidate" in hold && formatModelName(hold.candidate.selection) === running) {
				warnings.push([hold.cause, () => `${this.describeHold(hold)} Nothing is sent on it.`]);
			} else warnings.push([hold.cause, () => `${this.describeHold(hold)}${running ? ` Staying on ${running}.` : ""}`]);
		}
		return warnings;
	}
}
