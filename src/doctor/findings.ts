import { getSource } from "../engine/explain.ts";
import { pathExists } from "../engine/filesystem.ts";
import { formatDiagnostic } from "../engine/format.ts";
import type { Diagnostic } from "../engine/types.ts";
import {
	type ConfigPaths,
	formatPath,
	getKeyDirectory,
	getLayerScope,
	isWritable,
	type Layer,
	listRemotes,
	parseRemoteKey,
	type Value,
} from "../settings/layers/index.ts";

type MachineCode =
	| "unknown-model"
	| "models-file"
	| "no-login"
	| "no-account-login"
	| "forbidden-default"
	| "no-sandbox"
	| "extension-clash"
	| "extension-failed"
	| "no-pi";

/** A diagnostic of `check`, or a problem of this machine, with its remedy. */
export interface Finding extends Omit<Diagnostic, "code"> {
	code: Diagnostic["code"] | MachineCode;
	/** The command that fixes it: one for the shell, or one for Pi if it starts with a slash. */
	fix: string;
}

/** The outcome of one or more checks. */
export interface Diagnosis {
	findings: Finding[];
	/** What was found to be in force or to work, one sentence each. */
	confirmations: string[];
}

/** Returns `text` as one word of a POSIX shell. */
export function quoteArgument(text: string): string {
	return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

function quotePath(configPaths: ConfigPaths, path: string): string {
	const abbreviated = configPaths.pathRules.abbreviateHome(path);
	return abbreviated.startsWith("~/") ? `~/${quoteArgument(abbreviated.slice(2))}` : quoteArgument(path);
}

export function createEditCommand(configPaths: ConfigPaths, file: string): string {
	return `\${EDITOR:-vi} ${quotePath(configPaths, file)}`;
}

/** Returns the options that make a save go to `layer`, or `undefined` if no save goes there. */
function getScopeOptions(configPaths: ConfigPaths, layer: Layer): string | undefined {
	if (!isWritable(layer)) return undefined;
	const key = layer.at?.[0] ?? "";
	const remote = parseRemoteKey(key);
	if (remote) return remote === listRemotes(configPaths)?.[0] ? "--remote" : undefined;
	const scope = key.includes("**") ? "tree" : getLayerScope(layer);
	if (scope === "global") return "--global";
	const directory = layer.directory ?? getKeyDirectory(key, configPaths.pathRules);
	if (!directory || !pathExists(directory)) return undefined;
	return directory === process.cwd() ? `--${scope}` : `--${scope} --cwd ${quotePath(configPaths, directory)}`;
}

/** A longer value is easier to edit in its file. Each finding about a list would also repeat the whole list. */
const MAX_VALUE_LENGTH = 500;

/** Returns the command that sets the key at `path` to `text` in `layer`, or else one that opens its file. */
export function createSetCommand(
	configPaths: ConfigPaths,
	layer: Layer,
	path: readonly string[],
	text: string,
): string {
	const options = text.length <= MAX_VALUE_LENGTH && getScopeOptions(configPaths, layer);
	if (!options) return createEditCommand(configPaths, layer.file ?? "");
	return `pi-layers set ${quoteArgument(path.join("."))} ${quoteArgument(text)} ${options}`;
}

/** Returns the position of `value`, which is at the key `path`, as the fields of a finding. */
export function locateValue(value: Value, path: readonly string[]): Pick<Finding, "file" | "line" | "column" | "key"> {
	const { file, line, column } = getSource(value);
	return { file, line, column, key: path.join(".") };
}

/** Returns an id that is equal for the same value in two loads of the settings. */
export function getValueId({ layer, at }: Value): string {
	return JSON.stringify([layer.file, at]);
}

/** Returns `finding` as one line. */
export function formatFinding(configPaths: ConfigPaths, { severity, message, fix, ...position }: Finding): string {
	const diagnostic = { ...position, severity, message: `${message} Fix: ${fix}` } as Diagnostic;
	return `${severity}: ${formatDiagnostic(diagnostic, (file) => formatPath(configPaths, file))}`;
}
