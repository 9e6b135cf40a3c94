import {
	type AndOr,
	type Assignment,
	type Command,
	type CompoundList,
	type ParsedScript,
	type PipelineNode,
	parse,
	type TestExpression,
} from "unbash";
import { checkSubscript, recordAssignment } from "../core/environment.ts";
import type { Inspection } from "../core/inspection.ts";
import { quoteText, VALUE_MARKER } from "../core/markers.ts";
import { findRule } from "../rules/index.ts";
import { classifyInvocation } from "./program.ts";
import { walkRedirect } from "./redirect.ts";
import { pushWord, readWord, walkArithmetic } from "./words.ts";

/** The maximum number of characters parsed for one command. A nested script counts again. */
const MAX_PARSED_LENGTH = 200_000;
/** The parser is slowest on invalid nesting, so a longer script is not searched for writes after an error. */
const MAX_INVALID_LENGTH = 4_000;

/** The parser may scan the text again for each substitution and heredoc in it. This bounds their product. */
const MAX_RESCANNED_LENGTH = 4_000_000;

function isTooLong(text: string, inspection: Inspection): boolean {
	if (inspection.parsedLength + text.length > MAX_PARSED_LENGTH) return true;
	return (
		text.length > MAX_INVALID_LENGTH &&
		text.length * (text.match(/\$[({[]|[<>]\(|<</g)?.length ?? 0) > MAX_RESCANNED_LENGTH
	);
}

export function walkText(text: string, inspection: Inspection): void {
	if (isTooLong(text, inspection)) {
		inspection.reportUnknown("the command is too long to judge");
		inspection.checkBlockedInText(text);
		// The first lines of a large here-document still show its redirect target.
		const prefixText = text.slice(0, Math.max(0, text.lastIndexOf("\n", MAX_INVALID_LENGTH)));
		walkScript(parse(prefixText), prefixText.length, inspection);
		return;
	}
	if (text.includes("\0")) inspection.reportUnknown("the command holds a NUL character");
	// A nested shell may not inherit this shell's functions.
	const functions = inspection.functions;
	inspection.functions = new Set();
	const script = parse(text);
	if (script.errors?.length) inspection.checkBlockedInText(text);
	walkScript(script, text.length, inspection, true);
	inspection.functions = functions;
}

export function walkScript(
	script: ParsedScript | undefined,
	length: number,
	inspection: Inspection,
	isTopLevel = false,
): void {
	inspection.parsedLength += length;
	if (!script || inspection.parsedLength > MAX_PARSED_LENGTH) throw new RangeError("nested too deeply");
	const error = script.errors?.[0];
	if (error) {
		inspection.reportUnknown(`the command does not parse: ${quoteText(error.message)}`);
		if (length > MAX_INVALID_LENGTH) return;
	}
	for (const { command, background } of script.commands) {
		walkNode(command, inspection);
		// Only an unconditional definition is known to exist at a later call.
		if (isTopLevel && command.type === "Function" && !background) {
			inspection.functions.add(command.name.value);
		}
	}
}

function walkNode(node: PipelineNode | AndOr | CompoundList, inspection: Inspection): void {
	if (node.type === "Command") {
		walkCommand(node, inspection, undefined);
		return;
	}
	inspection.enterNode();
	switch (node.type) {
		case "CompoundList":
			for (const statement of node.commands) walkNode(statement.command, inspection);
			break;
		case "AndOr":
			for (const command of node.commands) walkNode(command, inspection);
			break;
		case "Pipeline": {
			let pipedText: string | undefined;
			for (const command of node.commands) {
				if (command.type === "Command") {
					pipedText = walkCommand(command, inspection, pipedText);
				} else {
					walkNode(command, inspection);
					pipedText = undefined;
				}
				inspection.hasRedirectedStdin = true;
			}
			break;
		}
		case "Redirected":
			for (const redirect of node.redirects) walkRedirect(redirect, inspection, undefined);
			walkNode(node.command, inspection);
			break;
		case "If":
			for (const branch of [node, ...node.elif]) {
				walkNode(branch.clause, inspection);
				walkNode(branch.then, inspection);
			}
			if (node.else) walkNode(node.else, inspection);
			break;
		case "For":
		case "Select": {
			const values = node.wordlist ? [] : [VALUE_MARKER];
			for (const word of node.wordlist ?? []) pushWord(word, values, inspection);
			for (const value of values) recordAssignment(node.name.value, value, inspection);
			walkNode(node.body, inspection);
			break;
		}
		case "ArithmeticFor":
			for (const expression of [node.initialize, node.test, node.update]) walkArithmetic(expression, inspection);
			walkNode(node.body, inspection);
			break;
		case "While":
			walkNode(node.clause, inspection);
			walkNode(node.body, inspection);
			break;
		case "Case":
			readWord(node.word, inspection);
			for (const item of node.items) {
				for (const pattern of item.pattern) readWord(pattern, inspection);
				walkNode(item.body, inspection);
			}
			break;
		case "Function":
			if (findRule(node.name.value))
				inspection.reportUnknown(`the function ${quoteText(node.name.value)} hides a program`);
			walkNode(node.body, inspection);
			break;
		case "Coproc":
			if (node.name) recordAssignment(readWord(node.name, inspection), VALUE_MARKER, inspection);
			walkNode(node.body, inspection);
			break;
		case "Subshell":
		case "BraceGroup":
			walkNode(node.body, inspection);
			break;
		case "TestCommand":
			walkTest(node.expression, inspection);
			break;
		case "ArithmeticCommand":
			walkArithmetic(node.expression, inspection);
			break;
		default:
			node satisfies never;
	}
	inspection.leaveNode();
}

/** Classifies `command` with `pipedText` as its stdin. Returns its stdout, if that is a literal. */
function walkCommand(command: Command, inspection: Inspection, pipedText: string | undefined): string | undefined {
	let stdin = pipedText;
	for (const item of command.prefix) {
		if (item.type === "Assignment") recordAssignment(item.name, readAssignedValue(item, inspection), inspection);
		else stdin = walkRedirect(item, inspection, stdin);
	}
	if (!command.name) return undefined;
	const words: string[] = [];
	pushWord(command.name, words, inspection);
	let isRedirected = false;
	for (const item of command.suffix) {
		if (item.type === "Word") {
			pushWord(item, words, inspection);
		} else if (item.type === "Assignment") {
			words.push(`${item.name}=${readAssignedValue(item, inspection)}`);
		} else {
			stdin = walkRedirect(item, inspection, stdin);
			isRedirected ||= item.type === "Redirect";
		}
	}
	const [name = "", argument] = words;
	if (inspection.functions.has(name) && !findRule(name)) {
		inspection.checkBlocked(words);
		for (const word of words) inspection.recordLiteral(word);
		return undefined;
	}
	classifyInvocation({ words, stdin }, inspection);
	if (isRedirected) return undefined;
	if (name === "echo" && words.length === 1) return "";
	if (name === "cat" && words.length === 1) return stdin;
	return name === "echo" && words.length === 2 && !argument?.includes("\\") ? argument : undefined;
}

function readAssignedValue({ index, value }: Assignment, inspection: Inspection): string {
	if (index) checkSubscript(`_[${readWord(index, inspection, true)}]`, inspection);
	if (value.type === "Word") {
		// In `a=(…)x`, bash expands the parentheses' content, but the parser treats it as a literal.
		if (value.text[0] === "(") inspection.reportUnknown(`${quoteText(value.text)} is not a plain array`);
		return readWord(value, inspection);
	}
	return ` ${value.elements.map((element) => readWord(element, inspection)).join(" ")}`;
}

function walkTest(node: TestExpression, inspection: Inspection): void {
	inspection.enterNode();
	switch (node.type) {
		case "TestUnary":
			checkSubscript(readWord(node.operand, inspection), inspection);
			break;
		case "TestBinary":
			for (const side of [node.left, node.right]) checkSubscript(readWord(side, inspection), inspection);
			break;
		case "TestLogical":
			for (const operand of node.operands) walkTest(operand, inspection);
			break;
		case "TestNot":
			walkTest(node.operand, inspection);
			break;
		case "TestGroup":
			walkTest(node.expression, inspection);
			break;
	}
	inspection.leaveNode();
}
