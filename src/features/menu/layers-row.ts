import { formatCount } from "../../engine/format.ts";
import { selectChoice } from "../../pi/ui/dialogs.ts";
import { editInPi } from "../../pi/ui/edit-file.ts";
import type { MenuRow } from "../../pi/ui/menu-row.ts";
import { formatPath, type Layer } from "../../settings/layers/index.ts";
import { describeProblems } from "../../settings/report/describe.ts";
import { describeLayerState, formatLayerName, LAYER_MARKS } from "../../settings/report/layers.ts";
import { reloadView } from "../../settings/view.ts";

const MAX_DIAGNOSTICS = 4;

function formatLayerState({ state, diagnostics }: Layer): string {
	if (state === "loaded" && diagnostics.length > 0) return formatCount(diagnostics.length, "problem");
	return state === "missing" ? "not found" : state;
}

export const layersRow: MenuRow = {
	order: 90,
	label: "Layers",
	description: "Every file, with its state and problems. Open one to edit it.",
	paths: [],
	formatValue(_, { view }) {
		const files = new Set(view.layers.flatMap(({ file, state }) => (state === "loaded" && file) || []));
		const disabledCount = view.layers.filter(({ state }) => state === "off").length;
		const diagnosticCount = view.diagnostics.length;
		return [
			formatCount(files.size, "file"),
			disabledCount && `${disabledCount} off`,
			diagnosticCount && formatCount(diagnosticCount, "problem"),
		]
			.filter(Boolean)
			.join(", ");
	},
	async open(session) {
		await session.applyView(reloadView(session.view));
		for (let selectedIndex: number | undefined; ;) {
			const { view } = session;
			const layers = view.layers.filter(({ file }) => file).reverse();
			const choices = layers.map((layer) => ({
				value: layer,
				label: `${LAYER_MARKS[layer.state]} ${formatPath(view.configPaths, layer.file ?? "")}`,
				note: `${formatLayerState(layer)} · ${layer.name}`,
				detail: [
					formatLayerName(view, layer),
					`${layer.name} layer: ${describeLayerState(view, layer)}`,
					...describeProblems(view, layer.diagnostics, MAX_DIAGNOSTICS),
				].join("\n"),
			}));
			selectedIndex ??= layers.findIndex(({ diagnostics }) => diagnostics.length > 0);
			const layer = await selectChoice(session, "Layers, highest first", choices, { at: selectedIndex });
			if (!layer?.file) return;
			selectedIndex = layers.indexOf(layer);
			if (layer.format && (layer.state === "skipped" || layer.state === "missing") && !layer.importedBy) {
				session.notices.warn(
					"Other extensions use a file of this name too, so pi-layers neither makes one nor edits theirs.",
				);
			} else
				await editInPi(
					session,
					{ file: layer.file, directory: layer.directory },
					describeProblems(view, layer.diagnostics, MAX_DIAGNOSTICS),
				);
		}
	},
};
