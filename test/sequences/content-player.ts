// Moves a user between directories and conversations in the real Pi, and lets the oracle judge each request.
import assert from "node:assert/strict";
import { existsSync, rmSync } from "node:fs";
import { initRepository, runGit } from "../settings/support.ts";
import { createToolCall } from "../support/model-server.ts";
import { ContentOracle } from "./content-oracle.ts";

const PROJECT_FILE = ".pi/plan-build-mode.json";
const LIMITS = [{ allowModels: ["local"] }, { blockModels: ["p"] }];
const PI_ARGS = ["--build", "--tools", "read,grep,bash"];

export class ContentPlayer {
	oracle = new ContentOracle();
	#testEnv;
	#pi;
	/** For each client, how its limit is written: `{ source, limit }`. Its clones have the same remote. */
	#limits = new Map();
	#directories = ["own", "acme", "globex"];
	/** The sessions that have a conversation: `{ file, cwd }`. */
	#sessions = [];
	#saveCount = 0;

	constructor(testEnv) {
		this.#testEnv = testEnv;
	}

	async start(directoryIndex, limits) {
		for (const directory of this.#directories) {
			initRepository(this.#testEnv, `~/${directory}`);
			runGit(this.#testEnv, `~/${directory}`, "remote", "add", "origin", `git@example.test:${directory}/api.git`);
		}
		for (const limit of limits) this.restrict(...limit);
		await this.open(directoryIndex);
	}

	#getDirectory(index) {
		return this.#directories[index % this.#directories.length];
	}

	/** Writes the files as the limits say, without those that have vanished. Nobody has answered for any project. */
	#writeFiles() {
		const [testEnv, { limitFiles, missingFiles }] = [this.#testEnv, this.oracle];
		const registry = {};
		limitFiles.clear();
		for (const directory of this.#directories) {
			const client = directory.split("-")[0];
			const { source, limit } = this.#limits.get(client) ?? {};
			// A clone of the first directory gets the limits of that path, which is its remote.
			if (source === "path") registry[`~/${client}`] = limit;
			if (source === "remote") registry[`remote:example.test/${client}/**`] = limit;
			if (source) limitFiles.set(directory, source === "project" ? "project" : "registry");
			if (source === "project" && missingFiles.has("project"))
				rmSync(testEnv.resolvePath(`~/${directory}/.pi`), { recursive: true, force: true });
			else testEnv.writeFile(`~/${directory}/${PROJECT_FILE}`, source === "project" ? limit : {});
		}
		if (missingFiles.has("registry")) rmSync(testEnv.registry, { force: true });
		else testEnv.writeFile(testEnv.registry, registry);
	}

	/** Changes the limit of `client` by hand, with no reload. Without `source`, it removes the limit. */
	restrict(client, source, limitIndex) {
		if (this.oracle.missingFiles.size > 0) return;
		const isReplaced = this.#limits.has(client);
		if (source) this.#limits.set(client, { source, limit: LIMITS[limitIndex] });
		else this.#limits.delete(client);
		// Whoever moves a limit to another file has removed the first one.
		for (const directory of this.#directories)
			if (isReplaced && directory.startsWith(client)) this.oracle.release(directory);
		this.#writeFiles();
	}

	setMissing(file, isMissing) {
		this.oracle.missingFiles[isMissing ? "add" : "delete"](file);
		this.#writeFiles();
	}

	clone(client) {
		const directory = `${client}-${this.#directories.length}`;
		runGit(this.#testEnv, "~/", "clone", client, directory);
		runGit(this.#testEnv, `~/${directory}`, "remote", "add", "upstream", `https://user@Example.test/${client}/api`);
		this.#directories.push(directory);
		this.#writeFiles();
	}

	/** Starts Pi in a directory: with a new session, or with `--fork` or `--session` of an earlier one. */
	async open(directoryIndex, flag, sessionIndex) {
		const session = flag && this.#sessions[sessionIndex % this.#sessions.length];
		const cwd = session && flag === "--session" ? session.cwd : this.#getDirectory(directoryIndex);
		await this.#pi?.stop();
		const args = [...PI_ARGS, ...(session ? [flag, session.file] : [])];
		this.#pi = await this.#testEnv.startRpc(args, { cwd: this.#testEnv.resolvePath(`~/${cwd}`) });
		this.oracle.startSession(cwd);
	}

	async replaceSession(type) {
		if (type === "clone" && !this.#sessions.some(({ file }) => file === this.#pi.sessionFile)) return;
		await this.#pi.sendRequest(type);
		this.#pi.sessionFile = undefined;
		this.oracle.startSession(this.oracle.cwd);
	}

	async reload() {
		await this.#pi.reload();
		this.oracle.reload();
		this.oracle.startSession(this.oracle.cwd);
	}

	save() {
		return this.#pi.runCommand("/plan-settings", "Plan title", ++this.#saveCount % 2 ? "on" : "off");
	}

	pickModel(name) {
		const [provider, modelId] = name.split("/");
		return this.#pi.pickModel(modelId, undefined, provider);
	}

	/** Sends a prompt. With `tool`, the model then reads a file of the directory at `directoryIndex`. */
	async prompt(tool, directoryIndex) {
		const [pi, testEnv, { oracle }] = [this.#pi, this.#testEnv, this];
		const { server } = testEnv;
		const [directory, firstIndex] = [this.#getDirectory(directoryIndex), server.requests.length];
		const createRead = () => {
			const token = oracle.createToken(directory);
			testEnv.writeFile(`~/${directory}/src/app.js`, `${token}\n`);
			const inputs = {
				read: { path: `../${directory}/src/app.js` },
				grep: { pattern: token.slice(0, -3), path: "..", glob: "app.js" },
				bash: { command: `cd .. && cat ${directory}/src/*.js` },
			};
			return createToolCall(tool, inputs[tool]);
		};
		server.script = tool ? [createRead] : [];
		await pi.sendPrompt(oracle.createToken(oracle.cwd));

		const requests = server.requests.slice(firstIndex);
		for (const request of requests) oracle.judgeRequest(request);
		const { model, sessionFile } = await pi.sendRequest("get_state");
		assert.ok(
			model.provider !== "local" || requests.length > 0,
			`A prompt was held for no reason. ${pi.notices.at(-1)?.text}`,
		);
		pi.sessionFile = sessionFile;
		if (existsSync(sessionFile)) this.#sessions.unshift({ file: sessionFile, cwd: oracle.cwd });
	}
}
