import { checkSubscript, recordAssignment, recordAssignmentWord } from "../core/environment.ts";
import { VALUE_MARKER } from "../core/markers.ts";
import { checkOperand } from "../core/options.ts";
import {
	combineRules,
	createOptionRule,
	ignoreEnvironment,
	RUNS_CODE,
	type Rule,
	type RuleTable,
} from "../core/rule.ts";
import { createScanner } from "../core/scanner.ts";

/** Records the arguments as literals, since the output may become a computed word. */
const recordArguments: Rule = ({ words, inspection }) => {
	for (let index = 1; index < words.length; index++) {
		const word = words[index] as string;
		if (index > 1 || words.length === 2 || (word !== "-n" && word !== "-e")) inspection.recordLiteral(word);
	}
};

const printfRule: Rule = (call) => {
	const [first = "", second = ""] = call.args;
	if (first.startsWith("-v")) recordAssignment(first.slice(2) || second, VALUE_MARKER, call.inspection);
	recordArguments(call);
};

const declareRule: Rule = (call) => {
	for (const word of call.args) {
		if (!/^[-+]/.test(word)) recordAssignmentWord(word, call.inspection);
		else if (word.includes("n") && call.name !== "export")
			call.reportUnknown("makes one variable stand for another", word);
	}
};

/** Returns a rule for a builtin that assigns input to the variables that its operands name. */
function createInputRule(values: string): Rule {
	return createOptionRule({
		values,
		runs: "-C",
		fallback(call, options) {
			call.inspection.capturesOutput = true;
			const variables = [...options.operands, ...options.getValues("-a")];
			for (const name of variables) recordAssignmentWord(`${name}=${VALUE_MARKER}`, call.inspection);
		},
	});
}

const checkSubscripts: Rule = ({ words, inspection }) => {
	for (const word of words) checkSubscript(word, inspection);
};

const setRule: Rule = (call) => {
	const { args, inspection } = call;
	const start = args.findIndex((word) => !/^[-+][a-zA-Z]+$/.test(word));
	const options = start < 0 ? args : args.slice(0, start);
	// With -k, an argument such as PATH=x goes into the command's environment.
	if (options.some((word) => word.includes("k")) || args.includes("keyword"))
		call.reportUnknown("changes how words are read");
	if (start >= 0) for (const word of args.slice(start)) if (word !== "--") inspection.recordLiteral(word);
};

const sourceRule: Rule = (call) => {
	if (call.words.length > 1) call.reportAllowable(RUNS_CODE, 2);
};

const scanTrap = createScanner({ flags: "-l -p", stopsAtOperand: true });

const trapRule: Rule = (call) => {
	const action = call.words[scanTrap(call).firstOperandIndex];
	if (action && action !== "-") call.classifyScript(action);
};

const aliasRule: Rule = (call) => {
	for (const word of call.args) {
		checkOperand(call, word);
		if (word.includes("=")) call.reportUnknown("changes what a name runs", word);
	}
};

export const builtinRules: RuleTable = {
	reads: `: true false dirs pwd type help exit return break continue shift wait jobs times caller shopt
		umask ulimit unalias logout disown`,
	rules: {
		"cd pushd popd": ignoreEnvironment(({ inspection }) => {
			inspection.changesDirectory = true;
		}),
		"echo yes": ignoreEnvironment(recordArguments),
		printf: ignoreEnvironment(printfRule),
		"export declare typeset local readonly": ignoreEnvironment(declareRule),
		read: ignoreEnvironment(createInputRule("-a -d -i -n -N -p -t -u")),
		"mapfile readarray": ignoreEnvironment(createInputRule("-d -n -O -s -u -C -c")),
		getopts: ignoreEnvironment(createInputRule("")),
		"test [ unset": ignoreEnvironment(checkSubscripts),
		let: ignoreEnvironment(declareRule),
		set: ignoreEnvironment(setRule),
		"source .": sourceRule,
		eval: (call) => call.classifyScript(call.args.join(" ")),
		trap: trapRule,
		alias: aliasRule,
		hash: combineRules(createOptionRule({ runs: "-p" }), aliasRule),
		compgen: createOptionRule({ values: "-A -G -X -P -S", runs: "-C -F -W" }),
		history: createOptionRule({ writes: "-w -a -c -d", description: "changes the history file" }),
	},
};
