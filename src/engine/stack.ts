import { dirname, resolve } from "node:path";
import { findDuplicateKeys } from "./duplicate-keys.ts";
import { getFileVersion } from "./filesystem.ts";
import { quoteValue } from "./format.ts";
import { openFile } from "./read.ts";
import { getChildSchema, getDefaults, isGroup, type Schema } from "./schema.ts";
import {
	type Code,
	type Diagnostic,
	getValueAtPath,
	isObject,
	type Layer,
	type LayerSpec,
	type LayerState,
	type ParsedFile,
	type Tree,
} from "./types.ts";
import { describeTypeMismatch, type Rules, reportDiagnostic, validateLayer } from "./validate.ts";

const MAX_IMPORTS = 64;
/** Limits the `$import` items, repeated ones included. It allows each import to name all the others. */
const MAX_IMPORT_ITEMS = MAX_IMPORTS * MAX_IMPORTS;

/** The number of files and `$import` items of one layer, counted transitively. */
interface ImportCount {
	files: number;
	itemCount: number;
}

export interface StackOptions<Spec extends LayerSpec> extends Rules<Spec> {
	getSchema(layer: Layer<Spec>): Schema;
	/** Called before a file's content is used. A result excludes the file, with its imports and its diagnostics. */
	admitFile?(layer: Layer<Spec>, parsedFile: ParsedFile): { state: LayerState; reason: string } | undefined;
	/** Resolves `path`, an item of `$import` in `layer`. `refusal` is set if the import is not allowed. */
	resolveImport?(layer: Layer<Spec>, path: string): { file: string; refusal?: string };
	/** Returns true if `layer` keeps only some of its keys. Its file can still load in full as another layer. */
	isPartial?(layer: Layer<Spec>): boolean;
	/** Replaces the content of one file, to preview a save. */
	draft?: { file: string; opened: ParsedFile };
}

/** Layers as they are read, lowest first. A layer that contributes nothing stays in the list, with the reason. */
export class LayerStack<Spec extends LayerSpec = LayerSpec> {
	readonly layers: Layer<Spec>[] = [];
	/** The version of each file that was opened, taken before it was read. Missing files are included. */
	readonly fileVersions = new Map<string, string>();
	readonly #options: StackOptions<Spec>;
	readonly #files = new Map<string, ParsedFile | undefined>();
	readonly #loaded = new Map<string, Layer<Spec>>();
	readonly #reported = new Set<ParsedFile>();

	constructor(options: StackOptions<Spec>) {
		this.#options = options;
	}

	get diagnostics(): Diagnostic[] {
		return this.layers.flatMap((layer) => layer.diagnostics);
	}

	/** Adds `file` to `fileVersions`. Call it before reading a file by other means than `open`. */
	recordVersion(file: string): void {
		this.fileVersions.set(file, getFileVersion(file));
	}

	/** Returns the parsed `file`, or `undefined` if it does not exist. Each file is read once. */
	open(file: string): ParsedFile | undefined {
		const { draft } = this.#options;
		if (!this.#files.has(file)) {
			this.recordVersion(file);
			this.#files.set(file, draft?.file === file ? draft.opened : openFile(file));
		}
		return this.#files.get(file);
	}

	/** Adds the defaults of `schema` as a layer. It must be the first, since `null` reverts to it. */
	addDefaults(spec: Spec, schema: Schema): void {
		const layer: Layer<Spec> = { ...spec, state: "loaded", tree: new Map(), diagnostics: [] };
		// Like zod, this takes a default as it is.
		const buildTree = (tree: Tree<Spec>, group: Schema, values: unknown, at: string[]): Tree<Spec> => {
			for (const [key, value] of Object.entries(values ?? {})) {
				const [child, path] = [getChildSchema(group, key), [...at, key]];
				const isLeaf = !child || !isGroup(child) || !isObject(value);
				tree.set(key, isLeaf ? [{ value, input: value, layer, at: path }] : buildTree(new Map(), child, value, path));
			}
			return tree;
		};
		buildTree(layer.tree, schema, getDefaults(schema), []);
		this.layers.push(layer);
	}

	add(spec: Spec): void {
		this.#add(spec, [], { files: 0, itemCount: 0 });
	}

