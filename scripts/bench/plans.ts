import { editDocument, listChanges, mergeRevision, parseSteps } from "../../src/plan/index.ts";
import { TestEnvironment } from "../../test/support/environment.ts";
import { createRange } from "./data.ts";
import { type Figures, interleave, measureDuration, printRow } from "./measure.ts";

const PLAN_COUNT = 2000;

/** Writes `PLAN_COUNT` plans of this project, with 40 steps each, a minute apart. */
function writePlans(testEnv: TestEnvironment): void {
	const steps = createRange(40).map(
		(step) => `${step + 1}. Change \`src/part-${step}.ts\`, and test what it does now.\n`,
	);
	for (const index of createRange(PLAN_COUNT)) {
		const updated = new Date(Date.UTC(2026, 0, 1, 0, index)).toISOString();
		const status = ["draft", "approved", "done"][index % 3];
		const fields = { title: `Task ${index}`, project: testEnv.project, status, created: updated, updated };
		testEnv.writeFile(`agent/plans/task-${index}.md`, editDocument(steps.join(""), fields));
	}
}

/** Prints the durations of the commands that list plans. */
export async function benchPlans(): Promise<void> {
	const testEnv = await TestEnvironment.create();
	writePlans(testEnv);
	const rpc = await testEnv.startRpc();
	const terminal = await testEnv.startTerminal();
	const measureInTerminal =
		(command: string, expectedText: string, clear: () => void) => async (): Promise<Figures> => {
			const figures = await measureDuration(() => {
				terminal.submitLine(command);
				return terminal.waitForText(expectedText);
			});
			clear();
			await terminal.waitUntilHidden(expectedText);
			return figures;
		};
	const results = await interleave({
		// A notice replaces the previous one.
		"`/plan list` among 2,000 plans": measureInTerminal("/plan list", "older plans", () =>
			terminal.submitLine("/plan"),
		),
		"`/plan list` among 2,000 plans, over RPC": () => measureDuration(() => rpc.runCommand("/plan list")),
		"Open the picker, 2,000 plans": measureInTerminal("/plan open", "Open a plan", () => terminal.pressKeys("escape")),
	});
	for (const [work, { ms }] of Object.entries(results)) printRow(work, [ms, " ms"]);
	await testEnv.close();
}

const createSteps = (count: number, formatStep: (stepNumber: number) => string): string =>
	createRange(count)
		.map((index) => formatStep(index + 1))
		.join("\n");

/** Returns a function that merges a revision of each of `lineCount` lines with one edit of the user's, and diffs it. */
function createRevision(lineCount: number): () => unknown {
	const text = `Goal.\n\n${createSteps(lineCount, (step) => `${step}. Change part ${step}.`)}`;
	const [userText, agentText] = [`1. Mine.\n\n${text}`, text.replaceAll("Change", "Rewrite")];
	return () => listChanges(userText, mergeRevision({ text }, userText, agentText, true)?.text ?? "");
}

/** Prints the time of each operation on a large plan, and its ratio to the time for a tenth of the size. */
export async function benchPlanGrowth(): Promise<void> {
	const createParse = (formatStep: (stepNumber: number) => string) => (count: number) => {
		const text = createSteps(count, formatStep);
		return () => parseSteps(text);
	};
	const cases: [name: string, size: number, createWork: (size: number) => () => unknown][] = [
		["Count 4,000 steps with checkboxes", 4000, createParse((step) => `- [x] Change \`src/part-${step}.ts\`.`)],
		["Count 4,000 steps as headings", 4000, createParse((step) => `### ${step}. Change it\n\n- Test it.\n`)],
		["Merge and diff a revision of 8,000 lines", 8000, createRevision],
	];
	for (const [name, size, createWork] of cases) {
		const [smallWork, largeWork] = [createWork(size / 10), createWork(size)];
		const { small, large } = await interleave({
			small: () => measureDuration(smallWork),
			large: () => measureDuration(largeWork),
		});
		printRow(name, [large?.ms ?? 0, " ms"], [(large?.ms ?? 0) / (small?.ms ?? 0), " times"]);
	}
}
