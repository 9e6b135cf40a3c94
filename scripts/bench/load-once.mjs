// Imports one loader and loads six layers. It is JavaScript because stripping types would
// warm the module loader before the clock starts.
import { dirname } from "node:path";

const { loader, files, options } = JSON.parse(process.argv[2]);

/** @type {Record<string, () => Promise<() => unknown>>} */
const LOADERS = {
	async ours() {
		const { loadSettings } = await import("pi-layers");
		return () => loadSettings(options).settings;
	},
	async c12() {
		const { loadConfig } = await import("c12");
		const [configFile, ...lower] = files.toReversed();
		const only = { rcFile: false, packageJson: false, dotenv: false, globalRc: false };
		return async () =>
			(await loadConfig({ cwd: dirname(configFile), configFile, overrides: { extends: lower }, ...only })).config;
	},
	async cosmiconfig() {
		const [{ cosmiconfigSync }, { deepmerge }, { z }] = await Promise.all([
			import("cosmiconfig"),
			import("deepmerge-ts"),
			import("zod"),
		]);
		const pick = z
			.object({ provider: z.string(), model: z.string(), thinkingLevel: z.enum(["low", "high"]) })
			.partial();
		const schema = pick
			.extend({
				active: z.string(),
				presets: z.record(z.string(), z.object({ plan: pick, build: pick })),
				defaultMode: z.enum(["plan", "build"]),
				showPlanTitle: z.boolean(),
				shortcuts: z.object({ toggleMode: z.array(z.string()) }),
				guard: z.object({ unknown: z.enum(["ask", "block"]) }),
			})
			.partial();
		const explorer = cosmiconfigSync("bench", { cache: false });
		return () => deepmerge(...files.map((file) => schema.parse(explorer.load(file).config)));
	},
};

const start = performance.now();
const load = await LOADERS[loader]();
const { model, defaultMode, presets } = await load();
const ms = performance.now() - start;
if (model !== "a" || defaultMode !== "build" || Object.keys(presets).length !== 3)
	throw new Error(`${loader} lost a layer`);

console.log(JSON.stringify({ ms }));
