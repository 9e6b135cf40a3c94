import { type CodeChecker, classifyCode, WRITE_EFFECT } from "../code/effect.ts";
import { checkJavaScript } from "../code/javascript.ts";
import { checkPerl, checkRuby } from "../code/perl-and-ruby.ts";
import type { Call } from "../core/call.ts";
import { createOptionRule, createSingleOptionRule, RUNS_CODE, type Rule, type RuleTable } from "../core/rule.ts";
import { createScanner } from "../core/scanner.ts";

export function classifyJavaScript(call: Call, code: string): void {
	classifyCode(call, code, checkJavaScript);
}

/** Classifies an interpreter with no inline code, which runs the file at `firstOperandIndex`, or else stdin. */
export function classifyFileOrStdin(call: Call, firstOperandIndex: number, check: CodeChecker): void {
	const file = call.words[firstOperandIndex];
	if (file !== undefined && file !== "-" && file !== "/dev/stdin")
		call.reportAllowable(RUNS_CODE, firstOperandIndex + 1);
	else if (call.stdin !== undefined) classifyCode(call, call.stdin, check);
	else call.reportUnknown("runs code from its input");
}

const scanInterpreter = createScanner({ stopsAtOperand: true, singleDash: true, values: "-cp -classpath" });

/** The rule for an interpreter with no code checker. An entry is suggested only if the command names a file. */
export const scriptFileRule: Rule = (call) => {
	const { firstOperandIndex, names } = scanInterpreter(call);
	const isInline = names.some((name) => /^-(?:[ceErp]|eval|[cC]ommand)$/.test(name));
	const file = call.words[firstOperandIndex];
	if (isInline || file === undefined || /^(?:-|watch)$/.test(file))
		call.reportUnknown("runs code that the guard cannot see");
	else call.reportAllowable(RUNS_CODE, firstOperandIndex + 1);
};

const NODE_CODE = "-e -eval -p -print -pe";

const scanNode = createScanner({
	values: `${NODE_CODE} -r -require -import -loader -input-type -env-file`,
	singleDash: true,
	stopsAtOperand: true,
});

const nodeRule: Rule = (call) => {
	const options = scanNode(call);
	const code = options.getValues(NODE_CODE);
	const hasOnlySafeOptions = options.names.every((name) =>
		/^-(?:e|eval|p|print|pe|c|check|v|input-type|no-warnings)$/.test(name),
	);
	if (code.length > 0) {
		const hasMoreOptions = [...code, ...call.words.slice(options.firstOperandIndex)].some((word) =>
			word.startsWith("-"),
		);
		if (!hasOnlySafeOptions || hasMoreOptions) call.reportUnknown("has options that can load other code");
		for (const text of code) classifyJavaScript(call, text);
	} else if (options.has("-test")) {
		call.reportAllowable(RUNS_CODE, call.words.indexOf("--test") + 1 || call.words.length);
	} else if (!hasOnlySafeOptions || !options.has("-c -check -v")) {
		if (!hasOnlySafeOptions && options.firstOperandIndex === call.words.length)
			call.reportUnknown("has options that can load other code");
		classifyFileOrStdin(call, options.firstOperandIndex, checkJavaScript);
	}
};

const PERL_MODULES = /^(?:strict|warnings|utf8|JSON(?:::PP)?|List::Util|Data::Dumper|POSIX)$/;

/** Perl and Ruby share `-e`, `-n`, `-p` and `-i`. */
function createOneLinerRule(check: CodeChecker, flags: string, readOnlyOptions: string): Rule {
	return createOptionRule({
		values: "-e -E -I -r",
		attached: "-i -F -M -m -C -V",
		flags: `-n -p -l -a -w -W -0 -1 -2 -3 -4 -5 -6 -7 -v -c ${flags}`,
		stopsAtOperand: true,
		writes: "-i",
		description: "edits files in place",
		fallback(call, options) {
			const code = options.getValues("-e -E");
			const loadsModule = options
				.getValues("-M -m -r -I")
				.some((name) => !PERL_MODULES.test(name) && !/^(?:json|yaml)$/.test(name));
			if (code.length === 0 && options.has(readOnlyOptions) && !loadsModule) return;
			if (code.length === 0 && options.firstOperandIndex < call.words.length)
				return classifyFileOrStdin(call, options.firstOperandIndex, check);
			if (loadsModule || options.getValues("-F").some((pattern) => pattern.length > 4))
				call.reportUnknown("loads other code");
			// Perl opens an operand such as `cmd|` or `>file` as a command or for writing.
			if (call.words.slice(options.firstOperandIndex).some((word) => /[|>]|^-i/.test(word)))
				call.reportUnknown("may not just read a file");
			if (code.length > 0) classifyCode(call, code.join("\n"), check);
			else classifyFileOrStdin(call, options.firstOperandIndex, check);
		},
	});
}

const phpRule: Rule = (call) => {
	const [first = "", second = ""] = call.args;
	if (first === "-r" && /\b(?:file_put_contents|unlink|mkdir|rmdir|rename)\(/.test(second))
		call.reportWrite(WRITE_EFFECT.description);
	else if (first === "artisan" && /^(?:make:|migrate(?!:status)|db:seed|key:generate)/.test(second))
		call.reportWrite("makes changes");
	else if (!/^(?:-l|-v|-m|-i|--ini)$/.test(first) || call.args.slice(1).some((word) => word[0] === "-"))
		scriptFileRule(call);
};

export const interpreterRules: RuleTable = {
	rules: {
		"node nodejs": nodeRule,
		perl: createSingleOptionRule("-v", createOneLinerRule(checkPerl, "-g -T -t", "-V")),
		ruby: createSingleOptionRule("-v", createOneLinerRule(checkRuby, "", "-c")),
		php: phpRule,
		[`tsx ts-node vite-node nodemon zx lua luajit Rscript R julia java scala groovy kotlin elixir escript tclsh expect fish
			csh tcsh pwsh powershell nu ipython irb`]: createSingleOptionRule("-v -version", scriptFileRule),
	},
};
