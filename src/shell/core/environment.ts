import type { Inspection } from "./inspection.ts";
import { NUMBER_MARKER, quoteText, VALUE_MARKER, WORDS_MARKER } from "./markers.ts";

/** Variables that change which code any later command runs. */
const CODE_LOADING_VARIABLE =
	/^(?:PATH|LD_(?:PRELOAD|LIBRARY_PATH|AUDIT|DEBUG_OUTPUT|PROFILE\w*)|DYLD_\w+|BASH_(?!REMATCH).+|PS[04]|PROMPT_COMMAND|SHELLOPTS|BASHOPTS|ZDOTDIR|GCONV_PATH|EXECIGNORE|LESS(?:OPEN|CLOSE))$/;

const EVERY_PROGRAM = /^/;

/** Pairs of variables and the programs that those variables can make run code or write. */
const PROGRAM_VARIABLES: readonly (readonly [variable: RegExp, programs: RegExp])[] = [
	[/^GIT_|^SSH_ASKPASS|^GH_(?:PAGER|BROWSER|EDITOR)/, /^(?:git|gh|glab|go|cargo|npm|pip)/],
	[/^PYTHON|^PIP_|^UV_/, /^(?:py|pip|uv|poetry|conda|black|flake8|mypy|isort)/],
	[/^NODE_(?:OPTIONS|PATH|V8_COVERAGE|REDIRECT)|^npm_config_|^NPM_CONFIG_|^YARN_/, EVERY_PROGRAM],
	[/^PERL|^RUBY|^GEM_|^BUNDLE_/, /^(?:perl|ruby|gem|bundle|rubocop|ack)/],
	[/^RUST(?:C|DOC|FMT|UP)|^CARGO/, /^(?:cargo|rust)/],
	[/^GO(?:FLAGS|ROOT|TOOLCHAIN|ENV)$|^(?:CC|CXX|COMPILER_PATH|GCC_EXEC_PREFIX)$/, /^(?:go|gcc|g\+\+|cc|clang)/],
	[/^(?:HOME|SHELL|EDITOR|VISUAL|BROWSER|LESS|GZIP|UNZIP|ZIPOPT|XZ_OPT|MANOPT|SSLKEYLOGFILE)$/, EVERY_PROGRAM],
	[/PAGER$|_CONFIG|_(?:OPTS|OPTIONS|ARGS|COMMAND|HOME)$|^[A-Z_]*(?:GET|SQL|ACK)RC$/, EVERY_PROGRAM],
	[/^RUFF_OUTPUT_FILE$|^TF_(?:CLI_ARGS|LOG_PATH)/, EVERY_PROGRAM],
];

const SAFE_VARIABLE =
	/^(?:GIT_(?:AUTHOR_\w+|COMMITTER_\w+|DIR|WORK_TREE|TERMINAL_PROMPT|OPTIONAL_LOCKS|\w+_PATHSPECS|CONFIG_NOSYSTEM)|PYTHON(?:DONTWRITEBYTECODE|UNBUFFERED|IOENCODING|UTF8|HASHSEED)|CARGO_TERM_\w+|PIP_DISABLE_PIP_VERSION_CHECK|KUBECONFIG|JAVA_HOME)$/;

/** Reports a substitution in an array subscript in `text`. Bash evaluates it, even if quoted, in numbers and names. */
export function checkSubscript(text: string, inspection: Inspection): void {
	const bracketIndex = text.indexOf("[");
	if (bracketIndex > 0 && (text.includes("$(", bracketIndex) || text.includes("`", bracketIndex))) {
		inspection.reportUnknown(`${quoteText(text)} could run a command in a subscript`);
	}
}

export function recordAssignment(name: string, value: string, inspection: Inspection): void {
	checkSubscript(name, inspection);
	checkSubscript(value, inspection);
	inspection.recordLiteral(value);
	const marker = /^[\d\uFDD0]+$/.test(value)
		? NUMBER_MARKER
		: value.includes(WORDS_MARKER)
			? WORDS_MARKER
			: VALUE_MARKER;
	const previousMarker = inspection.variables.get(name);
	if (previousMarker === undefined || marker > previousMarker) inspection.variables.set(name, marker);
	// An earlier use in a loop assumed digits, so record that the value may be an option.
	if (previousMarker === NUMBER_MARKER && marker !== NUMBER_MARKER) inspection.recordLiteral("-");

	// Lower-case variables are local to the script, except for npm's `npm_*`.
	if (/^[a-z]/.test(name) && !name.startsWith("npm_")) return;
	if (CODE_LOADING_VARIABLE.test(name)) {
		inspection.reportUnknown(`${quoteText(`${name}=`)} changes which code runs`);
	} else if (inspection.allowLevel === "none" && !SAFE_VARIABLE.test(name) && !isSafeValue(name, value)) {
		inspection.assignedVariables.push(name);
	}
}

/** Records `word`, a `NAME=value` argument of `env` or `export`. */
export function recordAssignmentWord(word: string, inspection: Inspection): void {
	const equalsIndex = word.indexOf("=");
	const name = equalsIndex < 0 ? word : word.slice(0, equalsIndex);
	if (/[\uFDD0-\uFDD3]/.test(name))
		inspection.reportUnknown(`${quoteText(word)} sets a variable whose name is computed`);
	else if (equalsIndex > 0)
		recordAssignment(name.replace(/\+$/, "").replace(/\[\w*\]$/, ""), word.slice(equalsIndex + 1), inspection);
}

function isSafeValue(name: string, value: string): boolean {
	if (name === "NODE_OPTIONS") return /^--max[-_]old[-_]space[-_]size=\d+$/.test(value);
	return name.endsWith("PAGER") && isPlainPager(value);
}

export function isPlainPager(command: string): boolean {
	return /^(?:|cat|less(?: -[FRSX]+)*|more|false)$/.test(command);
}

export function checkProgramVariables(inspection: Inspection): void {
	for (const [variable, programs] of PROGRAM_VARIABLES) {
		const name = inspection.assignedVariables.find((name) => variable.test(name));
		const program = name && inspection.readOnlyPrograms.find((program) => programs.test(program));
		if (program) inspection.reportUnknown(`${quoteText(`${name}=`)} can make ${quoteText(program)} run other code`);
	}
}
