// Times each feature through the command line, Pi and the library, in two homes that differ tenfold in everything.
import assert from "node:assert";
import { editDocument } from "../../src/plan/index.ts";
import { TestEnvironment } from "../../test/support/environment.ts";
import { createSelection } from "../../test/support/temp-home.ts";
import { createRange } from "./data.ts";
import { type Figures, interleave, measureDuration, measureInProcess, printRow } from "./measure.ts";

const SIZE = Number(process.env.BENCH_SIZE ?? 1000);
const ROUNDS = 3;

type Pi = Awaited<ReturnType<TestEnvironment["startRpc"]>>;

interface Subject {
	testEnv: TestEnvironment;
	pi: Pi;
	size: number;
}

/**
 * Writes `size` each of models, pins, remote keys, presets, patterns, guard rules, plans and project directories.
 * One directory in a hundred has a limit.
 */
function writeEverything(testEnv: TestEnvironment, size: number): void {
	const indexes = createRange(size);
	const createEntries = (getKey: (index: number) => string, getValue: (index: number) => unknown) =>
		Object.fromEntries(indexes.map((index) => [getKey(index), getValue(index)]));
	// Pi's own start is quadratic in the models of one provider.
	const getProvider = (index: number): string => `many-${Math.floor(index / 100)}`;
	const getModel = (index: number): string => `${getProvider(index)}/model-${index}`;
	for (const [provider, group] of Map.groupBy(indexes, getProvider))
		testEnv.addProvider(
			provider,
			group.flatMap((index) => [`model-${index}`, `model-${index}-small`]),
		);
	testEnv.writeFile(".git/config", '[remote "origin"]\n\turl = https://git.example/team/repository-0\n');
	for (const name of ["objects", "refs"]) testEnv.mkdir(`.git/${name}`);
	testEnv.writeFile(testEnv.registry, {
		...createEntries(
			(index) => testEnv.mkdir(`~/work/repository-${index}`),
			(index) => ({ model: getModel(index), allowModels: ["p", getProvider(index)], budget: { month: 100 } }),
		),
		...createEntries(
			(index) => `remote:git.example/team/repository-${index}`,
			(index) => ({ blockModels: [getModel(size - 1 - index)] }),
		),
		[testEnv.project]: { ...createSelection("b"), fallbackModels: ["p/c"], trustProject: true },
	});
	testEnv.writeFile("agent/plan-build-mode.json", {
		presets: createEntries(
			(index) => `preset-${index}`,
			(index) => ({ plan: getModel(index), build: "p/a" }),
		),
		blockModels: indexes.map((index) => `${getProvider(index)}/*-${index}-small`),
		budget: { month: 1000 },
		guard: {
			allowCommands: indexes.map((index) => `check-${index} run`),
			alwaysBlockCommands: indexes.map((index) => `deploy-${index} production`),
		},
	});
	for (const index of indexes) {
		testEnv.writeFile(`packages/package-${index}/index.ts`, "export const needle = 1;\n");
		if (index % 100 === 0)
			testEnv.writeFile(`packages/package-${index}/.pi/plan-build-mode.json`, {
				blockModels: [`${getModel(index)}-small`],
			});
		const updated = new Date(Date.UTC(2026, 0, 1, 0, index)).toISOString();
		const fields = { title: `Task ${index}`, project: testEnv.project, status: "draft", created: updated, updated };
		testEnv.writeFile(`agent/plans/task-${index}.md`, editDocument("1. Change it.\n2. Test it.\n", fields));
	}
}

const runCommandLines =
	(...commandLines: string[]) =>
	({ testEnv }: Subject): Promise<Figures> =>
		measureDuration(() => {
			for (const commandLine of commandLines) {
				const { status, stdout, stderr } = testEnv.runCli(commandLine);
				assert.equal(status, 0, stdout + stderr);
			}
		});

const runSlashCommands =
	(...commands: string[]) =>
	({ pi }: Subject): Promise<Figures> =>
		measureDuration(async () => {
			for (const command of commands) await pi.runCommand(command);
		});

const runTool =
	(name: string, args: object) =>
	({ pi }: Subject): Promise<Figures> =>
		measureDuration(() => pi.sendPrompt("go", { name, args }));

const COMMAND_LINES = [
	["get model"],
	["show"],
	["which"],
	["explain"],
	["explain --json"],
	["pins"],
	["usage"],
	["check"],
	["doctor"],
	["complete -- set presets.preset-1"],
	["set model p/a", "undo"],
	["add blockModels p/x", "remove blockModels p/x"],
	["history"],
];

const SLASH_COMMANDS = [
	["/build", "/plan"],
	["/fmodel p/a", "/fmodel p/b"],
	["/fmodel list"],
	["/fmodel prune"],
	["/preset"],
	["/preset list"],
	["/preset preset-1", "/preset off"],
	["/account list"],
	["/plan list"],
	["/plan-settings"],
	["/plan-settings explain"],
	["/plan-settings usage"],
	["/plan-settings doctor"],
];

const formatCommands = (commands: string[]): string => commands.map((command) => `\`${command}\``).join(", ");

const CASES: Record<string, (subject: Subject) => Figures | Promise<Figures>> = {
	...Object.fromEntries(COMMAND_LINES.map((lines) => [formatCommands(lines), runCommandLines(...lines)])),
	"The library: load and explain": ({ testEnv }) =>
		measureInProcess("load-large.mjs", testEnv.getLoadOptions(), testEnv.env),
	"Pi's start and exit": ({ testEnv }) => measureDuration(async () => (await testEnv.startRpc()).stop()),
	"`/reload`": ({ pi }) => measureDuration(() => pi.reload()),
	...Object.fromEntries(SLASH_COMMANDS.map((commands) => [formatCommands(commands), runSlashCommands(...commands)])),
	"A prompt": ({ pi }) => measureDuration(() => pi.sendPrompt()),
	"A prompt with `bash`": runTool("bash", { command: "ls" }),
	"A prompt with `read`": runTool("read", { path: "packages/package-1/index.ts" }),
	// The restricted directories that the result shows join the session, which the cases below then follow.
	"A prompt with `grep` over all directories": ({ pi, size }) =>
		measureDuration(() => pi.sendPrompt("go", { name: "grep", args: { pattern: "needle", limit: size } })),
	"A prompt after that": ({ pi }) => measureDuration(() => pi.sendPrompt()),
	"A save after that": runSlashCommands("/fmodel p/a", "/fmodel p/b"),
};

export async function benchScale(): Promise<void> {
	const [small, large] = await Array.fromAsync([SIZE / 10, SIZE], async (size): Promise<Subject> => {
		const testEnv = await TestEnvironment.create();
		writeEverything(testEnv, size);
		return { testEnv, size, pi: await testEnv.startRpc(["--tools", "read,bash,grep"]) };
	});
	for (const [name, measure] of Object.entries(CASES)) {
		const medians = await interleave({ small: () => measure(small), large: () => measure(large) }, ROUNDS);
		printRow(name, [medians.large.ms, " ms"], [medians.large.ms / medians.small.ms, "×"]);
	}
	for (const { testEnv, pi } of [small, large]) {
		assert.deepEqual(pi.errors, []);
		await testEnv.close();
	}
}
