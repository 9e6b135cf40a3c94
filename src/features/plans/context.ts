import type { SessionEntry } from "@earendil-works/pi-coding-agent";
import { truncateText } from "../../engine/format.ts";
import { findLatestInContext, getReminderText } from "../../pi/session/reminders.ts";
import { getContentText } from "../../pi/session/serialization.ts";
import { walkBranch } from "../../pi/session/state.ts";
import type { CurrentPlan, OpenPlan } from "./current.ts";
import { PLAN_REMINDER } from "./state.ts";
import { isClosed } from "./store.ts";

const CLOSED_VERSION = "closed";
const VERSION_PATTERN = /\(plan version (\w+)\)/g;
const MAX_STEP_LABEL_LENGTH = 60;

const findVersion = (text = ""): string | undefined => [...text.matchAll(VERSION_PATTERN)].at(-1)?.[1];

/** Returns the text of `entry` if it is of a kind that can carry a plan. */
function getEntryText(entry: SessionEntry): string | undefined {
	if (entry.type !== "message") return getReminderText(entry, PLAN_REMINDER);
	const { message } = entry;
	if (message.role !== "user" && !(message.role === "toolResult" && message.toolName === "submit_plan"))
		return undefined;
	return getContentText(message.content);
}

/** Keeps the plan's text in the model's context until the plan is closed, and sends it only when it is not there. */
export class PlanContext {
	readonly #current: CurrentPlan;
	/** The version that the next request will carry, and its text. */
	#sentVersion?: string;
	#sentText?: string;
	#visibleText?: string;
	/** True while `submit_plan` runs, whose result informs the model. */
	isPaused = false;

	constructor(current: CurrentPlan) {
		this.#current = current;
		current.session.on("turn_start", () => {
			this.#visibleText = this.#sentText;
		});
	}

	/** The plan's text in the request that the model is answering. */
	get visibleText(): string | undefined {
		return this.#visibleText;
	}

	/** Marking a step does not change the version, since the model knows of that. */
	#computeVersion({ file, isApproved, text }: OpenPlan): string {
		const { computeChecksum, stripCheckboxes } = this.#current.store.format;
		return computeChecksum(JSON.stringify([file, isApproved, stripCheckboxes(text)]));
	}

	/** Tells the model how to number the steps. They are listed unless the plan's own numbers are unambiguous. */
	#describeSteps({ text, isApproved }: OpenPlan): string {
		const steps = this.#current.store.getSteps(text);
		if (steps.length === 0) return "";
		const lead = `${isApproved ? "Call" : "If you build it, call"} complete_step as you finish each step`;
		const isSequential = steps.every(({ number }, index) => number === index + 1);
		if (isSequential && text.match(/^(?:#+ )?(?:\[.\] )?1[.)] /gm)?.length === 1)
			return `${lead}, by its number in the plan, 1 to ${steps.length}. `;
		const labels = steps.map((step, index) => `${index + 1}: ${truncateText(step.text, MAX_STEP_LABEL_LENGTH)}`);
		return `${lead}, by these numbers:\n${labels.join("\n")}\n`;
	}

	/** Returns the end of a message that gives the model `plan`. A version that is in the context is not sent again. */
	formatTrailer(plan: OpenPlan): string {
		return `${this.#describeSteps(plan)}The plan is saved in ${plan.file} (plan version ${this.#computeVersion(plan)}).`;
	}

	/** Returns the prompt that starts a build, for when no tool call is waiting for the approval. */
	formatBuildPrompt(plan: OpenPlan, notes: readonly string[] = []): string {
		const noteLines = notes.map((note) => `The user adds: ${note}`);
		return [`Carry out this approved plan: ${plan.title}`, plan.text, this.formatTrailer(plan), ...noteLines].join(
			"\n\n",
		);
	}

	/** Finds the newest version in the context, or in `prompt`, which is about to join it. */
	rescan(prompt?: string): void {
		const { session } = this.#current;
		this.#sentVersion =
			findVersion(prompt) ?? findLatestInContext(session, (entry) => findVersion(getEntryText(entry)));
	}

	/** Records that the next request will carry `plan`. */
	markSent(plan: OpenPlan): void {
		this.#sentVersion = this.#computeVersion(plan);
		this.#sentText = plan.text;
	}

	/** Returns the reminder that the next request needs, if any. */
	getDueReminder(): string | undefined {
		const { session, record } = this.#current;
		if (this.isPaused || !session.view.settings.modes) return undefined;
		const plan = this.#current.tryRead();
		const previousVersion = this.#sentVersion;
		if (record && !plan) return record.isApproved && !previousVersion ? this.#findLastSentText(record.file) : undefined;
		if (!plan || isClosed(plan)) {
			this.#sentVersion = CLOSED_VERSION;
			// The result of the last step has said that the plan is done.
			if (!previousVersion || previousVersion === CLOSED_VERSION || plan?.status === "done") return undefined;
			return `The user closed the plan. Follow it no further (plan version ${CLOSED_VERSION}).`;
		}
		this.markSent(plan);
		if (this.#sentVersion === previousVersion) return undefined;
		const lead = plan.isApproved
			? "The user approved the plan below. Follow it when they ask you to build or to go on. Steps marked [x] are done."
			: "The plan below is a draft, as its file holds it now. Keep the user's edits, and build it only if they ask.";
		return [`${lead} It replaces any earlier version.`, `# ${plan.title}`, plan.text, this.formatTrailer(plan)].join(
			"\n\n",
		);
	}

	/** Returns the plan from the session's history, for when `file` is unusable and a compaction has removed its text. */
	#findLastSentText(file: string): string | undefined {
		const entry = walkBranch(this.#current.session.ctx).find((candidate) => findVersion(getEntryText(candidate)));
		const text = entry && getEntryText(entry);
		if (!text?.includes(file)) return undefined;
		this.#sentVersion = findVersion(text);
		const details =
			entry?.type === "message" && entry.message.role === "toolResult" ? entry.message.details : undefined;
		return [(details as { text?: string } | undefined)?.text, text].filter(Boolean).join("\n\n");
	}
}
