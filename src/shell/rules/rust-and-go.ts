import {
	artifactRule,
	createDryRunRule,
	createOptionRule,
	createSingleOptionRule,
	createSubcommandRule,
	createWriteRule,
	projectCodeRule,
	type Rule,
	type RuleTable,
	readRule,
} from "../core/rule.ts";

import { scriptFileRule } from "./interpreters.ts";

const CHANGES_PACKAGES = "changes packages";
const BUILDS = "writes build output";
const REWRITES = "rewrites files";

const rustfmtRule = createOptionRule({
	values: "--emit",
	readOnlyOptions: "--check -V",
	fallback(call, options) {
		if (options.getValues("--emit").at(-1) !== "stdout") createWriteRule(REWRITES)(call);
	},
});

const rustcRule = createOptionRule({
	values: "--print",
	writes: "-o --emit",
	fallback(call, options) {
		// `--print cfg=file` prints to the file, and `--print link-args` links.
		const hasSideEffect = options
			.getValues("--print")
			.some((request) => /=|^link-args$|^native-static-libs$/.test(request));
		if (hasSideEffect || !options.has("-V --version --print --explain")) createWriteRule(BUILDS)(call);
	},
});

const cargoSubcommandRule = createSubcommandRule({
	values: "--color -C",
	flags: "--locked --offline --frozen --list",
	writes: `build b doc d clean new init uninstall fix fetch vendor generate-lockfile package yank login upgrade
		set-version`,
	rules: {
		"search info pkgid locate-project verify-project read-manifest version help": createOptionRule({
			runs: "--config -Z",
		}),
		"metadata tree outdated": createOptionRule({ runs: "--config -Z", fallback: artifactRule }),
		"add remove rm update": createDryRunRule("--dry-run", CHANGES_PACKAGES),
		install: createSingleOptionRule("--list", createWriteRule(CHANGES_PACKAGES)),
		publish: createWriteRule(CHANGES_PACKAGES),
		// Options after `--` go to rustfmt.
		fmt: (call) => (call.words.at(-1) === "--check" ? readRule : rustfmtRule)(call),
		// Checking a crate runs its build scripts and macros.
		"check c clippy test t run r bench nextest expand miri": createOptionRule({
			writes: "--fix",
			description: REWRITES,
			fallback: projectCodeRule,
		}),
		audit: createSubcommandRule({ writes: "fix", noSubcommand: artifactRule }),
		insta: createSubcommandRule({ writes: "accept review reject", runs: "test" }),
	},
});

const cargoRule: Rule = (call) => {
	if (/^\+(?:stable|beta|nightly|\d)[\w.-]*$/.test(call.words[1] ?? "")) call.argumentIndex = 2;
	if (call.words[call.argumentIndex] !== "--explain") cargoSubcommandRule(call);
};

const listOrWriteRule = createSubcommandRule({
	reads: "list",
	unlistedSubcommand: createWriteRule("changes the toolchain"),
});

const GO_RUNS = "-toolexec -exec -vettool -mod -modfile -overlay -export";

const goReadRule = createOptionRule({
	singleDash: true,
	values: "-f -tags -mod",
	writes: "-fix",
	fallback(call, options) {
		const codeOption = options.find(GO_RUNS);
		const isSafeMode = options.names.length === 1 && /^(?:readonly|vendor)$/.test(options.getValues("-mod")[0] ?? "");
		if (codeOption && !isSafeMode) call.reportUnknown("can run other code or change go.mod", codeOption);
	},
});

function createGoDryRunRule(readOnlyOptions: string, description: string): Rule {
	return createOptionRule({ singleDash: true, readOnlyOptions, fallback: createWriteRule(description) });
}

const goRule = createSubcommandRule({
	singleDash: true,
	values: "-C",
	reads: "version help",
	writes: "get install generate fix",
	rules: {
		"list doc vet": goReadRule,
		env: createOptionRule({ singleDash: true, writes: "-w -u", description: "changes settings" }),
		"fmt clean": createGoDryRunRule("-n", REWRITES),
		build: createOptionRule({
			singleDash: true,
			outputs: "-o",
			// With many packages, or an output of /dev/null, the results are discarded.
			fallback(call, options) {
				const discardsOutput = options.has("-o") || options.operands.some((path) => path.endsWith("..."));
				if (discardsOutput) call.reportAllowable("compiles project code");
				else call.reportWrite(BUILDS);
			},
		}),
		test: createOptionRule({
			singleDash: true,
			outputs: "-coverprofile -cpuprofile -memprofile -o",
			writes: "-c",
			fallback: projectCodeRule,
		}),
		run: scriptFileRule,
		tool: createSubcommandRule({
			unlistedSubcommand: createOptionRule({ singleDash: true, outputs: "-o", fallback: projectCodeRule }),
		}),
		mod: createSubcommandRule({
			reads: "verify",
			writes: "init download vendor",
			description: CHANGES_PACKAGES,
			rules: {
				"why graph": artifactRule,
				tidy: createGoDryRunRule("-diff", CHANGES_PACKAGES),
				edit: createGoDryRunRule("-json -print", CHANGES_PACKAGES),
			},
		}),
		work: createWriteRule(CHANGES_PACKAGES),
	},
});

export const rustAndGoRules: RuleTable = {
	rules: {
		cargo: cargoRule,
		rustfmt: rustfmtRule,
		rustc: rustcRule,
		rustup: createSubcommandRule({
			reads: "show which check",
			writes: "install uninstall update self set",
			rules: {
				"component target toolchain override": listOrWriteRule,
				default: createSubcommandRule({ unlistedSubcommand: createWriteRule("changes the toolchain") }),
				run: (call) => call.classifyLaunched(call.argumentIndex + 1),
			},
		}),
		go: goRule,
	},
};
