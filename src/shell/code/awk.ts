import { isSink } from "../core/markers.ts";
import { skipMatch } from "../core/text.ts";
import { type Effect, hasComputedText, UNKNOWN_EFFECT } from "./effect.ts";

const WRITES_FILE: Effect = { verdict: "write", description: "prints to a file" };
const RUNS_COMMAND: Effect = { verdict: "unknown", description: "runs a command" };

const SIDE_EFFECT_SYNTAX = /(?<!\|)\|(?!\|)|[@\uFDD1-\uFDD3]|system/;
const TOKEN = /[ \t]+|\\\n|#.*|"(?:[^"\\\n]|\\[\s\S])*"|[\w.\uFDD0]+|\|\||&&|>=|\+\+|--|[\s\S]/y;
const REGEX = /\/(?:[^/\\[\n]|\\.|\[\^?\]?(?:\[:\w+:\]|\\.|[^\]\\\n])*\])*\//y;
/** After these tokens a slash is a division. Elsewhere it starts a regular expression. */
const ENDS_VALUE = /^(?!(?:print|printf|return|case|else|do|in)$)[\w.\uFDD0")\]]|^(?:\+\+|--)$/;

export function checkAwk(program: string): Effect | undefined {
	const printIndex = program.indexOf("print");
	const couldRedirect = printIndex >= 0 && program.includes(">", printIndex);
	if (!couldRedirect && !SIDE_EFFECT_SYNTAX.test(program)) return undefined;
	let effect: Effect | undefined;
	let previous = "";
	let depth = 0;
	/** The nesting depth at which `>` is a redirect, or -1 outside a print statement. */
	let printDepth = -1;
	let isRedirecting = false;
	/** The depths of open `if (`, `while (` and `for (`, whose closing bracket ends no value. */
	const conditionDepths: number[] = [];
	for (let index = 0; index < program.length;) {
		const pattern = program[index] === "/" && !ENDS_VALUE.test(previous) ? REGEX : TOKEN;
		let token = program.slice(index, skipMatch(pattern, program, index));
		if (token === "" || token === '"') return UNKNOWN_EFFECT;
		index += token.length;
		if (token[0] === " " || token[0] === "\t" || token[0] === "#" || token === "\\\n") continue;
		if (pattern === REGEX) token = '""';
		if (isRedirecting && token !== ">") {
			if (!isSink(token.slice(1, -1))) return WRITES_FILE;
			if (!/^\s*(?:[;}\n]|$)/.test(program.slice(index, index + 40))) effect ??= UNKNOWN_EFFECT;
			isRedirecting = false;
		} else if (token === "(" || token === "[") {
			if (previous === "if" || previous === "while" || previous === "for") conditionDepths.push(depth);
			depth++;
		} else if (token === ")" || token === "]") {
			if (conditionDepths.at(-1) === --depth) {
				conditionDepths.pop();
				token = ";";
			}
		} else if (token === "print" || token === "printf") printDepth = depth;
		else if (token === ";" || token === "}" || (token === "\n" && !/^(?:[,?:\n]|&&|\|\|)$/.test(previous)))
			printDepth = -1;
		else if (token === ">" && depth === printDepth) isRedirecting = true;
		else if (token === "|" || (token.length > 5 && /^[\d.]*system$/.test(token))) effect ??= RUNS_COMMAND;
		else if (token === "@" || (token[0] !== '"' && hasComputedText(token))) effect ??= UNKNOWN_EFFECT;
		previous = token;
	}
	return effect;
}
