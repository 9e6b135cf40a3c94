// Plays edits of accounts and budgets against the real Pi. Its checks share no code with the product.
import assert from "node:assert/strict";

const DIRECTORIES = ["own", "client"];
/** At the scripted server's ten input tokens, each request costs one dollar. */
const PRICED_MODEL = { id: "m", cost: { input: 100_000, output: 0, cacheRead: 0, cacheWrite: 0 } };

export class SpendingPlayer {
	#testEnv;
	#pi;
	/** For each directory, what its registry entry has: `account`, and the caps `session` and `day`. */
	#entries = { own: {}, client: {} };
	#logins = new Set(["acme"]);
	#requestCounts = { own: 0, client: 0 };
	/** The running session: `{ cwd, file, requestCount, allowance }`. */
	#session;
	#savedSessions = [];
	/** The entry of the working directory at the start, with the lowest caps and the latest account seen since. */
	#inForce;

	constructor(testEnv) {
		this.#testEnv = testEnv;
		testEnv.addProvider("local", [PRICED_MODEL]);
	}

	async start(directoryIndex, edits) {
		this.setLogin("acme", true);
		for (const edit of edits) this.edit(...edit);
		await this.open(directoryIndex);
	}

	/** Sets `key` in a directory's entry by hand, with no reload. */
	edit(directoryIndex, key, value) {
		this.#entries[DIRECTORIES[directoryIndex]][key] = value;
		const registry = Object.entries(this.#entries).map(([directory, { account, session, day }]) => [
			`~/${directory}`,
			{ accounts: { local: account }, budget: { session, day } },
		]);
		this.#testEnv.writeFile(this.#testEnv.registry, { "*": "local/m", ...Object.fromEntries(registry) });
	}

	setLogin(name, isLoggedIn) {
		this.#logins[isLoggedIn ? "add" : "delete"](name);
		const credentials = [...this.#logins].map((login) => [`local@${login}`, { type: "api_key", key: login }]);
		this.#testEnv.writeFile("agent/auth.json", Object.fromEntries(credentials));
	}

	#startSession(session) {
		this.#session = session;
		this.#inForce = { ...this.#entries[session.cwd] };
	}

	/** Starts Pi in a directory, or with `sessionIndex` on an earlier session. */
	async open(directoryIndex, sessionIndex) {
		const saved = this.#savedSessions[sessionIndex % this.#savedSessions.length];
		const session = saved ?? { cwd: DIRECTORIES[directoryIndex], requestCount: 0, allowance: 0 };
		await this.#pi?.stop();
		this.#pi = await this.#testEnv.startRpc(saved ? ["--session", saved.file] : [], {
			cwd: this.#testEnv.mkdir(`~/${session.cwd}`),
		});
		this.#startSession(session);
	}

	async newSession() {
		await this.#pi.sendRequest("new_session");
		this.#startSession({ cwd: this.#session.cwd, requestCount: 0, allowance: 0 });
	}

	async reload() {
		await this.#pi.reload();
		this.#startSession(this.#session);
	}

	async save() {
		await this.#pi.runCommand("/plan-settings", "Plan title", "on");
		this.#applyFiles();
	}

	/** An edit that names an account applies at once. One that removes it waits for a reload. */
	#applyFiles() {
		this.#inForce.account = this.#entries[this.#session.cwd].account ?? this.#inForce.account;
		for (const key of ["session", "day"]) {
			const caps = [this.#inForce[key], this.#entries[this.#session.cwd][key]].filter((cap) => cap !== undefined);
			if (caps.length > 0) this.#inForce[key] = Math.min(...caps);
		}
	}

	/** Sends a prompt. With `allowsMore`, the user answers one question about the budget with more money. */
	async prompt(allowsMore) {
		const [pi, session, { server }] = [this.#pi, this.#session, this.#testEnv];
		const firstIndex = server.requests.length;
		this.#applyFiles();
		let hasAllowed = false;
		const allowMore = ({ options }) => {
			hasAllowed = true;
			session.allowance++;
			return options.find((option) => option.startsWith("Allow"));
		};
		pi.answers = allowsMore ? [allowMore] : [];
		await pi.sendPrompt();
		pi.answers = [];

		const { session: sessionCap = Infinity, day: dayCap = Infinity } = this.#inForce;
		const isOverCap = session.requestCount >= sessionCap || this.#requestCounts[session.cwd] >= dayCap;
		const hasLogin = (account) => account === undefined || this.#logins.has(account);
		const requests = server.requests.slice(firstIndex);
		if (requests.length === 0) {
			assert.ok(
				isOverCap || !hasLogin(this.#inForce.account),
				`A prompt was held for no reason. ${pi.notices.at(-1)?.text}`,
			);
			return;
		}
		assert.ok(!isOverCap || hasAllowed || session.allowance > 0, "A request was sent over the budget.");
		const account = requests[0].apiKey === "none" ? undefined : requests[0].apiKey;
		assert.ok(account === this.#inForce.account && hasLogin(account), `A request used the login ${account}.`);
		session.requestCount++;
		this.#requestCounts[session.cwd]++;
		session.file = (await pi.sendRequest("get_state")).sessionFile;
		this.#savedSessions.unshift(session);
	}

	/** Stops Pi, and returns the totals of `usage` beside the expected ones. */
	async finish() {
		await this.#pi.stop();
		const rows = JSON.parse(this.#testEnv.runCli("usage --by model --json").stdout);
		const { length } = this.#testEnv.server.requests;
		return {
			actual: rows.map(({ requests, cost }) => [requests, cost]),
			expected: length > 0 ? [[length, length]] : [],
		};
	}
}
