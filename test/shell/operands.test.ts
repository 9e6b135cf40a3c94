import * as fc from "fast-check";
import { expect, test } from "vitest";
import { listPathOperands } from "../../src/shell/judge.ts";
import { quoteShellWord } from "../../src/shell/quote.ts";

const listPaths = (command) => listPathOperands(command).map(({ path }) => path);

test.for([
	["cat a/$name/b", ["cat", "a/"]],
	['cat "$HOME/a" $other', ["cat", "~/a", "./a"]],
	["cat {a,b}/c", ["cat", "a/c", "b/c"]],
	["sort --files0-from=a", ["sort", "--files0-from=a", "a"]],
	["cat <<EOF\na/b\nEOF", ["cat"]],
])("the operands of %j", ([command, expectedPaths]) => {
	expect(listPaths(command)).toEqual(expectedPaths);
});

test("only an unquoted wildcard is a glob", () => {
	const globs = listPathOperands(`ls a* b? c[de] {f,g}* "h*" 'i*' j\\*`).filter(({ isGlob }) => isGlob);
	expect(globs.map(({ path }) => path)).toEqual(["a*", "b?", "c[de]", "f*", "g*"]);
});

test("a quoted path is found as it is, at any depth", async () => {
	const wrappers = [
		(command) => `bash -c ${quoteShellWord(command)}`,
		(command) => `echo "$(${command})"`,
		(command) => `if true; then ${command} | head; fi`,
	];
	const property = fc.property(
		fc.string({ minLength: 1 }),
		fc.array(fc.constantFrom(...wrappers), { maxLength: 3 }),
		(name, nesting) => {
			const command = nesting.reduce((inner, wrap) => wrap(inner), `cat ${quoteShellWord(`../${name}`)}`);
			expect(listPaths(command)).toContain(`../${name}`);
		},
	);
	await fc.assert(property, { seed: 1, numRuns: 300 });
});
