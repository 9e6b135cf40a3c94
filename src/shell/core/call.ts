import type { Inspection, Invocation } from "./inspection.ts";
import { isComputed, quoteSanitized, sanitizeText } from "./markers.ts";

/** A word that a list entry can match. Entries are split at whitespace and compared literally. */
const PLAIN_WORD = /^[\p{L}\p{N}_@%+=:,./~^#-]+$/u;
const MAX_ENTRY_WORDS = 8;

/** One simple command, as passed to a rule. The command is read-only if its rule reports nothing. */
export class Call {
	readonly words: readonly string[];
	readonly inspection: Inspection;
	readonly stdin: string | undefined;
	/** The program and the subcommands consumed so far, such as `git stash`. It is already sanitized. */
	name: string;
	/** The index in `words` of the first argument after `name`. */
	argumentIndex = 1;
	/** True if the verdict depends on a command that this one starts. */
	hasNestedCommand = false;
	/** True if an `allowCommands` entry has been suggested for this command. */
	hasSuggestion = false;
	readonly #runnerWords: readonly string[];

	constructor(name: string, { words, stdin, runnerWords = [] }: Invocation, inspection: Inspection) {
		this.name = sanitizeText(name);
		this.words = words;
		this.inspection = inspection;
		this.stdin = stdin;
		this.#runnerWords = runnerWords;
	}

	get args(): string[] {
		return this.words.slice(this.argumentIndex);
	}

	/** Appends the subcommand at `index` to `name`, and advances `argumentIndex` past it. */
	enterSubcommand(index: number): void {
		this.name = `${this.name} ${sanitizeText(this.words[index] ?? "")}`;
		this.argumentIndex = index + 1;
		// Global options must not hide `git -C x push` from the entry `git push`.
		this.inspection.checkBlocked([...this.name.split(" "), ...this.args]);
	}

	reportWrite(description: string, argument?: string): void {
		this.inspection.reportWrite(`${this.#formatName(argument)} ${description}`);
	}

	/** Reports an unknown effect, with no suggested `allowCommands` entry. */
	reportUnknown(description: string, argument?: string): void {
		this.inspection.reportUnknown(`${this.#formatName(argument)} ${description}`);
	}

	/** Reports an unknown effect, and suggests each prefix of `words` with at least `end` words as an entry. */
	reportAllowable(description: string, end = this.argumentIndex): void {
		this.hasSuggestion = true;
		const plainWords = getLeadingPlainWords(this.words);
		const runnerWords = getLeadingPlainWords(this.#runnerWords);
		const entries = plainWords
			.map((_, index) => [...runnerWords, ...plainWords.slice(0, index + 1)].join(" "))
			.slice(end - 1);
		const lastWord = end > this.argumentIndex ? this.words[end - 1] : undefined;
		const subject =
			end <= plainWords.length ? quoteSanitized(plainWords.slice(0, end).join(" ")) : this.#formatName(lastWord);
		this.inspection.reportUnknown(
			`${subject} ${description}`,
			runnerWords.length === this.#runnerWords.length ? entries : [],
		);
	}

	/** Classifies the words from index `start` as a nested command with the same stdin. */
	classifyWrapped(start: number): void {
		this.#classifyNested({ words: this.words.slice(start), stdin: this.stdin });
	}

	/** Like `classifyWrapped`, but suggested entries include the runner's words: `npx vitest`, `uv run pytest`. */
	classifyLaunched(start: number, program?: string): void {
		const runnerWords = [...this.#runnerWords, ...this.words.slice(0, start)];
		this.#classifyNested({ words: this.words.slice(start), stdin: this.stdin, runnerWords, program });
	}

	/** Classifies `words`, a command that this one builds at run time from file names or input lines. */
	classifySpawned(words: readonly string[]): void {
		this.inspection.capturesOutput = true;
		this.#classifyNested({ words });
	}

	/** Treats the arguments as a possible nested command, so that allowing this program allows no known write. */
	scanForWrappedWrites(): void {
		const { inspection, words } = this;
		for (const [index, word] of words.slice(0, MAX_ENTRY_WORDS + 1).entries()) {
			if (index < this.argumentIndex) continue;
			inspection.checkBlocked(words.slice(index));
			if (inspection.context.isKnownProgram(word)) inspection.scanForPossibleWrites(() => this.classifyWrapped(index));
		}
	}

	/** Classifies `text`, a shell script that this command runs. */
	classifyScript(text: string): void {
		this.hasNestedCommand = true;
		if (/[\uFDD2\uFDD3]/.test(text)) this.reportUnknown("runs computed shell text");
		else if (isComputed(text)) this.inspection.recordComputedOperand(this.name);
		// Programs such as `sudo`, `find` and `git` can start a shell in another directory.
		this.inspection.changesDirectory = true;
		this.inspection.context.walkText(text, this.inspection);
	}

	#classifyNested(invocation: Invocation): void {
		this.hasNestedCommand = true;
		this.inspection.context.classifyInvocation(invocation, this.inspection);
	}

	#formatName(argument: string | undefined): string {
		return quoteSanitized(argument === undefined ? this.name : `${this.name} ${sanitizeText(argument)}`);
	}
}

function getLeadingPlainWords(words: readonly string[]): string[] {
	const leadingWords = words.slice(0, MAX_ENTRY_WORDS);
	const end = leadingWords.findIndex((word) => !PLAIN_WORD.test(word));
	return end < 0 ? leadingWords : leadingWords.slice(0, end);
}
