import { createHash } from "node:crypto";
import { diffIndices } from "node-diff3";

/** The indentation and any list or heading marker, and then any checkbox. */
const LINE_PREFIX = /^([ \t]*(?:(?:[-*+]|\d{1,9}[.)]|#{1,6})[ \t]+)?)(\[[ xX]\](?:[ \t]|$))?/;
/** The number of a list item, or of a heading or a bold line such as "Step 2:". */
const STEP_NUMBER =
	/^([ \t]*|#{1,6} +(?:\[.\] )?(?:\p{L}+ )?|(?:\[.\] )?\*\*(?:\p{L}+ )?)(\d{1,9})(?=[.):](?:\s|\*\*))/u;

export function splitLine(line: string): { marker: string; checkbox: string; content: string } {
	const [prefix = "", marker = "", checkbox = ""] = LINE_PREFIX.exec(line) ?? [];
	return { marker, checkbox, content: line.slice(prefix.length) };
}

export const isChecked = (line: string): boolean => /x/i.test(splitLine(line).checkbox);

/** Returns `line` with `checkbox`, such as "[x] " or "", in place of its own. */
export function setCheckbox(line: string, checkbox: string): string {
	const { marker, content } = splitLine(line);
	return marker + checkbox + content;
}

export function getStepNumber(line: string): number | undefined {
	const digits = STEP_NUMBER.exec(line)?.[2];
	return digits ? Number(digits) : undefined;
}

export function setStepNumber(line: string, stepNumber: number): string {
	return line.replace(STEP_NUMBER, (_, prefix) => prefix + stepNumber);
}

/** Returns the key by which lines are compared: progress and renumbering do not change it. */
export const getLineKey = (line: string): string => setStepNumber(setCheckbox(line, ""), 0);

export const splitLines = (text: string): string[] => (text ? text.split("\n") : []);

export function stripCheckboxes(text: string): string {
	return text.replace(/^.*?\[[ xX]\].*/gm, (line) => setCheckbox(line, ""));
}

/** Returns a short hash of `text`, which progress does not change. */
export function computeChecksum(text: string): string {
	return createHash("sha256").update(stripCheckboxes(text)).digest("hex").slice(0, 8);
}

/** A difference between two arrays: the range `start` to `end` of the old one is `newStart` to `newEnd` in the new one. */
export interface Hunk {
	start: number;
	end: number;
	newStart: number;
	newEnd: number;
}

export function diffLines(oldLines: readonly string[], newLines: readonly string[]): Hunk[] {
	return diffIndices(oldLines.map(getLineKey), newLines.map(getLineKey)).map(
		({ buffer1: [start, length], buffer2: [newStart, newLength] }) => ({
			start,
			end: start + length,
			newStart,
			newEnd: newStart + newLength,
		}),
	);
}

/** Returns, for each of `lines`, its index in `otherLines`, or `undefined`. Moved lines are matched too. */
export function matchLines(lines: readonly string[], otherLines: readonly string[]): (number | undefined)[] {
	const hunks = diffLines(lines, otherLines);
	const addedIndexes = Map.groupBy(
		hunks.flatMap(({ newStart, newEnd }) => Array.from({ length: newEnd - newStart }, (_, index) => newStart + index)),
		(index) => getLineKey(otherLines[index] ?? ""),
	);
	let hunkIndex = 0;
	let shift = 0;
	return lines.map((line, index) => {
		for (let hunk = hunks[hunkIndex]; hunk && hunk.start <= index; hunk = hunks[++hunkIndex]) {
			if (index < hunk.end) return addedIndexes.get(getLineKey(line))?.shift();
			shift = hunk.newEnd - hunk.end;
		}
		return index + shift;
	});
}

/** Returns the non-blank lines that `newText` removes from `oldText` and adds to it, prefixed with "- " and "+ ". */
export function listChanges(oldText: string, newText: string): string[] {
	const [oldLines, newLines] = [splitLines(oldText), splitLines(newText)];
	const prefixLines = (sign: string, lines: string[]): string[] =>
		lines.filter((line) => line.trim()).map((line) => `${sign} ${line}`);
	return diffLines(oldLines, newLines).flatMap(({ start, end, newStart, newEnd }) => [
		...prefixLines("-", oldLines.slice(start, end)),
		...prefixLines("+", newLines.slice(newStart, newEnd)),
	]);
}
