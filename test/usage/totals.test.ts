import { spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { vi } from "vitest";
import { appendRecord } from "../../src/usage/records.ts";
import { UsageTotals } from "../../src/usage/totals.ts";
import { ROOT } from "../support/temp-home.ts";
import { expect, test } from "../support/test.ts";
import { createRecord } from "./support.ts";

const NOW = new Date(2027, 2, 20, 12);
const MONTH_START = new Date(2027, 2, 1);
const FILE = "2027-03.jsonl";
const getMonthCost = (totals) => totals.getCost(MONTH_START, NOW, () => true);
const formatRecords = (count, overrides = {}) =>
	`${JSON.stringify(createRecord({ time: NOW.toISOString(), ...overrides }))}\n`.repeat(count);

test("old and new readers agree with a plain sum, through appends, partial writes and deletions", async ({
	tempHome,
}) => {
	const append = fc.record({
		dayOffset: fc.integer({ min: -25, max: 0 }),
		session: fc.constantFrom("s", "s2", 'a"b'),
		project: fc.constantFrom("/a", "/é/s", "__proto__"),
		cost: fc.nat(5),
		count: fc.constantFrom(1, 2, 700),
	});
	const action = fc.oneof({ arbitrary: append, weight: 5 }, fc.constantFrom("partial write", "delete", "garbage"));
	let runCount = 0;
	await fc.assert(
		fc.property(fc.array(action, { minLength: 4, maxLength: 8 }), (actions) => {
			const directory = tempHome.mkdir(`~/usage-${runCount++}`);
			const [file, oldReader] = [join(directory, FILE), new UsageTotals(directory)];
			let records = [];
			for (const action of actions) {
				if (action === "partial write") appendFileSync(file, `\n${formatRecords(1).slice(0, 100)}`);
				else if (action === "garbage")
					appendFileSync(file, `\nnull\n${formatRecords(1, { cost: -4 })}${"x".repeat(3e5)}`);
				else if (action === "delete") {
					rmSync(file, { force: true });
					records = records.filter(({ time }) => !time.startsWith("2027-03"));
				} else {
					const { dayOffset, count, project, ...fields } = action;
					const time = new Date(2027, 2, 20 + dayOffset, 12).toISOString();
					const record = createRecord({ time, project, directories: [project], ...fields });
					for (let index = 0; index < count; index++) appendRecord(directory, record);
					records.push({ ...record, cost: record.cost * count });
				}
				const sumCosts = (predicate) => records.filter(predicate).reduce((sum, { cost }) => sum + cost, 0);
				const isInMonth = ({ time }) => new Date(time) >= MONTH_START;
				for (const reader of [oldReader, new UsageTotals(directory)]) {
					expect([
						getMonthCost(reader),
						reader.getCost(NOW, NOW, ({ directories }) => directories[0] === "/a"),
						reader.getSessionCost("s", new Date(2027, 1, 2), NOW),
						reader.getSessionCost('a"b', new Date(2027, 1, 2), NOW),
					]).toEqual([
						sumCosts(isInMonth),
						sumCosts(({ time, project }) => time === NOW.toISOString() && project === "/a"),
						sumCosts(({ session }) => session === "s"),
						sumCosts(({ session }) => session === 'a"b'),
					]);
				}
			}
		}),
		{ seed: 22, numRuns: 20 },
	);
});

test("a new reader starts from the cache, unless the cache is damaged or lines were removed", ({ tempHome }) => {
	const directory = tempHome.mkdir("~/usage");
	const [file, cacheFile] = [join(directory, FILE), join(directory, "2027-03.totals.json")];
	writeFileSync(file, formatRecords(1000));
	expect(getMonthCost(new UsageTotals(directory))).toBe(1000);
	const cacheText = readFileSync(cacheFile, "utf8");
	writeFileSync(cacheFile, cacheText.replace('"cost":1000', '"cost":7'));
	appendFileSync(file, formatRecords(1));
	expect(getMonthCost(new UsageTotals(directory))).toBe(8);
	writeFileSync(file, formatRecords(900));
	expect(getMonthCost(new UsageTotals(directory))).toBe(900);
	writeFileSync(cacheFile, cacheText.slice(0, 50));
	expect(getMonthCost(new UsageTotals(directory))).toBe(900);
});

test("days and months are local, also after the time zone has changed", ({ tempHome, onTestFinished }) => {
	onTestFinished(() => void vi.unstubAllEnvs());
	const directory = tempHome.mkdir("~/usage");
	writeFileSync(join(directory, "2027-02.jsonl"), formatRecords(1000, { time: "2027-02-28T20:00:00Z" }));
	writeFileSync(join(directory, FILE), formatRecords(2000, { time: "2027-03-01T03:00:00Z" }));
	const getMarchCost = (timeZone) => {
		vi.stubEnv("TZ", timeZone);
		return new UsageTotals(directory).getCost(new Date(2027, 2, 1), new Date(2027, 2, 5), () => true);
	};
	expect(["UTC", "Asia/Tokyo", "America/New_York"].map(getMarchCost)).toEqual([2000, 3000, 0]);
});

test("records are private, and a new month deletes those older than 13 months", ({ tempHome }) => {
	const directory = tempHome.resolvePath("~/state/usage");
	for (const month of ["2026-01", "2026-02"]) appendRecord(directory, createRecord({ time: `${month}-15T00:00:00Z` }));
	writeFileSync(join(directory, "2026-01.totals.json"), "");
	writeFileSync(join(directory, "1-notes.txt"), "");
	appendRecord(directory, createRecord({ time: NOW.toISOString() }));
	expect(readdirSync(directory)).toEqual(["1-notes.txt", "2026-02.jsonl", FILE]);
	expect([directory, join(directory, FILE)].map((path) => statSync(path).mode & 0o777)).toEqual([0o700, 0o600]);
});

test("parallel processes lose no record", async ({ tempHome }) => {
	const directory = tempHome.resolvePath("~/usage");
	const script = `import { appendRecord } from ${JSON.stringify(join(ROOT, "src/usage/records.ts"))};
		for (let index = 0; index < 2000; index++) appendRecord(process.argv[1], JSON.parse(process.argv[2]));`;
	const args = ["--input-type=module", "-e", script, directory, formatRecords(1)];
	const reader = new UsageTotals(directory);
	const timer = setInterval(() => getMonthCost(reader), 5);
	await Promise.all([1, 2, 3].map(() => once(spawn(process.execPath, args, { stdio: "inherit" }), "close")));
	clearInterval(timer);
	expect([reader, new UsageTotals(directory)].map(getMonthCost)).toEqual([6000, 6000]);
});
