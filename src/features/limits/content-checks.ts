import { isAbsolute } from "node:path";
import type { ActiveSession } from "../../pi/session/active-session.ts";
import type { ContentGuard } from "./content-guard.ts";

/** How Pi puts an `@file` into a prompt. Piped input precedes it on the same line. */
const FILE_TAG = /<file name="(.{1,4096}?)">/g;

function parsePaths(recorded: unknown): string[] | undefined {
	return Array.isArray(recorded) ? recorded.filter((path) => typeof path === "string" && isAbsolute(path)) : undefined;
}

/** Checks each tool call, `!` command and `@file` that would bring a directory's content into the conversation. */
export function attachContentChecks(session: ActiveSession): void {
	const { hooks } = session;
	const readRoots = session.state.declareSlice("readDirectories", parsePaths);
	let guard: ContentGuard | undefined;
	const loadGuard = async (): Promise<ContentGuard> => {
		const { ContentGuard } = await import("./content-guard.ts");
		guard ??= new ContentGuard(session, readRoots);
		return guard;
	};

	hooks.authorizePaths = async (paths) => (await loadGuard()).authorizePaths(paths);
	hooks.promptChecks.push(async (text, entersConversation) => {
		const paths = Array.from(text.matchAll(FILE_TAG), ([, path = ""]) => path);
		return paths.length > 0 ? (await loadGuard()).authorizePaths(paths, entersConversation) : undefined;
	});
	hooks.requestGuards.push({
		async prepare() {
			if (guard || readRoots.get()) await (await loadGuard()).applyNewLimits();
		},
	});
	session.on("tool_call", async (event) => (await loadGuard()).checkCall(event));
	session.on("tool_result", (event) => guard?.checkResult(event));
	session.on("user_bash", async ({ command, excludeFromContext }) => {
		if (!excludeFromContext) await (await loadGuard()).joinUserCommand(command);
	});
}
