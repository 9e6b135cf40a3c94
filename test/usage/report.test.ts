import { appendRecord } from "../../src/usage/records.ts";
import { formatLocalDay } from "../../src/usage/totals.ts";
import { expect, test } from "../support/test.ts";
import { createRecord, getRecordsDirectory } from "./support.ts";

const TODAY = formatLocalDay(new Date());
const MONTH_START = `${TODAY.slice(0, 8)}01`;
const OLD_DAY = new Date(Date.now() - 70 * 864e5);

function writeRecords(tempHome) {
	const here = { project: tempHome.project, directories: [tempHome.project] };
	const client = { project: "github.com/acme/api", remotes: ["github.com/acme/api"], account: "acme" };
	const records = [
		{ ...here, cost: 100, time: OLD_DAY.toISOString() },
		{ ...here, cost: 0.1 },
		{ ...here, cost: 0.2, model: "b" },
		{ ...client, cost: 4, inputTokens: 1_250_000, outputTokens: 4200 },
		{ ...here, cost: 0, provider: "sub", billing: "subscription" },
		{ ...here, cost: 0, provider: "ollama", model: "x\x1b[2J", billing: "unpriced" },
	];
	for (const record of records) appendRecord(getRecordsDirectory(tempHome), createRecord(record));
}

test("usage shows this month with bars, what has no cost apart, and this directory's budgets", ({ tempHome }) => {
	expect(tempHome.runCli("usage")).toMatchObject({ status: 0, stdout: `No requests since ${MONTH_START}.\n` });
	writeRecords(tempHome);
	tempHome.writeFile(tempHome.registry, { "*": { budget: { month: 4 } }, "~/project": { budget: { day: 0.6 } } });
	expect(tempHome.runCli("usage").stdout).toBe(`Usage since ${MONTH_START}
  Project              Requests  Input  Output   Cost
  github.com/acme/api         1   1.3M    4.2k  $4.00  ████████████████
  ~/project                   2     20      10  $0.30  █▎
  Total                       3   1.3M    4.2k  $4.30

Subscriptions since ${MONTH_START}, in tokens
  Project    Requests  Input  Output
  ~/project         1     10       5  ████████████████

Models with no price since ${MONTH_START}, in tokens
  Project    Requests  Input  Output
  ~/project         1     10       5  ████████████████

Budgets here
  day    $0.30  of  $0.60  ████████········  ~/.pi/agent/per-folder-models.json:9
  month  $4.30  of  $4.00  ████████████████  ~/.pi/agent/per-folder-models.json:4
`);
	const narrowLines = tempHome.runCli("usage --by model", { env: { COLUMNS: "64" } }).stdout.split("\n");
	expect(narrowLines.filter((line) => line.length > 64 || line.includes("\x1b"))).toEqual([]);
});

test("--by, --since, --json and --requests", ({ tempHome }) => {
	writeRecords(tempHome);
	const readJson = (args) => JSON.parse(tempHome.runCli(`usage --json ${args}`).stdout);
	const listCosts = (args) => readJson(args).map(({ key, cost }) => `${key} ${cost}`);
	expect(readJson("")).toEqual([
		{ key: "github.com/acme/api", requests: 1, inputTokens: 1_250_000, outputTokens: 4200, cost: 4 },
		{ key: tempHome.project, requests: 4, inputTokens: 40, outputTokens: 20, cost: 0.3 },
	]);
	expect(listCosts("--by account")).toEqual(["p@acme 4", "p 0.3", "ollama 0", "sub 0"]);
	expect(listCosts("--by model").slice(0, 2)).toEqual(["p/a 4.1", "p/b 0.2"]);
	const oldDay = formatLocalDay(OLD_DAY);
	for (const since of [oldDay, oldDay.slice(0, 7), "1999-01-01"]) {
		expect(listCosts(`--by day --since ${since}`)).toEqual([`${oldDay} 100`, `${TODAY} 4.3`]);
	}
	expect(readJson("--requests").map(({ cost }) => cost)).toEqual([0.1, 0.2, 4, 0, 0]);
	const { stdout } = tempHome.runCli("usage --requests");
	expect(stdout).toMatch(/\/work\/a +github.com\/acme\/api +p\/a +acme +1.3M +4.2k +\$4.00 +Pi's default\n/);
	expect(stdout).not.toContain("\x1b");
});

test("invalid options exit 2, and unreadable records exit 1", ({ tempHome }) => {
	for (const args of [
		"--since yesterday",
		"--since 2027-02-30",
		"--since NaN-NaN-NaN",
		"--by week",
		"--requests --by day",
	]) {
		expect(tempHome.runCli(`usage ${args}`), args).toMatchObject({ status: 2, stdout: "" });
	}
	tempHome.mkdir(`${getRecordsDirectory(tempHome)}/${new Date().toISOString().slice(0, 7)}.jsonl`);
	expect(tempHome.runCli("usage")).toMatchObject({ status: 1, stderr: expect.stringContaining("(EISDIR)") });
});
