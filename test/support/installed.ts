import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { createSelection, ROOT } from "./temp-home.ts";

/** Packs the built checkout into `directory`, and returns the tarball's path. */
export function packPackage(directory) {
	const args = ["pack", "--ignore-scripts", "--offline", "--silent", "--pack-destination", directory];
	return join(directory, execFileSync("npm", args, { cwd: ROOT, encoding: "utf8" }).trim().split("\n").at(-1));
}

/** Asserts that with only what `pi install` has recorded, Pi applies a pin, saves a setting and guards a command. */
export async function assertWorksInPi(testEnv) {
	testEnv.extensions = [];
	testEnv.updateRegistryEntry(createSelection("a", "high"));
	const pi = await testEnv.startRpc();
	const { modelAndLevel, mode, texts } = await pi.sendPrompt("go", { name: "bash", args: { command: "touch x" } });
	assert.deepEqual([modelAndLevel, mode], ["a:high", "plan"]);
	assert.match(texts.at(-1), /^Blocked in Plan mode/);
	await pi.runCommand("/fmodel default p/b");
	assert.deepEqual(testEnv.readRegistry()["*"], createSelection("b"));
}
