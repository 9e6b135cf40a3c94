// Every setting, declared once. Loading, saving, completion, the JSON Schemas and the reference all follow from this.
import * as z from "zod/mini";
import { getDefinition, type Schema } from "../../engine/schema.ts";
import { intersectPatterns } from "./model-patterns.ts";
import { type Declaration, declareSetting, getDeclaration, type Policy, resolvePolicy } from "./policy.ts";
import { type ByMode, LEVELS, MODES, type WithFallbacks } from "./selection.ts";
import { accountName, createEnum, dollars, flag, keyList, list, modelList, patternList, text } from "./values.ts";
import { intersectWildcards } from "./wildcard.ts";

/** A setting with no default. */
const optional = <T extends z.ZodMiniType>(type: T, declaration: Declaration) =>
	declareSetting(z.optional(type), declaration);

const withDefault = <T extends z.ZodMiniType>(
	type: T,
	value: z.util.NoUndefined<z.output<T>>,
	declaration: Declaration,
) => declareSetting(z._default(type, value), declaration);

const PIN = { project: "may", home: "pin" } as const;

const RESTRICTION = { isRestriction: true, project: "tighten" } as const;

/** The pattern matches names such as `allowedModels`, `deny_models` and `blockProviders`. */
const LIMIT = {
	...RESTRICTION,
	aliasPattern: /(?:allow|block|deny|denied|forbid|forbidden|exclude)(?:e?d)?[-_ ]?(?:model|provider)/i,
};

const selectionShape = {
	provider: optional(text, { ...PIN, description: "The model's provider. It goes together with `model`." }),
	model: optional(text, { ...PIN, description: "The model's id. With no `provider`, write `provider/model[:level]`." }),
	modelId: optional(text, { ...PIN, unlisted: true, description: "Read as `model`." }),
	thinkingLevel: optional(createEnum("a thinking level", LEVELS), {
		...PIN,
		description: "How hard the model thinks.",
	}),
	fallbackModels: optional(modelList, {
		...PIN,
		merge: "beside-model",
		description: "The models to continue with, in order, when the model beside this list fails.",
	}),
};
export const selection = z.object(selectionShape);

const declareByMode = (subject: string, overrides?: Partial<Policy>) => ({
	plan: optional(selection, { project: "may", description: `${subject} Plan mode.`, ...overrides }),
	build: optional(selection, { project: "may", description: `${subject} Build mode.`, ...overrides }),
});

export const preset = declareSetting(
	z.object({
		...selectionShape,
		...declareByMode("Refines the preset's own selection for"),
		description: optional(text, { project: "may", description: "What the preset is for. Lists of presets show it." }),
		instructions: optional(text, { project: "may", description: "Text for the model, while the preset is active." }),
		mode: optional(createEnum("a mode", MODES), {
			project: "tighten",
			projectValues: ["plan"],
			description: "The mode to switch to when the preset is activated.",
		}),
		tools: optional(list, {
			merge: "narrow",
			intersect: intersectWildcards,
			project: "tighten",
			description: "The tools that the agent may use, while the preset is active. `*` is a wildcard.",
		}),
	}),
	{ project: "may", description: "A preset. Its own selection serves both modes." },
);

const GUARD_POLICIES = ["allow", "sandbox", "ask", "block"] as const;

const guard = z.object({
	unknown: withDefault(createEnum("a guard policy", GUARD_POLICIES), "sandbox", {
		project: "tighten",
		looseToTight: GUARD_POLICIES,
		description:
			"What Plan mode does with a command or tool that the guard cannot judge. Where the sandbox does not work, and for tools, `sandbox` means `ask`.",
	}),
	allowCommands: withDefault(list, [], {
		merge: "add",
		description: "Leading words of commands to allow in Plan, such as `npm test`.",
	}),
	blockCommands: withDefault(list, [], {
		...RESTRICTION,
		merge: "add",
		description: "Leading words of commands to block in Plan. Blocking wins.",
	}),
	alwaysBlockCommands: withDefault(list, [], {
		...RESTRICTION,
		merge: "add",
		description: "Leading words of commands to block in every mode.",
	}),
	allowTools: withDefault(list, [], {
		merge: "add",
		description: "Names of tools to allow in Plan. `*` is a wildcard.",
	}),
	blockTools: withDefault(list, [], {
		...RESTRICTION,
		merge: "add",
		description: "Names of tools to block in Plan. `*` is a wildcard. Blocking wins.",
	}),
	writablePaths: withDefault(list, [], {
		merge: "add",
		description: "Directories that the agent may write to in Plan, relative to the project root.",
	}),
});

const declareCap = (merge: Policy["merge"], description: string) =>
	optional(dollars, { ...RESTRICTION, merge, intersect: Math.min, description });

const budget = z.object({
	session: declareCap("narrow", "The most that one session may spend."),
	day: declareCap("all", "The most to spend in a day, in the directories that this layer covers."),
	month: declareCap("all", "The same for a calendar month."),
});

const account = declareSetting(accountName, { description: "The name of the login to use for this provider." });

const declareShortcut = (value: string[], subject: string) =>
	withDefault(keyList, value, { project: "may", description: `Keys that ${subject}. \`[]\` is none.` });

const declareReminder = (mode: string) =>
	optional(text, {
		project: "may",
		pathFrom: "file",
		description: `A file that replaces the ${mode} reminder, relative to this one.`,
	});

