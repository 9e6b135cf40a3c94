// A program that embeds Pi. It makes two sessions, one after the other, and prints how each prompt ended.
import { join } from "node:path";

const { TEST_PI, TEST_PACKAGE, TEST_AGENT_DIR: agentDir } = process.env;
const { createAgentSession, DefaultResourceLoader, SessionManager } = await import(join(TEST_PI, "dist/index.js"));

for (const prompt of ["first", "second"]) {
	const cwd = process.cwd();
	const resourceLoader = new DefaultResourceLoader({ cwd, agentDir, additionalExtensionPaths: [TEST_PACKAGE] });
	await resourceLoader.reload();
	const sessionManager = SessionManager.inMemory();
	const { session } = await createAgentSession({ cwd, agentDir, resourceLoader, sessionManager });
	if (!process.argv.includes("--unbound")) await session.bindExtensions({});
	await session.prompt(process.argv.includes("--as-task") ? `/plan ${prompt}` : prompt);
	console.log(session.messages.at(-1)?.errorMessage ?? session.getLastAssistantText());
	if (!process.argv.includes("--concurrent")) session.dispose();
}
