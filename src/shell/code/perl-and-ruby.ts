import { splitNames } from "../core/text.ts";
import { type Effect, hasComputedText, UNKNOWN_EFFECT, WRITE_EFFECT } from "./effect.ts";

/*
 * Neither language can be tokenized without running it, so these checks scan the whole text. A word in a literal can
 * cause a false `unknown`, but never a false `read`.
 */

const PERL_SIDE_EFFECT =
	/`|::|->\s*[$(a-zA-Z]|&\s*[${]|\*\s*\{|\bARGV\b|\$\^I|\{\^|\bCORE\b|<[^<>\s]*\$|\/[a-z]*e[a-z]*e[a-z]*\s*(?:$|[;})]|if|for|unless|and|or)|(?<![a-zA-Z_$@%])(?:system|exec|qx|readpipe|eval|evalbytes|do|require|use|no|open|sysopen|dbmopen|syscall|fork|kill|unlink|rename|mkdir|rmdir|link|symlink|chmod|chown|chroot|truncate|utime|socket|tie|dump|ioctl|fcntl|goto|mkfifo|creat|remove|[gimsx]*ee[gimsxr]*)\b/;

export function checkPerl(code: string): Effect | undefined {
	if (/(?:^|[;{])\s*(?:unlink|rename|mkdir|rmdir|chmod)\b|\bopen\b[^;]{0,40},\s*["']>/.test(code)) return WRITE_EFFECT;
	return PERL_SIDE_EFFECT.test(code.replace(/\bclose ARGV\b|\$ARGV\b(?!\s*\[)/g, "")) || hasComputedText(code)
		? UNKNOWN_EFFECT
		: undefined;
}

const SAFE_RUBY_WORDS = `puts print p pp if unless do end and or not true false nil require json yaml JSON YAML File RUBY_VERSION STDIN
	read readlines parse pretty_generate safe_load load_file to_json to_s to_i keys values length size first last each map
	select split join strip chomp upcase downcase sort uniq sum count inspect`;

export function checkRuby(code: string): Effect | undefined {
	if (/\bFile\.(?:write|delete|rename|unlink)\b|\bFileUtils\.|\bFile\.open\([^()]*,\s*["'][wa]/.test(code))
		return WRITE_EFFECT;
	// Only a literal with no quote, space or interpolation can be masked safely.
	const maskedCode = code.replace(/(?<=[([])(["'])[\w./-]*\1(?=[)\]])/g, "");
	if (/[`%\\]|require(?! ["'](?:json|yaml)["'])/.test(maskedCode) || hasComputedText(maskedCode)) return UNKNOWN_EFFECT;
	return maskedCode.match(/[a-zA-Z]\w*/g)?.some((word) => !splitNames(SAFE_RUBY_WORDS).includes(word))
		? UNKNOWN_EFFECT
		: undefined;
}
