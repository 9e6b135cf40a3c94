import { escapeControlCharacters, truncateText } from "../../engine/format.ts";
import type { ActiveSession } from "../../pi/session/active-session.ts";
import type { SessionContext } from "../../pi/session/context.ts";
import type { Choice } from "../../pi/ui/dialogs.ts";
import { getActivePresetName, getPreset } from "../../selection/presets.ts";
import { formatLayerName } from "../../settings/report/layers.ts";
import { formatTable, type Row } from "../../settings/report/table.ts";
import { listPresetLayers } from "../../settings/save/targets.ts";
import { formatSelection, MODE_NAMES, MODES } from "../../settings/schema/selection.ts";
import { resolvePreset, type View } from "../../settings/view.ts";

export const NO_PRESETS = "No presets yet. Make one with /preset add.";

export const listPresetNames = ({ settings }: View): string[] => Object.keys(settings.presets ?? {});

/** Keeps the list of presets within 80 columns. */
const MAX_LINE_LENGTH = 60;

const toSingleLine = (text: string): string => truncateText(text.replace(/\s+/g, " "), MAX_LINE_LENGTH);

/** Returns one line for each mode, or a single line if both have the same models. */
function describeModels(view: View, name: string): string[] {
	const texts = MODES.map((mode) => {
		const { selection = {}, fallbackModels = [] } = resolvePreset(view, name, mode) ?? {};
		return [formatSelection(selection), ...fallbackModels].join(", then ");
	});
	if (texts[0] === texts[1]) return [texts[0] || "No model of its own"];
	return MODES.map((mode, index) => `${MODE_NAMES[mode]} ${texts[index] || "not set"}`);
}

/** Returns a line for each setting of preset `name`, except its description. */
function describeContents(view: View, name: string): string[] {
	const { mode, tools, instructions } = getPreset(view, name) ?? {};
	return [
		...describeModels(view, name),
		...(mode ? [`Mode: ${MODE_NAMES[mode]}`] : []),
		...(tools ? [`Tools: ${tools.join(", ") || "none"}`] : []),
		...(instructions ? [toSingleLine(`Instructions: ${instructions}`)] : []),
	];
}

export function createPresetChoices({ view }: SessionContext): Choice<string>[] {
	return listPresetNames(view).map((name) => ({
		value: name,
		label: name,
		note: toSingleLine(getPreset(view, name)?.description ?? "") || describeModels(view, name).join(", "),
		detail: describeContents(view, name).join("\n"),
	}));
}

export function showPresets({ view, choices, notices }: ActiveSession): void {
	const rows = listPresetNames(view).flatMap((name): Row[] => {
		const isActive = name === getActivePresetName(view, choices);
		const description = getPreset(view, name)?.description;
		const sources = listPresetLayers(view, name).map((layer) => formatLayerName(view, layer));
		const lines = [...(description ? [toSingleLine(description)] : []), ...describeContents(view, name)];
		const heading = escapeControlCharacters(isActive ? `${name} (active)` : name);
		return lines.map((line, index) => ({
			cells: [
				index === 0 ? heading : "",
				escapeControlCharacters(line),
				index === lines.length - 1 ? sources.reverse().join(", ") : "",
			],
			tone: isActive ? "strong" : "plain",
		}));
	});
	if (rows.length === 0) notices.info(NO_PRESETS);
	else notices.showStyled([notices.style.paint("title", "Presets"), ...formatTable(rows, notices.style)].join("\n"));
}
