import type { ActiveSession } from "../../pi/session/active-session.ts";
import type { PlanStatus } from "../../plan/index.ts";
import { isSameSelection, MODES } from "../../settings/schema/selection.ts";
import { PlanCatalog } from "./catalog.ts";
import { deleteBase, findSessionBase } from "./merge-base.ts";
import type { PlanRecord, PlanState } from "./state.ts";
import {
	ignoreFileError,
	isClosed,
	isRandomId,
	normalizeTitle,
	type PlanChange,
	PlanFileError,
	type PlanFormat,
	PlanStore,
	type SavedPlan,
} from "./store.ts";

/** The session's plan, as its file holds it now. */
export type OpenPlan = SavedPlan & PlanRecord;

/** The session's plan, and the changes of its status. The file is read for each use. */
export class CurrentPlan {
	readonly session: ActiveSession;
	readonly state: PlanState;
	readonly store: PlanStore;
	/** The path at which the plan was found after a move. */
	#movedFile?: string;

	constructor(session: ActiveSession, state: PlanState, format: PlanFormat) {
		this.session = session;
		this.state = state;
		this.store = new PlanStore(format, session.view.configPaths);
		session.on("agent_settled", () => this.#restoreModelSelection());
	}

	get catalog(): PlanCatalog {
		return new PlanCatalog(this.session.view, this.store);
	}

	get record(): PlanRecord | undefined {
		return this.state.record.get();
	}

	/** Returns true if `plan`, which has the recorded path, is the plan of `record`, and not a later one of that name. */
	#isRecordedPlan(record: PlanRecord, plan: SavedPlan): boolean {
		if (record.id && (plan.fields.id || plan.id === record.id)) return plan.id === record.id;
		// An older session has no id, and a user can delete the file's.
		const baseText = findSessionBase(this.session)?.text;
		if (baseText && this.store.format.computeChecksum(baseText) === plan.fields.checksum) return true;
		return this.catalog.isOwnPlan(plan) !== false && !isRandomId(plan.id);
	}

	#findPlan(record: PlanRecord): SavedPlan | undefined {
		const plan = this.store.read(record.file);
		if (plan && this.#isRecordedPlan(record, plan)) return plan;
		if (!record.id) return undefined;
		let movedPlan = this.#movedFile ? this.store.read(this.#movedFile) : undefined;
		if (movedPlan?.id !== record.id) movedPlan = this.catalog.findMovedPlan(record.id, record.file);
		this.#movedFile = movedPlan?.file;
		return movedPlan;
	}

	/** Returns the plan. Throws a `PlanFileError` if there is none, or if its file is gone or invalid. */
	read(): OpenPlan {
		const { record, store } = this;
		if (!record) throw new PlanFileError("There is no plan yet. Ask for one with /plan <task>, or use /plan open.");
		const plan = this.#findPlan(record);
		if (!plan) throw store.createFileError(record.file, "is gone");
		const title = normalizeTitle(plan.fields.title ?? record.title);
		return { ...record, ...store.validate(plan), id: record.id ?? plan.id, title };
	}

	tryRead(): OpenPlan | undefined {
		return ignoreFileError(() => this.read());
	}

	updateRecord(change: Partial<PlanRecord>): void {
		if (this.record) this.state.record.set({ ...this.record, ...change });
	}

	/** Changes the file of `plan` as `PlanStore.update` does, and records its id and path. */
	async updateFile(plan: OpenPlan, getChange: (plan: SavedPlan) => PlanChange | undefined): Promise<boolean> {
		const isUpdated = await this.store.update(plan, getChange);
		if (isUpdated) this.updateRecord({ id: plan.id, file: plan.file });
		return isUpdated;
	}

	/** Makes `record` the session's plan. The file of the previous one stays unchanged. */
	async replace(record: PlanRecord | undefined): Promise<void> {
		this.state.record.set(record);
		await this.syncSession();
	}

	/** Updates the model and the screen to match the record. */
	async syncSession(): Promise<void> {
		await this.#restoreModelSelection();
		this.session.notifyChange();
	}

	/** Once a plan with its own model is closed or replaced, restores the earlier picks, unless the user has picked since. */
	async #restoreModelSelection(): Promise<void> {
		const { session, state, record } = this;
		const override = state.modelOverride.get();
		if (!override) return;
		const isSamePlan = override.id ? override.id === record?.id : override.file === record?.file;
		const plan = this.tryRead();
		if (isSamePlan && !(plan && isClosed(plan))) return;
		state.modelOverride.set(undefined);
		for (const mode of MODES) {
			if (!isSameSelection(session.choices.picks?.[mode] ?? {}, override.selection)) continue;
			session.models.recordEvent({ type: "pickedFor", mode, selection: override.before[mode] ?? {} });
		}
		await session.models.syncModel({ announce: true });
	}

	/** Writes `status` to the file. A failure is only a warning, since a read-only plan can be built or closed. */
	async #writeStatus(plan: OpenPlan, status: PlanStatus): Promise<void> {
		if (plan.status === status) return;
		try {
			await this.updateFile(plan, ({ fields }) => ({ fields: { title: fields.title ?? plan.title, status } }));
		} catch (error) {
			if (!(error instanceof PlanFileError)) throw error;
			this.session.notices.warn(`The plan's file does not record that it is ${status}. ${error.message}`);
		}
	}

	/** Records the user's consent, and returns the plan to build. */
	async approve(): Promise<OpenPlan> {
		const plan = this.read();
		await this.#writeStatus(plan, "approved");
		this.updateRecord({ title: plan.title, isApproved: true });
		this.session.notifyChange();
		return { ...plan, isApproved: true };
	}

	async close(status: "done" | "abandoned"): Promise<void> {
		const plan = this.tryRead();
		if (plan) {
			await this.#writeStatus(plan, status);
			deleteBase(this.store, plan.id);
		}
		await this.replace(undefined);
	}

	/** Sets the title. An approved plan keeps its file's name, which the model knows. */
	async setTitle(title: string): Promise<void> {
		const plan = this.read();
		await this.updateFile(plan, () => ({ fields: { title } }));
		const isDraft = !plan.isApproved && plan.status === "draft";
		this.updateRecord({ title, file: isDraft ? this.store.rename(plan.file, title) : plan.file });
	}
}
