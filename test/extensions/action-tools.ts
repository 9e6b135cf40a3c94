// Tools that select an action by an argument. Each returns "ran", and runs nothing.
const TEXT = { type: "string" };

const PARAMETERS = {
	process: { properties: { action: TEXT, command: {}, args: {} } },
	subagent: { properties: { action: TEXT, agent: TEXT, gate: {} } },
	notes: { properties: { kind: { enum: ["show", "erase"] } }, required: ["kind"] },
	mcp: { properties: { tool: TEXT, args: {}, search: TEXT, connect: TEXT } },
};

export default (pi) => {
	for (const [name, parameters] of Object.entries(PARAMETERS)) {
		pi.registerTool({
			name,
			label: name,
			description: name,
			parameters: { type: "object", ...parameters },
			execute: async () => ({ content: [{ type: "text", text: "ran" }], details: {} }),
		});
	}
};
