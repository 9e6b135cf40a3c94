import {
	type Choices,
	getMode,
	getModelKey,
	type RecordedChoices,
	type ResolutionContext,
} from "../../selection/choices.ts";
import { type ChoiceEvent, reduce } from "../../selection/reducer.ts";
import { type Resolution, resolveSelection } from "../../selection/resolve.ts";
import type { Mode, Selection } from "../../settings/schema/selection.ts";
import { interceptModelCalls } from "../internals/model-calls.ts";
import type { SessionContext } from "../session/context.ts";
import { getParent } from "../session/parent.ts";
import { declareRecordedChoices } from "../session/serialization.ts";
import { walkBranch } from "../session/state.ts";
import { PiCatalog } from "./catalog.ts";
import { ExternalChangeDetector } from "./external-changes.ts";
import { ModelNotices } from "./model-notices.ts";

export type PickedEvent = ChoiceEvent & { type: "picked" };

/** The events with which a user chooses a model. Between runs, they show that no extension is about to switch back. */
const USER_EVENTS: readonly ChoiceEvent["type"][] = [
	"switched",
	"picked",
	"pinned",
	"presetActivated",
	"presetCleared",
];

/** The only code that sets Pi's model and thinking level. It synchronises them with `resolveSelection`. */
export class ModelSwitch {
	readonly catalog: PiCatalog;
	readonly notices: ModelNotices;
	/** True once every extension has handled the start of the session. */
	isSettled = false;
	/** The mode in which the current run began. The run keeps that mode's model through a mode switch. */
	runMode?: Mode;

	readonly #session: SessionContext;
	readonly #recorded: { get(): RecordedChoices; set(value: RecordedChoices): void };
	readonly #externalChanges = new ExternalChangeDetector();
	readonly #pickListeners: ((event: PickedEvent) => Promise<void>)[] = [];
	#choices: Choices = {};
	#resolution: Resolution = { holds: [] };
	/** A pick that was detected before Pi's event for it, and that the listeners have not received yet. */
	#pendingPick?: PickedEvent;
	#isSelecting = false;
	/** The number of other extensions' calls to `setModel` and `setThinkingLevel` that are in progress. */
	#extensionCallCount = 0;
	/** The id of the `model_change` entry that the latest call to `pi.setModel` wrote. */
	#lastCallEntryId?: string;
	#queue: Promise<unknown> = Promise.resolve();

