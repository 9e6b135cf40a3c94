import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { type Choices, omitIfEmpty } from "../../selection/choices.ts";
import { isMode, LEVELS, type Mode, pickPart, type Selection } from "../../settings/schema/selection.ts";
import type { Args } from "../host.ts";
import { getModelName } from "../requests/catalog.ts";

const FLAGS = {
	plan: { type: "boolean", description: "Start in Plan mode" },
	build: { type: "boolean", description: "Start in Build mode" },
	preset: { type: "string", description: "Use a preset for this run" },
} as const;

/** Registers only the flags that are on the command line, because Pi fails if two extensions register one flag. */
export function registerFlags(pi: ExtensionAPI, { help, unknownFlags }: Args): void {
	for (const [name, flag] of Object.entries(FLAGS)) if (help || unknownFlags.has(name)) pi.registerFlag(name, flag);
}

/** Returns the mode of the last `--plan` or `--build`. */
export function getFlagMode({ unknownFlags }: Args): Mode | undefined {
	return [...unknownFlags.keys()].findLast(isMode);
}

/**
 * Returns the choices of the command line. Pi has already resolved `--model` into `running`, and `--models` into
 * `scopedModels`.
 */
export function getFlagChoices(
	args: Args,
	{ scopedModels }: ExtensionContext,
	running: Selection,
): Pick<Choices, "flags" | "flagPreset" | "modelScope"> {
	const suffix = LEVELS.find((level) => args.model?.endsWith(`:${level}`) && !running.model?.endsWith(`:${level}`));
	const flags = {
		...(args.model && pickPart(running, "model")),
		...pickPart({ thinkingLevel: args.thinking ?? suffix }, "thinkingLevel"),
	};
	const preset = args.unknownFlags.get("preset");
	const scopedModelKeys = args.models ? scopedModels.map(({ model }) => getModelName(model).toLowerCase()) : [];
	return {
		flags: omitIfEmpty(flags),
		flagPreset: typeof preset === "string" ? preset.trim().normalize() : undefined,
		modelScope: omitIfEmpty(scopedModelKeys),
	};
}
