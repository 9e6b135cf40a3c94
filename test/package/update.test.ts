import { execFileSync } from "node:child_process";
import { cpSync, globSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../support/temp-home.ts";
import { createToolCall, expect, test } from "../support/test.ts";

/** Copies `names` from the checkout, makes the copy the only extension, and returns its directory. */
function installCopy(testEnv, names) {
	const directory = testEnv.resolvePath("~/package");
	for (const name of ["package.json", "src", "mode-prompts", ...names]) {
		cpSync(join(ROOT, name), join(directory, name), { recursive: true });
	}
	testEnv.extensions = [directory];
	return directory;
}

test("after an update under a running Pi, a call works or its result says /reload", async ({ testEnv }) => {
	const directory = installCopy(testEnv, ["dist"]);
	const pi = await testEnv.startRpc();
	for (const file of globSync(join(directory, "dist/*.cjs"))) {
		if (file.includes("dist/lib-")) rmSync(file);
		else testEnv.writeFile(file, "throw new Error('another release');");
	}
	const getResult = async (toolCall) => (await pi.sendPrompt("go", toolCall)).texts.at(-1);
	expect(await getResult(createToolCall("write", { path: "a", content: "" }))).toMatch(/^Blocked in Plan mode/);
	expect(await getResult(createToolCall("bash", { command: "touch a" }))).toContain(
		"updated while Pi was running. Use /reload.",
	);
	await pi.runCommand("/fmodel p/a");
	expect([testEnv.hasFile("a"), testEnv.readRegistry()]).toEqual([false, expect.any(Object)]);

	cpSync(join(ROOT, "dist"), join(directory, "dist"), { recursive: true });
	await pi.reload();
	expect(await getResult(createToolCall("bash", { command: "touch a" }))).toMatch(/^Blocked in Plan mode/);
	expect(await pi.getNextSelection()).toBe("a:medium");
});

test("the command that an unbuilt package advises builds it, under ignore-scripts too", async ({ testEnv }) => {
	const directory = installCopy(testEnv, ["scripts/build.mjs"]);
	// As in an install without dev dependencies, there is no compiler for the type declarations.
	for (const name of globSync("*", { cwd: join(ROOT, "node_modules"), exclude: ["typescript", "@earendil-works"] })) {
		symlinkSync(join(ROOT, "node_modules", name), join(testEnv.mkdir("~/package/node_modules"), name));
	}
	const [, command] = /Run "npm (.+?)"/.exec((await testEnv.runPrint()).stderr);
	const env = { ...testEnv.env, npm_config_ignore_scripts: "true", npm_config_update_notifier: "false" };
	execFileSync("npm", command.split(" "), { cwd: directory, env });
	expect(await testEnv.runPrint()).toMatchObject({ status: 0, stdout: "answer from base\n" });
});
