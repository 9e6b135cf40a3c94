// The command line asks the installed Pi itself, since Pi may be a package, a wrapper script or a binary, and since
// only a started Pi knows the providers that its extensions register.

import { execFile } from "node:child_process";
import { existsSync, mkdtempDisposableSync, readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { delimiter, isAbsolute, join } from "node:path";
import { promisify } from "node:util";
import { truncateText } from "../engine/format.ts";
import { PACKAGE_ROOT } from "../package-root.ts";
import type { ConfigPaths } from "../settings/layers/index.ts";
import type { Finding } from "./findings.ts";
import { getPiStatus, type PiStatus } from "./pi-status.ts";

const PI_PACKAGE = "@earendil-works/pi-coding-agent";
const TIMEOUT_MS = 30_000;
const MAX_ERROR_LENGTH = 300;
/** A print run with no prompt starts every extension, asks nothing and sends nothing. */
const PI_ARGS = ["--offline", "--no-session", "--no-mcp", "--print"];

type CommandLine = [program: string, ...args: string[]];

/** Returns the command that starts Pi: `pi` on the path, or else the package that is installed beside pi-layers. */
function findPiCommand(): CommandLine | undefined {
	const directories = (process.env.PATH ?? "").split(delimiter).filter((directory) => isAbsolute(directory));
	const names = process.platform === "win32" ? ["pi.exe", "pi.cmd"] : ["pi"];
	const program = directories.flatMap((directory) => names.map((name) => join(directory, name))).find(existsSync);
	if (program) return program.endsWith(".cmd") ? ["cmd.exe", "/d", "/c", "call", program] : [program];
	const manifest = createRequire(join(PACKAGE_ROOT, "package.json"))
		.resolve.paths(PI_PACKAGE)
		?.map((directory) => join(directory, PI_PACKAGE, "package.json"))
		.find(existsSync);
	return manifest
		? [process.execPath, join(manifest, "..", JSON.parse(readFileSync(manifest, "utf8")).bin.pi)]
		: undefined;
}

/** Starts Pi with an extension that records its status. Returns that status, or else Pi's error message. */
async function queryPi([program, ...args]: CommandLine, { cwd, agentDir }: ConfigPaths): Promise<PiStatus | string> {
	using directory = mkdtempDisposableSync(join(tmpdir(), "pi-layers-doctor-"));
	const [probeFile, statusFile] = [join(directory.path, "probe.mjs"), join(directory.path, "status.json")];
	// This event follows every extension's `session_start`, in which a provider may still be registered.
	writeFileSync(
		probeFile,
		`import { writeFileSync } from "node:fs";
export default (pi) => pi.on("resources_discover", (_, ctx) =>
	writeFileSync(${JSON.stringify(statusFile)}, JSON.stringify((${getPiStatus})(pi, ctx))));`,
	);
	const env = { ...process.env, PI_CODING_AGENT_DIR: agentDir };
	const options = { cwd, env, timeout: TIMEOUT_MS, killSignal: "SIGKILL" } as const;
	const run = promisify(execFile)(program, [...args, ...PI_ARGS, "--extension", probeFile], options);
	run.child.stdin?.end();
	const { stderr } = await run.catch((error) => ({ stderr: String(error.stderr || error.message) }));
	if (existsSync(statusFile)) return JSON.parse(readFileSync(statusFile, "utf8"));
	const lines = stderr.trim().split("\n");
	return truncateText(lines.find((line) => /error/i.test(line)) ?? lines[0] ?? "", MAX_ERROR_LENGTH);
}

/** Returns the status of the installed Pi in `configPaths.cwd`, and a finding if it is absent or does not start. */
export async function inspectInstalledPi(
	configPaths: ConfigPaths,
	withProject: boolean,
): Promise<{ status?: PiStatus; finding?: Finding }> {
	const fix = `npm install -g --ignore-scripts ${PI_PACKAGE}`;
	const command = findPiCommand();
	if (!command) {
		const message = "Pi is not on the path, so no model or login was checked.";
		return { finding: { code: "no-pi", severity: "error", message, fix } };
	}
	if (!withProject) command.push("--no-approve");
	const result = await queryPi(command, configPaths);
	if (typeof result !== "string") return { status: result };
	const status = await queryPi([...command, "--no-extensions"], configPaths);
	if (typeof status === "string") {
		return { finding: { code: "no-pi", severity: "error", message: `Pi does not start: ${status}`, fix } };
	}
	const message = `Pi starts only without its extensions, so their models were not checked: ${result}`;
	return { status, finding: { code: "extension-failed", severity: "warning", message, fix: "pi config" } };
}
