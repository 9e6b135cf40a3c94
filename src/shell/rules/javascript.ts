import type { Call } from "../core/call.ts";
import { isComputed } from "../core/markers.ts";
import {
	artifactRule,
	configDependentRule,
	createDryRunRule,
	createOperandCountRule,
	createOptionRule,
	createSingleOptionRule,
	createSubcommandRule,
	createWriteRule,
	networkRule,
	projectCodeRule,
	RUNS_CODE,
	type Rule,
	type RuleTable,
	readRule,
	type SubcommandSpec,
} from "../core/rule.ts";
import { createScanner } from "../core/scanner.ts";
import { splitNames } from "../core/text.ts";
import { classifyJavaScript, scriptFileRule } from "./interpreters.ts";
import { classifyPackageCommand } from "./launch.ts";

const CHANGES_PACKAGES = "changes packages";
const GENERATES = "writes files";

/** Conventional names of scripts that write. */
const WRITING_SCRIPT = /^(?:format|fmt|fix|clean|.+[:-](?:fix|write))$/;

const scriptRule: Rule = (call) => {
	const fixOption = call.args.find((word) => splitNames("--fix --write --updateSnapshot").includes(word));
	const isWritingScript =
		call.words.length === call.argumentIndex && WRITING_SCRIPT.test(call.words[call.argumentIndex - 1] ?? "");
	if (fixOption || isWritingScript) call.reportWrite("rewrites files", fixOption);
	else call.reportAllowable(RUNS_CODE);
};

/** With no script's name, `npm run` lists the scripts. */
const runScriptRule = createSubcommandRule({
	values: "-w --workspace --filter -F --prefix --cwd",
	flags: "-s --if-present -r --recursive --workspaces --parallel",
	unlistedSubcommand: scriptRule,
});

const scanNpx = createScanner({
	values: "-p --package -w --workspace --prefix -c --call",
	flags: "-y --yes --no --no-install -q --quiet --silent --offline --prefer-offline --bun -v",
	stopsAtOperand: true,
});

const npxRule: Rule = (call) => {
	const options = scanNpx(call);
	for (const text of options.getValues("-c --call")) call.classifyScript(text);
	const otherPackage = options
		.getValues("-p --package")
		.find((name) => !/^(?:typescript|@biomejs\/biome)(?:@[\w.]+)?$/.test(name));
	if (otherPackage !== undefined) call.reportUnknown("can take its program from any package", `-p ${otherPackage}`);
	classifyPackageCommand(call, options.firstOperandIndex);
};

const scanExec = createScanner({ flags: "-r --recursive --parallel", stopsAtOperand: true });

const execRule: Rule = (call) => call.classifyLaunched(scanExec(call).firstOperandIndex);

const TOOLS = "tsc vue-tsc eslint prettier biome stylelint oxlint prisma rimraf jest vitest";

/** yarn, pnpm and bun treat an unlisted subcommand as a script, or else as an installed tool. */
function classifyScriptOrTool(call: Call): void {
	const isTool =
		splitNames(TOOLS).includes(call.words[call.argumentIndex - 1] ?? "") && call.words.length > call.argumentIndex;
	if (isTool) call.classifyLaunched(call.argumentIndex - 1);
	else scriptRule(call);
}

const packageWriteRule = createDryRunRule("--dry-run", CHANGES_PACKAGES);
/** These run the package's lifecycle scripts even in a dry run. */
const packRule = createOptionRule({
	fallback: (call, options) => (options.has("--dry-run") ? projectCodeRule : createWriteRule(CHANGES_PACKAGES))(call),
});
const listOrWriteRule = createSubcommandRule({
	reads: "get list ls dir path status",
	unlistedSubcommand: createWriteRule("changes settings or caches"),
});

const REGISTRY_READS = "ls list ll la root bin prefix whoami ping";

const REGISTRY_QUERIES = "view v show search";

