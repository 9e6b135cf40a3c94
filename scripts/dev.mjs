// Runs a development script after the set-up that a fresh clone needs: programs, the dependencies and the build.
// An installed pi-layers never uses it.
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";

const root = dirname(import.meta.dirname);

/**
 * Runs `command` with `args`, and exits if it fails. Its output goes to stderr, so that stdout is the script's own.
 * @param {string} command
 * @param {string[]} args
 */
function runSetupCommand(command, args) {
	const { status, error } = spawnSync(command, args, {
		cwd: root,
		stdio: ["ignore", 2, 2],
		shell: command === "npm" && process.platform === "win32",
	});
	if (status === 0) return;
	console.error(`Set-up failed: ${command} ${args.join(" ")}${error ? ` (${error.message})` : ""}`);
	process.exit(1);
}

/** The programs that the tests run: each with its conda-forge package, and text that a suitable version's help has. */
const TEST_PROGRAMS = [
	{ command: "rg", packageSpec: "ripgrep", helpText: "--json" },
	{ command: "fd", packageSpec: "fd-find", helpText: "--no-require-git" },
	...(process.platform === "linux"
		? [{ command: "bwrap", packageSpec: "bubblewrap>=0.11", helpText: "--overlay" }]
		: []),
];

/** Puts `TEST_PROGRAMS` on `PATH`. Those that the system lacks are installed into `.tools/`. */
function installTestPrograms() {
	const prefix = join(root, ".tools");
	process.env.PATH = join(prefix, "bin") + delimiter + process.env.PATH;
	const missing = TEST_PROGRAMS.filter(
		({ command, helpText }) => !spawnSync(command, ["--help"], { encoding: "utf8" }).stdout?.includes(helpText),
	).map(({ packageSpec }) => packageSpec);
	if (missing.length === 0) return;
	if (spawnSync("micromamba", ["--version"]).status !== 0) {
		console.error(`Some tests need ${missing.join(", ")}. Install them, or micromamba to have them fetched.`);
		return;
	}
	console.error(`Fetching ${missing.join(", ")} into .tools/`);
	const channel = ["--override-channels", "-c", "conda-forge"];
	runSetupCommand("micromamba", [
		existsSync(prefix) ? "install" : "create",
		"-y",
		"-q",
		"-p",
		prefix,
		...channel,
		...missing,
	]);
}

installTestPrograms();

const lock = readFileSync(join(root, "package-lock.json"), "utf8");
const stamp = join(root, "node_modules/.installed-lock");
if (!existsSync(stamp) || readFileSync(stamp, "utf8") !== lock || !existsSync(join(root, "node_modules/vitest"))) {
	runSetupCommand("npm", ["ci", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund"]);
	writeFileSync(stamp, lock);
}
runSetupCommand(process.execPath, ["scripts/build.mjs"]);

const args = process.argv.slice(2);
if (args.length > 0) process.exit(spawnSync(process.execPath, args, { cwd: root, stdio: "inherit" }).status ?? 1);
