import { isComputed, quoteText } from "./markers.ts";
import { getBaseName, splitNames } from "./text.ts";

export type Verdict = "read" | "write" | "unknown";

export interface Classification {
	verdict: Verdict;
	/** A short phrase that names the part of the command that determined `verdict`. It has no control characters. */
	reason: string;
}

/** Which findings an `allowCommands` entry suppresses: none, unknown effects, or writes too. */
export type AllowLevel = "none" | "unknown" | "all";

/** The `allowCommands` entries that would suppress one unknown effect, shortest first. */
export type Suggestion = readonly string[];

/** A parsed entry of a block list. */
export interface BlockEntry {
	text: string;
	/** The words with which a command must start. */
	prefix: readonly string[];
	/** The entry's trailing options, which match at any position after `prefix`. */
	options: readonly string[];
}

/** A word after expansion, with markers for its computed parts. */
export interface ExpandedWord {
	text: string;
	/** True if the shell would replace it with the matching file names. */
	isGlob: boolean;
}

/** One simple command, before its rule is looked up. */
export interface Invocation {
	words: readonly string[];
	/** The text of stdin, if it is a literal in the script. */
	stdin?: string;
	/** The words of the runner that starts this command, such as `npx`. */
	runnerWords?: readonly string[];
	/** The program's name, if it differs from the first word, as in `npx typescript@5`. */
	program?: string;
}

/** The walker's entry points and the caller's options. They are injected so that rules do not import the walker. */
export interface ShellContext {
	walkText(text: string, inspection: Inspection): void;
	classifyInvocation(invocation: Invocation, inspection: Inspection): void;
	isKnownProgram(name: string): boolean;
	getAllowLevel(words: readonly string[]): AllowLevel;
	blockEntries: readonly BlockEntry[];
	redefinedNames: readonly string[];
	isWritable(path: string): boolean;
}

