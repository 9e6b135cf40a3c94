import type { Call } from "./call.ts";
import { isComputed, isSink } from "./markers.ts";
import type { OptionSyntax, Options } from "./options.ts";
import { scanOptions } from "./scanner.ts";
import { splitNames } from "./text.ts";

export interface Rule {
	(call: Call): void;
	/** True if no environment variable gives this program a side effect. */
	ignoresEnvironment?: boolean;
}

const CHANGES = "makes changes";
export const CREATES_ARTIFACTS = "can leave files in the project";
export const RUNS_CODE = "runs project code";

/** The rule for a program that is read-only with any arguments. */
export const readRule: Rule = () => {};

/** Sets `ignoresEnvironment` on `rule` in place, so `rule` must not be shared with other programs. */
export function ignoreEnvironment(rule: Rule): Rule {
	return Object.assign(rule, { isInert: true });
}

/** Returns true if the only argument asks for help. `-h` counts only after a subcommand: `shutdown -h` halts. */
export function isHelpRequest({ words, argumentIndex: at, name }: Call): boolean {
	if (words.length !== at + 1 || name[0] === ".") return false;
	return words[at] === "--help" || (words[at] === "-h" && at > 1);
}

export function createWriteRule(description = CHANGES): Rule {
	return (call) => {
		if (!isHelpRequest(call)) call.reportWrite(description);
	};
}

export const projectCodeRule: Rule = (call) => call.reportAllowable(RUNS_CODE);

/** The rule for a program that writes only if the project's configuration or plugins enable it. */
export const configDependentRule: Rule = (call) => {
	if (!isHelpRequest(call)) call.reportAllowable("can write if the project's files tell it to");
};

/** The rule for a program that may create a lock file, a cache or an environment in the project. */
export const artifactRule: Rule = (call) => {
	if (!isHelpRequest(call)) call.reportAllowable(CREATES_ARTIFACTS);
};

/** The rule for a read-only program that sends its arguments to a host named in the command. */
export const networkRule: Rule = (call) => {
	if (call.words.some(isComputed)) call.inspection.recordComputedRequest(call.name);
};

/** Returns a rule that reports `description` as unknown, and suggests only the whole command as an entry. */
export function createOpaqueRule(description: string): Rule {
	return (call) => {
		const last = call.words.at(-1) ?? "";
		if (call.words.length === call.argumentIndex || last.startsWith("-") || /(?:^|\/)(?:ba|z)?sh$/.test(last))
			call.reportUnknown(description);
		else call.reportAllowable(description, call.words.length);
		call.scanForWrappedWrites();
		// An argument may be a whole script, as in `ssh host 'git push'`.
		for (const text of call.args) if (/\s/.test(text)) call.inspection.checkBlockedInText(text);
	};
}

export function combineRules(...rules: Rule[]): Rule {
	return (call) => {
		for (const rule of rules) rule(call);
	};
}

/** Returns a rule that is read-only if the only argument is in `list`, as in `java -version`, and else `fallback`. */
export function createSingleOptionRule(list: string, fallback: Rule): Rule {
	return (call) => {
		if (
			call.words.length !== call.argumentIndex + 1 ||
			!splitNames(list).includes(call.words[call.argumentIndex] as string)
		)
			fallback(call);
	};
}

/** Programs or subcommands, grouped by effect. Lists and the keys of `rules` are whitespace-separated names. */
export interface RuleTable {
	reads?: string;
	writes?: string;
	/** The predicate of the reason that is reported for the names in `writes`. */
	description?: string;
	/** Names that run the project's code. */
	runs?: string;
	rules?: Record<string, Rule>;
}

export function indexRules(table: RuleTable): Map<string, Rule> {
	const rulesByName = new Map<string, Rule>();
	const addRule = (list: string | undefined, rule: Rule): void => {
		for (const name of splitNames(list)) rulesByName.set(name, rule);
	};
	addRule(table.reads, readRule);
	addRule(table.writes, createWriteRule(table.description));
	addRule(table.runs, projectCodeRule);
	for (const [list, rule] of Object.entries(table.rules ?? {})) addRule(list, rule);
	return rulesByName;
}

export interface SubcommandSpec extends RuleTable, Pick<OptionSyntax, "values" | "flags" | "singleDash"> {
	/** Checks the options before the subcommand. */
	checkGlobalOptions?: (call: Call, options: Options) => void;
	/** The rule if there is no subcommand. By default that is read-only, since it prints help. */
	noSubcommand?: Rule;
	/** The rule for an unlisted subcommand, which is then the last word of `call.name`. */
	unlistedSubcommand?: Rule;
}

