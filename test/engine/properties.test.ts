import * as fc from "fast-check";
import { z } from "zod";
import { applyEdits } from "../../src/engine/edit.ts";
import { loadLayers } from "../../src/engine/index.ts";
import { parseDocument } from "../../src/engine/parse.ts";
import { expect, test } from "../support/test.ts";

const RUNS = { seed: 20270102, numRuns: Number(process.env.PI_LAYERS_RUNS ?? 600) };
const isObject = (value) => typeof value === "object" && value !== null && !Array.isArray(value);
const key = fc.constantFrom("a", "b", "c", "é 東", 'q"/*');
const scalar = fc.constantFrom(1, true, null, "x", "//y", "]},");
const { value: json } = fc.letrec((tie) => ({
	value: fc.oneof(
		{ maxDepth: 3 },
		scalar,
		fc.array(scalar, { maxLength: 3 }),
		fc.dictionary(key, tie("value"), { maxKeys: 3, noNullPrototype: true }),
	),
}));
const object = fc.dictionary(key, json, { maxKeys: 4, noNullPrototype: true });

/** Writes a value with whitespace, numbered comments and trailing commas wherever they may stand. */
function formatRandomly(root, randomValues, eol) {
	let [roll, comments] = [0, 0];
	const getNextRandom = () => randomValues[roll++ % randomValues.length];
	const createWhitespace = () =>
		[
			() => "",
			() => "",
			() => " ",
			() => eol,
			() => `${eol}\t`,
			() => `/*#${comments++}#*/`,
			() => ` // #${comments++}#${eol}`,
			() => `${eol}  `,
		][getNextRandom()]();
	const joinItems = (items) =>
		items.join(",") + (items.length > 0 && getNextRandom() < 2 ? "," : "") + createWhitespace();
	const serializeValue = (value) => {
		if (Array.isArray(value))
			return `[${joinItems(value.map((item) => createWhitespace() + serializeValue(item) + createWhitespace()))}]`;
		if (!isObject(value)) return JSON.stringify(value);
		return `{${joinItems(Object.entries(value).map(([name, item]) => `${createWhitespace()}${JSON.stringify(name)}${createWhitespace()}:${createWhitespace()}${serializeValue(item)}${createWhitespace()}`))}}`;
	};
	return createWhitespace() + serializeValue(root) + createWhitespace();
}

function withEdit(root, [first, ...rest], value) {
	const { [first]: old, ...others } = root;
	if (rest.length === 0) return value === undefined ? others : { ...root, [first]: value };
	if (value === undefined && !isObject(old)) return root;
	return { ...root, [first]: withEdit(isObject(old) ? old : {}, rest, value) };
}

/** A group that loses its last key may go too. */
function withoutEmptyGroups(value) {
	if (!isObject(value)) return value;
	const entries = Object.entries(value).map(([name, item]) => [name, withoutEmptyGroups(item)]);
	return Object.fromEntries(entries.filter(([, item]) => !isObject(item) || Object.keys(item).length > 0));
}

test("a save changes only the values asked for, and keeps every comment and line end", async () => {
	const path = fc.array(key, { minLength: 1, maxLength: 3 });
	const overlaps = (a, b) => a.path.every((step, index) => index >= b.path.length || step === b.path[index]);
	const edits = fc.uniqueArray(fc.record({ path, value: fc.option(json, { nil: undefined, freq: 2 }) }), {
		minLength: 1,
		maxLength: 4,
		comparator: overlaps,
	});
	const randomValues = fc.array(fc.nat(7), { minLength: 1, maxLength: 40 });
	await fc.assert(
		fc.property(object, randomValues, fc.constantFrom("\n", "\r\n"), edits, (root, rolls, eol, changes) => {
			const before = formatRandomly(root, rolls, eol);
			const after = applyEdits(parseDocument("f", before).document, changes);
			const wanted = changes.reduce((value, change) => withEdit(value, change.path, change.value), root);
			const { document, problem } = parseDocument("f", after);
			expect(problem, after).toBeUndefined();
			expect(withoutEmptyGroups(structuredClone(document.value))).toEqual(withoutEmptyGroups(wanted));
			expect(after.match(/#\d+#/g)?.sort()).toEqual(before.match(/#\d+#/g)?.sort());
			if (before.includes("\r\n")) expect(after).not.toMatch(/(?<!\r)\n|\r(?!\n)/);
		}),
		{ ...RUNS, numRuns: RUNS.numRuns * 5 },
	);
});

test("replacing a scalar changes no other character", async () => {
	await fc.assert(
		fc.property(object, fc.array(fc.nat(7), { minLength: 1 }), (root, rolls) => {
			const before = formatRandomly({ ...root, b: { c: 123456, a: [1] } }, rolls, "\n");
			const after = applyEdits(parseDocument("f", before).document, [{ path: ["b", "c"], value: "new" }]);
			expect(after).toBe(before.replace("123456", '"new"'));
		}),
		RUNS,
	);
});

test("the merge agrees with a simple model of it, and explain agrees with both", async () => {
	const leaves = z.object({ n: z.number().optional(), l: z.array(z.number()).optional() });
	const schema = z.object({
		d: z.number().default(0),
		g: leaves.optional(),
		r: z.record(z.string(), leaves).optional(),
	});
	const createOptionalRecord = (shape) =>
		fc.option(fc.record(shape, { requiredKeys: [], noNullPrototype: true }), { freq: 5 });
	const number = fc.option(fc.oneof(fc.nat(9), fc.constant("bad")));
	const group = createOptionalRecord({ n: number, l: fc.option(fc.array(fc.nat(3), { maxLength: 2 })) });
	const layer = createOptionalRecord({ d: number, g: group, r: createOptionalRecord({ x: group, y: group }) }).map(
		(data) => data ?? {},
	);
	const mergeReference = (lower, upper) => {
		const result = { ...lower };
		for (const [name, value] of Object.entries(upper)) {
			if (value === null) delete result[name];
			else if (value !== "bad") result[name] = isObject(value) ? mergeReference(result[name], value) : value;
		}
		return result;
	};
	await fc.assert(
		fc.property(fc.array(layer, { maxLength: 5 }), (datas) => {
			const { value, explain } = loadLayers({
				schema,
				layers: datas.map((data, index) => ({ name: `${index}`, data })),
			});
			expect(withoutEmptyGroups(value)).toEqual(withoutEmptyGroups({ d: 0, ...datas.reduce(mergeReference, {}) }));
			for (const { path, value: explained, source } of explain()) {
				const getAtPath = (root) => path.reduce((inner, step) => inner?.[step], root);
				expect(explained).toEqual(getAtPath(value));
				if (source.value !== null && source.layer !== "defaults")
					expect(getAtPath(datas[source.layer])).toEqual(explained);
			}
		}),
		RUNS,
	);
});
