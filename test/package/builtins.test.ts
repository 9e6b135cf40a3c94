import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { ROOT } from "../support/temp-home.ts";
import { expect, test } from "../support/test.ts";

test("importing the library and loading the settings loads none of Node's modules", ({ tempHome }) => {
	tempHome.writeFile(tempHome.registry, { "~/project": { model: "p/a", allowModels: ["p"] } });
	const program = tempHome.writeFile(
		"~/load.mjs",
		`const loadedCount = process.moduleLoadList.length;
		const { loadSettings } = await import(${JSON.stringify(join(ROOT, "dist/index.js"))});
		const { model } = loadSettings().settings;
		console.log(JSON.stringify([model, process.moduleLoadList.slice(loadedCount)]));`,
	);
	const output = execFileSync(process.execPath, [program], { cwd: tempHome.project, env: tempHome.env });
	expect(JSON.parse(output)).toEqual(["a", []]);
});
