import { deepmergeCustom } from "deepmerge-ts";
import type { JsonObject, Layer, LayerSpec, Tree, Value } from "./types.ts";
import type { Rules } from "./validate.ts";

type Node = Tree | Value[];

/**
 * Maps merge by key and leaves join, which keeps every layer's value. The one other case is a group that meets a
 * `null`, and that counts as a `null` for each key which the layers below have put in the group.
 */
const deepmerge: (...nodes: Node[]) => unknown = deepmergeCustom({
	mergeOthers(values: readonly unknown[]): unknown {
		if (values.length === 1) return values[0];
		return (values as Node[]).reduce((lower, upper) => {
			if (!(lower instanceof Map)) return upper;
			if (upper instanceof Map) return deepmerge(lower, upper) as Node;
			if (lower.size === 0) return upper;
			return deepmerge(lower, new Map(Array.from(lower.keys(), (key) => [key, upper]))) as Node;
		});
	},
});

export function getNode<Spec extends LayerSpec>(
	tree: Tree<Spec>,
	path: readonly string[],
): Tree<Spec> | Value<Spec>[] | undefined {
	return path.reduce<Tree<Spec> | Value<Spec>[] | undefined>(
		(node, key) => (node instanceof Map ? node.get(key) : undefined),
		tree,
	);
}

export function getValues<Spec extends LayerSpec>(tree: Tree<Spec>, path: readonly string[]): Value<Spec>[] {
	const node = getNode(tree, path);
	return Array.isArray(node) ? node : [];
}

/** Returns the path and the values of every leaf of `tree` at or under `path`. */
export function listLeaves<Spec extends LayerSpec>(
	tree: Tree<Spec>,
	path: readonly string[] = [],
): [readonly string[], Value<Spec>[]][] {
	const node = getNode(tree, path);
	if (!(node instanceof Map)) return node ? [[path, node]] : [];
	return [...node.keys()].flatMap((key) => listLeaves(tree, [...path, key]));
}

/** The layers merged. The first one holds the defaults. */
export class MergedLayers<Spec extends LayerSpec = LayerSpec> {
	readonly layers: readonly Layer<Spec>[];
	readonly tree: Tree<Spec>;
	readonly #rules: Rules<Spec>;

	constructor(layers: readonly Layer<Spec>[], rules: Rules<Spec> = {}) {
		this.layers = layers;
		this.#rules = rules;
		const trees = layers.map((layer) => layer.tree).filter((tree) => tree.size > 0);
		this.tree = deepmerge(new Map(), ...trees) as Tree<Spec>;
	}

	/** Returns the effective values at `path`, lowest first. Only a setting that combines has more than one. */
	getEffectiveValues(path: readonly string[]): Value<Spec>[] {
		const values = getValues(this.tree, path);
		const combiner = this.#rules.getCombiner?.(path);
		const pickFrom = (sequence: Value<Spec>[]): Value<Spec>[] => {
			const lastNullIndex = sequence.findLastIndex(({ value }) => value === null);
			const remaining = sequence.filter(
				({ value, layer }, index) => value !== null && (index > lastNullIndex || layer === this.layers[0]),
			);
			if (combiner) return combiner.pick(remaining, (key) => this.getEffectiveValue(path.with(-1, key)));
			return this.#rules.addsUp?.(path) ? remaining : remaining.slice(-1);
		};
		if (!combiner?.partition) return pickFrom(values);
		const picked = new Set(combiner.partition(values).flatMap(pickFrom));
		return values.filter((value) => picked.has(value));
	}

	getEffectiveValue(path: readonly string[]): Value<Spec> | undefined {
		return this.getEffectiveValues(path).at(-1);
	}

	/** Returns the merged value or group at `path` as plain data. A group whose keys are all cleared is `undefined`. */
	get(path: readonly string[] = [], form: "value" | "input" = "value"): unknown {
		const node = getNode(this.tree, path);
		if (!(node instanceof Map)) {
			const values = this.getEffectiveValues(path).map((source) => source[form]);
			if (values.length < 2) return values[0];
			const join = this.#rules.getCombiner?.(path)?.join;
			const joined = join ? values.reduce((lower, upper) => join(lower, upper)) : values.flat();
			return Array.isArray(joined) ? [...new Set(joined)] : joined;
		}
		const entries = [...node.keys()].map((key) => [key, this.get([...path, key], form)]);
		const present = entries.filter(([, value]) => value !== undefined);
		const keep = present.length > 0 || node.size === 0 || path.length === 0;
		return keep ? (Object.fromEntries(present) as JsonObject) : undefined;
	}
}
