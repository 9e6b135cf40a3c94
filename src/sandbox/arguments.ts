import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import {
	filterRealPaths,
	isWithin,
	listBoundSockets,
	listCacheDirectories,
	listMountPoints,
	listSearchPath,
} from "./host.ts";

/** Where a sandboxed command runs. All paths are absolute. */
export interface SandboxPaths {
	/** The bubblewrap program. */
	bubblewrap: string;
	/** The shell that runs the command inside, with `-c`. */
	shell: string;
	cwd: string;
	project: string;
	/** The real path of an existing directory whose writes persist. */
	scratch: string;
}

/** An overlay mount on `directory`. Writes go to `upper`, and `work` is the kernel's work directory. */
export interface Overlay {
	directory: string;
	upper: string;
	work: string;
}

const ISOLATION =
	"--unshare-user --unshare-pid --unshare-net --unshare-ipc --cap-drop ALL --die-with-parent --new-session";

/**
 * Returns the overlays for one run, parents first. The kernel rejects an overlay on a directory with a mount below it.
 * Such a directory stays read-only, except for the project, where the sandbox must fail.
 */
export function planOverlays(
	paths: SandboxPaths,
	outputDirectories: readonly string[],
	runDirectory: string,
): Overlay[] {
	const mountPoints = listMountPoints();
	const hasNoMountBelow = (directory: string): boolean =>
		!mountPoints.some((mount) => mount !== directory && isWithin(mount, directory));
	const filterDirectories = (candidates: readonly string[]): string[] =>
		filterRealPaths(candidates, (stats) => stats.isDirectory());
	const directories = [
		...filterDirectories(["/tmp", "/var/tmp", tmpdir(), homedir(), ...outputDirectories]).filter(hasNoMountBelow),
		...filterDirectories([paths.project]),
	];
	const uncoveredCaches = filterDirectories(listCacheDirectories()).filter(
		(cache) => hasNoMountBelow(cache) && !directories.some((directory) => isWithin(cache, directory)),
	);
	return [...new Set([...directories, ...uncoveredCaches])]
		.sort((a, b) => a.length - b.length)
		.map((directory, index) => ({
			directory,
			upper: join(runDirectory, `upper${index}`),
			work: join(runDirectory, `work${index}`),
		}));
}

/**
 * Returns bubblewrap's arguments. A later mount covers an earlier one. `emptyRun` is an empty directory that is mounted
 * on `/run`; bubblewrap creates `ready` in it after all mounts have succeeded.
 */
export function buildBubblewrapArguments(
	paths: SandboxPaths,
	overlays: readonly Overlay[],
	emptyRun: string,
): string[] {
	const coveredDirectories = ["/run", "/dev", "/tmp", ...overlays.map(({ directory }) => directory)];
	const hasTmp = overlays.some(({ directory }) => directory === "/tmp");
	// A socket is reachable on a read-only mount, but not through an overlay.
	const sockets = listBoundSockets().filter(
		(socket) => !coveredDirectories.some((directory) => isWithin(socket, directory)),
	);
	// NixOS and some Node version managers keep programs under /run.
	const programDirectories = listSearchPath().filter((directory) => isWithin(directory, "/run"));
	return [
		...ISOLATION.split(" "),
		...["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--bind", emptyRun, "/run"],
		...(hasTmp ? [] : ["--perms", "1777", "--tmpfs", "/tmp"]),
		...programDirectories.flatMap((directory) => ["--ro-bind-try", directory, directory]),
		...sockets.flatMap((socket) => ["--ro-bind", "/dev/null", socket]),
		...overlays.flatMap(({ directory, upper, work }) => [
			"--overlay-src",
			directory,
			"--overlay",
			upper,
			work,
			directory,
		]),
		...["--bind", paths.scratch, paths.scratch, "--dir", "/run/ready", "--chdir", paths.cwd],
	];
}
