// The long form of the fault and property tests.
import { spawnSync } from "node:child_process";

const args = [
	"node_modules/vitest/vitest.mjs",
	"run",
	"--testTimeout=900000",
	"--reporter=verbose",
	"test/faults",
	"properties",
	"plans/merge",
	"presets-placement",
	"sequences",
];
const { status } = spawnSync(process.execPath, args, {
	stdio: "inherit",
	env: { ...process.env, PI_LAYERS_RUNS: "20000", PI_LAYERS_SEQUENCES: "500" },
});
process.exitCode = status ?? 1;
