import { createSelection, createToolCall, describe, expect, test } from "../support/test.ts";

const SENTENCE = "no, use redis";
const createPaste = (text) => `\x1b[200~${text}\x1b[201~`;
const createComposerPattern = (text) => new RegExp(`(plan|build) ──\\n ?${text}\\n──`);

/** Each opens one question, and says how to see whether anything was granted. */
const QUESTIONS = {
	async guard(testEnv, options) {
		testEnv.writeFile("agent/pi-plan-build.json", { guard: { unknown: "ask" } });
		testEnv.writeFile("script.js", 'require("fs").writeFileSync("ran", "")');
		testEnv.server.script.push(createToolCall("bash", { command: `node script.js${options?.tail ?? ""}` }));
		const pi = await testEnv.startTerminal(["go"], { ready: "Run this in Plan mode?", ...options });
		return { pi, yes: "Allow once", isGranted: () => testEnv.hasFile("ran") };
	},
	async trust(testEnv) {
		testEnv.writeFile(".pi/set-model.json", createSelection("a"));
		const pi = await testEnv.startTerminal([], { ready: "Use this project's settings?" });
		return { pi, yes: "Yes", isGranted: () => testEnv.hasFile(testEnv.registry) };
	},
	async deleting(testEnv) {
		testEnv.writeFile(testEnv.registry, { [testEnv.resolvePath("~/gone")]: createSelection("a") });
		const pi = await testEnv.startTerminal();
		pi.submitLine("/fmodel prune");
		await pi.waitForText("that are gone?");
		return { pi, yes: "Yes", isGranted: () => !testEnv.readRegistry()?.[testEnv.resolvePath("~/gone")] };
	},
};

describe.for(Object.keys(QUESTIONS))("the question about %s", (kind) => {
	test("takes no sentence for an answer, and hands the text back", async ({ testEnv }) => {
		const { pi, isGranted } = await QUESTIONS[kind](testEnv);
		pi.pressKeys(SENTENCE, "enter", "enter", createPaste("y\n1"), "enter");
		await pi.waitForText(/→ Your text is kept for the composer\n─+\n +no, use redis\n +y\n +1\n/);
		pi.pressKeys("escape");
		await pi.waitForText(createComposerPattern(`${SENTENCE}\\n ?y\\n ?1`));
		expect(isGranted()).toBe(false);
	});

	test("can still be answered, with the text left in the composer", async ({ testEnv }) => {
		const { pi, yes, isGranted } = await QUESTIONS[kind](testEnv);
		pi.pressKeys(SENTENCE);
		await pi.waitForText("→ Your text");
		await pi.selectRow(yes);
		await pi.waitForText(createComposerPattern(SENTENCE));
		await expect.poll(isGranted, { timeout: 30_000 }).toBe(true);
	});
});

test("arrows and Enter that were on their way to the composer answer nothing", async ({ testEnv }) => {
	testEnv.writeFile("agent/pi-plan-build.json", { guard: { unknown: "ask" } });
	// These keys reach the question in the very moment in which it opens, however slow the machine is.
	const typist = `export default (pi) => pi.on("ui_prompt_start", () => void setImmediate(() => {
		for (const key of ["\\x1b[A", "\\r", "\\x1b[B", "\\r", "\\n", "x"]) process.stdin.emit("data", key);
	}));`;
	testEnv.extensions.push(testEnv.writeFile("~/typist.mjs", typist));
	testEnv.server.script.push(createToolCall("bash", { command: "node script.js" }));
	const pi = await testEnv.startTerminal(["go"], { ready: /→ Your text[^\n]*\n─+\n\s+x\n/ });
	expect([pi.screen.includes("Run this in Plan mode?"), testEnv.server.requests.length]).toEqual([true, 1]);
});

test("a draft and a long paste come back whole", async ({ testEnv }) => {
	testEnv.writeFile("agent/pi-plan-build.json", { guard: { unknown: "ask" } });
	const long = Array.from({ length: 40 }, (_, line) => `line ${line} 東京`).join("\n");
	const pi = await testEnv.startTerminal();
	testEnv.server.script.push(async () => {
		pi.pressKeys("my draft ");
		await pi.waitForText("my draft");
		return createToolCall("bash", { command: "node script.js" });
	});
	pi.submitLine("go");
	await pi.waitForText("→ Your text");
	pi.pressKeys(createPaste(long));
	await pi.selectRow("No");
	await pi.waitForText("answer from base");
	pi.pressKeys("enter");
	await expect.poll(() => testEnv.server.lastRequest.texts.at(-1), { timeout: 30_000 }).toBe(`my draft ${long}`);
});

test("in a small terminal the answers stay on the screen, and the text above them scrolls", async ({ testEnv }) => {
	const tail = Array.from({ length: 40 }, (_, line) => ` \\\n--option-${line}`).join("");
	const { pi } = await QUESTIONS.guard(testEnv, { tail, columns: 60, rows: 24 });
	await pi.waitForText(/Run this in Plan mode\?[\s\S]*node script\.js[\s\S]*more lines[\s\S]*Allow once[\s\S]*→ No/);
	pi.pressKeys("\x1b[C".repeat(20));
	await pi.waitForText(/--option-39[\s\S]*more lines/);
});
