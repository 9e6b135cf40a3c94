// npm run bench [-- --only <section>] [extension…]. It prints the tables of figures in docs/development.md.
import { cpus } from "node:os";
import { resolve } from "node:path";
import { parseArgs } from "node:util";
import { benchActions, benchTurns } from "./interactive.ts";
import { benchGet, benchGrowth, benchLoading } from "./library.ts";
import { printHeading } from "./measure.ts";
import { benchPlanGrowth, benchPlans } from "./plans.ts";
import { benchRequestBytes } from "./request-bytes.ts";
import { benchFallbacks, benchRequest } from "./requests.ts";
import { benchSandbox } from "./sandbox.ts";
import { benchScale } from "./scale.ts";
import { benchStart } from "./start.ts";
import { benchUsage } from "./usage.ts";

const { values, positionals } = parseArgs({
	options: { only: { type: "string", multiple: true } },
	allowPositionals: true,
});
const otherExtensions = positionals.map((path) => resolve(process.env.INIT_CWD ?? ".", path));

const TABLES: [string[], Record<string, () => Promise<void>>][] = [
	[
		["Work", "pi-layers", "Baseline", "Ratio", "Goal"],
		{
			start: () => benchStart(otherExtensions),
			loading: benchLoading,
			get: benchGet,
			fallbacks: benchFallbacks,
			request: benchRequest,
			sandbox: benchSandbox,
			usage: benchUsage,
		},
	],
	[["Action", "Time"], { actions: benchActions, plans: benchPlans }],
	[["Request", "Added", "Goal"], { bytes: benchRequestBytes }],
	[
		["Work", "Time", "Time against a tenth", "Memory against a tenth"],
		{ growth: benchGrowth, planGrowth: benchPlanGrowth, turns: benchTurns, scale: benchScale },
	],
];

console.log(`Node ${process.versions.node}, ${process.platform}, ${cpus().length} × ${cpus()[0]?.model}`);
for (const [columns, sections] of TABLES) {
	const selectedSections = Object.entries(sections).filter(([name]) => values.only?.includes(name) ?? true);
	if (selectedSections.length > 0) printHeading(...columns);
	for (const [, run] of selectedSections) await run();
}
