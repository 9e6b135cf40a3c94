import { checkAwk } from "../code/awk.ts";
import { type CodeChecker, classifyCode } from "../code/effect.ts";
import { checkSed } from "../code/sed.ts";
import type { Call } from "../core/call.ts";
import type { Options } from "../core/options.ts";
import { createOptionRule, createSubcommandRule, ignoreEnvironment, type RuleTable } from "../core/rule.ts";

const EDITS = "edits files in place";

/** Classifies the program text in the values of the options in `list`, or else in the first operand. */
function classifyProgramText(call: Call, options: Options, list: string, check: CodeChecker): void {
	const programTexts = options.getValues(list);
	classifyCode(
		call,
		programTexts.length > 0 ? programTexts.join("\n") : (call.words[options.firstOperandIndex] ?? ""),
		check,
	);
}

const sedRule = createOptionRule({
	values: "-e --expression -f --file -l --line-length",
	attached: "-i -I",
	allowsAbbreviations: true,
	writes: "-i -I --in-place",
	description: EDITS,
	runs: "-f --file",
	fallback: (call, options) => classifyProgramText(call, options, "-e --expression", checkSed),
});

const awkRule = createOptionRule({
	values: "-F --field-separator -v --assign -f --file -e --source -i --include",
	flags: "-b -c -M -n -N -P -r -S -k --csv --posix --re-interval --sandbox --traditional",
	stopsAtOperand: true,
	fallback(call, options) {
		if (options.getValues("-i --include").some((name) => name.startsWith("inplace")))
			return call.reportWrite(EDITS, "-i inplace");
		const loadOption = options.find("-f --file -i --include");
		if (loadOption) return call.reportUnknown("runs other code", loadOption);
		// With its program in an option, gawk goes on looking for options after an operand.
		if (options.has("-e --source") && call.words.slice(options.firstOperandIndex).some((word) => word[0] === "-")) {
			call.reportUnknown("has options after its operands");
		}
		classifyProgramText(call, options, "-e --source", checkAwk);
	},
});

export const textRules: RuleTable = {
	reads: "jq gojq gron pup",
	rules: {
		"sed gsed": ignoreEnvironment(sedRule),
		"awk gawk mawk nawk": ignoreEnvironment(awkRule),
		"yq xq tomlq jaq": createOptionRule({
			values: "-o --output-format -p --input-format -I --indent",
			writes: "-i --inplace --in-place --split-exp --split-exp-file",
			description: EDITS,
			unknownOptions: "-s",
			runs: "--security-enable-system-operator",
		}),
		htmlq: createOptionRule({ values: "-a -b -f -r", outputs: "-o --output" }),
		xmlstarlet: createSubcommandRule({
			reads: "sel select el elements val validate fo format",
			rules: { "ed edit": createOptionRule({ writes: "-L --inplace", description: EDITS }) },
		}),
		mlr: createOptionRule({
			writes: "-I",
			description: EDITS,
			// The other verbs can redirect or run a command, and so can these options.
			runs: "-s --prepipe --prepipex --load --mload",
			fallback(call, { operands }) {
				const readOnlyVerb = /^(?:cat|head|tail|cut|sort|count|count-distinct|uniq|stats1|summary|top)$/;
				if (!readOnlyVerb.test(operands[0] ?? "") || operands.includes("then"))
					call.reportUnknown("is not known to only read");
			},
		}),
		dasel: createOptionRule({
			values: "-f --file -r -w -t -v -s",
			fallback(call, { operands: [action] }) {
				if (action === "put" || action === "delete") call.reportWrite(EDITS, action);
			},
		}),
		xmllint: createOptionRule({ singleDash: true, values: "-xpath", outputs: "-o -output", runs: "-shell" }),
		"xsv qsv": createOptionRule({
			outputs: "-o --output",
			fallback(call, { operands: [action = ""] }) {
				const readOnlyVerb = /^(?:headers|count|stats|select|search|slice|table|frequency|sort|sample|flatten)$/;
				if (!readOnlyVerb.test(action)) call.reportUnknown("is not known to only read", action);
			},
		}),
	},
};
