import { getChildSchema, getDefinition, isGroup, matchName, type Schema } from "../../engine/schema.ts";
import { isObject, type JsonObject } from "../../engine/types.ts";
import { entrySchema } from "../schema/settings.ts";

/**
 * One value before and after a save. `path` is in the file's spelling. An absent side means that the key is not set.
 */
export interface Difference {
	path: readonly string[];
	old?: unknown;
	new?: unknown;
}

/** The changes of one save to one file. */
export interface FileChange {
	file: string;
	/** The file is the registry, so each path starts with an entry's key. */
	isRegistry: boolean;
	/** The save created the file. */
	created: boolean;
	differences: Difference[];
	/** Unknown keys changed too. Their values may be secrets, so they are not recorded. */
	hasUnknownKeys: boolean;
}

export interface Leaf {
	path: readonly string[];
	value: unknown;
}

export const getPathId = (path: readonly string[]): string => JSON.stringify(path);

export const isJsonEqual = (a: unknown, b: unknown): boolean => JSON.stringify(a) === JSON.stringify(b);

/** Returns the leaf values under `group` by path id. An empty object is a leaf. */
export function listJsonLeaves(
	group: JsonObject,
	at: readonly string[] = [],
	leaves = new Map<string, Leaf>(),
): Map<string, Leaf> {
	for (const [key, value] of Object.entries(group)) {
		const path = [...at, key];
		if (isObject(value) && Object.keys(value).length > 0) listJsonLeaves(value, path, leaves);
		else leaves.set(getPathId(path), { path, value });
	}
	return leaves;
}

/** Returns the canonical path and the schema for `writtenPath`, or `undefined` for an unknown key. */
export function resolveSettingPath(writtenPath: readonly string[]): { path: string[]; schema?: Schema } | undefined {
	if (writtenPath.length === 1 && (writtenPath[0] === "$import" || writtenPath[0] === "$schema"))
		return { path: [...writtenPath] };
	const path: string[] = [];
	let schema: Schema | undefined = entrySchema;
	for (const segment of writtenPath) {
		if (!isGroup(schema)) return undefined;
		const { shape } = getDefinition(schema);
		const key = shape ? (matchName(segment, Object.keys(shape)) ?? segment) : segment;
		schema = getChildSchema(schema, key);
		if (!schema) return undefined;
		path.push(shape && key === "modelId" ? "model" : key);
	}
	return { path, schema };
}

/** No list setting takes objects, so an object in a list has only unknown keys. */
const containsObjects = (value: unknown): boolean => Array.isArray(value) && value.flat(Infinity).some(isObject);

const isModelPath = (path: readonly string[]): boolean => /^\s*(provider|model|modelId)\s*$/i.test(path.at(-1) ?? "");

/** Returns the differences from `before` to `after`. If provider or model differs, both are listed. */
export function diffSettings(
	before: JsonObject,
	after: JsonObject,
	isRegistry: boolean,
): Pick<FileChange, "differences" | "hasUnknownKeys"> {
	const [oldLeaves, newLeaves] = [listJsonLeaves(before), listJsonLeaves(after)];
	const all = Array.from(new Map([...oldLeaves, ...newLeaves]), ([id, { path }]) => ({
		path,
		old: oldLeaves.get(id)?.value,
		new: newLeaves.get(id)?.value,
	}));
	const isChanged = (difference: Difference): boolean => !isJsonEqual(difference.old, difference.new);
	const getGroupId = ({ path }: Difference): string => getPathId(path.slice(0, -1));
	const changedModelGroups = new Set(
		all.filter((difference) => isModelPath(difference.path) && isChanged(difference)).map(getGroupId),
	);
	const changed = all.filter(
		(difference) =>
			isChanged(difference) || (isModelPath(difference.path) && changedModelGroups.has(getGroupId(difference))),
	);
	const differences = changed.filter(
		(difference) =>
			resolveSettingPath(difference.path.slice(isRegistry ? 1 : 0)) &&
			!containsObjects(difference.old) &&
			!containsObjects(difference.new),
	);
	return { differences, hasUnknownKeys: differences.length < changed.length };
}
