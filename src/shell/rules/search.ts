import { createOperandCountRule, createOptionRule, type RuleTable } from "../core/rule.ts";

const EDITS = "edits files in place";

export const searchRules: RuleTable = {
	reads:
		"grep egrep fgrep zgrep zegrep zfgrep bzgrep xzgrep zstdgrep pdfgrep pcregrep pcre2grep locate plocate mlocate",
	writes: "updatedb etags gtags",
	description: "writes an index",
	rules: {
		rg: createOptionRule({
			values: `-e --regexp -f --file -g --glob --iglob -t --type -T --type-not -A -B -C -m -M -r --replace -j -E -d
				--after-context --before-context --context --max-count --max-depth --type-add --sort --color`,
			runs: "--pre --hostname-bin",
		}),
		"ag ack": createOptionRule({
			values: "-A -B -C -G -g -m",
			runs: "--pager --ackrc --output",
			allowsAbbreviations: true,
		}),
		"ast-grep sg": createOptionRule({
			values: "-p --pattern -r --rewrite -l --lang -c --config",
			writes: "-U --update-all -i --interactive",
			description: EDITS,
			fallback(call, options) {
				if (!options.has("-p --pattern") && options.operands[0] !== "scan") call.reportUnknown("is not a plain search");
			},
		}),
		sd: createOptionRule({
			values: "-f --flags -n --max-replacements",
			readOnlyOptions: "-p --preview",
			fallback: createOperandCountRule(2, EDITS),
		}),
		ctags: createOptionRule({
			outputs: "-f -o",
			readOnlyOptions: "-f -o -x --list-languages --list-kinds",
			fallback: (call) => call.reportWrite("writes an index"),
		}),
	},
};
