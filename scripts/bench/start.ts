import { rmSync } from "node:fs";
import { join } from "node:path";
import { TestEnvironment } from "../../test/support/environment.ts";
import { ROOT } from "../../test/support/temp-home.ts";
import { waitUntil } from "../../test/support/wait.ts";
import { writeTypical } from "./data.ts";
import { type Figures, interleave, printRatioRow } from "./measure.ts";

const resolveFixture = (name: string): string => join(import.meta.dirname, name);

/** Prints the time and memory that pi-layers and each of `others` add to Pi's start, less the probes' own cost. */
export async function benchStart(others: string[]): Promise<void> {
	const testEnv = await TestEnvironment.create();
	writeTypical(testEnv);
	const env = { BENCH_RESULT: testEnv.resolvePath("~/result.json"), NODE_OPTIONS: "--expose-gc" };
	const extensions = {
		none: [],
		plain: [resolveFixture("plain-build.ts")],
		ours: [ROOT],
		...Object.fromEntries(others.map((path) => [path, [path]])),
	};
	for (const mode of ["RPC", "terminal"]) {
		const measureStart = async (paths: string[]): Promise<Figures> => {
			testEnv.extensions = [resolveFixture("probe-before.ts"), ...paths, resolveFixture("probe-after.ts")];
			rmSync(env.BENCH_RESULT, { force: true });
			const pi = await (mode === "RPC"
				? testEnv.startRpc([], { env })
				: testEnv.startTerminal([], { env, ready: /./ }));
			await waitUntil(() => testEnv.hasFile(env.BENCH_RESULT) && testEnv.readFile(env.BENCH_RESULT));
			await pi.stop();
			return testEnv.readJson(env.BENCH_RESULT);
		};
		const results = await interleave(
			Object.fromEntries(Object.entries(extensions).map(([name, paths]) => [name, () => measureStart(paths)])),
		);
		const getAddedCost = (name: string, figure: string): number =>
			(results[name]?.[figure] ?? 0) - (results.none?.[figure] ?? 0);
		for (const name of ["ours", ...others]) {
			const [whose, isOurs] = [name === "ours" ? "" : `, ${name}`, name === "ours"];
			printRatioRow(
				`Pi's start, ${mode}${whose}`,
				getAddedCost(name, "ms"),
				"plain build",
				getAddedCost("plain", "ms"),
				isOurs ? 0.33 : undefined,
			);
			if (mode !== "RPC") continue;
			printRatioRow(
				`Memory added to Pi${whose}`,
				getAddedCost(name, "mb"),
				"plain build",
				getAddedCost("plain", "mb"),
				isOurs ? 0.5 : undefined,
				"MB",
			);
		}
	}
	await testEnv.close();
}
