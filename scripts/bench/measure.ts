import { spawnSync } from "node:child_process";
import { join } from "node:path";

export const ROUNDS = Number(process.env.BENCH_ROUNDS ?? 15);

export type Figures = Record<string, number>;

export function getMedian(values: number[]): number {
	return values.toSorted((a, b) => a - b)[values.length >> 1] as number;
}

/** Runs each of `variants` once in each of `rounds`, after one warm-up round. Returns the median of each figure. */
export async function interleave(
	variants: Record<string, () => Figures | Promise<Figures>>,
	rounds = ROUNDS,
): Promise<Record<string, Figures>> {
	const samples = Object.entries(variants).map(([name, run]) => ({ name, run, results: [] as Figures[] }));
	for (let round = 0; round <= rounds; round++) {
		// The order rotates, so that each variant takes each position equally often.
		const firstIndex = round % samples.length;
		for (const { run, results } of [...samples.slice(firstIndex), ...samples.slice(0, firstIndex)]) {
			const figures = await run();
			if (round > 0) results.push(figures);
		}
	}
	const getMedians = (results: Figures[]): Figures =>
		Object.fromEntries(
			Object.keys(results[0] ?? {}).map((key) => [key, getMedian(results.map((figures) => figures[key] as number))]),
		);
	return Object.fromEntries(samples.map(({ name, results }) => [name, getMedians(results)]));
}

export async function measureDuration(work: () => unknown): Promise<Figures> {
	const start = performance.now();
	await work();
	return { ms: performance.now() - start };
}

/** Runs `script`, a file in this directory, in a new process with `input`. Returns the figures that it prints as JSON. */
export function measureInProcess(script: string, input: unknown, env: NodeJS.ProcessEnv): Figures {
	const args = ["--expose-gc", join(import.meta.dirname, script), JSON.stringify(input)];
	const { status, stdout, stderr } = spawnSync(process.execPath, args, { env, encoding: "utf8" });
	if (status !== 0) throw new Error(stderr);
	return JSON.parse(stdout);
}

const formatNumber = (value: number): string => Number(value.toPrecision(3)).toLocaleString("en");

export function printHeading(...columns: string[]): void {
	console.log(`\n| ${columns.join(" | ")} |\n|${"---|".repeat(columns.length)}`);
}

export function printRatioRow(
	work: string,
	value: number,
	baselineName: string,
	baselineValue: number,
	goal?: number,
	unit = "ms",
): void {
	const ratio = value / baselineValue;
	const verdict = goal === undefined ? "" : `${goal}${ratio <= goal ? "" : ", missed"}`;
	console.log(
		`| ${work} | ${formatNumber(value)} ${unit} | ${baselineName}: ${formatNumber(baselineValue)} ${unit} | ${ratio < 0.01 ? ratio.toPrecision(1) : ratio.toFixed(2)} | ${verdict} |`,
	);
}

export function printRow(work: string, ...figures: [number, string][]): void {
	console.log(`| ${work} | ${figures.map(([value, unit]) => `${formatNumber(value)}${unit}`).join(" | ")} |`);
}
