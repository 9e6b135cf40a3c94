import { dirname, join, relative } from "node:path";
import { getRealPath, pathExists } from "../../engine/filesystem.ts";
import type { View } from "../view.ts";

/**
 * Returns true if `file` is a project file that git tracks. If git fails, an existing file in a repository counts as
 * tracked. A target without `directory` is the user's own file, and never counts as tracked.
 */
export function isTracked({ configPaths }: View, { file, directory }: { file: string; directory?: string }): boolean {
	const { root, pathRules } = configPaths;
	const [repository] = configPaths.repositories;
	if (!directory || !repository) return false;
	// jj tracks new files automatically, so git's index does not list all that the team will get.
	if (pathExists(join(root, ".jj"))) return pathExists(file);
	// Git may track the file, its symlink target, or a symlink in place of its directory.
	const names = [file, getRealPath(file) ?? file].filter((name) => pathRules.contains(root, name));
	const patterns = [...names, ...(getRealPath(dirname(file)) === dirname(file) ? [] : [dirname(file)])];
	const { spawnSync } = process.getBuiltinModule("node:child_process");
	const { status, stdout, stderr } = spawnSync(
		"git",
		// A repository's own configuration can name a program for `fsmonitor`.
		[
			"-C",
			root,
			`--git-dir=${repository.gitDirectory}`,
			`--work-tree=${root}`,
			"-c",
			"core.fsmonitor=false",
			"--literal-pathspecs",
			"ls-files",
			"--",
			...patterns.map((name) => relative(root, name)),
		],
		{
			// Windows looks for the program in the working directory first, so that must not be the project.
			cwd: configPaths.home,
			env: { ...process.env, GIT_DIR: undefined, GIT_WORK_TREE: undefined, GIT_INDEX_FILE: undefined, LC_ALL: "C" },
			encoding: "utf8",
		},
	);
	if (status === 0) return stdout !== "";
	return pathExists(file) && !stderr?.includes("not a git repository");
}
