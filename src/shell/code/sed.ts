import { isSink } from "../core/markers.ts";
import { skipMatch } from "../core/text.ts";
import { type Effect, UNKNOWN_EFFECT } from "./effect.ts";

const WRITES_FILE: Effect = { verdict: "write", description: "writes a file with its w command" };
const RUNS_COMMAND: Effect = { verdict: "unknown", description: "runs a command with its e command" };

const LINE_RANGE = /^\d+(?:,\d+)?p$/;
/** The characters of an address, except regular expressions. */
const ADDRESS = /[\s;\d\uFDD0$,~+!IM{}]*/y;
const SUBSTITUTE_FLAGS = /[gpiImM\d\uFDD0 ]*/y;
const LABEL = /[^;\n}]*/y;
const LINE = /[^\n]*/y;
const TEXT = /(?:[^\\\n]|\\[\s\S]?)*/y;

/** Returns the index after the closing `delimiter`, or -1. If `isPattern`, bracket expressions are skipped. */
function skipDelimited(script: string, start: number, delimiter: string | undefined, isPattern: boolean): number {
	if (start < 0) return -1;
	for (let index = start; index < script.length; index++) {
		const char = script[index];
		if (char === delimiter) return index + 1;
		if (char === "\\") index++;
		else if (char === "[" && isPattern) {
			BRACKETS.lastIndex = index;
			if (!BRACKETS.test(script)) return -1;
			index = BRACKETS.lastIndex - 1;
		}
	}
	return -1;
}

const BRACKETS = /\[\^?\]?(?:\[:\w+:\]|\[(?![:.=])|[^\][\n])*\]/y;

export function checkSed(script: string): Effect | undefined {
	if (LINE_RANGE.test(script)) return undefined;
	let index = 0;
	while (index >= 0) {
		index = skipMatch(ADDRESS, script, index);
		const command = script[index++];
		if (command === undefined) return undefined;
		if (command === "/") {
			index = skipDelimited(script, index, "/", true);
		} else if (command === "\\") {
			index = skipDelimited(script, index + 1, script[index], true);
		} else if (command === "s" || command === "y") {
			// The next iteration parses the flags `w` and `e` as the commands of the same name.
			const delimiter = script[index];
			index = skipDelimited(script, skipDelimited(script, index + 1, delimiter, command === "s"), delimiter, false);
			if (index >= 0) index = skipMatch(SUBSTITUTE_FLAGS, script, index);
		} else if (command === "w" || command === "W") {
			const end = skipMatch(LINE, script, index);
			if (!isSink(script.slice(index, end).trim())) return WRITES_FILE;
			index = end;
		} else if (command === "e") {
			return RUNS_COMMAND;
		} else if ("aic".includes(command)) {
			index = skipMatch(TEXT, script, index);
		} else if ("rR#".includes(command)) {
			index = skipMatch(LINE, script, index);
		} else if (":btT".includes(command)) {
			const end = skipMatch(LABEL, script, index);
			if (!/^ *\w* *$/.test(script.slice(index, end))) return UNKNOWN_EFFECT;
			index = end;
		} else if (!"pPdDnNgGhHxlqQzF=".includes(command)) {
			return UNKNOWN_EFFECT;
		}
	}
	return UNKNOWN_EFFECT;
}
