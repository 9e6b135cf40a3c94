import { existsSync, readdirSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { listDirectory } from "../../engine/filesystem.ts";
import { describeSystemError } from "../../engine/read.ts";
import { resolveLayerPath } from "../../settings/layers/index.ts";
import type { View } from "../../settings/view.ts";
import {
	ignoreFileError,
	isRandomId,
	MARKDOWN_EXTENSION,
	PlanFileError,
	type PlanStore,
	type SavedPlan,
} from "./store.ts";

const MAX_DIRECTORY_DEPTH = 4;
/** Files that describe a directory. They are plans only if they have our checksum. */
const DOCUMENTATION_NAME = /^(readme|index|agents|claude|changelog|contributing|license|_?template)\./i;

/** A file in a plans directory. `name` is its path from there, without the extension. */
interface PlanFile {
	file: string;
	name: string;
}

export interface ListedPlan extends SavedPlan, PlanFile {
	updatedAt: Date;
}

function listMarkdownFiles(directory: string, prefix = "", depth = 0): PlanFile[] {
	return (listDirectory(directory) ?? []).flatMap((entry) => {
		const [file, name] = [join(directory, entry.name), prefix + entry.name];
		if (name.startsWith(".", prefix.length) || entry.name === "node_modules") return [];
		if (entry.isDirectory() && depth < MAX_DIRECTORY_DEPTH) return listMarkdownFiles(file, `${name}/`, depth + 1);
		return entry.isFile() && MARKDOWN_EXTENSION.test(name) ? { file, name: name.replace(MARKDOWN_EXTENSION, "") } : [];
	});
}

/** The saved plans, as seen from one project. */
export class PlanCatalog {
	readonly #view: View;
	readonly #store: PlanStore;

	constructor(view: View, store: PlanStore) {
		this.#view = view;
		this.#store = store;
	}

	get #defaultDirectory(): string {
		return join(this.#view.configPaths.agentDir, "plans");
	}

	/** The directory of new plans. A checkout can replace it with a link at any time, so each use checks it again. */
	get directory(): string {
		const { settings, merged, configPaths } = this.#view;
		const layer = merged.getEffectiveValue(["plansDirectory"])?.layer;
		if (!settings.plansDirectory || !layer) return this.#defaultDirectory;
		const { file, refusal } = resolveLayerPath(layer, settings.plansDirectory, configPaths);
		if (refusal) throw new PlanFileError(`plansDirectory, ${configPaths.pathRules.abbreviateHome(file)}, ${refusal}`);
		return file;
	}

	/** The `project` of a new plan. A linked worktree shares its main checkout's, and `~` is valid under another home. */
	get project(): string {
		const { mainDirectories, root, pathRules } = this.#view.configPaths;
		return pathRules.abbreviateHome(mainDirectories[0] ?? root).replaceAll(pathRules.path.sep, "/");
	}

	/** Returns true if `plan` records this project or is stored in it, and `undefined` if it records no project. */
	isOwnPlan({ fields, file }: SavedPlan): boolean | undefined {
		const { mainDirectories, root, home, pathRules } = this.#view.configPaths;
		if (pathRules.contains(root, file) && !pathRules.contains(root, home)) return true;
		if (!fields.project) return undefined;
		const project = pathRules.resolveDirectory(fields.project);
		const isProject = (directory: string): boolean =>
			pathRules.normalizeForComparison(directory) === pathRules.normalizeForComparison(project ?? "");
		if (isProject(root) || isProject(mainDirectories[0] ?? root)) return true;
		// An absolute `project` may be under another machine's home directory.
		const pathInHome = /^~(\/.+)/.exec(this.project)?.[1];
		const hasSuffix = pathInHome !== undefined && fields.project.replaceAll("\\", "/").endsWith(pathInHome);
		return hasSuffix && !(project && (pathRules.contains(home, project) || existsSync(project)));
	}

	/** The default directory holds the plans from before `plansDirectory` was set. Links are not followed. */
	#listFiles(): PlanFile[] {
		const files = [...new Set([this.directory, this.#defaultDirectory])].flatMap((directory) =>
			listMarkdownFiles(directory),
		);
		return [...new Map(files.map((planFile) => [planFile.file, planFile])).values()];
	}

	listNames(): string[] {
		return this.#listFiles().map(({ name }) => name);
	}

	/** Returns the path of the plan of any project whose name or path is `input`. */
	findFile(input: string): string | undefined {
		const { cwd, pathRules } = this.#view.configPaths;
		const path = resolve(cwd, pathRules.expandHome(input.replace(/^@?(["']?)(.*)\1$/, "$2")));
		if (MARKDOWN_EXTENSION.test(path) && existsSync(path)) return path;
		const files = this.#listFiles();
		const inputName = input.replace(MARKDOWN_EXTENSION, "");
		const isSameName = (name: string): boolean =>
			name.normalize().toLowerCase() === inputName.normalize().toLowerCase();
		const match =
			files.find(({ name }) => name === inputName) ??
			files.find(({ name }) => isSameName(name)) ??
			files.find(({ name }) => isSameName(basename(name)));
		return match?.file;
	}

	/** Returns the plan `id`, which was in `lastFile`. */
	findMovedPlan(id: string, lastFile: string): SavedPlan | undefined {
		const siblings = listMarkdownFiles(dirname(lastFile), "", MAX_DIRECTORY_DEPTH);
		return [...siblings, ...(ignoreFileError(() => this.#listFiles()) ?? [])]
			.values()
			.map(({ file }) => this.#store.readCached(file))
			.find((plan) => plan?.fields.id === id && (isRandomId(id) || this.isOwnPlan(plan) !== false));
	}

	/** Throws if the directory of new plans exists and cannot be read, which would pass for an empty one. */
	#checkDirectory(): void {
		const { directory } = this;
		try {
			readdirSync(directory);
		} catch (error) {
			if ((error as NodeJS.ErrnoException).code === "ENOENT") return;
			throw new PlanFileError(`${this.#store.formatPath(directory)} cannot be read: ${describeSystemError(error)}.`);
		}
	}

	/**
	 * Returns the plans of this project and those that record none, newest first. A checkout resets modification times,
	 * so `updated` takes precedence.
	 */
	listPlans(): ListedPlan[] {
		const plans = this.#listFiles().flatMap(({ file, name }) => {
			const plan = this.#store.readCached(file);
			if (!plan || this.isOwnPlan(plan) === false) return [];
			if (DOCUMENTATION_NAME.test(basename(file)) && !plan.fields.checksum) return [];
			const mtimeMs = statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;
			return { ...plan, name, mtimeMs, updatedAt: new Date(Date.parse(plan.fields.updated ?? "") || mtimeMs) };
		});
		if (plans.length === 0) this.#checkDirectory();
		return plans.sort((a, b) => Number(b.updatedAt) - Number(a.updatedAt) || b.mtimeMs - a.mtimeMs);
	}
}
