import { fromMarkdown } from "mdast-util-from-markdown";

/** A top-level block, or an item of a top-level list. Its lines are `lineIndex` up to, but without, `endLineIndex`. */
export interface Block {
	type: string;
	lineIndex: number;
	endLineIndex: number;
	/** For a heading. */
	depth?: number;
}

/** The parser's time grows with the square of the number of lists, so it gets this many lines at a time. */
const WINDOW_LINE_COUNT = 128;

/** Only the block structure is needed. */
const INLINE_CONSTRUCTS = [
	"attention",
	"autolink",
	"characterReference",
	"codeText",
	"htmlText",
	"labelEnd",
	"labelStartImage",
	"labelStartLink",
];

function parseWindow(lines: readonly string[], start: number, end: number): Block[] {
	const options = { extensions: [{ disable: { null: INLINE_CONSTRUCTS } }] };
	return fromMarkdown(lines.slice(start, end).join("\n"), options)
		.children.flatMap((node) => (node.type === "list" ? node.children : [node]))
		.map((node) => ({
			type: node.type,
			lineIndex: start + (node.position?.start.line ?? 1) - 1,
			endLineIndex: start + (node.position?.end.line ?? 1),
			depth: node.type === "heading" ? node.depth : undefined,
		}));
}

/** Returns the blocks of the Markdown in `lines`. */
export function parseBlocks(lines: readonly string[]): Block[] {
	const windows: Block[][] = [];
	for (let start = 0, lineCount = WINDOW_LINE_COUNT; ;) {
		const blocks = parseWindow(lines, start, start + lineCount);
		if (start + lineCount >= lines.length) return [...windows.flat(), ...blocks];
		// The window may have cut its last block, so the next one starts there, and grows until the block fits.
		const nextStart = blocks.pop()?.lineIndex ?? start + lineCount;
		windows.push(blocks);
		lineCount = nextStart > start ? WINDOW_LINE_COUNT : lineCount * 4;
		start = nextStart;
	}
}

/** Returns the line number of a merge conflict's marker in `content`. Markers in a code block are an example. */
export function findConflictMarker(content: string): number | undefined {
	if (!content.includes("<<<<<<<")) return undefined;
	const lines = content.split(/\r\n?|\n/);
	for (const { type, lineIndex, endLineIndex } of parseBlocks(lines)) {
		if (type === "code") lines.fill("", lineIndex, endLineIndex);
	}
	const index = lines.findIndex((line) => /^<{7}(?: |$)/.test(line));
	return index < 0 ? undefined : index + 1;
}