const COMMON_FLAGS = "-h --help -v -V --version -q --quiet --verbose --silent --json --no-color --debug";

export const unlistedRule: Rule = (call) => call.reportAllowable("is not known to only read");

export function createSubcommandRule(spec: SubcommandSpec): Rule {
	const { values, singleDash, checkGlobalOptions, noSubcommand, unlistedSubcommand = unlistedRule } = spec;
	const table = indexRules(spec);
	const flags = `${COMMON_FLAGS} ${singleDash ? "-help -version" : ""} ${spec.flags ?? ""}`;
	return (call) => {
		const { words, inspection } = call;
		let index = call.argumentIndex;
		if (words[index]?.[0] === "-") {
			const options = scanOptions(call, { values, flags, singleDash, stopsAtOperand: true });
			checkGlobalOptions?.(call, options);
			index = options.firstOperandIndex;
		}
		if (index >= words.length) return noSubcommand?.(call);
		const word = words[index] as string;
		const rule = table.get(word);
		call.enterSubcommand(index);
		inspection.enterNode();
		if (rule) rule(call);
		else if (isComputed(word)) call.reportUnknown("is a computed subcommand");
		else unlistedSubcommand(call);
		inspection.leaveNode();
	};
}

export interface OptionSpec extends OptionSyntax {
	/** Options that make the command write. */
	writes?: string;
	description?: string;
	/** Options whose value is an output file. `-` and `/dev/null` are not writes. */
	outputs?: string;
	/** Options that run another program or load code. */
	runs?: string;
	/** Options whose effect is unknown. */
	unknownOptions?: string;
	/** Options, such as `--check`, that skip `fallback`. */
	readOnlyOptions?: string;
	/** Options, such as `--dry-run`, that also cancel those in `writes`. */
	dryRun?: string;
	/** Classifies the command if none of the options above decides. By default it is read-only. */
	fallback?: (call: Call, options: Options) => void;
}

export function isOutputFile(path: string): boolean {
	return path !== "-" && !isSink(path);
}

export function createOptionRule(spec: OptionSpec): Rule {
	const { outputs, fallback, description = CHANGES } = spec;
	const syntax = { ...spec, values: `${spec.values ?? ""} ${outputs ?? ""}` };
	return (call) => {
		const options = scanOptions(call, syntax);
		if (options.names.length > 0 && fallback !== projectCodeRule && isHelpRequest(call)) return;
		const codeOption = options.find(spec.runs);
		if (codeOption) call.reportUnknown("runs other code", codeOption);
		const unknownOption = options.find(spec.unknownOptions);
		if (unknownOption) call.reportUnknown("is not known to only read", unknownOption);
		if (options.getValues(outputs).some(isOutputFile)) call.reportWrite("writes a file", options.find(outputs));
		if (options.has(spec.dryRun)) return;
		const writeOption = options.find(spec.writes);
		if (writeOption) call.reportWrite(description, writeOption);
		else if (!options.has(spec.readOnlyOptions)) fallback?.(call, options);
	};
}

/** Returns a rule that reports a write unless one of `readOnlyOptions` is present. */
export function createDryRunRule(readOnlyOptions: string, description?: string, values?: string): Rule {
	return createOptionRule({ readOnlyOptions, values, fallback: createWriteRule(description) });
}

/** Returns a rule for a program whose second operand is an output file. A glob may expand to both operands. */
export function createOutputOperandRule(syntax: OptionSyntax): Rule {
	return createOptionRule({
		...syntax,
		fallback(call, { operands }) {
			if (operands.length === 0) return;
			const [input = "", output] = operands;
			if (output !== undefined && isOutputFile(output)) call.reportWrite("writes a file", `${input} ${output}`);
			else if (/[*?[]/.test(input)) call.reportUnknown("writes to its second operand", input);
		},
	});
}

/** Returns a check that reports a write for more than `maxOperands` operands, as in `git tag v1`. */
export function createOperandCountRule(
	maxOperands: number,
	description = CHANGES,
): (call: Call, options: Options) => void {
	return (call, { operands }) => {
		if (operands.length > maxOperands) call.reportWrite(description, operands.slice(0, maxOperands + 1).join(" "));
	};
}
