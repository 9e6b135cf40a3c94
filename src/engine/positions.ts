import { type Node, type ParseOptions, parseTree } from "jsonc-parser";
import type { Document, Path, Position } from "./types.ts";

export const JSONC: ParseOptions = { allowTrailingComma: true, allowEmptyContent: true };

// Computed on first use, because a valid file loads without them.
const trees = new WeakMap<Document, Node | undefined>();
const lines = new WeakMap<Document, (offset: number) => Position>();
const properties = new WeakMap<Node, Map<string, Node>>();

export function getSyntaxTree(document: Document): Node | undefined {
	return trees.getOrInsertComputed(document, () => parseTree(document.text, [], JSONC));
}

export const getPropertyKey = (property: Node): string => property.children?.[0]?.value;

/** Returns the properties of `object` by key. Of duplicates, it returns the last. */
export function getProperties(object: Node): Map<string, Node> {
	return properties.getOrInsertComputed(
		object,
		() => new Map(object.children?.map((property) => [getPropertyKey(property), property])),
	);
}

/** Returns a function from an offset in `text` to its position. Line starts are indexed lazily. */
export function createPositionLookup(text: string): (offset: number) => Position {
	const starts = [0];
	const lineEnd = /\r\n?|\n/g;
	return (offset) => {
		while ((starts.at(-1) as number) <= offset) starts.push(lineEnd.test(text) ? lineEnd.lastIndex : Infinity);
		let [low, high] = [0, starts.length - 1];
		while (high - low > 1) {
			const middle = (low + high) >> 1;
			if ((starts[middle] as number) <= offset) low = middle;
			else high = middle;
		}
		return { line: low + 1, column: offset - (starts[low] as number) + 1 };
	};
}

export function getNodePosition(document: Document, node: Node): Position {
	return lines.getOrInsertComputed(document, () => createPositionLookup(document.text))(node.offset);
}

/** Returns the position in `document` of the value at `path`, or of its key. */
export function findPosition(document: Document, path: Path, part: "key" | "value" = "value"): Position | undefined {
	let node = getSyntaxTree(document);
	for (const step of path) {
		node = typeof step === "number" ? node?.children?.[step] : node && getProperties(node).get(step)?.children?.[1];
	}
	if (part === "key" && node?.parent?.type === "property") node = node.parent;
	return node && getNodePosition(document, node);
}
