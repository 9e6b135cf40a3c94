import type { TestEnvironment } from "../../test/support/environment.ts";
import { createToolCall } from "../../test/support/model-server.ts";
import type { Terminal } from "../../test/support/terminal.ts";
import { createDemo } from "../demo/demo.ts";
import { createReply, FEEDBACK, TASK } from "../demo/models.ts";
import type { CaptureScreen } from "./camera.ts";

/** Captures the demo's planning loop, from the task to the last step. */
export async function capturePlanningLoop(
	demo: TestEnvironment,
	pi: Terminal,
	captureScreen: CaptureScreen,
): Promise<void> {
	demo.server.script.push(createToolCall("bash", { command: "cd src && node upload.js" }));
	pi.submitLine("Do uploads work?");
	await captureScreen(pi, "guard-question", "→ No", /^──/);
	demo.server.script.push("I could not try them.");
	await pi.selectRow("No");
	await pi.waitForText("I could not try them.");
	pi.submitLine(`/plan ${TASK}`);
	await captureScreen(pi, "question", "→ Three", /^──/);
	await pi.selectRow("Three");
	await pi.waitForText("→ Build here");
	pi.submitLine(FEEDBACK);
	await captureScreen(pi, "plan", /What changed[\s\S]*→ Build here/, new RegExp(`^ ${TASK}`));
	// The model's last reply is delayed until the screenshot is taken.
	const screenshotTaken = Promise.withResolvers<void>();
	demo.server.script.push(
		createReply,
		createReply,
		createReply,
		createReply,
		(request: Parameters<typeof createReply>[0]) => screenshotTaken.promise.then(() => createReply(request)),
	);
	await pi.selectRow("Build here");
	await captureScreen(pi, "progress", "3/4 done", /^ ✓ 1\./);
	screenshotTaken.resolve();
	await pi.waitForText("This answer comes from");
}

/** Captures each screen of the loop, with a plan of 90 steps in a terminal of 30 rows. */
export async function captureLongPlan(columns: number, light: boolean, captureScreen: CaptureScreen): Promise<void> {
	const demo = await createDemo();
	const title = "Move every handler from callbacks to promises, and keep the old names working";
	const steps = Array.from(
		{ length: 90 },
		(_, index) => `In \`src/handlers/part-${index + 1}.ts\`, return a promise and keep the callback as a thin wrapper.`,
	);
	const createSubmitCall = (list: string[]): unknown =>
		createToolCall("submit_plan", {
			title,
			plan: `## Steps\n\n${list.map((text, index) => `${index + 1}. ${text}`).join("\n")}`,
		});
	try {
		demo.updatePiSettings({ theme: light ? "light" : "dark" });
		const pi: Terminal = await demo.startTerminal([], { columns, rows: 30, light });
		const marks = [1, 2, 3].map((step) => createToolCall("complete_step", { step }));
		demo.server.script.push(
			createSubmitCall(steps),
			createSubmitCall(["Run the tests.", ...steps.slice(0, -1)]),
			marks,
			"I stop here.",
		);
		pi.submitLine("use promises");
		await captureScreen(pi, "long-approval", "→ Build here");
		pi.pressKeys("run the tests first");
		await captureScreen(pi, "long-feedback", "tests first");
		pi.pressKeys("enter");
		await captureScreen(pi, "long-revision", /What changed[\s\S]*→ Build here/);
		await pi.selectRow("Build here");
		await captureScreen(pi, "long-progress", "I stop here.");
		pi.submitLine("/plan list");
		await captureScreen(pi, "long-list", "/plan open");
		pi.submitLine("/plan open");
		await captureScreen(pi, "long-picker", "Open a plan");
	} finally {
		await demo.close();
	}
}
