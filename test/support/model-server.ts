import { once } from "node:events";
import { createServer } from "node:http";

export const getMessageText = ({ content }) =>
	typeof content === "string" ? content : (content ?? []).map((part) => part.text ?? "").join("");

/** Returns a reply that calls the tool `name` with `args`. An array of them is one batch. */
export const createToolCall = (name, args = {}) => ({ name, args });

/** Returns a reply that is an HTTP error with `status`. */
export const createErrorReply = (status, message, headers = {}) => ({ status, message, headers });

/** A scripted model on loopback, which speaks the OpenAI chat protocol and records what it receives. */
export class ModelServer {
	requests = [];
	/** The next replies: text, tool calls, an error, or a function of the request that returns one of these. */
	script = [];
	fallback = (request) => `answer from ${request.model}`;
	promptTokens = 10;
	#toolCallCount = 0;
	#server = createServer((incoming, response) => this.#handleRequest(incoming, response));

	static async start() {
		const server = new ModelServer();
		await once(server.#server.listen(0, "127.0.0.1"), "listening");
		return server;
	}

	/** Returns the entry of the provider `name` for Pi's `models.json`. */
	createProviderConfig(models, name = "p") {
		return {
			baseUrl: `http://127.0.0.1:${this.#server.address().port}/${name}`,
			api: "openai-completions",
			apiKey: "none",
			compat: { supportsReasoningEffort: true },
			models: models.map((model) => (typeof model === "string" ? { id: model, reasoning: true } : model)),
		};
	}

	get lastRequest() {
		return this.requests.at(-1);
	}

	/** The `provider/model` of each request. */
	get requestedModels() {
		return this.requests.map(({ to }) => to);
	}

	async #handleRequest(incoming, response) {
		const body = JSON.parse(Buffer.concat(await Array.fromAsync(incoming)).toString());
		const reminders = body.messages.flatMap(
			(message) => /^<mode name="(\w+)">/.exec(getMessageText(message))?.[1] ?? [],
		);
		const level = body.reasoning_effort ?? "off";
		const request = {
			body,
			model: body.model,
			/** `provider/model`, by the address that the request went to. */
			to: `${incoming.url.split("/")[1]}/${body.model}`,
			apiKey: incoming.headers.authorization?.replace("Bearer ", ""),
			time: performance.now(),
			level,
			modelAndLevel: `${body.model}:${level}`,
			reminders,
			mode: reminders.at(-1),
			texts: body.messages.map(getMessageText),
		};
		this.requests.push(request);
		const next = this.script.shift() ?? this.fallback;
		const reply = typeof next === "function" ? await next(request) : next;
		if (reply.status) {
			response.writeHead(reply.status, { "content-type": "application/json", ...reply.headers });
			return response.end(JSON.stringify({ error: { message: reply.message } }));
		}
		const formatToolCall = ({ name, args }, index) => ({
			index,
			id: `call_${++this.#toolCallCount}`,
			type: "function",
			function: { name, arguments: JSON.stringify(args) },
		});
		const delta = typeof reply === "string" ? { content: reply } : { tool_calls: [reply].flat().map(formatToolCall) };
		const usage = { prompt_tokens: this.promptTokens, completion_tokens: 5 };
		const chunks = [
			{ choices: [{ index: 0, delta: { role: "assistant", ...delta } }] },
			{ choices: [{ index: 0, delta: {}, finish_reason: delta.tool_calls ? "tool_calls" : "stop" }], usage },
		];
		response.writeHead(200, { "content-type": "text/event-stream" });
		response.end(`${chunks.map((chunk) => `data: ${JSON.stringify(chunk)}\n\n`).join("")}data: [DONE]\n\n`);
	}

	dropConnections() {
		this.#server.closeAllConnections();
	}

	stop() {
		this.dropConnections();
		this.#server.close();
	}
}
