import { join } from "node:path";
import { listDirectory } from "../../engine/filesystem.ts";
import { type ConfigPaths, isRepositoryRoot, resolveConfigPaths } from "../../settings/layers/index.ts";

/** The search only decides whether to offer `--tree`, so it is bounded. */
const MAX_DEPTH = 3;
const MAX_DIRECTORY_COUNT = 1000;

/** Returns a repository below `configPaths.cwd` to which a plain pin would not apply. Submodules do not count. */
export function findNestedRepository(configPaths: ConfigPaths): string | undefined {
	const queue = [{ directory: configPaths.cwd, depth: 0 }];
	for (const { directory, depth } of queue) {
		const isRepository = depth > 0 && isRepositoryRoot(directory);
		if (
			isRepository &&
			!resolveConfigPaths({ ...configPaths, cwd: directory }).plainKeyDirectories.includes(configPaths.cwd)
		)
			return directory;
		if (depth === MAX_DEPTH || queue.length > MAX_DIRECTORY_COUNT) continue;
		for (const entry of listDirectory(directory) ?? []) {
			const isSearchable = entry.isDirectory() && !entry.name.startsWith(".") && entry.name !== "node_modules";
			if (isSearchable) queue.push({ directory: join(directory, entry.name), depth: depth + 1 });
		}
	}
	return undefined;
}
