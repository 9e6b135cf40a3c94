import { formatPath } from "../../settings/layers/index.ts";
import type { View } from "../../settings/view.ts";

/** Returns true if a project file that is not trusted contributes a restriction to `view`. */
export function hasUntrustedRestrictions({ layers }: View): boolean {
	return layers.some(({ state, tree, diagnostics }) => state === "off" && (tree.size > 0 || diagnostics.length > 0));
}

/** Returns a message that names the disabled project files, the reason and the remedy, or `undefined` if there are none. */
export function describeDisabledFiles(view: View): string | undefined {
	const disabledLayers = view.layers.filter(({ state }) => state === "off");
	if (!disabledLayers[0]?.directory) return undefined;
	const { reason, needsRestart } = view.getTrust(disabledLayers[0].directory);
	const files = disabledLayers
		.filter(({ importedBy }) => !importedBy)
		.map(({ file }) => formatPath(view.configPaths, file ?? ""));
	const remedy = needsRestart
		? "Use /trust and restart Pi, or start it with --approve."
		: "Turn on with /plan-settings trust.";
	const restrictionsNote = hasUntrustedRestrictions(view)
		? " The project's restrictions apply unless you run /plan-settings untrust."
		: "";
	return `${files.join(", ")} ${files.length === 1 ? "is" : "are"} off: ${reason}. ${remedy}${restrictionsNote}`;
}
