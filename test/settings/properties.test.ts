import * as fc from "fast-check";
import { loadSettings } from "../../src/index.ts";
import { formatExplanation } from "../../src/selection/report/explain-text.ts";
import { resolveConfigPaths } from "../../src/settings/layers/discover/config-paths.ts";
import { TRUST_RULES } from "../../src/settings/layers/trust/rules.ts";
import { PLAIN } from "../../src/settings/report/table.ts";
import { parseKey } from "../../src/settings/schema/key-paths.ts";
import { loadView } from "../../src/settings/view.ts";
import { expect, test } from "../support/test.ts";

const RUNS = { seed: 20270102, numRuns: Number(process.env.PI_LAYERS_RUNS ?? 400) };
const KEYS =
	"provider model modelId thinkingLevel presets active plan build default modeSelections enabled modes shortcuts toggleMode prompts guard unknown blockCommands overrideProject $import __proto__ constructor * ~/project".split(
		" ",
	);
const word = fc.constantFrom(...KEYS, "high", "block", "f6", "", "\u001b[2J", "\0.json", "set-model.json");
const { value } = fc.letrec((tie) => ({
	value: fc.oneof(
		{ maxDepth: 4 },
		word,
		fc.constantFrom(null, true, 1),
		fc.array(word, { maxLength: 2 }),
		fc.dictionary(word, tie("value")),
		fc.dictionary(word, tie("value")),
	),
}));
const json = fc.dictionary(word, value).map((data) => JSON.stringify(data, null, 1));
const damaged = fc
	.tuple(json, fc.nat(), fc.string({ unit: "binary", maxLength: 3 }))
	.map(([text, at, junk]) => text.slice(0, at % text.length) + junk + text.slice((at % text.length) + 1));
const content = fc.oneof(
	json,
	json,
	json,
	damaged,
	fc.uint8Array().map((bytes) => Buffer.from(bytes)),
);

test("no file makes the loader throw, explain agrees with get, and no control character gets out", async ({
	tempHome,
}) => {
	const names = [tempHome.registry, "agent/plan-mode.json", "agent/pi-plan-build.json", ".pi/set-model.json"];
	await fc.assert(
		fc.property(fc.tuple(...names.map(() => content)), (contents) => {
			for (const [index, name] of names.entries()) tempHome.writeFile(name, contents[index]);
			const view = loadView(resolveConfigPaths(tempHome.getLoadOptions()), TRUST_RULES.always, { lint: true });
			expect(formatExplanation(view, PLAIN).replaceAll("\n", "")).not.toMatch(/\p{Cc}/u);
			const { settings, sources } = loadSettings(tempHome.getLoadOptions({ project: "always" }));
			expect(settings.model === undefined).toBe(settings.provider === undefined);
			for (const { key, path, value: explained } of Object.values(sources)) {
				if (!path.includes("")) expect(view.merged.get(parseKey(key))).toEqual(explained);
			}
		}),
		RUNS,
	);
});
