// Screenshots of the running product: the README's, or with an output directory as argument, every screen at three widths
// in both themes.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { CLI, ROOT } from "../../test/support/temp-home.ts";
import { Terminal } from "../../test/support/terminal.ts";
import { createDemo } from "../demo/demo.ts";
import { createScreenCapture } from "./camera.ts";
import { captureLongPlan, capturePlanningLoop } from "./planning.ts";

const IN_README = ["menu", "explain", "plan", "progress"];

async function captureTour(
	columns: number,
	light: boolean,
	saveImage: (name: string, svg: string) => void,
): Promise<void> {
	const demo = await createDemo();
	const captureScreen = createScreenCapture(columns, light, saveImage);
	const size = { columns, rows: 90, light };
	try {
		await captureScreen(
			new Terminal([CLI, "explain"], { cwd: demo.project, env: demo.env, ...size }),
			"explain",
			"defaults",
		);
		demo.updatePiSettings({ theme: light ? "light" : "dark" });
		demo.writeFile("agent/pi-plan-build.json", { showPlanTitle: true, guard: { unknown: "ask" } });
		demo.writeFile(demo.registry, { "*": demo.readJson(demo.registry)["*"] });
		const pi: Terminal = await demo.startTerminal([], { ready: /this project's settings/, ...size });
		await captureScreen(pi, "trust", "→ ");
		await pi.selectRow("Yes");
		await pi.waitForText("plan ──");
		pi.submitLine("/plan-settings");
		await captureScreen(pi, "menu", "Plan settings", /^──/);
		for (const row of ["Shortcuts", "Preset", "Pin", "Guard", "Layers"]) {
			await pi.selectRow(row);
			await captureScreen(pi, row.toLowerCase(), new RegExp(`^ ${row}( \\(saves|, highest)`, "m"), /^──/);
			pi.pressKeys("escape");
			await pi.waitForText("Plan settings");
		}
		pi.pressKeys("escape");
		await pi.waitForText("plan ──");
		pi.submitLine("/fmodel");
		await captureScreen(pi, "picker", "Pin a model", /^──/);
		pi.pressKeys("escape");
		await pi.waitForText("plan ──");
		await capturePlanningLoop(demo, pi, captureScreen);
		demo.writeFile("agent/pi-plan-build.json", '{\n\t"defaultMode": "biuld"\n}\n');
		pi.submitLine("/new");
		await pi.waitForText("New session");
		for (const command of ["/preset list", "/fmodel list", "/plan-settings explain"]) {
			pi.submitLine(command);
			await captureScreen(
				pi,
				command.slice(1).replace(" ", "-"),
				command.includes("explain") ? "Problems" : /^ (Presets|Pins)$/m,
			);
		}
		pi.submitLine("/plan-settings");
		await pi.selectRow("Layers");
		await pi.waitForText("Layers, highest first");
		pi.pressKeys("enter");
		await captureScreen(pi, "editor", "Edit ~", /^──/);
	} finally {
		await demo.close();
	}
}

const [directory] = process.argv.slice(2);
if (directory) {
	mkdirSync(directory, { recursive: true });
	for (const columns of [60, 80, 160]) {
		for (const theme of ["dark", "light"]) {
			const saveImage = (name: string, svg: string): void =>
				writeFileSync(join(directory, `${name}-${columns}-${theme}.svg`), svg);
			await captureTour(columns, theme === "light", saveImage);
			await captureLongPlan(columns, theme === "light", createScreenCapture(columns, theme === "light", saveImage));
		}
	}
} else {
	await captureTour(
		100,
		false,
		(name, svg) => IN_README.includes(name) && writeFileSync(join(ROOT, "docs/images", `${name}.svg`), svg),
	);
}
