import * as fc from "fast-check";
import { expect, test } from "vitest";
import { classifyCommand } from "../../src/shell/index.ts";
import { analyzeCommand, findBlockedEntry, inspectCommand } from "../../src/shell/judge.ts";
import { COMMAND_SETS, loadCommands } from "./commands.ts";

const RUN_OPTIONS = { seed: 20, numRuns: 3000 };
const labelledCommands = COMMAND_SETS.flatMap(loadCommands);
const anyCommand = fc.constantFrom(...labelledCommands.map(({ command }) => command));
const pickByLabel = (expectedLabel) =>
	fc.constantFrom(...labelledCommands.filter(({ label }) => label === expectedLabel).map(({ command }) => command));

const quoteForShell = (text) => `'${text.replaceAll("'", "'\\''")}'`;

/** Each function embeds a command in one syntactic context in which bash runs it. */
const COMMAND_CONTEXTS = [
	(part) => `ls && {\n${part}\n}`,
	(part) => `ls | (\n${part}\n) &`,
	(part) => `if false; then :; elif\n${part}\nthen :; fi`,
	(part) => `for x in a; do\n${part}\ndone`,
	(part) => `until\n${part}\ndo :; done`,
	(part) => `case a in a)\n${part}\n;; esac`,
	(part) => `f() {\n${part}\n}`,
	(part) => `cat <(\n${part}\n)`,
	...[
		"echo @",
		'echo "a@b"',
		"x=@",
		"x=(a @)",
		"x[@]=1",
		"echo ${x[@]}",
		'echo "${x:-@}"',
		"echo ${x/a/@}",
		"echo ${x:@}",
		"echo $((1 + @))",
		"((x[@]))",
		"echo {a,@}",
		"[[ a == @ ]]",
		"cat < @",
		"cat <<< @",
		"cat <<OUTER\n@\nOUTER",
		"for x in @; do :; done",
		"case a in @) ;; esac",
	].map((template) => (part) => template.replace("@", () => `$(\n${part}\n)`)),
	...[
		"bash -c @",
		"eval @",
		"trap @ EXIT",
		"sudo timeout 5 sh -ec @",
		"xargs sh -c @",
		"find . -exec sh -c @ \\;",
		"fd -x sh -c @",
		"sh <<< @",
	].map((template) => (part) => template.replace("@", () => quoteForShell(part))),
];

const nesting = fc.array(fc.constantFrom(...COMMAND_CONTEXTS), { maxLength: 3 });
const nestCommand = (contexts, part) => contexts.reduce((text, wrapCommand) => wrapCommand(text), part);

test("every syntactic context preserves the verdicts read and write", () => {
	expect(
		COMMAND_CONTEXTS.map((wrapCommand) => wrapCommand("pwd")).filter(
			(text) => classifyCommand(text).verdict !== "read",
		),
	).toEqual([]);
	expect(
		COMMAND_CONTEXTS.map((wrapCommand) => wrapCommand("rm x")).filter(
			(text) => classifyCommand(text).verdict !== "write",
		),
	).toEqual([]);
});

test("any text gets a verdict and a short, printable reason", async () => {
	const syntax = fc.constantFrom(..."'\"`$(){}[]<>|&;\\\n#= \x1b\x9b\0", "$(", "<<", "${", " -");
	const mutatedCommand = fc
		.tuple(anyCommand, fc.nat(80), fc.string({ unit: syntax }))
		.map(([command, offset, noise]) => command.slice(0, offset) + noise + command.slice(offset));
	await fc.assert(
		fc.property(fc.oneof(fc.string({ unit: "binary" }), fc.string({ unit: syntax }), mutatedCommand), (text) => {
			const { verdict, reason } = classifyCommand(text);
			expect(["read", "write", "unknown"]).toContain(verdict);
			expect(reason).toMatch(/^\P{C}{1,160}$/u);
			// Only deep nesting may abort the walk. Here an abort would hide a rule that throws.
			expect(inspectCommand(text).isIncomplete).toBe(false);
		}),
		RUN_OPTIONS,
	);
});

test("a writing part, wherever it is added, never leaves a command a read", async () => {
	await fc.assert(
		fc.property(anyCommand, pickByLabel("write"), nesting, fc.boolean(), (command, part, contexts, isFirst) => {
			const lines = [command, nestCommand(contexts, part)];
			expect(classifyCommand((isFirst ? lines.reverse() : lines).join("\n")).verdict).not.toBe("read");
		}),
		RUN_OPTIONS,
	);
});

test("a redirect or a substitution between any two words never leaves a command a read", async () => {
	const unquoted = pickByLabel("read").filter((command) => !/['"\\#]|<</.test(command));
	await fc.assert(
		fc.property(unquoted, fc.nat(), fc.constantFrom("$(rm x)", "`rm x`", ">(rm x)", "&>f"), (command, offset, part) => {
			const words = command.split(" ");
			expect(classifyCommand(words.toSpliced(offset % (words.length + 1), 0, part).join(" ")).verdict).not.toBe("read");
		}),
		RUN_OPTIONS,
	);
});

test("a blocked command is found in any context, after any other command", async () => {
	await fc.assert(
		fc.property(anyCommand, nesting, (command, contexts) => {
			const script = `${command}\n${nestCommand(contexts, "git -C a push")}`;
			expect(findBlockedEntry(script, ["git push"])).toBe("git push");
		}),
		RUN_OPTIONS,
	);
});

test("no suggested entry allows a known write", () => {
	const allowCommands = [
		...new Set(labelledCommands.flatMap(({ command }) => analyzeCommand(command).suggestedEntries)),
	];
	const writes = labelledCommands
		.map(({ command }) => command)
		.filter((command) => classifyCommand(command).verdict === "write");
	expect(allowCommands.length).toBeGreaterThan(100);
	expect(writes.filter((command) => analyzeCommand(command, { allowCommands }).verdict !== "write")).toEqual([]);
});

test("allowing the suggested entries makes the command a read", async () => {
	const prefix = fc.constantFrom("", "timeout 5 ", "uv run ", "npx ", "./bin/env ", "PYTHONPATH=. ", "xargs ");
	const part = fc.tuple(prefix, fc.oneof(pickByLabel("unknown"), pickByLabel("read"))).map((pair) => pair.join(""));
	await fc.assert(
		fc.property(fc.array(part, { minLength: 1, maxLength: 3 }), nesting, (parts, contexts) => {
			const command = nestCommand(contexts, parts.join("\n"));
			const { suggestedEntries: allowable } = analyzeCommand(command);
			fc.pre(allowable.length > 0);
			expect(analyzeCommand(command, { allowCommands: allowable, blockCommands: [] }).verdict).toBe("read");
		}),
		RUN_OPTIONS,
	);
});
