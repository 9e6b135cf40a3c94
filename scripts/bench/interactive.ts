import { TestEnvironment } from "../../test/support/environment.ts";
import { createSelection, ROOT } from "../../test/support/temp-home.ts";
import { createRange, writePins, writeTypical } from "./data.ts";
import { type Figures, interleave, measureDuration, printRow } from "./measure.ts";

export async function benchActions(): Promise<void> {
	const testEnv = await TestEnvironment.create();
	writeTypical(testEnv);
	const { providers } = testEnv.readJson("agent/models.json");
	const largeProvider = testEnv.server.createProviderConfig(createRange(1000).map((index) => `model-${index}`));
	testEnv.writeFile("agent/models.json", { providers: { ...providers, many: largeProvider } });
	const rpc = await testEnv.startRpc();
	const terminal = await testEnv.startTerminal();
	const createCommandProbe = (...commands: string[]) => {
		let round = 0;
		return () => measureDuration(() => rpc.runCommand(commands[round++ % 2]));
	};
	const createDialogProbe = (command: string, title: string) => async (): Promise<Figures> => {
		const figures = await measureDuration(() => {
			terminal.submitLine(command);
			return terminal.waitForText(title);
		});
		terminal.pressKeys("escape");
		await terminal.waitUntilHidden(title);
		return figures;
	};
	const measureSave = createCommandProbe("/fmodel p/c", "/fmodel p/a");
	const results = await interleave({ "Switch mode and model": createCommandProbe("/build", "/plan") });
	Object.assign(
		results,
		await interleave({
			"Save and apply a pin, among 50": measureSave,
			"Open the menu": createDialogProbe("/plan-settings", "Plan settings"),
			"Open the picker, 1,000 models": createDialogProbe("/fmodel", "Pin a model to this folder"),
		}),
	);
	writePins(testEnv, 10_000, false);
	Object.assign(results, await interleave({ "Save and apply a pin, among 10,000": measureSave }));
	for (const [work, { ms }] of Object.entries(results)) printRow(work, [ms, " ms"]);
	await testEnv.close();
}

function writeSession(testEnv: TestEnvironment, entryCount: number): string {
	const timestamp = new Date(0).toISOString();
	const usage = { input: 1, output: 1, cacheRead: 0, cacheWrite: 0, totalTokens: 2, cost: { total: 0 } };
	const reply = { role: "assistant", api: "openai-completions", ...createSelection("a"), usage, stopReason: "stop" };
	const lines = createRange(entryCount).map((index) => {
		const message = {
			...(index % 2 ? reply : { role: "user" }),
			content: [{ type: "text", text: `line ${index}` }],
			timestamp: 0,
		};
		return { type: "message", id: `e${index}`, parentId: index ? `e${index - 1}` : null, timestamp, message };
	});
	const header = { type: "session", version: 3, id: `bench-${entryCount}`, timestamp, cwd: testEnv.project };
	return testEnv.writeFile(
		`~/session-${entryCount}.jsonl`,
		`${[header, ...lines].map((line) => JSON.stringify(line)).join("\n")}\n`,
	);
}

/** Measures the time in our handlers during a turn with one guarded command, between two probe extensions. */
export async function benchTurns(): Promise<void> {
	const testEnv = await TestEnvironment.create();
	const writeProbe = (name: string, body: string): string =>
		testEnv.writeFile(
			`~/${name}.mjs`,
			`export default (pi) => { for (const event of ["before_agent_start", "agent_start", "turn_start", "tool_call", "agent_end", "agent_settled"]) pi.on(event, (_, ctx) => { ${body} }); };`,
		);
	const afterBody = `globalThis.elapsedMs = (globalThis.elapsedMs ?? 0) + performance.now() - globalThis.startTime; if (event === "agent_settled") { ctx.ui.setStatus("elapsedMs", String(globalThis.elapsedMs)); globalThis.elapsedMs = 0; }`;
	testEnv.extensions = [
		writeProbe("before", "globalThis.startTime = performance.now();"),
		ROOT,
		writeProbe("after", afterBody),
	];
	const createTurnProbe = async (entryCount: number) => {
		const pi = await testEnv.startRpc(["--session", writeSession(testEnv, entryCount)]);
		return async (): Promise<Figures> => {
			await pi.sendPrompt("go", { name: "bash", args: { command: "ls" } });
			return { ms: Number(pi.status.elapsedMs) };
		};
	};
	const { small, large } = await interleave({
		small: await createTurnProbe(1000),
		large: await createTurnProbe(10_000),
	});
	printRow("A turn, in a session of 10,000 entries", [large.ms, " ms"], [large.ms / small.ms, "×"]);
	await testEnv.close();
}