	#add(spec: Spec, importers: Layer<Spec>[], count: ImportCount): void {
		const importedBy = importers.at(-1);
		const layer: Layer<Spec> = { ...spec, state: "missing", importedBy, tree: new Map(), diagnostics: [] };
		const data = spec.file === undefined ? spec.data : this.#read(layer, spec.file);
		if (data !== undefined && data !== null) {
			layer.state = "loaded";
			if (layer.file) this.#addImports(layer, getValueAtPath(data, ["$import"]), [...importers, layer], count);
			layer.tree = validateLayer(this.#options.getSchema(layer), data, layer, this.#options);
		}
		this.layers.push(layer);
	}

	/** Returns a key that is equal for every path to the object `at` in `file`. A partial load has a key of its own. */
	#getLoadKey(isPartial: boolean | undefined, file: string, at: readonly string[] = []): string {
		return [this.open(file)?.identity ?? file, !isPartial, ...at].join("\0");
	}

	#read(layer: Layer<Spec>, file: string): unknown {
		const parsedFile = this.open(file);
		if (!parsedFile) return undefined;
		const getDuplicateRefusal = (isPartial: boolean | undefined) => {
			const first = this.#loaded.get(this.#getLoadKey(isPartial, file, layer.at));
			return first && { state: "skipped", reason: `already loaded as the ${first.name} layer` };
		};
		const { isPartial, admitFile } = this.#options;
		// `admitFile` can make the layer partial.
		const refusal =
			getDuplicateRefusal(isPartial?.(layer)) ??
			admitFile?.(layer, parsedFile) ??
			getDuplicateRefusal(isPartial?.(layer));
		if (refusal) {
			Object.assign(layer, refusal);
			return undefined;
		}
		this.#loaded.set(this.#getLoadKey(isPartial?.(layer), file, layer.at), layer);
		if (!this.#reported.has(parsedFile)) {
			if (!isPartial?.(layer)) this.#reported.add(parsedFile);
			if (parsedFile.problem) layer.diagnostics = [parsedFile.problem];
			else if (this.#options.lint)
				layer.diagnostics = findDuplicateKeys(parsedFile.document).map(({ diagnostic }) => diagnostic);
		}
		if (parsedFile.problem) layer.state = "broken";
		layer.document = parsedFile.document;
		return getValueAtPath(parsedFile.document?.value, layer.at ?? []);
	}

	#addImports(layer: Layer<Spec>, imports: unknown, chain: Layer<Spec>[], count: ImportCount): void {
		for (const [index, spelling] of [imports ?? []].flat().entries()) {
			const at = [...(layer.at ?? []), "$import", ...(Array.isArray(imports) ? [index] : [])];
			if (count.files > MAX_IMPORTS || count.itemCount > MAX_IMPORT_ITEMS) return;
			const reportTooMany = (): Diagnostic =>
				reportDiagnostic(layer, at, "too-many-imports", `A layer can import at most ${MAX_IMPORTS} files.`);
			if (++count.itemCount > MAX_IMPORT_ITEMS) {
				reportTooMany();
				return;
			}
			if (typeof spelling !== "string") {
				reportDiagnostic(layer, at, "invalid-value", describeTypeMismatch("a path", spelling));
				continue;
			}
			const path = spelling.trim();
			if (!path) continue;
			const { file, refusal } = this.#options.resolveImport?.(layer, path) ?? {
				file: resolve(dirname(layer.file ?? ""), path),
			};
			const reportRefusal = (code: Code, reason: string): Diagnostic =>
				reportDiagnostic(layer, at, code, `${quoteValue(path)} ${reason}`);
			const isJson = /\.jsonc?$/i.test(path);
			const loadedLayer =
				isJson && !refusal ? this.#loaded.get(this.#getLoadKey(this.#options.isPartial?.(layer), file)) : undefined;
			// A file that is already loaded costs nothing more, so it does not count.
			if (!loadedLayer && ++count.files > MAX_IMPORTS) reportTooMany();
			else if (!isJson) reportRefusal("import-type", "is not a .json or .jsonc file.");
			else if (refusal) reportRefusal("import-refused", refusal);
			else if (loadedLayer && chain.includes(loadedLayer)) reportRefusal("import-cycle", "forms an import cycle.");
			else if (!this.open(file)) reportRefusal("import-missing", "does not exist.");
			else this.#add({ ...layer, file, at: undefined, document: undefined }, chain, count);
		}
	}
}
