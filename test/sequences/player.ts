// Plays a user's actions against the real Pi, and lets the oracle judge each request and each footer.
import assert from "node:assert/strict";
import { createErrorReply, createToolCall } from "../support/model-server.ts";
import { Oracle } from "./oracle.ts";

const ERRORS = {
	quota: createErrorReply(429, "You exceeded your current quota"),
	outage: createErrorReply(503, "Overloaded"),
};

export class Player {
	oracle = new Oracle();
	/** Sessions that have a conversation, by their files. */
	#sessions = new Map();
	#testEnv;
	#pi;
	#writes = 0;

	constructor(testEnv) {
		this.#testEnv = testEnv;
		testEnv.updatePiSettings({ retry: { baseDelayMs: 1 } });
	}

	async start(files) {
		await this.edit(files);
		this.#pi = await this.#testEnv.startRpc();
		this.oracle.startSession();
	}

	async playAction([name, ...args]) {
		await this[name](...args);
		const { model } = await this.#pi.sendRequest("get_state");
		this.oracle.judgeFooter(this.#pi.footer, `${model.provider}/${model.id}`);
	}

	async edit(changes, nextAction?) {
		const files = { ...this.oracle.files, ...changes };
		this.oracle.files = files;
		const { star, pin, fallback, preset, blocked, isBroken } = files;
		const entry = { model: pin, fallbackModels: pin && fallback && [fallback], blockModels: blocked && [blocked] };
		const text = JSON.stringify({ "*": { model: star }, [this.#testEnv.project]: entry });
		this.#testEnv.writeFile(this.#testEnv.registry, isBroken ? text.replace(",", " ") : text);
		this.#testEnv.writeFile("agent/plan-build-mode.json", preset ? { active: "work", presets: { work: preset } } : {});
		if (nextAction) await this[nextAction]();
	}

	async reload() {
		await this.#pi.reload();
		this.oracle.recordRead();
	}

	async save() {
		await this.#pi.runCommand("/plan-settings", "Plan title", ++this.#writes % 2 ? "on" : "off");
		this.oracle.recordPossibleRead();
	}

	login() {
		this.#testEnv.writeFile("agent/auth.json", { locked: { type: "api_key", key: "k" } });
	}

	async pickModel(name) {
		const [provider, modelId] = name.split("/");
		await this.#pi.pickModel(modelId, undefined, provider);
		this.oracle.session.chosen.add(name);
	}

	async switchMode() {
		const { session } = this.oracle;
		session.mode = session.mode === "plan" ? "build" : "plan";
		await this.#pi.runCommand(`/${session.mode}`);
	}

	async newSession() {
		await this.#pi.sendRequest("new_session");
		this.oracle.startSession();
	}

	async resume(index, isRestart) {
		if (this.#sessions.size === 0) return;
		const [sessionPath, session] = [...this.#sessions][index % this.#sessions.size];
		if (isRestart) {
			await this.#pi.stop();
			this.#pi = await this.#testEnv.startRpc(["--session", sessionPath]);
		} else await this.#pi.sendRequest("switch_session", { sessionPath });
		this.oracle.startSession(session);
	}

	/** `answer` picks among the options of each question. `concurrentAction` happens during the first request. */
	async prompt(answer, concurrentAction) {
		const [pi, { oracle }, { server }] = [this.#pi, this, this.#testEnv];
		oracle.checkLimits();
		const { mustSend, session } = oracle;
		if (/held|fallback/.test(pi.footer)) oracle.recordPossibleRead();
		pi.answers = Array(50).fill(({ options }) => {
			const option = options[answer % options.length];
			const named = /\w+\/\w+/.exec(option)?.[0];
			if (named) session.chosen.add(named);
			return option;
		});
		const [modes, file, firstIndex] = [[session.mode], `written-${++this.#writes}`, server.requests.length];
		let guardedIn;
		const createWrite = () => {
			guardedIn = session.mode;
			return createToolCall("write", { path: file, content: "" });
		};
		const createFirstReply = async ({ to }) => {
			if (ERRORS[concurrentAction]) return oracle.failed.add(to) && ERRORS[concurrentAction];
			if (concurrentAction === "switch") await this.switchMode();
			modes.push(session.mode);
			if (concurrentAction && /held|fallback/.test(pi.footer)) oracle.recordPossibleRead();
			if (concurrentAction)
				await pi.sendRequest("prompt", {
					message: "more",
					streamingBehavior: concurrentAction === "steer" ? "steer" : "followUp",
				});
			return createWrite();
		};
		server.script = [createFirstReply];

		await pi.sendPrompt();
		pi.answers = [];

		const requestedModels = server.requestedModels.slice(firstIndex);
		for (const to of requestedModels) oracle.judgeRequest(to, modes);
		if (mustSend)
			assert.notEqual(requestedModels.length, 0, `A prompt was held for no reason. ${pi.notices.at(-1)?.text}`);
		if (guardedIn)
			assert.equal(this.#testEnv.hasFile(file), guardedIn === "build", "The guard does not match the mode.");
		if (requestedModels.length > 0) this.#sessions.set((await pi.sendRequest("get_state")).sessionFile, session);
	}
}
