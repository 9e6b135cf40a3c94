/** Carries the targets of a command's redirects into the sandbox, and its changes to them back out. */
import {
	accessSync,
	appendFileSync,
	chmodSync,
	chownSync,
	constants,
	lstatSync,
	readFileSync,
	renameSync,
	rmSync,
	statfsSync,
	statSync,
	writeFileSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";

/** A file whose changes persist. */
export interface OutputFile {
	/** Its real path. */
	path: string;
	/** True if every redirect to it is `>>`, so that its existing content must not be replaced. */
	isAppendOnly: boolean;
}

function readIfFile(path: string): Buffer | undefined {
	return lstatSync(path, { throwIfNoEntry: false })?.isFile() ? readFileSync(path) : undefined;
}

/** Replaces the content of the existing file `path` atomically, so that a failed write leaves it unchanged. */
function replaceFile(path: string, content: Buffer): void {
	accessSync(path, constants.W_OK);
	const { mode, uid, gid } = statSync(path);
	const tempPath = join(dirname(path), `.pi-layers-${crypto.randomUUID()}`);
	try {
		writeFileSync(tempPath, content, { flag: "wx", mode, flush: true });
		if (process.getuid?.() === 0) chownSync(tempPath, uid, gid);
		chmodSync(tempPath, mode);
		renameSync(tempPath, path);
	} finally {
		rmSync(tempPath, { force: true });
	}
}

/**
 * A private copy of an output file, on which one command works. Its base content is known exactly, so appended bytes
 * can be added to the real file whatever other processes have appended meanwhile.
 */
export class StagedOutput {
	readonly file: OutputFile;
	/** The copy, in an overlay's upper directory. */
	readonly copyPath: string;
	/** The file's content when the copy was made, or `undefined` if there was no file. */
	readonly #base: Buffer | undefined;

	constructor(file: OutputFile, upperDirectory: string) {
		this.file = file;
		this.copyPath = join(upperDirectory, basename(file.path));
		this.#base = readIfFile(file.path);
		if (this.#base) writeFileSync(this.copyPath, this.#base, { mode: statSync(file.path).mode });
	}

	/**
	 * Applies the command's change to the real file. Returns false if the command left no regular file. It throws, with
	 * the file's content intact, if the change cannot be applied. It is synchronous, so two saves never interleave.
	 */
	save(): boolean {
		const { path, isAppendOnly } = this.file;
		const content = readIfFile(this.copyPath);
		if (!content) return false;
		const base = this.#base ?? Buffer.alloc(0);
		if (content.subarray(0, base.length).equals(base)) {
			if (content.length > base.length || !this.#base) appendFileSync(path, content.subarray(base.length));
			return true;
		}
		if (isAppendOnly) throw new Error("the command overwrote it, but its redirect only appends");
		if (statfsSync(this.copyPath).bavail === 0) throw new Error("the temporary directory is full");
		if (!readIfFile(path)?.equals(base)) throw new Error("it changed while the command ran");
		replaceFile(path, content);
		return true;
	}
}
