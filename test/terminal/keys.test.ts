import {
	createSelection,
	createToolCall,
	describe,
	expect,
	getFixturePath,
	test,
	WORK,
	waitUntil,
} from "../support/test.ts";

const [PLAN, BUILD] = ["⏸ plan ──", "⏵⏵ build ──"];
const FILE = "agent/pi-plan-build.json";
const getComposerText = ({ screen }) =>
	/^──.*\n(.*)\n──/m.exec(screen.slice(screen.lastIndexOf("\n──", screen.search(/(plan|build) ──/))))?.[1].trim();
const waitForComposerText = (pi, text) =>
	waitUntil(
		() => getComposerText(pi) === text,
		() => `the composer does not hold "${text}":\n${pi.screen}`,
	);

/** Presses `key` and expects `mode`. Text typed after it shows that Pi has processed the key. */
async function expectModeUnchanged(pi, key, mode = PLAN) {
	pi.pressKeys(key, "z");
	await waitUntil(() => getComposerText(pi)?.includes("z"));
	expect(pi.screen).toContain(mode);
	pi.pressKeys("clearLine");
}

test("Tab and Alt+M switch mode, keep the draft, and the next request carries that mode's pair", async ({
	testEnv,
}) => {
	testEnv.writeFile(FILE, { active: "work", presets: { work: WORK } });
	const pi = await testEnv.startTerminal();
	pi.pressKeys("draft 東京", "tab");
	await pi.waitForText(/⏵⏵ build ──[\s\S]*b • low\n⏵⏵ build preset:work/);
	pi.pressKeys("enter");
	await pi.waitForText("answer from b");
	expect(testEnv.server.lastRequest).toMatchObject({
		modelAndLevel: "b:low",
		mode: "build",
		texts: expect.arrayContaining(["draft 東京"]),
	});
	pi.pressKeys("altM");
	await pi.waitForText(PLAN);
	pi.submitLine("again");
	await pi.waitForText("answer from a");
	expect(testEnv.server.lastRequest).toMatchObject({ modelAndLevel: "a:high", mode: "plan" });
});

test("a project's F6 works beside a bad value, which gets one warning", async ({ testEnv }) => {
	testEnv.writeFile(".pi/plan-build-mode.json", '{"showPlanTitle":"yes","shortcuts":{"toggleMode":"f6"}}');
	testEnv.trustProject();
	const pi = await testEnv.startTerminal();
	await expectModeUnchanged(pi, "altM");
	pi.pressKeys("f6");
	expect((await pi.waitForText(BUILD)).match(/Warning: .*/g)).toEqual([
		'Warning: .pi/plan-build-mode.json:1:18 showPlanTitle: Expected true or false, but found "yes".',
	]);
});

test("Shift+Tab stays Pi's, until the user moves that binding away", async ({ testEnv }) => {
	const pi = await testEnv.startTerminal();
	await expectModeUnchanged(pi, "shiftTab");
	await pi.waitForText("base • high");
	testEnv.writeFile("agent/keybindings.json", { "app.thinking.cycle": "f9" });
	pi.submitLine("/reload");
	await pi.waitForText("Reloaded");
	pi.pressKeys("shiftTab");
	await pi.waitForText(BUILD);
});

