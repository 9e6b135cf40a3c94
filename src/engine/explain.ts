import { listLeaves, type MergedLayers } from "./merge.ts";
import { findPosition } from "./positions.ts";
import type { Layer, LayerState, Position, Value } from "./types.ts";

/** One layer's value for a key, and where it is written. */
export interface Source extends Partial<Position> {
	value: unknown;
	layer: string;
	file?: string;
}

export interface Explanation {
	key: string;
	path: readonly string[];
	/** Absent when a `null` cleared the key and it has no default. */
	value?: unknown;
	/** The highest layer that sets the key. Its value is `null` if it clears it. */
	source: Source;
	/** For a list that combines, the lower layers that contribute to it, highest first. */
	adds: Source[];
	/** The overridden values, highest first. */
	hides: Source[];
}

export function getSource({ value, layer, at }: Value): Source {
	return { value, layer: layer.name, file: layer.file, ...(layer.document && findPosition(layer.document, at)) };
}

/** Returns an explanation for every key of `merged` at or under `path`. */
export function explainValues(merged: MergedLayers, path: readonly string[] = []): Explanation[] {
	return listLeaves(merged.tree, path).flatMap(([leaf, values]) => {
		const [top, ...lower] = values.toReversed();
		if (!top) return [];
		const effectiveValues = merged.getEffectiveValues(leaf);
		const adds = lower.filter((source) => effectiveValues.includes(source) && source.layer !== merged.layers[0]);
		const hides = lower.filter((source) => !effectiveValues.includes(source));
		const [key, value] = [leaf.join("."), merged.get(leaf)];
		return { key, path: leaf, value, source: getSource(top), adds: adds.map(getSource), hides: hides.map(getSource) };
	});
}

/** A layer as plain data. */
export interface LayerSummary {
	name: string;
	state: LayerState;
	file?: string;
	/** The keys of the object that is the layer, where that is only a part of the file. */
	at?: readonly string[];
	reason?: string;
	/** The file whose `$import` named this one. */
	importedBy?: string;
}

export function summarizeLayer({ name, state, file, at, reason, importedBy }: Layer): LayerSummary {
	return { name, state, file, at, reason, importedBy: importedBy?.file };
}
