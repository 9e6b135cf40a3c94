import type { Call } from "../core/call.ts";
import { FILE_MARKER, isComputed, isSink } from "../core/markers.ts";
import { checkOperand, checkValue } from "../core/options.ts";
import { ignoreEnvironment, type Rule, type RuleTable } from "../core/rule.ts";
import { createScanner } from "../core/scanner.ts";
import { splitNames } from "../core/text.ts";

const FIND_VALUES = `-name -iname -path -ipath -wholename -iwholename -regex -iregex -regextype -lname -ilname -type -xtype
	-maxdepth -mindepth -size -perm -user -group -uid -gid -links -inum -samefile -fstype -newer -anewer -cnewer -mtime
	-atime -ctime -Btime -mmin -amin -cmin -used -printf -context -files0-from -D -flags`;
const FIND_FLAGS = `-H -L -P -E -X -s -x -d -o -or -a -and -not -print -print0 -ls -prune -quit -empty -true -false -depth -xdev
	-mount -follow -daystart -noleaf -nouser -nogroup -readable -writable -executable -ignore_readdir_race -nowarn -O1 -O2 -O3`;

function replacePlaceholders(words: readonly string[], placeholder: string | RegExp): string[] {
	return words.map((word) =>
		word.includes(typeof placeholder === "string" ? placeholder : "{")
			? word.replaceAll(placeholder, FILE_MARKER)
			: word,
	);
}

function findExecEnd(words: readonly string[], start: number): number {
	let end = start;
	while (end < words.length && words[end] !== ";" && !(words[end] === "+" && words[end - 1] === "{}")) end++;
	return end;
}

const findRule: Rule = (call) => {
	const { words } = call;
	let isInExpression = false;
	for (let index = 1; index < words.length; index++) {
		const word = words[index] as string;
		if (word[0] !== "-") {
			if (isInExpression && isComputed(word)) call.reportUnknown("gets a computed word that could be an action");
			else checkOperand(call, word);
			continue;
		}
		isInExpression ||= word.length > 2;
		if (splitNames(FIND_VALUES).includes(word) || (word.length === 8 && /^-newer[aBcm][aBcmt]$/.test(word))) {
			checkValue(call, words[++index]);
		} else if (splitNames("-exec -execdir -ok -okdir").includes(word)) {
			const end = findExecEnd(words, index + 1);
			const command = replacePlaceholders(words.slice(index + 1, end), "{}");
			for (const part of command) checkValue(call, part);
			// Two markers represent many files, for programs that write to their second operand.
			call.classifySpawned(words[end] === "+" ? [...command, FILE_MARKER] : command);
			index = end;
		} else if (word === "-delete") {
			call.reportWrite("deletes files", word);
		} else if (splitNames("-fprint -fprint0 -fprintf -fls").includes(word)) {
			if (!isSink(words[++index] ?? "")) call.reportWrite("writes a file", word);
			if (word === "-fprintf") index++;
		} else if (!splitNames(FIND_FLAGS).includes(word)) {
			call.reportUnknown("is an option that the guard does not know", word);
		}
	}
};

/** Classifies `command` with file markers in place of `placeholder`, or appended if it has none. */
function classifyWithFiles(call: Call, command: readonly string[], placeholder: RegExp): void {
	const expandedWords = replacePlaceholders(command, placeholder);
	if (command.length > 0)
		call.classifySpawned(
			expandedWords.some((word) => word.includes(FILE_MARKER))
				? expandedWords
				: [...expandedWords, FILE_MARKER, FILE_MARKER],
		);
}

const PLACEHOLDER = /\{(?:\/\/|\/\.|[./])?\}/g;
const FD_EXEC = /^(?:-[HIusigFaLp01l]*[xX]|--exec(?:-batch)?)$/;

const fdRule: Rule = (call) => {
	const { words } = call;
	for (let index = 1; index < words.length; index++) {
		const word = words[index] as string;
		if (FD_EXEC.test(word)) {
			const semicolon = words.indexOf(";", index);
			const end = semicolon < 0 ? words.length : semicolon;
			classifyWithFiles(call, words.slice(index + 1, end), PLACEHOLDER);
			index = end;
		} else if (/^-[^-teEdSco]*[xX]|^--exec/.test(word) || (word[0] === "-" && isComputed(word.slice(0, 3)))) {
			call.reportUnknown("runs other code", word);
		} else {
			checkOperand(call, word);
		}
	}
};

const scanXargs = createScanner({
	values: `-I -J -n --max-args -P --max-procs -L --max-lines -d --delimiter -a --arg-file -s --max-chars -E -R -S`,
	attached: "-i -l -e",
	flags: "-0 --null -r --no-run-if-empty -t --verbose -x --exit -p -o --replace",
	stopsAtOperand: true,
});

const xargsRule: Rule = (call) => {
	const options = scanXargs(call);
	const command = call.words.slice(options.firstOperandIndex);
	if (command.length === 0) return;
	const placeholder = options.getValues("-I -J -i --replace").at(-1);
	call.classifySpawned(
		placeholder === undefined
			? [...command, FILE_MARKER, FILE_MARKER]
			: replacePlaceholders(command, placeholder || "{}"),
	);
};

const scanParallel = createScanner({
	values: "-j --jobs -n -N",
	flags: "-k --keep-order -0 --null -X -m --bar --tag --will-cite",
	stopsAtOperand: true,
});

const parallelRule: Rule = (call) => {
	const { firstOperandIndex } = scanParallel(call);
	const rest = call.words.slice(firstOperandIndex);
	const separator = rest.findIndex((word) => word.startsWith(":::"));
	const text = replacePlaceholders(separator < 0 ? rest : rest.slice(0, separator), PLACEHOLDER).join(" ");
	if (separator >= 0) for (const word of rest.slice(separator)) call.inspection.recordLiteral(word);
	call.inspection.capturesOutput = true;
	if (text === "" || text.includes("{=")) call.reportUnknown("runs commands that the guard cannot see");
	else call.classifyScript(text.includes(FILE_MARKER) ? text : `${text} ${FILE_MARKER} ${FILE_MARKER}`);
};

export const findRules: RuleTable = {
	rules: {
		"find gfind": ignoreEnvironment(findRule),
		"fd fdfind": ignoreEnvironment(fdRule),
		xargs: xargsRule,
		parallel: parallelRule,
	},
};
