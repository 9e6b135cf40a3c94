import { CustomEditor } from "@earendil-works/pi-coding-agent";

class OtherEditor extends CustomEditor {
	renderTopBorder(width) {
		return "other editor ".padEnd(width, "=");
	}
}

export default function (pi) {
	pi.on("session_start", (_, ctx) =>
		ctx.ui.setEditorComponent((tui, theme, keys) => new OtherEditor(tui, theme, keys)),
	);
}
