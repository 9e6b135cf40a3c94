import { classifyHeading, type HeadingKind } from "./headings.ts";
import { getStepNumber, isChecked, setCheckbox, splitLine, splitLines } from "./lines.ts";
import { type Block, parseBlocks } from "./markdown.ts";

/** A list item or a heading that is one step of a plan. */
export interface PlanStep {
	/** Its first line, without the marker, the checkbox and its number. */
	text: string;
	isDone: boolean;
	lineIndex: number;
	/** The number that the plan gives it, which need not be its position. */
	number?: number;
}

interface Item {
	type: "ordered" | "task" | "bullet";
	lineIndex: number;
	number?: number;
}

interface Section {
	kind: HeadingKind;
	nameKind: HeadingKind;
	depth: number;
	lineIndex: number;
	items: Item[];
	children: Section[];
}

/** A paragraph such as "**Step 1**" acts as a heading below all real ones. */
const SEQUENCE_LABEL_DEPTH = 7;
/** A paragraph such as "Risks:" applies only to the list that follows it. */
const LIST_LABEL_DEPTH = 8;
const SEQUENCE_KINDS: readonly HeadingKind[] = ["step", "task", "phase", "numbered"];
/** The kinds of section in which steps are sought. The first group that has any decides. */
const KIND_PRIORITY: readonly (readonly HeadingKind[])[] = [
	["steps"],
	["step", "task", "phase"],
	["plan"],
	["work"],
	["numbered"],
];

function createSection(heading: string, depth: number, lineIndex: number): Section {
	return { ...classifyHeading(splitLine(heading).content), depth, lineIndex, items: [], children: [] };
}

/** Returns the section that the paragraph `block` starts, if it is a label. */
function parseLabel(lines: readonly string[], { lineIndex, endLineIndex }: Block): Section | undefined {
	const firstLine = lines[lineIndex] ?? "";
	const sequenceLabel = createSection(firstLine, SEQUENCE_LABEL_DEPTH, lineIndex);
	const isBold = splitLine(firstLine).content.startsWith("**");
	if (isBold && SEQUENCE_KINDS.includes(sequenceLabel.kind)) return sequenceLabel;
	const lastLine = lines[endLineIndex - 1] ?? "";
	const listLabel = createSection(lastLine, LIST_LABEL_DEPTH, endLineIndex - 1);
	const isNamed = listLabel.kind !== "unknown" && !SEQUENCE_KINDS.includes(listLabel.kind);
	return isNamed && /^\*\*[^*]+\*\*$|[:：]\**$/.test(lastLine.trim()) ? listLabel : undefined;
}

function parseItem(line: string, lineIndex: number): Item | undefined {
	const { marker, checkbox, content } = splitLine(line);
	if (!marker.trim() || !content.trim()) return undefined;
	const number = getStepNumber(line);
	return { type: number !== undefined ? "ordered" : checkbox ? "task" : "bullet", lineIndex, number };
}

/** Returns the root of the tree of sections in `lines`. */
function parseSections(lines: readonly string[]): Section {
	const root = createSection("", 0, 0);
	const stack = [root];
	const closeSections = (depth: number): Section => {
		while ((stack.at(-1)?.depth ?? 0) >= depth) stack.pop();
		return stack.at(-1) ?? root;
	};
	let itemIndent = Infinity;
	for (const block of parseBlocks(lines)) {
		const line = lines[block.lineIndex] ?? "";
		if (block.type === "listItem") {
			const indent = line.search(/\S/);
			// Markdown needs three or four spaces under a number, but people nest with two.
			if (indent >= itemIndent + 2) continue;
			itemIndent = indent;
			const item = parseItem(line, block.lineIndex);
			const previousItem = stack.at(-1)?.items.at(-1);
			if (item?.type === "ordered" && previousItem && previousItem.type !== "ordered" && item.number === 1)
				closeSections(LIST_LABEL_DEPTH);
			if (item) stack.at(-1)?.items.push(item);
		} else if (block.depth || block.type === "paragraph") {
			itemIndent = Infinity;
			const section = block.depth ? createSection(line, block.depth, block.lineIndex) : parseLabel(lines, block);
			if (!section && stack.at(-1)?.items.length === 0) continue;
			const parent = closeSections(section?.depth ?? LIST_LABEL_DEPTH);
			if (section) stack.push(section);
			if (section) parent.children.push(section);
		}
	}
	return root;
}

/** Gives numbered headings that only outline the document, as in "1. Goal" and "2. Steps", the kinds of their names. */
function resolveOutlines(section: Section): void {
	const numberedSections = section.children.filter(({ kind }) => kind === "numbered");
	const isOutline =
		numberedSections[0]?.nameKind === "other" || numberedSections.some(({ nameKind }) => nameKind === "steps");
	if (isOutline && section.kind !== "steps") for (const child of numberedSections) child.kind = child.nameKind;
	section.children.forEach(resolveOutlines);
}

