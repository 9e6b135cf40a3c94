import type { CustomEditor, KeybindingsManager } from "@earendil-works/pi-coding-agent";
import type { EditorTheme, KeyId, TUI } from "@earendil-works/pi-tui";
import { escapeControlCharacters } from "../../engine/format.ts";
import type { ActiveSession } from "../../pi/session/active-session.ts";
import type { SessionContext } from "../../pi/session/context.ts";
import { toggleMode } from "../../pi/session/mode-switch.ts";
import { processState } from "../../pi/session/process-state.ts";
import { getContentText } from "../../pi/session/serialization.ts";
import { isDefaults } from "../../settings/layers/index.ts";
import { MODE_COLOURS, MODE_LABELS } from "./labels.ts";

/** The columns of the top border that are reserved for Pi's working status and scroll indicator. */
const RESERVED_BORDER_COLUMNS = 18;
const MIN_TITLE_COLUMNS = 6;
const MAX_HISTORY_LENGTH = 100;

/** Returns true if the key `data` toggles the mode. Shift+Tab does if Pi binds no action to it and no layer sets shortcuts. */
function isToggleKey({ view, host: { tui } }: SessionContext, keybindings: KeybindingsManager, data: string): boolean {
	if (!view.settings.modes) return false;
	if (view.settings.shortcuts.toggleModeInEditor.some((key) => tui.matchesKey(data, key as KeyId))) return true;
	return (
		tui.matchesKey(data, "shift+tab") &&
		view.layers.every((layer) => isDefaults(layer) || !layer.tree.has("shortcuts")) &&
		!Object.values(keybindings.getEffectiveConfig()).flat().includes("shift+tab")
	);
}

/** Returns the plan's title and the mode, in at most `maxColumns` columns. */
function formatBorderLabel({ view, hooks, mode, ctx, host: { tui } }: ActiveSession, maxColumns: number): string {
	const { theme } = ctx.ui;
	const label = ` ${theme.fg(MODE_COLOURS[mode], MODE_LABELS[mode])} `;
	const titleColumns = maxColumns - tui.visibleWidth(label) - 3;
	if (!view.settings.modes || titleColumns < -3) return "";
	const planTitle = view.settings.showPlanTitle && hooks.getPlanTitle?.();
	if (!planTitle || titleColumns < MIN_TITLE_COLUMNS) return label;
	const title = tui.truncateToWidth(
		theme.fg("warning", escapeControlCharacters(planTitle.toLowerCase())),
		titleColumns,
		theme.fg("warning", "…"),
	);
	return ` ${title} ${theme.fg("dim", "·")}${label}`;
}

/** Returns true if Tab should complete in `editor`: in a command, in a shell line, or after a path prefix. */
function isForCompletion(editor: CustomEditor): boolean {
	const { line, col } = editor.getCursor();
	const text = editor.getLines()[line] ?? "";
	const word = /\S*$/.exec(text.slice(0, col))?.[0] ?? "";
	return text.trimStart().startsWith("/") || editor.getText().trimStart().startsWith("!") || /[/\\]|^[@~.]/.test(word);
}

function createEditor(
	session: ActiveSession,
	screen: TUI,
	theme: EditorTheme,
	keybindings: KeybindingsManager,
): CustomEditor {
	const { agent, tui } = session.host;
	class Composer extends agent.CustomEditor {
		override handleInput(data: string): void {
			const isToggle = session.active && !this.isShowingAutocomplete() && isToggleKey(session, keybindings, data);
			if (!isToggle || (tui.matchesKey(data, "tab") && isForCompletion(this))) super.handleInput(data);
			else session.run(() => toggleMode(session)).catch((error) => session.notices.warn(String(error), "error"));
		}

		override addToHistory(text: string): void {
			super.addToHistory(text);
			if (processState.history.at(-1) !== text)
				processState.history = [...processState.history, text].slice(-MAX_HISTORY_LENGTH);
		}

		protected override renderTopBorder(width: number, hiddenLines: number): string {
			const label = session.active ? formatBorderLabel(session, width - RESERVED_BORDER_COLUMNS - 2) : "";
			if (!label) return super.renderTopBorder(width, hiddenLines);
			return super.renderTopBorder(width - tui.visibleWidth(label) - 2, hiddenLines) + label + this.borderColor("──");
		}
	}
	return new Composer(screen, theme, keybindings, { embedWorkingStatus: true });
}

function listBranchPrompts({ ctx }: SessionContext): string[] {
	return ctx.sessionManager.getBranch().flatMap((entry) => {
		if (entry.type !== "message" || entry.message.role !== "user") return [];
		return getContentText(entry.message.content);
	});
}

/** Installs our editor. Returns a predicate for whether it is still in use, because another extension can replace it. */
export function attachComposer(session: ActiveSession): () => boolean {
	let history: string[] = [];
	let isReady = false;
	const factory: Parameters<ActiveSession["ctx"]["ui"]["setEditorComponent"]>[0] = (screen, theme, keybindings) => {
		const editor = createEditor(session, screen, theme, keybindings);
		processState.history = [];
		for (const text of history) editor.addToHistory(text);
		return editor;
	};
	let isInstalled = false;
	const installEditor = (): void => {
		const { ctx, view } = session;
		if (!isReady || isInstalled || !view.settings.modes) return;
		// When two new sessions overlap, the first one's editor is still installed.
		const currentFactory = ctx.ui.getEditorComponent();
		if (currentFactory && currentFactory !== processState.composer) return;
		isInstalled = true;
		processState.composer = factory;
		ctx.ui.setEditorComponent(factory);
	};

	// At the first start Pi fills the history itself. Later it has done so before our editor exists.
	session.on("session_start", ({ reason }, ctx) => {
		const isOpened =
			reason === "resume" || reason === "fork" || (reason === "reload" && processState.history.length === 0);
		if (ctx.mode === "tui")
			history = [...new Set([...processState.history, ...(isOpened ? listBranchPrompts(session) : [])].reverse())]
				.slice(0, MAX_HISTORY_LENGTH)
				.reverse();
	});
	// By this event every other extension has installed its editor, regardless of the load order.
	session.on("resources_discover", (_, ctx) => {
		isReady = ctx.mode === "tui";
		installEditor();
		// The footer shows a title only while the composer does not.
		if (isReady && session.hooks.getPlanTitle?.()) session.notifyChange();
	});
	session.onChange(installEditor);
	session.on("agent_start", () => session.notifyChange());
	return () => isInstalled && session.ctx.ui.getEditorComponent() === factory;
}
