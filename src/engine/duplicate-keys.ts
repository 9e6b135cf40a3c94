import type { Node } from "jsonc-parser";
import { getNodePosition, getProperties, getPropertyKey, getSyntaxTree } from "./positions.ts";
import type { Diagnostic, Document } from "./types.ts";

/** A property that a later one with the same key replaces. */
export interface DuplicateKey {
	diagnostic: Diagnostic & { path: string[] };
	/** The source text of the replaced value. */
	text: string;
	/** True if the later value has the same text, so that nothing is lost. */
	isIdentical: boolean;
}

function countKeys(value: unknown): number {
	if (typeof value !== "object" || value === null) return 0;
	const children = Object.values(value);
	return children.reduce(
		(count: number, child) => count + countKeys(child),
		Array.isArray(value) ? 0 : children.length,
	);
}

function searchSyntaxTree(document: Document, node: Node | undefined, parentPath: string[]): DuplicateKey[] {
	if (node?.type !== "object") return [];
	const getValueText = ({ children: [, value] = [] }: Node): string =>
		value ? document.text.slice(value.offset, value.offset + value.length) : "";
	return (node.children ?? []).flatMap((property) => {
		const path = [...parentPath, getPropertyKey(property)];
		const lastProperty = getProperties(node).get(getPropertyKey(property)) ?? property;
		if (lastProperty === property) return searchSyntaxTree(document, property.children?.[1], path);
		const text = getValueText(property);
		const diagnostic: DuplicateKey["diagnostic"] = {
			code: "duplicate-key",
			severity: "warning",
			message: `This key is repeated on line ${getNodePosition(document, lastProperty).line}, and the last one wins.`,
			file: document.file,
			...getNodePosition(document, property),
			key: path.join("."),
			path,
		};
		return { diagnostic, text, isIdentical: text === getValueText(lastProperty) };
	});
}

const duplicatesByDocument = new WeakMap<Document, DuplicateKey[]>();

/** Returns the duplicate keys in `document`. It builds the syntax tree only if parsing lost a key. */
export function findDuplicateKeys(document: Document): DuplicateKey[] {
	return duplicatesByDocument.getOrInsertComputed(document, () =>
		countKeys(document.value) === document.keyCount ? [] : searchSyntaxTree(document, getSyntaxTree(document), []),
	);
}