describe("completion", () => {
	test("/setm completes with no trailing space, then offers its three words", async ({ testEnv }) => {
		const pi = await testEnv.startTerminal();
		pi.pressKeys("/setm");
		await pi.waitForText("→ set-model");
		pi.pressKeys("tab");
		await pi.waitForText(/→ view .*\n +set .*\n +clear /);
		await waitForComposerText(pi, "/set-model");
		expect(pi.emulator.buffer.active.cursorX).toBe("/set-model".length);
		await pi.selectRow("set ");
		await pi.waitForText("Pinned this project to p/base:medium");
		expect([testEnv.readJson(".pi/set-model.json"), pi.screen.includes(PLAN)]).toEqual([
			createSelection("base", "medium"),
			true,
		]);
	});

	test("models, presets, scopes and keys complete, and Tab there never switches mode", async ({ testEnv }) => {
		testEnv.writeFile(FILE, { presets: { work: WORK, "big and slow": WORK } });
		const pi = await testEnv.startTerminal();
		for (const [input, item, completed] of [
			["/fmodel default dee", "p/deep", "/fmodel default p/deep"],
			["/preset edit w", "work", "/preset edit work"],
			["/preset edit big an", "big and slow", "/preset edit big and slow"],
			["/preset big and slow --se", "--session", "/preset big and slow --session"],
			["/preset work --fol", "--folder", "/preset work --folder"],
			["/plan-settings explain showP", "showPlanTitle", "/plan-settings explain showPlanTitle"],
			["/plan ti", "title", "/plan title"],
		]) {
			pi.pressKeys(`\x1b[200~${input}\x1b[201~`, "tab");
			await waitUntil(() => getComposerText(pi) === completed || pi.screen.includes(`→ ${item}`));
			if (getComposerText(pi) !== completed) pi.pressKeys("tab");
			await waitForComposerText(pi, completed);
			expect(pi.screen).toContain(PLAN);
			pi.pressKeys("clearLine");
			await waitForComposerText(pi, "");
		}
	});

	test.for([
		["look at src/up", "look at src/upload.js"],
		["!cat READ", "!cat README.md"],
	])("Tab after %j is Pi's completion, and leaves the mode alone", async ([input, completed], { testEnv }) => {
		for (const file of ["src/upload.js", "README.md"]) testEnv.writeFile(file, "");
		const pi = await testEnv.startTerminal();
		pi.pressKeys(`\x1b[200~${input}\x1b[201~`, "tab");
		await waitForComposerText(pi, completed);
		expect(pi.screen).toContain(PLAN);
	});

	test("a command that is typed out in full runs on the first Enter", async ({ testEnv }) => {
		const pi = await testEnv.startTerminal();
		for (const letter of "/fmodel p/a") {
			const before = getComposerText(pi);
			pi.pressKeys(letter);
			if (letter !== " ") await waitUntil(() => getComposerText(pi) !== before);
		}
		await pi.waitUntilHidden("→ p/");
		pi.pressKeys("enter");
		await pi.waitForText("folder:a");
	});
});

describe("the composer", () => {
	const submitCall = createToolCall("submit_plan", {
		title: "Add 東京 retries to the Uploader and its Tests",
		plan: "## Steps\n\n- Try **again**",
	});

	test("keeps its history through a reload and a new session", async ({ testEnv }) => {
		const pi = await testEnv.startTerminal();
		pi.submitLine("first prompt");
		await pi.waitForText("answer from base");
		for (const [command, expectedText] of [
			["/reload", "Reloaded"],
			["/new", "New session"],
		]) {
			pi.submitLine(command);
			await pi.waitForText(expectedText);
			await waitUntil(() => {
				if (getComposerText(pi) === "first prompt") return true;
				pi.pressKeys("up");
			});
			pi.pressKeys("\x05", "clearLine");
			await waitForComposerText(pi, "");
		}
	});

	test("shows the plan as Markdown, and its title in lower case, cut to any width", async ({ testEnv }) => {
		testEnv.writeFile(FILE, { showPlanTitle: true });
		testEnv.server.script.push(submitCall);
		const pi = await testEnv.startTerminal(["--plan", "plan it"]);
		expect(await pi.waitForText("Build this plan?")).toMatch(/plan it[\s\S]*Steps\n+ - Try again/);
		await pi.selectRow("Build here");
		await pi.waitForText("add 東京 retries to the uploader and its tests · ⏵⏵ build ──");
		await pi.waitForText("answer from base");
		for (const [columns, border] of [
			[50, /^─+ add 東京 .*… · ⏵⏵ build ──$/m],
			[32, /^─+ ⏵⏵ build ──$/m],
			[16, /^─{16}\n *\n─{16}$/m],
		]) {
			pi.resize(columns);
			await pi.waitForText(border);
		}
	});

	test.for(["before", "after"])(
		"stays with another extension that loads %s us; the title moves to the footer",
		async (order, { testEnv }) => {
			testEnv.writeFile(FILE, { showPlanTitle: true });
			testEnv.extensions[order === "before" ? "unshift" : "push"](getFixturePath("other-editor"));
			testEnv.server.script.push(submitCall);
			const pi = await testEnv.startTerminal([], { ready: /other editor[\s\S]*⏸ plan/ });
			pi.submitLine("plan it");
			await pi.selectRow("Keep planning");
			await pi.waitForText(/other editor[\s\S]*⏸ plan Add 東京 retries to the Uploader/);
			pi.pressKeys("tab", "altM");
			await pi.waitForText(/⏵⏵ build Add/);
		},
	);
});
