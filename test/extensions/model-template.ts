/** Runs one prompt on another model and switches back, as extensions for prompt templates do. */
export default function (pi) {
	let original;
	const setSelection = async (model, level) => {
		await pi.setModel(model);
		if (level) pi.setThinkingLevel(level);
	};
	const switchTo = (argument, ctx) => {
		const [name, level] = argument.split(" ");
		return setSelection(ctx.modelRegistry.find(...name.split("/")), level);
	};
	pi.registerCommand("use-model", { handler: switchTo });
	pi.registerCommand("template", {
		async handler(argument, ctx) {
			original = [ctx.model, pi.getThinkingLevel()];
			await switchTo(argument, ctx);
			pi.sendUserMessage("the template's text");
		},
	});
	pi.on("agent_end", async () => {
		if (original) await setSelection(...original);
		original = undefined;
	});
}
