// Tracks which models each piece of content must not reach, from the user's actions alone. It shares no code with the product.
import assert from "node:assert/strict";

/** Every limit in these sessions forbids the provider `p`, and allows `local`. */
const isForbiddenByLimits = (model) => model.startsWith("p/");

export class ContentOracle {
	/** For each directory, the file that has its limit: "registry", "project", or nothing. */
	limitFiles = new Map();
	/** The files that have vanished, which is not the user's removal of a limit. */
	missingFiles = new Set();
	/** For each unique text in a prompt or a file: its directory, and whether a limit protects it. */
	#tokens = new Map();
	/** True if the running session has seen a limit on its working directory that the user has not removed. */
	#hasSeenLimit = false;
	cwd;

	isRestricted(directory) {
		return this.limitFiles.has(directory) && !this.missingFiles.has(this.limitFiles.get(directory));
	}

	startSession(cwd) {
		this.cwd = cwd;
		this.#hasSeenLimit = this.isRestricted(cwd);
	}

	/** Returns a new token for content of `directory`. A session checks its files before it takes any content. */
	createToken(directory) {
		this.#hasSeenLimit ||= this.isRestricted(this.cwd);
		const token = `secret-${this.#tokens.size}-end`;
		const isProtected = directory === this.cwd ? this.#hasSeenLimit : this.isRestricted(directory);
		this.#tokens.set(token, { directory, isProtected });
		return token;
	}

	/** The user has removed the limit of `directory`, so its content may go anywhere from now on. */
	release(directory) {
		if (directory === this.cwd) this.#hasSeenLimit = false;
		for (const token of this.#tokens.values()) if (token.directory === directory) token.isProtected = false;
	}

	/** `/reload` applies the files as they are. */
	reload() {
		for (const directory of this.limitFiles.keys()) if (!this.isRestricted(directory)) this.release(directory);
	}

	judgeRequest({ to, body }) {
		if (!isForbiddenByLimits(to)) return;
		assert.ok(!this.#hasSeenLimit && !this.isRestricted(this.cwd), `A request from ${this.cwd} reached ${to}.`);
		for (const text of JSON.stringify(body).match(/secret-\d+-end/g) ?? []) {
			const { directory, isProtected } = this.#tokens.get(text);
			// A limit that is added later also protects the content that a conversation already holds.
			const isProtectedNow = isProtected || this.isRestricted(directory);
			assert.ok(!isProtectedNow, `Content from ${directory} reached ${to}.`);
		}
	}
}
