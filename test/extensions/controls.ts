/** What the terminal has as built-in commands, and RPC lacks. */
export default function (pi) {
	pi.registerCommand("test-reload", { handler: (_, ctx) => ctx.reload() });
	pi.registerCommand("test-tree", { handler: (id, ctx) => ctx.navigateTree(id) });
	pi.registerCommand("test-summarize", { handler: (id, ctx) => ctx.navigateTree(id, { summarize: true }) });
}
