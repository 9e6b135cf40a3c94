import { classifyCode } from "../code/effect.ts";
import { checkPython } from "../code/python.ts";
import { isComputed } from "../core/markers.ts";
import {
	artifactRule,
	CREATES_ARTIFACTS,
	configDependentRule,
	createDryRunRule,
	createOperandCountRule,
	createOptionRule,
	createOutputOperandRule,
	createSubcommandRule,
	createWriteRule,
	isHelpRequest,
	projectCodeRule,
	RUNS_CODE,
	type Rule,
	type RuleTable,
	unlistedRule,
} from "../core/rule.ts";
import { createScanner } from "../core/scanner.ts";
import { splitNames } from "../core/text.ts";
import { classifyFileOrStdin } from "./interpreters.ts";
import { classifyPackageCommand } from "./launch.ts";

const CHANGES_PACKAGES = "changes packages or environments";
const GENERATES = "writes files";

/** Modules that are classified like the program of the same name. */
const PROGRAM_MODULES = `pip pipx uv poetry pipdeptree pytest black isort ruff flake8 pylint mypy pyright pyflakes pycodestyle
	pydocstyle autopep8 autoflake yapf bandit vulture coverage alembic virtualenv twine tox`;

const archiveModuleRule = createOptionRule({
	readOnlyOptions: "-l --list -t --test",
	fallback: createWriteRule(GENERATES),
});

const moduleRule = createSubcommandRule({
	reads: "site platform sysconfig tokenize ast dis calendar this base64 uuid",
	writes: "venv ensurepip build compileall py_compile zipapp pre_commit piptools",
	description: GENERATES,
	rules: {
		"json.tool": createOutputOperandRule({ values: "--indent", allowsAbbreviations: true }),
		"zipfile tarfile": archiveModuleRule,
		"pdb cProfile profile trace timeit runpy code": (call) => call.reportUnknown(RUNS_CODE),
	},
	unlistedSubcommand: projectCodeRule,
});

const DJANGO_WRITES = `migrate makemigrations collectstatic createsuperuser startapp startproject loaddata flush makemessages
	compilemessages squashmigrations`;
const SETUP_WRITES = "install develop build build_ext sdist bdist_wheel egg_info clean";

const djangoRule = createSubcommandRule({
	rules: {
		[DJANGO_WRITES]: (call) => {
			const isDryRun = call.args.some((word) => splitNames("--dry-run --check --plan --help -h").includes(word));
			(isDryRun ? projectCodeRule : createWriteRule())(call);
		},
		"shell dbshell": (call) => call.reportUnknown(RUNS_CODE),
	},
	noSubcommand: projectCodeRule,
	unlistedSubcommand: projectCodeRule,
});

const pythonRule: Rule = (call) => {
	const { words } = call;
	// -c and -m end the options, so they are found first.
	let index = 1;
	while (/^-(?:[uBEIsSOqbdvP]+|[WX].*)$/.test(words[index] ?? "")) {
		index += /^-[WX]$/.test(words[index] as string) ? 2 : 1;
	}
	const word = words[index] ?? "";
	// Without -I, -E keeps the project on sys.path but ignores PYTHONDONTWRITEBYTECODE.
	const letters = words
		.slice(1, index + 1)
		.filter((option) => /^-[^-WX]/.test(option))
		.join("");
	if (letters.includes("E") && !/[BI]/.test(letters)) call.reportUnknown(CREATES_ARTIFACTS, "-E");
	const next = words[index + 1] ?? "";
	if (/^-[uBEIsS]*c$/.test(word)) return classifyCode(call, next, checkPython);
	if (word === "-m" && splitNames(PROGRAM_MODULES).includes(next)) return call.classifyLaunched(index + 1);
	if (word === "-m" && !next.startsWith("-") && !isComputed(next)) {
		call.inspection.checkBlocked(words.slice(index + 1));
		call.enterSubcommand(index);
		return moduleRule(call);
	}
	if (word === "-V" || word === "-VV" || word === "--version" || word === "-h") return;
	if (word.length > 1 && word[0] === "-") return call.reportUnknown("is an option that the guard does not know", word);
	if (word.endsWith("setup.py") && splitNames(SETUP_WRITES).includes(next))
		return call.reportWrite(GENERATES, `${word} ${next}`);
	if (word.endsWith("manage.py") && next[0] !== "-") {
		call.enterSubcommand(index);
		return djangoRule(call);
	}
	classifyFileOrStdin(call, index, checkPython);
};

