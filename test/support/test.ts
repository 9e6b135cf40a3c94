import { test as base, expect } from "vitest";
import { TestEnvironment } from "./environment.ts";
import { TempHome } from "./temp-home.ts";

export { describe, expect } from "vitest";
export { getFixturePath } from "./environment.ts";
export { createErrorReply, createToolCall } from "./model-server.ts";
export { createSelection, WORK } from "./temp-home.ts";
export { waitUntil } from "./wait.ts";

export const test = base.extend({
	// biome-ignore lint/correctness/noEmptyPattern: vitest reads a fixture's dependencies from this pattern
	tempHome: async ({}, use) => {
		const tempHome = new TempHome();
		await use(tempHome);
		tempHome.remove();
	},
	// biome-ignore lint/correctness/noEmptyPattern: as above
	testEnv: async ({}, use) => {
		const testEnv = await TestEnvironment.create();
		await use(testEnv);
		await testEnv.close();
		expect(testEnv.running.flatMap((pi) => pi.errors ?? [])).toEqual([]);
		expect(testEnv.running.map((pi) => pi.stderr ?? "").join("")).toBe("");
	},
});
