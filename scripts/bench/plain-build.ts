// The baseline for Pi's start: one TypeScript file that imports the libraries as they come, and loads one file.
import { join } from "node:path";
import { type ExtensionAPI, getAgentDir } from "@earendil-works/pi-coding-agent";
import { cosmiconfigSync } from "cosmiconfig";
import { deepmerge } from "deepmerge-ts";
import envPaths from "env-paths";
import { parse } from "jsonc-parser";
import { z } from "zod";

const schema = z.object({ showPlanTitle: z.boolean().optional() });

export default function plainBuild(pi: ExtensionAPI): void {
	pi.on("session_start", () => {
		const explorer = cosmiconfigSync("plain", { loaders: { ".json": (_, text) => parse(text) } });
		const loaded = explorer.load(join(getAgentDir(), "pi-plan-build.json"));
		deepmerge({ folder: envPaths("plain").config }, schema.parse(loaded?.config));
	});
}
