import {
	createAgentSession,
	DefaultResourceLoader,
	getAgentDir,
	SessionManager,
} from "@earendil-works/pi-coding-agent";

/** Starts a session on p/b in this process, as a subagent extension does: by command, or as Pi starts. */
export default function (pi) {
	const runChild = async (ctx) => {
		const additionalExtensionPaths = [process.env.TEST_PACKAGE];
		const cwd = process.env.TEST_CHILD_FOLDER ?? ctx.cwd;
		const resourceLoader = new DefaultResourceLoader({
			cwd,
			agentDir: getAgentDir(),
			additionalExtensionPaths,
		});
		await resourceLoader.reload();
		const model = ctx.modelRegistry.find("p", "b");
		const { session } = await createAgentSession({
			cwd,
			model,
			resourceLoader,
			sessionManager: SessionManager.inMemory(),
		});
		await session.bindExtensions({});
		await session.prompt("child task");
		await session.setModel(ctx.modelRegistry.find("p", "c"));
		await session.extensionRunner.emit({ type: "session_shutdown", reason: "quit" });
		session.dispose();
	};
	pi.registerCommand("child", { handler: (_, ctx) => runChild(ctx) });
	if (process.env.TEST_EARLY_CHILD) pi.on("session_start", (_, ctx) => runChild(ctx));
}
