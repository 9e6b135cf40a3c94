import { existsSync, lstatSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { getFileVersion } from "../../engine/filesystem.ts";
import { escapeControlCharacters, formatDiagnostic, truncateText } from "../../engine/format.ts";
import { loadWriter } from "../../engine/load-writer.ts";
import { createFileDiagnostic, readText } from "../../engine/read.ts";
import type { PlanDocument, PlanFields, PlanStep } from "../../plan/index.ts";
import { type ConfigPaths, formatPath } from "../../settings/layers/index.ts";

/** The module src/plan, which is loaded on first use. */
export type PlanFormat = typeof import("../../plan/index.ts");

/** In code points. At four bytes each, this still fits a file name. */
const MAX_SLUG_LENGTH = 48;
const MAX_TITLE_LENGTH = 200;
export const MARKDOWN_EXTENSION = /\.(md|markdown)$/i;

/** A problem with a plan's file. Its message is for the user. */
export class PlanFileError extends Error {}

/** Returns the result of `read`, or `undefined` if it throws a `PlanFileError`. */
export function ignoreFileError<T>(read: () => T): T | undefined {
	try {
		return read();
	} catch (error) {
		if (error instanceof PlanFileError) return undefined;
		throw error;
	}
}

export interface SavedPlan extends PlanDocument {
	file: string;
	/** `fields.id`, or else the id that the file gets when it is next written. */
	id: string;
	/** The line number of a merge conflict's marker. */
	conflictLine?: number;
}

export interface PlanChange {
	fields?: PlanFields;
	editBody?: (body: string) => string;
}

export function normalizeTitle(title: string): string {
	return truncateText(escapeControlCharacters(title.replace(/\s+/g, " ").trim()), MAX_TITLE_LENGTH) || "Plan";
}

/** Returns the title in the front matter, or else the first heading, or else the file's name. */
export function getTitle({ fields, text, file }: SavedPlan): string {
	const name = basename(file).replace(MARKDOWN_EXTENSION, "").replaceAll("-", " ");
	return normalizeTitle(fields.title ?? /^# +(.+)/.exec(text)?.[1] ?? name.charAt(0).toUpperCase() + name.slice(1));
}

/** Returns true if `id` is long enough to be unique across projects, unlike a derived one or another tool's counter. */
export const isRandomId = (id: string): boolean => id.length >= 32;

export const isClosed = ({ status }: PlanDocument): boolean => status === "done" || status === "abandoned";

function createSlug(title: string): string {
	const words = title
		.toLowerCase()
		.normalize()
		.match(/[\p{L}\p{M}\p{N}]+/gu) ?? ["plan"];
	const letters = [...words.join("-")].slice(0, MAX_SLUG_LENGTH + 1);
	// A long title is cut after a word, if it has more than one.
	const slug = letters.length > MAX_SLUG_LENGTH ? letters.join("").replace(/-[^-]*$|.$/u, "") : letters.join("");
	// Windows reserves these names for devices.
	return /^(con|prn|aux|nul|com\d|lpt\d)$/.test(slug) ? `${slug}-plan` : slug;
}

function* generateFileNames(directory: string, title: string): Generator<string, never> {
	for (let count = 1; ; count++) yield join(directory, `${createSlug(title)}${count > 1 ? `-${count}` : ""}.md`);
}

/** Returns true if `path` exists, even as a dangling link. After an error it is false, so that the write reports it. */
function isTaken(path: string): boolean {
	try {
		return lstatSync(path, { throwIfNoEntry: false }) !== undefined;
	} catch {
		return false;
	}
}

const getTimestamp = (): string => new Date().toISOString().replace(/\.\d+/, "");

/** Reads and writes the files of plans. A failure throws a `PlanFileError`. No method deletes a plan. */
export class PlanStore {
	readonly format: PlanFormat;
	readonly configPaths: ConfigPaths;
	readonly #cache = new Map<string, { version: string; plan: SavedPlan }>();
	#parsedSteps?: { text: string; steps: PlanStep[] };

	constructor(format: PlanFormat, configPaths: ConfigPaths) {
		this.format = format;
		this.configPaths = configPaths;
	}

	formatPath(file: string): string {
		return escapeControlCharacters(formatPath(this.configPaths, file));
	}

	createFileError(file: string, problem: string): PlanFileError {
		return new PlanFileError(`The plan's file, ${this.formatPath(file)}, ${problem}.`);
	}

	/** Returns the steps of `text`. The last result is cached, since every request needs it. */
	getSteps(text: string): readonly PlanStep[] {
		if (this.#parsedSteps?.text !== text) this.#parsedSteps = { text, steps: this.format.parseSteps(text) };
		return this.#parsedSteps.steps;
	}

	#parse(file: string, content: string): SavedPlan {
		const document = this.format.parseDocument(content);
		const { id, created, project } = document.fields;
		// It is derived, so that all sessions that have the file open agree on it before any writes it.
		const deriveId = (): string => this.format.computeChecksum(JSON.stringify([basename(file), created, project]));
		return { ...document, file, id: id ?? deriveId(), conflictLine: this.format.findConflictMarker(content) };
	}

	/** Returns the plan in `file`, or `undefined` if there is no such file. */
	read(file: string): SavedPlan | undefined {
		const result = readText(file);
		if (result?.problem) throw new PlanFileError(formatDiagnostic(result.problem, () => this.formatPath(file)));
		return result && this.#parse(file, result.text);
	}

	/** Like `read`, for listings: an unchanged file is not read again, and an unreadable one gives `undefined`. */
	readCached(file: string): SavedPlan | undefined {
		const version = getFileVersion(file);
		const cached = this.#cache.get(file);
		if (cached?.version === version) return cached.plan;
		const plan = ignoreFileError(() => this.read(file));
		if (plan) this.#cache.set(file, { version, plan });
		return plan;
	}

	/** Returns `plan`, and throws if it must not be shown, built or revised. */
	validate(plan: SavedPlan): SavedPlan {
		if (plan.conflictLine)
			throw this.createFileError(plan.file, `has merge conflict markers at line ${plan.conflictLine}`);
		if (!plan.text) throw this.createFileError(plan.file, "is empty");
		return plan;
	}

	/** Returns true if the file changed. `rewrite` returns `undefined` if the file is gone. */
	async #rewrite(file: string, rewrite: (content: string) => string | undefined): Promise<boolean> {
		const goneDiagnostic = createFileDiagnostic(file, "write-failed", "The file is gone.");
		const result = await (await loadWriter()).rewriteFile(file, (content) => rewrite(content) ?? goneDiagnostic);
		if (result.ok) return result.changed;
		throw new PlanFileError(formatDiagnostic(result.problem, () => this.formatPath(file)));
	}

	/** Saves `text` as a new draft in `directory`, under an unused name. */
	async create(
		directory: string,
		fields: PlanFields & { title: string },
		text: string,
	): Promise<{ id: string; file: string }> {
		const [id, created] = [crypto.randomUUID(), getTimestamp()];
		const content = this.format.editDocument(
			"",
			{ ...fields, id, status: "draft", created, updated: created },
			() => `${text}\n`,
		);
		const fileNames = generateFileNames(directory, fields.title);
		for (;;) {
			const file = fileNames.next().value;
			if (isTaken(file)) continue;
			if (await this.#rewrite(file, (existing) => (existsSync(file) ? existing : content))) return { id, file };
		}
	}

	/**
	 * Changes the file of the plan `id` under its lock. `getChange` receives what the file holds then, and returns
	 * `undefined` to leave it unchanged. Returns true if it returned a change.
	 */
	async update({ id, file }: SavedPlan, getChange: (plan: SavedPlan) => PlanChange | undefined): Promise<boolean> {
		let change: PlanChange | undefined;
		await this.#rewrite(file, (content) => {
			const plan = this.#parse(file, content);
			if (!existsSync(file) || (plan.fields.id ?? id) !== id) return undefined;
			change = getChange(plan);
			if (!change) return content;
			return this.format.editDocument(content, { ...change.fields, id, updated: getTimestamp() }, change.editBody);
		});
		return change !== undefined;
	}

	/** Renames `file` after `title`, never over another file. Returns the new path, or `file` if that fails. */
	rename(file: string, title: string): string {
		for (const target of generateFileNames(dirname(file), title)) {
			if (target === file) break;
			try {
				// A rename would replace a file that another session has just created, so the name is reserved first.
				writeFileSync(target, "", { flag: "wx" });
			} catch (error) {
				if ((error as NodeJS.ErrnoException).code === "EEXIST") continue;
				break;
			}
			try {
				renameSync(file, target);
				return target;
			} catch {
				rmSync(target);
				break;
			}
		}
		return file;
	}
}