/** Even a dry run may build a source package, which runs its code. */
const installRule = createOptionRule({
	fallback: (call, options) => (options.has("--dry-run") ? unlistedRule : createWriteRule(CHANGES_PACKAGES))(call),
});
const listOrWriteRule = createSubcommandRule({
	reads: "list ls get dir info show debug find",
	unlistedSubcommand: createWriteRule(CHANGES_PACKAGES),
});

const pipRule = createSubcommandRule({
	flags: "--no-cache-dir --disable-pip-version-check --isolated --no-input",
	writes: "uninstall download wheel sync lock",
	description: CHANGES_PACKAGES,
	rules: {
		"list show freeze check inspect index search debug hash help tree": createOptionRule({
			outputs: "--log --log-file",
		}),
		install: installRule,
		"config cache": listOrWriteRule,
		compile: createOptionRule({ outputs: "-o --output-file", fallback: unlistedRule }),
	},
});

/** Returns a rule for a command runner. `createsEnvironment` is true if it creates a missing project environment. */
function createRunnerRule(values: string, flags: string, { createsEnvironment = true } = {}): Rule {
	const scan = createScanner({ values, flags, stopsAtOperand: true });
	return (call) => {
		const { inspection, words } = call;
		const { firstOperandIndex } = scan(call);
		const { findingCount } = inspection;
		if (words[firstOperandIndex]?.endsWith(".py")) call.reportAllowable(RUNS_CODE, firstOperandIndex + 1);
		else call.classifyLaunched(firstOperandIndex);
		if (createsEnvironment && inspection.findingCount === findingCount && !isHelpRequest(call))
			call.reportAllowable(CREATES_ARTIFACTS, words.length);
	};
}

const scanUvx = createScanner({ values: "-p --python", flags: "-q", stopsAtOperand: true });

const uvxRule: Rule = (call) => classifyPackageCommand(call, scanUvx(call).firstOperandIndex);

/** These update a stale lock file unless told not to. */
const frozenLockRule = createOptionRule({
	outputs: "-o --output-file",
	readOnlyOptions: "--frozen --locked",
	fallback: unlistedRule,
});

/** Returns a rule that writes, except with `dryRunOptions`, which may still build the project or its environment. */
function createDryRunArtifactRule(dryRunOptions: string, description: string): Rule {
	return createOptionRule({
		fallback: (call, options) => (options.has(dryRunOptions) ? artifactRule : createWriteRule(description))(call),
	});
}

const uvRule = createSubcommandRule({
	values: "--directory --project --color",
	flags: "--offline --no-cache -n",
	reads: "help",
	writes: "add remove init venv build publish",
	description: CHANGES_PACKAGES,
	rules: {
		pip: pipRule,
		run: createRunnerRule(
			"-p --python --with --extra --group --package --project --directory",
			"--frozen --locked --no-sync --no-project --all-extras --dev --no-dev --offline --isolated --active -q --quiet",
		),
		"sync lock": createDryRunArtifactRule("--dry-run --check --check-exists", CHANGES_PACKAGES),
		"tree export": frozenLockRule,
		format: createDryRunArtifactRule("--check --diff", "rewrites files"),
		version: createOptionRule({
			writes: "--bump",
			dryRun: "--dry-run",
			fallback: createOperandCountRule(0, CHANGES_PACKAGES),
		}),
		"python cache": listOrWriteRule,
		self: createSubcommandRule({ reads: "version", unlistedSubcommand: createWriteRule(CHANGES_PACKAGES) }),
		tool: createSubcommandRule({
			reads: "list dir",
			rules: { run: uvxRule },
			unlistedSubcommand: createWriteRule(CHANGES_PACKAGES),
		}),
	},
});

