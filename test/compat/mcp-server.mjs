// An MCP server on standard input and output. Its tool `look` returns text, and `erase` deletes the file `a`.
import { rmSync } from "node:fs";
import { createInterface } from "node:readline";

const tools = ["look", "erase"].map((name) => ({ name, description: name, inputSchema: { type: "object" } }));
const HANDLERS = {
	initialize: ({ protocolVersion }) => ({
		protocolVersion,
		capabilities: { tools: {} },
		serverInfo: { name: "docs", version: "1.0.0" },
	}),
	"tools/list": () => ({ tools }),
	"tools/call"({ name }) {
		if (name === "erase") rmSync("a");
		return { content: [{ type: "text", text: `result of ${name}` }] };
	},
};

for await (const line of createInterface(process.stdin)) {
	const { id, method, params } = JSON.parse(line);
	const result = HANDLERS[method]?.(params);
	const outcome = result ? { result } : { error: { code: -32601, message: `Unknown method ${method}` } };
	if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...outcome }));
}
