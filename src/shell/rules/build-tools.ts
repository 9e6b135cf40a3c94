import {
	artifactRule,
	createDryRunRule,
	createOptionRule,
	createSingleOptionRule,
	createSubcommandRule,
	createWriteRule,
	projectCodeRule,
	RUNS_CODE,
	type Rule,
	type RuleTable,
	unlistedRule,
} from "../core/rule.ts";
import { splitNames } from "../core/text.ts";

const BUILDS = "writes build output";
const buildRule = createWriteRule(BUILDS);

const compilerRule: Rule = (call) => {
	const { args } = call;
	if (args.every((word) => /^(?:-v|--version|-dump(?:version|machine|fullversion)|--?print-[\w=.-]+)$/.test(word)))
		return;
	compilerOptionRule(call);
};

const compilerOptionRule = createOptionRule({
	singleDash: true,
	values: "-I -D -x -include",
	outputs: "-o -output -MF",
	writes: "-MD -MMD -save-temps",
	description: BUILDS,
	fallback(call, options) {
		if (!options.has("-E -M -MM -fsyntax-only -o")) return call.reportWrite(BUILDS);
		const unknownOption = options.names.find(
			(name) =>
				!/^-(?:[IDU]|W(?![pal],)|std|O\d|(?:E|M|MM|P|dM|o|x|c|S|v|w|g|fsyntax-only|pedantic|include)$)/.test(name),
		);
		if (unknownOption || options.operands.some((word) => word.startsWith("@")))
			call.reportUnknown("may write or run code", unknownOption);
	},
});

const WRITING_TARGETS = "install uninstall clean distclean format fmt deploy publish release package";

/** Returns a rule for a task runner. Even `make -n` runs parts of the build file. WRITING_TARGETS are writes. */
function createTaskRunnerRule(values: string): Rule {
	return createOptionRule({
		values,
		fallback(call, options) {
			const target = options.operands.find((word) => splitNames(WRITING_TARGETS).includes(word));
			if (target && !options.has("-n --dry-run --just-print")) return call.reportWrite("makes changes", target);
			call.reportAllowable(RUNS_CODE, Math.min(options.firstOperandIndex + 1, call.words.length));
		},
	});
}

/** After a recipe's name, `--list` is an argument of the recipe. */
const justRule = createOptionRule({
	values: "-f --justfile -d",
	stopsAtOperand: true,
	readOnlyOptions: "-l --list --summary --show --dump",
	fallback: createTaskRunnerRule("-f --justfile -d"),
});

const cmakeRule: Rule = (call) => {
	const [first = "", second = ""] = call.args;
	if (first.startsWith("--help") || first === "-version" || (first === "-E" && second === "capabilities")) return;
	if (first === "-P" || call.words.includes("-N")) call.reportUnknown(RUNS_CODE);
	else call.reportWrite(BUILDS);
};

const dotnetRule = createSubcommandRule({
	flags: "--info --list-sdks --list-runtimes",
	writes: "build new add remove restore publish pack clean",
	runs: "test run",
	rules: {
		list: artifactRule,
		format: (call) =>
			(call.words.includes("--verify-no-changes") ? artifactRule : createWriteRule("rewrites files"))(call),
		"tool sln": createSubcommandRule({ reads: "list", unlistedSubcommand: createWriteRule() }),
	},
});

export const buildToolRules: RuleTable = {
	writes: "ld as strip ranlib objcopy autoreconf autoconf automake kotlinc protoc doxygen pdflatex latexmk",
	description: BUILDS,
	runs: "ctest rspec phpunit pest bats prove",
	rules: {
		"gcc g++ cc c++ clang clang++ gfortran": compilerRule,
		nvcc: createSingleOptionRule("-V", buildRule),
		javap: createOptionRule({ runs: "-J" }),
		javac: createSingleOptionRule("-version", buildRule),
		"make gmake": createSingleOptionRule("-v", createTaskRunnerRule("-C -f --file --directory -I")),
		just: justRule,
		"task rake ninja ant sbt invoke": createTaskRunnerRule("-C -f -t"),
		"mvn gradle": createSingleOptionRule("-v -version", createTaskRunnerRule("-f -P -D")),
		"./mvnw ./gradlew": createTaskRunnerRule("-f -P -D"),
		cmake: cmakeRule,
		meson: createSubcommandRule({ reads: "introspect", writes: "setup compile install configure", runs: "test" }),
		"bazel bazelisk": createSubcommandRule({ reads: "version", writes: "build clean", runs: "test run query" }),
		dotnet: dotnetRule,
		// Every task evaluates mix.exs.
		mix: createSubcommandRule({
			writes: "new clean compile deps.get",
			rules: {
				format: (call) =>
					(call.words.includes("--check-formatted") ? projectCodeRule : createWriteRule("rewrites files"))(call),
			},
			runs: "test",
			noSubcommand: createSingleOptionRule("-v", (call) => call.reportUnknown(RUNS_CODE)),
		}),
		"swift zig dart flutter cabal stack": createSubcommandRule({
			reads: "version",
			writes: "build init new create clean install compile",
			runs: "test",
			noSubcommand: (call) => call.reportUnknown(RUNS_CODE),
			rules: { "fmt format": createDryRunRule("--check", "rewrites files") },
		}),
		rails: createSubcommandRule({
			writes: "new generate g destroy db:migrate db:create db:drop db:seed db:reset db:rollback db:setup",
			rules: { "runner r console c": (call) => call.reportUnknown(RUNS_CODE) },
			noSubcommand: createSingleOptionRule("-v", unlistedRule),
			unlistedSubcommand: projectCodeRule,
		}),
	},
};
