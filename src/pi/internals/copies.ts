// The `pi` command runs a bundle. An extension that imports Pi's package by path gets a second copy of every class.
import { existsSync, readFileSync } from "node:fs";
import nodeModule from "node:module";
import { join } from "node:path";
import type { Host, PiCopy } from "../host.ts";
import { processState } from "../session/process-state.ts";
import { listRequiredModules } from "./entry-point.ts";
import { patchMethod } from "./patch.ts";

declare const Bun:
	| { plugin(plugin: { name: string; setup(build: { onLoad(filter: object, load: unknown): void }): void }): void }
	| undefined;

const PI_PACKAGE = "@earendil-works/pi-coding-agent";
const LOAD_LISTENER = "pi-layers.onPiCopyLoaded";
/** Appended to the source of a copy's index, so that the copy reports itself before its importer can use it. */
const REPORT_LOAD = `\nimport * as piLayersCopy from "./index.js"; globalThis[Symbol.for("${LOAD_LISTENER}")](piLayersCopy);`;
/** A CommonJS dependency that Pi's index imports, that its bundle inlines, and that extensions rarely use. */
const MARKER_MODULE = /[/\\]hosted-git-info[/\\]lib[/\\]index\.js$/;

function addCopy(copy: PiCopy): void {
	if (processState.piCopies.has(copy.AgentSession)) return;
	processState.piCopies.set(copy.AgentSession, copy);
	for (const applyPatch of processState.copyPatches.values()) applyPatch(copy);
}

/** Returns the copies that an earlier extension has loaded. Loading one that nobody uses would take 280 ms. */
function findLoadedCopies({ agent }: Host): PiCopy[] {
	const require = nodeModule.createRequire(process.execPath);
	return listRequiredModules()
		.filter((path) => MARKER_MODULE.test(path))
		.flatMap((marker) => nodeModule.createRequire(marker).resolve.paths(PI_PACKAGE) ?? [])
		.flatMap((directory) => [join(directory, PI_PACKAGE), agent.getPackageDir()])
		.map((packageDirectory) => join(packageDirectory, "dist/index.js"))
		.filter((index) => existsSync(index))
		.map((index) => require(index));
}

/** Appends `REPORT_LOAD` to the index of each copy that is loaded from now on. Node and Bun have different hooks for it. */
function registerLoadHook(): void {
	if (typeof Bun !== "undefined") {
		const loadIndex = ({ path }: { path: string }) => ({
			contents: readFileSync(path, "utf8") + REPORT_LOAD,
			loader: "js",
		});
		Bun.plugin({
			name: "pi-layers",
			setup: (build) => build.onLoad({ filter: /[/\\]pi-coding-agent[/\\]dist[/\\]index\.js$/ }, loadIndex),
		});
		return;
	}
	nodeModule.registerHooks({
		load(url, context, nextLoad) {
			const result = nextLoad(url, context);
			if (!url.endsWith("/dist/index.js") || result.format !== "module") return result;
			const source = Buffer.from(result.source as string).toString();
			return source.includes('from "./core/model-runtime.js"') ? { ...result, source: source + REPORT_LOAD } : result;
		},
	});
}

function watchForCopies(host: Host): void {
	for (const copy of findLoadedCopies(host)) addCopy(copy);
	// After an update and `/reload`, the previous release's hook still reports to this listener.
	if (!(Symbol.for(LOAD_LISTENER) in globalThis)) registerLoadHook();
	Reflect.set(globalThis, Symbol.for(LOAD_LISTENER), addCopy);
}

/**
 * Like `patchMethod`, for the method `name` of the class `className` in every copy of Pi that is loaded now or later.
 * `wrap` also receives the copy. Returns false if the running Pi has no such method.
 */
export function patchEveryCopy<Method>(
	host: Host,
	className: keyof PiCopy,
	name: string,
	id: string,
	wrap: (original: Method, copy: PiCopy) => Method,
): boolean {
	const applyPatch = (copy: PiCopy): boolean => {
		const { prototype } = (copy[className] ?? {}) as { prototype?: object };
		return patchMethod<Method>(prototype, name, (original) => wrap(original, copy), id);
	};
	if (processState.piCopies.size === 0) watchForCopies(host);
	addCopy(host.agent);
	processState.copyPatches.set(`${className}.${name}:${id}`, applyPatch);
	for (const copy of processState.piCopies.values()) applyPatch(copy);
	return applyPatch(host.agent);
}
