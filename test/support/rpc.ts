import { spawn } from "node:child_process";
import { once } from "node:events";
import { PI } from "./temp-home.ts";
import { waitUntil } from "./wait.ts";

const DIALOG_METHODS = ["select", "confirm", "input", "editor"];

/** The real Pi over RPC. */
export class RpcPi {
	events = [];
	notices = [];
	dialogs = [];
	status = {};
	widgets = {};
	composer = "";
	stderr = "";
	/**
	 * Answers for the next dialogs: the start of an option, text to type, a boolean, or a function of the dialog.
	 * `undefined` or an empty array cancels.
	 */
	answers = [];
	#child;
	#server;
	#closed;
	#requestCount = 0;

	constructor(server, args, options) {
		this.#server = server;
		this.#child = spawn(process.execPath, [PI, "--mode", "rpc", ...args], options);
		this.#closed = once(this.#child, "close");
		this.#child.stderr.on("data", (chunk) => {
			this.stderr += chunk;
		});
		let partialLine = "";
		this.#child.stdout.setEncoding("utf8").on("data", (chunk) => {
			const lines = (partialLine + chunk).split("\n");
			partialLine = lines.pop();
			for (const line of lines) this.#handleEvent(JSON.parse(line));
		});
	}

	async #handleEvent(event) {
		this.events.push(event);
		if (event.method === "notify") this.notices.push({ type: event.notifyType, text: event.message });
		if (event.method === "setStatus") this.status[event.statusKey] = event.statusText;
		if (event.method === "set_editor_text") this.composer = event.text;
		if (event.method === "setWidget") this.widgets[event.widgetKey] = event.widgetLines;
		if (!DIALOG_METHODS.includes(event.method)) return;
		this.dialogs.push(event);
		const next = this.answers.shift();
		const answer = typeof next === "function" ? await next(event) : next;
		// Pi may have cancelled the dialog, and the test may have ended, before a slow answer is ready.
		if (this.#child.stdin.writableEnded) return;
		const findOption = (test) => event.options.find(test);
		const value = event.options
			? (findOption((text) => text === answer) ?? findOption((text) => text.startsWith(answer)))
			: answer;
		if (answer !== undefined && value === undefined) this.stderr += `No option ${answer} in ${event.options}`;
		const reply =
			value === undefined ? { cancelled: true } : event.method === "confirm" ? { confirmed: value } : { value };
		this.#child.stdin.write(`${JSON.stringify({ type: "extension_ui_response", id: event.id, ...reply })}\n`);
	}

	get footer() {
		return Object.keys(this.status)
			.sort()
			.flatMap((key) => this.status[key] ?? [])
			.join(" ");
	}

	get noticeText() {
		return this.notices.map(({ text }) => text).join("\n");
	}

	get errors() {
		return this.events.filter(({ type }) => type === "extension_error");
	}

	async sendRequest(type, fields = {}) {
		const id = String(++this.#requestCount);
		const startIndex = this.events.length;
		this.#child.stdin.write(`${JSON.stringify({ id, type, ...fields })}\n`);
		const response = await waitUntil(
			() =>
				this.events.slice(startIndex).find((event) => event.type === "response" && event.id === id) ??
				(this.#child.exitCode !== null && { error: "Pi exited" }),
			() => `no response to ${type}. ${this.stderr}`,
		);
		if (!response.success) throw new Error(`${type}: ${response.error} ${this.stderr}`);
		return response.data;
	}

	/** Runs a slash command, and returns the notices that it caused. */
	async runCommand(message, ...answers) {
		const startIndex = this.notices.length;
		this.answers.push(...answers);
		await this.sendRequest("prompt", { message });
		return this.notices
			.slice(startIndex)
			.map(({ text }) => text)
			.join("\n");
	}

	/** Resolves when `runCount` more runs have settled. */
	waitUntilSettled(runCount = 1) {
		const countSettledRuns = () => this.events.filter(({ type }) => type === "agent_settled").length;
		const expectedCount = countSettledRuns() + runCount;
		return waitUntil(
			() => countSettledRuns() >= expectedCount,
			() => `the run did not settle. ${this.noticeText} ${this.stderr}`,
		);
	}

	/** Sends a prompt, and returns the last request that the provider received. */
	async sendPrompt(message = "hello", ...replies) {
		this.#server.script.push(...replies);
		await Promise.all([this.waitUntilSettled(), this.sendRequest("prompt", { message })]);
		return this.#server.lastRequest;
	}

	/** Sends a prompt, and returns the `model:level` of its request. */
	async getNextSelection() {
		return (await this.sendPrompt()).modelAndLevel;
	}

	async pickModel(modelId, level?, provider = "p") {
		if (modelId) await this.sendRequest("set_model", { provider, modelId });
		if (level) await this.sendRequest("set_thinking_level", { level });
	}

	reload() {
		return this.runCommand("/test-reload");
	}

	async stop() {
		this.#child.stdin.end();
		const timer = setTimeout(() => this.#child.kill("SIGKILL"), 5000);
		await this.#closed;
		clearTimeout(timer);
	}
}
