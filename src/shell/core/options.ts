import type { Call } from "./call.ts";
import { isComputed, NUMBER_MARKER, WORDS_MARKER } from "./markers.ts";
import { splitNames } from "./text.ts";

/** The option syntax of a program. Each list is a whitespace-separated string. */
export interface OptionSyntax {
	/** Options that take a value, attached or as the next word. */
	values?: string;
	/** Short options whose value, if any, is attached: `sed -i.bak`. */
	attached?: string;
	/** Options without a value. If this list is set, any unlisted option is unknown. */
	flags?: string;
	/** Options end at the first operand, as for wrappers and subcommands. */
	stopsAtOperand?: boolean;
	/** `-abc` is one option and not three, as in Go programs. Two dashes mean the same as one. */
	singleDash?: boolean;
	/** The program accepts any unambiguous prefix of a long option. */
	allowsAbbreviations?: boolean;
	/** Full option names that are also prefixes of others, such as tar's `--list` and `--listed-incremental`. */
	exact?: string;
}

const FALSE_VALUE = /^(?:false|f|none|no|0)$/i;

/** The options and operands of one command. */
export class Options {
	readonly operands: string[] = [];
	/** The index of the first operand in the command's words, or their length if there is none. */
	firstOperandIndex: number;
	readonly #entries: { name: string; value: string | undefined }[] = [];
	readonly #syntax: OptionSyntax;

	constructor(syntax: OptionSyntax, firstOperandIndex: number) {
		this.#syntax = syntax;
		this.firstOperandIndex = firstOperandIndex;
	}

	get names(): string[] {
		return this.#entries.map(({ name }) => name);
	}

	/** Returns true if an option in `list` is present and not negated. Use it for options that make a command safe. */
	has(list: string | undefined): boolean {
		const optionNames = splitNames(list);
		const negations = ["--no-dry-run", ...optionNames.map((name) => `--no-${name.slice(2)}`)];
		if (this.names.some((name) => name.length > 5 && !optionNames.includes(name) && negations.includes(name)))
			return false;
		const last = this.#entries.findLast(({ name }) => optionNames.includes(name));
		return last !== undefined && !FALSE_VALUE.test(last.value ?? "");
	}

	/** Returns the first option that matches `list`, abbreviations included. Use it for options with side effects. */
	find(list: string | undefined): string | undefined {
		const optionNames = splitNames(list);
		return [...new Set(this.names)].find((name) => expandAbbreviation(name, optionNames, this.#syntax));
	}

	/** Returns the values of all options in `list`. */
	getValues(list: string | undefined): string[] {
		const optionNames = splitNames(list);
		return this.#entries.filter(({ name }) => optionNames.includes(name)).map(({ value = "" }) => value);
	}

	add(name: string, value: string | undefined): void {
		this.#entries.push({ name, value });
	}
}

/** Returns the name in `fullNames` that `spelling` equals or abbreviates, or `undefined`. */
export function expandAbbreviation(
	spelling: string,
	fullNames: readonly string[],
	syntax: OptionSyntax,
): string | undefined {
	if (fullNames.includes(spelling)) return spelling;
	if (!syntax.allowsAbbreviations || !/^--./.test(spelling)) return undefined;
	const isFullName = splitNames(`${syntax.values ?? ""} ${syntax.exact ?? ""}`).includes(spelling);
	return isFullName ? undefined : fullNames.find((name) => name.startsWith(spelling));
}

/** Reports `word` if it is computed and may expand to an option. */
export function checkOperand(call: Call, word: string): void {
	const startsComputed = isComputed(word.charAt(0));
	if (word.includes(WORDS_MARKER) || (startsComputed && word[1] === "-" && word[0] !== NUMBER_MARKER)) {
		call.reportUnknown("gets a computed word that could be an option");
	} else if (startsComputed) {
		call.inspection.recordComputedOperand(call.name);
	}
}

/** Reports an option's `value` if it may expand to several words. */
export function checkValue(call: Call, value: string | undefined): void {
	if (value?.includes(WORDS_MARKER)) checkOperand(call, WORDS_MARKER);
}
