import { describeProblem } from "../report/describe.ts";
import { reloadView, type View } from "../view.ts";
import type { FileChange } from "./file-diff.ts";
import { recordSave } from "./history.ts";
import { type Changed, describeChanges, formatFileNames, listKeyChanges } from "./key-changes.ts";
import { findWriteRefusal } from "./rules.ts";
import { describeShadowedValues } from "./shadowed-values.ts";
import type { SaveStep, Write } from "./steps.ts";
import { prepareTrustUpdate } from "./trust.ts";
import { writeFile } from "./write-file.ts";

export interface SaveOptions {
	/** The user selected the project scope, so a file that git tracks may be written. */
	mayWriteTracked?: boolean;
	/** The user did not request this save, so the history does not record it. */
	automatic?: boolean;
}

export type SaveOutcome = Changed & {
	/** The view immediately before the save, including manual edits. */
	before: View;
	/** The writes that succeeded, including those that changed nothing. An undo has none. */
	writes?: readonly Write[];
} & (
		| { ok: false; problem: string }
		| {
				ok: true;
				changed: boolean;
				/** The file names, formatted for a message. */
				where: string;
				/** Additional messages, such as the layer that shadows a saved value. */
				notes: string[];
		  }
	);

class Transaction {
	view: View;
	readonly before: View;
	readonly options: SaveOptions;
	/** The writes that succeeded, including those that changed nothing. */
	readonly writes: Write[] = [];
	readonly changedFiles: string[] = [];
	readonly fileChanges: FileChange[] = [];
	readonly notes: string[] = [];

	constructor(before: View, options: SaveOptions) {
		this.view = this.before = before;
		this.options = options;
	}

	/** Applies the writes of `step`. Returns an error message if any of them was refused or failed. */
	async runStep(step: SaveStep): Promise<string | undefined> {
		const writes = step(this.view);
		if (typeof writes === "string") return writes;
		const refusal = writes
			.map((write) => findWriteRefusal(this.view, write, !!this.options.mayWriteTracked))
			.find(Boolean);
		if (refusal) return refusal;
		for (const [file, group] of Map.groupBy(writes, ({ target }) => target.file)) {
			const directory = group[0]?.target.directory;
			const getTrustUpdate =
				directory && !this.options.automatic ? prepareTrustUpdate(this.view, directory) : undefined;
			const changedCount = this.changedFiles.length;
			const failure = await this.#applyWrites(file, group);
			if (failure) return failure;
			this.writes.push(...group);
			const trustUpdate = this.changedFiles.length > changedCount && getTrustUpdate?.(this.view);
			if (!trustUpdate) continue;
			const trustFailure = await this.#applyWrites(trustUpdate.write.target.file, [trustUpdate.write]);
			this.notes.push(trustFailure ? `Your trust in this project was not saved. ${trustFailure}` : trustUpdate.note);
		}
		return undefined;
	}

	async #applyWrites(file: string, writes: readonly Write[]): Promise<string | undefined> {
		const written = await writeFile(this.view, file, writes);
		if (!written.ok) return describeProblem(this.view, written.problem);
		if (!written.changed) return undefined;
		this.changedFiles.push(file);
		if (written.change) this.fileChanges.push(written.change);
		else this.notes.push("The file could not be read before, so undo cannot take this edit back.");
		this.view = reloadView(this.view);
		return undefined;
	}

	async recordHistory(): Promise<void> {
		const files = this.fileChanges.filter(({ differences }) => differences.length > 0);
		const problem = files.length > 0 && !this.options.automatic && (await recordSave(this.view.configPaths, files));
		if (problem) this.notes.push(`Undo cannot take this save back. ${describeProblem(this.view, problem)}`);
	}

	getOutcome(failure: string | undefined): SaveOutcome {
		const { view, before, writes, changedFiles } = this;
		const result = { view, before, writes, changes: this.fileChanges.flatMap(listKeyChanges) };
		const changed = changedFiles.length > 0;
		if (failure && !changed) return { ...result, ok: false, problem: `Not saved. ${failure}` };
		if (failure) {
			const saved = [`Only a part was saved, in ${formatFileNames(view, changedFiles)}.`, ...describeChanges(result)];
			return {
				...result,
				ok: false,
				problem: [...saved, `The rest was not saved. ${failure}`, ...this.notes].join("\n"),
			};
		}
		const files = writes.map(({ target }) => target.file).filter((file) => !changed || changedFiles.includes(file));
		const shadowNotes = writes.flatMap(({ target, changes = [] }) => describeShadowedValues(view, target, changes));
		return {
			...result,
			ok: true,
			changed,
			where: formatFileNames(view, files),
			notes: [...new Set([...shadowNotes, ...this.notes])],
		};
	}
}

/**
 * The only entry point for changing settings. It reloads `view`, applies the save rules, writes, and records one
 * history entry. Each of `steps` sees the writes of the earlier ones. Each file is replaced atomically, but the set of
 * files is not: the save stops at the first failure, and the outcome lists what was saved before it.
 */
export async function runSave(
	view: View,
	steps: SaveStep | readonly SaveStep[],
	options: SaveOptions = {},
): Promise<SaveOutcome> {
	const transaction = new Transaction(reloadView(view), options);
	let failure: string | undefined;
	for (const step of [steps].flat()) failure ??= await transaction.runStep(step);
	await transaction.recordHistory();
	return transaction.getOutcome(failure);
}
