import assert from "node:assert";
import { spawnSync } from "node:child_process";
import { CLI, TempHome, WORK } from "../../test/support/temp-home.ts";
import { createRange, writePins, writeSixLayers, writeTypical } from "./data.ts";
import { interleave, measureDuration, measureInProcess, printRatioRow, printRow, ROUNDS } from "./measure.ts";

async function withTempHome(work: (tempHome: TempHome) => Promise<void>): Promise<void> {
	const tempHome = new TempHome();
	await work(tempHome).finally(() => tempHome.remove());
}

export const benchLoading = (): Promise<void> =>
	withTempHome(async (tempHome) => {
		const input = { files: writeSixLayers(tempHome), options: tempHome.getLoadOptions() };
		const loaders = ["ours", "c12", "cosmiconfig"];
		const all = await interleave(
			Object.fromEntries(
				loaders.map((loader) => [loader, () => measureInProcess("load-once.mjs", { loader, ...input }, tempHome.env)]),
			),
		);
		const [peer] = ["c12", "cosmiconfig"].sort((a, b) => all[a].ms - all[b].ms);
		const baseline = peer === "c12" ? peer : "cosmiconfig + deepmerge-ts + zod";
		printRatioRow("Import and load six layers", all.ours.ms, baseline, all[peer].ms, 0.5);
	});

export const benchGet = (): Promise<void> =>
	withTempHome(async (tempHome) => {
		writeTypical(tempHome);
		const run =
			(...args: string[]) =>
			() =>
				measureDuration(() =>
					assert.equal(spawnSync(process.execPath, args, { cwd: tempHome.project, env: tempHome.env }).status, 0),
				);
		const { ours, bare } = await interleave({ ours: run(CLI, "get", "model"), bare: run("-e", "0") }, 4 * ROUNDS);
		printRatioRow("`pi-layers get`, whole process", ours.ms, "`node -e 0`", bare.ms, 1.5);
	});

/** Prints the time of `check` on 3,000 presets and as many patterns in each limit, and its ratio to that on 300. */
async function benchCheckGrowth(): Promise<void> {
	const tempHomes = [300, 3000].map((count) => {
		const tempHome = new TempHome();
		const indexes = createRange(count);
		tempHome.writeFile("agent/plan-build-mode.json", {
			presets: Object.fromEntries(indexes.map((index) => [`preset-${index}`, `p/model-${index}-large`])),
			allowModels: indexes.map((index) => `p/model-${index}-*`),
			blockModels: indexes.map((index) => `*/*-${index}-small`),
		});
		return tempHome;
	});
	const [small, large] = tempHomes.map(
		(tempHome) => () => measureDuration(() => assert.equal(tempHome.runCli("check").status, 0)),
	);
	const medians = await interleave({ small, large }, 5);
	printRow(
		"`check` with 3,000 presets and patterns, whole process",
		[medians.large.ms, " ms"],
		[medians.large.ms / medians.small.ms, "×"],
	);
	for (const tempHome of tempHomes) tempHome.remove();
}

export async function benchGrowth(): Promise<void> {
	await benchCheckGrowth();
	const presets = (tempHome: TempHome, count: number, preset: unknown): string =>
		tempHome.writeFile("agent/plan-build-mode.json", {
			presets: Object.fromEntries(createRange(count).map((index) => [`preset-${index}`, preset])),
		});
	const kinds: [string, number, (tempHome: TempHome, count: number) => unknown][] = [
		["pins", 5000, (tempHome, count) => writePins(tempHome, count, false)],
		["presets", 1000, (tempHome, count) => presets(tempHome, count, WORK)],
		["errors", 1000, (tempHome, count) => presets(tempHome, count, { plan: { thinkingLevel: "hihg" } })],
	];
	for (const [kind, count, write] of kinds) {
		const tempHomes = [count, 10 * count].map((size) => {
			const tempHome = new TempHome();
			write(tempHome, size);
			return tempHome;
		});
		const [small, large] = tempHomes.map(
			(tempHome) => () => measureInProcess("load-large.mjs", tempHome.getLoadOptions(), tempHome.env),
		);
		const all = await interleave({ small, large }, 5);
		const work = `Load and explain ${(10 * count).toLocaleString("en")} ${kind}`;
		printRow(work, [all.large.ms, " ms"], [all.large.ms / all.small.ms, "×"], [all.large.mb / all.small.mb, "×"]);
		for (const tempHome of tempHomes) tempHome.remove();
	}
}
