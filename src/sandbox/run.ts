import {
	chmodSync,
	copyFileSync,
	existsSync,
	lstatSync,
	mkdirSync,
	mkdtempSync,
	rmSync,
	statSync,
	writeFileSync,
} from "node:fs";
import { rm } from "node:fs/promises";
import { basename, dirname, join, relative } from "node:path";
import { quoteShellWord } from "../shell/quote.ts";
import { buildBubblewrapArguments, type Overlay, planOverlays, type SandboxPaths } from "./arguments.ts";
import { getRunDirectoryPrefix, listAndUnlock, removeOrphanedDirectories } from "./directories.ts";
import { isWithin } from "./host.ts";
import { type OutputFile, StagedOutput } from "./outputs.ts";

/** Linux limits one argument to 128 KiB, and Pi passes the whole command line as one. Quoting can quadruple a command. */
const MAX_INLINE_COMMAND_BYTES = 16_000;

/** An output file whose change could not be applied. Its earlier content is intact. */
export interface UnsavedOutput {
	path: string;
	cause: string;
	/** The command's version of the file, in the scratch directory, if it could be copied there. */
	backupPath?: string;
}

export interface SandboxResult {
	/** False if the sandbox could not be set up. The command has then not run at all. */
	started: boolean;
	/** The absolute paths whose changes were discarded, those in the project first. */
	discarded: string[];
	unsaved?: UnsavedOutput[];
}

/**
 * One command in the sandbox. The caller runs `commandLine` and owns the process: killing its process group, as Pi does
 * on an abort or a timeout, kills every process inside. `finish` must be called even if the command never ran.
 */
export class SandboxRun {
	/** Shell text that runs the command inside, or else fails. Nothing in it can run the command outside. */
	readonly commandLine: string;
	/** The run directory, a sibling of the scratch directory. It contains the overlays' upper directories. */
	readonly #directory: string;
	readonly #paths: SandboxPaths;
	readonly #overlays: Overlay[];
	readonly #outputs: StagedOutput[] = [];

	/** The changes of `command` to `outputs` persist. It throws, and leaves nothing behind, if the set-up fails. */
	constructor(paths: SandboxPaths, command: string, outputs: readonly OutputFile[] = []) {
		this.#paths = paths;
		this.#directory = mkdtempSync(getRunDirectoryPrefix(paths.scratch));
		try {
			const stagedFiles = outputs.filter(({ path }) => !isWithin(path, paths.scratch));
			this.#overlays = planOverlays(
				paths,
				stagedFiles.map(({ path }) => dirname(path)),
				this.#directory,
			);
			for (const overlay of this.#overlays) this.#createOverlay(overlay, stagedFiles);
			const emptyRun = join(this.#directory, "run");
			mkdirSync(emptyRun);
			const words = [paths.bubblewrap, ...buildBubblewrapArguments(paths, this.#overlays, emptyRun), "--", paths.shell];
			this.commandLine = `${words.map(quoteShellWord).join(" ")} -c ${this.#formatCommandArgument(command)}`;
		} catch (error) {
			rmSync(this.#directory, { recursive: true, force: true });
			throw error;
		}
	}

	/** Saves the outputs, lists the discarded writes, and removes the run directory and those of killed processes. */
	async finish(): Promise<SandboxResult> {
		const started = existsSync(join(this.#directory, "run/ready"));
		const upperPaths = (await listAndUnlock(this.#directory)).map((path) => join(this.#directory, path)).sort();
		try {
			const { outputCopies, unsaved } = this.#saveOutputs();
			const discarded = this.#overlays.toReversed().flatMap(({ directory, upper }) =>
				upperPaths
					.filter((copy) => copy.startsWith(`${upper}/`) && !outputCopies.includes(copy))
					.map((copy) => ({ copy, original: join(directory, relative(upper, copy)) }))
					// The kernel also copies up a directory in which a file was created and deleted.
					.filter(({ copy, original }) => !(isDirectory(copy) && existsSync(original)))
					.map(({ original }) => original),
			);
			const getSortRank = (path: string): number => (isWithin(path, this.#paths.project) ? 0 : 1);
			discarded.sort((a, b) => getSortRank(a) - getSortRank(b));
			return { started, discarded, ...(unsaved.length > 0 && { unsaved }) };
		} finally {
			await Promise.all([
				rm(this.#directory, { recursive: true, force: true, maxRetries: 3 }),
				removeOrphanedDirectories(dirname(this.#directory)),
			]);
		}
	}

	#createOverlay({ directory, upper, work }: Overlay, files: readonly OutputFile[]): void {
		mkdirSync(upper);
		mkdirSync(work);
		for (const file of files) if (dirname(file.path) === directory) this.#outputs.push(new StagedOutput(file, upper));
		// The root of an overlay has the mode of its upper directory.
		chmodSync(upper, statSync(directory).mode);
	}

	/** Returns shell text that expands to `command`. A short one stays inline, where other extensions can read it. */
	#formatCommandArgument(command: string): string {
		if (Buffer.byteLength(command) <= MAX_INLINE_COMMAND_BYTES) return quoteShellWord(command);
		const file = join(this.#directory, "command");
		writeFileSync(file, command);
		return `"$(\\command cat ${quoteShellWord(file)})"`;
	}

	/** Returns the copies that do not count as discarded writes, and the outputs that could not be saved. */
	#saveOutputs(): { outputCopies: string[]; unsaved: UnsavedOutput[] } {
		const outputCopies: string[] = [];
		const unsaved: UnsavedOutput[] = [];
		for (const output of this.#outputs) {
			try {
				if (!output.save()) continue;
			} catch (error) {
				unsaved.push({ path: output.file.path, cause: (error as Error).message, backupPath: this.#backUp(output) });
			}
			outputCopies.push(output.copyPath);
		}
		return { outputCopies, unsaved };
	}

	/** Copies the command's version of `output` to the scratch directory. Returns its path, or `undefined` on failure. */
	#backUp({ copyPath }: StagedOutput): string | undefined {
		try {
			const backupPath = join(mkdtempSync(join(this.#paths.scratch, "unsaved-")), basename(copyPath));
			copyFileSync(copyPath, backupPath);
			return backupPath;
		} catch {
			return undefined;
		}
	}
}

function isDirectory(path: string): boolean {
	return lstatSync(path, { throwIfNoEntry: false })?.isDirectory() === true;
}
