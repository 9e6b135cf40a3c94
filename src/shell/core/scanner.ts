import type { Call } from "./call.ts";
import { isComputed, NUMBER_MARKER } from "./markers.ts";
import { checkOperand, checkValue, expandAbbreviation, type OptionSyntax, Options } from "./options.ts";
import { splitNames } from "./text.ts";

/** Parses the arguments of `call` by `syntax`, and reports words that may be either options or operands. */
export function scanOptions(call: Call, syntax: OptionSyntax): Options {
	const { words } = call;
	const options = new Options(syntax, words.length);
	const values = splitNames(syntax.values);
	const attached = splitNames(syntax.attached);
	const flags = splitNames(syntax.flags);

	function addFlag(name: string, value?: string): void {
		options.add(name, value);
		if (flags.includes(name)) return;
		if (syntax.flags !== undefined) call.reportUnknown("is an option that the guard does not know", name);
		else if (name !== `-${NUMBER_MARKER}` && isComputed(name)) call.reportUnknown("is a computed option", name);
	}

	/** Returns whether the next word is the option's value. */
	function addLongOption(word: string, next: string | undefined): boolean {
		const equalsIndex = word.indexOf("=");
		const value = equalsIndex < 0 ? undefined : word.slice(equalsIndex + 1);
		const spelling = word.slice(
			syntax.singleDash && word[1] === "-" ? 1 : 0,
			equalsIndex < 0 ? word.length : equalsIndex,
		);
		const name = expandAbbreviation(spelling, values, syntax);
		if (name) options.add(name, value ?? next);
		else addFlag(spelling, value);
		return name !== undefined && value === undefined;
	}

	/** Returns whether the next word is the value of the last letter. */
	function addShortOptions(word: string, next: string | undefined): boolean {
		for (let index = 1; index < word.length; index++) {
			const name = `-${word[index]}`;
			if (values.includes(name) || attached.includes(name)) {
				const takesNext = values.includes(name) && index + 1 === word.length;
				options.add(name, takesNext ? next : word.slice(index + 1));
				return takesNext;
			}
			addFlag(name);
		}
		return false;
	}

	let hasOptionsEnded = false;
	for (let index = call.argumentIndex; index < words.length; index++) {
		const word = words[index] as string;
		if (hasOptionsEnded || word.length < 2 || word[0] !== "-") {
			if (options.operands.length === 0) options.firstOperandIndex = index;
			if (syntax.stopsAtOperand) break;
			if (!hasOptionsEnded) checkOperand(call, word);
			options.operands.push(word);
		} else if (word === "--") {
			hasOptionsEnded = true;
		} else {
			const next = words[index + 1];
			const takesNext = syntax.singleDash || word[1] === "-" ? addLongOption(word, next) : addShortOptions(word, next);
			checkValue(call, (takesNext && next) || word);
			if (takesNext) index++;
		}
	}
	return options;
}

export function createScanner(syntax: OptionSyntax): (call: Call) => Options {
	return (call) => scanOptions(call, syntax);
}
