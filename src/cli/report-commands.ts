// The commands that print a report: `explain`, `pins`, `check` and `schema`.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describeInvalidChoice, formatDiagnostic } from "../engine/format.ts";
import { PACKAGE_ROOT } from "../package-root.ts";
import { decideSelection } from "../selection/decide.ts";
import { checkAll, checkFile, checkLayers, describeCheckResult, mergeCheckResults } from "../selection/report/check.ts";
import { EXPLAIN_OPTIONS, formatExplanation } from "../selection/report/explain-text.ts";
import { explainView } from "../selection/report/explanation.ts";
import { formatPath } from "../settings/layers/index.ts";
import { describeProblem } from "../settings/report/describe.ts";
import { describePins, listPinsAndLimits } from "../settings/save/pin-list.ts";
import { describeUnknownKey, parseKey } from "../settings/schema/key-paths.ts";
import type { Command } from "./command.ts";
import { getTerminalStyle, printError, printJson, printLine, USAGE_EXIT_CODE } from "./output.ts";

export const explainCommand: Command = {
	usage: "[key]",
	summary: "Show where each value comes from, and why",
	description: "Without a key, it shows what runs and what is set. --json always has everything.",
	examples: ["explain", "explain model", "explain --all"],
	arity: [0, 1],
	argumentKinds: ["key"],
	options: EXPLAIN_OPTIONS,
	run({ args: [key], options, json, loadView }) {
		const path = key === undefined ? [] : parseKey(key);
		if (!path) return printError(describeUnknownKey(key ?? ""));
		const view = loadView();
		if (json) printJson(explainView(view, path));
		else printLine(formatExplanation(view, getTerminalStyle(), { path, showAll: options.all === true }));
		return 0;
	},
};

export const pinsCommand: Command = {
	usage: "",
	summary: "List the pins and the limits",
	examples: ["pins", "pins --json"],
	arity: [0, 0],
	run({ json, loadView }) {
		const view = loadView();
		const pins = listPinsAndLimits(view.configPaths);
		if (!Array.isArray(pins)) return printError(describeProblem(view, pins));
		const { model } = decideSelection(view, "build");
		const effectiveKey = model?.kind === "pin" ? model.origin?.layer.at?.[0] : undefined;
		if (json) printJson(pins.map((pin) => ({ ...pin, appliesHere: pin.key === effectiveKey })));
		else {
			const tables = describePins(view, pins, getTerminalStyle(), effectiveKey).join("\n");
			printLine(tables || "No pins yet. Pin this folder with: pi-layers set model provider/model --folder");
		}
		return 0;
	},
};

export const checkCommand: Command = {
	usage: "[file…]",
	summary: "Check the files; exit 1 on an error",
	description: "It needs no Pi and no trust, so it suits CI.",
	examples: ["check", "check --all --strict", "check .pi/plan-build-mode.json"],
	arity: [0, Number.POSITIVE_INFINITY],
	argumentKinds: ["file"],
	options: {
		all: { description: "Read every .pi directory of the repository" },
		strict: { description: "Fail on warnings too" },
	},
	run({ args: files, options: { all, strict }, json, withProject, configPaths }) {
		if (all && (files.length > 0 || !withProject)) {
			const message = "--all checks the whole project, so it goes with neither a file nor --no-project.";
			return printError(message, USAGE_EXIT_CODE);
		}
		const checkEverything = () => (all ? checkAll(configPaths) : checkLayers(configPaths, withProject));
		const result =
			files.length > 0 ? mergeCheckResults(files.map((file) => checkFile(configPaths, file))) : checkEverything();
		if (json) printJson(result);
		else {
			const { paint } = getTerminalStyle();
			const formatFile = (file: string): string => formatPath(configPaths, file);
			const lines = result.diagnostics.map((diagnostic) =>
				paint(diagnostic.severity, formatDiagnostic(diagnostic, formatFile)),
			);
			printLine([...lines, describeCheckResult(result)].join("\n"));
		}
		return result.diagnostics.some(({ severity }) => strict || severity === "error") ? 1 : 0;
	},
};

const SCHEMA_NAMES = ["settings", "registry"];

export const schemaCommand: Command = {
	usage: "[registry]",
	summary: "Print the JSON Schema of a settings file, or of the registry",
	examples: ["schema", "schema registry"],
	arity: [0, 1],
	argumentKinds: [SCHEMA_NAMES],
	run({ args: [name = "settings"] }) {
		if (!SCHEMA_NAMES.includes(name)) {
			return printError(describeInvalidChoice(name, "a schema", SCHEMA_NAMES), USAGE_EXIT_CODE);
		}
		printLine(readFileSync(join(PACKAGE_ROOT, "config-schemas", `${name}.schema.json`), "utf8").trimEnd());
		return 0;
	},
};
