import { escapeControlCharacters } from "../engine/format.ts";
import { chooseFromFiles } from "../selection/from-files.ts";
import { formatSelection, MODES } from "../settings/schema/selection.ts";
import type { Command } from "./command.ts";
import { printDiagnostics, printError, printJson, printLine } from "./output.ts";

export const whichCommand: Command = {
	usage: "",
	summary: "Print the model that pi -p would run here",
	description: "It exits 1 if the files choose no model, or if Pi would hold the request.",
	examples: ["which", "which --mode plan --json"],
	arity: [0, 0],
	options: { mode: { valueName: "mode", choices: MODES, description: "The mode to answer for; build by default" } },
	run({ options, json, withProject, loadView }) {
		const view = loadView();
		const { selection, hold } = chooseFromFiles(
			view,
			view.settings.modes && options.mode === "plan" ? "plan" : "build",
		);
		if (hold) return printError(`Pi would send nothing. ${hold}`);
		printDiagnostics(view);
		const disabledLayer = withProject && view.layers.find(({ state }) => state === "off");
		if (disabledLayer) printError(`The project's files are left out, because ${disabledLayer.reason}.`);
		if (!selection.model) return printError("The files choose no model here, so Pi would use its own default.");
		if (json) printJson(selection);
		else printLine(escapeControlCharacters(formatSelection(selection)));
		return 0;
	},
};
