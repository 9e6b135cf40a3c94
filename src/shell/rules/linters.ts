import {
	artifactRule,
	combineRules,
	configDependentRule,
	createOptionRule,
	createSubcommandRule,
	createWriteRule,
	type OptionSpec,
	type Rule,
	type RuleTable,
	unlistedRule,
} from "../core/rule.ts";
import { splitNames } from "../core/text.ts";

const REWRITES = "rewrites files";

/** Linters add options in each release, so an option whose name suggests a write or a plugin is unknown. */
const POSSIBLE_WRITE_OPTION =
	/\b(?:auto)?fix|write|correct|generate|\binit|\bout|-report$|save|update|in-?place|plugin|executable/;
const READ_ONLY_OPTION = /^--?(?:no-.*|.*-dry-run|(?:out|output)-format|show-fixes|generate-(?:rcfile|toml-config))$/;

/** A configuration script with a non-standard name. An entry for the linter must not allow it. */
const NON_STANDARD_CONFIG_SCRIPT = /(?<!\.config|(?:^|\/)\.[\w-]+)\.[cm]?[jt]s$/;

/** Returns a rule for a linter that is read-only unless one of `fixOptions` is present. */
function createLinterRule(fixOptions: string, extra?: OptionSpec): Rule {
	const isUnknownOption = (name: string): boolean =>
		POSSIBLE_WRITE_OPTION.test(name) &&
		!READ_ONLY_OPTION.test(name) &&
		!splitNames(extra?.outputs ?? "").includes(name);
	return createOptionRule({
		writes: fixOptions,
		description: REWRITES,
		...extra,
		fallback(call, options) {
			const unknownOption = options.names.find(isUnknownOption);
			if (unknownOption) call.reportUnknown("is not known to only read", unknownOption);
			const script = options.getValues("-c --config").find((file) => NON_STANDARD_CONFIG_SCRIPT.test(file));
			if (script) call.reportUnknown("runs other code", `--config ${script}`);
			extra?.fallback?.(call, options);
		},
	});
}

/** Like `createLinterRule`, for a linter whose project configuration can enable fixes, reports or plugins. */
function createConfigurableLinterRule(fixOptions: string, extra?: OptionSpec): Rule {
	return createLinterRule(fixOptions, {
		...extra,
		fallback(call, options) {
			extra?.fallback?.(call, options);
			configDependentRule(call);
		},
	});
}

/** Returns a check that reports a first operand in `actions`, for linters that accept a subcommand there. */
function createActionCheck(actions: string): OptionSpec["fallback"] {
	return (call, { operands: [action = ""] }) => {
		if (splitNames(actions).includes(action)) call.reportUnknown("is not known to only read", action);
	};
}

/** Returns a rule for a formatter, which writes unless one of `readOnlyOptions` is present. */
function createFormatterRule(readOnlyOptions: string, extra?: OptionSpec): Rule {
	return createOptionRule({
		readOnlyOptions,
		description: REWRITES,
		fallback(call, { operands }) {
			if (operands.length !== 1 || operands[0] !== "-") call.reportWrite(REWRITES);
		},
		...extra,
	});
}

const ruffFixRule = createConfigurableLinterRule("--fix --fix-only --add-noqa", {
	values: "--select --ignore --config --extend-select --output-format",
	outputs: "-o --output-file",
});

/** With `--diff` ruff changes no source, but it still keeps its cache in the project. */
const ruffCheckRule: Rule = (call) => (call.words.includes("--diff") ? ruffDiffRule : ruffFixRule)(call);
const ruffDiffRule = createOptionRule({ outputs: "-o --output-file", fallback: artifactRule });

const ruffFormatRule: Rule = (call) => {
	createFormatterRule("--check --diff")(call);
	if (!call.words.includes("--no-cache")) artifactRule(call);
};

const ruffSubcommandRule = createSubcommandRule({
	reads: "rule config linter version help",
	writes: "clean",
	rules: { analyze: artifactRule, check: ruffCheckRule, format: ruffFormatRule },
	unlistedSubcommand: ruffCheckRule,
});

/** Older versions check with no subcommand. */
const ruffRule: Rule = (call) => (call.words[1] === "--fix" ? ruffCheckRule : ruffSubcommandRule)(call);

const biomeRule = createSubcommandRule({
	reads: "version explain rage help",
	writes: "init",
	rules: {
		"check lint format ci search migrate": createLinterRule("--write --fix --apply --apply-unsafe --reporter-file"),
	},
});

const golangciRule = createSubcommandRule({
	reads: "version linters help",
	rules: { run: createConfigurableLinterRule("--fix"), fmt: createFormatterRule("-d --diff") },
});

