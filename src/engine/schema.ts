import type { $ZodIssue, $ZodRawIssue, $ZodType } from "zod/v4/core";
import type { JsonObject } from "./types.ts";

type Parsed = { success: true; data: unknown } | { success: false; error: { issues: $ZodIssue[] } };

/** Any zod 4 schema, classic or mini. The engine reads the caller's schema and brings no zod of its own. */
export type Schema = $ZodType & {
	safeParse(input: unknown, options?: { error(issue: $ZodRawIssue): string | undefined }): Parsed;
};

interface Definition {
	type: string;
	innerType?: Schema;
	defaultValue?: unknown;
	shape?: Record<string, Schema>;
	catchall?: Schema;
	keyType?: Schema;
	valueType?: Schema;
	entries?: Record<string, unknown>;
}

/** Returns the definition of `schema` inside `optional`, `default` and other wrappers. */
export function getDefinition(schema: Schema): Definition {
	const definition: Definition = schema._zod.def;
	return definition.innerType ? getDefinition(definition.innerType) : definition;
}

/** Returns true if `schema` is an object or a record. These merge by key, and any other type is one value. */
export function isGroup(schema: Schema): boolean {
	const { type } = getDefinition(schema);
	return type === "object" || type === "record";
}

export function getChildSchema(group: Schema, key: string): Schema | undefined {
	const { shape, catchall, valueType } = getDefinition(group);
	if (shape && Object.hasOwn(shape, key)) return shape[key];
	return valueType ?? (catchall && getDefinition(catchall).type !== "never" ? catchall : undefined);
}

export function getSchemaAtPath(schema: Schema, path: readonly string[]): Schema | undefined {
	return path.reduce<Schema | undefined>((group, key) => group && getChildSchema(group, key), schema);
}

/** Returns the one of `names` that equals `input`, else one that differs only in letter case or outer spaces. */
export function matchName(input: string, names: readonly string[]): string | undefined {
	if (names.includes(input)) return input;
	const normalizedInput = input.trim().toLowerCase();
	return names.find((name) => name.trim().toLowerCase() === normalizedInput);
}

export function getDefaults(schema: Schema): unknown {
	const { innerType, defaultValue, shape }: Definition = schema._zod.def;
	if (shape) {
		const entries = Object.entries(shape).map(([key, child]) => [key, getDefaults(child)]);
		const present = entries.filter(([, value]) => value !== undefined);
		return present.length > 0 ? Object.fromEntries(present) : undefined;
	}
	const inner = innerType && getDefaults(innerType);
	if (defaultValue === undefined) return inner;
	return isGroup(schema) ? { ...(inner as JsonObject), ...(defaultValue as JsonObject) } : defaultValue;
}
