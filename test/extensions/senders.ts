/** The ways in which another extension can make a request. */
export default function (pi) {
	const findModel = (ctx, name) => ctx.modelRegistry.find(...name.split("/"));
	pi.registerCommand("trigger", {
		handler: async () => pi.sendMessage({ customType: "x", content: "go on", display: true }, { triggerTurn: true }),
	});
	pi.registerCommand("direct", {
		async handler(name, ctx) {
			const context = { messages: [{ role: "user", content: "a secret", timestamp: 0 }] };
			const { errorMessage } = await ctx.modelRegistry.streamSimple(findModel(ctx, name), context).result();
			ctx.ui.notify(`direct: ${errorMessage ?? "sent"}`);
		},
	});
	pi.registerCommand("key", {
		async handler(name, ctx) {
			const { modelRegistry } = ctx;
			const key = name.includes("/")
				? (await modelRegistry.getApiKeyAndHeaders(findModel(ctx, name))).apiKey
				: await modelRegistry.getApiKeyForProvider(name);
			ctx.ui.notify(`key: ${key}`);
		},
	});
	pi.on("before_agent_start", async (_, ctx) => {
		if (process.env.TEST_SET_MODEL) await pi.setModel(findModel(ctx, process.env.TEST_SET_MODEL));
	});
	if (!process.env.TEST_ROUTE) return;
	pi.registerVirtualModel({
		provider: "router",
		id: "auto",
		name: "Auto",
		route: (_, ctx) => ({ model: findModel(ctx, process.env.TEST_ROUTE), thinkingLevel: "low" }),
	});
}
