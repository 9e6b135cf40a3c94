import type { Redirection, Word } from "unbash";
import { recordAssignment } from "../core/environment.ts";
import type { Inspection } from "../core/inspection.ts";
import { isSink, quoteSanitized, sanitizeText, VALUE_MARKER } from "../core/markers.ts";
import { readHereDoc, readWord } from "./words.ts";

/** Classifies `redirect`. Returns the command's stdin after it, if that is a literal. */
export function walkRedirect(
	redirect: Redirection,
	inspection: Inspection,
	stdin: string | undefined,
): string | undefined {
	const { descriptor, operator } = redirect;
	if (descriptor?.type === "FileDescriptorVariable") recordAssignment(descriptor.name, VALUE_MARKER, inspection);
	const descriptorNumber = descriptor?.type === "FileDescriptor" ? descriptor.value : undefined;
	const isInput = descriptor ? descriptorNumber === 0 : operator[0] === "<";
	inspection.hasRedirectedStdin ||= isInput && !(redirect.type === "Redirect" && redirect.target?.text === "/dev/null");
	if (redirect.type === "HereDoc" || redirect.type === "HereString") {
		const text =
			redirect.type === "HereDoc"
				? readHereDoc(redirect, inspection)
				: redirect.target && readWord(redirect.target, inspection, true);
		if (text) inspection.recordLiteral(text);
		return isInput ? text : stdin;
	}
	if (!redirect.target) return undefined;
	const target = readWord(redirect.target, inspection);
	const isDuplication = operator === "<&" || (operator === ">&" && /^(?:\d+-?|-)$/.test(target));
	if (!isDuplication && !isSink(target)) {
		const subject = quoteSanitized(`${descriptorNumber ?? ""}${operator} ${sanitizeText(redirect.target.text)}`);
		if (/^\/dev\/(?:tcp|udp)\//.test(target)) inspection.reportUnknown(`${subject} opens a connection`);
		else if (operator !== "<")
			inspection.recordRedirect(
				`${subject} writes a file`,
				getLiteralPath(redirect.target, target),
				operator.endsWith(">>"),
			);
	}
	return isInput ? undefined : stdin;
}

/** Returns `path` if `word` has no expansion except a leading `~/`. zsh also expands a leading `!` or `=`. */
function getLiteralPath(word: Word, path: string): string | undefined {
	if (/[\uFDD0-\uFDD3*?[{$]|^[!=]|^$/.test(path)) return undefined;
	return path.startsWith("~") && !word.text.startsWith("~/") ? undefined : path;
}
