// The types that a setting's value can have.
import * as z from "zod/mini";
import { describeInvalidChoice, quoteValue } from "../../engine/format.ts";
import { getDefinition, type Schema } from "../../engine/schema.ts";
import { validatePattern } from "./model-patterns.ts";
import { parseSelection } from "./selection.ts";
import { normalizeKey, validateKey } from "./shortcut-keys.ts";

export const text = z.string();
export const flag = z.boolean();
export const list = z.array(text);

export const dollars = z
	.number()
	.check(z.gte(0, { error: ({ input }) => `Expected 0 or more US dollars, but found ${quoteValue(input)}.` }));

/** The message omits the value, which may be an API key that was pasted by mistake. */
export const accountName = z.string().check(
	z.regex(/^\s*\S{1,40}\s*$/, {
		error: "An account name has at most 40 characters and no spaces. To store a key, run /login.",
	}),
);

/** Returns true if `setting` was declared with `type`, whatever its default. */
export const isOfType = (setting: Schema, type: Schema): boolean => getDefinition(setting) === getDefinition(type);

export function createEnum<const T extends readonly string[]>(noun: string, values: T) {
	return z.enum(values, { error: ({ input }) => describeInvalidChoice(input, noun, values) });
}

/** Returns the schema of a list of strings. `validateItem` returns the error message for an invalid item. */
function createListSchema(validateItem: (item: string) => string | undefined) {
	return z.array(
		text.check(z.refine((item) => !validateItem(item), { error: ({ input }) => validateItem(String(input)) })),
	);
}

/** Returns the error message if `input` is not `provider/model[:level]`. */
export function validateSelection(input: string): string | undefined {
	if (input.includes(",")) return `${quoteValue(input)} names several models, where one is expected.`;
	return parseSelection(input) ? undefined : `${quoteValue(input)} is not provider/model.`;
}

export const modelList = createListSchema(validateSelection);
export const patternList = createListSchema(validatePattern);

/** One key or a list of keys. */
export const keyList = z.pipe(
	z.transform((input: unknown) =>
		(Array.isArray(input) ? input : [input]).map((key) => (typeof key === "string" ? normalizeKey(key) : key)),
	),
	createListSchema(validateKey),
);

/** Returns true if the items of the list `setting` are compared case-insensitively. */
export function ignoresCase(setting: Schema): boolean {
	return [modelList, patternList, keyList].some((type) => isOfType(setting, type));
}
