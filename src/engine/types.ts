import type { Code } from "./codes.ts";

export type { Code };

/** The keys that lead to a value. A list's items have their index as a number. */
export type Path = readonly (string | number)[];

export type JsonObject = Record<string, unknown>;

export interface Position {
	line: number;
	column: number;
}

/** A problem in a settings file. Severity `error` means that a value was dropped. */
export interface Diagnostic extends Partial<Position> {
	code: Code;
	severity: "error" | "warning";
	message: string;
	file?: string;
	/** The dotted key within the layer. */
	key?: string;
	/** The keys from the top of the file. */
	path?: Path;
	/** For a key that is ignored because of its spelling, the known key that was most likely intended. */
	suggestedKey?: string;
}

export interface Document {
	file: string;
	/** Without a byte order mark. */
	text: string;
	value: JsonObject;
	/** The number of keys in `text`, duplicates included. */
	keyCount?: number;
}

/** An existing file: its `document`, or the `problem` that prevented parsing. */
export type ParsedFile = { identity?: string } & (
	| { document: Document; problem?: never }
	| { document?: never; problem: Diagnostic; text?: string }
);

export interface LayerSpec {
	name: string;
	/** A JSON file. It need not exist. */
	file?: string;
	/** Makes the layer one object inside the file. */
	at?: readonly string[];
	/** Values that come from no file. */
	data?: JsonObject;
}

export type LayerState = "loaded" | "missing" | "broken" | "off" | "skipped";

export type Layer<Spec extends LayerSpec = LayerSpec> = Spec & {
	state: LayerState;
	/** Why it is off or skipped. */
	reason?: string;
	importedBy?: Layer<Spec>;
	document?: Document;
	tree: Tree<Spec>;
	diagnostics: Diagnostic[];
};

/** One layer's value for one key. `null` clears the lower layers. */
export interface Value<Spec extends LayerSpec = LayerSpec> {
	value: unknown;
	/** The value before the schema transformed it. */
	input: unknown;
	layer: Layer<Spec>;
	/** The path in the file, in the file's own spelling. */
	at: Path;
}

/** Groups are maps, so that no key is special. A leaf holds every layer's value for its key, lowest first. */
export type Tree<Spec extends LayerSpec = LayerSpec> = Map<string, Tree<Spec> | Value<Spec>[]>;

/** How the layers' values for one list combine, where the highest does not simply win. */
export interface Combiner<Spec extends LayerSpec = LayerSpec> {
	/** Splits `values` into sequences that are cleared and picked independently. The results of all of them apply. */
	partition?(values: Value<Spec>[]): Value<Spec>[][];
	/** Returns the effective `values`. `getSibling` returns the effective value of another key in the same group. */
	pick(values: Value<Spec>[], getSibling: (key: string) => Value<Spec> | undefined): Value<Spec>[];
	/** Combines two effective values into one. Default: the items of both lists. */
	join?(lower: unknown, upper: unknown): unknown;
}

/** A change to one key. `undefined` removes it. */
export interface Edit {
	path: readonly string[];
	value: unknown;
}

export function isObject(value: unknown): value is JsonObject {
	return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Returns the value at `path` in `root`. It follows own properties only, so `constructor` is an ordinary key. */
export function getValueAtPath(root: unknown, path: Path): unknown {
	let value = root;
	for (const key of path) {
		if (!isObject(value) || !Object.hasOwn(value, key)) return undefined;
		value = value[key];
	}
	return value;
}

export function hasPathPrefix(path: Path, prefix: Path): boolean {
	return prefix.every((key, index) => key === path[index]);
}
