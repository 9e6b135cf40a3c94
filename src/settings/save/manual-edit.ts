import { readText } from "../../engine/read.ts";
import type { Diagnostic } from "../../engine/types.ts";
import type { View } from "../view.ts";
import type { Target } from "./targets.ts";
import { runSave, type SaveOutcome } from "./transaction.ts";
import { validateDraft } from "./write-file.ts";

/** Converts `line` for Pi's editor, which supports no tab and no byte order mark. */
const toEditorLine = (line: string): string => line.replace(/^\ufeff/, "").replaceAll("\t", "    ");

/** An edit of a whole file in Pi's editor. */
export class ManualEdit {
	readonly #target: Target;
	#original = "";
	/** Set if the file cannot be read. */
	readonly problem?: Diagnostic;

	constructor(target: Target) {
		const read = readText(target.file);
		this.#target = target;
		this.#original = read?.text ?? "";
		this.problem = read?.problem;
	}

	get text(): string {
		return (
			this.#original
				.split(/\r\n?|\n/)
				.map(toEditorLine)
				.join("\n")
				.trim() || "{\n  \n}"
		);
	}

	/** Returns `edited` with the original's unchanged lines, indentation and line endings restored. */
	#restoreFormatting(edited: string): string {
		const original = this.#original;
		const lines = new Map(
			original
				.replace(/^\ufeff/, "")
				.split(/\r\n?|\n/)
				.map((line) => [toEditorLine(line), line]),
		);
		const restoreIndent = (line: string): string =>
			/^\t/m.test(original) ? line.replace(/^(?: {4})+/, (run) => "\t".repeat(run.length / 4)) : line;
		const body = edited
			.trim()
			.split(/\r?\n/)
			.map((line) => lines.get(line) ?? restoreIndent(line))
			.join(/\r\n?/.exec(original)?.[0] ?? "\n");
		if (!original.trim()) return `${body}\n`;
		return (
			original.slice(0, original.length - original.trimStart().length) +
			body +
			original.slice(original.trimEnd().length)
		);
	}

	/** Returns the errors that prevent saving `edited`: a syntax error, or an error that the original did not have. */
	findErrors(view: View, edited: string): Diagnostic[] {
		const listErrors = (text: string): Diagnostic[] =>
			validateDraft(view, this.#target.file, text).filter(({ severity }) => severity === "error");
		const existingErrors = new Set(listErrors(this.#original).map(({ key, message }) => key && key + message));
		return listErrors(this.#restoreFormatting(edited)).filter(
			({ key, message }) => !key || !existingErrors.has(key + message),
		);
	}

	save(view: View, edited: string): Promise<SaveOutcome> {
		const { file } = this.#target;
		const rewriteText = (current: string): string | Diagnostic => {
			if (current === this.#original) return this.#restoreFormatting(edited);
			this.#original = current;
			const message = "The file changed while it was open. Saving again replaces that change.";
			return { code: "changed-on-disk", severity: "error", message, file };
		};
		// The user opened this file explicitly, so it may be one that git tracks.
		return runSave(view, () => [{ target: this.#target, rewrite: rewriteText }], { mayWriteTracked: true });
	}
}
