import { once } from "node:events";
import { createServer } from "node:http";
import * as ai from "@earendil-works/pi-ai";
import { analyzeFailure } from "../../../src/features/fallbacks/failover.ts";

const CLAIMS = { "https://api.openai.com/auth": { chatgpt_account_id: "account" } };

/** What every adapter needs to send a request. Codex reads an account from the key, and Bedrock defaults to HTTP/2. */
export const CONNECTION = {
	apiKey: `header.${btoa(JSON.stringify(CLAIMS))}.signature`,
	headers: { authorization: "Bearer none" },
	env: { AWS_BEDROCK_FORCE_HTTP1: "1", AWS_MAX_ATTEMPTS: "1" },
	transport: "sse",
};

/** A provider on loopback that answers every request with `reply`: a status and a body, or a stream's events. */
export class ErrorServer {
	reply;
	requestCount = 0;
	#server = createServer(async (request, response) => {
		await once(request.resume(), "end");
		this.requestCount++;
		const { status = 200, headers, body = "", events, isCut } = this.reply;
		const contentType = typeof body === "string" ? "text/html" : "application/json";
		response.writeHead(status, { "content-type": events ? "text/event-stream" : contentType, ...headers });
		const frames = events?.map(
			(event) => `${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`,
		);
		const text = frames?.join("") ?? (typeof body === "string" ? body : JSON.stringify(body));
		if (isCut) response.write(text, () => response.destroy());
		else response.end(text);
	});

	static async start() {
		const server = new ErrorServer();
		await once(server.#server.listen(0, "127.0.0.1"), "listening");
		return server;
	}

	get baseUrl() {
		return `http://127.0.0.1:${this.#server.address().port}`;
	}

	/** Serves `reply` to pi-ai's adapter for `api`, and returns our analysis of the failed message. */
	async analyzeReply(api, reply) {
		// These would take an adapter to another host.
		for (const name of Object.keys(process.env))
			if (/^(AWS|AZURE|GOOGLE)_|_PROXY$/i.test(name)) delete process.env[name];
		Object.assign(process.env, CONNECTION.env);
		this.reply = reply;
		const { stream } = await import(/* @vite-ignore */ `@earendil-works/pi-ai/api/${api}`);
		const cost = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
		const model = { api, provider: "my-gateway", id: "m", name: "m", baseUrl: this.baseUrl, input: ["text"], cost };
		const context = ai.normalizeContext({ messages: [{ role: "user", content: "hello", timestamp: 0 }] });
		let response: unknown;
		const onResponse = (newResponse) => {
			response = newResponse;
		};
		const limits = { contextWindow: 100_000, maxTokens: 1000 };
		const message = await stream({ ...model, ...limits }, context, { ...CONNECTION, onResponse }).result();
		if (message.stopReason !== "error") throw new Error(`${api} ended with ${message.stopReason}, not an error.`);
		return analyzeFailure(ai, message, response);
	}

	[Symbol.dispose]() {
		this.#server.closeAllConnections();
		this.#server.close();
	}
}
