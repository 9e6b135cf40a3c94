import assert from "node:assert";
import { spawnSync } from "node:child_process";
import { globSync, rmSync } from "node:fs";
import { join } from "node:path";
import { TestEnvironment } from "../../test/support/environment.ts";
import { ROOT } from "../../test/support/temp-home.ts";
import { addPaidProvider, createRecord, getRecordsDirectory } from "../../test/usage/support.ts";
import { createRange } from "./data.ts";
import { type Figures, interleave, measureDuration, printRatioRow, ROUNDS } from "./measure.ts";

const RECORD_COUNT = 100_000;
const BUDGET = { session: 1e6, day: 1e6, month: 1e6 };

/** Writes `RECORD_COUNT` records over this month so far, in 50 projects, on 5 models. */
function writeRecords(testEnv: TestEnvironment): void {
	const now = new Date();
	const [year, month] = [now.getUTCFullYear(), now.getUTCMonth()];
	const startTime = Math.max(Date.UTC(year, month), new Date(now.getFullYear(), now.getMonth()).getTime());
	const lines = createRange(RECORD_COUNT).map((index) => {
		const project = index % 50 ? join(testEnv.home, `project-${index % 50}`) : testEnv.project;
		const record = createRecord({
			time: new Date(startTime + ((now.getTime() - startTime) * index) / RECORD_COUNT).toISOString(),
			session: `01900000-0000-7000-8000-${String(index >> 4).padStart(12, "0")}`,
			project,
			directories: [project],
			model: `model-${Math.floor(index / 50) % 5}`,
			cost: 0.0123,
			chosenBy: "the folder pin in ~/.pi/agent/per-folder-models.json:3",
		});
		return `\n${JSON.stringify(record)}\n`;
	});
	testEnv.writeFile(join(getRecordsDirectory(testEnv), `${now.toISOString().slice(0, 7)}.jsonl`), lines.join(""));
}

/** Measures the budget check and `usage` with a full month of records. */
export async function benchUsage(): Promise<void> {
	const testEnv = await TestEnvironment.create();
	addPaidProvider(testEnv);
	writeRecords(testEnv);
	const deleteCache = (): void => {
		for (const file of globSync(join(getRecordsDirectory(testEnv), "*.totals.json"))) rmSync(file);
	};
	const startPi = (extensions: string[], budget?: object) => {
		testEnv.extensions = extensions;
		testEnv.writeFile(testEnv.registry, { "*": { defaultMode: "build" }, "~/project": { budget } });
		return testEnv.startRpc();
	};
	const measurePrompt = async (pi: Awaited<ReturnType<typeof startPi>>): Promise<Figures> => {
		const start = performance.now();
		return { ms: (await pi.sendPrompt()).time - start };
	};
	const measureFirstPrompt = async (budget?: object): Promise<Figures> => {
		const start = performance.now();
		const pi = await startPi([ROOT], budget);
		const figures = { startMs: performance.now() - start, ...(await measurePrompt(pi)) };
		await pi.stop();
		return figures;
	};

	const [plainPi, budgetPi] = [await startPi([]), await startPi([ROOT], BUDGET)];
	testEnv.extensions = [ROOT];
	testEnv.writeFile("~/other/.git/HEAD", "ref: refs/heads/main\n");
	const noBudgetPi = await testEnv.startRpc([], { cwd: testEnv.resolvePath("~/other") });
	const prompts = await interleave(
		{ plain: () => measurePrompt(plainPi), ours: () => measurePrompt(budgetPi), none: () => measurePrompt(noBudgetPi) },
		10 * ROUNDS,
	);
	printRatioRow(
		"From a prompt to its request, with budgets and 100,000 records",
		prompts.ours.ms,
		"plain Pi",
		prompts.plain.ms,
		1.3,
	);
	printRatioRow("The same", prompts.ours.ms, "pi-layers with no budget", prompts.none.ms);

	const { none, cached, uncached } = await interleave({
		none: () => measureFirstPrompt(),
		cached: () => measureFirstPrompt(BUDGET),
		uncached() {
			deleteCache();
			return measureFirstPrompt(BUDGET);
		},
	});
	printRatioRow("The first check of those budgets", cached.ms - none.ms, "Pi's start", none.startMs, 0.1);
	printRatioRow("The same, once, if no check has read the records", uncached.ms - none.ms, "Pi's start", none.startMs);

	const commands = await interleave({
		node: () => measureDuration(() => spawnSync(process.execPath, ["-e", "0"])),
		usage: () => measureDuration(() => assert.match(testEnv.runCli("usage").stdout, /Total +100\d{3} /)),
	});
	printRatioRow("`pi-layers usage`, with 100,000 records", commands.usage.ms, "`node -e 0`", commands.node.ms);
	await testEnv.close();
}
