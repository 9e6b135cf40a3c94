import type { Call } from "../core/call.ts";
import { isPlainPager } from "../core/environment.ts";
import { checkOperand, type Options } from "../core/options.ts";
import {
	combineRules,
	createDryRunRule,
	createOpaqueRule,
	createOperandCountRule,
	createOptionRule,
	createSubcommandRule,
	createWriteRule,
	networkRule,
	type OptionSpec,
	type Rule,
	type RuleTable,
	readRule,
	type SubcommandSpec,
	unlistedRule,
} from "../core/rule.ts";

const CHANGES = "changes the repository";
const repositoryWriteRule = createWriteRule(CHANGES);

const SAFE_SETTING =
	/^(?:color\.|advice\.|user\.|column\.|status\.|blame\.|grep\.|i18n\.|safe\.directory|log\.(?:date|decorate|follow)|gc\.auto|core\.(?:quotepath|abbrev|autocrlf|filemode|whitespace|ignorecase|longpaths)|diff\.(?:renames|renamelimit|algorithm|noprefix|context|mnemonicprefix|colormoved)=)/i;

function checkConfigOptions(call: Call, options: Options): void {
	for (const setting of options.getValues("-c")) {
		const pager = /^(?:core\.pager|pager\.\w+)=(.*)$/is.exec(setting)?.[1];
		const isSafe = pager === undefined ? SAFE_SETTING.test(setting) : isPlainPager(pager);
		if (!isSafe) call.reportUnknown("can run other code", `-c ${setting}`);
	}
}

/** Git accepts abbreviated long options in most subcommands. */
function createGitOptionRule(spec: OptionSpec): Rule {
	return createOptionRule({ allowsAbbreviations: true, description: CHANGES, ...spec });
}

function createGitSubcommandRule(spec: SubcommandSpec): Rule {
	return createSubcommandRule({ description: CHANGES, ...spec });
}

const diffRule = createGitOptionRule({
	values: "-S -G -L --grep --author --since --until",
	outputs: "--output",
	runs: "--ext-diff",
});

const REF_FILTERS = "--contains --no-contains --merged --no-merged --points-at";

const branchRule = createGitOptionRule({
	values: "--sort --format --points-at",
	writes: `-d -D --delete -m -M --move -c -C --copy -u --set-upstream-to --unset-upstream --edit-description -f --force
		-t --track`,
	readOnlyOptions: `-l --list -a --all -r --remotes --show-current ${REF_FILTERS}`,
	fallback: createOperandCountRule(0, "creates a branch"),
});

const tagRule = createGitOptionRule({
	values: "--sort --format --points-at -m --message -F",
	attached: "-n",
	writes: "-d --delete -a --annotate -s --sign -u -f --force -m --message -F",
	readOnlyOptions: `-l --list -n -v --verify ${REF_FILTERS}`,
	fallback: createOperandCountRule(0, "creates a tag"),
});

const configRule = createGitOptionRule({
	values: "-f --file --blob --type --default",
	writes: "--add --unset --unset-all --replace-all --rename-section --remove-section -e --edit",
	description: "changes the configuration",
	readOnlyOptions: "--get --get-all --get-regexp --get-urlmatch --get-color --get-colorbool -l --list",
	// After the name, even `--list` is a value.
	stopsAtOperand: true,
	fallback(call, { firstOperandIndex }) {
		const [action, value] = call.words.slice(firstOperandIndex);
		if (action === "get" || action === "list") return;
		if (action === "edit" || value !== undefined) call.reportWrite("changes the configuration", action);
		else checkOperand(call, action ?? "");
	},
});

const foreachRule: Rule = (call) => {
	const command = call.args;
	while (/^(?:--recursive|--quiet|-q)$/.test(command[0] ?? "")) command.shift();
	if (command.length === 1) call.classifyScript(command[0] as string);
	else call.classifySpawned(command);
};

const createGitDryRunRule = (values?: string): Rule => createDryRunRule("-n --dry-run", CHANGES, values);

