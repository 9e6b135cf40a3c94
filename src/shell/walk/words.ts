import type { ArithmeticExpression, HereDoc, ParameterExpansionPart, ParsedScript, Word, WordPart } from "unbash";
import { checkSubscript, recordAssignment } from "../core/environment.ts";
import type { Inspection } from "../core/inspection.ts";
import { NUMBER_MARKER, quoteText, VALUE_MARKER, WORDS_MARKER } from "../core/markers.ts";
import { splitNames } from "../core/text.ts";
import { walkScript } from "./script.ts";

const SIMPLE_BRACES = /^([^\\'"$`{}(]*)\{([^\\'"$`{}(]*,[^\\'"$`{}(]*)\}([^\\'"$`{}(]*)$/;
const MAX_BRACE_WORD_LENGTH = 400;
const PATH_LIKE_VARIABLE = /^(?:[\d@*]|USER|\w*(?:HOME|PWD|DIR|PATH|ROOT|FILE|PREFIX|_ENV|URL|SHA|BRANCH))$/;

/** Programs that print names, paths or revisions, and no arbitrary text. */
const NAME_LISTING_PROGRAMS = `git find fd ls grep rg which command type pwd dirname basename realpath readlink date whoami id uname
	hostname seq pgrep go npm brew pip python python3 rustc docker kubectl gh`;
const NUMERIC_OUTPUT_COMMAND =
	/(?:^|\| ?)(?:wc -[lcw](?: ?<[^|]+)?|nproc|awk -F ?['"]?:['"]? '\{ ?print \$1 ?\}'|cut -d ?['"]?:['"]? -f ?1)(?: ?\| ?(?:head|tail) [-n \d]+)?$/;

const hasGlob = ({ parts = [] }: Word): boolean => parts.some(({ type }) => type === "Glob");

/** Returns `word` after expansion, with markers for computed parts, and classifies the commands inside it. */
export function readWord(word: Word, inspection: Inspection, isQuoted = false): string {
	const text = word.parts ? readParts(word.parts, inspection, isQuoted) : word.value;
	inspection.words.push({ text, isGlob: hasGlob(word) });
	return text;
}

/** Appends the expansion of `word` to `words`. `{a,b}` appends several words. */
export function pushWord(word: Word, words: string[], inspection: Inspection): void {
	const { text } = word;
	const braces = text.length < MAX_BRACE_WORD_LENGTH && text.includes("{") && SIMPLE_BRACES.exec(text);
	if (!braces) {
		words.push(readWord(word, inspection));
		return;
	}
	for (const alternative of (braces[2] ?? "").split(",")) {
		const expanded = `${braces[1]}${alternative}${braces[3]}`;
		if (expanded) words.push(expanded);
		inspection.words.push({ text: expanded, isGlob: hasGlob(word) });
	}
}

export function readHereDoc({ body, delimiter, operator }: HereDoc, inspection: Inspection): string {
	let text = body.text;
	if (!delimiter?.quoted && (text.includes("$") || text.includes("`") || text.includes("\\"))) {
		text = body.parts ? readParts(body.parts, inspection, true) : text.replace(/\\\n|\\([$`\\])/g, "$1");
	}
	return operator === "<<-" ? text.replace(/^\t+/gm, "") : text;
}

function readParts(parts: readonly WordPart[], inspection: Inspection, isQuoted: boolean): string {
	inspection.enterNode();
	let text = "";
	for (let index = 0; index < parts.length; index++) {
		// An expansion before a slash is a directory, quoted or not.
		const isOneWord = isQuoted || (index + 1 < parts.length && parts[index + 1]?.text[0] === "/");
		text += readPart(parts[index] as WordPart, inspection, isOneWord);
	}
	inspection.leaveNode();
	return text;
}

function readPart(part: WordPart, inspection: Inspection, isQuoted: boolean): string {
	switch (part.type) {
		case "Literal":
		case "SingleQuoted":
			return part.value;
		case "AnsiCQuoted":
			return part.value.includes("\0") ? WORDS_MARKER : part.value;
		case "DoubleQuoted":
		case "LocaleString":
			return readParts(part.parts, inspection, true);
		case "Glob":
			return part.parts ? `[${readParts(part.parts, inspection, isQuoted)}]` : part.value;
		case "ExtendedGlob":
			if (part.parts) readParts(part.parts, inspection, isQuoted);
			// In zsh, parentheses without `|` contain glob qualifiers, some of which run a command.
			if (!/^[^'"\\]*\|/.test(part.text))
				inspection.reportUnknown(`${quoteText(part.text)} could run a command in zsh`);
			return VALUE_MARKER;
		case "BraceExpansion":
			if (part.parts) readParts(part.parts, inspection, isQuoted);
			return /^\{\d+\.\.\d+(?:\.\.\d+)?\}$/.test(part.text) ? NUMBER_MARKER : WORDS_MARKER;
		case "SimpleExpansion":
			return getVariableMarker(part.text.slice(1), inspection, isQuoted);
		case "ParameterExpansion":
			return readParameter(part, inspection, isQuoted);
		case "ArithmeticExpansion":
			walkArithmetic(part.expression, inspection);
			return NUMBER_MARKER;
		case "ProcessSubstitution":
			walkSubstitution(part, inspection);
			return `/dev/fd/${NUMBER_MARKER}`;
		case "CommandExpansion":
			walkSubstitution(part, inspection);
			return getOutputMarker(part.text, part.script, isQuoted);
	}
}

function walkSubstitution({ script, text }: { script?: ParsedScript; text: string }, inspection: Inspection): void {
	inspection.capturesOutput = true;
	walkScript(script, text.length, inspection);
}

function getVariableMarker(name: string, inspection: Inspection, isQuoted: boolean): string {
	if (name.length === 1 && "?#$!".includes(name)) return NUMBER_MARKER;
	const marker = inspection.variables.get(name) ?? (PATH_LIKE_VARIABLE.test(name) ? VALUE_MARKER : WORDS_MARKER);
	return isQuoted && marker === WORDS_MARKER ? VALUE_MARKER : marker;
}

function getOutputMarker(text: string, script: ParsedScript | undefined, isQuoted: boolean): string {
	if (script?.commands.length !== 1) return isQuoted ? VALUE_MARKER : WORDS_MARKER;
	if (text.length < 400 && NUMERIC_OUTPUT_COMMAND.test(text.slice(text[0] === "$" ? 2 : 1, -1))) return NUMBER_MARKER;
	if (isQuoted) return VALUE_MARKER;
	const command = script.commands[0]?.command;
	const first = command?.type === "Pipeline" ? command.commands[0] : command;
	return first?.type === "Command" && splitNames(NAME_LISTING_PROGRAMS).includes(first.name?.text ?? "")
		? VALUE_MARKER
		: WORDS_MARKER;
}

function readParameter(part: ParameterExpansionPart, inspection: Inspection, isQuoted: boolean): string {
	const { index, operation, parameter, prefix } = part;
	const readOperand = (word: Word | undefined): string => {
		if (!word) return "";
		const text = readWord(word, inspection, true);
		// Inside double quotes, single quotes here do not stop a substitution.
		if (/\$\(|`/.test(text)) inspection.reportUnknown(`${quoteText(part.text)} could run a command`);
		return text;
	};
	readOperand(index);
	let marker = getVariableMarker(parameter, inspection, isQuoted && index?.text !== "@");
	switch (operation?.type) {
		case "Default": {
			const fallback = readOperand(operation.operand);
			inspection.recordLiteral(fallback);
			if (operation.operator.endsWith("=")) recordAssignment(parameter, fallback, inspection);
			if (marker === NUMBER_MARKER && !/^\d+$/.test(fallback)) marker = VALUE_MARKER;
			break;
		}
		case "Replace":
			readOperand(operation.pattern);
			inspection.recordLiteral(readOperand(operation.replacement));
			if (marker === NUMBER_MARKER) marker = VALUE_MARKER;
			break;
		case "Remove":
		case "CaseModification":
			readOperand(operation.operand);
			break;
		case "Slice":
			readOperand(operation.offset);
			readOperand(operation.length);
			break;
		case "Transform":
		case "Unknown":
			if (!/@[QEAKakUuL]\}$/.test(part.text)) inspection.reportUnknown(`${quoteText(part.text)} could run a command`);
			break;
	}
	return prefix === "#" ? NUMBER_MARKER : prefix === "!" ? WORDS_MARKER : marker;
}

export function walkArithmetic(node: ArithmeticExpression | undefined, inspection: Inspection): void {
	if (!node) return;
	inspection.enterNode();
	switch (node.type) {
		case "ArithmeticBinary":
			if (node.operator === "=" && node.left.type === "ArithmeticWord")
				recordAssignment(node.left.value, NUMBER_MARKER, inspection);
			walkArithmetic(node.left, inspection);
			walkArithmetic(node.right, inspection);
			break;
		case "ArithmeticUnary":
			walkArithmetic(node.operand, inspection);
			break;
		case "ArithmeticTernary":
			for (const branch of [node.test, node.consequent, node.alternate]) walkArithmetic(branch, inspection);
			break;
		case "ArithmeticGroup":
			walkArithmetic(node.expression, inspection);
			break;
		case "ArithmeticWord":
			checkSubscript(`_[${node.parts ? readParts(node.parts, inspection, true) : node.value}]`, inspection);
			break;
		case "ArithmeticCommandExpansion":
			walkSubstitution(node, inspection);
			break;
	}
	inspection.leaveNode();
}