/** The keys of a settings file, and of an entry in the registry. */
export const entrySchema = z.object({
	...selectionShape,
	allowModels: optional(patternList, {
		...LIMIT,
		merge: "narrow",
		intersect: intersectPatterns,
		description: "The only providers and models that may get a request. `*` is a wildcard, and `[]` allows none.",
	}),
	blockModels: optional(patternList, {
		...LIMIT,
		merge: "add",
		description: "Providers and models that must get no request. `*` is a wildcard. Blocking wins.",
	}),
	unlistedModels: optional(modelList, {
		merge: "add",
		project: "may",
		description: "Models to run although Pi's catalogue does not list them, as `--model` does.",
	}),
	accounts: optional(z.record(text, account), {
		project: "never",
		failsClosed: true,
		description: "Logins, by provider. `null` is the default login.",
	}),
	budget: optional(budget, {
		project: "tighten",
		failsClosed: true,
		description: "Spending caps, in US dollars at Pi's prices.",
	}),
	presets: optional(z.record(text, preset), { project: "may", home: "presets", description: "Presets, by name." }),
	active: optional(text, {
		project: "may",
		home: "presets",
		description: "The preset in use. Some layer must define it.",
	}),
	...declareByMode(
		"The legacy form: read as preset `default`, active unless the file sets `active`. The selection for",
		{
			home: "presets",
			unlisted: true,
		},
	),
	modeSelections: z.object({
		enabled: withDefault(flag, false, {
			project: "may",
			description: "Remember the last model and thinking level picked in each mode.",
		}),
		...declareByMode("The remembered selection for"),
	}),
	modes: withDefault(flag, true, {
		project: "tighten",
		looseToTight: [false, true],
		description: "Plan and Build modes, with their keys, tools and guard.",
	}),
	defaultMode: withDefault(createEnum("a mode", MODES), "plan", {
		project: "may",
		description: "The mode of a new session that has a UI.",
	}),
	shortcuts: z.object({
		toggleMode: declareShortcut(["alt+m"], "switch mode anywhere"),
		toggleModeInEditor: declareShortcut(["tab"], "switch mode in the composer"),
		cyclePreset: declareShortcut([], "activate the next preset"),
	}),
	showPlanTitle: withDefault(flag, false, {
		project: "may",
		description: "Show the plan's title in the composer's border.",
	}),
	questionTool: withDefault(flag, true, { project: "may", description: "Offer the agent the `ask_question` tool." }),
	plansDirectory: optional(text, {
		project: "may",
		pathFrom: "root",
		description: "Where plans are saved: relative to the project root, absolute, or with `~`.",
	}),
	prompts: z.optional(z.object({ plan: declareReminder("Plan"), build: declareReminder("Build") })),
	guard,
	smallCapsPlanTitle: optional(z.unknown(), { project: "may", unlisted: true, description: "Accepted and ignored." }),
	stableToolCatalog: optional(z.unknown(), { project: "may", unlisted: true, description: "Accepted and ignored." }),
	trustProject: optional(flag, { directoryEntryOnly: true, description: "Whether this folder's `.pi/` files are on." }),
	trustedProviders: optional(list, {
		directoryEntryOnly: true,
		description: "The providers that the yes in `trustProject` covers. Without this key it covers all.",
	}),
	overrideProject: optional(flag, {
		directoryEntryOnly: true,
		description: "Puts this entry's pin above the project's.",
	}),
	overrideProjectPreset: optional(flag, {
		directoryEntryOnly: true,
		description: "Puts this entry's `active` above the project's.",
	}),
});

export const getPolicy = (path: readonly string[]): Policy => resolvePolicy(entrySchema, path);

/** Returns the paths of the outermost settings under `prefix` whose policy satisfies `predicate`. */
function findSettingPaths(
	predicate: (declaration: Declaration) => unknown,
	schema: Schema = entrySchema,
	prefix: string[] = [],
): string[][] {
	return Object.entries(getDefinition(schema).shape ?? {}).flatMap(([key, child]) => {
		const declaration = getDeclaration(child);
		return declaration && predicate(declaration)
			? [[...prefix, key]]
			: findSettingPaths(predicate, child, [...prefix, key]);
	});
}

/** The path of each setting that is declared as a restriction. */
export const RESTRICTION_PATHS: readonly string[][] = findSettingPaths(({ isRestriction }) => isRestriction);

/** The path of each setting or group whose dropped values are reported in `DroppedValue.affectedKeys`. */
export const FAIL_CLOSED_PATHS: readonly string[][] = findSettingPaths(
	({ isRestriction, failsClosed }) => isRestriction || failsClosed,
);

export const isAdditive = (path: readonly string[]): boolean => getPolicy(path).merge === "add";

/** Returns true if a blank at `path` is an error: read as absent, it would select another login or drop a cap. */
export const refusesBlank = (path: readonly string[]): boolean => getPolicy(path.slice(0, 1)).failsClosed === true;

/** Returns true if `provider/model[:level]` is a shorthand for `group`: a selection, a preset or a registry entry. */
export const acceptsSelectionShorthand = (group: Schema): boolean =>
	getDefinition(group).shape?.model === selectionShape.model;

export type Preset = Omit<z.output<typeof preset>, "modelId" | "plan" | "build"> & ByMode<WithFallbacks>;

type Rewritten =
	"modelId" | "plan" | "build" | "presets" | "modeSelections" | "smallCapsPlanTitle" | "stableToolCatalog";

/** The merged settings. Aliases, selections written as text and the legacy form are already resolved. */
export type Settings = Omit<z.output<typeof entrySchema>, Rewritten> & {
	presets?: Record<string, Preset>;
	modeSelections: { enabled: boolean } & ByMode<WithFallbacks>;
};
