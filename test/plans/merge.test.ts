import * as fc from "fast-check";
import { expect, test } from "vitest";
import { listChanges, mergeRevision } from "../../src/plan/index.ts";

const toText = (lines) => lines.replaceAll("|", "\n");

/** Applies `[userText, agentText]` pairs in order. A `userText` of "" leaves the file unchanged. */
function applyRevisions(baseText, ...revisions) {
	let result = { text: toText(baseText), base: { text: toText(baseText) } };
	for (const [userText, agentText] of revisions)
		result = result && mergeRevision(result.base, toText(userText) || result.text, toText(agentText), false);
	return result?.text.replaceAll("\n", "|") ?? "conflict";
}

test.for([
	["no edit", "a|b", [["", "c"]], "c"],
	["an added step, renumbered", "1. a|2. b", [["1. a|2. x|3. b", "1. n|2. a|3. b"]], "1. n|2. a|3. x|4. b"],
	["a removed step", "1. a|2. b|3. c", [["1. a|2. c", "1. a|2. b|3. c|4. n"]], "1. a|2. c|3. n"],
	["edits of adjacent lines", "a|b|c", [["a|x|c", "n|b|m"]], "n|x|m"],
	["an added line that also stands elsewhere", "t|a|b", [["t|a|t|b", "t|a|b|n"]], "t|a|t|b|n"],
	["one of two equal lines removed", "a|t|b|t|c", [["a|t|b|c", "n|t|b|t|c"]], "n|t|b|c"],
	["fixed indentation", "1. a|- x|2. b", [["1. a|   - x|2. b", "1. a|- x|2. n"]], "1. a|   - x|2. n"],
	["a new order", "a|b|c|d", [["b|a|c|d", "a|b|c|n"]], "b|a|c|n"],
	[
		"an edit that is adopted, then dropped",
		"a|b",
		[
			["a|x|b", "a|x|b|n"],
			["", "a|b|m"],
		],
		"a|x|b|m",
	],
	[
		"an edit that is adopted beside a change",
		"a|b",
		[
			["a|x", "n|x|m"],
			["", "n|b|m"],
		],
		"n|x|m",
	],
	[
		"a removal that is adopted, then undone",
		"a|b|c",
		[
			["a|c", "a|c|n"],
			["", "a|b|c|m"],
		],
		"a|c|m",
	],
	[
		"an adopted line that the user removes",
		"a|b",
		[
			["a|x|b", "a|x|b|n"],
			["a|b|n", "a|x|b|m"],
			["", "a|x|b|o"],
		],
		"a|b|o",
	],
	[
		"a removed line that the user restores",
		"a|b|c",
		[
			["a|c", "a|c|n"],
			["a|b|c|n", "a|c|m"],
		],
		"a|b|c|m",
	],
	[
		"progress",
		"1. a|2. b|3. c",
		[["1. [x] a|2. [x] b|3. c", "1. n|2. b|3. a|4. [x] c"]],
		"1. n|2. [x] b|3. [x] a|4. c",
	],
	["progress of equal steps", "1. t|2. a|3. t", [["1. [x] t|2. a|3. t", "1. a|2. t"]], "1. a|2. t"],
	["two edits of one line", "a|b", [["a|x", "a|n"]], "conflict"],
	["a rewording of a removed line", "a|b|c", [["a|c", "a|b2|c"]], "conflict"],
	[
		"a rewording of an adopted line",
		"a|b",
		[
			["a|x|b", "a|x|b"],
			["", "a|x2|b"],
		],
		"conflict",
	],
	["a removed line that the agent moves", "a|b|c|d", [["b|c|d", "b|c|d|a"]], "conflict"],
	["an unknown base", "", [["a|b", "a|n"]], "conflict"],
	[
		"an unknown base, extended",
		"",
		[
			["a|b", "a|n|b"],
			["", "a|b"],
		],
		"a|b",
	],
])("a revision after %s", ([, baseText, revisions, expected]) => {
	expect(applyRevisions(baseText, ...revisions)).toBe(expected);
});

test("the changes omit renumbering and progress", () => {
	expect(listChanges("1. [x] a\n2. b\n3. c", "1. n\n2. a\n3. c")).toEqual(["+ 1. n", "- 2. b"]);
});

test("no sequence of edits and revisions loses a line that the user added, or restores one that they removed", async () => {
	const action = fc.record({
		actor: fc.constantFrom("user", "agent", "stale agent"),
		operation: fc.constantFrom("insert", "replace", "remove", "insert blank"),
		position: fc.nat(),
	});
	const property = fc.property(fc.array(action, { maxLength: 30, size: "max" }), (actions) => {
		let lines = ["goal", "", "first", "second", "", "third"];
		let agentLines = lines;
		let base = { text: lines.join("\n") };
		const [addedLines, removedLines] = [new Set(), new Set()];
		for (const [index, { actor, operation, position }] of actions.entries()) {
			const sourceLines = actor === "stale agent" ? agentLines : lines;
			const newLines = { remove: [], "insert blank": [""] }[operation] ?? [`${actor} line ${index}`];
			const deleteCount = operation.startsWith("insert") ? 0 : 1;
			const text = sourceLines
				.toSpliced(position % (sourceLines.length + 1), deleteCount, ...newLines)
				.join("\n")
				.trim();
			if (!text) continue;
			if (actor === "user") {
				const editedLines = text.split("\n");
				for (const line of lines) if (line && !editedLines.includes(line)) removedLines.add(line);
				for (const line of newLines) if (line) addedLines.add(line);
				lines = editedLines;
				continue;
			}
			const result = mergeRevision(base, lines.join("\n"), text, actor === "agent");
			if (!result) continue;
			[lines, agentLines, base] = [result.text.split("\n"), text.split("\n"), result.base];
			expect(lines.filter((line) => line.startsWith("user")).sort()).toEqual(
				[...addedLines.difference(removedLines)].sort(),
			);
			expect(lines.filter((line) => removedLines.has(line))).toEqual([]);
		}
	});
	await fc.assert(property, { seed: 20, numRuns: Number(process.env.PI_LAYERS_RUNS ?? 500) });
});
