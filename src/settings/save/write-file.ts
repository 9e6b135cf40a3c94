import { basename } from "node:path";
import { pathExists } from "../../engine/filesystem.ts";
import { loadWriter } from "../../engine/load-writer.ts";
import { parseDocument } from "../../engine/parse.ts";
import { type Diagnostic, type Edit, hasPathPrefix, type JsonObject } from "../../engine/types.ts";
import type { Saved } from "../../engine/write.ts";
import { FILES, TRUST_RULES } from "../layers/index.ts";
import { getPolicy } from "../schema/settings.ts";
import { loadView, type View } from "../view.ts";
import { toEdits } from "./edits.ts";
import { diffSettings, type FileChange } from "./file-diff.ts";
import type { Write } from "./steps.ts";

/** Returns the diagnostics that the loader would report for `file` with the content `text`. */
export function validateDraft({ configPaths }: View, file: string, text: string): Diagnostic[] {
	const draft = { file, opened: parseDocument(file, text) };
	return loadView(configPaths, TRUST_RULES.always, { draft }).diagnostics.filter(
		(diagnostic) => diagnostic.file === file,
	);
}

/**
 * Returns true for an invalid list item that predates the save. The loader drops only that item, so it blocks no save.
 */
function isExistingItemError({ diagnostics }: View, { file, key = "", message, path }: Diagnostic): boolean {
	const isItem = typeof path?.at(-1) === "number" && getPolicy(key.split(".")).merge !== "replace";
	return isItem && diagnostics.some((old) => old.file === file && old.key === key && old.message === message);
}

/** Returns the first diagnostic that `edits` introduce into `text`, the new content of `file`. */
function findIntroducedProblem(view: View, file: string, text: string, edits: readonly Edit[]): Diagnostic | undefined {
	const written = edits.filter(({ value }) => value !== undefined);
	if (written.length === 0) return undefined;
	const diagnostic = validateDraft(view, file, text)
		.filter((problem) => !isExistingItemError(view, problem))
		.find(
			({ severity, code, path = [] }) =>
				(severity === "error" || code === "unknown-key") && written.some((edit) => hasPathPrefix(path, edit.path)),
		);
	// The position refers to a draft that is never written.
	return diagnostic && { ...diagnostic, file: undefined, line: undefined };
}

export type WriteResult = Saved & {
	/** Absent when nothing changed, and when the file could not be parsed before. */
	change?: FileChange;
};

/** Applies `writes`, which all target `file`, in one atomic replacement. */
export async function writeFile(view: View, file: string, writes: readonly Write[]): Promise<WriteResult> {
	const { editFile, rewriteFile } = await loadWriter();
	const parseValues = (text: string): JsonObject | undefined => parseDocument(file, text).document?.value;
	// The writer may invoke the callbacks several times under its lock. The last invocation is the one that is saved.
	let before: JsonObject | undefined;
	let afterText = "";
	let edits: Edit[] = [];
	const created = !pathExists(file);
	const computeEdits = (current: JsonObject): Edit[] => {
		[before, afterText] = [current, ""];
		edits = writes.flatMap(({ target, changes = [] }) => toEdits(view, current, target.at ?? [], changes));
		return edits;
	};
	const validateText = (text: string): Diagnostic | undefined => {
		afterText = text;
		return findIntroducedProblem(view, file, text, edits);
	};
	const rewrite = writes[0]?.rewrite;
	const saved = rewrite
		? await rewriteFile(file, (text) => {
				const rewritten = rewrite(text);
				if (typeof rewritten === "string") [before, afterText] = [parseValues(text), rewritten];
				return rewritten;
			})
		: await editFile(file, computeEdits, { validateText: validateText, deleteIfEmpty: basename(file) === FILES.pin });
	const after = saved.ok && saved.changed && parseValues(afterText);
	if (!before || !after) return saved;
	const isRegistry = file === view.configPaths.registry;
	return { ...saved, change: { file, isRegistry, created, ...diffSettings(before, after, isRegistry) } };
}