const MAX_DEPTH = 64;
const MAX_UNPARSED_COMMAND_WORDS = 16;
const OPTION_OR_CODE = /(?:^|\s|\\[nt0])--?[a-zA-Z\uFDD0-\uFDD3]|^--?$|[;`]|\$\(/;

/**
 * The state of one walk over a command. Loops and functions make statement order irrelevant, so findings that depend on
 * two statements are computed only in `getClassification`.
 */
export class Inspection {
	readonly context: ShellContext;
	/** The allow level of the current command. Block lists apply at every level. */
	allowLevel: AllowLevel = "none";
	/** True if a pipe or a redirect may supply the stdin of the current command. */
	hasRedirectedStdin = false;
	/** True if the script converts a file's content or a command's output into words. */
	capturesOutput = false;
	/** True if any part of the script may run in another directory. */
	changesDirectory = false;
	/** The number of commands that are not read-only, including allowed ones. */
	findingCount = 0;
	/** The number of characters parsed, including nested scripts. */
	parsedLength = 0;
	/** Maps each assigned variable to the marker for its value. */
	readonly variables = new Map<string, string>();
	functions = new Set<string>();
	/** Assigned variables that may change the behaviour of some programs. */
	readonly assignedVariables: string[] = [];
	/** Programs that are read-only unless one of `assignedVariables` affects them. */
	readonly readOnlyPrograms: string[] = [];
	/** One suggestion for each unknown effect. It is empty if no entry can suppress that effect. */
	readonly suggestions: Suggestion[] = [];
	/** Maps each writable redirect target to the reason to report if it may resolve to another file. */
	readonly redirects = new Map<string, string>();
	/** The literal targets that a redirect other than `>>` opens. */
	readonly truncatedTargets = new Set<string>();

	/** Every word of the script in order. Redirect targets and assigned values are words too. */
	readonly words: ExpandedWord[] = [];

	/** True if the walk was aborted, so that part of the command was not classified. */
	isIncomplete = false;
	/** The first block entry that matched. */
	blockedEntry: string | undefined;

	#depth = 0;
	/** Receives writes while a command that runs indirectly, such as in a container, is classified. */
	#onIndirectWrite: ((reason: string) => void) | undefined;
	#writeReason: string | undefined;
	#unknownReason: string | undefined;
	#computedOperandProgram: string | undefined;
	#computedRequestProgram: string | undefined;
	readonly #literals: string[] = [];
	/** The words of `#literals`. They are collected only if there is a block list. */
	readonly #literalWords = new Set<string>();

	constructor(context: ShellContext) {
		this.context = context;
	}

	reportWrite(reason: string): void {
		if (this.allowLevel === "all") return;
		(this.#onIndirectWrite ?? this.#recordWrite)(reason);
	}

	reportUnknown(reason: string, suggestion: Suggestion = []): void {
		if (this.allowLevel === "none" && !this.#onIndirectWrite) this.#recordUnknown(reason, suggestion);
	}

	/** Records a redirect that writes a file. `path` is `undefined` unless the target is a literal. */
	recordRedirect(reason: string, path: string | undefined, isAppend: boolean): void {
		if (path !== undefined && !isAppend) this.truncatedTargets.add(path);
		if (path === undefined || this.#onIndirectWrite || !this.context.isWritable(path)) this.reportWrite(reason);
		else if (this.allowLevel !== "all") this.redirects.set(path, reason);
	}

	/** Records that the verdict for `program` assumes that a computed word is an operand. */
	recordComputedOperand(program: string): void {
		if (this.allowLevel === "none") this.#computedOperandProgram ??= program;
	}

	/** Records `text`, a literal that may become the value of a computed word. */
	recordLiteral(text: string): void {
		this.#literals.push(text);
		if (this.context.blockEntries.length > 0) for (const word of splitNames(text)) this.#literalWords.add(word);
	}

	/** Records that `program` sends a computed word over the network. */
	recordComputedRequest(program: string): void {
		if (this.allowLevel === "none") this.#computedRequestProgram ??= program;
	}

	/** Records the first block entry that matches the command `words`. */
	checkBlocked(words: readonly string[]): void {
		this.blockedEntry ??= this.context.blockEntries.find((entry) => this.#matchesEntry(entry, words))?.text;
	}

	/** Matches the block entries at every word of `text`, which could not be parsed. */
	checkBlockedInText(text: string): void {
		if (this.context.blockEntries.length === 0) return;
		for (const line of text.split(/[\n;&|()`]/)) {
			const words = splitNames(line.replace(/['"\\]/g, ""));
			for (const index of words.keys()) this.checkBlocked(words.slice(index, index + MAX_UNPARSED_COMMAND_WORDS));
		}
	}

	/** Runs `classify` on part of a command that is already unknown, and records only its writes. */
	scanForWrites(classify: () => void): void {
		this.#classifyIndirect(classify, this.#onIndirectWrite ?? this.#recordWrite);
	}

	/** Runs `classify` on words that may be a command. Each write becomes an unknown effect with no suggestion. */
	scanForPossibleWrites(classify: () => void): void {
		if (!this.#onIndirectWrite) this.#classifyIndirect(classify, (reason) => this.#recordUnknown(reason, []));
	}

	enterNode(): void {
		if (++this.#depth > MAX_DEPTH) throw new RangeError("nested too deeply");
	}

	leaveNode(): void {
		this.#depth--;
	}

	/** Records that the walk was aborted. */
	reportTooComplex(): void {
		this.isIncomplete = true;
		this.#recordUnknown("the command is too complex to judge", []);
	}

	getClassification(): Classification {
		for (const [path, reason] of this.redirects) {
			const mayResolveElsewhere = path.startsWith("~")
				? this.variables.has("HOME")
				: path[0] !== "/" && this.changesDirectory;
			if (mayResolveElsewhere) this.#recordWrite(reason);
		}
		if (this.blockedEntry !== undefined) {
			return { verdict: "write", reason: `${quoteText(this.blockedEntry)} is in guard.blockCommands` };
		}
		if (this.#writeReason !== undefined) return { verdict: "write", reason: this.#writeReason };
		if (this.#computedRequestProgram !== undefined && this.capturesOutput) {
			this.#recordUnknown(`${quoteText(this.#computedRequestProgram)} may send a file or a command's output`, []);
		}
		if (this.#computedOperandProgram !== undefined && this.#literals.some((text) => OPTION_OR_CODE.test(text))) {
			this.#recordUnknown(
				`${quoteText(this.#computedOperandProgram)} gets a computed word that could be an option`,
				[],
			);
		}
		if (this.#unknownReason === undefined) return { verdict: "read", reason: "it only reads" };
		return { verdict: "unknown", reason: this.#unknownReason };
	}

	/** A computed word matches the words of `entry` that the script has as literals, as in `a=push; git $a`. */
	#matchesEntry({ prefix, options }: BlockEntry, words: readonly string[]): boolean {
		const mismatchIndex = prefix.findIndex(
			(word, index) => word !== words[index] && (index > 0 || word !== getBaseName(words[0] ?? "")),
		);
		const computedWord = words[mismatchIndex] ?? "";
		if (mismatchIndex >= 0 && !(isComputed(computedWord) && this.#literalWords.has(prefix[mismatchIndex] ?? ""))) {
			return false;
		}
		const remainingIndex = mismatchIndex < 0 ? prefix.length : mismatchIndex;
		const args = words.slice(remainingIndex);
		return [...prefix.slice(remainingIndex), ...options].every(
			(word) => args.includes(word) || (this.#literalWords.has(word) && args.some(isComputed)),
		);
	}

	readonly #recordWrite = (reason: string): void => {
		this.findingCount++;
		this.#writeReason ??= reason;
	};

	#recordUnknown(reason: string, suggestion: Suggestion): void {
		this.findingCount++;
		this.#unknownReason ??= reason;
		this.suggestions.push(suggestion);
	}

	#classifyIndirect(classify: () => void, onWrite: (reason: string) => void): void {
		const previousHandler = this.#onIndirectWrite;
		this.#onIndirectWrite = onWrite;
		classify();
		this.#onIndirectWrite = previousHandler;
	}
}
