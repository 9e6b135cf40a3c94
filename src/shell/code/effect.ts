import type { Call } from "../core/call.ts";
import { isComputed } from "../core/markers.ts";

/** The reason why inline code is not read-only. */
export interface Effect {
	verdict: "write" | "unknown";
	/** The predicate of the reason, which follows the program's name. */
	description: string;
}

/** Returns the effect of `code`, or `undefined` if it is read-only. */
export type CodeChecker = (code: string) => Effect | undefined;

export const WRITE_EFFECT: Effect = { verdict: "write", description: "runs inline code that writes" };
export const UNKNOWN_EFFECT: Effect = {
	verdict: "unknown",
	description: "runs inline code that the guard cannot judge",
};

/** The checks use regular expressions, some of which take more than linear time. */
const MAX_CODE_LENGTH = 16_000;

export function classifyCode(call: Call, code: string, check: CodeChecker): void {
	if (isComputed(code)) call.inspection.recordComputedOperand(call.name);
	const effect = check(code.slice(0, MAX_CODE_LENGTH)) ?? (code.length > MAX_CODE_LENGTH ? UNKNOWN_EFFECT : undefined);
	if (effect) call[effect.verdict === "write" ? "reportWrite" : "reportUnknown"](effect.description);
	if (effect === UNKNOWN_EFFECT) scanShellCalls(call, code.slice(0, MAX_CODE_LENGTH));
}

const SHELL_CALL = /\((?<=\b(?:system|execSync|subprocess\.\w+)\()\s*(?:"([^"\\]*)"|'([^'\\]*)'|\[([^[\]]*)\])/g;

/** Classifies the literal shell commands in `code`. A write in one makes the unknown code a write. */
function scanShellCalls(call: Call, code: string): void {
	for (const [, doubleQuoted, singleQuoted, list] of code.matchAll(SHELL_CALL)) {
		const text = doubleQuoted ?? singleQuoted ?? list?.replace(/\s*,\s*/g, " ") ?? "";
		call.inspection.scanForWrites(() => call.classifyScript(text));
	}
}

/** Returns true if `code` has a non-numeric shell expansion, which may be any code outside a string literal. */
export function hasComputedText(code: string): boolean {
	return /[\uFDD1-\uFDD3]/.test(code);
}

/** Returns the arguments of the call whose `(` is at `parenthesisIndex`. The literals in `code` must be masked. */
export function parseCallArguments(code: string, parenthesisIndex: number): string[] {
	const args: string[] = [];
	let depth = 0;
	let start = parenthesisIndex + 1;
	for (let index = parenthesisIndex; index < code.length; index++) {
		const char = code[index] as string;
		if (char === "(" || char === "[" || char === "{") depth++;
		else if (char === ")" || char === "]" || char === "}") depth--;
		if (depth === 0 || (depth === 1 && char === ",")) {
			const argument = code.slice(start, index).trim();
			if (argument) args.push(argument);
			start = index + 1;
		}
		if (depth === 0) break;
	}
	return args;
}
