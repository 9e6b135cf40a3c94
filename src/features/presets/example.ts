// pi-layers replaces Pi's example extension `preset.ts`.
import type { SessionContext } from "../../pi/session/context.ts";
import { getCommandName } from "../../pi/ui/commands.ts";
import { formatPath } from "../../settings/layers/index.ts";

const EXAMPLE_DESCRIPTION = "Switch preset configuration";

export function warnAboutPresetExample(session: SessionContext): void {
	session.on("session_start", ({ reason }) => {
		if (reason !== "startup" && reason !== "reload") return;
		const example = session.pi
			.getCommands()
			.find((command) => getCommandName(command) === "preset" && command.description === EXAMPLE_DESCRIPTION);
		if (!example) return;
		const file = formatPath(session.view.configPaths, example.sourceInfo.path);
		session.notices.warn(
			`pi-layers reads presets.json itself, so it replaces Pi's preset.ts example. Remove ${file}; your presets stay.`,
		);
	});
}