const projectManagerRule = createSubcommandRule({
	values: "-C --directory",
	flags: "--no-ansi -n --no-interaction --venv --where --py",
	reads: "check search about info status",
	writes: "init new build publish uninstall clean use",
	description: CHANGES_PACKAGES,
	rules: {
		"show list graph verify requirements": artifactRule,
		"add remove install update lock sync": createDryRunArtifactRule("--dry-run --check", CHANGES_PACKAGES),
		run: createRunnerRule("", ""),
		"env cache source self": listOrWriteRule,
		export: createOptionRule({ values: "-f --format", outputs: "-o --output" }),
		version: createOptionRule({ dryRun: "--dry-run", fallback: createOperandCountRule(0, CHANGES_PACKAGES) }),
		config: createOptionRule({
			writes: "--unset -d --delete --migrate",
			fallback: createOperandCountRule(1, "changes settings"),
		}),
	},
});

const condaRule = createSubcommandRule({
	reads: "list info search activate deactivate compare",
	writes: "init rename",
	description: CHANGES_PACKAGES,
	rules: {
		"install create remove uninstall update upgrade clean": createDryRunRule("--dry-run", CHANGES_PACKAGES),
		env: createSubcommandRule({
			reads: "list",
			rules: { export: createOptionRule({ outputs: "-f --file" }) },
			unlistedSubcommand: createWriteRule(CHANGES_PACKAGES),
		}),
		config: createOptionRule({
			writes: "--add --append --prepend --set --remove --remove-key --write-default --stdin",
			readOnlyOptions: "--show --show-sources --get --describe",
			fallback: unlistedRule,
		}),
		run: createRunnerRule("-n --name -p --prefix --cwd", "--no-capture-output --live-stream", {
			createsEnvironment: false,
		}),
	},
});

const scanCoverage = createScanner({ stopsAtOperand: true });

export const pythonRules: RuleTable = {
	writes: "virtualenv pip-compile pip-sync easy_install cookiecutter pyinstaller sphinx-build sphinx-apidoc cythonize",
	description: GENERATES,
	runs: "pytest py.test nosetests nose2 tox nox trial behave uvicorn gunicorn celery streamlit",
	rules: {
		"python python3 pypy py": pythonRule,
		"pip pip3": pipRule,
		uv: uvRule,
		uvx: uvxRule,
		"poetry pipenv pdm hatch rye pixi": projectManagerRule,
		"conda mamba micromamba": condaRule,
		pipx: createSubcommandRule({
			reads: "list environment",
			rules: { run: uvxRule },
			unlistedSubcommand: createWriteRule(CHANGES_PACKAGES),
		}),
		pipdeptree: createOptionRule({ runs: "--python" }),
		"django-admin": djangoRule,
		twine: createSubcommandRule({ reads: "check", writes: "upload" }),
		alembic: createSubcommandRule({
			values: "-c",
			writes: "upgrade downgrade revision stamp init merge",
			unlistedSubcommand: projectCodeRule,
		}),
		flask: createSubcommandRule({
			values: "--app",
			noSubcommand: projectCodeRule,
			rules: {
				db: createSubcommandRule({ writes: "init migrate upgrade downgrade", unlistedSubcommand: projectCodeRule }),
			},
			unlistedSubcommand: projectCodeRule,
		}),
		coverage: createSubcommandRule({
			writes: "html xml json lcov erase combine annotate",
			description: GENERATES,
			rules: {
				report: configDependentRule,
				run: (call) => call.reportAllowable(RUNS_CODE, scanCoverage(call).firstOperandIndex + 1),
			},
		}),
		"pre-commit": createSubcommandRule({
			reads: "validate-config",
			writes: "install uninstall autoupdate clean gc",
			runs: "run",
			noSubcommand: projectCodeRule,
		}),
		mkdocs: createSubcommandRule({ writes: "build new gh-deploy", runs: "serve" }),
		jupyter: createSubcommandRule({
			rules: {
				kernelspec: listOrWriteRule,
				nbconvert: createOptionRule({
					runs: "--execute",
					writes: "--inplace --clear-output",
					fallback: (call, options) =>
						(options.has("--stdout") ? configDependentRule : createWriteRule(GENERATES))(call),
				}),
			},
		}),
	},
};
