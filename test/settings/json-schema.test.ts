import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import Ajv from "ajv";
import * as fc from "fast-check";
import { generateFiles } from "../../scripts/generate/files.ts";
import { loadSettings } from "../../src/index.ts";
import { checkLayers } from "../../src/selection/report/check.ts";
import { resolveConfigPaths } from "../../src/settings/layers/discover/config-paths.ts";
import { ROOT } from "../support/temp-home.ts";
import { createSelection, expect, test } from "../support/test.ts";

const readProjectFile = (...path) => readFileSync(join(ROOT, ...path), "utf8");
const [settings, registry] = ["settings", "registry"].map((name) =>
	new Ajv({ strictTypes: false }).compile(JSON.parse(readProjectFile("config-schemas", `${name}.schema.json`))),
);

function getVerdicts(tempHome, data) {
	tempHome.writeFile("agent/pi-plan-build.json", data);
	const problems = loadSettings(tempHome.getLoadOptions()).diagnostics.filter(({ code }) => code !== "shared-key");
	return { loader: problems.length === 0, schema: settings(data) };
}

test("the generated files are current (npm run generate)", () => {
	for (const [file, text] of generateFiles()) expect(readFileSync(file, "utf8")).toBe(text);
});

test.for(
	["valid", "invalid"].flatMap((kind) => readdirSync(join(ROOT, "test/samples", kind)).map((name) => [kind, name])),
)("the loader and the JSON Schema agree that a sample is %s: %s", ([kind, name], { tempHome }) => {
	expect(getVerdicts(tempHome, JSON.parse(readProjectFile("test/samples", kind, name)))).toEqual({
		loader: kind === "valid",
		schema: kind === "valid",
	});
});

test("they agree on generated files too", async ({ tempHome }) => {
	const createValidOrInvalid = (...good) =>
		fc.oneof({ weight: 4, arbitrary: fc.constantFrom(...good) }, fc.constantFrom(null, "", " ", 3, "x", [], {}, true));
	const createPartialRecord = (shape) =>
		fc.oneof({ weight: 6, arbitrary: fc.record(shape, { requiredKeys: [] }) }, createValidOrInvalid(null));
	const name = fc.constantFrom("p/m", " p / org/m:8b:LOW ", "p/", "/m", "p/:low", "p/m,q/n", "p", "p/*", "");
	const parts = {
		provider: createValidOrInvalid("p"),
		model: fc.oneof(createValidOrInvalid("m"), name),
		thinkingLevel: createValidOrInvalid("low", "MAX"),
		fallbackModels: fc.oneof(createValidOrInvalid([]), fc.array(name, { maxLength: 2 })),
	};
	const selection = fc.oneof(createPartialRecord(parts), createPartialRecord(parts), name);
	const key = fc
		.tuple(
			fc.constantFrom("", "ctrl+", "Alt + ", "shift+", "shift+ctrl+", "alt+alt+", "cmd+"),
			fc.constantFrom(..."m P tab enter return esc f6 + [ i space up".split(" ")),
		)
		.map((parts) => parts.join(""));
	const keys = fc.oneof(key, key, fc.array(key, { maxLength: 2 }), createValidOrInvalid([""], [1]));
	const shape = {
		presets: createPartialRecord({
			x: fc.oneof(
				selection,
				createPartialRecord({
					plan: selection,
					tools: createValidOrInvalid(["read"]),
					description: createValidOrInvalid("d"),
				}),
			),
		}),
		allowModels: fc.oneof(createValidOrInvalid([]), fc.array(name, { maxLength: 2 })),
		modeSelections: createPartialRecord({ enabled: createValidOrInvalid(true), build: selection }),
		defaultMode: createValidOrInvalid("plan", " Build"),
		shortcuts: createPartialRecord({ toggleMode: keys, toggleModeInEditor: keys, cyclePreset: keys }),
		guard: createPartialRecord({
			unknown: createValidOrInvalid("ask"),
			allowTools: createValidOrInvalid(["a"], ["a", 2], [""]),
		}),
	};
	const file = fc.oneof(...Object.entries(shape).map(([name, value]) => fc.record({ [name]: value })));
	await fc.assert(
		fc.property(file, (data) => {
			const { loader, schema } = getVerdicts(tempHome, data);
			expect(schema).toBe(loader);
		}),
		{ seed: 20270102, numRuns: 1500 },
	);
});

test.for([
	[
		{
			$schema: "x",
			"*": createSelection("a"),
			"~/app": { ...createSelection("b"), trustProject: true, overrideProject: true },
			"/tree/**": { modes: false },
		},
		true,
	],
	[{ "*": { trustProject: true } }, false],
	[{ "/app": { model: "a" } }, false],
	[{ "*": "p/a:high", "/app": "p/a", "/b": { model: "p/b" }, "//": "a note", _why: "p/a", "/**": {} }, true],
	[{ "/app": "a" }, false],
	[{ "/clients/*": createSelection("a") }, false],
	[{ "$HOME/app": createSelection("a") }, false],
	[{ app: createSelection("a") }, false],
])("they agree on the registry %j", ([data, valid], { tempHome }) => {
	tempHome.writeFile(tempHome.registry, data);
	expect([checkLayers(resolveConfigPaths(tempHome.getLoadOptions())).diagnostics.length === 0, registry(data)]).toEqual(
		[valid, valid],
	);
});
