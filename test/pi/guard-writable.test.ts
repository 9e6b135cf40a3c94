import { existsSync, linkSync, readdirSync, statSync, symlinkSync } from "node:fs";
import { dirname } from "node:path";
import { pathToFileURL } from "node:url";
import { createToolCall, expect, test } from "../support/test.ts";
import { createBashCall, getReminder, getScratchDirectory, getToolResult } from "./guard-support.ts";

const createWriteCall = (path) => createToolCall("write", { path, content: "new" });

/** Sends `calls` as one batch, and returns those that were not blocked. */
async function filterAllowedCalls(pi, calls) {
	const results = (await pi.sendPrompt("go", calls)).texts.slice(-calls.length);
	return calls.filter((_, index) => !results[index].startsWith("Blocked in Plan mode"));
}

test("the scratch directory is the session's own, lasts through a reload, and goes with the session", async ({
	testEnv,
}) => {
	const pi = await testEnv.startRpc();
	const scratch = await getScratchDirectory(pi);
	expect(existsSync(scratch)).toBe(false);
	await getToolResult(pi, createWriteCall(`${scratch}/deep/a`));
	await getToolResult(
		pi,
		createToolCall("edit", { path: `${scratch}/deep/a`, edits: [{ oldText: "new", newText: "edited " }] }),
	);
	await getToolResult(pi, createBashCall(`cat >> ${scratch}/deep/a <<E\nmore\nE`));
	await pi.reload();
	expect([await getScratchDirectory(pi), testEnv.server.lastRequest.reminders]).toEqual([scratch, ["plan"]]);
	expect([testEnv.readFile(`${scratch}/deep/a`), statSync(scratch).mode & 0o777]).toEqual(["edited more\n", 0o700]);
	await pi.sendRequest("new_session");
	const next = await getScratchDirectory(pi);
	await getToolResult(pi, createWriteCall(`${next}/a`));
	expect([existsSync(scratch), existsSync(next)]).toEqual([false, true]);
	await pi.stop();
	expect(existsSync(next)).toBe(false);
	expect(await getScratchDirectory(await testEnv.startRpc(["-c"]))).toBe(next);
});

test("the scratch directory stays until the last Pi that uses it ends", async ({ testEnv }) => {
	const options = { env: { TMPDIR: testEnv.mkdir("~/tmp") } };
	const first = await testEnv.startRpc([], options);
	const scratch = await getScratchDirectory(first);
	await getToolResult(first, createWriteCall(`${scratch}/a`));
	await testEnv.runPrint(["-c"], options);
	const second = await testEnv.startRpc(["-c"], options);
	await getToolResult(second, createWriteCall(`${scratch}/b`));
	await first.stop();
	expect(readdirSync(scratch)).toEqual(["a", "b"]);
	await second.stop();
	expect(readdirSync(dirname(scratch)).filter((name) => name.startsWith("pi-plan-"))).toEqual([]);
});

test("the scratch directory is never in the project, and a link in its place is neither used nor emptied", async ({
	testEnv,
}) => {
	const inProject = await testEnv.startRpc([], { env: { TMPDIR: testEnv.mkdir("tmp") } });
	expect(dirname(await getScratchDirectory(inProject))).toMatch(/\/var\/tmp$/);
	const pi = await testEnv.startRpc([], { env: { TMPDIR: testEnv.mkdir("~/tmp") } });
	const scratch = await getScratchDirectory(pi);
	testEnv.writeFile("src/a", "old");
	symlinkSync(testEnv.resolvePath("src"), scratch);
	expect(await filterAllowedCalls(pi, [createWriteCall(`${scratch}/a`)])).toEqual([]);
	await pi.stop();
	expect(testEnv.readFile("src/a")).toBe("old");
});

test("only Plan's reminder says where the agent may write, in a few bytes that never change", async ({ testEnv }) => {
	const getWritableNote = (request) => /You may use write.*/.exec(getReminder(request))[0];
	testEnv.updateRegistryEntry({ guard: { writablePaths: ["docs/specs"] } });
	const pi = await testEnv.startRpc();
	expect(getWritableNote(await pi.sendPrompt())).toMatch(
		/pi-plan-\w+ \(a temporary scratch directory\)\. .*: docs\/specs$/,
	);
	const scratch = await getScratchDirectory(pi);
	await pi.runCommand("/build");
	expect(getReminder(await pi.sendPrompt())).not.toContain(scratch);
	expect(JSON.stringify((await testEnv.runPrint()).request.body)).not.toContain(scratch.replace(/\w+$/, ""));
	testEnv.updateRegistryEntry({
		guard: { writablePaths: Array.from({ length: 40 }, (_, index) => `directory-${index}`) },
	});
	expect(Buffer.byteLength(getWritableNote((await testEnv.runPrint(["--plan"])).request))).toBeLessThan(330);
});

