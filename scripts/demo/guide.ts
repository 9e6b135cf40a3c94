import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { FEEDBACK, TASK } from "./models.ts";

const GUIDE = [
	"This is a scratch project with scripted models. Try:",
	`1. /plan ${TASK}`,
	`2. Answer the question. At the approval, type "${FEEDBACK}" and Enter.`,
	"3. Choose Build here, and watch the steps.",
	"4. /plan-settings usage shows what that cost, against a budget of $1.",
	"5. /plan list, /plan-settings, /plan-settings explain. Ctrl+D quits.",
];

/** An extension for the demo only. It shows `GUIDE` below the editor. */
export default function registerGuide(pi: ExtensionAPI): void {
	pi.on("session_start", (_, { ui }) => {
		const lines = GUIDE.map((line) => ui.theme.fg("muted", line));
		ui.setWidget("demo-guide", lines, { placement: "belowEditor" });
	});
}
