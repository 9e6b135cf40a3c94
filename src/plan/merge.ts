import { diff3MergeRegions } from "node-diff3";
import { normalizeText } from "./document.ts";
import {
	diffLines,
	getLineKey,
	type Hunk,
	isChecked,
	matchLines,
	setCheckbox,
	setStepNumber,
	splitLine,
	splitLines,
} from "./lines.ts";
import { parseSteps } from "./steps.ts";

/** The three versions of a plan, or of a region of it. */
interface Versions<T> {
	/** The agent's last text, without the user's edits. */
	base: T;
	/** What the file holds. */
	user: T;
	/** The agent's new text. */
	agent: T;
}

interface MergeResult<T> {
	merged: T;
	/**
	 * `merged` without the user's edits, including those that the agent has adopted. As the next merge's `base`, it
	 * keeps them the user's through any number of revisions.
	 */
	base: T;
}

/** Returns true if both hunks replace one line or insert at one index, or if one inserts inside the other's range. */
const isOverlap = (a: Hunk, b: Hunk): boolean =>
	(a.start < b.end && b.start < a.end) || (a.start === b.start && a.end === b.end);

/** Merges a region in which the changes of the two sides are adjacent, but do not overlap. */
function mergeAdjacentChanges({ base, user, agent }: Versions<string[]>): MergeResult<string[]> | undefined {
	const hunks = [
		...diffLines(base, user).map((hunk) => ({ ...hunk, source: user })),
		...diffLines(base, agent).map((hunk) => ({ ...hunk, source: agent })),
	].sort((a, b) => a.start - b.start || a.end - b.end);
	if (hunks.some((hunk, index) => index > 0 && isOverlap(hunks[index - 1] as Hunk, hunk))) return undefined;
	const applyHunks = (selectedHunks: typeof hunks): string[] => [
		...selectedHunks.flatMap(({ start, newStart, newEnd, source }, index) => [
			...base.slice(selectedHunks[index - 1]?.end ?? 0, start),
			...source.slice(newStart, newEnd),
		]),
		...base.slice(selectedHunks.at(-1)?.end ?? 0),
	];
	return { merged: applyHunks(hunks), base: applyHunks(hunks.filter(({ source }) => source === agent)) };
}

/** Takes the agent's side of a region if it has every line that the user added, and none that the user removed. */
function mergeAdoptedEdits(
	{ base, user, agent }: Versions<string[]>,
	hasSeenEdits: boolean,
): MergeResult<string[]> | undefined {
	const hunks = diffLines(base, user);
	const addedLines = hunks.flatMap(({ newStart, newEnd }) => user.slice(newStart, newEnd));
	const removedLines = hunks.flatMap(({ start, end }) => base.slice(start, end));
	const requiredLines = addedLines.filter((line) => line.trim());
	const [removedCounts, userCounts] = [countLines(removedLines), countLines(user)];
	const dropsLine = diffLines(requiredLines, agent).some(({ start, end }) => end > start);
	const restoresLine = countLines(agent)
		.entries()
		.some(([key, count]) => removedCounts.has(key) && count > (userCounts.get(key) ?? 0));
	const mayRewordRemovedLine = !hasSeenEdits && requiredLines.length === 0 && removedCounts.size > 0;
	if (dropsLine || restoresLine || mayRewordRemovedLine) return undefined;
	const adoptedIndexes = new Set(matchLines(addedLines, agent));
	const agentLines = agent.filter((_, index) => !adoptedIndexes.has(index));
	const index = hunks[0]?.start ?? 0;
	return { merged: agent, base: [...agentLines.slice(0, index), ...removedLines, ...agentLines.slice(index)] };
}

/** Returns how often each key occurs in `lines`, for the lines that have a letter or a digit. */
function countLines(lines: readonly string[]): Map<string, number> {
	const counts = new Map<string, number>();
	for (const key of lines.map(getLineKey)) if (/[\p{L}\p{N}]/u.test(key)) counts.set(key, (counts.get(key) ?? 0) + 1);
	return counts;
}

/** Returns true if `merged` has a line too often, because the agent moved one that the user added, moved or removed. */
function hasDuplicatedLine(versions: Versions<string[]>, merged: readonly string[]): boolean {
	const counts = [versions.base, versions.user, versions.agent].map(countLines);
	return [...countLines(merged)].some(([key, mergedCount]) => {
		const [baseCount = 0, userCount = 0, agentCount = 0] = counts.map((countByKey) => countByKey.get(key));
		return mergedCount > userCount + Math.max(0, agentCount - Math.max(baseCount, userCount));
	});
}

const isSameLines = (a: readonly string[], b: readonly string[]): boolean =>
	a.length === b.length && a.every((line, index) => getLineKey(line) === getLineKey(b[index] ?? ""));

/** Merges a region that both sides have changed. diff3 reports these as conflicts, although most are none in a list. */
function mergeRegion(region: Versions<string[]>, hasSeenEdits: boolean): MergeResult<string[]> | undefined {
	if (isSameLines(region.user, region.agent)) return { merged: region.user, base: region.base };
	const result = mergeAdjacentChanges(region);
	return result && !hasDuplicatedLine(region, result.merged) ? result : mergeAdoptedEdits(region, hasSeenEdits);
}