test("writablePaths count from the project root, with links and .. resolved", async ({ testEnv }) => {
	testEnv.updateRegistryEntry({ guard: { writablePaths: ["docs/specs", "~/notes", "linked"] } });
	testEnv.writeFile("src/deep/a", "old");
	testEnv.mkdir("docs/specs");
	symlinkSync(testEnv.resolvePath("src/deep"), testEnv.resolvePath("docs/specs/folder"));
	symlinkSync(testEnv.resolvePath("src/missing"), testEnv.resolvePath("docs/specs/dangling"));
	symlinkSync(testEnv.mkdir("~/private"), testEnv.resolvePath("linked"));
	linkSync(testEnv.resolvePath("src/deep/a"), testEnv.resolvePath("docs/specs/twin"));
	const pi = await testEnv.startRpc([], { cwd: testEnv.resolvePath("docs") });
	const allowed = [
		createWriteCall("specs/new/a.md"),
		createWriteCall("../src/../docs/specs/b.md"),
		createWriteCall("~/notes/c.md"),
		createWriteCall(pathToFileURL(testEnv.resolvePath("docs/specs/d.md")).href),
		createBashCall("echo new > specs/e.md"),
	];
	const blocked = [
		...["a", "specs-2/a", "specs/../a", "docs/specs/a", "../linked/a"].map(createWriteCall),
		...["specs/folder/a", "specs/dangling", "specs/twin"].flatMap((path) => [
			createWriteCall(path),
			createBashCall(`echo new > ${path}`),
		]),
		...["echo > specs/folder/../b", "echo > specs/$name", "cd .. && echo > specs/f", "rm specs/twin"].map((text) =>
			createBashCall(text),
		),
	];
	expect(await filterAllowedCalls(pi, [...allowed, ...blocked])).toEqual(allowed);
	expect(readdirSync(testEnv.resolvePath("docs/specs")).join(" ")).toBe("b.md d.md dangling e.md folder new twin");
	expect([testEnv.takeSnapshot(testEnv.resolvePath("src")), testEnv.readFile("~/notes/c.md")]).toEqual([
		{ "deep/a": "old" },
		"new",
	]);
	expect(testEnv.server.lastRequest.texts.at(-1)).toMatch(
		/with a literal path in \S+pi-plan-\w+, specs, ~\/notes, except/,
	);
});

test("settings files and .git are never writable", async ({ testEnv }) => {
	testEnv.writeFile("~/shared.json", { showPlanTitle: true });
	testEnv.writeFile("agent/pi-plan-build.json", { $import: "../../shared.json" });
	testEnv.updateRegistryEntry({
		guard: { writablePaths: [".", "~", ".git", ".pi", ".pi/settings.json", ".pi/notes"] },
	});
	const pi = await testEnv.startRpc();
	const allowed = ["a", ".pi/notes/a", ".gitignore"].map(createWriteCall);
	const blocked = [
		...[".git/HEAD", ".git/hooks/pre-commit", "sub/.git", ".pi/settings.json", ".pi/plan-build-mode.json"],
		...[".pi/extensions/a.ts", "sub/.pi/set-model.json", "~/.pi/agent/models.json", "~/shared.json"],
		...[testEnv.registry, testEnv.userFile, pathToFileURL(testEnv.registry).href],
	];
	const redirects = [createBashCall("echo > .git/config"), createBashCall("echo > ~/shared.json")];
	expect(await filterAllowedCalls(pi, [...allowed, ...blocked.map(createWriteCall), ...redirects])).toEqual(allowed);
});

test("a project cannot make a directory writable", async ({ testEnv }) => {
	testEnv.trustProject();
	testEnv.writeFile(".pi/plan-build-mode.json", { guard: { writablePaths: ["src"] } });
	const pi = await testEnv.startRpc();
	expect([await filterAllowedCalls(pi, [createWriteCall("src/a")]), pi.noticeText]).toEqual([
		[],
		expect.stringContaining("can only tighten"),
	]);
});

test("a relative redirect counts from the directory that Pi's shellCommandPrefix goes to", async ({ testEnv }) => {
	testEnv.updateRegistryEntry({ guard: { writablePaths: ["specs"] } });
	for (const directory of ["specs", "src/specs"]) testEnv.mkdir(directory);
	testEnv.updatePiSettings({ shellCommandPrefix: "cd src" });
	const calls = [createBashCall("echo > ../specs/a"), createBashCall("echo > specs/b")];
	expect(await filterAllowedCalls(await testEnv.startRpc(), calls)).toEqual([calls[0]]);
});
