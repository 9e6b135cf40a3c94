import {
	combineRules,
	createOpaqueRule,
	createOperandCountRule,
	createOptionRule,
	createSingleOptionRule,
	createSubcommandRule,
	createWriteRule,
	ignoreEnvironment,
	networkRule,
	type Rule,
	type RuleTable,
	unlistedRule,
} from "../core/rule.ts";
import { splitNames } from "../core/text.ts";

const CHANGES_SYSTEM = "changes the system";

/** Signal 0 only tests that the process exists. */
function createSignalRule(readOnlyOptions: string): Rule {
	return (call) => {
		const [first = "", ...rest] = call.args;
		if (!splitNames(readOnlyOptions).includes(first) || rest.some((word) => word.startsWith("-")))
			call.reportWrite("signals a process");
	};
}

const ipRule = createOptionRule({
	singleDash: true,
	values: "-f -family -n -netns",
	runs: "-b -batch -force",
	fallback(call, { operands: [, action] }) {
		if (action === undefined || splitNames("show sh list ls lst get").includes(action)) return;
		if (splitNames("add del delete set flush change replace").includes(action))
			call.reportWrite(CHANGES_SYSTEM, action);
		else call.reportUnknown("is not known to only read", action);
	},
});

const sysctlRule = createOptionRule({
	writes: "-w --write -p --load --system -f",
	allowsAbbreviations: true,
	description: CHANGES_SYSTEM,
	fallback(call, { operands }) {
		if (operands.some((word) => word.includes("="))) call.reportWrite(CHANGES_SYSTEM);
	},
});

const opensslFilterRule = createOptionRule({
	singleDash: true,
	outputs: "-out -keyout -sess_out -keylogfile -writerand -msgfile",
	writes: "-CAcreateserial -CAserial -new -newkey",
	runs: "-engine -provider -config",
});

export const systemRules: RuleTable = {
	reads: `uname arch nproc whoami id groups users who w last logname uptime free vmstat iostat mpstat ps pgrep pidof pstree
		top htop lsof lscpu lsblk lsusb lspci lsmod lsmem lsb_release sw_vers system_profiler vm_stat getconf getent locale
		which whereis netstat findmnt hostid pmap ldd otool nm
		objdump readelf size c++filt addr2line pkg-config getenforce pbpaste mdfind mdls`,
	writes: `reboot shutdown halt poweroff umount useradd userdel usermod groupadd adduser passwd chsh mkfs
		mkswap swapoff modprobe renice update-ca-certificates locale-gen ssh-copy-id pbcopy`,
	description: CHANGES_SYSTEM,
	rules: {
		"kill killall": createSignalRule("-0 -l -L --list"),
		pkill: createSignalRule("-0"),
		nginx: createSingleOptionRule("-v -V", unlistedRule),
		"ping ping6 traceroute tracepath nslookup host whois": ignoreEnvironment((call) => networkRule(call)),
		dig: ignoreEnvironment(combineRules(createOptionRule({ unknownOptions: "-f" }), networkRule)),
		ip: ipRule,
		sysctl: sysctlRule,
		hostname: createOptionRule({ writes: "-F --file -b --boot", fallback: createOperandCountRule(0, CHANGES_SYSTEM) }),
		ifconfig: createOptionRule({ fallback: createOperandCountRule(1, CHANGES_SYSTEM) }),
		mount: createOptionRule({ values: "-t", writes: "-a --all", fallback: createOperandCountRule(0, CHANGES_SYSTEM) }),
		ss: createOptionRule({ writes: "-K --kill -D --diag", allowsAbbreviations: true }),
		fuser: createOptionRule({ writes: "-k --kill", description: "signals a process" }),
		dmesg: createOptionRule({
			values: "-l -f",
			writes: "-c -C -D -E -n --clear --read-clear --console-level --console-off",
			allowsAbbreviations: true,
		}),
		ldconfig: createSingleOptionRule("-p --print-cache", createWriteRule(CHANGES_SYSTEM)),
		crontab: createOptionRule({
			values: "-u",
			writes: "-r -e",
			readOnlyOptions: "-l",
			fallback: createWriteRule(CHANGES_SYSTEM),
		}),
		"nvidia-smi": createOptionRule({
			singleDash: true,
			values: "-i -id -d -l -query-gpu -query-compute-apps -format",
			flags: "-L -q -list-gpus",
			fallback: createOperandCountRule(0, CHANGES_SYSTEM),
		}),
		journalctl: createOptionRule({
			values: "-u --unit -p -o -t -g -S -U",
			allowsAbbreviations: true,
			writes: "--vacuum-size --vacuum-time --vacuum-files --rotate --flush --sync --setup-keys --cursor-file",
		}),
		systemctl: createSubcommandRule({
			values: "-t --type --state",
			flags: "--user --system --no-pager -a --all --failed -l --now",
			reads: `status show cat is-active is-enabled is-failed is-system-running list-units list-unit-files list-timers
				list-sockets list-dependencies list-jobs get-default show-environment`,
			writes: "start stop restart reload try-restart enable disable mask unmask daemon-reload kill edit set-default",
			description: CHANGES_SYSTEM,
		}),
		service: (call) => {
			if (call.words[2] !== "status" && call.words[1] !== "--status-all") call.reportWrite(CHANGES_SYSTEM);
		},
		"timedatectl hostnamectl localectl": createSubcommandRule({
			reads: "status show list-timezones",
			unlistedSubcommand: createWriteRule(),
		}),
		launchctl: createSubcommandRule({
			reads: "list print",
			writes: "load unload start stop bootstrap bootout kickstart",
		}),
		defaults: createSubcommandRule({ reads: "read domains find", writes: "write delete import" }),
		pm2: createSubcommandRule({
			reads: "list ls status show describe logs jlist",
			writes: "start stop restart reload delete",
		}),
		"ssh-keygen": createOptionRule({
			values: "-f -E -t -C -N -b -F",
			writes: "-R -p -t -A -H -c -s",
			readOnlyOptions: "-l -y -F",
			fallback: createWriteRule("writes a key"),
		}),
		"ssh-add": createSingleOptionRule("-l -L", createWriteRule()),
		openssl: createSubcommandRule({
			reads: "version list help",
			rules: {
				s_client: combineRules(opensslFilterRule, networkRule, (call) => {
					if (call.stdin === undefined && call.inspection.hasRedirectedStdin)
						call.reportUnknown("may send its input to a server");
				}),
				"x509 dgst sha1 sha256 md5 rand base64 enc verify rsa ec pkey req genrsa genpkey crl": opensslFilterRule,
			},
		}),
		gpg: createSingleOptionRule("-k -K --list-keys --list-secret-keys", unlistedRule),
		"nc ncat netcat": combineRules(
			createOptionRule({
				values: "-w",
				runs: "-e -c",
				readOnlyOptions: "-z",
				fallback: createOpaqueRule("sends data"),
			}),
			networkRule,
		),
		"socat telnet open xdg-open osascript": createOpaqueRule("is not known to only read"),
		"xcode-select": createSingleOptionRule("-p --print-path", unlistedRule),
	},
};
