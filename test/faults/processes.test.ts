import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { promisify } from "node:util";
import * as fc from "fast-check";
import { CLI } from "../support/temp-home.ts";
import { createSelection, expect, test } from "../support/test.ts";

/** `npm run faults` runs the long form. */
const SIZE = process.env.PI_LAYERS_RUNS
	? { processes: 64, rounds: 30, pinners: 64, kills: 200 }
	: { processes: 8, rounds: 6, pinners: 16, kills: 6 };
const SLOW = { timeout: 900_000 };
const SAVER = join(import.meta.dirname, "saver.mjs");
const createRange = (count) => Array.from({ length: count }, (_, index) => index);
const runNode = (args, options?) => promisify(execFile)(process.execPath, args, options);

/** Parses the files again and again until the work ends. Half a file would throw. */
async function parseFilesDuring(tempHome, files, work) {
	let isDone = false;
	const parseUntilDone = async () => {
		for (; !isDone; await setTimeout(1)) for (const file of files) tempHome.readJson(file);
	};
	await Promise.all([parseUntilDone(), work.finally(() => (isDone = true))]);
}

test.for([1, 3])(
	"many processes save at once to %i file(s): nothing is lost, and no reader sees half a file",
	SLOW,
	async (count, { tempHome }) => {
		const files = createRange(count).map((index) => tempHome.resolvePath(`.pi/${index}.json`));
		const savers = createRange(SIZE.processes).map((name) =>
			runNode([SAVER, JSON.stringify({ files, name, rounds: SIZE.rounds })]),
		);
		await parseFilesDuring(tempHome, files, Promise.all(savers));
		expect(files.flatMap((file) => Object.keys(tempHome.readJson(file)))).toHaveLength(SIZE.processes * SIZE.rounds);
		expect(readdirSync(tempHome.resolvePath(".pi"))).toHaveLength(count);
	},
);

test("many processes pin different directories at once, and all are there", SLOW, async ({ tempHome }) => {
	const directories = createRange(SIZE.pinners).map((index) => tempHome.mkdir(`~/f${index}`));
	const pinProcesses = directories.map((cwd, index) =>
		runNode([CLI, "set", "model", `p/m${index}`, "--folder"], { cwd, env: tempHome.env }),
	);
	await parseFilesDuring(tempHome, [tempHome.registry], Promise.all(pinProcesses));
	expect(tempHome.readRegistry()).toEqual(
		Object.fromEntries(directories.map((directory, index) => [directory, createSelection(`m${index}`)])),
	);
});

test(
	"after a writer is killed, the file is whole, the next save works by itself, and nothing is left over",
	SLOW,
	async ({ tempHome }) => {
		const createFileText = (count) => `{\n\t// ${"padding ".repeat(20_000)}\n\t"count": ${count}\n}\n`;
		const nextSaves = [];
		for (const [index, delay] of (await fc.sample(fc.nat(30), { seed: 20270102, numRuns: SIZE.kills })).entries()) {
			const file = tempHome.writeFile(`p${index}/.pi/plan-build-mode.json`, createFileText(0));
			const writer = spawn(process.execPath, [SAVER, JSON.stringify({ files: [file], name: "count" })]);
			await once(writer.stdout, "data");
			await setTimeout(delay);
			writer.kill("SIGKILL");
			await once(writer, "close");
			expect(tempHome.readFile(file) === createFileText(/"count": (\d+)/.exec(tempHome.readFile(file))?.[1])).toBe(
				true,
			);
			// The next save may have to wait for the dead writer's lock to go stale.
			const next = runNode([SAVER, JSON.stringify({ files: [file], name: "next", rounds: 1 })]);
			nextSaves.push(
				next.then(() => [
					readdirSync(tempHome.resolvePath(`p${index}/.pi`)),
					tempHome.readFile(file).includes('"next-0"'),
				]),
			);
		}
		expect(await Promise.all(nextSaves)).toEqual(createRange(SIZE.kills).map(() => [["plan-build-mode.json"], true]));
	},
);
