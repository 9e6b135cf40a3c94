import {
	createOptionRule,
	createSingleOptionRule,
	createSubcommandRule,
	createWriteRule,
	isOutputFile,
	type Rule,
	type RuleTable,
} from "../core/rule.ts";
import { createScanner } from "../core/scanner.ts";

const WRITES_FILES = "writes files";

const tarOptionRule = createOptionRule({
	values: "-f --file -C --directory -T --files-from -X --exclude-from --exclude -b -H --format --strip-components",
	allowsAbbreviations: true,
	exact: "--list --checkpoint",
	runs: "-I --use-compress-program --to-command --checkpoint-action -F --info-script --new-volume-script --rsh-command",
	outputs: "--index-file --volno-file -g --listed-incremental",
	writes: "-r --append -u --update -A --catenate --concatenate --delete --remove-files",
	description: WRITES_FILES,
	fallback(call, options) {
		if (options.find("-x --extract --get")) {
			if (!options.has("-O --to-stdout")) call.reportWrite("extracts files");
		} else if (options.find("-c --create")) {
			if (options.getValues("-f --file").some(isOutputFile)) call.reportWrite("writes an archive");
		} else if (!options.has("-t --list -d --diff --compare")) {
			call.reportUnknown("has no mode that the guard knows");
		}
	},
});

/** In the old style, `tar czf a.tgz src`, each letter that needs a value takes the next word. */
const tarRule: Rule = (call) => {
	const [letters = "", ...rest] = call.args;
	if (!/^[a-zA-Z]+$/.test(letters)) return tarOptionRule(call);
	const words = ["tar"];
	for (const letter of letters) {
		words.push(`-${letter}`);
		if ("fCTXbHIFg".includes(letter)) words.push(rest.shift() ?? "");
	}
	call.classifySpawned([...words, ...rest]);
};

/** Without operands these filter standard input. */
const compressorRule = createOptionRule({
	values: "-S --suffix -T -F -C -M -D",
	writes: "--files --files0",
	outputs: "-o",
	readOnlyOptions: "-c --stdout --to-stdout -l --list -t --test",
	fallback(call, { operands }) {
		if (operands.some((path) => path !== "-")) call.reportWrite("replaces files");
	},
});

/** `ar t lib.a` and `jar tf app.jar` list; the other modes write. */
function createListModeRule(modes: RegExp): Rule {
	return (call) => {
		if (!modes.test(call.words[1] ?? "")) call.reportWrite(WRITES_FILES);
	};
}

const scanUnzip = createScanner({ values: "-d -P -O -I", stopsAtOperand: true });

const unzipRule: Rule = (call) => {
	// After the archive's name, what looks like an option is a member's name.
	const options = scanUnzip(call);
	if (options.has("-T") || !options.has("-l -t -v -p -c -Z -z -h")) call.reportWrite("extracts files");
};

export const archiveRules: RuleTable = {
	reads: "zcat gzcat bzcat xzcat lzcat zstdcat lz4cat zipinfo zipgrep zdiff zcmp lsar",
	writes: "unar rar compress uncompress",
	description: WRITES_FILES,
	rules: {
		"tar gtar bsdtar": tarRule,
		"gzip gunzip pigz bzip2 bunzip2 xz unxz lzma zstd unzstd": compressorRule,
		unzip: unzipRule,
		zip: (call) => {
			if (call.words.length === 2 && call.words[1] === "-v") return;
			if (call.words.length !== 3 || !/^(?:-sf|--show-files|-T)$/.test(call.words[1] ?? ""))
				call.reportWrite(WRITES_FILES);
		},
		"7z 7za 7zz unrar": createSubcommandRule({ reads: "l t i v", unlistedSubcommand: createWriteRule(WRITES_FILES) }),
		ar: createListModeRule(/^-?v?[tp]v?$/),
		jar: createListModeRule(/^(?:-?[vf]*t[vf]*|--list)$/),
		cpio: createSingleOptionRule("-t -it -tv -itv --list", createWriteRule(WRITES_FILES)),
	},
};