export const linterRules: RuleTable = {
	rules: {
		prettier: createConfigurableLinterRule("-w --write", {
			unknownOptions: "--cache",
			runs: "--plugin",
			values: "--parser --config --log-level",
		}),
		"eslint oxlint stylelint standard xo tslint": createConfigurableLinterRule(
			"--fix --fix-suggestions --fix-dangerously --init --suppress-all --prune-suppressions",
			{
				unknownOptions: "--cache",
				values: "-c --config -f --format --ext --rule",
				outputs: "-o --output-file",
				runs: "--rulesdir --plugin --custom-formatter",
				fallback(call, options) {
					if (options.getValues("-f --format").some((name) => /[./]/.test(name)))
						call.reportUnknown("runs other code", "--format");
				},
			},
		),
		"markdownlint markdownlint-cli markdownlint-cli2": createConfigurableLinterRule("-f --fix", {
			values: "-c --config",
			runs: "-r --rules",
			outputs: "-o --output",
		}),
		biome: biomeRule,
		dprint: createSubcommandRule({
			writes: "fmt init",
			description: REWRITES,
			rules: { "check output-file-paths": configDependentRule },
		}),
		"madge depcheck ts-prune publint": createConfigurableLinterRule("-i --image", {
			values: "--config",
			runs: "--webpack-config",
		}),
		cspell: createConfigurableLinterRule("", {
			values: "-c --config",
			runs: "--reporter",
			fallback: createActionCheck("init link"),
		}),
		ruff: ruffRule,
		black: createFormatterRule("--check --diff -c --code", { values: "-l -t -c --code" }),
		// `-rc` and `-ds` are options of their own, and hold no `-c` or `-d`.
		isort: createFormatterRule("-c -check -check-only -diff -df -d -stdout -show-config -show-files", {
			values: "-p -l",
			singleDash: true,
		}),
		"autopep8 autoflake docformatter": createConfigurableLinterRule("-i --in-place", { allowsAbbreviations: true }),
		yapf: createLinterRule("-i --in-place", { allowsAbbreviations: true }),
		"clang-format": createLinterRule("-i", { singleDash: true }),
		pyupgrade: createWriteRule(REWRITES),
		"2to3": createLinterRule("-w --write -W", { allowsAbbreviations: true }),
		flake8: createConfigurableLinterRule("", { outputs: "--output-file", allowsAbbreviations: true }),
		"pyflakes pycodestyle pydocstyle vulture yamllint shellcheck hadolint": createLinterRule("", {
			outputs: "--output-file",
			allowsAbbreviations: true,
		}),
		actionlint: createLinterRule("-init-config", { singleDash: true }),
		"bandit radon": createConfigurableLinterRule("", {
			outputs: "-o --output -O --output-file",
			allowsAbbreviations: true,
		}),
		// Resolving a requirements file builds its packages.
		"pip-audit": createLinterRule("--fix", {
			outputs: "-o --output",
			runs: "-r --requirement",
			allowsAbbreviations: true,
		}),
		pylint: createConfigurableLinterRule("", {
			outputs: "--output",
			runs: "--init-hook --load-plugins --evaluation",
			allowsAbbreviations: true,
		}),
		mypy: createConfigurableLinterRule(
			"--install-types --html-report --xml-report --txt-report --junit-xml --linecount-report --cobertura-xml-report",
		),
		pyright: createLinterRule("--createstub"),
		basedpyright: createConfigurableLinterRule("--createstub --writebaseline"),
		codespell: createConfigurableLinterRule("-w --write-changes", {
			unknownOptions: "-i --interactive",
			allowsAbbreviations: true,
		}),
		typos: createLinterRule("-w --write-changes"),
		semgrep: createLinterRule("-a --autofix", {
			values: "-e -l -f -c",
			outputs: "-o --output --json-output --sarif-output --text-output --junit-xml-output",
			fallback: createActionCheck("login logout publish ci install-semgrep-pro"),
		}),
		"gofmt goimports gofumpt shfmt golines": createLinterRule("-w -write -cpuprofile", { singleDash: true }),
		"staticcheck golint govulncheck": createLinterRule(""),
		"golangci-lint": golangciRule,
		"rubocop standardrb": createConfigurableLinterRule(
			`-a -A -x --autocorrect --autocorrect-all --auto-correct --auto-correct-all --safe-auto-correct --fix --fix-layout
			--fix-unsafely --auto-gen-config --regenerate-todo --generate-todo --init`,
			{
				values: "-f -c",
				outputs: "-o --out",
				runs: "-r --require --plugin",
				exact: "--safe",
				allowsAbbreviations: true,
			},
		),
		"clang-tidy": createConfigurableLinterRule("-fix -fix-errors -fix-notes -export-fixes", {
			singleDash: true,
			runs: "-load",
		}),
		cppcheck: createLinterRule("--dump", { outputs: "--output-file", runs: "--addon" }),
		stylua: createFormatterRule("-c --check"),
		sqlfluff: createSubcommandRule({
			writes: "fix format",
			description: REWRITES,
			rules: { "lint parse": createConfigurableLinterRule("--write-output") },
		}),
		taplo: createSubcommandRule({ reads: "check lint get", rules: { "fmt format": createFormatterRule("--check") } }),
		"php-cs-fixer": createSubcommandRule({
			rules: { check: configDependentRule, fix: combineRules(createFormatterRule("--dry-run"), configDependentRule) },
		}),
		phpcbf: createWriteRule(REWRITES),
		"ktlint swiftlint": createLinterRule("-F --format --fix --autocorrect", { fallback: unlistedRule }),
		"sort-package-json": createFormatterRule("--check -c"),
	},
};
