import * as fc from "fast-check";
import { expect, test } from "vitest";
import { findNearest, sortByEditDistance } from "../../src/engine/format.ts";

test("findNearest returns the first result of sortByEditDistance", async () => {
	const word = fc.string({ unit: fc.constantFrom(..."abAB-/1"), maxLength: 8 });
	const property = fc.property(word, fc.array(word), (input, options) => {
		expect(findNearest(input, options)).toEqual(sortByEditDistance(input, options)[0]);
	});
	await fc.assert(property, { seed: 1, numRuns: 1000 });
});
