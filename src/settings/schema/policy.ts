import { getSchemaAtPath, type Schema } from "../../engine/schema.ts";

/** The rules of one setting, other than its type and its default. */
export interface Policy {
	description: string;
	/**
	 * How the layers' values combine.
	 * - `replace`: the highest layer wins.
	 * - `add`: the lists of all layers add up.
	 * - `narrow`: the user's highest value applies, and so does each value of a project or of the machine's policy.
	 * - `all`: the value of every layer applies.
	 * - `beside-model`: a list counts only while the model beside it, in the same layer, is the one in force.
	 */
	merge: "replace" | "add" | "narrow" | "all" | "beside-model";
	/**
	 * What a project's files can do with it. To `tighten` is to choose a value that is no earlier in `looseToTight`, or
	 * for a list, to do anything but clear it.
	 */
	project: "never" | "tighten" | "may";
	/** For a top-level key: the file that a save goes to, while no file sets the key. The keys inside it share that. */
	home: "pin" | "presets" | "menu";
	/** True if the setting is valid only in a registry entry for a directory or a remote. */
	directoryEntryOnly: boolean;
	looseToTight?: readonly unknown[];
	/** The only values that a project may set. */
	projectValues?: readonly unknown[];
	/** For `narrow` and `all`: returns one value equivalent to `lower` and `upper`. Default: their common items. */
	intersect?(lower: unknown, upper: unknown): unknown;
	/** The setting applies without trust, tightens without a reload, and cannot be cleared in the machine's policy. */
	isRestriction?: boolean;
	/** A dropped value is reported in `DroppedValue.affectedKeys`. Implied by `isRestriction`. */
	failsClosed?: boolean;
	/** For a setting that fails closed: matches other names that users write for it. */
	aliasPattern?: RegExp;
	/** Set if the value is a path, to its base: its own file or the project root. A project's must stay inside the project. */
	pathFrom?: "file" | "root";
	/** True for a legacy key, which is read but not offered by completion. */
	unlisted?: boolean;
}

export type Declaration = Pick<Policy, "description"> & Partial<Policy>;

/** The policy for the properties that a declaration omits. */
const DEFAULT_POLICY: Policy = {
	description: "",
	merge: "replace",
	project: "never",
	home: "menu",
	directoryEntryOnly: false,
};

const declarations = new Map<Schema, Declaration>();

/** Declares a setting. `schema` has its type and its default, and must be used for no other setting. */
export function declareSetting<T extends Schema>(schema: T, declaration: Declaration): T {
	declarations.set(schema, declaration);
	return schema;
}

export function getDeclaration(schema: Schema): Declaration | undefined {
	return declarations.get(schema);
}

const policies = new Map<Declaration | undefined, Policy>();

/** Returns the policy of the setting at `path` in `root`. */
export function resolvePolicy(root: Schema, path: readonly string[]): Readonly<Policy> {
	const schema = getSchemaAtPath(root, path);
	const declaration = schema && declarations.get(schema);
	return policies.getOrInsertComputed(declaration, () => ({ ...DEFAULT_POLICY, ...declaration }));
}
