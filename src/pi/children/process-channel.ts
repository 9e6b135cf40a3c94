// A child process inherits its parent's state in an environment variable. Later changes go through a file, and the
// restricted directories that the child has read come back through another. Neither file exists until it is needed.
import { appendFileSync, existsSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { isObject } from "../../engine/types.ts";
import { IS_PI_CLI } from "../internals/entry-point.ts";
import { PARENT_VARIABLE, type ParentLink, type ParentSession, processState } from "../session/process-state.ts";

/** The value of `PARENT_VARIABLE`. */
interface InheritedParent extends ParentSession {
	processId: string;
	/** The path of the file with the parent's later state. */
	file: string;
}

/** A longer variable could stop every subprocess from starting: Windows allows 32,767 characters. */
const MAX_VARIABLE_LENGTH = 16_384;
/** Unique also across PID namespaces. */
const PROCESS_ID = `${process.pid}-${performance.timeOrigin}`;
const PRIVATE_FILE = { mode: 0o600 };

const getReportFile = (file: string): string => `${file}.directories`;

function readIfExists(file: string): string {
	try {
		return existsSync(file) ? readFileSync(file, "utf8") : "";
	} catch {
		// The parent removes the file when it exits.
		return "";
	}
}

function parseParent(text = ""): InheritedParent | undefined {
	try {
		const value: unknown = text && JSON.parse(text);
		const isValid =
			isObject(value) &&
			isObject(value.trust) &&
			["sessionId", "cwd", "mode", "file"].every((key) => typeof value[key] === "string");
		return isValid ? (value as unknown as InheritedParent) : undefined;
	} catch {
		return undefined;
	}
}

function getInheritedParent(): InheritedParent | undefined {
	const parent = parseParent(processState.inheritedParent);
	// A person's terminal has the variable too if a tool started it, as with a tmux server.
	const isStartedByPerson = parent && IS_PI_CLI && [0, 1].some(process.getBuiltinModule("node:tty").isatty);
	return parent?.processId === PROCESS_ID || isStartedByPerson ? undefined : parent;
}

/** Returns true if a session in another process has started this process. */
export function hasParentProcess(): boolean {
	return getInheritedParent() !== undefined;
}

function hasExited({ processId }: InheritedParent): boolean {
	try {
		// Signal 0 only checks that the process exists.
		return !process.kill(Number.parseInt(processId, 10), 0);
	} catch (error) {
		return (error as NodeJS.ErrnoException).code === "ESRCH";
	}
}

/** Returns the link of a session in `mode` to the session that started this process, or `undefined` if it is no child. */
export function connectToParentProcess(mode: ExtensionContext["mode"]): ParentLink | undefined {
	const inherited = getInheritedParent();
	// An editor that a tool once opened keeps the variable, and passes it to each Pi that it starts over RPC.
	if (!inherited || mode === "tui" || (mode === "rpc" && hasExited(inherited))) return undefined;
	let parent = inherited;
	let lastText = "";
	return {
		isInProcess: false,
		read() {
			const text = readIfExists(inherited.file);
			if (text !== lastText) parent = parseParent(text) ?? parent;
			lastText = text;
			return parent;
		},
		reportDirectories(directories) {
			try {
				appendFileSync(getReportFile(inherited.file), `${JSON.stringify(directories)}\n`, PRIVATE_FILE);
			} catch {
				// A child in a container or a sandbox may not see its parent's temporary directory.
			}
		},
	};
}

/** The parent's end of the channel, for one session. */
export class ChildProcessChannel {
	readonly #file: string;
	#publishedText?: string;
	#reportLength = 0;

	/** The channel of `sessionId` stays the same after a reload. */
	constructor(sessionId: string) {
		const { channelFiles } = processState;
		this.#file = join(tmpdir(), `pi-layers-${PROCESS_ID}-${encodeURIComponent(sessionId)}`);
		if (channelFiles.size === 0) process.once("exit", () => removeChannelFiles());
		// Children that started before a reload need the first state after it.
		if (channelFiles.has(this.#file)) this.#publishedText = "";
		channelFiles.add(this.#file);
	}

	/** Makes `parent` the state of the processes that start from now on, and of those that are running. */
	publish(parent: ParentSession): void {
		const inherited: InheritedParent = { ...parent, processId: PROCESS_ID, file: this.#file };
		const text = JSON.stringify(inherited);
		const isTooLong = text.length > MAX_VARIABLE_LENGTH;
		process.env[PARENT_VARIABLE] = isTooLong ? JSON.stringify({ ...inherited, limits: [], directories: [] }) : text;
		if (text !== this.#publishedText && (isTooLong || this.#publishedText !== undefined)) this.#writeFile(text);
		this.#publishedText = text;
	}

	/** Returns the directories that children have reported since the last call. */
	takeReportedDirectories(): unknown[] {
		const text = readIfExists(getReportFile(this.#file));
		const lines = text.slice(this.#reportLength).split("\n").slice(0, -1);
		this.#reportLength = text.lastIndexOf("\n") + 1;
		return lines.flatMap((line) => JSON.parse(line));
	}

	#writeFile(text: string): void {
		const temporaryFile = `${this.#file}.new`;
		try {
			writeFileSync(temporaryFile, text, { ...PRIVATE_FILE, flag: "wx" });
			renameSync(temporaryFile, this.#file);
		} catch {
			// Without a writable temporary directory, a running child keeps the state that it started with.
		}
	}
}

function removeChannelFiles(): void {
	for (const file of processState.channelFiles) {
		for (const path of [file, getReportFile(file)]) if (existsSync(path)) rmSync(path, { force: true });
	}
}