const gitRule = createGitSubcommandRule({
	values: "-C -c --git-dir --work-tree --namespace",
	flags: `--no-pager -P -p --paginate --bare --no-optional-locks --literal-pathspecs --no-replace-objects --no-advice
		--glob-pathspecs --icase-pathspecs --html-path --man-path`,
	checkGlobalOptions: checkConfigOptions,
	reads: `status ls-files ls-tree rev-parse merge-base describe name-rev for-each-ref show-ref show-branch count-objects
		check-ignore check-attr check-mailmap check-ref-format cherry var version verify-commit verify-tag verify-pack
		patch-id stripspace show-index cat-file`,
	writes: `checkout switch restore reset merge rebase cherry-pick revert pull clone init am gc repack pack-refs
		update-index update-ref read-tree write-tree commit-tree checkout-index mktree mktag filter-branch filter-repo
		maintenance mergetool merge-file subtree fast-import index-pack unpack-objects send-email stage commit-graph`,
	rules: {
		"log show diff whatchanged shortlog rev-list diff-tree diff-index diff-files range-diff blame annotate": diffRule,
		grep: createGitOptionRule({ values: "-e -f -A -B -C -m", attached: "-O", runs: "-O --open-files-in-pager" }),
		"ls-remote": combineRules(createGitOptionRule({ runs: "--upload-pack --exec -u" }), networkRule),
		help: createGitOptionRule({ runs: "-w --web" }),
		fsck: createGitOptionRule({ writes: "--lost-found" }),
		"hash-object": createGitOptionRule({ values: "-t", writes: "-w" }),
		"interpret-trailers": createGitOptionRule({ writes: "--in-place" }),
		"merge-tree": createGitOptionRule({ unknownOptions: "--write-tree" }),
		archive: createGitOptionRule({ outputs: "-o --output", runs: "--exec --remote" }),
		"format-patch": createGitOptionRule({
			outputs: "--output",
			readOnlyOptions: "--stdout",
			fallback: repositoryWriteRule,
		}),
		"symbolic-ref": createGitOptionRule({
			values: "-m",
			writes: "-d --delete",
			fallback: createOperandCountRule(1, CHANGES),
		}),
		replace: createGitOptionRule({
			writes: "-d --delete --convert-graft-file",
			readOnlyOptions: "-l",
			fallback: createOperandCountRule(0, CHANGES),
		}),
		apply: createGitOptionRule({
			writes: "--apply",
			readOnlyOptions: "--check --stat --numstat --summary",
			fallback: repositoryWriteRule,
		}),
		"add rm mv prune": createGitDryRunRule(),
		clean: createGitDryRunRule("-e --exclude"),
		push: createGitOptionRule({
			values: "-o",
			runs: "--receive-pack --exec",
			readOnlyOptions: "-n --dry-run",
			fallback: repositoryWriteRule,
		}),
		fetch: combineRules(
			createGitOptionRule({ runs: "--upload-pack", readOnlyOptions: "--dry-run", fallback: repositoryWriteRule }),
			networkRule,
		),
		commit: createDryRunRule("--dry-run", CHANGES, "-m --message -F -C -c"),
		branch: branchRule,
		tag: tagRule,
		config: configRule,
		stash: (call) =>
			(/^(?:list|show|--help)$/.test(call.words[call.argumentIndex] ?? "") ? diffRule : repositoryWriteRule)(call),
		reflog: (call) =>
			(call.args.some((word) => /^(?:expire|delete|drop|write)$/.test(word)) ? repositoryWriteRule : diffRule)(call),
		remote: createGitSubcommandRule({
			reads: "show get-url",
			writes: "add remove rm rename set-url set-head set-branches update",
			rules: { prune: createGitDryRunRule() },
		}),
		worktree: createGitSubcommandRule({
			reads: "list",
			writes: "add remove move lock unlock repair",
			rules: { prune: createGitDryRunRule() },
		}),
		submodule: createGitSubcommandRule({
			reads: "status summary",
			writes: "add init deinit update sync set-url set-branch absorbgitdirs",
			rules: { foreach: foreachRule },
		}),
		notes: createGitSubcommandRule({
			values: "--ref",
			reads: "list show get-ref",
			writes: "add append copy edit merge remove prune",
		}),
		bisect: createGitSubcommandRule({
			reads: "log terms",
			rules: { "visualize view": unlistedRule, run: createOpaqueRule("runs project code") },
			unlistedSubcommand: repositoryWriteRule,
		}),
		"sparse-checkout": createGitSubcommandRule({ reads: "list check-rules", writes: "init set add reapply disable" }),
		bundle: createGitSubcommandRule({ reads: "verify list-heads", writes: "create unbundle" }),
		rerere: createGitSubcommandRule({
			reads: "status diff remaining",
			noSubcommand: repositoryWriteRule,
			unlistedSubcommand: repositoryWriteRule,
		}),
		lfs: createGitSubcommandRule({
			reads: "ls-files status env version locks",
			writes: "install uninstall untrack pull push fetch checkout prune migrate lock unlock",
			rules: { track: createGitOptionRule({ fallback: createOperandCountRule(0, CHANGES) }) },
		}),
		difftool: createOpaqueRule("runs other code"),
	},
});

export const gitRules: RuleTable = {
	rules: {
		git: gitRule,
		"hg svn": createGitSubcommandRule({
			writes: "add commit ci update up checkout co revert rm remove delete mv move merge pull push clone init",
			rules: {
				"status st log diff cat blame annotate info ls list summary branches": createOptionRule({
					runs: "--config --diff-cmd --config-option",
					writes: "-o --output",
				}),
				help: readRule,
			},
		}),
	},
};
