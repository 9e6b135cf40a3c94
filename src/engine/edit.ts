import { isDeepStrictEqual } from "node:util";
import { createScanner, getNodeValue, type Node, visit } from "jsonc-parser";
import { getProperties, getPropertyKey, getSyntaxTree, JSONC } from "./positions.ts";
import { type Document, type Edit, isObject } from "./types.ts";

// The editing libraries reflow one-line objects and delete the comments beside a key that goes. Here an edit is a
// list of splices, so every other character stays by construction.

interface Splice {
	from: number;
	to: number;
	text: string;
}

/** The edits under one object: for each key, deeper edits or a new value. */
type Patch = Map<string, Patch | { value: unknown }>;

const getEndOffset = (node: Node): number => node.offset + node.length;

/** Compares as JSON does: the parser's objects have no prototype. */
const hasValue = (node: Node, value: unknown): boolean =>
	isDeepStrictEqual(structuredClone(getNodeValue(node)), structuredClone(value));

function addEdit(patch: Patch, [key, ...rest]: readonly string[], value: unknown): void {
	if (key === undefined) return;
	const old = patch.get(key);
	if (rest.length === 0) patch.set(key, { value });
	else {
		const inner: Patch = old instanceof Map ? old : new Map();
		patch.set(key, inner);
		addEdit(inner, rest, value);
	}
}

