import { chmodSync, readdirSync, readFileSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createSelection } from "../support/temp-home.ts";
import { expect, test } from "../support/test.ts";

const findCodeCache = (directory, purpose) =>
	join(
		directory,
		readdirSync(directory, { recursive: true }).find((name) => name.includes(`pi-layers-${purpose}-`)),
	);

const corruptFile = (file) => writeFileSync(file, readFileSync(file).fill(0, 8192, 12_288));

test("the code cache contains no setting, and a corrupt copy is replaced", ({ tempHome }) => {
	const env = { NODE_COMPILE_CACHE: tempHome.mkdir("~/cache") };
	const runGet = (value) => {
		tempHome.writeFile("agent/pi-plan-build.json", { provider: "p", model: value });
		return tempHome.runCli("get model", { env }).stdout;
	};
	expect([runGet("first-model"), runGet("second-model")]).toEqual(["first-model\n", "second-model\n"]);
	const cacheFile = findCodeCache(env.NODE_COMPILE_CACHE, "get");
	expect(tempHome.readFile(cacheFile)).not.toContain("first-model");
	const corruptions = [
		() => truncateSync(cacheFile, 1000),
		() => truncateSync(cacheFile, 0),
		() => writeFileSync(cacheFile, "junk"),
		() => corruptFile(cacheFile),
		() => writeFileSync(cacheFile, "unreadable") ?? chmodSync(cacheFile, 0),
	];
	for (const corrupt of corruptions) {
		corrupt();
		const corruptInode = statSync(cacheFile).ino;
		expect([runGet("third"), tempHome.readFile(cacheFile).length > 1000]).toEqual(["third\n", true]);
		expect(statSync(cacheFile).ino).not.toBe(corruptInode);
	}
});

test("the code cached by a command without settings is replaced once, by the first with some", ({ tempHome }) => {
	const env = { NODE_COMPILE_CACHE: tempHome.mkdir("~/cache") };
	const runGet = () => {
		expect(tempHome.runCli("get modes", { env }).stdout).toBe("true\n");
		const { size, ino } = statSync(findCodeCache(env.NODE_COMPILE_CACHE, "get"));
		return { size, ino };
	};
	const bare = runGet();
	tempHome.writeFile(tempHome.registry, { [tempHome.project]: createSelection("b") });
	const pinned = runGet();
	expect(pinned.size).toBeGreaterThan(bare.size);
	expect(runGet()).toEqual(pinned);
});

test("the code cached by a start without settings is replaced once, by the first start with some", async ({
	testEnv,
}) => {
	const env = { NODE_COMPILE_CACHE: testEnv.mkdir("~/cache") };
	const startPi = async () => {
		await (await testEnv.startRpc([], { env })).stop();
		const { size, mtimeMs } = statSync(findCodeCache(env.NODE_COMPILE_CACHE, "start"));
		return { size, mtimeMs };
	};
	const bare = await startPi();
	expect(await startPi()).toEqual(bare);
	testEnv.writeFile(testEnv.registry, { [testEnv.project]: createSelection("b") });
	const pinned = await startPi();
	expect(pinned.size).toBeGreaterThan(bare.size);
	expect(await startPi()).toEqual(pinned);
	testEnv.writeFile(testEnv.registry, {});
	expect(await startPi()).toEqual(pinned);
	corruptFile(findCodeCache(env.NODE_COMPILE_CACHE, "start"));
	expect((await startPi()).size).toBeLessThan(pinned.size);
});
