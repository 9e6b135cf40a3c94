// Builds dist/. It runs on every install from source, so it needs no dev dependency.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { chmodSync, existsSync, globSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { isBuiltin } from "node:module";
import { basename, dirname, join } from "node:path";
import { build } from "esbuild";

const root = dirname(import.meta.dirname);

/**
 * The command line and the library load the writer from `write.cjs` on the first save.
 * @type {import("esbuild").Plugin}
 */
const externalWriter = {
	name: "external-writer",
	setup({ onResolve }) {
		onResolve({ filter: /\/write\.ts$/ }, ({ kind }) =>
			kind === "dynamic-import" ? { path: "./write.cjs", external: true } : undefined,
		);
	},
};

/** @type {import("esbuild").Plugin} */
const trimLibraries = {
	name: "trim-libraries",
	setup({ onResolve, onLoad }) {
		// cosmiconfig's search places, and the loaders that execute files. We use neither.
		onLoad({ filter: /cosmiconfig[\\/](dist[\\/]defaults|node_modules[\\/]env-paths[\\/]index)\.js$/ }, () => ({
			contents: "",
		}));
		// It takes built-ins as default imports, for which a bundle would copy every export of each.
		onResolve({ filter: /^(node:)?(fs|os|path|process)$/ }, ({ path, importer }) =>
			/[\\/]cosmiconfig[\\/]/.test(importer) ? { path, namespace: "default-import" } : undefined,
		);
		onLoad({ filter: /./, namespace: "default-import" }, ({ path }) => ({
			// Only its search needs `os`, which is slow to load.
			contents: `export default ${path === "os" ? "{}" : `process.getBuiltinModule("${path}")`};`,
		}));
		// jsonc-parser's formatter, which we do not use, builds a thousand strings as it loads.
		onResolve({ filter: /^\.\/impl\/(format|edit)$/ }, ({ path, resolveDir }) => ({
			path: join(resolveDir, `${path}.js`),
			sideEffects: false,
		}));
	},
};

/**
 * Binds only the names that are imported from each built-in. Node's loader and esbuild's would both read all of its
 * exports, and so run the lazy getters that load streams and more.
 * @type {import("esbuild").Plugin}
 */
const builtins = {
	name: "builtins",
	setup({ onResolve, onLoad }) {
		onResolve({ filter: /^[\w:/]+$/ }, ({ path, kind }) =>
			isBuiltin(path) && kind === "import-statement"
				? { path: path.replace("node:", ""), namespace: "builtin", sideEffects: false }
				: undefined,
		);
		onLoad({ filter: /./, namespace: "builtin" }, ({ path }) => ({
			contents: [
				`const builtin = /* @__PURE__ */ process.getBuiltinModule("node:${path}");`,
				"export default builtin;",
				...Object.keys(process.getBuiltinModule(path)).map(
					(name) => `export const ${name} = /* @__PURE__ */ Reflect.get(builtin, "${name}");`,
				),
			].join("\n"),
		}));
	},
};

/** @type {import("esbuild").BuildOptions} */
const common = {
	absWorkingDir: root,
	outdir: "dist",
	bundle: true,
	minify: true,
	metafile: true,
	write: false,
	platform: "node",
	target: "node26",
	mainFields: ["module", "main"],
	plugins: [trimLibraries, builtins, externalWriter],
};

/**
 * CommonJS loads without the ES module loader, which alone would cost more than the rest of a `get`.
 * @type {import("esbuild").BuildOptions}
 */
const commonJs = {
	...common,
	format: "cjs",
	outExtension: { ".js": ".cjs" },
	define: { "import.meta.dirname": "__dirname" },
	supported: { "dynamic-import": false },
};

/**
 * Modules of the extension that hold no state and import large libraries. Each is a bundle of its own, because its
 * source alone would add to the time and the memory of every start.
 */
const LIBRARY_MODULES = ["src/shell/judge.ts", "src/plan/index.ts"];
const libraries = await build({ ...commonJs, entryPoints: LIBRARY_MODULES, entryNames: "lib-[name]-[hash]" });

/**
 * Resolves a dynamic import of one of `LIBRARY_MODULES` to its bundle. The name holds the hash of its content, so a
 * running Pi can never load the bundle of another release.
 * @type {import("esbuild").Plugin}
 */
const externalLibraries = {
	name: "external-libraries",
	setup({ onResolve }) {
		const outputs = Object.entries(libraries.metafile.outputs);
		onResolve({ filter: /\.ts$/ }, ({ kind, path, resolveDir }) => {
			if (kind !== "dynamic-import") return undefined;
			const [file] = outputs.find(([, { entryPoint = "" }]) => join(root, entryPoint) === join(resolveDir, path)) ?? [];
			return file ? { path: `./${basename(file)}`, external: true } : undefined;
		});
	},
};

const results = await Promise.all([
	libraries,
	// A module that is imported dynamically is in this bundle too, and is evaluated on first use.
	build({
		...commonJs,
		entryPoints: { extension: "src/extension.ts" },
		plugins: [trimLibraries, builtins, externalLibraries],
	}),
	build({
		...commonJs,
		entryPoints: {
			"load-bundle": "src/load-bundle.ts",
			cli: "src/cli/bin.ts",
			commands: "src/cli/main.ts",
			get: "src/cli/get-main.ts",
			write: "src/engine/write.ts",
		},
	}),
	build({
		...common,
		entryPoints: { index: "src/index.ts", engine: "src/engine/index.ts", guard: "src/shell/index.ts" },
		format: "esm",
	}),
]);

/**
 * Returns `code` in the form that src/load-bundle.ts reads: one function, in ASCII, followed by its hash.
 * @param {string} code
 * @returns {string}
 */
function wrapForLoader(code) {
	const source = code.replace(/[\x80-\uffff]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
	const hash = createHash("sha256").update(source).digest("hex").slice(0, 16);
	return `(function(module,require,__dirname){${source}})//${hash}`;
}

mkdirSync(join(root, "dist"), { recursive: true });
const outputFiles = results.flatMap((result) => result.outputFiles ?? []);
for (const name of globSync("*.{cjs,js}", { cwd: join(root, "dist") })) {
	if (!outputFiles.some(({ path }) => basename(path) === name)) rmSync(join(root, "dist", name));
}
for (const { path, text } of outputFiles) {
	const content = ["extension.cjs", "commands.cjs", "get.cjs"].includes(basename(path)) ? wrapForLoader(text) : text;
	// A running Pi or test may be loading the file, so an unchanged one is left alone.
	if (!existsSync(path) || readFileSync(path, "utf8") !== content) writeFileSync(path, content);
}
chmodSync(join(root, "dist/cli.cjs"), 0o755);

const inputs = results.flatMap(({ metafile }) => Object.keys(metafile.inputs));
const packages = new Set(inputs.flatMap((input) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(input) ?? []));
const licences = [...packages].sort().map((directory) => {
	const file = readdirSync(join(root, directory)).find((name) => /^licen[cs]e/i.test(name));
	return `${basename(directory)}\n\n${file ? readFileSync(join(root, directory, file), "utf8").trim() : ""}\n`;
});
writeFileSync(join(root, "dist/LICENSES.txt"), licences.join(`\n${"-".repeat(80)}\n`));

// Pi installs without dev dependencies, and has no use for type declarations.
const tsc = join(root, "node_modules/typescript/bin/tsc");
if (existsSync(tsc) && !process.argv.includes("--no-types")) {
	execFileSync(process.execPath, [tsc, "-p", "scripts/tsconfig.types.json"], { cwd: root, stdio: "inherit" });
}
