import { Call } from "../core/call.ts";
import type { Inspection, Invocation } from "../core/inspection.ts";
import { isComputed, quoteText } from "../core/markers.ts";
import { type Rule, readRule } from "../core/rule.ts";
import { getBaseName } from "../core/text.ts";
import { findRule } from "../rules/index.ts";

const SYSTEM_PROGRAM_PATH =
	/^\/(?:(?:usr\/(?:local\/)?|opt\/homebrew\/)?s?bin|usr\/local\/go\/bin|opt\/(?:mini|ana)?conda\d?\/(?:envs\/[\w-][\w.-]*\/)?bin)\/[^/]+$/;
const BIN_PROGRAM_PATH = /(?:^|\/)\.?bin\/[^/]+$/;
/** Programs that load project files to print their help. */
const LOADS_PROJECT = /^(?:py\.?test|gulp|grunt|rails|flask|nox|tox)$/;

/** Classifies `invocation` by the user's lists and by the rule for its program. */
export function classifyInvocation(invocation: Invocation, inspection: Inspection): void {
	const { words, program = words[0] } = invocation;
	if (program === undefined) return;
	inspection.checkBlocked(words);
	inspection.checkBlocked([program, ...words.slice(1)]);
	const outerAllowLevel = inspection.allowLevel;
	const allowLevel = inspection.context.getAllowLevel(words);
	if (allowLevel === "all" || outerAllowLevel === "none") inspection.allowLevel = allowLevel;
	if (allowLevel !== "none") inspection.findingCount++;
	inspection.enterNode();
	if (inspection.context.redefinedNames.includes(program)) {
		new Call(program, invocation, inspection).reportAllowable("is defined by Pi's shellCommandPrefix");
	}
	const rule = findRule(program);
	if (rule) applyRule(rule, new Call(program, invocation, inspection));
	else classifyUnlisted(new Call(getBaseName(program), invocation, inspection), program);
	inspection.leaveNode();
	inspection.allowLevel = outerAllowLevel;
}

function applyRule(rule: Rule, call: Call): void {
	const { name, inspection } = call;
	const findingCount = inspection.findingCount;
	if (!isVersionOrHelpRequest(call)) rule(call);
	const isReadOnly =
		inspection.findingCount === findingCount && inspection.allowLevel === "none" && !call.hasNestedCommand;
	if (isReadOnly && rule !== readRule && !rule.ignoresEnvironment) inspection.readOnlyPrograms.push(name);
}

function isVersionOrHelpRequest({ name, words }: Call): boolean {
	if (words.length !== 2 || name[0] === ".") return false;
	return words[1] === "--version" || (words[1] === "--help" && !LOADS_PROJECT.test(name));
}

function classifyUnlisted(call: Call, path: string): void {
	const { inspection, words } = call;
	const rule = path === call.name ? undefined : findRule(call.name);
	if (rule && BIN_PROGRAM_PATH.test(path)) applyRule(rule, call);
	if (isComputed(path)) {
		inspection.reportUnknown(`${quoteText(path)} is a computed program name`);
	} else if (rule) {
		if (SYSTEM_PROGRAM_PATH.test(path) || call.hasSuggestion) return;
		// A different file with a known program's name may be an interpreter, so suggest only the whole command.
		if (words.length > 1) call.reportAllowable("is not a system program", words.length);
		else call.reportUnknown("is not a system program");
	} else {
		const hasSubcommand = /^[a-z][a-z:-]*$/.test(words[1] ?? "");
		if (path.includes("/")) call.reportAllowable("runs project code");
		else call.reportAllowable("is not a program that the guard knows", hasSubcommand ? 2 : 1);
		call.scanForWrappedWrites();
	}
}