function mergeLines(versions: Versions<string[]>, hasSeenEdits: boolean): MergeResult<string[]> | undefined {
	const { base, user, agent } = versions;
	const results: MergeResult<string[]>[] = [];
	// diff3 omits the base lines of a change on one side. Those that the user replaced stay in the next base.
	const userHunks = new Map(diffLines(base, user).map((hunk) => [hunk.start, hunk]));
	let baseIndex = 0;
	const advanceTo = (start: number, length: number): string[] => {
		if (userHunks.has(baseIndex)) results.push({ merged: [], base: base.slice(baseIndex, start) });
		baseIndex = start + length;
		return base.slice(start, baseIndex);
	};
	for (const region of diff3MergeRegions(user.map(getLineKey), base.map(getLineKey), agent.map(getLineKey))) {
		if (region.stable) {
			const { buffer, bufferStart: start, bufferLength: length } = region;
			const lines =
				buffer === "o" ? advanceTo(start, length) : (buffer === "a" ? user : agent).slice(start, start + length);
			results.push({ merged: lines, base: buffer === "a" ? [] : lines });
			continue;
		}
		const result = mergeRegion(
			{
				base: advanceTo(region.oStart, region.oLength),
				user: user.slice(region.aStart, region.aStart + region.aLength),
				agent: agent.slice(region.bStart, region.bStart + region.bLength),
			},
			hasSeenEdits,
		);
		if (!result) return undefined;
		results.push(result);
	}
	advanceTo(base.length, 0);
	const merged = results.flatMap((result) => result.merged);
	return hasDuplicatedLine(versions, merged) ? undefined : { merged, base: results.flatMap((result) => result.base) };
}

/**
 * Returns `base` adjusted for the edits in `saved`, the result of the last merge, that `user` has taken back. Otherwise
 * the reversal would not differ from `base`, and an agent that had adopted the edit would bring it back.
 */
function applyReversals(base: string[], saved: string[], user: string[]): string[] {
	const [savedInUser, baseInUser] = [matchLines(saved, user), matchLines(base, user)];
	const savedInUserSet = new Set(savedInUser);
	const isRestored = (index: number): boolean =>
		baseInUser[index] !== undefined && !savedInUserSet.has(baseInUser[index]);
	const hunks = diffLines(base, saved);
	return [
		...hunks.flatMap(({ start, end, newStart, newEnd }, hunkIndex) => [
			...base.slice(hunks[hunkIndex - 1]?.end ?? 0, start),
			...base.slice(start, end).filter((_, offset) => !isRestored(start + offset)),
			...saved.slice(newStart, newEnd).filter((_, offset) => savedInUser[newStart + offset] === undefined),
		]),
		...base.slice(hunks.at(-1)?.end ?? 0),
	];
}

/** Returns `text` with the checkboxes of the same lines in `fileText`, since the file alone records progress. */
export function copyProgress(text: string, fileText: string): string {
	const [lines, fileLines] = [splitLines(text), splitLines(fileText)];
	const updatedLines = matchLines(lines, fileLines).map((fileIndex, index) => {
		const line = lines[index] ?? "";
		if (fileIndex === undefined) return line;
		const { checkbox } = splitLine(fileLines[fileIndex] ?? "");
		return checkbox || isChecked(line) ? setCheckbox(line, checkbox) : line;
	});
	return updatedLines.join("\n");
}

/** Returns the text of `merged` with the numbers of `agent`, continued through the user's steps. */
function renumberSteps(merged: string[], agent: string[]): string {
	if (isSameLines(merged, agent)) return agent.join("\n");
	const agentIndexes = matchLines(merged, agent);
	const lines = agentIndexes.map((agentIndex, index) => agent[agentIndex ?? -1] ?? merged[index] ?? "");
	const steps = parseSteps(lines.join("\n"));
	const numbers = steps
		.filter(({ lineIndex }) => agentIndexes[lineIndex] !== undefined)
		.map(({ number = 0 }) => number);
	// Numbers that start again, as under each phase, or that are all 1, stay as they are.
	if (numbers.every((number, index) => number > (numbers[index - 1] ?? 0))) {
		for (const [index, { lineIndex }] of steps.entries())
			lines[lineIndex] = setStepNumber(lines[lineIndex] ?? "", index + 1);
	}
	return lines.join("\n");
}

/** What a merge leaves for the next one. */
export interface MergeBase {
	/** The agent's text, without the user's edits. */
	text: string;
	/** The text that was saved, if the user's edits made it differ. */
	savedText?: string;
}

/**
 * Merges `agentText`, a revision, with the edits that the user has made to `base` in `userText`. `hasSeenEdits` is
 * true if the agent was shown `userText`. Returns `undefined` for a conflict.
 */
export function mergeRevision(
	base: MergeBase,
	userText: string,
	agentText: string,
	hasSeenEdits: boolean,
): { text: string; base: MergeBase } | undefined {
	const [baseLines, user, agent] = [splitLines(base.text), splitLines(userText), splitLines(agentText)];
	const adjustedBase = base.savedText ? applyReversals(baseLines, splitLines(base.savedText), user) : baseLines;
	if (isSameLines(adjustedBase, user)) return { text: copyProgress(agentText, userText), base: { text: agentText } };
	const result = mergeLines({ base: adjustedBase, user, agent }, hasSeenEdits);
	if (!result) return undefined;
	const text = isSameLines(result.merged, user)
		? userText
		: normalizeText(copyProgress(renumberSteps(result.merged, agent), userText));
	return text ? { text, base: { text: result.base.join("\n"), savedText: text } } : undefined;
}
