// The entry module. Pi transpiles this file to give it Pi's modules, and each import here slows the start. The rest
// is a bundle, which Node loads directly.
import * as ai from "@earendil-works/pi-ai";
import * as agent from "@earendil-works/pi-coding-agent";
import * as tui from "@earendil-works/pi-tui";

function requireLoader(): typeof import("./load-bundle.ts") {
	try {
		return process.getBuiltinModule("node:module").createRequire(import.meta.url)("../dist/load-bundle.cjs");
	} catch (cause) {
		throw new Error('pi-layers is not built. Run "npm run prepare" in its directory.', { cause });
	}
}

const bundle = requireLoader().loadBundle<typeof import("./extension.ts")>("extension");

export default function activate(pi: agent.ExtensionAPI, piCopy: typeof agent = agent): void {
	bundle.exports.activate(pi, { agent: piCopy, tui, ai, entryUrl: import.meta.url, activate }, bundle.saveCodeCache);
}