/** Returns the value that `change` creates where no value exists. */
function buildValue(change: Patch | { value: unknown }): unknown {
	if (!(change instanceof Map)) return change.value;
	const entries = [...change]
		.map(([key, inner]) => [key, buildValue(inner)])
		.filter(([, value]) => value !== undefined);
	return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

class Editor {
	readonly text: string;
	readonly eol: string;
	readonly indentUnit: string;

	constructor(text: string) {
		this.text = text;
		this.eol = /\r\n?|\n/.exec(text)?.[0] ?? "\n";
		this.indentUnit = /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";
	}

	/** Returns the offset at which the run of `characters` before `offset` begins. */
	findRunStart(offset: number, characters: string): number {
		let start = offset;
		while (start > 0 && characters.includes(this.text.charAt(start - 1))) start--;
		return start;
	}

	getIndentAt(offset: number): string {
		let start = offset;
		while (start > 0 && !"\r\n".includes(this.text.charAt(start - 1))) start--;
		return /^[ \t]*/.exec(this.text.slice(start, offset))?.[0] ?? "";
	}

	/** Returns the indent of the items of `container`, or `undefined` if they share one line. */
	getItemIndent(container: Node): string | undefined {
		const last = container.children?.at(-1);
		const outer = this.getIndentAt(container.offset);
		if (last && /[\r\n]/.test(this.text.charAt(this.findRunStart(last.offset, " \t") - 1)))
			return this.getIndentAt(last.offset);
		const multiline = /[\r\n]/.test(
			this.text.slice(last ? getEndOffset(last) : container.offset, getEndOffset(container)),
		);
		const owner = container.parent?.parent;
		const expand = !last && container.type === "object" && (!owner || this.getItemIndent(owner) !== undefined);
		if (last && multiline)
			return this.getIndentAt(last.offset) === outer ? outer + this.indentUnit : this.getIndentAt(last.offset);
		return multiline || expand ? outer + this.indentUnit : undefined;
	}

	format(value: unknown, indent: string | undefined): string {
		if (Array.isArray(value)) return `[${value.map((item) => this.format(item, undefined)).join(", ")}]`;
		if (!isObject(value) || Object.keys(value).length === 0) return JSON.stringify(value);
		const inner = indent === undefined ? undefined : indent + this.indentUnit;
		const items = Object.entries(value).map(([key, item]) => this.formatProperty(key, item, inner));
		if (indent === undefined) return `{ ${items.join(", ")} }`;
		return `{${items.map((item) => this.eol + inner + item).join(",")}${this.eol}${indent}}`;
	}

	formatProperty(key: string, value: unknown, indent: string | undefined): string {
		return `${JSON.stringify(key)}: ${this.format(value, indent)}`;
	}

	/** Returns the comments inside `node`, as text that can replace it. */
	getComments(node: Node): string {
		const nodeText = this.text.slice(node.offset, getEndOffset(node));
		const source = node.type === "property" ? `{${nodeText}}` : nodeText;
		let kept = "";
		const onComment = (offset: number, length: number): void => {
			const comment = source.slice(offset, offset + length);
			kept += comment + (comment.startsWith("//") ? this.eol + this.getIndentAt(node.offset) : " ");
		};
		visit(source, { onComment }, JSONC);
		return kept;
	}

	findCommaAfter(node: Node): number | undefined {
		const scanner = createScanner(this.text, true);
		scanner.setPosition(getEndOffset(node));
		scanner.scan();
		return this.text[scanner.getTokenOffset()] === "," ? scanner.getTokenOffset() : undefined;
	}

	remove(item: Node): Splice[] {
		const comma = this.findCommaAfter(item);
		const to = comma === getEndOffset(item) ? comma + 1 : getEndOffset(item);
		const text = this.getComments(item);
		const splices = comma === undefined || comma < to ? [] : [{ from: comma, to: comma + 1, text: "" }];
		if (text) return [{ from: item.offset, to, text }, ...splices];
		const from = this.findRunStart(item.offset, " \t");
		const lineBreak = /\r\n$|[\r\n]$/.exec(this.text.slice(Math.max(0, from - 2), from))?.[0];
		if (!lineBreak) return [{ from, to, text }, ...splices];
		const space = /[ \t]*/y;
		space.lastIndex = to;
		space.test(this.text);
		// An item alone on its line takes the line with it.
		const isAloneOnLine = /[\r\n]/.test(this.text.charAt(space.lastIndex));
		return [{ from: isAloneOnLine ? from - lineBreak.length : item.offset, to: space.lastIndex, text }, ...splices];
	}

	/** Returns the splices that remove `removedItems` from `container`, append `added`, and adjust the commas. */
	updateItems(container: Node, removedItems: Set<Node>, added: string[]): Splice[] {
		const items = container.children ?? [];
		const splices = [...removedItems].flatMap((item) => this.remove(item));
		const last = items.at(-1);
		const trailing = last && this.findCommaAfter(last) !== undefined ? "," : "";
		const lastKept = items.findLast((item) => !removedItems.has(item));
		if (lastKept) {
			const comma = this.findCommaAfter(lastKept);
			const [end, needsComma] = [getEndOffset(lastKept), trailing || added.length > 0];
			if (needsComma && comma === undefined) splices.push({ from: end, to: end, text: "," });
			if (!needsComma && comma !== undefined) splices.push({ from: comma, to: comma + 1, text: "" });
		}
		if (added.length === 0) return splices;
		const close = getEndOffset(container) - 1;
		const indent = this.getItemIndent(container);
		const whitespaceStart = this.findRunStart(close, " \t\r\n");
		const closingLine = this.text.slice(whitespaceStart, close).search(/[\r\n]/);
		let at = closingLine < 0 ? whitespaceStart : whitespaceStart + closingLine;
		at = splices.reduce((latest, { to }) => Math.max(latest, to), at);
		const prefix = indent === undefined ? " " : this.eol + indent;
		let text = added.map((item) => prefix + item).join(",") + trailing;
		if (indent === undefined && !lastKept) text = container.type === "array" ? text.trimStart() : text;
		if (indent === undefined && !last && container.type === "object" && whitespaceStart === close) text += " ";
		if (indent !== undefined && !last && closingLine < 0) text += this.eol + this.getIndentAt(container.offset);
		return [...splices, { from: at, to: at, text }];
	}

	replace(node: Node, value: unknown, indent: string | undefined): Splice[] {
		if (hasValue(node, value)) return [];
		if (node.type !== "array" || !Array.isArray(value)) {
			return [{ from: node.offset, to: getEndOffset(node), text: this.getComments(node) + this.format(value, indent) }];
		}
		const removedItems = new Set<Node>();
		let kept = 0;
		for (const item of node.children ?? []) {
			if (kept < value.length && hasValue(item, value[kept])) kept++;
			else removedItems.add(item);
		}
		const added = value.slice(kept).map((item) => this.format(item, undefined));
		return this.updateItems(node, removedItems, added);
	}

	/** Returns the splices that apply `patch` to `object`. `isEmptied` is true if its last key is removed. */
	patch(object: Node, patch: Patch): { splices: Splice[]; isEmptied: boolean } {
		const indent = this.getItemIndent(object);
		const splices: Splice[][] = [];
		const removed = new Set<string>();
		const added: string[] = [];
		for (const [key, change] of patch) {
			const node = getProperties(object).get(key)?.children?.[1];
			const value = buildValue(change);
			if (node?.type === "object" && change instanceof Map) {
				const inner = this.patch(node, change);
				if (inner.isEmptied && !this.getComments(node)) removed.add(key);
				else splices.push(inner.splices);
			} else if (value === undefined) {
				if (!(change instanceof Map)) removed.add(key);
			} else if (node) splices.push(this.replace(node, value, indent));
			else added.push(this.formatProperty(key, value, indent));
		}
		// Every duplicate goes, or an earlier one would come into force.
		const removedItems = new Set(
			object.children?.filter((formatProperty) => removed.has(getPropertyKey(formatProperty))),
		);
		const isEmptied = removedItems.size > 0 && removedItems.size === object.children?.length && added.length === 0;
		return { splices: [...splices.flat(), ...this.updateItems(object, removedItems, added)], isEmptied };
	}
}

/** Returns the text of `document` after `edits`. An object that loses its last key is removed, unless it has a comment. */
export function applyEdits(document: Document, edits: readonly Edit[]): string {
	const patch: Patch = new Map();
	for (const { path, value } of edits) addEdit(patch, path, value);
	const { text } = document;
	const editor = new Editor(text);
	const root = getSyntaxTree(document);
	if (!root) {
		const value = buildValue(patch);
		const prefix = text === "" || /[\r\n]$/.test(text) ? "" : editor.eol;
		return value === undefined ? text : text + prefix + editor.format(value, "") + editor.eol;
	}
	let [result, offset] = ["", 0];
	for (const splice of editor.patch(root, patch).splices.sort((a, b) => a.from - b.from || a.to - b.to)) {
		result += text.slice(offset, splice.from) + splice.text;
		offset = Math.max(offset, splice.to);
	}
	return result + text.slice(offset);
}
