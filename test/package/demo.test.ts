import { join } from "node:path";
import { ROOT } from "../support/temp-home.ts";
import { Terminal } from "../support/terminal.ts";
import { expect, test } from "../support/test.ts";

test("npm start, in a terminal, plans and builds in a scratch project and writes nothing in the user's home", async ({
	tempHome,
}) => {
	const pi = new Terminal([join(ROOT, "scripts/demo/run.ts")], { cwd: tempHome.project, env: tempHome.env });
	await pi.waitForText("plan ──");
	// The test types only what the guide on the screen says.
	const [task] = /\/plan .*/.exec(await pi.waitForText("1. /plan"));
	pi.submitLine(task);
	await pi.selectRow("Five times");
	pi.submitLine(/type "(.*)"/.exec(await pi.waitForText(/up to 5 times[\s\S]*→ Build here/))[1]);
	await pi.waitForText("+ 3. Log each failure.");
	await pi.selectRow("Build here");
	await pi.waitForText("The plan is done.");
	await pi.waitForText("This answer comes from demo/small, thinking low.");
	pi.submitLine("/plan-settings usage");
	await pi.waitForText(/~\/project .*\$0\.\d\d +█+[\s\S]*session +\$0\.\d\d +of +\$1\.00/);
	pi.pressKeys("\x04");
	expect([await pi.exited, tempHome.takeSnapshot()]).toEqual([0, {}]);
});
