import { classifyCode } from "../code/effect.ts";
import { checkPerl } from "../code/perl-and-ruby.ts";
import { isSink, VALUE_MARKER } from "../core/markers.ts";
import {
	createDryRunRule,
	createOperandCountRule,
	createOptionRule,
	createOutputOperandRule,
	createSingleOptionRule,
	createWriteRule,
	ignoreEnvironment,
	isOutputFile,
	type Rule,
	type RuleTable,
} from "../core/rule.ts";

const teeRule = createOptionRule({
	fallback(call, { operands }) {
		const file = operands.find((path) => !isSink(path));
		if (file !== undefined) call.reportWrite("writes a file", file);
	},
});

const ddRule: Rule = (call) => {
	for (const word of call.args) {
		if (word.startsWith("of=") && !isSink(word.slice(3))) call.reportWrite("writes a file", word);
		else if (!/^[a-z]+=/.test(word)) call.reportUnknown("may name an output", word);
	}
};

const pagerRule: Rule = (call) => {
	const command = call.args.find((word) => word.startsWith("+") && !/^\+(?:\d+|[GF]|\/\w+)$/.test(word));
	if (command) call.reportUnknown("runs a pager command", command);
	pagerOptionRule(call);
};
const pagerOptionRule = createOptionRule({
	values: "-p -x -P",
	outputs: "-o -O --log-file --LOG-FILE",
	runs: "-k --lesskey-src",
	allowsAbbreviations: true,
});

const dateRule = createOptionRule({
	values: "-d --date -f --file -r --reference -v",
	attached: "-I",
	allowsAbbreviations: true,
	writes: "-s --set",
	description: "sets the clock",
	fallback(call, options) {
		const time = options.operands.find((word) => !word.startsWith("+") && !word.startsWith(VALUE_MARKER));
		if (time !== undefined && !options.has("-j")) call.reportWrite("sets the clock", time);
	},
});

const rsyncRule = createOptionRule({
	values: "-e --rsh -f --filter --exclude --include --exclude-from --include-from --files-from -T -B -M",
	outputs: "--log-file --write-batch --only-write-batch",
	runs: "-e --rsh --rsync-path",
	readOnlyOptions: "-n --dry-run --list-only",
	fallback: createOperandCountRule(1, "copies files"),
});

const patchRule = createOptionRule({
	values: "-p -i --input -d --directory -F -D -B -V -Y -z -g",
	outputs: "-o --output -r --reject-file",
	readOnlyOptions: "--dry-run --check -C",
	fallback: createWriteRule("edits files"),
});

/** Perl's `rename` evaluates its expression in a dry run too. */
const renameRule = createOptionRule({
	values: "-e -E --expr",
	runs: "-M --use",
	fallback(call, options) {
		if (!options.has("-n --no-act --nono --dry-run")) return createWriteRule("renames files")(call);
		for (const code of [...options.getValues("-e -E --expr"), ...options.operands.slice(0, 1)])
			classifyCode(call, code, checkPerl);
	},
});

export const coreutilsRules: RuleTable = {
	reads: `cat tac nl head tail wc ls dir vdir stat du df basename dirname realpath readlink cut paste join comm tr rev
		fold fmt pr expand unexpand column col colrm cmp diff colordiff od hexdump hd strings seq expr factor numfmt tsort
		sleep md5sum md5 sha1sum sha224sum sha256sum sha384sum sha512sum shasum b2sum b3sum cksum sum base32 basenc
		printenv tty pathchk look envsubst bc cal ncal clear tput eza exa lsd dust duf tokei namei lsattr getfacl hexyl
		uuidgen diffstat wdiff uchardet fc-list fc-match csvlook csvcut csvstat csvgrep csvjson csvsort pdfinfo identify`,
	writes: `rm rmdir unlink mv cp ln link mkdir touch chmod chown chgrp chattr setfacl install truncate shred mkfifo mknod
		split csplit fallocate sponge trash trash-put rimraf mkdirp del-cli scp sftp optipng
		pngquant svgo apply_patch applypatch`,
	description: "changes files",
	rules: {
		tee: ignoreEnvironment(teeRule),
		sort: ignoreEnvironment(
			createOptionRule({
				values: "-k --key -t --field-separator -S --buffer-size -T --temporary-directory --parallel",
				outputs: "-o --output",
				runs: "--compress-program",
				allowsAbbreviations: true,
			}),
		),
		uniq: ignoreEnvironment(
			createOutputOperandRule({
				values: "-f -s -w --skip-fields --skip-chars --check-chars",
				allowsAbbreviations: true,
			}),
		),
		xxd: createOutputOperandRule({ values: "-c -cols -g -groupsize -l -len -s -seek -o -n -name", singleDash: true }),
		"shuf base64 iconv": createOptionRule({ values: "-n -f -t -w", outputs: "-o --output", allowsAbbreviations: true }),
		"sdiff diff3": createOptionRule({ outputs: "-o --output", runs: "--diff-program", allowsAbbreviations: true }),
		tree: createOptionRule({
			// tree reads each value from the next word, so `-Lo 2 out` includes `-o`.
			writes: "-o",
			unknownOptions: "-R",
			description: "writes a file",
		}),
		file: createOptionRule({
			values: "-m -f -F -e -P",
			writes: "-C --compile",
			description: "writes a file",
			allowsAbbreviations: true,
		}),
		"less more zless most": pagerRule,
		"bat batcat": createOptionRule({
			values: "-l --language -r --line-range -H --style --theme --paging",
			runs: "--pager",
			writes: "--generate-config-file --build --clear",
		}),
		"man info apropos whatis tldr": createOptionRule({
			runs: "-P --pager -H --html -C",
			writes: "-o --output -u --update",
		}),
		mktemp: createDryRunRule("-u --dry-run", "creates a file", "-p -t --suffix"),
		rename: renameRule,
		"dos2unix unix2dos": createOptionRule({
			attached: "-i",
			readOnlyOptions: "-i --info",
			fallback: createWriteRule("changes files"),
		}),
		"mogrify convert magick ffmpeg": createSingleOptionRule("-version", createWriteRule("changes files")),
		dot: createOptionRule({ attached: "-T -K -G -N -E", outputs: "-o", writes: "-O -c", description: "writes a file" }),
		cloc: createOptionRule({
			singleDash: true,
			outputs: "-o -out -report-file -report_file -sql -ignored -counted -found -categorized -write-lang-def",
			writes: "-strip-comments -strip-code",
			runs: "-extract-with -vcs",
		}),
		ffprobe: createOptionRule({ singleDash: true, outputs: "-o", writes: "-report" }),
		scc: createOptionRule({ outputs: "-o --output", writes: "--format-multi" }),
		pdftotext: createOptionRule({
			singleDash: true,
			values: "-f -l -enc",
			fallback(call, { operands }) {
				if (isOutputFile(operands[1] ?? "")) call.reportWrite("writes a file");
			},
		}),
		pandoc: createOptionRule({
			values: "-f --from -t --to",
			outputs: "-o --output --log --extract-media",
			runs: "-F --filter -L --lua-filter -d --defaults --pdf-engine",
			allowsAbbreviations: true,
		}),
		dd: ddRule,
		date: ignoreEnvironment(dateRule),
		rsync: rsyncRule,
		patch: patchRule,
		"vi vim nvim nano emacs ed ex": (call) => call.reportWrite("edits files"),
	},
};
