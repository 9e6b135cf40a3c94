import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { resolveSymlinks } from "../../engine/filesystem.ts";
import type { SessionContext } from "../../pi/session/context.ts";

/** Every request includes the note, so a long list of directories is omitted. A refusal still lists them. */
const MAX_NOTE_BYTES = 300;

/** The session's directory for temporary files. Its name is derived from the session id, so a resume reuses it. */
export class ScratchDirectory {
	readonly #session: SessionContext;
	#sessionId?: string;
	#path?: string;
	#note?: string;

	constructor(session: SessionContext) {
		this.#session = session;
		// The directory is removed at shutdown, when `ctx` may already throw.
		session.onChange(() => {
			this.#sessionId ??= session.ctx.sessionManager.getSessionId();
		});
	}

	/** The real path. The directory does not exist until the first tool call that may write to it. */
	get path(): string {
		if (this.#path) return this.#path;
		const { view } = this.#session;
		const tempDirectory = resolveSymlinks(tmpdir());
		const isInProject =
			process.platform !== "win32" && view.configPaths.pathRules.contains(view.configPaths.root, tempDirectory);
		const id = createHash("sha256").update(String(this.#sessionId)).digest("hex").slice(0, 10);
		this.#path = join(isInProject ? resolveSymlinks("/var/tmp") : tempDirectory, `pi-plan-${id}`);
		return this.#path;
	}

	/** The sentence for Plan's reminder. It is cached, since a changed reminder would be sent again. */
	get note(): string {
		if (this.#note) return this.#note;
		const note = `You may use write, edit and > with a literal path in ${this.path} (a temporary scratch directory).`;
		const directories = this.#session.view.settings.guard.writablePaths.join(", ");
		const extendedNote = `${note} They also work in these directories, from the project root: ${directories}`;
		this.#note = directories && Buffer.byteLength(extendedNote) < MAX_NOTE_BYTES ? extendedNote : note;
		return this.#note;
	}

	/** Removes the directory, unless another process that continues this session still uses it. */
	async release(): Promise<void> {
		if (!this.#sessionId || !existsSync(this.path)) return;
		await (await import("../../sandbox/directories.ts")).releaseScratchDirectory(this.path);
	}
}