	constructor(session: SessionContext) {
		this.#session = session;
		this.#recorded = declareRecordedChoices(session.state);
		this.catalog = new PiCatalog(session, () => this.#choices.flags);
		this.notices = new ModelNotices(session, this);
		session.on("model_select", () => this.#handleExternalChange());
		session.on("thinking_level_select", () => this.#handleExternalChange());
		session.on("input", ({ source, streamingBehavior }) => {
			if (source !== "extension" && !streamingBehavior) this.#externalChanges.expireRestorePoint(this.#choices);
		});
	}

	get running(): Selection {
		return this.catalog.running;
	}

	get choices(): Choices {
		return this.#choices;
	}

	/** A child is in Plan for as long as its parent is, whatever its own settings say. */
	get mode(): Mode {
		const isParentInPlan =
			this.#choices.isChild && this.#session.active && getParent(this.#session.ctx)?.mode === "plan";
		return isParentInPlan ? "plan" : getMode(this.#session.view, this.#choices);
	}

	get resolutionContext(): ResolutionContext {
		return { view: this.#session.view, catalog: this.catalog };
	}

	/** The resolution of the latest `syncModel`. */
	get resolution(): Resolution {
		return this.#resolution;
	}

	/** Returns the selection that `mode` would use now, or its holds. */
	resolveMode(mode: Mode): Resolution {
		return resolveSelection(this.resolutionContext, this.#choices, mode);
	}

	/** Returns the resolution after `event`, without recording the event. */
	resolveAfter(event: ChoiceEvent): Resolution {
		const mode = event.type === "switched" ? event.mode : (this.runMode ?? this.mode);
		return resolveSelection(this.resolutionContext, reduce(this.resolutionContext, this.#choices, event), mode);
	}

	/** Calls `listener` for each pick that the user makes with Pi's own controls, unless requests are held. */
	onPick(listener: (event: PickedEvent) => Promise<void>): void {
		this.#pickListeners.push(listener);
	}

	/** Returns true if the `model_change` entry `entryId` comes from an extension, including this one. */
	isExtensionEntry(entryId: string): boolean {
		return entryId === this.#lastCallEntryId;
	}

	/** Loads the recorded choices. `reloadedChoices` are those of the same session before a reload. */
	initialize(reloadedChoices?: Choices): void {
		const { ctx } = this.#session;
		this.#choices = { ...reloadedChoices, ...this.#recorded.get(), isChild: getParent(ctx) !== undefined };
		this.#externalChanges.setKnownSelection(this.running);
		this.notices.setKnownProvider();
		interceptModelCalls(ctx, {
			setModel: async (call) => {
				const endCall = this.#beginExtensionCall();
				try {
					const isSet = await call();
					if (isSet && this.#session.active)
						this.#lastCallEntryId = walkBranch(ctx).find(({ type }) => type === "model_change")?.id;
					return isSet;
				} finally {
					await endCall?.();
				}
			},
			setThinkingLevel: (call) => {
				const endCall = this.#beginExtensionCall();
				try {
					call();
				} finally {
					void endCall?.();
				}
			},
		});
	}

	/** Applies `event` to the choices, without changing the model. Features use `session.dispatch`. */
	recordEvent(event: ChoiceEvent): void {
		this.#recordExternalChange();
		this.#choices = reduce(this.resolutionContext, this.#choices, event);
		if (!this.runMode && USER_EVENTS.includes(event.type)) this.#externalChanges.expireRestorePoint(this.#choices);
		this.notices.noteEvent(event);
		this.#recorded.set(this.#choices);
	}

	/** Switches to the resolved selection. A change of provider is always announced, and with `announce` any change. */
	syncModel({ announce = false } = {}): Promise<void> {
		const result = this.#queue.then(async () => {
			this.#recordExternalChange();
			const before = this.running;
			await this.#applyResolution();
			const { chosen, holds, substitution } = this.#resolution;
			const isChosen =
				!substitution && (holds.length === 0 || getModelKey(chosen?.selection ?? {}) === getModelKey(this.running));
			this.recordEvent({ type: "applied", substituteModelKey: isChosen ? undefined : getModelKey(this.running) });
			this.notices.reportResolution(this.#resolution, announce ? before : undefined);
			this.#session.notifyChange();
		});
		this.#queue = result.catch(() => {});
		return result;
	}

	/** Switches to `selection` regardless of the resolution, until the next `syncModel`. */
	async preselect(selection: Selection): Promise<void> {
		await this.#select(selection);
	}

	async #applyResolution(): Promise<void> {
		// A model that Pi refuses counts as having no credentials, so each iteration resolves again.
		do this.#resolution = this.resolveMode(this.runMode ?? this.mode);
		while (this.#resolution.selection && !(await this.#select(this.#resolution.selection)));
	}

	/** Sets the model and the level of `selection`. Returns false if Pi refuses the model. */
	async #select(selection: Selection): Promise<boolean> {
		const { host } = this.#session;
		this.#isSelecting = true;
		try {
			const model = this.catalog.find(selection);
			if (
				model &&
				getModelKey(selection) !== getModelKey(this.running) &&
				!(await this.#session.pi.setModel(model).catch(() => false))
			) {
				this.catalog.recordRefusal(selection);
				return false;
			}
			if (!model || !selection.thinkingLevel) return true;
			// Setting the model resets the level, so the level comes second.
			const level = host.ai.clampThinkingLevel(model, selection.thinkingLevel);
			if (level !== this.running.thinkingLevel) this.#session.pi.setThinkingLevel(level);
			return true;
		} finally {
			this.#isSelecting = false;
			if (this.#session.active) this.#externalChanges.setKnownSelection(this.running);
		}
	}

	/**
	 * Attributes changes to another extension until the returned function is called. Returns `undefined` for a call that
	 * `#select` makes or causes.
	 */
	#beginExtensionCall(): (() => Promise<void>) | undefined {
		if (this.#isSelecting || !this.#session.active) return undefined;
		this.#recordExternalChange();
		this.#extensionCallCount++;
		return () =>
			this.#session.run(async () => {
				const hasChanged = this.#recordExternalChange();
				this.#extensionCallCount--;
				// The extension's next call must not overlap a switch that this one has caused.
				await (hasChanged ? this.syncModel({ announce: true }) : this.#queue);
			});
	}

	/** Records a change of model or level that `#select` did not make. Returns true if there was one. */
	#recordExternalChange(): boolean {
		if (this.#isSelecting) return false;
		// Without a UI, a change outside the extension API comes from the program that embeds Pi.
		const isByUser = this.#extensionCallCount === 0 && this.isSettled && this.#session.ctx.hasUI;
		const event = this.#externalChanges.detectChange(this.running, isByUser, this.#choices);
		if (!event) return false;
		if (event.type === "picked") {
			this.runMode &&= this.mode;
			this.#pendingPick = event;
		}
		this.recordEvent(event);
		return true;
	}

	async #handleExternalChange(): Promise<void> {
		if (this.#isSelecting) return;
		const hasChanged = this.#recordExternalChange();
		const pick = this.#pendingPick;
		this.#pendingPick = undefined;
		if (!hasChanged && !pick) return;
		this.#session.notices.startMessage();
		await this.syncModel({ announce: true });
		if (!pick || this.#resolution.holds.length > 0) return;
		for (const listener of this.#pickListeners) await listener(pick);
	}
}
