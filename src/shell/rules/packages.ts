import {
	configDependentRule,
	createDryRunRule,
	createOperandCountRule,
	createOptionRule,
	createSingleOptionRule,
	createSubcommandRule,
	createWriteRule,
	projectCodeRule,
	type Rule,
	type RuleTable,
	unlistedRule,
} from "../core/rule.ts";
import { splitNames } from "../core/text.ts";

const CHANGES_PACKAGES = "changes packages";
const packageWriteRule = createWriteRule(CHANGES_PACKAGES);
const listOrWriteRule = createSubcommandRule({
	reads: "list ls info get status",
	unlistedSubcommand: packageWriteRule,
});
const execRule: Rule = (call) =>
	call.classifyLaunched(call.words[call.argumentIndex] === "--" ? call.argumentIndex + 1 : call.argumentIndex);

const DRY_RUN_OPTIONS = "-s --simulate --dry-run --just-print";

const aptRule = createSubcommandRule({
	values: "-t -o",
	flags: `-y --yes --assume-yes -f --no-install-recommends --installed ${DRY_RUN_OPTIONS}`,
	checkGlobalOptions(call, options) {
		if (options.has("-o")) call.reportUnknown("can run other code", "-o");
	},
	reads:
		"list search show showsrc policy depends rdepends madison changelog showhold showmanual showauto pkgnames showpkg",
	writes: "update download source clean autoclean hold unhold edit-sources",
	description: CHANGES_PACKAGES,
	rules: {
		"install reinstall remove purge upgrade dist-upgrade full-upgrade autoremove build-dep": (call) => {
			// The dry-run option may precede the subcommand.
			call.argumentIndex = 1;
			aptWriteRule(call);
		},
	},
});
const aptWriteRule = createOptionRule({
	values: "-t -o -c",
	runs: "-o -c",
	readOnlyOptions: DRY_RUN_OPTIONS,
	fallback: packageWriteRule,
});

const pacmanRule: Rule = (call) => {
	const [mode = "", ...rest] = call.args;
	const isQuery = /^(?:-Q[a-z]*|-S[silgq]*[silg]q?|--query)$/.test(mode) && !rest.some((word) => word.startsWith("-"));
	if (!isQuery) call.reportWrite(CHANGES_PACKAGES, mode);
};

/** These options take a formula's name in the position of the subcommand. */
const BREW_PATH_OPTIONS = "--prefix --cellar --repository --cache";

export const packageRules: RuleTable = {
	reads: "dpkg-query",
	writes: "add-apt-repository dpkg-reconfigure",
	description: CHANGES_PACKAGES,
	rules: {
		"apt apt-get apt-cache apt-mark aptitude": aptRule,
		"dpkg dpkg-deb": createOptionRule({
			writes: "-i --install -r --remove -P --purge --configure --unpack -x -X --extract -b --build --add-architecture",
			description: CHANGES_PACKAGES,
			readOnlyOptions: `-l --list -L --listfiles -s --status -S --search -p -c --contents -I --info --get-selections
				--print-architecture --compare-versions -V --verify`,
			fallback: unlistedRule,
		}),
		rpm: createOptionRule({
			runs: "--pipe -E --eval -D --define",
			writes: "-U --upgrade -F --freshen -e --erase --install --import",
			readOnlyOptions: "-q --query -V --verify",
			fallback: packageWriteRule,
		}),
		"pacman yay": pacmanRule,
		"apk dnf yum microdnf zypper snap flatpak port winget choco scoop": createSubcommandRule({
			flags: "-y --assumeyes --no-cache -U --update -n --non-interactive",
			reads: "list info search find show provides repolist repoquery check-update policy version deplist installed",
			writes: `add del install in reinstall remove rm erase uninstall update up upgrade downgrade autoremove clean
				makecache refresh groupinstall fix`,
			description: CHANGES_PACKAGES,
		}),
		brew: createSubcommandRule({
			reads: "list ls info search outdated deps uses leaves config doctor desc cat log help shellenv missing",
			flags: BREW_PATH_OPTIONS,
			writes: "update untap pin unpin bundle postinstall",
			description: CHANGES_PACKAGES,
			rules: {
				"install reinstall uninstall remove rm upgrade link unlink cleanup autoremove": createDryRunRule(
					"-n --dry-run",
					CHANGES_PACKAGES,
				),
				tap: createOptionRule({ writes: "--repair", fallback: createOperandCountRule(0, CHANGES_PACKAGES) }),
				services: listOrWriteRule,
			},
			unlistedSubcommand: (call) => {
				if (!splitNames(BREW_PATH_OPTIONS).includes(call.words[1] ?? "")) unlistedRule(call);
			},
		}),
		gem: createSubcommandRule({
			reads: "list search info which env environment contents dependency outdated specification help",
			writes: "install i uninstall update cleanup build push pristine fetch unpack",
			description: CHANGES_PACKAGES,
		}),
		"bundle bundler": createSubcommandRule({
			reads: "version",
			writes: "install update add remove lock init clean cache binstubs gem",
			description: CHANGES_PACKAGES,
			// A Gemfile is a program, and most commands bring its lock file up to date.
			rules: {
				"list show info outdated platform check": createOptionRule({ writes: "--path", fallback: configDependentRule }),
				exec: execRule,
				config: listOrWriteRule,
			},
			noSubcommand: createSingleOptionRule("-v", packageWriteRule),
		}),
		composer: createSubcommandRule({
			reads: "show info outdated validate why depends why-not licenses search audit diagnose",
			writes: "init create-project dump-autoload dumpautoload self-update clear-cache",
			description: CHANGES_PACKAGES,
			runs: "test",
			rules: {
				"install update require remove": createDryRunRule("--dry-run", CHANGES_PACKAGES),
				"run run-script exec": createSubcommandRule({ unlistedSubcommand: projectCodeRule }),
			},
		}),
		"pyenv rbenv asdf mise sdk": createSubcommandRule({
			reads: "versions version list ls current which where whence root prefix latest ls-remote",
			writes: "install uninstall rehash reshim use set upgrade virtualenv",
			description: CHANGES_PACKAGES,
			rules: {
				"global local": createOptionRule({
					writes: "--unset",
					fallback: createOperandCountRule(0, "changes settings"),
				}),
				"plugin plugins": listOrWriteRule,
				exec: execRule,
				run: createSubcommandRule({ unlistedSubcommand: projectCodeRule }),
			},
		}),
		"update-alternatives": createOptionRule({
			readOnlyOptions: "--list --display --query --get-selections",
			fallback: packageWriteRule,
		}),
	},
};