const PACKAGE_MANAGER_SPEC: SubcommandSpec = {
	values: "--prefix -C --dir --cwd -F --filter --workspace --registry --loglevel --location",
	flags:
		"-g --global -s -r --recursive --workspaces --workspace-root --parallel --stream --if-present --offline -y --no-update-notifier",
	reads: "outdated why help",
	writes: `create init link ln unlink unpublish deprecate login logout adduser patch patch-commit import rebuild set
		shrinkwrap approve-builds deploy fetch setup self-update upgrade-interactive`,
	description: CHANGES_PACKAGES,
	rules: {
		"install i in add ci clean-install uninstall un remove rm r update up upgrade dedupe ddp prune": packageWriteRule,
		info: networkRule,
		"pack publish": packRule,
		"run run-script": runScriptRule,
		"test t start stop restart": scriptRule,
		"config c cache store pkg dist-tag owner team token profile": listOrWriteRule,

		audit: createOptionRule({
			values: "--audit-level --omit --level --groups",
			writes: "--fix",
			dryRun: "--dry-run",
			fallback(call, { operands }) {
				if (operands.some((word) => word === "fix" || isComputed(word))) call.reportWrite(CHANGES_PACKAGES, "fix");
			},
		}),
		version: createOptionRule({
			writes: "--new-version --major --minor --patch",
			fallback: createOperandCountRule(0, CHANGES_PACKAGES),
		}),
		"dlx x": npxRule,
	},
};

function createPackageManagerRule(extra: SubcommandSpec): Rule {
	return createSubcommandRule({
		...PACKAGE_MANAGER_SPEC,
		...extra,
		reads: `${PACKAGE_MANAGER_SPEC.reads} ${extra.reads ?? ""}`,
		values: `${PACKAGE_MANAGER_SPEC.values} ${extra.values ?? ""}`,
		flags: `${PACKAGE_MANAGER_SPEC.flags} ${extra.flags ?? ""}`,
		rules: { ...PACKAGE_MANAGER_SPEC.rules, ...extra.rules },
	});
}

const yarnRule: Rule = createPackageManagerRule({
	flags: "--frozen-lockfile --immutable",
	reads: "list bin explain licenses versions",
	noSubcommand: createOptionRule({ readOnlyOptions: "-v -h --help", fallback: createWriteRule(CHANGES_PACKAGES) }),
	unlistedSubcommand: classifyScriptOrTool,
	rules: {
		exec: execRule,
		workspace: createSubcommandRule({ unlistedSubcommand: (call) => yarnRule(call) }),
		workspaces: createSubcommandRule({
			reads: "list info",
			writes: "focus",
			unlistedSubcommand: (call) => call.reportUnknown(RUNS_CODE),
		}),
		"global npm": (call) => yarnRule(call),
		node: (call) => call.classifyLaunched(call.argumentIndex - 1),
		// Yarn 1 ignores `--dry-run`.
		"version install add remove up upgrade": createWriteRule(CHANGES_PACKAGES),
	},
});

const bunRule = createPackageManagerRule({
	values: "-e --eval -p --print",
	flags: "--bun --watch --hot --revision",
	checkGlobalOptions(call, options) {
		for (const code of options.getValues("-e --eval -p --print")) classifyJavaScript(call, code);
	},
	unlistedSubcommand: classifyScriptOrTool,
	rules: {
		pm: createSubcommandRule({
			reads: "ls bin hash whoami untrusted view",
			rules: { cache: listOrWriteRule },
			unlistedSubcommand: createWriteRule(),
		}),
		build: createOptionRule({ outputs: "--outdir --outfile", fallback: projectCodeRule }),
		"exec repl": (call) => call.reportUnknown(RUNS_CODE),
	},
});

const denoRule = createSubcommandRule({
	reads: "types help",
	writes: "install add remove uninstall init compile cache upgrade publish",
	runs: "test bench",
	noSubcommand: (call) => (/^(?:-[Vvh]|--version|--help)$/.test(call.words[1] ?? "") ? readRule : scriptFileRule)(call),
	rules: {
		fmt: createDryRunRule("--check", "rewrites files"),
		"lint doc outdated info check": createOptionRule({
			writes: "--fix --html -u --update --lock-write",
			fallback: artifactRule,
		}),
		"run task serve": scriptFileRule,
		"eval repl": (call) => call.reportUnknown("runs inline code"),
	},
});

