import type { Call } from "../core/call.ts";
import { checkDialect } from "../core/dialects.ts";
import { recordAssignmentWord } from "../core/environment.ts";
import { checkOperand, type Options } from "../core/options.ts";
import {
	createOpaqueRule,
	createOptionRule,
	createSingleOptionRule,
	type OptionSpec,
	RUNS_CODE,
	type Rule,
	type RuleTable,
} from "../core/rule.ts";
import { createScanner } from "../core/scanner.ts";
import { splitNames } from "../core/text.ts";

/** Returns a rule for a program that runs the command after its options and `operandCount` operands. */
function createWrapperRule(spec: OptionSpec, operandCount = 0): Rule {
	return createOptionRule({
		flags: "",
		stopsAtOperand: true,
		fallback(call, { firstOperandIndex }) {
			for (const word of call.words.slice(firstOperandIndex, firstOperandIndex + operandCount))
				checkOperand(call, word);
			call.classifyWrapped(firstOperandIndex + operandCount);
		},
		...spec,
	});
}

function classifyAfterAssignments(call: Call, options: Options): void {
	const { words } = call;
	let index = words[options.firstOperandIndex] === "-" ? options.firstOperandIndex + 1 : options.firstOperandIndex;
	for (; words[index]?.includes("="); index++) {
		checkOperand(call, words[index] as string);
		recordAssignmentWord(words[index] as string, call.inspection);
	}
	call.classifyWrapped(index);
}

const envRule = createWrapperRule({
	values: "-u --unset -C --chdir -S --split-string",
	flags: "-i --ignore-environment -0 --null -v",
	fallback(call, options) {
		const [text] = options.getValues("-S --split-string");
		if (text === undefined) return classifyAfterAssignments(call, options);
		call.reportUnknown("splits its own command line", "-S");
		call.classifyScript(text);
	},
});

const sudoRule = createWrapperRule({
	values: "-u --user -g --group -p --prompt -D --chdir -C",
	flags: "-E --preserve-env -H --set-home -n --non-interactive -S -k -K -v -l --list -e --edit -b -A -P",
	writes: "-e --edit",
	description: "edits files",
	readOnlyOptions: "-l --list",
	fallback: classifyAfterAssignments,
});

const SHELL_FLAGS = "-c -e -u -x -v -l -n -f -s -E -a -p -r --login --norc --noprofile --posix --verbose";

const scanShell = createScanner({ values: "-o -O", flags: SHELL_FLAGS, stopsAtOperand: true });

const shellRule: Rule = (call) => {
	const options = scanShell(call);
	const operand = call.words[options.firstOperandIndex];
	// A shell parses `-oc pipefail` as two options, and `+n` negates `-n`.
	if (options.getValues("-o -O").some((name) => name.length < 5 || name === "keyword") || operand?.[0] === "+") {
		return call.reportUnknown("has options that the guard does not know");
	}
	if (options.has("-n")) return;
	for (const word of call.words.slice(options.firstOperandIndex + 1)) call.inspection.recordLiteral(word);
	checkDialect(call.name, (options.has("-c") ? operand : call.stdin) ?? "", call.inspection);
	if (options.has("-c")) call.classifyScript(operand ?? "");
	else if (operand !== undefined && operand !== "-" && !options.has("-s"))
		call.reportAllowable(RUNS_CODE, options.firstOperandIndex + 1);
	else if (call.stdin !== undefined) call.classifyScript(call.stdin);
	else call.reportUnknown("runs commands from its input");
};

const watchRule = createWrapperRule({
	values: "-n --interval",
	flags: "-d --differences -t --no-title -b -e -g -c --color -p -w -x --exec",
	fallback(call, options) {
		if (options.has("-x --exec")) call.classifyWrapped(options.firstOperandIndex);
		else call.classifyScript(call.words.slice(options.firstOperandIndex).join(" "));
	},
});

const hyperfineRule = createOptionRule({
	values: "-w --warmup -r --runs -m --min-runs -M --max-runs -n --command-name --style",
	flags: "-N -i --ignore-failure --show-output",
	outputs: "--export-json --export-csv --export-markdown",
	fallback(call, { operands }) {
		for (const text of operands) call.classifyScript(text);
	},
});

/** rtk shortens the output of the command after it. A few of its own subcommands have the names of shell builtins. */
const rtkRule = createWrapperRule({
	flags: "-v -u --verbose --ultra-compact --skip-env",
	fallback(call, { firstOperandIndex }) {
		const action = call.words[firstOperandIndex] ?? "";
		if (action === "proxy") call.classifyLaunched(firstOperandIndex + 1);
		else if (splitNames("test err summary run").includes(action))
			call.classifyScript(call.words.slice(firstOperandIndex + 1).join(" "));
		else if (action === "init") call.reportWrite("changes settings", action);
		else if (!splitNames("read smart json log deps gain").includes(action)) call.classifyLaunched(firstOperandIndex);
	},
});

const opaqueWrapperRule = createOpaqueRule("runs commands that the guard cannot see");

const scanFlock = createScanner({ values: "-w --timeout -E", stopsAtOperand: true });

/** flock creates its lock file, so the nested command is classified for writes only. */
const flockRule: Rule = (call) => {
	const { firstOperandIndex } = scanFlock(call);
	opaqueWrapperRule(call);
	call.inspection.scanForWrites(() =>
		call.words[firstOperandIndex + 1] === "-c"
			? call.classifyScript(call.words[firstOperandIndex + 2] ?? "")
			: call.classifyWrapped(firstOperandIndex + 1),
	);
};

export const wrapperRules: RuleTable = {
	rules: {
		env: envRule,
		"cross-env": createWrapperRule({ fallback: classifyAfterAssignments }),
		"sudo doas": sudoRule,
		"bash sh zsh dash ksh ash": shellRule,
		command: createWrapperRule({ flags: "-p -v -V", readOnlyOptions: "-v -V" }),
		"builtin nohup busybox chronic unbuffer": createWrapperRule({}),
		exec: createWrapperRule({ flags: "-c -l" }),
		"timeout gtimeout": createWrapperRule(
			{ values: "-k --kill-after -s --signal", flags: "--preserve-status --foreground -v --verbose" },
			1,
		),
		time: createWrapperRule({
			values: "-f --format",
			flags: "-p -v --verbose -l -a -q --portability",
			outputs: "-o --output",
		}),
		nice: createWrapperRule({ values: "-n --adjustment", flags: "-0 -1 -2 -3 -4 -5 -6 -7 -8 -9" }),
		ionice: createWrapperRule({ values: "-c --class -n --classdata", flags: "-t" }),
		stdbuf: createWrapperRule({ values: "-i -o -e --input --output --error" }),
		setsid: createWrapperRule({ flags: "-f -w -c" }),
		taskset: createWrapperRule({ flags: "-c --cpu-list" }, 1),
		caffeinate: createWrapperRule({ values: "-t", flags: "-d -i -m -s -u" }),
		"strace ltrace": createWrapperRule({ values: "-e -s", flags: "-f -c -t -T -y -q -r -v", outputs: "-o" }),
		"xvfb-run": createWrapperRule({ values: "-s -n", flags: "-a --auto-servernum" }),
		rtk: rtkRule,
		watch: watchRule,
		hyperfine: hyperfineRule,
		flock: flockRule,
		"ssh tmux": createSingleOptionRule("-V", opaqueWrapperRule),
		"su chroot nsenter unshare script screen entr watchexec nix-shell direnv dotenv valgrind gdb lldb perf":
			opaqueWrapperRule,
	},
};