const isCountable = ({ type }: Item): boolean => type !== "bullet";

/** Returns the numbered and task items in and below `section`. An `other` section counts if it continues the numbers. */
function listItems(section: Section, items: Item[] = []): Item[] {
	for (const item of section.items) if (isCountable(item)) items.push(item);
	for (const child of section.children) {
		const continuesNumbering = child.items[0]?.number === (items.at(-1)?.number ?? Number.NaN) + 1;
		if (child.kind !== "other" || continuesNumbering) listItems(child, items);
	}
	return items;
}

/** Returns the outermost sections of `kinds` below `section`, without looking inside a step or an `other` section. */
function findSections(section: Section, kinds: readonly HeadingKind[]): Section[] {
	return section.children.flatMap((child) => {
		if (kinds.includes(child.kind)) return [child];
		return child.kind === "other" || SEQUENCE_KINDS.includes(child.kind) ? [] : findSections(child, kinds);
	});
}

/** Returns the steps of `sections`, which are of one group of `KIND_PRIORITY`. */
function expandSections(sections: readonly Section[]): (Item | Section)[] {
	const hasTasks = (section: Section): boolean => listItems(section).some(({ type }) => type === "task");
	const areTaskGroups = sections.filter(hasTasks).length > sections.length / 2;
	return sections.flatMap((section) => {
		if (!SEQUENCE_KINDS.includes(section.kind)) return findSteps(section);
		const hasSubsteps = section.children.some(({ kind, depth }) => kind === "numbered" && depth < SEQUENCE_LABEL_DEPTH);
		const isGroup = section.kind === "phase" || (section.kind !== "step" && (areTaskGroups || hasSubsteps));
		const steps = isGroup ? findSteps(section) : [];
		return steps.length > 0 ? steps : [section];
	});
}

/** Returns true if `steps` are only some of the items of `section`, whose numbers run on across its subsections. */
function isPartOfList(steps: readonly unknown[], section: Section): boolean {
	const items = listItems(section);
	return items.length > steps.length && items.every(({ number }, index) => number === index + 1);
}

function findSteps(section: Section): (Item | Section)[] {
	const isStepList = section.kind === "steps" || section.kind === "plan";
	const hasOrderedItems = section.items.some(({ type }) => type === "ordered");
	if ((isStepList || section.kind === "work") && hasOrderedItems) return listItems(section);
	for (const kinds of KIND_PRIORITY) {
		const steps = expandSections(findSections(section, kinds));
		// A weakly named section, such as "Database changes", may hold only a part of the steps.
		if (steps.length > 0 && !(kinds.includes("work") && isPartOfList(steps, section))) return steps;
	}
	if (!isStepList) return listItems(section);
	// Marking a plain bullet makes it a task item, which must not change the count.
	const nestedItems = listItems({ ...section, items: [] });
	const bullets = nestedItems.length > 0 && !section.items.some(isCountable) ? [] : section.items;
	if (bullets.length + nestedItems.length > 0) return [...bullets, ...nestedItems];
	return section.children.filter(({ kind, depth }) => kind !== "other" && depth < SEQUENCE_LABEL_DEPTH);
}

/** Returns the steps that a person would count in `text`, a plan's Markdown with LF line ends. */
export function parseSteps(text: string): PlanStep[] {
	const lines = splitLines(text);
	const root = parseSections(lines);
	// The document's title says nothing about its content.
	const [title, secondTitle] = root.children.filter(({ depth }) => depth === 1);
	if (title && !secondTitle && root.items.length === 0 && title.kind !== "steps") title.kind = "unknown";
	resolveOutlines(root);
	return findSteps(root).map(({ lineIndex }) => {
		const line = lines[lineIndex] ?? "";
		const stepText = splitLine(line).content.replace(/^(\**)(?:(?:step|task) \d+[.:)]|\d+[.)])\s+/i, "$1");
		return { text: stepText.trim(), isDone: isChecked(line), lineIndex, number: getStepNumber(line) };
	});
}

/** Returns `body` with `step` checked. `step` is from the normalized text of `body`, whose other bytes stay. */
export function markStepDone(body: string, step: PlanStep): string {
	const lines = body.split("\n");
	const index = lines.findIndex((line) => line.trim()) + step.lineIndex;
	return step.isDone ? body : lines.with(index, setCheckbox(lines[index] ?? "", "[x] ")).join("\n");
}

export interface Progress {
	doneCount: number;
	stepCount: number;
	/** The first step that is not done, with its position. */
	nextStep?: string;
}

export function getProgress(steps: readonly PlanStep[]): Progress {
	const index = steps.findIndex(({ isDone }) => !isDone);
	const doneCount = steps.filter(({ isDone }) => isDone).length;
	return { doneCount, stepCount: steps.length, nextStep: steps[index] && `${index + 1}. ${steps[index].text}` };
}