const scanTsc = createScanner({ singleDash: true, values: "-p -project" });

const tscRule: Rule = (call) => {
	const options = scanTsc(call);
	const optionNames = options.names.map((name) => name.toLowerCase());
	const hasOption = (list: string): boolean => optionNames.some((name) => splitNames(list).includes(name));
	if (hasOption("-init -generatetrace -generatecpuprofile")) return call.reportWrite(GENERATES);
	if (hasOption("-v -version -h -help -showconfig -listfilesonly -dry")) return;
	const isNoEmitNegated = /--noemit[ =]false/i.test(call.words.join(" "));
	if (!hasOption("-noemit") || isNoEmitNegated) call.reportWrite("writes compiled files without `--noEmit`");
	// With `incremental` or `composite` in tsconfig.json, it still writes build information.
	else configDependentRule(call);
};

const testRunnerRule = createOptionRule({
	writes: "-u --update --updateSnapshot --update-snapshots",
	fallback: projectCodeRule,
});

const frameworkRule = createSubcommandRule({
	writes: "build export init create new generate g add install update upgrade deploy publish version sync",
	description: GENERATES,
	noSubcommand: createSingleOptionRule("-v", projectCodeRule),
	unlistedSubcommand: scriptRule,
});

const migrationRule = createSubcommandRule({
	rules: {
		"migrate db": createSubcommandRule({
			runs: "status diff",
			unlistedSubcommand: createWriteRule("changes the database"),
		}),
		format: (call) => (call.words.includes("--check") ? configDependentRule : createWriteRule(GENERATES))(call),
		validate: configDependentRule,
	},
	reads: "version",
	writes: "init generate push pull migrate:latest migrate:make migrate:rollback db:migrate db:seed migration:run",
});

export const javascriptRules: RuleTable = {
	writes: "degit husky patch-package create-react-app create-next-app create-vite typedoc",
	description: GENERATES,
	runs: "mocha ava tap jasmine karma nyc c8 gulp grunt knip",
	rules: {
		npm: createPackageManagerRule({
			values: "-w",
			reads: `${REGISTRY_READS} explain get fund query diff`,
			rules: { exec: npxRule, [REGISTRY_QUERIES]: networkRule },
		}),
		pnpm: createPackageManagerRule({
			flags: "-w",
			reads: `${REGISTRY_READS} licenses`,
			unlistedSubcommand: classifyScriptOrTool,
			rules: { exec: execRule, [REGISTRY_QUERIES]: networkRule, dedupe: createDryRunRule("--check", CHANGES_PACKAGES) },
		}),
		yarn: yarnRule,
		bun: bunRule,
		deno: denoRule,
		"npx bunx pnpx": npxRule,
		"tsc vue-tsc tsgo": tscRule,
		"jest vitest": testRunnerRule,
		"playwright cypress": createSubcommandRule({ writes: "install install-deps", unlistedSubcommand: testRunnerRule }),
		"vite next nuxt nuxi astro ng nest storybook changeset lerna nx turbo shadcn expo": frameworkRule,
		"webpack rollup parcel tsup babel swc esbuild tailwindcss postcss sass": createOptionRule({
			outputs: "-o --outfile --outdir --out-dir --out-file --output -d",
			fallback: projectCodeRule,
		}),
		"prisma drizzle-kit knex sequelize typeorm": migrationRule,
		"ncu npm-check-updates": createOptionRule({
			writes: "-u --upgrade -i --interactive --doctor",
			description: CHANGES_PACKAGES,
			fallback: configDependentRule,
		}),
		corepack: createSubcommandRule({ writes: "enable disable prepare install use up", description: CHANGES_PACKAGES }),
		"nvm fnm volta": createSubcommandRule({
			reads: "ls list current which version ls-remote list-remote use",
			writes: "install uninstall alias unalias default pin",
			rules: { "run exec": (call) => call.reportUnknown(RUNS_CODE) },
		}),
	},
};
