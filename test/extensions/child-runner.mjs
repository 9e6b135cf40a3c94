// Runs one child session through Pi's SDK. As a program, it takes its options as JSON and prints the answer.
import { join } from "node:path";

/** Prompts a new session that `sdk` creates, and returns its answer or its error. */
export async function runChild(sdk, { model, cwd = process.cwd(), extensions = [], isBound = true, forkFrom }) {
	const resourceLoader = new sdk.DefaultResourceLoader({
		cwd,
		agentDir: sdk.getAgentDir(),
		noExtensions: true,
		additionalExtensionPaths: extensions,
	});
	await resourceLoader.reload();
	const modelRuntime = await sdk.ModelRuntime.create();
	const { session } = await sdk.createAgentSession({
		cwd,
		modelRuntime,
		model: model && modelRuntime.getModel(...model.split("/")),
		resourceLoader,
		sessionManager: forkFrom ? sdk.SessionManager.forkFrom(forkFrom, cwd) : sdk.SessionManager.inMemory(cwd),
	});
	if (isBound) await session.bindExtensions({});
	await session.prompt("child task");
	const answer = session.messages.at(-1)?.errorMessage ?? session.getLastAssistantText();
	session.dispose();
	return answer;
}

export const importSecondCopy = () => import(join(process.env.TEST_PI, "dist/index.js"));

if (import.meta.main) {
	importSecondCopy().then(async (sdk) => console.log(await runChild(sdk, JSON.parse(process.argv[2]))));
}
