import type { Inspection } from "./inspection.ts";
import { quoteText } from "./markers.ts";
import { getBaseName } from "./text.ts";

/** Syntax that is literal text or an ordinary variable in bash, but an expansion or a lookup table in zsh. */
const ZSH_ONLY_SYNTAX =
	/\$[~=^]|\$\{[^}$]*\(|(?<![^\s;&|({])(?:f?path|commands|functions|[gs]?aliases|options|(?:READ)?NULLCMD)(?:\[|\+?=)/;
/** Characters whose quoting and expansion rules differ in non-Bourne shells such as fish. */
const NON_PORTABLE_SYNTAX = /[\\$`(){}]/;

/** Returns true if the shell at the path `shell` parses words, quotes and lists as bash does. */
export function isBourneShell(shell: string): boolean {
	return /^(?:ba|da|a|m?k|z)?sh\b/i.test(getBaseName(shell.replaceAll("\\", "/")));
}

/** Reports syntax in `text` that `shell` interprets differently from bash, the only dialect that is parsed. */
export function checkDialect(shell: string, text: string, inspection: Inspection): void {
	const pattern = getBaseName(shell).startsWith("zsh")
		? ZSH_ONLY_SYNTAX
		: isBourneShell(shell)
			? undefined
			: NON_PORTABLE_SYNTAX;
	const match = pattern?.exec(text);
	if (match)
		inspection.reportUnknown(`${quoteText(match[0])} means something else in ${quoteText(getBaseName(shell))}`);
}
